#pragma once

// Clear decimal numbers, and how a text or a `double` becomes one.

#include <algorithm>
#include <array>
#include <charconv>
#include <compare>
#include <concepts>
#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>

#include "tfhepp2/scheme/integer_types.hpp"

namespace tfhepp2 {

template <unsigned Digits, unsigned Places>
class Decimal;

namespace detail {

template <class T>
inline constexpr bool is_decimal = false;
template <unsigned Digits, unsigned Places>
inline constexpr bool is_decimal<Decimal<Digits, Places>> = true;

/// What may stand beside a `Decimal`.
template <class T>
concept ClearDecimal = std::same_as<T, float> || std::same_as<T, double> || ClearInteger<T> || is_decimal<T>;

constexpr WideInteger power_of_ten(unsigned exponent) {
  WideInteger power = WideInteger::of(1);
  for (unsigned i = 0; i < exponent; ++i) power = power * WideInteger::of(10);
  return power;
}

/// The exact value of a clear number: units / 10^places.
struct DecimalValue {
  WideInteger units;
  unsigned places = 0;

  /// Throws `RangeError` on anything but digits with at most one point among them, after any sign.
  static constexpr DecimalValue parse(std::string_view text) {
    std::string_view digits = text;
    const bool is_negative = take_sign(digits);
    const std::string_view whole = digits.substr(0, digits.find('.'));
    const std::string_view fraction = digits.substr(std::min(whole.size() + 1, digits.size()));
    WideInteger value;
    if (whole.size() + fraction.size() == 0 || !append_digits(value, whole, 10) || !append_digits(value, fraction, 10))
      throw RangeError(in_quotes(text) + " is no decimal number: expected digits and a point, as in -1234.50");
    return {is_negative ? -value : value, static_cast<unsigned>(fraction.size())};
  }

  /// A `double` counts as the shortest decimal that reads back as it, so 0.1 is a tenth. Throws `RangeError` on NaN and
  /// on infinity.
  template <ClearDecimal T>
  static constexpr DecimalValue of(const T& value) {
    if constexpr (ClearInteger<T>) {
      return {exact(value)};
    } else if constexpr (is_decimal<T>) {
      return {exact(value.raw()), T::places};
    } else {
      // The fixed form would have the exact digits of a large number, where the shortest decimal has zeros.
      std::array<char, 32> bytes{};
      const std::string_view text(
          bytes.data(),
          std::to_chars(bytes.data(), bytes.data() + bytes.size(), value, std::chars_format::scientific).ptr);
      const DecimalValue front = parse(text.substr(0, text.find('e')));
      const int power = wrap_to<int>(parse_integer(text.substr(text.find('e') + 1))) - static_cast<int>(front.places);
      if (power < 0) return {front.units, static_cast<unsigned>(-power)};
      return {front.units * power_of_ten(static_cast<unsigned>(power))};
    }
  }

  /// The value times 10^scale: towards zero, and to the nearest, where a tie goes away from zero.
  [[nodiscard]] constexpr WideInteger truncated(unsigned scale) const {
    return units * power_of_ten(scale) / power_of_ten(places);
  }
  [[nodiscard]] constexpr WideInteger nearest(unsigned scale) const {
    return (truncated(scale + 1) + WideInteger::of(units.negative() ? -5 : 5)) / WideInteger::of(10);
  }

  /// Negative, zero or positive, as this one is below, equal to or above the other.
  [[nodiscard]] constexpr int against(const DecimalValue& other) const {
    const WideInteger difference = units * power_of_ten(other.places) - other.units * power_of_ten(places);
    return difference.negative() ? -1 : difference == WideInteger{} ? 0 : 1;
  }

  [[nodiscard]] std::string str() const {
    std::string digits = units.magnitude().to_string();
    if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
    if (places > 0) digits.insert(digits.size() - places, 1, '.');
    return units.negative() ? "-" + digits : digits;
  }
};

[[gnu::cold]] inline std::string decimal_name(unsigned digits, unsigned places) {
  return "Decimal<" + std::to_string(digits) + ", " + std::to_string(places) + ">";
}

}  // namespace detail

/// A clear signed number with so many decimal digits, of which `Places` stand after the point, as SQL's DECIMAL has.
/// Its sums are exact, so it suits money.
template <unsigned Digits, unsigned Places>
class Decimal {
  static_assert(Digits >= 1 && Digits <= 38 && Places <= Digits,
                "a Decimal has from 1 to 38 digits, and its places are among them");
  using Value = detail::DecimalValue;

 public:
  static constexpr unsigned digits = Digits;
  static constexpr unsigned places = Places;
  /// The value times 10^Places, in the fewest bits that hold all digits and a sign.
  using Raw = Int<detail::power_of_ten(Digits).shape().bits + 1>;

  constexpr Decimal() = default;

  /// The nearest one; a tie goes away from zero. Throws `RangeError` if that has too many digits, and on NaN and
  /// infinity.
  template <detail::ClearDecimal T>
  constexpr Decimal(const T& value) : raw_(checked(Value::of(value).nearest(Places))) {}  // NOLINT(*-explicit-*)

  /// From a text such as "-1234.50". Throws `RangeError` on any other, and unless the type has exactly that number.
  constexpr explicit Decimal(std::string_view text) : raw_(checked(Value::parse(text).truncated(Places))) {
    if (Value::of(*this).against(Value::parse(text)) != 0)
      throw RangeError(detail::in_quotes(text) + " has more places than " + detail::decimal_name(Digits, Places));
  }

  static constexpr Decimal from_raw(const Raw& raw) {
    Decimal result;
    result.raw_ = raw;
    return result;
  }
  [[nodiscard]] constexpr const Raw& raw() const { return raw_; }

  /// The nearest `double`, for up to 15 digits.
  constexpr explicit operator double() const {
    return static_cast<double>(static_cast<Int128>(raw_)) /
           static_cast<double>(detail::wrap_to<Int128>(detail::power_of_ten(Places)));
  }

  /// With all its places.
  [[nodiscard]] std::string str() const { return Value::of(*this).str(); }
  friend std::ostream& operator<<(std::ostream& out, const Decimal& value) { return out << value.str(); }

  /// Comparisons with any number are exact.
  template <detail::ClearDecimal T>
  constexpr bool operator==(const T& other) const {
    return Value::of(*this).against(Value::of(other)) == 0;
  }
  template <detail::ClearDecimal T>
  constexpr std::strong_ordering operator<=>(const T& other) const {
    return Value::of(*this).against(Value::of(other)) <=> 0;
  }

  /// These throw `RangeError` on a result with too many digits.
  constexpr Decimal& operator+=(const Decimal& other) {
    return *this = from_raw(checked(detail::exact(raw_) + detail::exact(other.raw_)));
  }
  constexpr Decimal& operator-=(const Decimal& other) { return *this += -other; }
  constexpr Decimal operator-() const { return from_raw(checked(-detail::exact(raw_))); }
  constexpr Decimal operator+(const Decimal& other) const { return Decimal(*this) += other; }
  constexpr Decimal operator-(const Decimal& other) const { return Decimal(*this) -= other; }

 private:
  static constexpr Raw checked(const detail::WideInteger& units) {
    if (!(units.magnitude() < detail::power_of_ten(Digits))) {
      throw RangeError(detail::in_quotes(Value{units, Places}.str()) + " does not fit in " +
                       detail::decimal_name(Digits, Places));
    }
    return detail::wrap_to<Raw>(units);
  }

  Raw raw_;
};

}  // namespace tfhepp2
