#pragma once

// The keys that a server key may hold beyond those of a bootstrap.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/bootstrap/circuit_bootstrap.hpp"
#include "tfhepp2/core/zero_source.hpp"
#include "tfhepp2/graph/keys.hpp"
#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/params/list_noise.hpp"
#include "tfhepp2/scheme/ladder_keys.hpp"

namespace tfhepp2::detail {

/// Stands for a key that a set does not have.
struct NoKey {
  using Seeded = NoKey;
};

/// The secrets of a set's `CircuitSet`.
template <class C>
struct CircuitSecrets {
  TlweKey<typename C::Lwe> lwe;
  TrlweKey<typename C::Ring> ring;
};

/// A circuit bootstrap on the `CircuitSet` of P, with the key switches from P and back.
template <class P>
struct CircuitKeys {
  using C = typename P::CircuitSet;
  using Into = KeySwitchKey<ExtractedOf<P>, typename C::Lwe, typename C::KeySwitchGadget>;
  using Back = KeySwitchKey<ExtractedOf<C>, typename P::Lwe, typename P::KeySwitchGadget>;
  static constexpr std::size_t memory_bytes = RotationKey<C>::memory_bytes + EmbeddingKey<C>::memory_bytes +
                                              MaskRowKey<C>::memory_bytes + Into::memory_bytes + Back::memory_bytes;

  static constexpr unsigned theta = CircuitTables<C, TableLayout::interleaved, 0>::theta;
  /// log2 of the probability that a bit of a clean block is misread on its way in, and a digit from so many CMUXes on
  /// its way back. The low bit stands at 1/32 of a turn, so a factor of 16 takes it to 1/2, with a margin of 1/4.
  static constexpr double log2_into_failure =
      noise_model::log2_failure(noise_model::linear(noise::bootstrap<P>, 16) +
                                    noise::key_switch<ExtractedOf<P>, typename C::Lwe, typename C::KeySwitchGadget> +
                                    modulus_switch_variance<C, theta>,
                                0.25);
  static constexpr double back_switches =
      noise::key_switch<ExtractedOf<C>, typename P::Lwe, typename P::KeySwitchGadget> + noise::budget<P>.modulus_switch;
  static constexpr double log2_back_failure(double depth) {
    return noise::log2_cmux_failure<C>(depth, back_switches, padded_margin(2));
  }

  /// The variance of a table's output under the circuit set's ring key. If that is shared, the set's own rotation gives
  /// it.
  static constexpr double entry_variance = SharesRingKey<P> ? noise::bootstrap<P> : noise::blind_rotation<C>;

  /// All of it but `price`, which `model_of` sets, for a key that is so many deviations noisier than the mean.
  static constexpr CircuitModel model(double deviations = heavy_key_deviations) {
    // The ring secret multiplies a CMUX's rounding. It also multiplies the rotation's noise, in a selector's mask rows.
    const double ring = 1 + deviations * weight_deviation(ring_shape<typename C::Ring>.lwe);
    const double rotation = 1 + deviations * noise_model::rotation_deviation(rotation_shape<C>);
    constexpr noise_model::Terms cmux = noise::selected_cmux<C>();
    constexpr double limit = log2_table_limit(log2_failure<P>);
    // Twice one rotation's output has the variance of four.
    constexpr double entry = 4 * entry_variance + EmbeddingKey<C>::added_noise.at_message();
    return {.degree = log2_into_failure <= limit + 1e-6 ? C::Ring::degree : 0,
            .log2_limit = limit,
            .shares_key = SharesRingKey<P>,
            .gaussian = ring * (cmux.total() - cmux.key),
            .product = ring * rotation * cmux.key,
            .levels = C::CircuitGadget::levels,
            .switches = back_switches,
            .packing = entry / cmux.total()};
  }

  struct Seeded {
    SeededRotationKey<C> rotation;
    typename EmbeddingKey<C>::Seeded embedding;
    typename MaskRowKey<C>::Seeded mask_rows;
    typename Into::Seeded into;
    typename Back::Seeded back;

