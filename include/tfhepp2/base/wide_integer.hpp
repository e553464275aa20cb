#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "tfhepp2/base/torus.hpp"

namespace tfhepp2::detail {

/// The width and signedness of an integer type.
struct IntegerShape {
  unsigned bits = 0;
  bool is_signed = false;

  /// Blocks of two bits. The top one of an odd width holds one.
  [[nodiscard]] constexpr std::size_t digits() const { return (bits + 1) / 2; }
  [[nodiscard]] constexpr unsigned digit_bits(std::size_t i) const { return 2 * i + 1 < bits ? 2 : 1; }
  friend constexpr bool operator==(const IntegerShape&, const IntegerShape&) = default;
};

/// Whether a shape has all the values of another.
constexpr bool holds(IntegerShape wide, IntegerShape narrow) {
  return (wide.is_signed || !narrow.is_signed) &&
         wide.bits >= narrow.bits + (wide.is_signed == narrow.is_signed ? 0 : 1);
}

/// A clear integer in two's complement, wide enough for the exact value of every type that can be encrypted.
class WideInteger {
 public:
  static constexpr unsigned width = 320;

  constexpr WideInteger() = default;

  /// From 64-bit words, the least significant first, which are cut to `shape`.
  constexpr WideInteger(std::span<const std::uint64_t> words, IntegerShape shape) {
    std::copy(words.begin(), words.end(), words_.begin());
    *this = wrapped(shape);
  }

  template <class Native>
  static constexpr WideInteger of(Native value) {
    const auto low = static_cast<Uint128>(value);  // NOLINT(*-signed-char-misuse): it extends the sign
    return {std::array{static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(low >> 64U)},
            {bits_of<Native>, static_cast<Native>(-1) < Native{}}};
  }

  [[nodiscard]] constexpr std::uint64_t word(std::size_t i) const { return words_[i]; }
  [[nodiscard]] constexpr bool negative() const { return bit(width - 1) != 0; }
  /// Bits past the width repeat the sign.
  [[nodiscard]] constexpr unsigned bit(std::size_t i) const {
    i = std::min<std::size_t>(i, width - 1);
    return static_cast<unsigned>(words_[i / 64] >> i % 64 & 1U);
  }
  [[nodiscard]] constexpr unsigned bits(std::size_t first, unsigned count) const {
    unsigned value = 0;
    for (unsigned i = 0; i < count; ++i) value |= bit(first + i) << i;
    return value;
  }
  /// Sets bits of a non-negative number that were zero.
  constexpr void set_digit(std::size_t i, std::uint64_t digit) { words_[i / 32] |= digit << (i % 32 * 2); }

  /// The value of a type that is congruent to this one. It does not branch on the value.
  [[nodiscard]] constexpr WideInteger wrapped(IntegerShape shape) const {
    const std::uint64_t fill = shape.is_signed ? 0 - std::uint64_t{bit(shape.bits - 1)} : 0;
    WideInteger result = *this;
    for (std::size_t i = shape.bits / 64; i < words_.size(); ++i) {
      const std::uint64_t kept = i == shape.bits / 64 ? (std::uint64_t{1} << shape.bits % 64) - 1 : 0;
      result.words_[i] = (words_[i] & kept) | (fill & ~kept);
    }
    return result;
  }

  /// The narrowest type that holds the value.
  [[nodiscard]] constexpr IntegerShape shape() const {
    const std::uint64_t fill = 0 - std::uint64_t{bit(width - 1)};
    std::size_t top = words_.size() - 1;
    while (top > 0 && words_[top] == fill) --top;
    const auto length = static_cast<unsigned>(64 * top) + static_cast<unsigned>(std::bit_width(words_[top] ^ fill));
    return {std::max(length + bit(width - 1), 1U), negative()};
  }

