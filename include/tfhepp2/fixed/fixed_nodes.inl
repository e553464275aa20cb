#pragma once

// The definitions of fixed_nodes.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>

#include "tfhepp2/fixed/piecewise.hpp"
#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/comparison.hpp"
#include "tfhepp2/integer/selection.hpp"
#include "tfhepp2/integer/shifts.hpp"

namespace tfhepp2::detail {

/// The last operand.
inline int bits_in(Numerals in) { return static_cast<int>(in.back().clear().value_or(WideInteger{}).word(0)); }

/// x 2^bits, exactly.
inline Numeral scaled_up(Builder& builder, const Numeral& x, int bits) {
  return slice(builder, x, -bits, {x.shape.bits + static_cast<unsigned>(bits), x.shape.is_signed});
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_product(Builder& builder, Numerals in, IntegerShape shape) {
  return {short_product(builder, in[0], in[1], static_cast<unsigned>(bits_in(in)), shape)};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_quotient(Builder& builder, Numerals in, IntegerShape shape) {
  return {divide(builder, scaled_up(builder, in[0], bits_in(in)), in[1], shape).quotient};
}

/// (x + addend) / 2^bits, rounded down.
TFHEPP2_RARE inline Numeral scaled_down(Builder& builder, const Numeral& x, const Numeral& addend, int bits,
                                        IntegerShape shape) {
  return slice(builder, add(builder, x, addend, {static_cast<unsigned>(bits) + shape.bits, false}, 1), bits, shape);
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_nearest(Builder& builder, Numerals in, IntegerShape shape) {
  const int bits = bits_in(in);
  if (bits <= 0) return {slice(builder, in[0], bits, shape)};
  return {scaled_down(builder, in[0], Numeral::constant(WideInteger::of(1).shifted(bits - 1)), bits, shape)};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_truncated(Builder& builder, Numerals in, IntegerShape shape) {
  const int bits = bits_in(in);
  if (bits == 0) return {resize(builder, in[0], shape)};
  const Wire has_fraction = is_nonzero(builder, slice(builder, in[0], 0, {static_cast<unsigned>(bits), false}));
  const Wire goes_up = builder.lookup(is_negative(builder, in[0]), has_fraction, [](int a, int b) { return a & b; });
  return {add(builder, slice(builder, in[0], bits, shape), Numeral::bit(goes_up), shape, 1)};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_floor(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  const auto bits = static_cast<std::size_t>(bits_in(in));
  Numeral x = in[0];
  std::fill_n(x.digits.begin(), bits / 2, Wire{});
  if (bits % 2 == 1) x.digits[bits / 2] = builder.lookup(x.digits[bits / 2], [](int digit) { return digit & 2; });
  return {x};
}

/// A bit of the root for each digit: if the remainder is at least 4 root + 1, that is subtracted and the bit is 1. The
/// remainder is at most twice the root, so after k bits it has k + 1.
TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_sqrt(Builder& builder, Numerals in, IntegerShape shape) {
  const Numeral square =
      slice(builder, in[0], -bits_in(in), {std::max(shape.bits - 1 + static_cast<unsigned>(bits_in(in)), 1U), false});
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
  return {select(builder, is_negative(builder, in[0]), Numeral::constant({}, shape),
                 resize(builder, clean_digits(builder, root()), shape))};
}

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
TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_exp(Builder& builder, Numerals in, IntegerShape shape) {
  const RisingFunction function([](double x) { return std::exp(x); }, bits_in(in), shape, 0, std::ldexp(1.0, 64));
  return {apply_rising(builder, in[0], function, std::ldexp(4.0, bits_in(in)),
                       std::ldexp(std::exp(5.0), static_cast<int>(shape.bits) - 1))};
}

/// Within pi / 4 of the real line, |tanh| is at most 1. The sigmoid is (1 + tanh(x / 2)) / 2.
TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_tanh(Builder& builder, Numerals in, IntegerShape shape) {
  const double one = std::ldexp(1.0, bits_in(in));
  const RisingFunction function([](double x) { return std::tanh(x); }, bits_in(in), shape, -1, 1);
  return {apply_rising(builder, in[0], function, one * std::numbers::pi / 4, one)};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_sigmoid(Builder& builder, Numerals in, IntegerShape shape) {
  const double one = std::ldexp(1.0, bits_in(in));
  const RisingFunction function([](double x) { return (1 + std::tanh(x / 2)) / 2; }, bits_in(in), shape, 0, 1);
  return {apply_rising(builder, in[0], function, one * std::numbers::pi / 2, one / 2)};
}

/// log x = log m + (a multiple of log 2), where m is x shifted up to [1/2, 1). Within 1/4 of that range, the logarithm
/// is at most log 4 in size. Cutting m after six more bits than the result has changes it by under 1/32 of a unit.
TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> fixed_log(Builder& builder, Numerals in, IntegerShape shape) {
  const int fraction_bits = bits_in(in);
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
  const Numeral sum =
      add(builder, y.numeral, clean_digits(builder, read_rows(builder, multiples, zeros, false)), guarded, 1);
  return {function.saturated(builder, in[0], slice(builder, sum, y.guard_bits, shape))};
}

}  // namespace tfhepp2::detail
