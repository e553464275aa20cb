#pragma once

// The definitions of definitions.hpp, which is included first.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numbers>
#include <utility>

#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/lower/digits/arithmetic.hpp"
#include "tfhepp2/lower/digits/comparison.hpp"
#include "tfhepp2/lower/digits/selection.hpp"
#include "tfhepp2/lower/digits/shifts.hpp"
#include "tfhepp2/lower/fixed/piecewise.hpp"

namespace tfhepp2::detail {

TFHEPP2_DEFINITION op::fixed_product{
    .name = "fixed_product",
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return LeanVector{short_product(builder, in[0], in[1], static_cast<unsigned>(op.number), op.shape())};
        },
    .nodes = quadratic_nodes};

TFHEPP2_DEFINITION op::fixed_quotient{
    .name = "fixed_quotient",
    .meaning =
        [](const Op& op, ClearOperands in) {
          return ClearResults{in[1] == WideInteger{} ? WideInteger::of(-1) : in[0].shifted(op.number) / in[1]};
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const IntegerShape scaled{in[0].shape.bits + static_cast<unsigned>(op.number), in[0].shape.is_signed};
          return LeanVector{
              divide(builder, detail::slice(builder, in[0], -op.number, scaled), in[1], op.shape()).quotient};
        },
    .nodes = quadratic_nodes};

TFHEPP2_DEFINITION op::fixed_nearest{
    .name = "fixed_nearest",
    .meaning =
        [](const Op& op, ClearOperands in) {
          return ClearResults{(in[0] + WideInteger::of(1).shifted(op.number - 1)).shifted(-op.number)};
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const Numeral half = Numeral::constant(WideInteger::of(1).shifted(op.number - 1));
          const Numeral sum = add(builder, in[0], half, {static_cast<unsigned>(op.number) + op.shape().bits, false}, 1);
          return LeanVector{detail::slice(builder, sum, op.number, op.shape())};
        }};

TFHEPP2_DEFINITION op::fixed_truncated{
    .name = "fixed_truncated",
    .meaning = [](const Op& op,
                  ClearOperands in) { return ClearResults{in[0] / WideInteger::of(1).shifted(op.number)}; },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const Wire has_fraction =
              is_nonzero(builder, detail::slice(builder, in[0], 0, {static_cast<unsigned>(op.number), false}));
          const Wire goes_up = builder.lookup(is_negative(builder, in[0]), has_fraction, std::bit_and<>{});
          return LeanVector{
              add(builder, detail::slice(builder, in[0], op.number, op.shape()), Numeral::bit(goes_up), op.shape(), 1)};
        }};

/// A rising function between the numerals of a shape, in units of the last place, with the limits of its results. From
/// `first` to `last` it is more than half a unit inside them, so that a result whose error is below 1 fits.
class RisingFunction {
 public:
  TFHEPP2_RARE RisingFunction(double (*function)(double), int fraction_bits, IntegerShape shape, double least,
                              double most)
      : function_(function), scale_(std::ldexp(1.0, fraction_bits)), shape_(shape) {
    const double limit = std::ldexp(1.0, static_cast<int>(shape.bits) - 1);
    least_ = std::max(least * scale_, -limit);
    most_ = std::min(most * scale_, limit - 1);
    first = last_where([&](double y) { return y <= least_ + 0.5; }) + 1;
    last = last_where([&](double y) { return y < most_ - 0.5; });
  }

  [[nodiscard]] double operator()(double x) const { return scale_ * function_(x / scale_); }

  /// `inside` from `first` to `last`, and a limit beyond.
  [[nodiscard]] TFHEPP2_RARE Numeral saturated(Builder& builder, const Numeral& x, const Numeral& inside) const {
    const auto is = [&](Int128 bound, const Outcomes& outcomes) {
      return compare(builder, x, Numeral::constant(WideInteger::of(bound)), outcomes);
    };
    const auto limit = [&](double value) { return Numeral::constant(WideInteger::of(std::llround(value)), shape_); };
    const Numeral capped = select(builder, is(last, if_above), limit(most_), inside);
    return select(builder, is(first, if_below), limit(least_), capped);
  }

  Int128 first = 0;
  Int128 last = 0;

 private:
  /// Or one below the least number of the shape.
  [[nodiscard]] Int128 last_where(FunctionRef<bool(double)> holds) const {
    Int128 x = -(Int128{1} << (shape_.bits - 1)) - 1;
    const Int128 end = -x - 1;
    for (Int128 step = Int128{1} << shape_.bits; step > 0; step /= 2) {
      if (x + step < end && holds((*this)(static_cast<double>(x + step)))) x += step;
    }
    return x;
  }

  double (*function_)(double);
  double scale_;
  IntegerShape shape_;
  double least_ = 0;
  double most_ = 0;
};

