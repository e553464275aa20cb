#pragma once

// Bits of security of an LWE problem. This is a fit to results of the lattice estimator, kept below all of them, and
// no proof. docs/internals/security-model.md gives the data, the method and the slack.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/params/security_fit.hpp"
#include "tfhepp2/params/shapes.hpp"

namespace tfhepp2::detail {

// The edges of the data.
inline constexpr double security_min_dimension = 450;
inline constexpr double security_max_dimension = 4096;
inline constexpr double security_min_modulus_bits = 14;
inline constexpr double security_min_log2_noise = -62;
/// For a secret that is not binary, published results reach further: 3.19 units of a modulus of 2^107.
inline constexpr double security_min_log2_noise_of_ternary = -105.3;
inline constexpr double security_min_noise_units = 3.19;
inline constexpr double security_max_formula_bits = 192;  ///< the highest level swept across the dimensions

/// The data gives log2(sigma / q) to three decimals, so each point stands for this much either way.
inline constexpr double security_log2_tolerance = 0.0005;

/// The bits by which the model stays below every data point, for the estimator's jitter between them.
inline constexpr double security_margin = 0.15;

/// What the constants of a SecurityFit multiply.
constexpr std::array<double, 5> security_terms(double dimension, double log2_noise, double offset) {
  const double scale = 1 / (offset - log2_noise);
  return {1, dimension, scale, dimension * scale, dimension * log2(dimension) * scale};
}

constexpr double security_formula(const SecurityFit& fit, double dimension, double log2_noise) {
  const auto terms = security_terms(dimension, log2_noise, fit.offset);
  double sum = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) sum += fit.c[i] * terms[i];
  return sum;
}

/// The model for a uniform binary or ternary secret, or 0 for unknown. Two reductions carry it beyond the data:
/// - More dimension is no easier: extend the samples with masks and secret coefficients of one's own.
/// - More noise is no easier: add noise of one's own.
/// Nothing argues the other way, so a problem that is easier than the data in any respect is unknown.
constexpr double security_model(const SecurityFit& fit, std::span<const SecurityAnchor> anchors, SecretKind secret,
                                double dimension, double log2_noise) {
  const double fitted = security_formula(fit, std::min(dimension, security_max_dimension), std::min(log2_noise, 0.0));
  if (fitted < fit.least_bits) return 0;
  // Whatever the formula puts above the cap reduces from a problem that it puts at the cap, where there is data.
  double result = std::min(fitted, security_max_formula_bits);
  for (const SecurityAnchor& anchor : anchors) {
    if (anchor.secret == secret && dimension >= anchor.dimension &&
        log2_noise >= anchor.log2_noise - security_log2_tolerance) {
      result = std::max(result, anchor.bits - security_margin);
    }
  }
  return result;
}

/// Whether the data speaks for a secret. A sparse or biased one opens hybrid attacks that it does not cover. A Gaussian
/// one with the variance of a uniform ternary one is as long and has more entropy, so it counts as ternary.
constexpr bool security_covers(const SecretShape& secret) {
  constexpr double rounding = 1e-9;
  const double excess = secret.variance - (secret.kind == SecretKind::binary ? 0.25 : 2.0 / 3);
  return excess >= -rounding && (secret.kind == SecretKind::gaussian || excess <= rounding);
}

constexpr bool is_positive_and_finite(double x) { return x > 0 && x <= std::numeric_limits<double>::max(); }

/// The dimension of a block secret, less what a guess of so many bits covers beyond as many binary coefficients.
constexpr double unguessed_dimension(const LweShape& shape, double guessed_bits) {
  const double size = shape.secret.block;
  return std::max(static_cast<double>(shape.dimension) - guessed_bits * (size / log2(size + 1) - 1), 0.0);
}

/// The problem with a binary secret by which one with a block secret is rated. An attacker gains twice from blocks of
/// w:
/// - A guessed coefficient costs log2(w + 1) / w bits and not one, so a guess of 128 bits covers more of them.
/// - Rescaling the lattice shrinks the deviation of the secret from 1/2 to (w + 1)^(-(w + 1) / 2w).
constexpr LweShape binary_stand_in(LweShape shape) {
  const double size = shape.secret.block;
  const double entropy = log2(size + 1);
  shape.dimension = static_cast<std::size_t>(unguessed_dimension(shape, 128));
  shape.noise_stddev *= 2 * exp2(-entropy * (size + 1) / (2 * size));
  shape.secret = {};
  shape.noise_kind = NoiseKind::gaussian;
  return shape;
}

