#pragma once

#include <cstddef>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/params/noise_model.hpp"

namespace tfhepp2::detail {

/// How `backend::Limbs` cuts the factors of a sum of `rows` products, of digits by 128-bit words.
struct LimbShape {
  unsigned parts;  ///< of a digit
  unsigned part_bits;
  unsigned bits = 26;  ///< of a word's limb
  unsigned count = 0;

  /// The FFT errs by 1.45 log2 N 2^-106 times a result's square, on average. Rounding is right but for 2^-128, over all
  /// the coefficients of a bootstrap, if a half is 14.5 such deviations. That also keeps a result 2^4 times its own
  /// deviation below the 2^50 that the last pass returns.
  ///
  /// For uniform factors the square is a sum of N times `rows` products of mean squares. For `any_factors` it is the
  /// square of a sum of as many products of the largest values.
  constexpr LimbShape(std::size_t degree, std::size_t rows, unsigned digit_bits, bool any_factors = false)
      : parts(static_cast<unsigned>(divide_up(digit_bits, 24))),
        part_bits(static_cast<unsigned>(divide_up(digit_bits, parts))) {
    const auto terms = static_cast<double>(degree * rows * parts);
    const double error = fft_error(degree);
    const double factor = any_factors ? square(terms / 4) : terms / 144;
    while (square(14.5) * error * factor * (exp2(2.0 * part_bits) + 2) * exp2(2.0 * bits) > 0.25) --bits;
    count = static_cast<unsigned>(divide_up(128, bits));
    bits = static_cast<unsigned>(divide_up(128, count));
  }
};

}  // namespace tfhepp2::detail
