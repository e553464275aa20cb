#pragma once

// A *coded* type is encrypted as an integer, its *raw* form, which rises as its values do. So all that encrypts, moves,
// sorts or stores integers takes it too. Files hold these forms: never change one.

#include <bit>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <limits>
#include <ratio>
#include <type_traits>

#include "tfhepp2/scheme/value_type.hpp"

namespace tfhepp2::detail {

/// Has the `Raw` form and the `type` of a T, and goes between them by `raw` and `value`. Decryption calls the latter,
/// so it does not branch.
template <class T>
struct RawForm {};

template <class T>
concept Coded = requires { typename RawForm<T>::Raw; };
template <class T>
using RawOf = typename RawForm<T>::Raw;

template <class T>
  requires(is_fixed<T> || is_decimal<T>)
struct RawForm<T> {
  using Raw = typename T::Raw;
  static constexpr ValueType type = [] {
    if constexpr (is_fixed<T>) {
      return ValueType{ValueKind::fixed, integer_shape<Raw>.bits, T::fraction_bits};
    } else {
      return ValueType{ValueKind::decimal, integer_shape<Raw>.bits, T::places};
    }
  }();
  static constexpr Raw raw(const T& value) { return value.raw(); }
  static constexpr T value(const Raw& raw) { return T::from_raw(raw); }
};

/// The bits of IEEE 754, with those of the magnitude flipped under a minus. That gives its total order, and makes a
/// negation the complement.
template <std::floating_point T>
  requires(!std::same_as<T, long double> && std::numeric_limits<T>::is_iec559 && (sizeof(T) == 4 || sizeof(T) == 8))
struct RawForm<T> {
  using Raw = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  static constexpr ValueType type{ValueKind::floating, 8 * sizeof(T)};
  static constexpr Raw flipped(Raw bits) { return bits ^ (bits >> (type.bits - 1) & std::numeric_limits<Raw>::max()); }
  static constexpr Raw raw(const T& value) { return flipped(std::bit_cast<Raw>(value)); }
  static constexpr T value(const Raw& raw) { return std::bit_cast<T>(flipped(raw)); }
};

/// A file does not tell an enum from its underlying type.
template <class T>
  requires std::is_enum_v<T>
struct RawForm<T> {
  using Underlying = std::underlying_type_t<T>;
  using Raw = std::conditional_t<std::same_as<Underlying, bool>, UInt<1>, Underlying>;
  static constexpr ValueType type = ValueType::of(integer_shape<Raw>);
  static constexpr Raw raw(const T& value) { return Raw(+static_cast<Underlying>(value)); }
  static constexpr T value(const Raw& raw) { return static_cast<T>(static_cast<Underlying>(static_cast<Int128>(raw))); }
};

/// Standard libraries count days and longer ticks in 32 bits or in 64. Here those have at most 32, so that files agree,
/// and encrypting one that needs more throws `RangeError`.
template <std::signed_integral Rep, class Period>
struct RawForm<std::chrono::duration<Rep, Period>> {
  using T = std::chrono::duration<Rep, Period>;
  using Raw = std::conditional_t<(Period::num / Period::den >= 86400 && sizeof(Rep) > 4), std::int32_t, Rep>;
  static constexpr ValueType type{ValueKind::duration, integer_shape<Raw>.bits, 0, {Period::num, Period::den}};
  static constexpr Raw raw(const T& value) { return narrow_to<Raw>(exact(value.count())); }
  static constexpr T value(const Raw& raw) { return T(raw); }
};

template <class Clock, Coded Ticks>
struct RawForm<std::chrono::time_point<Clock, Ticks>> {
  using T = std::chrono::time_point<Clock, Ticks>;
  using Raw = RawOf<Ticks>;
  static constexpr ValueType type{ValueKind::time_point, integer_shape<Raw>.bits, 0, RawForm<Ticks>::type.tick};
  static constexpr Raw raw(const T& value) { return RawForm<Ticks>::raw(value.time_since_epoch()); }
  static constexpr T value(const Raw& raw) { return T(RawForm<Ticks>::value(raw)); }
};

/// Six bits for the day, four for the month and sixteen for the year, so that each starts at a digit.
template <>
struct RawForm<std::chrono::year_month_day> {
  using T = std::chrono::year_month_day;
  using Raw = Int<26>;
  static constexpr ValueType type{ValueKind::date, 26};
  static constexpr Raw raw(const T& date) {
    const auto month = static_cast<unsigned>(date.month());
    const auto day = static_cast<unsigned>(date.day());
    if (month > 12 || day > 31) throw RangeError("a date has a month past 12 or a day past 31");
    return Raw::wrap(static_cast<int>(date.year()) * 1024 + static_cast<int>(month * 64 + day));
  }
  static constexpr T value(const Raw& raw) {
    const auto bits = static_cast<unsigned>(raw);
    return {std::chrono::year(static_cast<int>(raw) >> 10), std::chrono::month(bits / 64 % 16),
            std::chrono::day(bits % 64)};
  }
};

/// A duration, and also a time point.
template <class T>
concept Duration = Coded<T> && RawForm<T>::type.kind == ValueKind::duration;
template <class T>
concept Time = Coded<T> && RawForm<T>::type.has_tick();

/// A type whose values add as their raw forms do.
template <class T>
concept Quantity = is_fixed<T> || is_decimal<T> || Duration<T>;

}  // namespace tfhepp2::detail
