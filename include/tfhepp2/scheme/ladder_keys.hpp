#pragma once

// The small keys with which a server turns the bits of an upload into selectors.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tfhepp2/core/zero_source.hpp"
#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/keyswitch/scheme_switch.hpp"
#include "tfhepp2/keyswitch/trace.hpp"
#include "tfhepp2/params/ladder_noise.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// The variance of a block from the bits of an upload. It is four of them at most, scaled from 2^-24 to 2^-5 and up.
constexpr double uploaded_block_variance(const RingShape& ring) {
  return (1 + 4 + 16 + 64) * exp2(2.0 * (bit_place - 5)) *
         (noise_model::fresh(ring.lwe) + rounding_variance(bit_word_bits, 64));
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
            .fresh_bias = exp2(-1.0 - rung_word_bits) + 16 * sqrt(noise_model::fresh(ring_shape<Ring>.lwe)),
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

  LadderKeys(const Seeded& seeded, Workspace& workspace, Simd simd)
      : trace(seeded.trace, workspace, simd), mask_rows(seeded.mask_rows, workspace, simd) {
    seeded.zero.expand_row(zero.words(), 0);
  }
};

}  // namespace tfhepp2::detail
