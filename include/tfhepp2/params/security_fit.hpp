#pragma once

// The constants of the security model. examples/fit_security.cpp derives them from docs/data/security_estimates.csv.

#include <array>

#include "tfhepp2/params/shapes.hpp"

namespace tfhepp2::detail {

/// With x = -log2(sigma / q): bits = c0 + c1 n + (c2 + c3 n + c4 n log2 n) / (x + offset).
struct SecurityFit {
  std::array<double, 5> c = {};
  double offset = 0;
  double least_bits = 0;  ///< the lowest value that the formula takes on a data point
};

/// A data point too far above the rest to shape the formula. It vouches for the problems that are at least as hard.
struct SecurityAnchor {
  SecretKind secret = SecretKind::binary;
  double dimension = 0;
  double log2_noise = 0;  ///< log2(sigma / q)
  double bits = 0;

  friend constexpr bool operator==(const SecurityAnchor&, const SecurityAnchor&) = default;
};

// clang-format off
inline constexpr SecurityFit binary_security_fit = {{-4.42, -0.003136, 344.5, 1.4750, 0.18425}, 4.00, 108.7};
inline constexpr SecurityFit ternary_security_fit = {{-12.80, -0.001619, 360.3, 2.6386, 0.09508}, 3.50, 108.6};
inline constexpr std::array<SecurityAnchor, 10> security_anchors = {{
    {SecretKind::binary, 450, -4, 211.7},
    {SecretKind::binary, 4096, -62, 218.4},
    {SecretKind::ternary, 4096, -62, 223.9},
    {SecretKind::ternary, 1024, -12.326, 243.2},
    {SecretKind::ternary, 2048, -27.326, 242.4},
    {SecretKind::ternary, 1024, -15.326, 201.2},
    {SecretKind::ternary, 2048, -14.326, 440.5},
    {SecretKind::ternary, 2048, -25.326, 261.6},
    {SecretKind::ternary, 990, -12.326, 234.6},
    {SecretKind::ternary, 1225, -14.326, 256.2},
}};
// clang-format on

}  // namespace tfhepp2::detail