    static Seeded generate(const TlweKey<typename P::Lwe>& lwe, const TrlweKey<typename P::Ring>& ring,
                           const CircuitSecrets<C>& own, Random& random, Workspace& workspace);
  };

  RotationKey<C> rotation;
  EmbeddingKey<C> embedding;
  MaskRowKey<C> mask_rows;
  Into into;
  Back back;

  CircuitKeys(const Seeded& seeded, Workspace& workspace, Simd simd);
};

template <class P>
auto CircuitKeys<P>::Seeded::generate(const TlweKey<typename P::Lwe>& lwe, const TrlweKey<typename P::Ring>& ring,
                                      const CircuitSecrets<C>& own, Random& random, Workspace& workspace) -> Seeded {
  return {SeededRotationKey<C>::generate(own.lwe, own.ring, random, workspace),
          EmbeddingKey<C>::Seeded::generate(own.ring, random, workspace),
          MaskRowKey<C>::Seeded::generate(own.ring, random, workspace),
          Into::Seeded::generate(ring.extracted(), own.lwe, random, workspace),
          Back::Seeded::generate(own.ring.extracted(), lwe, random, workspace)};
}

template <class P>
CircuitKeys<P>::CircuitKeys(const Seeded& seeded, Workspace& workspace, Simd simd)
    : rotation(seeded.rotation, workspace, simd),
      embedding(seeded.embedding, workspace, simd),
      mask_rows(seeded.mask_rows, workspace, simd),
      into(seeded.into, workspace, simd),
      back(seeded.back, workspace, simd) {}

/// The type of the trace key of a set.
template <class P>
struct TraceOf {
  using Key = NoKey;
};
template <HasTrace P>
struct TraceOf<P> {
  using Key = TraceKey<typename P::Ring, typename P::TraceGadget>;
};

/// The types of the keys with which a set makes selectors.
template <class P>
using LadderKeysOf = std::conditional_t<HasLadders<P>, LadderKeys<typename P::Ring>, NoKey>;

template <class P>
using QuietKeyOf = std::conditional_t<HasQuiet<P>, RotationKey<QuietSet<P>>, NoKey>;

/// The ring and the keys of a set's `CircuitSet`. `Loop` leads from a circuit bootstrap's outputs to the next one's
/// inputs.
template <class P>
struct CircuitOf {
  static_assert(checked_circuit_set<P>);
  using Ring = typename P::Ring;
  using Key = NoKey;
  using Loop = NoKey;
  using Zeros = NoKey;
};
template <HasCircuitSet P>
struct CircuitOf<P> {
  using Ring = typename P::CircuitSet::Ring;
  using Key = CircuitKeys<P>;
  using Loop = typename BootstrapKey<typename P::CircuitSet>::KeySwitch;
  using Zeros = ZeroSource<Ring>;
};

/// The stored form of a key that may be absent. It is shared, so that an evaluator can keep it without a copy.
template <class Key>
using SharedSeeded = std::shared_ptr<const typename Key::Seeded>;

template <class Seeded>
std::shared_ptr<const Seeded> shared(Seeded key) {
  return std::make_shared<const Seeded>(std::move(key));
}

template <class P>
struct SeededFurtherKeys {
  SharedSeeded<typename TraceOf<P>::Key> trace;
  SharedSeeded<typename CircuitOf<P>::Key> circuit;
  SharedSeeded<typename CircuitOf<P>::Loop> loop;
  /// The public keys of the two rings, with which results are masked.
  SharedSeeded<ZeroSource<typename P::Ring>> zeros;
  SharedSeeded<typename CircuitOf<P>::Zeros> circuit_zeros;
  SharedSeeded<LadderKeysOf<P>> ladders;
  SharedSeeded<QuietKeyOf<P>> quiet;

  [[nodiscard]] Keys keys() const {
    return (!circuit ? Keys::none : loop ? Keys::aes : Keys::large_tables) | (quiet ? Keys::quiet : Keys::none);
  }
};

}  // namespace tfhepp2::detail
