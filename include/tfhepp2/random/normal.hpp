#pragma once

// Box and Muller's transform in 64-bit fixed point. It has no branch, table or division, so its time does not depend
// on its input, and no floating point, so every compiler and CPU gets the same bits.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/bit_mask.hpp"
#include "tfhepp2/base/torus.hpp"

namespace tfhepp2::detail {

/// Normal samples come in units of 2^-normal_fraction_bits, and are right to about 2^-44.
inline constexpr unsigned normal_fraction_bits = 59;

constexpr std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(static_cast<Uint128>(a) * b >> 64U);
}

/// 2^64 ln((d + 1) / (d - 1)), by the series of atanh(1/d).
constexpr std::uint64_t log_ratio(std::uint64_t d) {
  Uint128 sum = 0;
  std::uint64_t n = 1;
  for (Uint128 power = (Uint128{1} << 121U) / d; power != 0; power /= Uint128{d} * d, n += 2) sum += power / n;
  return static_cast<std::uint64_t>(sum >> 56U);
}

/// -2 ln(u) in units of 2^-57, for u uniform in (0, 1): `exponent_bits` picks its binade and `mantissa` its place.
inline std::uint64_t minus_two_log(std::uint64_t exponent_bits, std::uint64_t mantissa) {
  constexpr auto logs = [] {  // ln(1 + 2^-j)
    std::array<std::uint64_t, 9> table{};
    for (std::size_t j = 0; j < table.size(); ++j) table[j] = log_ratio((std::uint64_t{2} << j) + 1);
    return table;
  }();
  std::uint64_t m = mantissa | (std::uint64_t{1} << 63U);
  std::uint64_t sum = 0;
#pragma GCC unroll 8
  for (unsigned j = 1; j < logs.size(); ++j) {  // multiply by 1 + 2^-j wherever that stays below 1
    const std::uint64_t fits = bit_mask((m + (m >> j)) >> 63U);
    m += (m >> j) & fits;
    sum += logs[j] & fits;
  }
  const std::uint64_t t = 0 - m;  // 1 - m, now at most 2^-8
  std::uint64_t series = 0;
#pragma GCC unroll 8
  for (std::uint64_t n = 7; n >= 2; --n) series = multiply_high(t, series + UINT64_MAX / n);
  sum += t + multiply_high(t, series);
  const auto binade = static_cast<std::uint64_t>(std::countl_zero(exponent_bits | 1U));
  return (sum >> 6U) + binade * (logs[0] >> 6U);
}

/// The square root in units of 2^-60 of a number in units of 2^-57.
inline std::uint64_t square_root(std::uint64_t square) {
  const std::uint64_t half = (square >> 1U) | 1U;  // units of 2^-56
  const unsigned shift = static_cast<unsigned>(std::countl_zero(half)) / 2;
  const std::uint64_t x = half << (2 * shift);  // in [1/4, 1)
  // Newton's iteration for 1/sqrt(x) in units of 2^-62, from a line that is within 9%.
  std::uint64_t y = 0x8880'0000'0000'0000 - multiply_high(x, 0x4e00'0000'0000'0000);
#pragma GCC unroll 4
  for (int step = 0; step < 4; ++step) {
    y = multiply_high(y, (std::uint64_t{3} << 62U) - (multiply_high(multiply_high(x, y), y) << 2U)) << 1U;
  }
  return multiply_high(x, y) << 1U >> shift << 1U;
}

/// Two independent standard normal samples from three uniform words. The tails reach to 9.4 deviations.
inline std::array<std::int64_t, 2> normal_pair(const std::uint64_t* uniform) {
  const std::uint64_t radius = square_root(minus_two_log(uniform[0], uniform[1]));
  // An angle in [0, pi/4); the low three bits then pick the octant.
  const std::uint64_t angle = multiply_high(uniform[2] & ~std::uint64_t{7}, 0xc90f'daa2'2168'c235);
  const std::uint64_t square = multiply_high(angle, angle);
  constexpr auto inverse_factorials = [] {  // in units of 2^-63
    std::array<std::uint64_t, 18> table{std::uint64_t{1} << 63U};
    for (std::size_t n = 1; n < table.size(); ++n) table[n] = table[n - 1] / n;
    return table;
  }();
  std::uint64_t cosine = 0;
  std::uint64_t sine = 0;
#pragma GCC unroll 9
  for (std::size_t n = inverse_factorials.size(); n > 0; n -= 2) {
    cosine = inverse_factorials[n - 2] - multiply_high(square, cosine);
    sine = inverse_factorials[n - 1] - multiply_high(square, sine);
  }
  const std::uint64_t x = multiply_high(radius, cosine);
  const std::uint64_t y = multiply_high(radius, multiply_high(angle, sine));
  const std::uint64_t swap = (x ^ y) & bit_mask(uniform[2]);
  const std::uint64_t x_sign = bit_mask(uniform[2] >> 1U);
  const std::uint64_t y_sign = bit_mask(uniform[2] >> 2U);
  return {static_cast<std::int64_t>((x ^ swap ^ x_sign) - x_sign),
          static_cast<std::int64_t>((y ^ swap ^ y_sign) - y_sign)};
}

}  // namespace tfhepp2::detail