/// Combinatorial search takes this power of the number of keys (May, "How to Meet Ternary LWE Keys").
inline constexpr double combinatorial_exponent = 0.28;

/// A capped secret, and the rows of a key switch to it, are each kept 97 times in 100. Conditioning on that multiplies
/// an attacker's chance by at most 1 / 0.97^2, which is this many bits.
inline constexpr double capping_bits = 0.1;

constexpr double security_log2_floor(const SecretShape& secret) {
  return secret.is_binary() ? security_min_log2_noise : security_min_log2_noise_of_ternary;
}

/// In what respect a problem is easier than all the data, or nothing if it is in none.
constexpr std::string_view beyond_security_data(const LweShape& shape) {
  if (shape.secret.kind == SecretKind::block_binary) {
    if (shape.secret.block < 2 || shape.secret.block > 4)
      return "the blocks of the secret are not of 2 to 4 coefficients";
    return beyond_security_data(binary_stand_in(shape));
  }
  if (!security_covers(shape.secret)) return "the secret is sparse, biased or narrower than a ternary one";
  if (!is_positive_and_finite(shape.noise_stddev)) return "there is no noise";
  // The modulus enters only here. Lattice attacks scale the secret up to the noise and then see just sigma / q, as
  // the data confirms (ternary from 2^14, binary from 2^32, up to 2^64); a wider modulus counts alike. Noise of very
  // few units is another matter: it invites algebraic and combinatorial attacks, which were not estimated.
  if (!is_positive_and_finite(shape.modulus_bits) || shape.modulus_bits < security_min_modulus_bits)
    return "the modulus is below 2^14";
  const double log2_noise = log2(shape.noise_stddev);
  constexpr double min_log2_units = log2(security_min_noise_units) - security_log2_tolerance;
  if (log2_noise + shape.modulus_bits < min_log2_units) return "the deviation is below 3.19 units of the word";
  if (log2_noise < security_log2_floor(shape.secret))
    return shape.secret.is_binary() ? "the deviation is below 2^-62" : "the deviation is below 2^-105.3";
  if (static_cast<double>(shape.dimension) < security_min_dimension) return "the dimension is below 450";
  return {};
}

/// The shortest text that Python reads back as x.
inline std::string python_number(double x) {
  std::array<char, 32> text = {};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), x).ptr};
}

inline std::string estimator_secret(const SecretShape& secret) {
  if (secret.kind == SecretKind::gaussian && is_positive_and_finite(secret.variance)) {
    return "ND.DiscreteGaussian(" + python_number(std::sqrt(secret.variance)) + ")";
  }
  if (secret.kind == SecretKind::gaussian || !security_covers(secret)) {
    throw RangeError("estimator_input: the secret is not uniform binary, uniform ternary or Gaussian");
  }
  return secret.kind == SecretKind::binary ? "ND.Uniform(0, 1)" : "ND.Uniform(-1, 1)";
}

inline std::string estimator_noise(NoiseKind kind, double units) {
  if (kind != NoiseKind::bounded_uniform) return "ND.DiscreteGaussian(" + python_number(units) + ")";
  const double bound = std::round(std::sqrt(std::max(3 * units * units - 0.5, 0.0)));
  if (bound < 1) throw RangeError("estimator_input: the bound of the noise is less than one unit");
  const double exponent = std::round(std::log2(bound));
  if (std::abs(bound / std::exp2(exponent) - 1) < 1e-9) return "ND.TUniform(" + python_number(exponent) + ")";
  // TUniform takes only powers of two. Leaving out the two ends of half weight errs towards less noise.
  const std::string inner = python_number(bound - 1);
  return "ND.Uniform(-" + inner + ", " + inner + ")";
}

}  // namespace tfhepp2::detail

