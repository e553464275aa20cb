#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/lower/digits/arithmetic.hpp"

namespace tfhepp2::detail {

/// The root of x 2^scale, rounded down, or zero if x is negative.
///
/// There is a bit of the root for each digit: if the remainder is at least 4 root + 1, that is subtracted and the bit
/// is 1. The remainder is at most twice the root, so after k bits it has k + 1.
TFHEPP2_RARE inline Numeral square_root(Builder& builder, const Numeral& x, unsigned scale, IntegerShape shape) {
  const unsigned length = std::max(x.shape.bits - (x.shape.is_signed ? 1 : 0) + scale, 1U);
  const Numeral square = slice(builder, x, -std::int64_t{scale}, {length, false});
  LeanVector<Wire> bits;  // of the root, the highest first
  const auto root = [&] {
    Numeral result{{}, {static_cast<unsigned>(bits.size()), false}};
    for (std::size_t i = bits.size(); i > 0; i -= std::min<std::size_t>(i, 2))
      result.digits.push_back(bits[i - 1] + 2 * (i > 1 ? bits[i - 2] : Wire{}));
    return result;
  };
  Numeral rest;
  for (std::size_t place = square.digits.size(); place-- > 0;) {
    rest = joined(std::array{Numeral{{square.digits[place]}, {}}, rest});
    const Numeral trial = joined(std::array{Numeral{{Wire::constant(1)}, {}}, root()});
    Numeral lowered = add(builder, rest, trial, {std::max(rest.shape.bits, trial.shape.bits) + 1, false}, -1);
    const Wire fits = bits.push_back(negated(lowered.digits.back()));
    lowered.digits.resize(divide_up(bits.size() + 1, 2));
    rest.digits.resize(lowered.digits.size());
    rest = select(builder, fits, lowered, rest);
    for (Wire& digit : rest.digits) {
      if (builder.noise(digit) > 6) digit = builder.clean(digit);  // a column also takes 5 for the trial, and a carry
    }
  }
  return select(builder, is_negative(builder, x), Numeral::constant({}, shape),
                resize(builder, clean_digits(builder, root()), shape));
}

}  // namespace tfhepp2::detail
