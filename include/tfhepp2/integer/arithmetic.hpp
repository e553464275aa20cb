#pragma once

// Sums, products and quotients. Each works on the exact values of numerals of any shapes, and wraps its result to
// `shape`.

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/integer/numeral.hpp"

namespace tfhepp2::detail {

/// a + sign * b.
TFHEPP2_COMPILED Numeral add(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape, int sign);

/// `condition ? -x : x`, in the shape of x.
TFHEPP2_COMPILED Numeral negate_if(Circuit& circuit, const Wire& condition, const Numeral& x);

TFHEPP2_COMPILED Numeral multiply(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape);

TFHEPP2_COMPILED Numeral sum_of(Circuit& circuit, std::span<const Numeral> terms, IntegerShape shape);

/// The inner product of two lists of one length.
TFHEPP2_COMPILED Numeral sum_of_products(Circuit& circuit, std::span<const Numeral> a, std::span<const Numeral> b,
                                         IntegerShape shape);

/// A clear matrix, whose rows lie end to end in `factors`, times the numerals.
TFHEPP2_COMPILED std::vector<Numeral> linear_map(Circuit& circuit, std::span<const Numeral> numerals,
                                                 std::span<const WideInteger> factors, IntegerShape shape);

struct Division {
  Numeral quotient;
  Numeral remainder;
};

/// Truncates. A divisor of zero gives a quotient with all bits set, and the dividend as the remainder.
TFHEPP2_COMPILED Division divide(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/arithmetic.inl"
#endif
