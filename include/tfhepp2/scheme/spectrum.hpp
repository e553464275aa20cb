#pragma once

// Holds a ring secret to the caps of params/ladder_noise.hpp. No branch and no address depends on it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/params/ladder_noise.hpp"

namespace tfhepp2::detail {

/// Entry j is for the root e^(i pi (2j + 1) / N). Entry N - 1 - j is for its conjugate.
inline SecretBuffer<double> spectrum_of(std::span<const std::int32_t> secret, double heaviest) {
  const std::size_t n = secret.size();
  std::vector<double> cosines(2 * n);
  for (std::size_t i = 0; i < 2 * n; ++i)
    cosines[i] = std::cos(std::numbers::pi * static_cast<double>(i) / static_cast<double>(n));
  SecretBuffer<double> spectrum(n);
  for (std::size_t j = 0; j < n / 2; ++j) {
    double real = 0;
    double imaginary = 0;
    for (std::size_t i = 0; i < n; ++i) {
      real += secret[i] * cosines[i * (2 * j + 1) & (2 * n - 1)];
      imaginary += secret[i] * cosines[(i * (2 * j + 1) + n / 2) & (2 * n - 1)];
    }
    spectrum.data()[j] = spectrum.data()[n - 1 - j] = (real * real + imaginary * imaginary) / heaviest;
  }
  return spectrum;
}

/// What `split_cap` bounds. The steps above `top` isolate a group, and so many from `top` down split it.
inline double split_noise(std::span<const double> spectrum, unsigned top, unsigned splits) {
  const std::size_t n = spectrum.size();
  SecretBuffer<double> row(n);
  SecretBuffer<double> before(n);
  const auto take_step = [&](unsigned step, double kept) {
    std::ranges::copy(row.span(), before.data());
    for (std::size_t j = 0; j < n; ++j) {
      const std::size_t image = (2 * j + 1) * ((std::size_t{1} << step) + 1) / 2 % n;
      row.data()[j] = kept * (before.data()[j] + before.data()[image]) + spectrum[j];
    }
  };
  for (unsigned step = top + 1; step <= exact_log2(n); ++step) take_step(step, 0.25);
  for (unsigned step = top; step + splits > top; --step) take_step(step, 1);
  double sum = 0;
  for (std::size_t j = 0; j < n; ++j) sum += row.data()[j] * spectrum[j];
  return sum / static_cast<double>(n);
}

/// `heaviest` is the most weight that such a secret can have.
TFHEPP2_RARE inline bool keeps_spectrum(std::span<const std::int32_t> secret, double heaviest) {
  const DefaultFloatingPoint environment;
  const std::size_t n = secret.size();
  const SecretBuffer<double> spectrum = spectrum_of(secret, heaviest);
  // The sign of a cap less its figure says whether that is over.
  unsigned over = 0;
  const auto hold = [&](double figure, double cap) { over |= static_cast<unsigned>(std::signbit(cap - figure)); };
  for (std::size_t stride = 1; stride <= n / 2; stride *= 2) {
    for (std::size_t first = 0; first < n / stride; ++first) {
      double sum = 0;
      for (std::size_t j = first; j < n; j += n / stride) sum += spectrum.data()[j];
      hold(sum, static_cast<double>(stride) * spectrum_cap(stride));
    }
  }
  hold(split_noise(spectrum.span(), 6, 5), split_cap(n, 5));  // the bits of an upload
  hold(split_noise(spectrum.span(), 3, 3), split_cap(n, 3));  // waves
  for (unsigned top = 1; top <= 8; ++top) hold(split_noise(spectrum.span(), top, 0), split_cap(n, 0));  // words
  return over == 0;
}

}  // namespace tfhepp2::detail
