#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/math.hpp"

namespace tfhepp2 {

__extension__ using Uint128 = unsigned __int128;
__extension__ using Int128 = __int128;

/// A word w of b bits stands for the point w / 2^b of the torus R/Z.
template <class T>
concept TorusWord = std::same_as<T, std::uint16_t> || std::same_as<T, std::uint32_t> ||
                    std::same_as<T, std::uint64_t> || std::same_as<T, Uint128>;

namespace detail {

template <class T>
inline constexpr unsigned bits_of = 8 * sizeof(T);

template <class T>
using SignedOf = std::conditional_t<
    sizeof(T) == 2, std::int16_t,
    std::conditional_t<sizeof(T) == 4, std::int32_t, std::conditional_t<sizeof(T) == 8, std::int64_t, Int128>>>;

/// The arithmetic of a ciphertext modulus q, selected by the element type that a parameter struct names as `Torus`.
/// Encryption, linear maps and the exact products reach the modulus only through this policy.
template <class T>
struct Arithmetic;

/// q = 2^bits. No operation branches on its operands.
template <TorusWord T>
struct Arithmetic<T> {
  static constexpr double modulus_bits = bits_of<T>;

  static constexpr T add(T a, T b) { return static_cast<T>(a + b); }
  static constexpr T subtract(T a, T b) { return static_cast<T>(a - b); }
  static constexpr T negate(T a) { return static_cast<T>(T{0} - a); }
  static constexpr T multiply(T a, T b) { return static_cast<T>(1U * a * b); }  // 1U: no promotion to int
  static constexpr T from_integer(Int128 value) { return static_cast<T>(value); }
  /// The representative in [-q/2, q/2).
  static constexpr SignedOf<T> centered(T a) { return static_cast<SignedOf<T>>(a); }
  /// The element nearest to numerator / 2^log2_denominator, for 0 < log2_denominator <= bits.
  static constexpr T from_fraction(std::int64_t numerator, unsigned log2_denominator) {
    return static_cast<T>(1U * from_integer(numerator) << (bits_of<T> - log2_denominator));
  }
  /// The numerator in [0, 2^log2_denominator) of the fraction nearest to a, for 0 < log2_denominator < bits.
  static constexpr std::uint64_t to_fraction(T a, unsigned log2_denominator) {
    return static_cast<std::uint64_t>(add(a, from_fraction(1, log2_denominator + 1)) >>
                                      (bits_of<T> - log2_denominator));
  }
};

/// The nearest point of another word width. Ties go to even, so rounding adds no bias.
template <TorusWord To, TorusWord From>
constexpr To rescale(From word) {
  if constexpr (sizeof(To) >= sizeof(From)) {
    return static_cast<To>(static_cast<To>(word) << (bits_of<To> - bits_of<From>));
  } else {
    constexpr unsigned dropped = bits_of<From> - bits_of<To>;
    return static_cast<To>((word + (From{1} << (dropped - 1)) - 1 + ((word >> dropped) & 1U)) >> dropped);
  }
}

}  // namespace detail

/// A type that a parameter struct may name as its `Torus`.
template <class T>
concept TorusElement = requires { detail::Arithmetic<T>::modulus_bits; };

/// The real number in [-1/2, 1/2] that `point` stands for.
template <TorusElement T>
constexpr double to_real(T point) {
  constexpr double unit = detail::exp2(-detail::Arithmetic<T>::modulus_bits);
  return static_cast<double>(detail::Arithmetic<T>::centered(point)) * unit;
}

/// The torus point nearest to `real` modulo 1. Throws `RangeError` unless `real` is finite.
template <TorusElement T>
T to_torus(double real) {
  if (!detail::is_finite(real)) throw RangeError("to_torus: the value is not finite");
  constexpr double modulus = detail::exp2(detail::Arithmetic<T>::modulus_bits);
  double centered = std::remainder(real, 1.0);
  if (centered >= 0.5) centered = -0.5;
  return detail::Arithmetic<T>::from_integer(static_cast<Int128>(std::round(centered * modulus)));
}

}  // namespace tfhepp2
