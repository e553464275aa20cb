#pragma once

// Roots of unity, in integer arithmetic. So they are the same with every C library, compiler flag and width of
// `long double`. Computed in doubles, their own errors would raise the variance of a transform by almost half.

#include <cmath>
#include <cstdint>
#include <utility>

#include "tfhepp2/base/torus.hpp"

namespace tfhepp2::detail {

/// A point of the unit circle. Each part is within 2^-60 of the truth, and so nearly always rounds correctly.
class UnitPoint {
 public:
  /// exp(2 pi i turns), for a multiple of 2^-53 that is not negative.
  [[gnu::noinline]] explicit UnitPoint(double turns) {
    constexpr std::uint64_t quarter = std::uint64_t{1} << 51U;
    const auto steps = static_cast<std::uint64_t>((turns - std::floor(turns)) * 0x1p53);
    // The series converge fastest from the nearer axis, which is at most an eighth of a turn away.
    const std::uint64_t past = steps % quarter;
    const bool mirrored = past > quarter / 2;
    constexpr std::uint64_t half_pi = 0xc90fdaa22168c235;  // in units of 2^-63
    const Int128 angle = Int128{mirrored ? quarter - past : past} * half_pi / quarter;
    cosine_ = series(angle, 1);
    sine_ = angle * series(angle, 2) / one;
    if (mirrored) std::swap(cosine_, sine_);
    for (std::uint64_t left = steps / quarter; left > 0; --left) sine_ = std::exchange(cosine_, -sine_);
  }

  [[nodiscard]] double cosine() const { return to_double(cosine_); }
  [[nodiscard]] double sine() const { return to_double(sine_); }
  [[nodiscard]] double tangent() const { return to_double(sine_ * one / cosine_); }

 private:
  static constexpr Int128 one = Int128{1} << 63U;

  static double to_double(Int128 fixed) { return static_cast<double>(fixed) * 0x1p-63; }

  /// 1 - x^2 / (k (k + 1)) (1 - x^2 / ((k + 2) (k + 3)) (...)): cos x for k = 1, and sin x / x for k = 2. Ten terms
  /// leave out less than (pi / 4)^22 / 22! < 2^-77. Each step errs by under two units, and at least halves the error
  /// before it.
  static Int128 series(Int128 x, std::uint64_t k) {
    const Int128 square = x * x / one;
    Int128 sum = one;
    for (std::uint64_t term = 10; term-- > 0;)
      sum = one - static_cast<std::uint64_t>(square * sum / one) / ((k + 2 * term) * (k + 2 * term + 1));
    return sum;
  }

  Int128 cosine_;
  Int128 sine_;
};

/// Writes exp(2 pi i turns).
inline void put_root(double& re, double& im, double turns) {
  const UnitPoint point(turns);
  re = point.cosine();
  im = point.sine();
}

}  // namespace tfhepp2::detail
