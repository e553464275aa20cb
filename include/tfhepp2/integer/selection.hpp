#pragma once

// Choices among numerals by an encrypted flag or index. Their digits may be left with more noise than a bootstrap's.

#include <cstddef>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/numeral.hpp"

namespace tfhepp2::detail {

/// `condition ? a : b`, for numerals of one shape. With `other`, it gives the one that is not chosen, and shares what
/// work it can with that choice.
TFHEPP2_COMPILED Numeral select(Builder& builder, const Wire& condition, const Numeral& a, const Numeral& b,
                                bool other = false);

TFHEPP2_COMPILED Numeral extreme(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape, bool larger);

/// How many of so many elements an index of this shape can name.
constexpr std::size_t reachable(std::size_t size, IntegerShape index) {
  const unsigned bits = index.bits - (index.is_signed ? 1 : 0);
  return bits < 8 * sizeof size && size >> bits != 0 ? std::size_t{1} << bits : size;
}

/// One wire for the first two digits of an index.
TFHEPP2_COMPILED Wire digit_pair(Builder& builder, std::span<const Wire> index);

/// The element that the digits of an unsigned index name, or zero if there is none. The elements lie end to end, and
/// the index can reach them all. It needs `Builder::moves`.
TFHEPP2_COMPILED Numeral move_element(Builder& builder, LeanVector<Wire> elements, std::span<const Wire> index,
                                      IntegerShape shape);

/// The same for any index and any keys. `digit(element, i)` is digit i of an element.
TFHEPP2_COMPILED Numeral element_at(Builder& builder, std::size_t size,
                                    FunctionRef<Wire(std::size_t, std::size_t)> digit, const Numeral& index,
                                    IntegerShape shape);

/// The position of the first flag that is set, or else `absent`; and whether there is one. It takes under a rotation
/// for each flag, and no carries.
TFHEPP2_COMPILED LeanVector<Numeral> first_set(Builder& builder, std::span<const Wire> flags, const Numeral& absent);

/// `sum + term`, which is known to lie in [0, largest], as where at most one of many terms is not zero. The sum is
/// cleaned first if it must be.
TFHEPP2_COMPILED Wire add_bounded(Builder& builder, const Wire& sum, const Wire& term, int largest);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/selection.inl"
#endif
