#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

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

/// A clear integer of any size, in two's complement. Up to 320 bits it allocates nothing.
class WideInteger {
  // These stand first, since Clang 19 cannot evaluate a member template that is defined after its caller.
  static constexpr std::size_t low_words = 5;

  /// A number that has at most so many bits, its sign among them. `word_at` is called from the lowest word up.
  template <class WordAt>
  static constexpr WideInteger of_words(std::size_t bits, WordAt word_at) {
    WideInteger result;
    for (std::size_t i = 0; i < low_words; ++i) result.low_[i] = word_at(i);
    for (std::size_t i = low_words; 64 * i < bits; ++i) result.high_.push_back(word_at(i));
    return result;
  }

  template <class WordAt>
  static constexpr WideInteger of_shape(IntegerShape shape, const WordAt& word_at) {
    const unsigned top = shape.bits - 1;
    const std::uint64_t sign = shape.is_signed && shape.bits > 0 ? 0 - (word_at(top / 64) >> top % 64 & 1U) : 0;
    return of_words(shape.bits + 1, [&](std::size_t i) {
      if (i != shape.bits / 64) return i < shape.bits / 64 ? word_at(i) : sign;
      const std::uint64_t kept = (std::uint64_t{1} << shape.bits % 64) - 1;
      return (word_at(i) & kept) | (sign & ~kept);
    });
  }

 public:
  constexpr WideInteger() = default;

  /// From 64-bit words, the least significant first, which are cut to `shape`.
  constexpr WideInteger(std::span<const std::uint64_t> words, IntegerShape shape)
      : WideInteger(of_shape(shape, [&](std::size_t i) { return i < words.size() ? words[i] : 0; })) {}

  template <class Native>
  static constexpr WideInteger of(Native value) {
    const auto low = static_cast<Uint128>(value);  // NOLINT(*-signed-char-misuse): it extends the sign
    const auto high = static_cast<std::uint64_t>(low >> 64U);
    const std::uint64_t sign = static_cast<Native>(-1) < Native{} ? 0 - (high >> 63U) : 0;
    WideInteger result;
    result.low_ = {static_cast<std::uint64_t>(low), high, sign, sign, sign};
    return result;
  }

  /// There is no last word or bit: the sign repeats.
  [[nodiscard]] constexpr std::uint64_t word(std::size_t i) const {
    return i < low_words ? low_[i] : i < size() ? high_[i - low_words] : fill();
  }
  [[nodiscard]] constexpr bool negative() const { return fill() != 0; }
  [[nodiscard]] constexpr unsigned bit(std::size_t i) const {
    return static_cast<unsigned>(word(i / 64) >> i % 64 & 1U);
  }
  [[nodiscard]] constexpr unsigned bits(std::size_t first, unsigned count) const {
    unsigned value = 0;
    for (unsigned i = 0; i < count; ++i) value |= bit(first + i) << i;
    return value;
  }
  /// Sets bits of a non-negative number that were zero.
  constexpr void set_digit(std::size_t i, std::uint64_t digit) {
    make_room(2 * i + 3);
    at(i / 32) |= digit << (i % 32 * 2);
  }

  /// The value of a type that is congruent to this one. It does not branch on the value.
  [[nodiscard]] constexpr WideInteger wrapped(IntegerShape shape) const {
    return of_shape(shape, [&](std::size_t i) { return word(i); });
  }

  /// The narrowest type that holds the value.
  [[nodiscard]] constexpr IntegerShape shape() const {
    return {std::max(length() - (negative() ? 0 : 1), 1U), negative()};
  }

  friend constexpr WideInteger operator+(const WideInteger& a, const WideInteger& b) { return added(a, b, 0); }
  friend constexpr WideInteger operator-(const WideInteger& a, const WideInteger& b) { return added(a, b, 1); }
  friend constexpr WideInteger operator-(const WideInteger& a) { return WideInteger{} - a; }
  friend constexpr bool operator<(const WideInteger& a, const WideInteger& b) { return (a - b).negative(); }
  friend constexpr bool operator==(const WideInteger& a, const WideInteger& b) {
    bool equal = a.low_ == b.low_;
    for (std::size_t i = low_words; equal && i < std::max(a.size(), b.size()); ++i) equal = a.word(i) == b.word(i);
    return equal;
  }

