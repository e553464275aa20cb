#pragma once

// The noise of every algorithm, as a function of parameter values. Results are variances of the phase, in squared
// fractions of the torus, averaged over keys or, for a capped secret, of its heaviest key. They treat masks as uniform
// and separate error terms as independent. noise.hpp gives the same figures for parameter structs, and
// docs/internals/noise.md derives them.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <numbers>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/params/shapes.hpp"

namespace tfhepp2 {
namespace detail {

/// The variance of rounding a uniform word of `word_bits` bits to its top `kept_bits`.
constexpr double rounding_variance(double kept_bits, double word_bits) {
  return kept_bits >= word_bits ? 0 : (exp2(-2 * kept_bits) + 2 * exp2(-2 * word_bits)) / 12;
}

/// What the secret multiplies the variance by, when every mask word has an independent error.
constexpr double mask_gain(const LweShape& lwe, Compensation compensation = Compensation::none) {
  if (lwe.secret.capped) {  // the sum of (s - mean)^2, for coefficients of size 0 or 1
    const double mean = compensation == Compensation::mean ? lwe.secret.mean : 0;
    return static_cast<double>(lwe.secret.heaviest(lwe.dimension)) * (1 - 2 * mean) +
           static_cast<double>(lwe.dimension) * square(mean);
  }
  const double moment = compensation == Compensation::mean ? lwe.secret.variance : lwe.secret.mean_square();
  return static_cast<double>(lwe.dimension) * moment;
}

/// The relative deviation, from key to key, of a secret's sum of squares. A capped secret counts at its heaviest.
constexpr double weight_deviation(const LweShape& lwe) {
  if (lwe.secret.capped) return 0;
  // The variance of a coefficient's square over its squared mean. A square that is 0 or 1 is its own square.
  const double relative = lwe.secret.kind == SecretKind::gaussian ? 2 : 1 / lwe.secret.mean_square() - 1;
  return sqrt(relative / static_cast<double>(lwe.dimension));
}

/// Programs are planned for a key that is so many deviations noisier than the mean, as one in 700 is.
inline constexpr double heavy_key_deviations = 3;

/// How often digit `place`, from the lowest, of a non-adjacent form is not zero: half as often as the one before is.
constexpr double non_adjacent_density(unsigned place) {
  return 1.0 / 3 + (place % 2 == 0 ? 1 : -1) * exp2(-1.0 * place) / 6;
}

/// The degree of the ring that a key switch to this dimension goes through.
constexpr std::size_t switch_ring_degree(std::size_t dimension) {
  return std::max<std::size_t>(std::bit_ceil(dimension), 256);
}

/// A key through a ring to a capped secret is drawn again if it is noisier than this many times the mean. That is two
/// deviations of a mean of so many squares of Gaussians.
constexpr double switch_key_cap(const LweShape& from, const GadgetShape& gadget) {
  return 1 + 2 * sqrt(2 / (static_cast<double>(from.dimension) * gadget.levels));
}

/// The sum over the levels of the mean square of what multiplies a row: a digit, or 1 unless the digit is zero.
/// Modulo a prime of `modulus_bits`, the top digit may be short. Where ties follow the sign of the word, the top digit
/// is less often at its extremes, and this is too high by less than 1/2.
constexpr double digit_energy(const GadgetShape& gadget, double modulus_bits) {
  if (gadget.key_rows == KeyRows::per_value) return gadget.levels * (1 - exp2(-1.0 * gadget.base_bits));
  if (gadget.key_rows == KeyRows::through_ring) {
    double sum = 0;
    for (unsigned place = 0; place < gadget.levels; ++place) sum += non_adjacent_density(place);
    return sum;
  }
  const double top_bits = std::min<double>(gadget.base_bits, modulus_bits - (gadget.levels - 1) * gadget.base_bits);
  return ((gadget.levels - 1) * (exp2(2.0 * gadget.base_bits) + 2) + exp2(2 * top_bits) + 2) / 12;
}

/// The probability that a coefficient of a secret has this value, up to a factor.
constexpr double secret_weight(const SecretShape& secret, int value) {
  if (secret.kind == SecretKind::gaussian) return exp2(-square(value) / (2 * secret.variance) * std::numbers::log2e);
  return value <= 1 && value >= (secret.kind == SecretKind::ternary ? -1 : 0) ? 1 : 0;
}

/// The variance of the relative error of a product by FFT. The factor is measured, for N from 256 to 16384, on the
/// portable and AVX-512 paths. The AVX2 path and FFTW err about a fifth less.
constexpr double fft_error(std::size_t degree) { return 1.45 * log2(static_cast<double>(degree)) * 0x1p-106; }
constexpr double fft_error(const RingShape& ring) { return ring.exact_products ? 0 : fft_error(ring.degree); }
/// The variance of the relative error from rounding the parts of a Fourier coefficient, whose variance is 1 / 6N, to
/// multiples of 2^-47.
constexpr double trimming_error(const RingShape& ring) { return static_cast<double>(ring.degree) / 2 * 0x1p-94; }

/// Half the distance between messages of `bits` bits under a padding bit.
constexpr double padded_margin(unsigned bits) { return exp2(-2.0 - bits); }

/// Whether noise of this variance leaves a message right at least 9,999 times in 10,000. Less does not compile.
constexpr bool has_precision(double variance, double margin) { return 16 * variance <= square(margin); }

/// The 2-norm of three times the output of a MUX; see `noise_model::log2_gate_failure`.
inline constexpr double worst_gate_norm = 3 * std::numbers::sqrt2;

}  // namespace detail

namespace noise_model {

/// A fresh encryption. Rounding a Gaussian to the word adds a twelfth of a squared unit.
constexpr double fresh(const LweShape& lwe) {
  const bool rounded = lwe.noise_kind == NoiseKind::gaussian && lwe.noise_stddev > 0;
  return detail::square(lwe.noise_stddev) + (rounded ? detail::exp2(-2 * lwe.modulus_bits) / 12 : 0);
}

/// A sum of independent samples of equal variance, with integer weights of the given 2-norm.
constexpr double linear(double variance, double norm) { return norm * norm * variance; }

/// What rounding a sample to multiples of 1 / (2 `degree`) adds.
constexpr double modulus_switch(const LweShape& lwe, std::size_t degree, Compensation compensation) {
  return (1 + detail::mask_gain(lwe, compensation)) *
         detail::rounding_variance(detail::log2(2.0 * static_cast<double>(degree)), lwe.modulus_bits);
}

/// The parts of the noise that a key switch or an external product adds.
struct Terms {
  double key = 0;         ///< the key's noise, times the digits
  double rounding = 0;    ///< what the decomposition drops, times the secret
  double arithmetic = 0;  ///< floating-point error and narrowed words, times the secret

