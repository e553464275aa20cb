#pragma once

// The upper part of a product, without the terms that could hardly change it.

#include <cstddef>
#include <utility>

#include "tfhepp2/lower/digits/partial_products.hpp"

namespace tfhepp2::detail {

/// a b / 2^dropped, plus an addend for which `dropped` must be even. The error is at most 3/4.
///
/// Column j has at most j + 1 terms of up to 3 * 4^j. The lowest columns are left out for as long as all they could
/// hold, D, is at most half a unit. Adding D / 2 in their place leaves an error of at most a quarter, and rounding adds
/// a half.
TFHEPP2_RARE inline Numeral short_product(Builder& builder, const Numeral& a, const Numeral& b, unsigned dropped,
                                          IntegerShape shape, const Numeral* addend = nullptr) {
  const WideInteger half = WideInteger::of(1).shifted(static_cast<int>(dropped) - 1);
  WideInteger left_out;
  int first_column = 0;
  for (;; ++first_column) {
    const WideInteger more = left_out + WideInteger::of(3 * (first_column + 1)).shifted(2 * first_column);
    if ((half - more).negative()) break;
    left_out = more;
  }
  Columns sum(builder, dropped + shape.bits);
  add_numeral(builder, sum, Numeral::constant(half + left_out.shifted(-1), {sum.bits(), false}));
  add_product(builder, sum, a, b, 1, static_cast<std::size_t>(first_column));
  if (addend != nullptr) add_numeral(builder, sum, *addend, 1, dropped / 2);
  return slice(builder, std::move(sum).numeral(), dropped, shape);
}

}  // namespace tfhepp2::detail
