#pragma once

// The clear integer types that can be encrypted: the native ones, and `UInt` and `Int` of any width.

#include <array>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>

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

/// The same, but throws `RangeError` unless it is equal.
template <ClearInteger T>
constexpr T narrow_to(const WideInteger& value) {
  if (value.wrapped(integer_shape<T>) != value)
    throw RangeError(value.to_string() + " does not fit in " + shape_name(integer_shape<T>));
  return wrap_to<T>(value);
}

}  // namespace detail

/// A clear integer of `Bits` bits, to be encrypted or decrypted. It has no arithmetic of its own.
template <unsigned Bits, bool Signed>
class FixedInt {
  static_assert(Bits >= 1 && Bits <= 256, "UInt and Int have between 1 and 256 bits");

 public:
  /// The bits in two's complement, the least significant word first. Bits past the width are zero.
  using Words = std::array<std::uint64_t, (Bits + 63) / 64>;

  constexpr FixedInt() = default;

  /// Throws `RangeError` if `value` does not fit; `wrap` reduces it instead.
  template <detail::ClearInteger T>
  constexpr explicit FixedInt(const T& value) : FixedInt(detail::narrow_to<FixedInt>(detail::exact(value))) {}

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

  friend std::ostream& operator<<(std::ostream& out, const FixedInt& value) {
    return out << detail::exact(value).to_string();
  }

 private:
  Words words_{};
};

template <unsigned Bits>
using UInt = FixedInt<Bits, false>;
template <unsigned Bits>
using Int = FixedInt<Bits, true>;

/// An integer that is encrypted for long sums. Its blocks have room for 6 bits in place of 4, so `sum`, `dot` and
/// `matrix_product` take about half the bootstraps on it; see docs/linear.md.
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