  [[nodiscard]] constexpr double total() const { return key + rounding + arithmetic; }
};

constexpr Terms key_switch(const LweShape& from, const LweShape& to, const GadgetShape& gadget,
                           Compensation compensation) {
  const double energy = static_cast<double>(from.dimension) * detail::digit_energy(gadget, to.modulus_bits);
  // A trimmed key's rows are rounded with mean compensation when they are expanded.
  const double trimming = gadget.key_words == KeyWords::trimmed
                              ? (1 + detail::mask_gain(to, Compensation::mean)) *
                                    detail::rounding_variance(0.75 * to.modulus_bits, to.modulus_bits)
                              : 0;
  const bool is_capped = gadget.key_rows == KeyRows::through_ring && to.secret.capped;
  return {energy * fresh(to) * (is_capped ? detail::switch_key_cap(from, gadget) : 1),
          detail::mask_gain(from, compensation) * detail::rounding_variance(gadget.bits(), from.modulus_bits),
          energy * trimming + detail::rounding_variance(to.modulus_bits, from.modulus_bits)};
}

/// What multiplying the digits of `polynomials` uniform polynomials by TRLev rows of variance `key_variance` adds.
/// The rounding term is left at zero, since it depends on the rows' message.
constexpr Terms gadget_product(const RingShape& ring, const GadgetShape& gadget, std::size_t polynomials,
                               double key_variance) {
  const auto degree = static_cast<double>(ring.degree);
  const double energy = static_cast<double>(polynomials) * degree * detail::digit_energy(gadget, ring.lwe.modulus_bits);
  const double relative =
      detail::fft_error(ring) + (gadget.key_words == KeyWords::trimmed ? detail::trimming_error(ring) : 0);
  return {.key = energy * key_variance, .arithmetic = (1 + detail::mask_gain(ring.lwe)) * energy / 12 * relative};
}

/// What an external product adds, for a TRGSW whose message has the given squared 2-norm and whose rows have the given
/// variance. The input's own variance is multiplied by `message_square`.
constexpr Terms external_product(const RingShape& ring, const GadgetShape& gadget, double message_square,
                                 double key_variance, Compensation compensation) {
  Terms terms = gadget_product(ring, gadget, ring.rank() + 1, key_variance);
  terms.rounding = message_square * (1 + detail::mask_gain(ring.lwe, compensation)) *
                   detail::rounding_variance(gadget.bits(), ring.lwe.modulus_bits);
  return terms;
}

}  // namespace noise_model

namespace detail {

/// One step of a blind rotation, over `bits` key bits, whose accumulator has the ring's own words.
/// A plain step multiplies by a key bit. An unfolded step multiplies each of its 2^bits - 1 products by some X^e - 1,
/// which doubles a variance, and one of them has the message 1 unless all the bits are zero. A block has one
/// product for each bit.
constexpr noise_model::Terms rotation_step(const RotationShape& shape, double bits) {
  const double ones = mask_gain(shape.lwe) / static_cast<double>(shape.lwe.dimension);  // of a binary secret
  const bool plain = shape.unfolding == 1 && !shape.blockwise;
  const double message_square = plain             ? (shape.lwe.secret.capped ? ones : 0.5)
                                : shape.blockwise ? 2 * bits * ones
                                                  : 2 * (1 - exp2(-bits));
  const double products = plain ? 1 : shape.blockwise ? 2 * bits : 2 * (exp2(bits) - 1);
  const auto terms = noise_model::external_product(shape.ring, shape.gadget, message_square,
                                                   noise_model::fresh(shape.ring.lwe), shape.compensation);
  return {products * terms.key, terms.rounding, products * terms.arithmetic};
}

/// What keeping the accumulator in 32-bit words adds to each step.
constexpr double narrowing_variance(const RotationShape& shape) {
  return (1 + mask_gain(shape.ring.lwe)) * 0x1p-64 / 12;
}

/// A rotation on a 64-bit ring works in 32-bit words, which is faster, when that adds under 1% to its variance.
constexpr bool narrows_accumulator(const RotationShape& shape) {
  return shape.ring.lwe.modulus_bits == 64 && !shape.ring.exact_products && shape.gadget.bits() <= 32 &&
         narrowing_variance(shape) < 0.01 * rotation_step(shape, shape.unfolding).total();
}

}  // namespace detail

namespace noise_model {

/// What a blind rotation by the library's strategies adds.
constexpr Terms blind_rotation_terms(const RotationShape& shape) {
  const std::size_t whole_steps = shape.lwe.dimension / shape.unfolding;
  const auto last_bits = static_cast<double>(shape.lwe.dimension % shape.unfolding);
  const Terms step = detail::rotation_step(shape, shape.unfolding);
  const Terms last = last_bits > 0 ? detail::rotation_step(shape, last_bits) : Terms{};
  const double narrowing = detail::narrows_accumulator(shape) ? detail::narrowing_variance(shape) : 0;
  const auto steps = static_cast<double>(whole_steps);
  return {steps * step.key + last.key, steps * step.rounding + last.rounding,
          steps * (step.arithmetic + narrowing) + last.arithmetic};
}
constexpr double blind_rotation(const RotationShape& shape) { return blind_rotation_terms(shape).total(); }

/// The relative deviation of a rotation's variance from key to key. All but the key's term grows with the weight of the
/// ring secret. The rounding term also grows with the number of steps whose key bits are not all zero, which varies no
/// more than the weight of the LWE secret.
constexpr double rotation_deviation(const RotationShape& shape) {
  const Terms terms = blind_rotation_terms(shape);
  if (terms.total() <= 0) return 0;
  const double by_ring = (terms.rounding + terms.arithmetic) * detail::weight_deviation(shape.ring.lwe);
  const double by_lwe = terms.rounding * detail::weight_deviation(shape.lwe);
  return detail::sqrt(detail::square(by_ring / terms.total()) + detail::square(by_lwe / terms.total()));
}

/// log2 of the probability that Gaussian noise of this variance exceeds `margin` in size.
constexpr double log2_failure(double variance, double margin) {
  if (variance <= 0) return -std::numeric_limits<double>::max();
  return detail::log2_erfc(margin / detail::sqrt(2 * variance));
}

/// Chernoff's bound on log2 of the probability that noise exceeds `margin` in size, where part of it is no Gaussian but
/// a sum of `terms` products of two Gaussians, whose tails are far heavier.
constexpr double log2_failure(double gaussian_variance, double product_variance, double terms, double margin) {
  if (gaussian_variance + product_variance <= 0) return log2_failure(0, margin);
  const auto exponent = [&](double t) {
    return 1 + (t * gaussian_variance / 2 - margin) * t * std::numbers::log2e -
           terms / 2 * detail::log2(1 - t * t * product_variance / terms);
  };
  double low = 0;
  double high = margin / (gaussian_variance + product_variance);
  if (high * high * product_variance >= terms) high = detail::sqrt(terms / product_variance);
  for (int step = 0; step < 30; ++step) {  // the exponent is convex
    const double third = (high - low) / 3;
    if (exponent(low + third) < exponent(high - third)) {
      high -= third;
    } else {
      low += third;
    }
  }
  return std::min(exponent(low), 0.0);
}

/// The three variances that decide whether a bootstrap reads its input correctly.
struct Budget {
  double rotation = 0;
  double key_switch = 0;
  double modulus_switch = 0;
  double fresh = 0;  ///< of an encryption under the key that ciphertexts rest under
  Order order = Order::key_switch_first;

