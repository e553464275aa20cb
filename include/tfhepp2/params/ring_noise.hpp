#pragma once

// The noise of ring samples whose coefficients are not independent and alike. That matters wherever such a sample is
// multiplied by a polynomial other than uniform digits.

#include <algorithm>
#include <cstddef>

#include "tfhepp2/params/noise_model.hpp"

namespace tfhepp2 {
namespace noise_model {

/// The variances of the three kinds of error in a ring sample.
struct RingNoise {
  /// Independent from coefficient to coefficient.
  double white = 0;
  /// White noise times 1 + X + ... + X^(N-1), which is what the mean of a binary secret makes of an error in a mask.
  /// Neighbouring coefficients have nearly the same.
  double smooth = 0;
  /// On a coefficient that holds a message, alone.
  double spike = 0;

  [[nodiscard]] constexpr double at_message() const { return white + smooth + spike; }

  /// The mean over the coefficients, if one holds a message.
  [[nodiscard]] constexpr double mean(std::size_t degree) const {
    return white + smooth + spike / static_cast<double>(degree);
  }

  /// With the variance of an LWE sample that was moved onto that coefficient.
  [[nodiscard]] constexpr RingNoise with_spike(double variance) const { return {white, smooth, spike + variance}; }
};

}  // namespace noise_model

namespace detail {

/// The mean square of a coefficient of a secret, or of the heaviest if it is capped.
constexpr double coefficient_square(const LweShape& key) { return mask_gain(key) / static_cast<double>(key.dimension); }

/// The mean and the variance of a coefficient of a secret, or of the heaviest if it is capped.
constexpr SecretShape coefficient_moments(const LweShape& key) {
  if (!key.secret.capped) return key.secret;
  const double mean = key.secret.is_binary() ? coefficient_square(key) : 0;
  return {key.secret.kind, mean, coefficient_square(key) - square(mean)};
}

/// The part of an error in the masks that comes out smooth.
constexpr double smooth_share(const LweShape& key) {
  const SecretShape secret = coefficient_moments(key);
  return square(secret.mean) / secret.mean_square();
}

/// The expected squared 2-norm of the product of two polynomials of a secret, which may be the same one.
constexpr double secret_product_norm(const RingShape& ring, bool same) {
  const auto degree = static_cast<double>(ring.degree);
  const double mean = square(square(coefficient_moments(ring.lwe).mean));
  return square(degree) * (mean * degree / 3 + (same ? 2 : 1) * (square(coefficient_square(ring.lwe)) - mean));
}

/// What rounding the masks to `kept_bits` adds, the body's rounding included.
constexpr noise_model::RingNoise mask_rounding(const RingShape& ring, double kept_bits) {
  const double unit = rounding_variance(kept_bits, ring.lwe.modulus_bits);
  const double smooth = mask_gain(ring.lwe) * smooth_share(ring.lwe);
  return {(1 + mask_gain(ring.lwe) - smooth) * unit, smooth * unit};
}

}  // namespace detail

namespace noise_model {

/// The accumulator of a blind rotation, split as for the library's strategies.
constexpr RingNoise accumulator(RotationShape shape, double variance) {
  const double total = blind_rotation(shape);
  shape.ring.lwe.secret = detail::coefficient_moments(shape.ring.lwe);
  shape.ring.lwe.secret.mean = 0;
  const double white = total > 0 ? std::min(blind_rotation(shape) / total, 1.0) : 1;
  return {white * variance, (1 - white) * variance};
}

/// The variance that two rotations may have in common, even on one input, if their test vectors have unequal digits.
/// All later digits are then independent, so it comes from what is the same whatever the digits are.
constexpr double shared_by_rotations(const RotationShape& shape) {
  using detail::exp2;
  const Terms terms = blind_rotation_terms(shape);
  const auto degree = static_cast<double>(shape.ring.degree);
  const double steps = static_cast<double>(shape.lwe.dimension) / shape.unfolding;
  // Both start with the noise of one encryption of zero, and once in 2N with the same digits; see `whiten`.
  const double start =
      exp2(2.0 * shape.gadget.base_bits) * fresh(shape.ring.lwe) + terms.total() / steps / (2 * degree);

  const auto word = static_cast<unsigned>(detail::narrows_accumulator(shape) ? 32 : shape.ring.lwe.modulus_bits);
  const unsigned dropped = word - std::min(word, shape.gadget.bits());
  if (detail::has_symmetric_ties(shape.gadget.base_bits, dropped)) return start;
  // Ties bias a uniform number of b bits by 1/2, whose square is 3 / 4^b of its variance. A secret with a mean adds
  // a bias up over its coefficients.
  const double gain = 1 + degree * detail::smooth_share(shape.ring.lwe) / 3;
  const double digits = 3 * exp2(-2.0 * shape.gadget.base_bits) * (terms.key + gain * terms.arithmetic);
  const double rounding = 3 * exp2(-2.0 * dropped) * gain * terms.rounding;
  // A step on several bits multiplies its rounding by X^e - 1, so the steps telescope to one X^e - 1. That at most
  // doubles the bias, whose square peaks at three times its mean: 12 times, where a step counts 3/2.
  const bool telescopes = shape.unfolding > 1 || shape.blockwise;
  return start + digits + rounding * (telescopes ? std::min(8 / steps, 1.0) : 1);
}

/// The mean variance after a multiplication by one polynomial of the secret.
constexpr double times_secret(const RingShape& ring, const RingNoise& in) {
  const auto degree = static_cast<double>(ring.degree);
  const SecretShape secret = detail::coefficient_moments(ring.lwe);
  return (in.white * degree + in.spike) * detail::coefficient_square(ring.lwe) +
         in.smooth * degree * (secret.variance + detail::square(secret.mean) * degree / 3);
}

/// The variance inside a box of a test vector, after each message was widened into a box of this many coefficients.
constexpr double times_box(const RingNoise& in, std::size_t box) {
  const auto width = static_cast<double>(box);
  return in.spike + width * (in.white + width * in.smooth);
}

/// What a key switch from one ring key to another adds. With `permuted`, as after an automorphism, the input key's
/// coefficients have changed places and signs, so its mean smooths nothing.
constexpr RingNoise ring_key_switch(const RingShape& from, const RingShape& to, const GadgetShape& gadget,
                                    bool permuted = false) {
  const Terms terms = gadget_product(to, gadget, from.rank(), fresh(to.lwe));
  const double rounding = detail::mask_gain(from.lwe) * detail::rounding_variance(gadget.bits(), to.lwe.modulus_bits);
  const double smooth =
      terms.arithmetic * detail::smooth_share(to.lwe) + (permuted ? 0 : rounding * detail::smooth_share(from.lwe));
  return {terms.total() + rounding - smooth, smooth};
}

/// What the trace adds. Each of its log2 N steps halves the sample and switches its key. The later steps keep that
/// error only on the multiples of 2, 4, 8 and so on, so a message gets all of it and the mean is twice one step's.
constexpr RingNoise trace(const RingShape& ring, const GadgetShape& gadget) {
  const RingNoise step = ring_key_switch(ring, ring, gadget, true);
  const double halving = (1 + detail::mask_gain(ring.lwe)) * detail::exp2(-2 * ring.lwe.modulus_bits) / 2;
  const double steps = detail::log2(static_cast<double>(ring.degree));
  const double mean = 2 * step.at_message() + halving;
  const double smooth = 4.0 / 3 * step.smooth;
  return {mean - smooth, smooth, steps * (step.at_message() + halving) - mean};
}

}  // namespace noise_model

namespace detail {

/// What `times_secret` leaves out for the trace's noise. The FFT errs in the masks, so the secret has multiplied that
/// error already, and the same polynomial twice has twice the norm of two. That holds for the last step, for a quarter
/// of the one before and so on. Under a secret with a mean, the bound on the smooth part covers it.
constexpr double trace_times_secret_excess(const RingShape& ring, const GadgetShape& gadget) {
  if (ring.lwe.secret.mean != 0) return 0;
  return noise_model::times_secret(ring,
                                   {4.0 / 3 * noise_model::gadget_product(ring, gadget, ring.rank(), 0).arithmetic}) /
         static_cast<double>(ring.rank());
}

}  // namespace detail
}  // namespace tfhepp2
