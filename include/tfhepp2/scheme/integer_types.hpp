#pragma once

// The clear integer types that can be encrypted: the native ones, and `UInt` and `Int` of any width.

#include <algorithm>
#include <array>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/wide_integer.hpp"

namespace tfhepp2 {

template <unsigned Bits, bool Signed>
class FixedInt;

namespace detail {

template <class T>
concept NativeInteger =
    (std::integral<T> && !std::same_as<T, bool>) || std::same_as<T, Uint128> || std::same_as<T, Int128>;

template <class T>
inline constexpr IntegerShape integer_shape{};
template <NativeInteger T>
inline constexpr IntegerShape integer_shape<T>{bits_of<T>, static_cast<T>(-1) < T{}};
template <unsigned Bits, bool Signed>
inline constexpr IntegerShape integer_shape<FixedInt<Bits, Signed>>{Bits, Signed};

template <class T>
concept ClearInteger = integer_shape<T>.bits > 0;

template <ClearInteger T>
constexpr WideInteger exact(const T& value) {
  if constexpr (NativeInteger<T>) {
    return WideInteger::of(value);
  } else {
    return {value.words(), integer_shape<T>};
  }
}

/// The T that is congruent to `value`.
template <ClearInteger T>
constexpr T wrap_to(const WideInteger& value) {
  if constexpr (NativeInteger<T>) {
    return static_cast<T>(static_cast<Uint128>(value.word(1)) << 64U | value.word(0));
  } else {
    typename T::Words words{};
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = value.word(i);
    return T::from_words(words);
  }
}

[[gnu::cold]] inline std::string shape_name(IntegerShape shape) {
  return (shape.is_signed ? "Int<" : "UInt<") + std::to_string(shape.bits) + ">";
}

/// The T that equals `value`. Throws `RangeError` if there is none.
template <ClearInteger T>
constexpr T narrow_to(const WideInteger& value) {
  if (value.wrapped(integer_shape<T>) != value)
    throw RangeError(value.to_string() + " does not fit in " + shape_name(integer_shape<T>));
  return wrap_to<T>(value);
}

/// Takes a sign off the front of a text, and returns whether that was a minus. Throws `RangeError` on over 4,096 bytes,
/// which is far more than any type's numbers have.
constexpr bool take_sign(std::string_view& text) {
  if (text.size() > 4096) throw RangeError(in_quotes(text) + " is too long for a number");
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

/// Appends some digits to a number. Returns whether all are digits of the base.
constexpr bool append_digits(WideInteger& value, std::string_view digits, std::size_t base) {
  for (const char digit : digits) {
    const std::size_t worth =
        std::min(std::string_view("0123456789abcdef").find(digit), std::string_view("0123456789ABCDEF").find(digit));
    if (worth >= base) return false;
    value = value * WideInteger::of(base) + WideInteger::of(worth);
  }
  return true;
}

constexpr WideInteger parse_integer(std::string_view text) {
  std::string_view digits = text;
  const bool is_negative = take_sign(digits);
  const bool is_hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_hexadecimal) digits.remove_prefix(2);
  WideInteger value;
  if (digits.empty() || !append_digits(value, digits, is_hexadecimal ? 16 : 10))
    throw RangeError(in_quotes(text) + " is no whole number: expected digits, or 0x and hexadecimal ones");
  return is_negative ? -value : value;
}

template <class T>
concept AnyFixedInt = ClearInteger<T> && !NativeInteger<T>;

/// An `Int` or a `UInt`, beside another of its type or a native integer.
template <class A, class B>
concept FixedIntOperands =
    (AnyFixedInt<A> && (std::same_as<A, B> || NativeInteger<B>)) || (NativeInteger<A> && AnyFixedInt<B>);

/// Throws `RangeError` on a divisor of zero.
constexpr WideInteger clear_quotient(const WideInteger& a, const WideInteger& b) {
  if (b == WideInteger{}) throw RangeError("a clear integer was divided by zero");
  return a / b;
}

}  // namespace detail

/// A clear integer of `Bits` bits. It computes as an encrypted one does: on exact values, and wraps the result.
template <unsigned Bits, bool Signed>
class FixedInt {
  static_assert(Bits >= 1 && Bits <= 2048, "UInt and Int have between 1 and 2,048 bits");

 public:
  /// The bits in two's complement, the least significant word first. Bits past the width are zero.
  using Words = std::array<std::uint64_t, (Bits + 63) / 64>;

  constexpr FixedInt() = default;

  /// Throws `RangeError` if `value` does not fit; `wrap` reduces it instead.
  template <detail::ClearInteger T>
  constexpr explicit FixedInt(const T& value) : FixedInt(detail::narrow_to<FixedInt>(detail::exact(value))) {}

