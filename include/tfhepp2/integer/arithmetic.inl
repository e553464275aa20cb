#pragma once

// The definitions of arithmetic.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "tfhepp2/integer/comparison.hpp"
#include "tfhepp2/integer/smoothie.hpp"

namespace tfhepp2::detail {

inline void add_numeral(Circuit& circuit, Columns& sum, const Numeral& x, int sign = 1) {
  const std::vector<Wire> digits = summands(circuit, x, sum.bits());
  for (std::size_t i = 0; i < digits.size(); ++i) sum.add(i, sign * digits[i]);
}

TFHEPP2_COMPILED Numeral add(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape, int sign) {
  Columns sum(circuit, shape.bits);
  add_numeral(circuit, sum, a);
  add_numeral(circuit, sum, b, sign);
  return {std::move(sum).numeral().digits, shape};
}

TFHEPP2_COMPILED Numeral negate_if(Circuit& circuit, const Wire& condition, const Numeral& x) {
  Columns sum(circuit, x.shape.bits);
  sum.add(0, condition);
  for (std::size_t i = 0; i < x.digits.size(); ++i) {
    const int ones = (1 << x.shape.digit_bits(i)) - 1;
    sum.add(i, circuit.lookup(condition, x.digits[i], [&](int flip, int digit) { return flip * ones ^ digit; }));
  }
  return {std::move(sum).numeral().digits, x.shape};
}

/// Adds the product of every pair of digits to its column.
inline void add_product(Circuit& circuit, Columns& sum, const Numeral& a, const Numeral& b) {
  const bool wide =
      a.digits.size() >= 4 && supports_head_start(circuit.model()) && circuit.choose(Knob::wide_terms, 2, 1) == 1;
  for (std::size_t i = 0; i < a.digits.size(); ++i) {
    for (std::size_t j = 0; j < b.digits.size() && i + j < sum.size(); ++j) {
      const auto product = [&](int x, int y) { return a.worth(i, x) * b.worth(j, y); };
      if (wide && i + j >= 2 && i + j + 1 < sum.size()) {
        sum.add(i + j, circuit.lookup(a.digits[i], b.digits[j], product, wide_unit));
        continue;
      }
      sum.add(i + j, circuit.lookup(a.digits[i], b.digits[j], [&](int x, int y) { return product(x, y) & 3; }));
      sum.add(i + j + 1, circuit.lookup(a.digits[i], b.digits[j], [&](int x, int y) { return product(x, y) >> 2; }));
    }
  }
}

TFHEPP2_COMPILED Numeral multiply(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape) {
  constexpr IntegerShape flag{1, false};
  if (b.shape == flag) {
    Numeral product = resize(circuit, a, shape);
    for (Wire& digit : product.digits) digit = circuit.lookup(b.digits[0], digit, std::multiplies<>{});
    return product;
  }
  if (a.shape == flag) return multiply(circuit, b, a, shape);
  if (const auto factor = b.clear()) return Smoothie(circuit, {&a, 1}, shape).dot({&*factor, 1});
  if (a.clear()) return multiply(circuit, b, a, shape);
  Columns sum(circuit, shape.bits);
  add_product(circuit, sum, a, b);
  return {std::move(sum).numeral().digits, shape};
}

TFHEPP2_COMPILED Numeral sum_of(Circuit& circuit, std::span<const Numeral> terms, IntegerShape shape) {
  Columns sum(circuit, shape.bits);
  for (const Numeral& term : terms) add_numeral(circuit, sum, term);
  return {std::move(sum).numeral().digits, shape};
}

TFHEPP2_COMPILED Numeral sum_of_products(Circuit& circuit, std::span<const Numeral> a, std::span<const Numeral> b,
                                         IntegerShape shape) {
  Columns sum(circuit, shape.bits);
  for (std::size_t i = 0; i < a.size(); ++i) add_product(circuit, sum, a[i], b[i]);
  return {std::move(sum).numeral().digits, shape};
}

TFHEPP2_COMPILED std::vector<Numeral> linear_map(Circuit& circuit, std::span<const Numeral> numerals,
                                                 std::span<const WideInteger> factors, IntegerShape shape) {
  Smoothie smoothie(circuit, numerals, shape);
  std::vector<Numeral> rows;
  for (std::size_t first = 0; first < factors.size(); first += numerals.size())
    rows.push_back(smoothie.dot(factors.subspan(first, numerals.size())));
  return rows;
}

/// Long division in base 4, for unsigned numerals of one shape. Each step compares with three multiples of the divisor
/// at once, and only on the digits that the remainder has so far.
inline Division divide_unsigned(Circuit& circuit, const Numeral& a, const Numeral& b) {
  const std::size_t count = a.digits.size();
  const IntegerShape longer{2 * static_cast<unsigned>(count) + 2, false};
  std::array<Numeral, 3> multiples{resize(circuit, b, longer), slice(circuit, b, -1, longer), {}};
  multiples[2] = add(circuit, multiples[0], multiples[1], longer, 1);
  std::array<std::vector<Wire>, 3> exceeds;  // [k][i] is not zero if any of the top i + 1 digits of a multiple is not
  for (std::size_t k = 0; k < 3; ++k) {
    exceeds[k].assign(multiples[k].digits.rbegin(), multiples[k].digits.rend() - 1);
    scan(circuit, exceeds[k], [](int x, int y) { return x + y > 0; });
  }
  Numeral quotient{std::vector<Wire>(count), {longer.bits - 2, false}};
  std::vector<Wire> remainder;
  for (std::size_t place = count; place-- > 0;) {
    remainder.insert(remainder.begin(), a.digits[place]);
    Wire digit;
    for (std::size_t k = 0; k < 3; ++k) {
      std::vector<Wire> differences(remainder.size() + 1, -1 * exceeds[k][place]);
      for (std::size_t i = 0; i < remainder.size(); ++i) differences[i] = remainder[i] - multiples[k].digits[i];
      digit = digit + decide(circuit, differences, {0, 1, 1});
    }
    quotient.digits[place] = circuit.clean(digit);
    Columns rest(circuit, 2 * static_cast<unsigned>(remainder.size()));
    for (std::size_t i = 0; i < remainder.size(); ++i) {
      rest.add(i, remainder[i]);
      rest.add(i, circuit.lookup(digit, b.digits[i], [](int x, int y) { return -x * y; }));
    }
    remainder = std::move(rest).numeral().digits;
  }
  return {resize(circuit, quotient, a.shape), resize(circuit, {remainder, quotient.shape}, a.shape)};
}

/// The quotient of an unsigned numeral by a clear positive number, as the top of a product with its rounded-up
/// reciprocal (Granlund and Montgomery, "Division by Invariant Integers using Multiplication").
inline Numeral divide_by_clear(Circuit& circuit, const Numeral& a, const WideInteger& divisor) {
  const WideInteger one = WideInteger::of(1);
  const unsigned length = divisor.shape().bits;
  if (length > a.shape.bits) return Numeral::constant({}, a.shape);
  if (divisor == one || (divisor - one).shape().bits < length) return slice(circuit, a, length - 1, a.shape);
  const unsigned shift = (a.shape.bits + length + 1) / 2 * 2;
  WideInteger reciprocal;
  WideInteger rest = one;
  for (unsigned bit = 0; bit < shift; ++bit) {
    reciprocal = reciprocal + reciprocal;
    rest = rest + rest;
    if ((rest - divisor).negative()) continue;
    rest = rest - divisor;
    reciprocal = reciprocal + one;
  }
  reciprocal = reciprocal + one;
  const IntegerShape product{shift + a.shape.bits + 1 - length, false};
  return slice(circuit, Smoothie(circuit, {&a, 1}, product).dot({&reciprocal, 1}), shift, a.shape);
}

TFHEPP2_COMPILED Division divide(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape) {
  const Wire a_negative = is_negative(circuit, a);
  const Wire b_negative = is_negative(circuit, b);
  const Numeral dividend = negate_if(circuit, a_negative, a).as_unsigned();
  const auto with_sign = [&](const Wire& negative, const Numeral& x) {
    return negate_if(circuit, negative, resize(circuit, x, shape));
  };
  const Wire differ = circuit.lookup(a_negative, b_negative, [](int x, int y) { return x ^ y; });
  if (const auto divisor = b.clear()) {
    if (*divisor == WideInteger{}) return {Numeral::constant(WideInteger::of(-1), shape), resize(circuit, a, shape)};
    const Numeral quotient = with_sign(differ, divide_by_clear(circuit, dividend, divisor->magnitude()));
    return {quotient, add(circuit, a, multiply(circuit, quotient, b, shape), shape, -1)};
  }
  const IntegerShape both{std::max(a.shape.bits, b.shape.bits), false};
  const Numeral divisor = negate_if(circuit, b_negative, b).as_unsigned();
  const Division result = divide_unsigned(circuit, resize(circuit, dividend, both), resize(circuit, divisor, both));
  const Wire negative = circuit.lookup(differ, is_nonzero(circuit, b), [](int x, int y) { return x & y; });
  return {with_sign(negative, result.quotient), with_sign(a_negative, result.remainder)};
}

}  // namespace tfhepp2::detail
