#pragma once

// Clear fixed-point numbers, and how a `double` becomes one.

#include <algorithm>
#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <string>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/scheme/integer_types.hpp"

namespace tfhepp2 {

template <unsigned IntegerBits, unsigned FractionBits>
class Fixed;

namespace detail {

template <class T>
inline constexpr bool is_fixed = false;
template <unsigned IntegerBits, unsigned FractionBits>
inline constexpr bool is_fixed<Fixed<IntegerBits, FractionBits>> = true;

/// What may stand beside an encrypted `Fixed`.
template <class T>
concept ClearNumber = std::floating_point<T> || ClearInteger<T> || is_fixed<T>;

/// The exact value of a clear number: mantissa * 2^exponent. It is made of integers, so neither the rounding mode nor
/// a compiler's fast mathematics changes what comes of it.
struct Dyadic {
  /// Results are cut to this size. It is past the 200 bits of any operand of a `Fixed`.
  static constexpr int most_bits = 300;

  WideInteger mantissa;
  int exponent = 0;

  /// Throws `RangeError` on NaN and on infinity.
  template <ClearNumber T>
  static constexpr Dyadic of(const T& value) {
    if constexpr (ClearInteger<T>) {
      return {exact(value)};
    } else if constexpr (is_fixed<T>) {
      return {exact(value.raw()), -static_cast<int>(T::fraction_bits)};
    } else {
      // A double has a sign, 11 bits of exponent with a bias of 1023, and 52 of fraction. Unless the exponent's field
      // is 0, which counts as 1, a leading 1 is implied.
      const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
      const auto biased = static_cast<int>(bits >> 52U & 0x7ffU);
      if (!is_finite(static_cast<double>(value))) throw RangeError("a fixed-point number cannot be NaN or infinite");
      const WideInteger size = WideInteger::of((bits << 12U >> 12U) | (biased > 0 ? std::uint64_t{1} << 52U : 0));
      return {bits >> 63U == 0 ? size : -size, std::max(biased, 1) - 1023 - 52};
    }
  }

  [[nodiscard]] constexpr Dyadic operator-() const { return {-mantissa, exponent}; }

  /// The value times 2^scale, rounded down. One of more than `most_bits` gives another of that size, with its sign.
  [[nodiscard]] constexpr WideInteger floor(unsigned scale) const {
    return mantissa.shifted(
        std::min(exponent + static_cast<int>(scale), most_bits - static_cast<int>(mantissa.shape().bits)));
  }
  [[nodiscard]] constexpr WideInteger ceiling(unsigned scale) const { return -(-*this).floor(scale); }
  /// A tie goes up.
  [[nodiscard]] constexpr WideInteger nearest(unsigned scale) const {
    return (floor(scale + 1) + WideInteger::of(1)).shifted(-1);
  }

  /// 2^scale over the value, to the nearest. Throws `RangeError` on zero.
  [[nodiscard]] constexpr WideInteger reciprocal(unsigned scale) const {
    if (mantissa == WideInteger{}) throw RangeError("a Fixed was divided by a clear zero");
    const int power = static_cast<int>(scale) + 1 - exponent;
    if (power < 0) return {};
    const WideInteger twice = mantissa.magnitude().reciprocal(static_cast<unsigned>(std::min(power, most_bits)));
    const WideInteger size = Dyadic{twice, -1}.nearest(0);
    return mantissa.negative() ? -size : size;
  }
};

[[gnu::cold]] inline std::string fixed_name(unsigned integer_bits, unsigned fraction_bits) {
  return "Fixed<" + std::to_string(integer_bits) + ", " + std::to_string(fraction_bits) + ">";
}

}  // namespace detail

/// A clear signed number with so many bits before the point, the sign among them, and so many after it. It is made to
/// be encrypted or decrypted, and computes as a `double` in the clear.
template <unsigned IntegerBits, unsigned FractionBits>
class Fixed {
  static_assert(IntegerBits >= 1 && IntegerBits <= 64 && FractionBits <= 64 - IntegerBits,
                "Fixed has at least one integer bit, for the sign, and at most 64 bits in all");

 public:
  static constexpr unsigned integer_bits = IntegerBits;
  static constexpr unsigned fraction_bits = FractionBits;
  /// The value times 2^FractionBits.
  using Raw = Int<IntegerBits + FractionBits>;

  constexpr Fixed() = default;

  /// The nearest one; a tie goes up. Throws `RangeError` if that is out of range, and on NaN and infinity.
  template <detail::ClearNumber T>
  constexpr Fixed(const T& value) {  // NOLINT(*-explicit-*): it is written as a number
    const detail::WideInteger raw = detail::Dyadic::of(value).nearest(FractionBits);
    if (raw.wrapped(detail::integer_shape<Raw>) != raw) {
      const std::string limit = detail::WideInteger::of(1).shifted(IntegerBits - 1).to_string();
      throw RangeError("a number does not fit in " + detail::fixed_name(IntegerBits, FractionBits) +
                       ", which holds those from -" + limit + " to below " + limit);
    }
    raw_ = detail::wrap_to<Raw>(raw);
  }

  static constexpr Fixed from_raw(const Raw& raw) {
    Fixed result;
    result.raw_ = raw;
    return result;
  }
  [[nodiscard]] constexpr const Raw& raw() const { return raw_; }

  /// Exact up to 53 bits.
  constexpr operator double() const {  // NOLINT(*-explicit-*): it reads as a number
    return static_cast<double>(static_cast<std::int64_t>(raw_)) / static_cast<double>(std::uint64_t{1} << FractionBits);
  }

  /// Two of one type compare exactly, at any width.
  template <std::same_as<Fixed> Other>
  constexpr bool operator==(const Other& other) const {
    return raw_ == other.raw_;
  }
  template <std::same_as<Fixed> Other>
  constexpr std::strong_ordering operator<=>(const Other& other) const {
    return raw_ <=> other.raw_;
  }

 private:
  Raw raw_;
};

}  // namespace tfhepp2
