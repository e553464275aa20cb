#pragma once

// The real functions that the compile-time models need; `<cmath>` is not constexpr in C++20.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace tfhepp2::detail {

constexpr double square(double x) { return x * x; }

/// By its bits, which a compiler cannot assume away.
constexpr bool is_finite(double x) { return (std::bit_cast<std::uint64_t>(x) >> 52U & 0x7ffU) != 0x7ffU; }
constexpr bool is_nan(double x) { return std::bit_cast<std::uint64_t>(x) << 1U > std::uint64_t{0x7ff} << 53U; }

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return a / b + (a % b != 0 ? 1 : 0); }

constexpr int floor_divide(int a, int b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int floor_modulo(int a, int b) { return a - b * floor_divide(a, b); }

constexpr std::size_t round_up(std::size_t a, std::size_t multiple) { return divide_up(a, multiple) * multiple; }

/// The base-2 logarithm of a power of two.
constexpr unsigned exact_log2(std::size_t power) { return static_cast<unsigned>(std::countr_zero(power)); }

/// 2^x. Exact for integers; flushes to zero below 2^-1020 and saturates at 2^1020.
constexpr double exp2(double x) {
  if (x < -1020) return 0;
  if (x > 1020) x = 1020;
  const int whole = static_cast<int>(x);
  const double rest = (x - whole) * std::numbers::ln2;
  double sum = 1;
  for (int n = rest == 0 ? 0 : 20; n > 0; --n) sum = 1 + sum * rest / n;
  return sum * std::bit_cast<double>(static_cast<std::uint64_t>(1023 + whole) << 52U);
}

/// The base-2 logarithm of x > 0. Exact for powers of two; zero gives -1023.
constexpr double log2(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const int exponent = static_cast<int>(bits >> 52U) - 1023;
  const auto mantissa = std::bit_cast<double>((bits << 12U >> 12U) | (std::uint64_t{1023} << 52U));
  const double z = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int n = 35; n > 0; n -= 2) sum = sum * z * z + 1.0 / n;
  return exponent + 2 * z * sum / std::numbers::ln2;
}

constexpr double sqrt(double x) {
  if (x <= 0) return 0;
  const double guess = exp2(log2(x) / 2);
  return (guess + x / guess) / 2;
}

/// log2(erfc(x)) for x >= 0, which stays finite far beyond the underflow of erfc itself.
constexpr double log2_erfc(double x) {
  const double log2_gaussian = -x * x / std::numbers::ln2;
  if (x < 2) {  // erf(x) = 2/sqrt(pi) exp(-x^2) sum 2^n x^(2n+1) / (2n+1)!!
    double sum = 1;
    for (int n = 40; n > 0; --n) sum = 1 + sum * 2 * x * x / (2 * n + 1);
    return log2(1 - 2 * std::numbers::inv_sqrtpi * exp2(log2_gaussian) * x * sum);
  }
  double fraction = x;  // Laplace's continued fraction
  for (int n = 60; n > 0; --n) fraction = x + n / (2 * fraction);
  return log2_gaussian + log2(std::numbers::inv_sqrtpi / fraction);
}

}  // namespace tfhepp2::detail
