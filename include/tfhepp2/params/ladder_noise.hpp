#pragma once

// The gadgets and the noise of programs without rotations; docs/internals/noise.md derives them. The gadgets suit any
// ring of 64-bit words that is multiplied by FFT, so no set names them.

#include <cstddef>

#include "tfhepp2/params/list_noise.hpp"

namespace tfhepp2::detail {

using LadderTraceGadget = Gadget<10, 4>;
using LadderSwitchGadget = Gadget<18, 2>;
/// The gadgets of selectors. A fine one takes half as long again, and bears twelve times the CMUXes.
using LeanGadget = Gadget<8, 2>;
using FineGadget = Gadget<6, 3>;
/// The gadget of the *quiet* rotation, which turns computed digits into lean selectors.
using QuietGadget = Gadget<12, 3>;

/// So many bits become selectors together.
inline constexpr std::size_t bit_group = 32;
/// So many bits become selectors by one quiet rotation.
inline constexpr unsigned wave_bits = 4;
/// A bit of an upload stands at 2^-24, which is below 1/32 of the last weight of either gadget.
inline constexpr unsigned bit_place = 24;
/// What an upload keeps of each word: of the polynomials of bits, which are scaled up by 2^18, and of the ladders.
inline constexpr unsigned bit_word_bits = 48;
inline constexpr unsigned rung_word_bits = 32;
/// The masks of an upload under a public key keep so many more.
inline constexpr unsigned mask_spare_bits = 8;
/// A product adds to its factor an encryption of zero, times a number of so many bits.
inline constexpr unsigned mark_bits = 20;

/// The variance of an uploaded word before it is rounded to so many bits. It is that under a public key.
constexpr double upload_variance(const RingShape& ring, unsigned bits) {
  return noise_model::public_encryption(ring) + mask_gain(ring.lwe) * rounding_variance(bits + mask_spare_bits, 64);
}

// The *spectrum* of a secret s is |s(x)|^2 at the roots of X^N + 1, over the weight of the heaviest secret. Each value
// is about exponential, with a mean of at most 1. Only a secret that keeps to the next two caps gets the keys of
// ladders.

/// The cap on the mean of a secret's spectrum over the roots that have one value of x^stride. That mean amplifies the
/// product of a white error, the secret and a polynomial in X^stride. A mean of m exponentials passes 1 + sqrt(2y) + y
/// less often than e^(-my).
constexpr double spectrum_cap(std::size_t stride) {
  const double y = 21.0 / static_cast<double>(stride);
  return 1 + sqrt(2 * y) + y;
}

/// The noise of a selector's row, in steps of the trace, once so many steps have split it off. Isolating its group
/// leaves 2, and each of those doubles what it finds and adds its own.
constexpr double split_steps(unsigned splits) { return 3 * exp2(splits) - 1; }

/// The FFT's error in a step is a multiple of the secret, which multiplies it again in a mask row. Where the two meet
/// at one root, that is the spectrum's fourth moment, which counts twice. Each step moves half of the earlier errors to
/// other roots, so it adds one to the mean. The last term is over five deviations from key to key.
constexpr double split_cap(std::size_t degree, unsigned splits) {
  return split_steps(splits) + splits + 2 + (48 + 6 * exp2(splits)) / sqrt(static_cast<double>(degree));
}

/// The variance that one product by a selector adds to a coefficient.
struct SelectorNoise {
  double even = 0;      ///< by the scheme switch, the FFT, and whatever else has light tails
  double rounding = 0;  ///< for each bit of the selector that is set
  double heavy = 0;     ///< by the rows of a bit's selector. It is a sum of `terms` products of two Gaussians
  double word = 0;      ///< in place of that, by those of a whole word's
  double uploaded = 0;  ///< and by the noise of that word's upload, if it stood on all coefficients
  double terms = 0;
  double clear = 0;  ///< in place of them all, if the other factor is clear
  double bias = 0;   ///< no variance: the most by which such a factor is rounded

  [[nodiscard]] constexpr double of_bit() const { return even + rounding + heavy; }
  [[nodiscard]] constexpr double of_word(double bits, std::size_t stride) const {
    return even + spectrum_cap(stride) * (bits * rounding + uploaded / static_cast<double>(stride)) + word;
  }
};

/// `switched` is what the scheme switch adds to a mask row.
constexpr SelectorNoise selector_noise(const RingShape& ring, const GadgetShape& trace, const GadgetShape& gadget,
                                       double switched) {
  const auto degree = static_cast<double>(ring.degree);
  const double step = noise_model::ring_key_switch(ring, ring, trace, true).at_message();
  const double top_row = (upload_variance(ring, bit_word_bits) + rounding_variance(bit_word_bits, 64)) *
                         exp2(2.0 * (bit_place - gadget.base_bits));
  // The upload's own noise stays on two coefficients of a bit's row.
  const double bit_rows = split_cap(ring.degree, exact_log2(bit_group)) * step + 2 * top_row / degree;
  const double energy = degree * digit_energy(gadget, 64);
  const double gain = 1 + mask_gain(ring.lwe);
  return {
      .even = energy * switched + noise_model::gadget_product(ring, gadget, 2, 0).total(),
      .rounding = gain * rounding_variance(gadget.bits(), 64) + exp2(2.0 * mark_bits) * noise_model::fresh(ring.lwe),
      .heavy = energy * gain * bit_rows,
      .word = energy * gain * split_cap(ring.degree, 0) * step,
      .uploaded = energy * gain * top_row,
      // No direction holds more of a row's noise than its constant term, which has under 64 / N of it.
      .terms = gadget.levels * degree / (2 * bit_group),
      // Only the body rows count, and no digit has over three times the mean square.
      .clear = 3 * energy * bit_rows,
      .bias = exp2(-1.0 - gadget.bits())};
}

/// The noise of the selector of a place among `wave_bits`, from a rotation of this variance. Its rows add up 7, 3, 1 or
/// 1 coefficients of the accumulator, N / 8 apart. Their error stays on the constant term, and so is one number a
/// level.
constexpr SelectorNoise wave_noise(const RingShape& ring, const GadgetShape& trace, const GadgetShape& gadget,
                                   double switched, double rotation, unsigned place) {
  const double waves = place + 1 == wave_bits ? 1 : (8U >> place) - 1;
  // Splitting the eight rows multiplies the error of their packing by 8.
  const double constant =
      spectrum_cap(ring.degree / 8) * waves * rotation + 64 * noise_model::trace(ring, trace).at_message();
  const double rest = split_cap(ring.degree, 3) * noise_model::ring_key_switch(ring, ring, trace, true).at_message() *
                      static_cast<double>(ring.degree);
  const double energy = digit_energy(gadget, 64);
  const double gain = 1 + mask_gain(ring.lwe);
  SelectorNoise noise = selector_noise(ring, trace, gadget, switched);
  noise.even += energy * gain * rest;
  noise.heavy = energy * gain * constant;
  noise.terms = gadget.levels;
  noise.clear = 3 * energy * (rest + constant);
  return noise;
}

/// The words of a reply are rounded to a variance that takes 2% of what a rung bears.
constexpr Rounding reply_rounding(const RingShape& ring, const GadgetShape& trace) {
  return {ring, noise_model::trace(ring, trace).at_message() + noise_model::public_encryption(ring), 0x1p-17};
}

}  // namespace tfhepp2::detail
