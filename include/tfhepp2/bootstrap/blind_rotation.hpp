#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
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

template <class P>
concept OwnsKeys = requires { typename StrategyOf<P>::OwnKeys; };

/// The keys that a strategy has beside its TRGSW samples.
template <class Tuple>
struct KeyTuple;

template <class... Keys>
struct KeyTuple<std::tuple<Keys...>> {
  using Expanded = std::tuple<Keys...>;
  using Seeded = std::tuple<typename Keys::Seeded...>;
  static constexpr std::size_t stored_bytes = (std::size_t{0} + ... + Keys::Seeded::stored_bytes);
  static constexpr std::size_t memory_bytes = (std::size_t{0} + ... + Keys::memory_bytes);

  static Seeded read([[maybe_unused]] Reader& reader) { return {read_part<typename Keys::Seeded>(reader)...}; }

  static Expanded expand(const Seeded& seeded, [[maybe_unused]] Workspace& workspace, [[maybe_unused]] Simd simd) {
    return std::apply([&](const auto&... all) { return Expanded{Keys(all, workspace, simd)...}; }, seeded);
  }
};

template <class P>
constexpr auto own_key_tuple() {
  if constexpr (OwnsKeys<P>) {
    return KeyTuple<typename StrategyOf<P>::OwnKeys>{};
  } else {
    return KeyTuple<std::tuple<>>{};
  }
}
template <class P>
using OwnKeysOf = decltype(own_key_tuple<P>());

/// The rows of a rotation key's TRGSW samples, one sample after the other.
template <class P>
using RotationRows = SeededSamples<typename P::Ring, RotationTraits<P>::key_count * trgsw_rows<P>>;

}  // namespace detail

/// The stored form of a blind rotation's key: the rows of its TRGSW samples, and the strategy's own keys.
template <class P>
class SeededRotationKey : public detail::RotationRows<P> {
  using Ring = typename P::Ring;
  using Rows = detail::RotationRows<P>;
  using Own = detail::OwnKeysOf<P>;

 public:
  static constexpr std::size_t stored_bytes = Rows::stored_bytes + Own::stored_bytes;

  /// A key that takes the time of a real one, and encrypts nothing of use.
  explicit SeededRotationKey(const Seed& seed) : Rows(seed), own_(throwaway_keys(seed)) {}

  [[nodiscard]] const typename Own::Seeded& own_keys() const { return own_; }

  /// Adopts a key from elsewhere: its TRGSW samples, each in the order of `Trgsw::words()`. For the default rotation,
  /// sample i encrypts bit i of the LWE secret. The caller vouches for their noise. Such a key keeps its masks, and so
  /// is k + 1 times as large. Throws `SizeError` on another length.
  static SeededRotationKey from_words(std::span<const typename Ring::Torus> words) {
    static_assert(!detail::OwnsKeys<P>, "from_words cannot make the keys that a rotation strategy owns");
    return {Rows::template adopt<Rows>(words), {}};
  }

  static SeededRotationKey generate(const TlweKey<typename P::Lwe>& lwe_key, const TrlweKey<Ring>& ring_key,
                                    Random& random, Workspace& workspace) {
    using Strategy = detail::StrategyOf<P>;
    constexpr std::size_t rows = detail::trgsw_rows<P>;
    const auto entropy = detail::Entropy::draw(random);
    Rows key(entropy.mask);
    detail::encrypt_rows<Ring>(key, ring_key, entropy, workspace, [&] {
      return [&, message = detail::SecretBuffer<std::int32_t>(Ring::degree)](auto plain, std::size_t row) mutable {
        std::fill_n(message.data(), Ring::degree, 0);
        if constexpr (requires { Strategy::key_message(message.span(), row, lwe_key, ring_key); }) {
          Strategy::key_message(message.span(), row / rows, lwe_key, ring_key);
        } else {
          Strategy::key_message(message.span(), row / rows, lwe_key);
        }
        detail::add_gadget_row<Ring, typename P::RotationGadget>(plain, message.span(), row % rows);
      };
    });
    if constexpr (detail::OwnsKeys<P>) {
      return {std::move(key), Strategy::generate_own_keys(lwe_key, ring_key, random, workspace)};
    } else {
      return {std::move(key), {}};
    }
  }

