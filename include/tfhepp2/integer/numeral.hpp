#pragma once

// Integers inside a circuit, and the operations that only move their bits.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tfhepp2/base/wide_integer.hpp"
#include "tfhepp2/integer/circuit.hpp"

namespace tfhepp2::detail {

/// The digits of an integer in base 4, the least significant first, in two's complement.
struct Numeral {
  std::vector<Wire> digits;
  IntegerShape shape;

  static Numeral constant(const WideInteger& value, IntegerShape shape) {
    Numeral numeral{{}, shape};
    for (std::size_t i = 0; i < shape.digits(); ++i)
      numeral.digits.push_back(Wire::constant(static_cast<int>(value.bits(2 * i, shape.digit_bits(i)))));
    return numeral;
  }

  static Numeral bit(const Wire& wire) { return {{wire}, {1, false}}; }

  /// The value, if it is no secret.
  [[nodiscard]] std::optional<WideInteger> clear() const {
    if (shape.bits >= WideInteger::width) return std::nullopt;
    WideInteger value;
    for (std::size_t i = 0; i < digits.size(); ++i) {
      if (!digits[i].is_constant()) return std::nullopt;
      value.set_digit(i, static_cast<std::uint64_t>(digits[i].low));
    }
    return value.wrapped(shape);
  }

  /// What a value of digit i adds to the integer, in units of 4^i.
  [[nodiscard]] int worth(std::size_t i, int value) const {
    const unsigned bits = shape.digit_bits(i);
    return shape.is_signed && i + 1 == digits.size() && value >> (bits - 1) != 0 ? value - (1 << bits) : value;
  }

  [[nodiscard]] Numeral as_unsigned() const { return {digits, {shape.bits, false}}; }
};

inline Wire is_negative(Circuit& circuit, const Numeral& x) {
  return circuit.lookup(x.digits.back(), [&](int value) { return x.worth(x.digits.size() - 1, value) < 0; });
}

/// The bits of x from `first` on, as a numeral of this shape. Below bit 0 they are zero, and above the top they are the
/// sign.
inline Numeral slice(Circuit& circuit, const Numeral& x, std::int64_t first, IntegerShape shape) {
  std::vector<Wire> digits = x.digits;
  Wire fill;
  if (x.shape.is_signed && first + shape.bits > x.shape.bits) {
    const auto top = [&](int value) { return x.worth(digits.size() - 1, value); };
    const auto both = circuit.lookups(
        digits.back(), [&](int value) { return top(value) & 3; }, [&](int value) { return top(value) >> 2 & 3; });
    digits.back() = both[0];
    fill = both[1];
  }
  const auto count = static_cast<std::int64_t>(digits.size());
  const auto at = [&](std::int64_t i) {
    return i < 0 ? Wire{} : i < count ? digits[static_cast<std::size_t>(i)] : fill;
  };
  Numeral result{{}, shape};
  for (std::size_t i = 0; i < shape.digits(); ++i) {
    const std::int64_t from = (first >> 1) + static_cast<std::int64_t>(i);
    const int mask = (1 << shape.digit_bits(i)) - 1;
    result.digits.push_back(first % 2 == 0 || from >= count
                                ? circuit.lookup(at(from), [&](int value) { return value & mask; })
                                : circuit.lookup(at(from + 1), at(from), [&](int upper, int lower) {
                                    return (4 * upper + lower) >> 1 & mask;
                                  }));
  }
  return result;
}

/// The numeral of this shape that is congruent to x.
inline Numeral resize(Circuit& circuit, const Numeral& x, IntegerShape shape) {
  return x.shape.bits == shape.bits ? Numeral{x.digits, shape} : slice(circuit, x, 0, shape);
}

/// The narrowest shape that holds the values of both.
constexpr IntegerShape common_shape(IntegerShape a, IntegerShape b) {
  const bool is_signed = a.is_signed || b.is_signed;
  return {std::max(a.bits + (a.is_signed == is_signed ? 0 : 1), b.bits + (b.is_signed == is_signed ? 0 : 1)),
          is_signed};
}

/// A function of two integers that works bit by bit.
template <class Function>
Numeral bitwise(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape, const Function& function) {
  Numeral result = resize(circuit, a, shape);
  const Numeral other = resize(circuit, b, shape);
  for (std::size_t i = 0; i < shape.digits(); ++i)
    result.digits[i] = circuit.lookup(result.digits[i], other.digits[i], function);
  return result;
}

inline Numeral complement(Numeral x) {
  for (std::size_t i = 0; i < x.digits.size(); ++i) x.digits[i] = -1 * x.digits[i] + ((1 << x.shape.digit_bits(i)) - 1);
  return x;
}

/// `condition ? a : b`, for numerals of one shape. Takes two bootstraps a digit, or one against a constant.
inline Numeral select(Circuit& circuit, const Wire& condition, const Numeral& a, const Numeral& b) {
  if (condition.is_constant()) return condition.low != 0 ? a : b;
  const Wire eights = circuit.lookup(condition, [](int value) { return 8 * value; });
  Numeral result = b;
  for (std::size_t i = 0; i < b.digits.size(); ++i) {
    const bool from_a = a.digits[i].is_constant();
    const Wire& base = from_a ? a.digits[i] : b.digits[i];
    const Wire step = (from_a ? b.digits[i] : a.digits[i]) - base;
    const auto change = [&](int value) {
      return (value >= 8) == from_a ? 0 : std::min(value % 8 + step.low, step.high);
    };
    const Wire sum = base + circuit.lookup(eights + (step + -step.low), change);
    result.digits[i] = circuit.clean(sum.within(0, std::max(a.digits[i].high, b.digits[i].high)));
  }
  return result;
}

}  // namespace tfhepp2::detail