  /// From decimal digits, or from `0x` and hexadecimal ones, after any sign. Throws `RangeError` on any other text, and
  /// if the number does not fit.
  constexpr explicit FixedInt(std::string_view text)
      : FixedInt(detail::narrow_to<FixedInt>(detail::parse_integer(text))) {}

  /// `value` modulo 2^Bits.
  template <detail::ClearInteger T>
  static constexpr FixedInt wrap(const T& value) {
    return detail::wrap_to<FixedInt>(detail::exact(value));
  }

  /// Bits past the width are dropped.
  static constexpr FixedInt from_words(const Words& words) {
    FixedInt result;
    result.words_ = words;
    if constexpr (Bits % 64 != 0) result.words_.back() &= (std::uint64_t{1} << Bits % 64) - 1;
    return result;
  }

  [[nodiscard]] constexpr const Words& words() const { return words_; }

  /// Wraps, as a cast between native types does.
  template <detail::NativeInteger T>
  constexpr explicit operator T() const {
    return detail::wrap_to<T>(detail::exact(*this));
  }

  /// Comparisons with any integer are exact.
  template <detail::ClearInteger T>
  constexpr bool operator==(const T& other) const {
    return detail::exact(*this) == detail::exact(other);
  }
  template <detail::ClearInteger T>
  constexpr std::strong_ordering operator<=>(const T& other) const {
    if (*this == other) return std::strong_ordering::equal;
    return (detail::exact(*this) - detail::exact(other)).negative() ? std::strong_ordering::less
                                                                    : std::strong_ordering::greater;
  }

  constexpr FixedInt operator-() const { return detail::wrap_to<FixedInt>(-detail::exact(*this)); }
  constexpr FixedInt operator~() const { return -1 - *this; }

  /// In decimal.
  [[nodiscard]] std::string str() const { return detail::exact(*this).to_string(); }
  friend std::ostream& operator<<(std::ostream& out, const FixedInt& value) { return out << value.str(); }

 private:
  Words words_{};
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TFHEPP2_CLEAR_OPERATOR(op, ...)                           \
  template <class A, class B>                                     \
    requires detail::FixedIntOperands<A, B>                       \
  constexpr auto operator op(const A& first, const B& second) {   \
    using T = std::conditional_t<detail::NativeInteger<A>, B, A>; \
    const detail::WideInteger a = detail::exact(first);           \
    const detail::WideInteger b = detail::exact(second);          \
    return detail::wrap_to<T>(__VA_ARGS__);                       \
  }                                                               \
  template <detail::AnyFixedInt A, class B>                       \
    requires detail::FixedIntOperands<A, B>                       \
  constexpr A& operator op##=(A & a, const B & b) {               \
    return a = a op b;                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
TFHEPP2_CLEAR_OPERATOR(+, a + b)
TFHEPP2_CLEAR_OPERATOR(-, a - b)
TFHEPP2_CLEAR_OPERATOR(*, (a * b))
TFHEPP2_CLEAR_OPERATOR(/, detail::clear_quotient(a, b))
TFHEPP2_CLEAR_OPERATOR(%, a - detail::clear_quotient(a, b) * b)
TFHEPP2_CLEAR_OPERATOR(&, a.bitwise(b, std::bit_and<>{}))
TFHEPP2_CLEAR_OPERATOR(|, a.bitwise(b, std::bit_or<>{}))
TFHEPP2_CLEAR_OPERATOR(^, a.bitwise(b, std::bit_xor<>{}))
TFHEPP2_CLEAR_OPERATOR(<<, a.shifted(detail::shift_distance(b, detail::integer_shape<T>.bits)))
TFHEPP2_CLEAR_OPERATOR(>>, a.shifted(-detail::shift_distance(b, std::max(detail::integer_shape<A>.bits,
                                                                         detail::integer_shape<T>.bits))))
#undef TFHEPP2_CLEAR_OPERATOR

template <unsigned Bits>
using UInt = FixedInt<Bits, false>;
template <unsigned Bits>
using Int = FixedInt<Bits, true>;

/// An integer that is encrypted for long sums. Its blocks have room for 6 bits in place of 4, so `sum`, `dot` and
/// `matrix_product` take about half the bootstraps on it; see docs/values.md.
template <detail::ClearInteger T>
struct Addend {
  T value{};

  friend constexpr bool operator==(const Addend&, const Addend&) = default;
};

template <class T>
Addend(T) -> Addend<T>;

namespace detail {
template <class T>
inline constexpr bool is_addend = false;
template <class T>
inline constexpr bool is_addend<Addend<T>> = true;
}  // namespace detail

}  // namespace tfhepp2