 private:
  friend detail::Serializer<SeededRotationKey>;

  SeededRotationKey(Rows rows, typename Own::Seeded own) : Rows(std::move(rows)), own_(std::move(own)) {}

  static typename Own::Seeded throwaway_keys([[maybe_unused]] const Seed& seed) {
    if constexpr (detail::OwnsKeys<P>) {
      Random random(seed);
      Workspace workspace;
      const auto lwe_key = TlweKey<typename P::Lwe>::generate(random);
      return detail::StrategyOf<P>::generate_own_keys(lwe_key, TrlweKey<Ring>::generate(random), random, workspace);
    } else {
      return {};
    }
  }

  typename Own::Seeded own_;
};

template <class P>
struct detail::Serializer<SeededRotationKey<P>> : SeededSerializer<RotationRows<P>, ObjectType::rotation_key, P> {
  static void write(Writer& writer, const SeededRotationKey<P>& key) {
    Serializer::SeededSerializer::write(writer, key);
    std::apply([&](const auto&... all) { (write_part(writer, all), ...); }, key.own_);
  }
  static SeededRotationKey<P> read(Reader& reader) {
    return {Serializer::SeededSerializer::read(reader), OwnKeysOf<P>::read(reader)};
  }
};

/// A blind rotation's key, expanded for one SIMD path. Immutable, so threads may share it.
template <class P>
class RotationKey {
  using Ring = typename P::Ring;
  using Torus = typename Ring::Torus;
  using Sample = FourierTrgsw<Ring, typename P::RotationGadget>;
  using Own = detail::OwnKeysOf<P>;
  static constexpr std::size_t count = detail::RotationTraits<P>::key_count;

 public:
  using Seeded = SeededRotationKey<P>;
  static constexpr std::size_t memory_bytes = count * Sample::memory_bytes + Own::memory_bytes;

  RotationKey(const SeededRotationKey<P>& seeded, Workspace& workspace, Simd simd = default_simd())
      : samples_(Sample::transform_all(count, simd, workspace,
                                       [&](auto words, std::size_t sample, std::size_t row) {
                                         seeded.expand_row(words, sample * detail::trgsw_rows<P> + row);
                                       })),
        own_(Own::expand(seeded.own_keys(), workspace, simd)) {
    if constexpr (TorusWord<Torus>) {
      constexpr GadgetShape gadget = rotation_shape<P>.gadget;
      for (std::size_t i = 0; i < zeros_.size(); ++i) {
        seeded.expand_row(zeros_[i].words(), i * gadget.levels);
        for (Torus& word : zeros_[i].words()) word <<= gadget.base_bits;
      }
    }
  }

  [[nodiscard]] std::span<const Sample> samples() const { return *samples_; }
  [[nodiscard]] const typename Own::Expanded& own_keys() const { return own_; }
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
  typename Own::Expanded own_;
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
  detail::for_each_rotation_run(in.size(), workspace, [&](std::size_t first, std::size_t size, Workspace& own) {
    for (std::size_t i = first; i < first + size; ++i) {
      multiply_by_monomial(accumulators[i], -std::int64_t{in[i].body() / rotation_shape<P>.extension});
      key.whiten(accumulators[i]);
    }
    const auto run = accumulators.subspan(first, size);
    if constexpr (detail::OwnsKeys<P>) {
      detail::StrategyOf<P>::rotate(run, key.samples(), key.own_keys(), in.subspan(first, size), own);
    } else {
      detail::StrategyOf<P>::rotate(run, key.samples(), in.subspan(first, size), own);
    }
  });
}

}  // namespace tfhepp2
