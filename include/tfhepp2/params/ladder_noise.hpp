#pragma once

// The gadgets and the noise of programs without rotations; docs/noise.md derives them. The gadgets suit any ring of
// 64-bit words that is multiplied by FFT, so no set names them.

#include <cstddef>

#include "tfhepp2/params/list_noise.hpp"

namespace tfhepp2::detail {

using LadderTraceGadget = Gadget<10, 4>;
using LadderSwitchGadget = Gadget<18, 2>;
/// Those of the selectors. A fine one takes half as long again, and bears twelve times the CMUXes.
using LeanGadget = Gadget<8, 2>;
using FineGadget = Gadget<6, 3>;

/// So many bits become selectors together.
inline constexpr std::size_t bit_group = 32;
/// A bit of an upload stands at 2^-24, which is below 1/32 of the last weight of either gadget.
inline constexpr unsigned bit_place = 24;
/// What an upload keeps of each word: of the polynomials of bits, which are scaled up by 2^18, and of the ladders.
inline constexpr unsigned bit_word_bits = 48;
inline constexpr unsigned rung_word_bits = 32;
/// A product adds to its factor an encryption of zero, times a number of so many bits.
inline constexpr unsigned mark_bits = 20;

/// The variance that one product by a selector from an upload adds to a coefficient.
struct SelectorNoise {
  double even = 0;      ///< by the scheme switch and the FFT
  double rounding = 0;  ///< for each bit of the selector that is set
  double heavy = 0;     ///< by the rows of a bit's selector. It is a sum of `terms` products of two Gaussians
  double word = 0;      ///< in place of that, by those of a whole word's
  double terms = 0;
  double clear = 0;  ///< in place of them all, if the other factor is clear
  double bias = 0;   ///< no variance: the most by which such a factor is rounded

  [[nodiscard]] constexpr double of_bit() const { return even + rounding + heavy; }
  /// The bits of a word pick few frequencies of the secret, at least 8, whose mean square is 2.5 times that of all
  /// under one key in 1,000.
  [[nodiscard]] constexpr double of_word(double bits) const { return even + 2.5 * bits * rounding + word; }
};

/// `switched` is what the scheme switch adds to a mask row.
constexpr SelectorNoise selector_noise(const RingShape& ring, const GadgetShape& trace, const GadgetShape& gadget,
                                       double switched) {
  const auto degree = static_cast<double>(ring.degree);
  const double step = noise_model::ring_key_switch(ring, ring, trace, true).at_message();
  const double top_row = (noise_model::fresh(ring.lwe) + rounding_variance(bit_word_bits, 64)) *
                         exp2(2.0 * (bit_place - gadget.base_bits));
  // Isolating a group leaves twice the noise of a step. Each of the five steps that split it doubles what it finds and
  // adds its own. The upload's own noise stays on two coefficients, or for a word on at most 256.
  const double bit_rows = (3 * bit_group - 1) * step + 2 * top_row / degree;
  const double word_rows = 2 * step + 256 * top_row / degree;
  const double energy = degree * digit_energy(gadget, 64);
  const double gain = 1 + mask_gain(ring.lwe);
  // The FFT's error in a step is a multiple of the secret, which multiplies it again in a mask row. The fourth moment
  // of the secret's spectrum, which that depends on, varies from key to key. An eighth more covers both.
  constexpr double again = 1.125;
  return {
      .even = again * energy * switched + noise_model::gadget_product(ring, gadget, 2, 0).total(),
      .rounding = gain * rounding_variance(gadget.bits(), 64) + exp2(2.0 * mark_bits) * noise_model::fresh(ring.lwe),
      .heavy = again * energy * gain * bit_rows,
      .word = 2 * energy * gain * word_rows,
      // No direction holds more of a row's noise than its constant term, which has under 64 / N of it.
      .terms = gadget.levels * degree / (2 * bit_group),
      // Only the body rows count, and no digit has over three times the mean square.
      .clear = 3 * energy * bit_rows,
      .bias = exp2(-1.0 - gadget.bits())};
}

/// The words of a reply are rounded to a variance that takes 2% of what a rung bears.
constexpr Rounding reply_rounding(const RingShape& ring, const GadgetShape& trace) {
  return {ring, noise_model::trace(ring, trace).at_message() + noise_model::public_encryption(ring), 0x1p-17};
}

}  // namespace tfhepp2::detail
