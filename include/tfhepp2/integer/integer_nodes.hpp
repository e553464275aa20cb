#pragma once

// The `Operation` behind each operator on integers. Sums, products and comparisons have none, since apply.hpp records
// them in ways of their own.

#include <algorithm>
#include <functional>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/comparison.hpp"
#include "tfhepp2/integer/selection.hpp"
#include "tfhepp2/integer/shifts.hpp"

namespace tfhepp2::detail {

inline LeanVector<Numeral> integer_quotient(Builder& builder, Numerals in, IntegerShape shape) {
  return {divide(builder, in[0], in[1], shape).quotient};
}
inline LeanVector<Numeral> integer_remainder(Builder& builder, Numerals in, IntegerShape shape) {
  return {divide(builder, in[0], in[1], shape).remainder};
}
inline LeanVector<Numeral> integer_divmod(Builder& builder, Numerals in, IntegerShape shape) {
  const Division division = divide(builder, in[0], in[1], shape);
  return {division.quotient, division.remainder};
}

inline LeanVector<Numeral> integer_and(Builder& builder, Numerals in, IntegerShape shape) {
  return {bitwise(builder, in[0], in[1], shape, std::bit_and<>{})};
}
inline LeanVector<Numeral> integer_or(Builder& builder, Numerals in, IntegerShape shape) {
  return {bitwise(builder, in[0], in[1], shape, std::bit_or<>{})};
}
inline LeanVector<Numeral> integer_xor(Builder& builder, Numerals in, IntegerShape shape) {
  return {bitwise(builder, in[0], in[1], shape, std::bit_xor<>{})};
}

inline LeanVector<Numeral> integer_min(Builder& builder, Numerals in, IntegerShape shape) {
  return {extreme(builder, in[0], in[1], shape, /*larger=*/false)};
}
inline LeanVector<Numeral> integer_max(Builder& builder, Numerals in, IntegerShape shape) {
  return {extreme(builder, in[0], in[1], shape, /*larger=*/true)};
}

inline LeanVector<Numeral> integer_shift_left(Builder& builder, Numerals in, IntegerShape shape) {
  return {shift(builder, in[0], in[1], shape, /*left=*/true)};
}
inline LeanVector<Numeral> integer_shift_right(Builder& builder, Numerals in, IntegerShape shape) {
  return {shift(builder, in[0], in[1], shape, /*left=*/false)};
}
inline LeanVector<Numeral> integer_rotate_left(Builder& builder, Numerals in, IntegerShape shape) {
  return {rotate(builder, in[0], in[1], shape, /*left=*/true)};
}
inline LeanVector<Numeral> integer_rotate_right(Builder& builder, Numerals in, IntegerShape shape) {
  return {rotate(builder, in[0], in[1], shape, /*left=*/false)};
}

/// Shapes that hold every sum or difference, and every product.
constexpr IntegerShape sum_shape(IntegerShape a, IntegerShape b, bool difference) {
  const IntegerShape both = common_shape(a, b);
  return {both.bits + 1, both.is_signed || difference};
}
constexpr IntegerShape product_shape(IntegerShape a, IntegerShape b) {
  return {a.bits + b.bits, a.is_signed || b.is_signed};
}

/// An exact result, wrapped, and whether that changed it.
inline LeanVector<Numeral> reported(Builder& builder, const Numeral& exact, IntegerShape shape) {
  const Numeral wrapped = resize(builder, exact, shape);
  return {wrapped, Numeral::bit(compare(builder, exact, wrapped, if_unequal))};
}

inline LeanVector<Numeral> integer_overflowing_add(Builder& builder, Numerals in, IntegerShape shape) {
  return reported(builder, add(builder, in[0], in[1], sum_shape(in[0].shape, in[1].shape, false), 1), shape);
}
inline LeanVector<Numeral> integer_overflowing_sub(Builder& builder, Numerals in, IntegerShape shape) {
  return reported(builder, add(builder, in[0], in[1], sum_shape(in[0].shape, in[1].shape, true), -1), shape);
}
inline LeanVector<Numeral> integer_overflowing_mul(Builder& builder, Numerals in, IntegerShape shape) {
  return reported(builder, multiply(builder, in[0], in[1], product_shape(in[0].shape, in[1].shape)), shape);
}
inline LeanVector<Numeral> integer_widening_mul(Builder& builder, Numerals in, IntegerShape shape) {
  return {multiply(builder, in[0], in[1], {2 * shape.bits, shape.is_signed})};
}

inline LeanVector<Numeral> integer_identity(Builder& /*builder*/, Numerals in, IntegerShape /*shape*/) {
  return {in[0]};
}
inline LeanVector<Numeral> integer_negation(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {negate_if(builder, Wire::constant(1), in[0])};
}
inline LeanVector<Numeral> integer_complement(Builder& /*builder*/, Numerals in, IntegerShape /*shape*/) {
  return {complement(in[0])};
}
inline LeanVector<Numeral> integer_abs(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {negate_if(builder, is_negative(builder, in[0]), in[0])};
}

inline LeanVector<Numeral> integer_popcount(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {count_ones(builder, in[0])};
}
inline LeanVector<Numeral> integer_leading_zeros(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {count_zeros(builder, in[0], /*leading=*/true)};
}
inline LeanVector<Numeral> integer_trailing_zeros(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {count_zeros(builder, in[0], /*leading=*/false)};
}

inline LeanVector<Numeral> integer_is_nonzero(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {Numeral::bit(is_nonzero(builder, in[0]))};
}
/// `resize` cleans each digit. A cast leaves those that do not change with their noise, for their readers to judge.
inline LeanVector<Numeral> integer_resized(Builder& builder, Numerals in, IntegerShape shape) {
  Numeral result = resize(builder, in[0], shape);
  const unsigned whole_digits = std::min(in[0].shape.bits, shape.bits) / 2;
  std::copy_n(in[0].digits.begin(), whole_digits, result.digits.begin());
  return {result};
}

}  // namespace tfhepp2::detail