/// A function that has an expansion of this radius everywhere. Only the bits of x that tell `first` from `last` are
/// read.
TFHEPP2_RARE inline Numeral apply_rising(Builder& builder, const Numeral& x, const RisingFunction& function,
                                         double radius, double bound) {
  if (function.last < function.first) return function.saturated(builder, x, Numeral::constant({}, x.shape));
  // The low bits name one number in a stretch of `period`, which starts with the piece of `first`. The 1/128 leaves
  // room for that piece. If all bits are kept, the stretch is the shape's own range.
  const Int128 span = function.last - function.first;
  const unsigned bits = std::min(WideInteger::of(span + span / 128).shape().bits, x.shape.bits);
  const unsigned kept = bits + bits % 2;
  const double period = std::ldexp(1.0, static_cast<int>(kept));
  const double width = std::max(period / 256, 1.0);
  const auto first = static_cast<double>(function.first);
  const double start = std::floor(first / width) * width;
  const auto number = [&](double low_bits) { return low_bits - std::floor((low_bits - start) / period) * period; };
  const auto value = [&](double low_bits) { return function(number(low_bits)); };
  const auto is_needed = [&](double from) { return number(from) <= static_cast<double>(function.last); };
  const Guarded y = piecewise(builder, slice(builder, x, 0, {kept, false}), {value, is_needed, radius, bound});
  return function.saturated(builder, x, slice(builder, y.numeral, y.guard_bits, x.shape));
}

/// Within 4 of a piece whose results fit, and which is at most 1 wide, e^x is below e^5 times the largest number.
TFHEPP2_RARE inline LeanVector<Numeral> write_exp(Builder& builder, Numerals in, const Op& op) {
  const IntegerShape shape = op.shape();
  const RisingFunction function([](double x) { return std::exp(x); }, op.number, shape, 0, std::ldexp(1.0, 64));
  return {apply_rising(builder, in[0], function, std::ldexp(4.0, op.number),
                       std::ldexp(std::exp(5.0), static_cast<int>(shape.bits) - 1))};
}

/// Within pi / 4 of the real line, |tanh| is at most 1. The sigmoid is (1 + tanh(x / 2)) / 2.
TFHEPP2_RARE inline LeanVector<Numeral> write_tanh(Builder& builder, Numerals in, const Op& op) {
  const IntegerShape shape = op.shape();
  const double one = std::ldexp(1.0, op.number);
  const RisingFunction function([](double x) { return std::tanh(x); }, op.number, shape, -1, 1);
  return {apply_rising(builder, in[0], function, one * std::numbers::pi / 4, one)};
}

TFHEPP2_RARE inline LeanVector<Numeral> write_sigmoid(Builder& builder, Numerals in, const Op& op) {
  const IntegerShape shape = op.shape();
  const double one = std::ldexp(1.0, op.number);
  const RisingFunction function([](double x) { return (1 + std::tanh(x / 2)) / 2; }, op.number, shape, 0, 1);
  return {apply_rising(builder, in[0], function, one * std::numbers::pi / 2, one / 2)};
}

/// log x = log m + (a multiple of log 2), where m is x shifted up to [1/2, 1). Within 1/4 of that range, the logarithm
/// is at most log 4 in size. Cutting m after six more bits than the result has changes it by under 1/32 of a unit.
TFHEPP2_RARE inline LeanVector<Numeral> write_log(Builder& builder, Numerals in, const Op& op) {
  const IntegerShape shape = op.shape();
  const int fraction_bits = op.number;
  const double one = std::ldexp(1.0, fraction_bits);
  constexpr double endless = 0x1p64;
  const RisingFunction function([](double x) { return x > 0 ? std::log(x) : -endless; }, fraction_bits, shape, -endless,
                                endless);

  const IntegerShape even{shape.bits + shape.bits % 2, false};
  const Numeral x = resize(builder, in[0].as_unsigned(), even);
  const Numeral zeros = resize(builder, count_zeros(builder, x, true), {index_bits(even.bits), false});
  const unsigned kept = std::min(even.bits, static_cast<unsigned>(fraction_bits + 7) / 2 * 2);
  const Numeral mantissa = slice(builder, shift(builder, x, zeros, even, true), even.bits - kept, {kept, false});
  const double whole = std::ldexp(1.0, static_cast<int>(kept));
  const auto value = [&](double m) { return one * std::log(m / whole); };
  const auto is_needed = [&](double from) { return from >= whole / 2; };
  const Guarded y =
      piecewise(builder, clean_digits(builder, mantissa), {value, is_needed, whole / 4, one * std::log(4.0)});

  const IntegerShape guarded{std::min(shape.bits, static_cast<unsigned>(fraction_bits) + 7) + y.guard_bits, true};
  ClearDigits multiples(guarded);
  for (int count = 0; std::cmp_less(count, even.bits); ++count) {
    const int exponent = static_cast<int>(even.bits) - fraction_bits - count;
    multiples.push_back(
        WideInteger::of(std::llround(std::ldexp(one * exponent * std::numbers::ln2, static_cast<int>(y.guard_bits)))));
  }
  const Numeral sum = add(builder, y.numeral, clean_digits(builder, read_rows(builder, multiples, zeros)), guarded, 1);
  return {function.saturated(builder, in[0], slice(builder, sum, y.guard_bits, shape))};
}

TFHEPP2_DEFINITION op::fixed_exp{.name = "fixed_exp", .lower = write_exp, .nodes = quadratic_nodes};
TFHEPP2_DEFINITION op::fixed_log{.name = "fixed_log", .lower = write_log, .nodes = quadratic_nodes};
TFHEPP2_DEFINITION op::fixed_sigmoid{.name = "fixed_sigmoid", .lower = write_sigmoid, .nodes = quadratic_nodes};
TFHEPP2_DEFINITION op::fixed_tanh{.name = "fixed_tanh", .lower = write_tanh, .nodes = quadratic_nodes};

}  // namespace tfhepp2::detail
