#pragma once

// Integers inside a circuit, and the operations that only move their bits.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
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

TFHEPP2_COMPILED Wire is_negative(Circuit& circuit, const Numeral& x);

/// The bits of x from `first` on, as a numeral of this shape. Below bit 0 they are zero, and above the top they are the
/// sign.
TFHEPP2_COMPILED Numeral slice(Circuit& circuit, const Numeral& x, std::int64_t first, IntegerShape shape);

/// The numeral of this shape that is congruent to x.
TFHEPP2_COMPILED Numeral resize(Circuit& circuit, const Numeral& x, IntegerShape shape);

/// Makes each digit an output of the circuit, with at most this deviation.
TFHEPP2_COMPILED void output(Circuit& circuit, const Numeral& x, double norm);

/// The narrowest shape that holds the values of both.
constexpr IntegerShape common_shape(IntegerShape a, IntegerShape b) {
  const bool is_signed = a.is_signed || b.is_signed;
  return {std::max(a.bits + (a.is_signed == is_signed ? 0 : 1), b.bits + (b.is_signed == is_signed ? 0 : 1)),
          is_signed};
}

/// A function of two integers that works bit by bit.
TFHEPP2_COMPILED Numeral bitwise(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape,
                                 FunctionRef<int(int, int)> function);

TFHEPP2_COMPILED Numeral complement(Numeral x);

/// `condition ? a : b`, for numerals of one shape. Takes two bootstraps a digit, or one against a constant.
TFHEPP2_COMPILED Numeral select(Circuit& circuit, const Wire& condition, const Numeral& a, const Numeral& b);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/numeral.inl"
#endif
