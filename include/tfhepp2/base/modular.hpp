#pragma once

// Integers modulo a prime Q, as the coefficients of a ring. Like a torus word, an element v stands for the point v / Q.

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tfhepp2/base/bit_mask.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/base/torus.hpp"

namespace tfhepp2 {
namespace detail {

constexpr std::uint64_t power_modulo(std::uint64_t base, std::uint64_t exponent, std::uint64_t modulus) {
  Uint128 result = 1;
  for (Uint128 square = base % modulus; exponent > 0; exponent /= 2, square = square * square % modulus) {
    if (exponent % 2 == 1) result = result * square % modulus;
  }
  return static_cast<std::uint64_t>(result);
}

/// Miller and Rabin's test, with bases that decide every 64-bit number.
constexpr bool is_prime(std::uint64_t n) {
  for (const std::uint64_t base : {2U, 3U, 5U, 7U, 11U, 13U, 17U, 19U, 23U, 29U, 31U, 37U}) {
    if (n < 2 || n % base == 0) return n == base;
    int twos = std::countr_zero(n - 1);
    std::uint64_t x = power_modulo(base, (n - 1) >> twos, n);
    if (x == 1) continue;
    for (; x != n - 1 && twos > 1; --twos) x = power_modulo(x, 2, n);
    if (x != n - 1) return false;
  }
  return true;
}

template <unsigned Bits, std::size_t Degree>
constexpr std::uint64_t largest_prime() {
  static_assert(Bits >= 20 && Bits <= 62, "a prime modulus has between 20 and 62 bits");
  std::uint64_t candidate = (std::uint64_t{1} << Bits) + 1 - 2 * Degree;
  while (!is_prime(candidate)) candidate -= 2 * Degree;
  return candidate;
}

/// A root of X^degree + 1 modulo a prime that is 1 modulo 2 * degree.
constexpr std::uint64_t negacyclic_root(std::uint64_t prime, std::size_t degree) {
  std::uint64_t non_square = 2;
  while (power_modulo(non_square, (prime - 1) / 2, prime) == 1) ++non_square;
  return power_modulo(non_square, (prime - 1) / (2 * degree), prime);
}

}  // namespace detail

/// An integer modulo the prime Q. A ring names it as its `Torus`; Q must then be 1 modulo twice the degree.
template <std::uint64_t Q>
struct Modular {
  static_assert(Q >> 19U != 0 && Q >> 62U == 0, "a prime modulus has between 20 and 62 bits");
  static_assert(detail::is_prime(Q), "the modulus of Modular<Q> must be prime; Prime<Bits, Degree> finds one");
  /// It leaves two spare bits.
  using Word = std::conditional_t<(Q >> 30U == 0), std::uint32_t, std::uint64_t>;
  static constexpr Word modulus = Q;
  static constexpr auto bits = static_cast<unsigned>(std::bit_width(Q));

  Word value;  ///< below Q

  friend constexpr bool operator==(Modular, Modular) = default;
};

/// The integers modulo the largest prime of `Bits` bits that suits a ring of this degree.
template <unsigned Bits, std::size_t Degree>
using Prime = Modular<detail::largest_prime<Bits, Degree>()>;

namespace detail {

template <class T>
concept IsModular = std::same_as<T, Modular<T::modulus>>;

/// No operation branches on its operands, or divides.
template <std::uint64_t Q>
struct Arithmetic<Modular<Q>> {
  using T = Modular<Q>;
  static constexpr double modulus_bits = log2(static_cast<double>(Q));

  static constexpr T add(T a, T b) { return below_twice(std::uint64_t{a.value} + b.value); }
  static constexpr T subtract(T a, T b) { return below_twice(a.value + Q - b.value); }
  static constexpr T negate(T a) { return below_twice(Q - a.value); }

  /// By Barrett's reduction.
  static constexpr T multiply(T a, T b) {
    using Wide = std::conditional_t<sizeof(T) == 4, std::uint64_t, Uint128>;
    constexpr auto reciprocal = static_cast<std::uint64_t>((Uint128{1} << (2 * T::bits)) / Q);
    const Wide product = Wide{a.value} * b.value;
    const auto quotient = static_cast<std::uint64_t>(
        Wide{static_cast<std::uint64_t>(product >> (T::bits - 1))} * reciprocal >> (T::bits + 1));
    return below_twice(less_once(static_cast<std::uint64_t>(product) - quotient * Q));
  }

  /// For a value of at most 64 bits and a sign.
  static constexpr T from_integer(Int128 value) {
    constexpr std::uint64_t reciprocal = UINT64_MAX / Q;
    const auto low = static_cast<std::uint64_t>(value);
    const auto quotient = static_cast<std::uint64_t>(Uint128{low} * reciprocal >> 64U);
    const auto borrowed = static_cast<std::uint64_t>(value >> 64U) & (UINT64_MAX % Q + 1);
    return subtract(below_twice(low - quotient * Q), below_twice(borrowed));
  }

  static constexpr std::int64_t centered(T a) {
    return static_cast<std::int64_t>(a.value - (Q & sign_mask(Q / 2 - a.value)));
  }

  static constexpr T from_fraction(std::int64_t numerator, unsigned log2_denominator) {
    const Uint128 turns = static_cast<std::uint64_t>(numerator) << (64 - log2_denominator);
    return below_twice(static_cast<std::uint64_t>((turns * Q + (Uint128{1} << 63U)) >> 64U));
  }

  /// The same point as a 64-bit torus word.
  static constexpr std::uint64_t to_word(T a) {
    constexpr auto reciprocal = static_cast<std::uint64_t>((Uint128{1} << (63 + T::bits)) / Q);
    return static_cast<std::uint64_t>(Uint128{a.value} * reciprocal >> (T::bits - 1));
  }

  static constexpr std::uint64_t to_fraction(T a, unsigned log2_denominator) {
    return Arithmetic<std::uint64_t>::to_fraction(to_word(a), log2_denominator);
  }

 private:
  static constexpr std::uint64_t sign_mask(std::uint64_t x) { return bit_mask(x >> 63U); }
  static constexpr std::uint64_t less_once(std::uint64_t x) { return x - (Q & ~sign_mask(x - Q)); }
  static constexpr T below_twice(std::uint64_t x) { return {static_cast<typename T::Word>(less_once(x))}; }
};

template <class To, IsModular From>
constexpr To rescale(From element) {
  if constexpr (std::same_as<To, From>) {
    return element;
  } else {
    return rescale<To>(Arithmetic<From>::to_word(element));
  }
}

/// The gadget modulo a prime of W bits: the last level has the weight 2^max(W - levels * base_bits, 0), and each before
/// it B times more. Where the gadget has bits to spare, the top digit is short, and it takes whatever the others leave.
template <IsModular T, unsigned BaseBits, unsigned Levels>
struct ModularGadget {
  static constexpr unsigned dropped = T::bits > BaseBits* Levels ? T::bits - BaseBits* Levels : 0;
  static constexpr std::int64_t half_base = std::int64_t{1} << (BaseBits - 1);
  static constexpr unsigned shift(std::size_t level) {
    return dropped + BaseBits * (Levels - 1 - static_cast<unsigned>(level));
  }

  /// Added to the centred value, it rounds it and makes the lower digits unsigned.
  static constexpr std::int64_t offset = [] {
    std::int64_t sum = (std::int64_t{1} << dropped) / 2;
    for (std::size_t level = 1; level < Levels; ++level) sum += half_base << shift(level);
    return sum;
  }();
};

}  // namespace detail
}  // namespace tfhepp2