  friend constexpr WideInteger operator+(WideInteger a, const WideInteger& b) {
    Uint128 carry = 0;
    for (std::size_t i = 0; i < a.words_.size(); ++i, carry >>= 64U) {
      carry += static_cast<Uint128>(a.words_[i]) + b.words_[i];
      a.words_[i] = static_cast<std::uint64_t>(carry);
    }
    return a;
  }
  friend constexpr WideInteger operator-(WideInteger a) {
    for (std::uint64_t& word : a.words_) word = ~word;
    return a + of(1);
  }
  friend constexpr WideInteger operator-(const WideInteger& a, const WideInteger& b) { return a + -b; }
  friend constexpr bool operator==(const WideInteger&, const WideInteger&) = default;
  friend constexpr bool operator<(const WideInteger& a, const WideInteger& b) { return (a - b).negative(); }

  /// Modulo 2^width.
  friend constexpr WideInteger operator*(const WideInteger& a, const WideInteger& b) {
    WideInteger product;
    for (std::size_t i = 0; i < a.words_.size(); ++i) {
      Uint128 carry = 0;
      for (std::size_t j = 0; a.words_[i] != 0 && i + j < a.words_.size(); ++j, carry >>= 64U) {
        carry += static_cast<Uint128>(a.words_[i]) * b.words_[j] + product.words_[i + j];
        product.words_[i + j] = static_cast<std::uint64_t>(carry);
      }
    }
    return product;
  }

  /// Rounds towards zero. The divisor is not zero.
  friend constexpr WideInteger operator/(const WideInteger& a, const WideInteger& b) {
    const WideInteger dividend = a.magnitude();
    const WideInteger divisor = b.magnitude();
    WideInteger quotient;
    WideInteger rest;
    for (unsigned place = dividend.shape().bits; place-- > 0;) {
      rest = rest + rest + of(dividend.bit(place));
      if (rest < divisor) continue;
      rest = rest - divisor;
      quotient.words_[place / 64] |= std::uint64_t{1} << place % 64;
    }
    return a.negative() == b.negative() ? quotient : -quotient;
  }

  /// `function` of each word and the other's.
  template <class Function>
  [[nodiscard]] constexpr WideInteger bitwise(WideInteger other, const Function& function) const {
    for (std::size_t i = 0; i < words_.size(); ++i) other.words_[i] = function(words_[i], other.words_[i]);
    return other;
  }

  [[nodiscard]] constexpr WideInteger magnitude() const { return negative() ? -*this : *this; }

  /// Times 2^distance, rounded down.
  [[nodiscard]] constexpr WideInteger shifted(int distance) const {
    const auto word_at = [&](int i) {
      if (i < 0) return std::uint64_t{0};
      return std::cmp_less(i, words_.size()) ? words_[static_cast<std::size_t>(i)] : 0 - std::uint64_t{bit(width - 1)};
    };
    WideInteger result;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const int first = 64 * static_cast<int>(i) - distance;
      const Uint128 pair = static_cast<Uint128>(word_at((first >> 6) + 1)) << 64U | word_at(first >> 6);
      result.words_[i] = static_cast<std::uint64_t>(pair >> (first & 63));
    }
    return result;
  }

  /// 2^power divided by this number, which is positive, rounded down.
  [[nodiscard]] constexpr WideInteger reciprocal(unsigned power) const {
    WideInteger quotient;
    WideInteger rest = of(1);
    for (unsigned step = 0; step <= power; ++step, rest = rest + rest) {
      quotient = quotient + quotient;
      if ((rest - *this).negative()) continue;
      rest = rest - *this;
      quotient = quotient + of(1);
    }
    return quotient;
  }

  [[nodiscard]] std::string to_string() const {
    std::string text;
    WideInteger rest = magnitude();
    do {
      Uint128 remainder = 0;
      for (std::size_t i = words_.size(); i-- > 0; remainder %= 10) {
        remainder = remainder << 64U | rest.words_[i];
        rest.words_[i] = static_cast<std::uint64_t>(remainder / 10);
      }
      text.insert(text.begin(), static_cast<char>('0' + remainder));
    } while (rest != WideInteger{});
    return negative() ? "-" + text : text;
  }

 private:
  std::array<std::uint64_t, width / 64> words_{};
};

}  // namespace tfhepp2::detail