  friend constexpr WideInteger operator*(const WideInteger& a, const WideInteger& b) {
    WideInteger product;
    product.make_room(a.length() + b.length());
    for (std::size_t i = 0; i < product.size(); ++i) {
      Uint128 carry = 0;
      for (std::size_t j = 0; a.word(i) != 0 && i + j < product.size(); ++j, carry >>= 64U) {
        carry += static_cast<Uint128>(a.word(i)) * b.word(j) + product.word(i + j);
        product.at(i + j) = static_cast<std::uint64_t>(carry);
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
      quotient.set_digit(place / 2, 1U << place % 2);
    }
    return a.negative() == b.negative() ? quotient : -quotient;
  }

  /// `function` of each word and the other's.
  template <class Function>
  [[nodiscard]] constexpr WideInteger bitwise(const WideInteger& other, const Function& function) const {
    return of_words(64 * std::max(size(), other.size()),
                    [&](std::size_t i) { return function(word(i), other.word(i)); });
  }

  [[nodiscard]] constexpr WideInteger magnitude() const { return negative() ? -*this : *this; }

  /// Times 2^distance, rounded down.
  [[nodiscard]] constexpr WideInteger shifted(int distance) const {
    const auto word_at = [&](int i) { return i < 0 ? 0 : word(static_cast<std::size_t>(i)); };
    return of_words(static_cast<std::size_t>(std::max(static_cast<int>(length()) + distance, 0)), [&](std::size_t i) {
      const int first = 64 * static_cast<int>(i) - distance;
      const Uint128 pair = static_cast<Uint128>(word_at((first >> 6) + 1)) << 64U | word_at(first >> 6);
      return static_cast<std::uint64_t>(pair >> (first & 63));
    });
  }

  /// 2^power divided by this number, which is positive, rounded down.
  [[nodiscard]] constexpr WideInteger reciprocal(unsigned power) const {
    return of(1).shifted(static_cast<int>(power)) / *this;
  }

  /// The square root, rounded down. That of a negative number is zero.
  [[nodiscard]] constexpr WideInteger root() const {
    WideInteger result;
    for (int place = static_cast<int>(length() / 2); place >= 0; --place) {
      if (const WideInteger trial = result + of(1).shifted(place); !(*this < trial * trial)) result = trial;
    }
    return result;
  }

  [[nodiscard]] std::string to_string() const {
    std::string text;
    WideInteger rest = magnitude();
    do {
      Uint128 remainder = 0;
      for (std::size_t i = rest.size(); i-- > 0; remainder %= 10) {
        remainder = remainder << 64U | rest.word(i);
        rest.at(i) = static_cast<std::uint64_t>(remainder / 10);
      }
      text.insert(text.begin(), static_cast<char>('0' + remainder));
    } while (rest != WideInteger{});
    return negative() ? "-" + text : text;
  }

 private:
  /// a + b or, if `subtracts` is 1, a + ~b + 1.
  static constexpr WideInteger added(const WideInteger& a, const WideInteger& b, std::uint64_t subtracts) {
    Uint128 sum = Uint128{subtracts} << 64U;
    return of_words(std::max(a.length(), b.length()) + 1, [&](std::size_t i) {
      sum = (sum >> 64U) + a.word(i) + (b.word(i) ^ (0 - subtracts));
      return static_cast<std::uint64_t>(sum);
    });
  }

  [[nodiscard]] constexpr std::size_t size() const { return low_words + high_.size(); }
  [[nodiscard]] constexpr std::uint64_t fill() const {
    return 0 - ((high_.empty() ? low_.back() : high_.back()) >> 63U);
  }
  constexpr std::uint64_t& at(std::size_t i) { return i < low_words ? low_[i] : high_[i - low_words]; }

  /// The bits that it needs, its sign among them.
  [[nodiscard]] constexpr unsigned length() const {
    const std::uint64_t sign = fill();
    std::size_t top = size() - 1;
    while (top > 0 && word(top) == sign) --top;
    return static_cast<unsigned>(64 * top) + static_cast<unsigned>(std::bit_width(word(top) ^ sign)) + 1;
  }

  /// For a number that is not negative.
  constexpr void make_room(std::size_t bits) {
    if (bits > 64 * size()) high_.resize((bits + 63) / 64 - low_words);
  }

  std::array<std::uint64_t, low_words> low_{};
  std::vector<std::uint64_t> high_;
};

/// The distance of a shift. One that is negative or past the width moves all bits out.
constexpr int shift_distance(const WideInteger& distance, unsigned width) {
  return static_cast<int>(distance.negative() || WideInteger::of(width) < distance ? width : distance.word(0));
}

}  // namespace tfhepp2::detail
