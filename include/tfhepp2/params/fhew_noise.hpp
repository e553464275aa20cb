#pragma once

// The estimates of Micciancio and Polyakov, "Bootstrapping in FHEW-like Cryptosystems", section 5.1, as printed. The
// library's own model is closer: it counts the short top digit, the digits that are zero, and the form of each CMUX.

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/noise_model.hpp"

namespace tfhepp2 {

/// A row of that paper's Tables 2 and 3.
struct FhewRow {
  static constexpr double deviation = 3.19;

  std::size_t dimension;
  std::size_t modulus;  ///< q
  std::size_t degree;
  unsigned log2_ring_modulus;
  unsigned log2_switch_modulus;
  unsigned switch_base;
  unsigned log2_gadget_base;
  unsigned ap_base;

  /// The least d with base^d >= bound.
  static constexpr unsigned digits(std::uint64_t bound, std::uint64_t base) {
    return bound <= 1 ? 0 : 1 + digits((bound + base - 1) / base, base);
  }

  [[nodiscard]] constexpr unsigned gadget_digits() const {
    return digits(std::uint64_t{1} << log2_ring_modulus, std::uint64_t{1} << log2_gadget_base);
  }
  [[nodiscard]] constexpr unsigned switch_digits() const {
    return digits(std::uint64_t{1} << log2_switch_modulus, switch_base);
  }
};

namespace noise_model {

/// The deviation beta of a refreshed ciphertext modulo q, in units, by AP or by GINX on a ternary secret.
constexpr double fhew_deviation(const FhewRow& row, bool by_ap) {
  const auto n = static_cast<double>(row.dimension);
  const auto degree = static_cast<double>(row.degree);
  constexpr double variance = detail::square(FhewRow::deviation);
  const double products = by_ap ? FhewRow::digits(row.modulus, row.ap_base) : 4;
  const double accumulator =
      products * row.gadget_digits() * n * degree * detail::exp2(2.0 * row.log2_gadget_base) / 6 * variance;
  const double switched = detail::exp2(2.0 * row.log2_switch_modulus - 2.0 * row.log2_ring_modulus) * accumulator +
                          (2 * degree / 3 + 1) / 12 + variance * degree * row.switch_digits();
  return detail::sqrt(detail::square(static_cast<double>(row.modulus)) * detail::exp2(-2.0 * row.log2_switch_modulus) *
                          switched +
                      (2 * n / 3 + 1) / 12);
}

/// log2 of the probability that a gate on two independent inputs of that deviation fails.
constexpr double log2_fhew_failure(const FhewRow& row, double deviation) {
  return log2_failure(2 * deviation * deviation, static_cast<double>(row.modulus) / 8);
}

}  // namespace noise_model
}  // namespace tfhepp2