  /// A bootstrap's output.
  [[nodiscard]] constexpr double output() const { return rotation + (order == Order::rotation_first ? key_switch : 0); }
  /// What the rotation sees, for an input with `norm` times the deviation of an output or a fresh encryption.
  [[nodiscard]] constexpr double at_rotation(double norm) const {
    return linear(std::max(output(), fresh), norm) + (order == Order::key_switch_first ? key_switch : 0) +
           modulus_switch;
  }
};

constexpr Budget budget(const SetShape& set, double rotation_variance) {
  const RotationShape& r = set.rotation;
  return {.rotation = rotation_variance,
          .key_switch = key_switch(r.ring.lwe, r.lwe, set.key_switch, set.compensation).total(),
          .modulus_switch = modulus_switch(r.lwe, r.switched_modulus() / 2, set.compensation),
          .fresh = fresh(set.order == Order::key_switch_first ? r.ring.lwe : r.lwe),
          .order = set.order};
}

/// A table over `bits` bits, for an input of the given norm.
constexpr double log2_table_failure(const Budget& budget, unsigned bits, double norm) {
  return log2_failure(budget.at_rotation(norm), detail::padded_margin(bits));
}

/// The worst gate on the worst inputs: the majority of one MUX output with itself. A MUX output is the sum of two
/// bootstraps, and a gate scales its inputs so that the messages lie a quarter turn apart.
constexpr double log2_gate_failure(const Budget& budget, unsigned bits) {
  return log2_failure(budget.at_rotation(detail::worst_gate_norm * detail::exp2(bits - 1.0)), 0.125);
}

/// The worst bootstrap that the public operations of a set can ask for. A table may be applied to a MUX output.
constexpr double log2_set_failure(const Budget& budget, const EncodingShape& encoding) {
  return std::max(log2_table_failure(budget, encoding.table_bits(), std::max(encoding.max_norm, std::numbers::sqrt2)),
                  log2_gate_failure(budget, encoding.table_bits()));
}

}  // namespace noise_model
}  // namespace tfhepp2
