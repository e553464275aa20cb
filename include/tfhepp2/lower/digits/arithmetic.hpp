#pragma once

// Sums, products and quotients. Each works on the exact values of numerals of any shapes, and wraps its result to
// `shape`.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/lower/digits/comparison.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/digits/partial_products.hpp"
#include "tfhepp2/lower/digits/selection.hpp"
#include "tfhepp2/lower/digits/smoothie.hpp"

namespace tfhepp2::detail {

struct Division {
  Numeral quotient;
  Numeral remainder;
};

/// a + sign * b.
TFHEPP2_RARE inline Numeral add(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape, int sign) {
  Columns sum(builder, shape.bits);
  add_numeral(builder, sum, a);
  add_numeral(builder, sum, b, sign);
  return {std::move(sum).numeral().digits, shape};
}

/// `condition ? -x : x`, in the shape of x.
TFHEPP2_RARE inline Numeral negate_if(Builder& builder, const Wire& condition, const Numeral& x) {
  Columns sum(builder, x.shape.bits);
  sum.add(0, condition);
  if (condition.is_constant() || builder.moves()) {
    add_numeral(builder, sum, select(builder, condition, complement(x), x));
  } else {
    for (std::size_t i = 0; i < x.digits.size(); ++i) {
      const int ones = (1 << x.shape.digit_bits(i)) - 1;
      sum.add(i, builder.lookup(condition, x.digits[i], [&](int flip, int digit) { return flip * ones ^ digit; }));
    }
  }
  return {std::move(sum).numeral().digits, x.shape};
}

TFHEPP2_RARE inline Numeral multiply(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape) {
  if (b.shape == one_bit) return select(builder, b.digits[0], resize(builder, a, shape), Numeral::constant({}, shape));
  if (a.shape == one_bit) return multiply(builder, b, a, shape);
  if (const auto factor = b.clear()) return Smoothie(builder, {&a, 1}, shape).dot({&*factor, 1});
  if (a.clear()) return multiply(builder, b, a, shape);
  Columns sum(builder, shape.bits);
  add_product(builder, sum, a, b);
  return {std::move(sum).numeral().digits, shape};
}

/// Any number of summands, with one propagation of the carries.
TFHEPP2_RARE inline Numeral sum_of(Builder& builder, std::span<const Numeral> numerals,
                                   std::span<const Summand> summands, IntegerShape shape) {
  if (const Summand& only = summands[0]; summands.size() == 1) {
    const Numeral& x = numerals[only.x];
    if (only.is_product() && !only.factor.negative()) return multiply(builder, x, numerals[only.y], shape);
    if (!only.is_product() && x.shape.bits == 1)
      return multiply(builder, Numeral::constant(only.factor, shape), x, shape);
  }
  // Once any summand needs SMOOTHIE's buckets, the others that it can take join the bucket of 1.
  const bool weighted = std::any_of(summands.begin(), summands.end(), [](const Summand& s) { return !s.is_unit(); });
  const auto is_weighted = [&](const Summand& s) {
    return weighted && !s.is_product() && !(s.is_unit() && numerals[s.x].clear());
  };
  LeanVector<Numeral> inputs;
  LeanVector<WideInteger> factors;
  for (const Summand& summand : summands) {
    if (!is_weighted(summand)) continue;
    inputs.push_back(numerals[summand.x]);
    factors.push_back(summand.factor);
  }
  Columns sum = weighted ? Smoothie(builder, inputs, shape).columns(factors) : Columns(builder, shape.bits);
  for (const Summand& summand : summands) {
    const int sign = summand.factor.negative() ? -1 : 1;
    if (summand.is_product()) {
      add_product(builder, sum, numerals[summand.x], numerals[summand.y], sign);
    } else if (!is_weighted(summand)) {
      add_numeral(builder, sum, numerals[summand.x], sign);
    }
  }
  return {std::move(sum).numeral().digits, shape};
}

/// A clear matrix, whose rows lie end to end in `factors`, times the numerals.
TFHEPP2_RARE inline LeanVector<Numeral> linear_map(Builder& builder, std::span<const Numeral> numerals,
                                                   std::span<const WideInteger> factors, IntegerShape shape) {
  Smoothie smoothie(builder, numerals, shape);
  LeanVector<Numeral> rows;
  for (std::size_t first = 0; first < factors.size(); first += numerals.size())
    rows.push_back(smoothie.dot(factors.subspan(first, numerals.size())));
  return rows;
}

/// Long division, for unsigned numerals of which the divisor is no longer. Each step subtracts the divisor or its
/// double, only on the digits that the remainder has so far, and keeps the difference unless that borrows.
TFHEPP2_RARE inline Division divide_unsigned(Builder& builder, const Numeral& a, const Numeral& b) {
  const std::size_t count = a.digits.size();
  const std::size_t divisor_digits = b.digits.size();
  const IntegerShape longer{2 * static_cast<unsigned>(count) + 2, false};
  const std::array multiples{slice(builder, b, -1, longer), resize(builder, b, longer)};
  std::array<LeanVector<Wire>, 2> exceeds;  // [k][i] is not zero if any of the top i + 1 digits of a multiple is not
  for (std::size_t k = 0; k < 2; ++k) {
    for (std::size_t i = count; i > 0; --i) exceeds[k].push_back(multiples[k].digits[i]);
    scan(builder, exceeds[k], [](int x, int y) { return x + y > 0; });
  }
  // A column reads a digit of the remainder, one of the multiple that may be correlated with it, and a carry that is
  // not. With a deviation of m - 1.5, its variance is (m - 0.5)^2 + 1, which is below the m^2 that a table takes.
  const double most_noise = square(builder.model().max_norm - 1.5);
  Numeral quotient{LeanVector<Wire>(count), {longer.bits - 2, false}};
  Numeral rest;
  for (std::size_t place = count; place-- > 0;) {
    rest.digits.push_back(a.digits[place]);
    std::rotate(rest.digits.begin(), rest.digits.end() - 1, rest.digits.end());
    rest.shape.bits += 2;
    for (std::size_t k = 0; k < 2; ++k) {
      Columns difference(builder, rest.shape.bits + 1);
      for (std::size_t i = 0; i < rest.digits.size(); ++i) {
        if (builder.noise(rest.digits[i]) > most_noise) rest.digits[i] = builder.clean(rest.digits[i]);
        difference.add(i, rest.digits[i] - multiples[k].digits[i]);
      }
      Numeral lowered{std::move(difference).numeral().digits, rest.shape};
      const Wire fits = builder.lookup(lowered.digits.back() + exceeds[k][place], [](int value) { return value == 0; });
      lowered.digits.pop_back();
      rest = select(builder, fits, lowered, rest);
      quotient.digits[place] = 2 * quotient.digits[place] + fits;
    }
    // The remainder is below the divisor, so a long dividend does not make it longer than that.
    rest.digits.truncate(divisor_digits);
    rest.shape.bits = 2 * static_cast<unsigned>(rest.digits.size());
  }
  return {resize(builder, quotient, a.shape), resize(builder, rest, a.shape)};
}

/// The quotient of an unsigned numeral by a clear positive number, as the top of a product with its rounded-up
/// reciprocal (Granlund and Montgomery, "Division by Invariant Integers using Multiplication").
TFHEPP2_RARE inline Numeral divide_by_clear(Builder& builder, const Numeral& a, const WideInteger& divisor) {
  const WideInteger one = WideInteger::of(1);
  const unsigned length = divisor.shape().bits;
  if (length > a.shape.bits) return Numeral::constant({}, a.shape);
  if (divisor == one || (divisor - one).shape().bits < length) return slice(builder, a, length - 1, a.shape);
  const unsigned shift = (a.shape.bits + length + 1) / 2 * 2;
  const WideInteger reciprocal = divisor.reciprocal(shift) + one;
  const IntegerShape product{shift + a.shape.bits + 1 - length, false};
  return slice(builder, Smoothie(builder, {&a, 1}, product).dot({&reciprocal, 1}), shift, a.shape);
}

/// Truncates. A divisor of zero gives a quotient with all bits set, and the dividend as the remainder.
TFHEPP2_RARE inline Division divide(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape) {
  const Wire a_negative = is_negative(builder, a);
  const Wire b_negative = is_negative(builder, b);
  const Numeral dividend = negate_if(builder, a_negative, a).as_unsigned();
  const auto with_sign = [&](const Wire& negative, const Numeral& x) {
    return negate_if(builder, negative, resize(builder, x, shape));
  };
  const Wire differ = builder.lookup(a_negative, b_negative, [](int x, int y) { return x ^ y; });
  if (const auto divisor = b.clear()) {
    if (*divisor == WideInteger{}) return {Numeral::constant(WideInteger::of(-1), shape), resize(builder, a, shape)};
    const Numeral quotient = with_sign(differ, divide_by_clear(builder, dividend, divisor->magnitude()));
    return {quotient, add(builder, a, multiply(builder, quotient, b, shape), shape, -1)};
  }
  const IntegerShape both{std::max(a.shape.bits, b.shape.bits), false};
  const Numeral divisor = resize(builder, negate_if(builder, b_negative, b).as_unsigned(),
                                 {std::max(b.shape.bits, std::min(shape.bits, both.bits)), false});
  const Division result = divide_unsigned(builder, resize(builder, dividend, both), divisor);
  const Wire negative = builder.lookup(differ, is_nonzero(builder, b), [](int x, int y) { return x & y; });
  return {with_sign(negative, result.quotient), with_sign(a_negative, result.remainder)};
}

/// A numeral that is congruent to an unsigned one modulo a clear number, and is narrower if it can be: the sum of its
/// digits, each times the residue of its weight.
TFHEPP2_RARE inline Numeral folded_modulo(Builder& builder, const Numeral& x, const WideInteger& modulus) {
  LeanVector<Numeral> digits;
  LeanVector<WideInteger> residues;
  WideInteger most;
  WideInteger weight = WideInteger::of(1);
  for (const Wire& digit : x.digits) {
    weight = weight - weight / modulus * modulus;
    digits.push_back({{digit}, {2, false}});
    most = most + WideInteger::of(digit.high) * residues.push_back(weight);
    weight = weight.shifted(2);
  }
  if (most.shape().bits >= x.shape.bits) return x;
  return folded_modulo(builder, Smoothie(builder, digits, most.shape()).dot(residues), modulus);
}

/// The remainder of `divide` alone.
TFHEPP2_RARE inline Numeral modulo(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape) {
  const auto divisor = b.clear();
  if (!divisor || *divisor == WideInteger{} || builder.choose(Knob::residues, 2, 1) == 0)
    return divide(builder, a, b, shape).remainder;
  const Wire negative = is_negative(builder, a);
  const WideInteger modulus = divisor->magnitude();
  Numeral rest = folded_modulo(builder, negate_if(builder, negative, a).as_unsigned(), modulus);
  const IntegerShape narrow{std::min((modulus - WideInteger::of(1)).shape().bits, rest.shape.bits), false};
  if (rest.digits.size() == 2 && rest.shape.bits >= modulus.shape().bits) {
    const Numeral pair = std::exchange(rest, {{}, narrow});
    for (std::size_t i = 0; i < narrow.digits(); ++i) {
      const auto digit = [&](int upper, int lower) {
        return (4 * upper + lower) % static_cast<int>(modulus.word(0)) >> 2 * i & 3;
      };
      rest.digits.push_back(builder.lookup(pair.digits[1], pair.digits[0], digit));
    }
  } else {
    const Numeral quotient = divide_by_clear(builder, rest, modulus);
    rest = sum_of(builder, std::array{rest, quotient}, std::array{Summand{.x = 0}, Summand{.x = 1, .factor = -modulus}},
                  narrow);
  }
  return negate_if(builder, negative, resize(builder, rest, shape));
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

}  // namespace tfhepp2::detail
