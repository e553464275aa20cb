#pragma once

// The keys with which a server makes selectors: small ones for the bits of an upload, and a large one for digits.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tfhepp2/bootstrap/blind_rotation.hpp"
#include "tfhepp2/core/zero_source.hpp"
#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/keyswitch/scheme_switch.hpp"
#include "tfhepp2/keyswitch/trace.hpp"
#include "tfhepp2/params/cost_model.hpp"
#include "tfhepp2/params/ladder_noise.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// The variance of a block from the bits of an upload. It is four of them at most, scaled from 2^-24 to 2^-5 and up.
constexpr double uploaded_block_variance(const RingShape& ring) {
  return (1 + 4 + 16 + 64) * exp2(2.0 * (bit_place - 5)) *
         (upload_variance(ring, bit_word_bits) + rounding_variance(bit_word_bits, 64));
}

/// Whether a set can answer a request without rotations. The mean of a binary secret would amplify the noise of the
/// selectors, and without a cap no bound would hold for every key.
template <class P>
concept HasLadders =
    HasTrace<P> && takes_integers<P> && std::is_same_v<typename P::Ring::Torus, std::uint64_t> &&
    std::is_same_v<typename RingTraits<typename P::Ring>::Backend, backend::Fft> && P::Ring::rank == 1 &&
    P::Ring::degree >= 256 && ring_shape<typename P::Ring>.lwe.secret.capped &&
    ring_shape<typename P::Ring>.lwe.secret.mean == 0 &&
    uploaded_block_variance(ring_shape<typename P::Ring>) <= square(uploaded_norm) * noise::bootstrap<P>;

template <class Ring>
struct LadderKeys {
  using Trace = TraceKey<Ring, LadderTraceGadget>;
  using Switch = SchemeSwitchKey<Ring, LadderSwitchGadget>;

  static constexpr GadgetShape trace_gadget = RingGadgetTraits<LadderTraceGadget, Ring>::value;
  static constexpr Rounding rounding = reply_rounding(ring_shape<Ring>, trace_gadget);

  template <class G>
  static constexpr SelectorNoise noise_of = selector_noise(
      ring_shape<Ring>, trace_gadget, RingGadgetTraits<G, Ring>::value, noise::scheme_switch<Ring, LadderSwitchGadget>);

  /// Fresh noise stays within 16 deviations but for a chance of 2^-189.
  static constexpr LadderModel model(double log2_limit) {
    return {.is_present = true,
            .lean = noise_of<LeanGadget>,
            .fine = noise_of<FineGadget>,
            .fresh_bias = exp2(-1.0 - rung_word_bits) + 16 * sqrt(upload_variance(ring_shape<Ring>, rung_word_bits)),
            .reply = rounding.variance,
            .log2_limit = log2_limit};
  }

  struct Seeded {
    typename Trace::Seeded trace;
    typename Switch::Seeded mask_rows;
    SeededZeros<Ring> zero;

    static Seeded generate(const TrlweKey<Ring>& key, Random& random, Workspace& workspace) {
      return {Trace::Seeded::generate(key, random, workspace), Switch::Seeded::generate(key, random, workspace),
              SeededZeros<Ring>::generate(key, Entropy::draw(random))};
    }
  };

  Trace trace;
  Switch mask_rows;
  Trlwe<Ring> zero;
  Trlwe<Ring> blank;  ///< its words are zero

  LadderKeys(const Seeded& seeded, Workspace& workspace, Simd simd)
      : trace(seeded.trace, workspace, simd), mask_rows(seeded.mask_rows, workspace, simd) {
    seeded.zero.expand_row(zero.words(), 0);
  }
};

/// The set of the quiet rotation.
template <class P>
struct QuietSet : P {
  using RotationGadget = QuietGadget;
};

/// What a rotation by even steps adds to its input.
template <class P>
inline constexpr double quiet_switches = noise::budget<P>.key_switch + 4 * noise::budget<P>.modulus_switch;

/// Whether a set has such a rotation. Its input is eight times a clean block plus twice another, with a margin of 1/32.
template <class P>
concept HasQuiet = HasLadders<P> && rotation_shape<P>.extension == 1 && rotation_shape<P>.theta == 0 &&
                   noise_model::log2_failure(square(8 + 2) * noise::heavy_budget<P>.output() + quiet_switches<P>,
                                             1.0 / 32) <= log2_table_limit(log2_failure<P>);

template <HasLadders P>
constexpr LadderModel ladder_model() {
  using Ring = typename P::Ring;
  LadderModel model = LadderKeys<Ring>::model(log2_table_limit(log2_failure<P>));
  // The steps are priced in rotations of `params::FastIntegers`, which `cost_model` puts at 1.5 us for each
  // coefficient.
  model.price = std::min(1.5e-6 * Ring::degree / cost_model::of<P>.batch_time, 1.0);
  if constexpr (HasQuiet<P>) {
    for (unsigned place = 0; place < wave_bits; ++place) {
      model.of_digits[place] =
          wave_noise(ring_shape<Ring>, LadderKeys<Ring>::trace_gadget, RingGadgetTraits<LeanGadget, Ring>::value,
                     noise::scheme_switch<Ring, LadderSwitchGadget>, noise::blind_rotation<QuietSet<P>>, place);
    }
    model.quiet_price = cost_model::of<QuietSet<P>>.batch_time / cost_model::of<P>.batch_time;
    model.quiet_switches = quiet_switches<P>;
  }
  return model;
}

}  // namespace tfhepp2::detail
