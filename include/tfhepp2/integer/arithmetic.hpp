#pragma once

// Sums, products and quotients. Each works on the exact values of numerals of any shapes, and wraps its result to
// `shape`.

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/numeral.hpp"

namespace tfhepp2::detail {

/// a + sign * b.
TFHEPP2_COMPILED Numeral add(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape, int sign);

/// `condition ? -x : x`, in the shape of x.
TFHEPP2_COMPILED Numeral negate_if(Builder& builder, const Wire& condition, const Numeral& x);

TFHEPP2_COMPILED Numeral multiply(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape);

/// A numeral times a clear factor, or the product of two times 1 or -1. It names them by their places in a list.
struct Summand {
  std::size_t x = 0;
  std::size_t y = SIZE_MAX;
  WideInteger factor = WideInteger::of(1);

  [[nodiscard]] bool is_product() const { return y != SIZE_MAX; }
  [[nodiscard]] bool is_unit() const { return factor == WideInteger::of(1) || factor == WideInteger::of(-1); }
};

/// Any number of summands, with one propagation of the carries.
TFHEPP2_COMPILED Numeral sum_of(Builder& builder, std::span<const Numeral> numerals, std::span<const Summand> summands,
                                IntegerShape shape);

/// A clear matrix, whose rows lie end to end in `factors`, times the numerals.
TFHEPP2_COMPILED LeanVector<Numeral> linear_map(Builder& builder, std::span<const Numeral> numerals,
                                                std::span<const WideInteger> factors, IntegerShape shape);

struct Division {
  Numeral quotient;
  Numeral remainder;
};

/// Truncates. A divisor of zero gives a quotient with all bits set, and the dividend as the remainder.
TFHEPP2_COMPILED Division divide(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/arithmetic.inl"
#endif
