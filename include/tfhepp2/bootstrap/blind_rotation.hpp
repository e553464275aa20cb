#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/bootstrap/ap.hpp"
#include "tfhepp2/bootstrap/blockwise.hpp"
#include "tfhepp2/bootstrap/ginx.hpp"
#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/bootstrap/unfolded.hpp"
#include "tfhepp2/core/fourier.hpp"
#include "tfhepp2/core/seeded_rows.hpp"
#include "tfhepp2/core/serializers.hpp"

namespace tfhepp2 {
namespace detail {

template <class P>
using StrategyOf = RotationStrategy<typename RotationTraits<P>::Strategy, P>;

template <class P>
inline constexpr std::size_t trgsw_rows = (rotation_shape<P>.ring.rank() + 1) * rotation_shape<P>.gadget.levels;

}  // namespace detail

/// The stored form of a blind rotation's key: the rows of its TRGSW samples, one sample after the other.
template <class P>
class SeededRotationKey
    : public detail::SeededRows<typename P::Ring::Torus, detail::RotationTraits<P>::key_count * detail::trgsw_rows<P>,
                                P::Ring::rank * P::Ring::degree, P::Ring::degree> {
  using Ring = typename P::Ring;

 public:
  using SeededRotationKey::SeededRows::SeededRows;

  /// Adopts a key from elsewhere: its TRGSW samples, each in the order of `Trgsw::words()`. For the default rotation,
  /// sample i encrypts bit i of the LWE secret. The caller vouches for their noise. Such a key keeps its masks, and so
  /// is k + 1 times as large. Throws `SizeError` on another length.
  static SeededRotationKey from_words(std::span<const typename Ring::Torus> words) {
    return SeededRotationKey::template adopt<SeededRotationKey>(words);
  }

  static SeededRotationKey generate(const TlweKey<typename P::Lwe>& lwe_key, const TrlweKey<Ring>& ring_key,
                                    Random& random, Workspace& workspace) {
    constexpr std::size_t rows = detail::trgsw_rows<P>;
    const auto entropy = detail::Entropy::draw(random);
    SeededRotationKey key(entropy.mask);
    detail::encrypt_rows<Ring>(key, ring_key, entropy, workspace, [&] {
      return [&, message = detail::SecretBuffer<std::int32_t>(Ring::degree)](auto plain, std::size_t row) mutable {
        std::fill_n(message.data(), Ring::degree, 0);
        detail::StrategyOf<P>::key_message(message.span(), row / rows, lwe_key);
        detail::add_gadget_row<Ring, typename P::RotationGadget>(plain, message.span(), row % rows);
      };
    });
    return key;
  }
};

template <class P>
struct detail::Serializer<SeededRotationKey<P>> : SeededSerializer<SeededRotationKey<P>, ObjectType::rotation_key, P> {
};

/// A blind rotation's key, expanded for one SIMD path. Immutable, so threads may share it.
template <class P>
class RotationKey {
  using Ring = typename P::Ring;
  using Torus = typename Ring::Torus;
  using Sample = FourierTrgsw<Ring, typename P::RotationGadget>;
  static constexpr std::size_t count = detail::RotationTraits<P>::key_count;

 public:
  using Seeded = SeededRotationKey<P>;
  static constexpr std::size_t memory_bytes = count * Sample::memory_bytes;

  RotationKey(const SeededRotationKey<P>& seeded, Workspace& workspace, Simd simd = default_simd())
      : samples_(Sample::transform_all(count, simd, workspace, [&](auto words, std::size_t sample, std::size_t row) {
          seeded.expand_row(words, sample * detail::trgsw_rows<P> + row);
        })) {
    if constexpr (TorusWord<Torus>) {
      constexpr GadgetShape gadget = rotation_shape<P>.gadget;
      for (std::size_t i = 0; i < zeros_.size(); ++i) {
        seeded.expand_row(zeros_[i].words(), i * gadget.levels);
        for (Torus& word : zeros_[i].words()) word <<= gadget.base_bits;
      }
    }
  }

  [[nodiscard]] std::span<const Sample> samples() const { return *samples_; }
  [[nodiscard]] Simd simd() const { return samples()[0].simd(); }

  /// Gives an accumulator uniform words before its rotation, as the noise model assumes of every step.
  ///
  /// The digits of a clear table change slowly, and so does a secret with a mean. The FFT's error in a mask is
  /// multiplied by both, so a first step on such digits would add as much as tens of steps, and the same in every
  /// rotation.
  ///
  /// The top rows of a TRGSW stand at 1 / B, so B times one encrypts zero. Two of those add the variance 2 B^2 sigma^2,
  /// which is under 12 / N of the key's term in one step. Modulo a prime there are no such rows, and no FFT.
  ///
  /// This adds Z_0 + X^h Z_1, for a hash h of the body. So two tables start with independent digits, even on one input.
  void whiten([[maybe_unused]] Trlwe<Ring>& accumulator) const {
    if constexpr (TorusWord<Torus>) {
      std::uint64_t hash = 0;
      for (const Torus word : accumulator.body()) hash = detail::hash_in(hash, detail::rescale<std::uint64_t>(word));
      accumulator += zeros_[0];
      detail::add_rotated<Ring::degree, Torus>(accumulator.words(), zeros_[1].words().data(),
                                               static_cast<std::size_t>(hash % (2 * Ring::degree)), 1);
    }
  }

 private:
  detail::Owned<std::vector<Sample>> samples_;
  std::array<Trlwe<Ring>, 2> zeros_;
};

/// The input of a blind rotation with the parameters P.
template <class P>
using RotationInput = SwitchedTlwe<typename P::Lwe, P::Ring::degree * rotation_shape<P>.extension>;

/// Multiplies each accumulator by X^-phase, the phase being that of its input, over the workspace's threads. For an
/// extended rotation, the phase is divided by the extension and rounded down.
/// Adds `noise::blind_rotation<P>` variance. Throws `SizeError` if the spans differ in length.
template <class P>
void blind_rotate(detail::Batch<Trlwe<typename P::Ring>> accumulators, const RotationKey<P>& key,
                  detail::Batch<const RotationInput<P>> in, Workspace& workspace) {
  detail::require_matching("blind_rotate", accumulators, in);
  workspace.for_each_run(in.size(), detail::rotation_run, [&](std::size_t first, std::size_t size, Workspace& own) {
    for (std::size_t i = first; i < first + size; ++i) {
      multiply_by_monomial(accumulators[i], -std::int64_t{in[i].body() / rotation_shape<P>.extension});
      key.whiten(accumulators[i]);
    }
    detail::StrategyOf<P>::rotate(accumulators.subspan(first, size), key.samples(), in.subspan(first, size), own);
  });
}

}  // namespace tfhepp2
