#pragma once

// Integers inside a graph, and the operations that only move their bits.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/base/wide_integer.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/wire.hpp"

namespace tfhepp2::detail {

/// The shape of a flag.
inline constexpr IntegerShape one_bit{1, false};

/// The digits of an integer in base 4, the least significant first, in two's complement.
struct Numeral {
  LeanVector<Wire> digits;
  IntegerShape shape;

  static Numeral constant(const WideInteger& value, IntegerShape shape) {
    Numeral numeral{{}, shape};
    for (std::size_t i = 0; i < shape.digits(); ++i)
      numeral.digits.push_back(Wire::constant(static_cast<int>(value.bits(2 * i, shape.digit_bits(i)))));
    return numeral;
  }

  /// In the narrowest shape that holds it.
  static Numeral constant(const WideInteger& value) { return constant(value, value.shape()); }

  static Numeral bit(const Wire& wire) { return {{wire}, one_bit}; }

  /// The value, if it is no secret.
  [[nodiscard]] std::optional<WideInteger> clear() const {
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

  /// An order that does not depend on the values, so that f(a, b) and f(b, a) can share their nodes. Constants come
  /// last.
  [[nodiscard]] bool precedes(const Numeral& other) const {
    const auto first_source = [](const Numeral& x) {
      for (const Wire& digit : x.digits) {
        if (!digit.is_constant()) return digit.terms[digit.terms.size() - 1].source;
      }
      return UINT32_MAX;
    };
    return first_source(*this) < first_source(other);
  }

  friend bool operator==(const Numeral&, const Numeral&) = default;
};

using Numerals = std::span<const Numeral>;

/// What a lowering returns for one block.
inline LeanVector<Numeral> only(const Wire& block) {
  LeanVector<Numeral> results;
  results.push_back(Numeral::bit(block));
  return results;
}

/// The narrowest shape that holds the values of both.
constexpr IntegerShape common_shape(IntegerShape a, IntegerShape b) {
  const bool is_signed = a.is_signed || b.is_signed;
  return {std::max(a.bits + (a.is_signed == is_signed ? 0 : 1), b.bits + (b.is_signed == is_signed ? 0 : 1)),
          is_signed};
}

/// The digits of some numerals, end to end, for an operation that only moves them.
inline Numeral joined(Numerals parts) {
  Numeral whole;
  std::size_t count = 0;
  for (const Numeral& part : parts) count += part.digits.size();
  whole.digits.reserve(count);
  for (const Numeral& part : parts) whole.digits.append(part.digits.begin(), part.digits.end());
  whole.shape.bits = 2 * static_cast<unsigned>(whole.digits.size());
  return whole;
}

/// The same value with at most the noise of one bootstrap in each digit.
TFHEPP2_RARE inline Numeral clean_digits(Builder& builder, Numeral x) {
  for (Wire& digit : x.digits) digit = builder.clean(digit);
  return x;
}

TFHEPP2_RARE inline Wire is_negative(Builder& builder, const Numeral& x) {
  return builder.lookup(x.digits.back(), [&](int value) { return x.worth(x.digits.size() - 1, value) < 0; });
}

/// The bits of x from `first` on, as a numeral of this shape. Below bit 0 they are zero, and above the top they are the
/// sign.
TFHEPP2_RARE inline Numeral slice(Builder& builder, const Numeral& x, std::int64_t first, IntegerShape shape) {
  LeanVector<Wire> digits = x.digits;
  Wire fill;
  if (x.shape.is_signed && first + shape.bits > x.shape.bits) {
    const auto top = [&](int value) { return x.worth(digits.size() - 1, value); };
    const auto both = builder.lookups(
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
                                ? builder.lookup(at(from), [&](int value) { return value & mask; })
                                : builder.lookup(at(from + 1), at(from), [&](int upper, int lower) {
                                    return (4 * upper + lower) >> 1 & mask;
                                  }));
  }
  return result;
}

/// The numeral of this shape that is congruent to x.
TFHEPP2_RARE inline Numeral resize(Builder& builder, const Numeral& x, IntegerShape shape) {
  return x.shape.bits == shape.bits ? Numeral{x.digits, shape} : slice(builder, x, 0, shape);
}

/// A function of two integers that works bit by bit. A digit that a constant leaves as it is keeps its noise.
TFHEPP2_RARE inline Numeral bitwise(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape,
                                    FunctionRef<int(int, int)> function) {
  Numeral result = resize(builder, a, shape);
  const Numeral other = resize(builder, b, shape);
  const auto is_neutral = [&](const Wire& digit) {
    return digit.is_constant() && function(0, digit.low) == 0 && function(3, digit.low) == 3;
  };
  for (std::size_t i = 0; i < shape.digits(); ++i) {
    Wire& digit = result.digits[i];
    if (!is_neutral(other.digits[i]))
      digit = is_neutral(digit) ? other.digits[i] : builder.lookup(digit, other.digits[i], function);
  }
  return result;
}

TFHEPP2_RARE inline Numeral complement(Numeral x) {
  for (std::size_t i = 0; i < x.digits.size(); ++i) x.digits[i] = -1 * x.digits[i] + ((1 << x.shape.digit_bits(i)) - 1);
  return x;
}

}  // namespace tfhepp2::detail