namespace tfhepp2::security {

/// A lower estimate of the classical security of `shape` in bits, or 0 if it is unknown. More dimension or more
/// relative noise never lowers it. Bounded uniform noise counts as Gaussian noise of the same deviation. The
/// estimator has no block secrets, so one is rated by a smaller binary problem; see docs/internals/security-model.md.
[[nodiscard]] constexpr double bits(const LweShape& shape) {
  if (!detail::beyond_security_data(shape).empty()) return 0;
  const auto by_fit = [](const LweShape& own, double dimension) {
    const bool is_binary = own.secret.kind == SecretKind::binary;
    return detail::security_model(is_binary ? detail::binary_security_fit : detail::ternary_security_fit,
                                  detail::security_anchors, is_binary ? SecretKind::binary : SecretKind::ternary,
                                  dimension, detail::log2(own.noise_stddev));
  };
  const double loss = shape.secret.capped ? detail::capping_bits : 0;
  if (shape.secret.kind != SecretKind::block_binary)
    return std::max(by_fit(shape, static_cast<double>(shape.dimension)) - loss, 0.0);
  // Above 128 bits an attacker can guess more, and at most as much as the first figure says.
  const LweShape binary = detail::binary_stand_in(shape);
  const double first = by_fit(binary, static_cast<double>(binary.dimension));
  const double lattice = std::min(
      first, std::max(by_fit(binary, detail::unguessed_dimension(shape, std::max(first, 128.0))), 128.001 + loss));
  const double keys =
      static_cast<double>(shape.dimension) / shape.secret.block * detail::log2(shape.secret.block + 1.0);
  return std::max(std::min(lattice, detail::combinatorial_exponent * keys) - loss, 0.0);
}

/// The smallest deviation, as a fraction of the torus and of at least 3.19 units, at which bits() is known and reaches
/// `target_bits`; 0 if there is none. Ignores `shape.noise_stddev`.
[[nodiscard]] constexpr double least_noise(LweShape shape, double target_bits) {
  const auto suffices = [&](double stddev) {
    shape.noise_stddev = stddev;
    const double level = bits(shape);
    return level > 0 && level >= target_bits;
  };
  if (!suffices(1)) return 0;
  const double floor =
      std::max(detail::security_min_noise_units * detail::exp2(-shape.modulus_bits),
               detail::exp2(detail::security_log2_floor(shape.secret)) * (shape.secret.is_binary() ? 1 : 1 + 1e-12));
  if (suffices(floor)) return floor;
  // Positive doubles are ordered like their bit patterns, so this ends on two neighbours.
  auto low = std::bit_cast<std::uint64_t>(floor);
  auto high = std::bit_cast<std::uint64_t>(1.0);
  while (high - low > 1) {
    const std::uint64_t middle = low + (high - low) / 2;
    (suffices(std::bit_cast<double>(middle)) ? high : low) = middle;
  }
  // A hair above the edge, so that the answer holds wherever bits() is rounded differently, as with fused multiply-add.
  return std::bit_cast<double>(high) * (1 + 1e-12);
}

/// The problem as a Python expression for github.com/malb/lattice-estimator, after `from estimator import *`.
/// For a block secret, it is the binary problem that `bits` rates it by.
/// Throws RangeError if `shape` describes no problem, or a binary or ternary secret that is not uniform.
[[nodiscard]] inline std::string estimator_input(const LweShape& shape) {
  if (shape.secret.kind == SecretKind::block_binary) return estimator_input(detail::binary_stand_in(shape));
  const double units = shape.noise_stddev * std::exp2(shape.modulus_bits);
  if (shape.dimension == 0 || !(shape.modulus_bits >= 1) || !detail::is_positive_and_finite(units) ||
      !detail::is_positive_and_finite(3 * units * units)) {
    throw RangeError("estimator_input: dimension, modulus and noise must be positive and finite");
  }
  const std::string power = "2**" + detail::python_number(shape.modulus_bits);
  const std::string modulus = shape.modulus_bits == std::floor(shape.modulus_bits) ? power : "round(" + power + ")";
  return "LWE.Parameters(n=" + std::to_string(shape.dimension) + ", q=" + modulus +
         ", Xs=" + detail::estimator_secret(shape.secret) + ", Xe=" + detail::estimator_noise(shape.noise_kind, units) +
         ")";
}

}  // namespace tfhepp2::security
