#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/keyswitch/digit_table.hpp"
#include "tfhepp2/keyswitch/through_ring.hpp"
#include "tfhepp2/params/ring_noise.hpp"

namespace tfhepp2 {
namespace detail {

/// Samples modulo a prime are switched as the nearest points of the 64-bit torus, which the gadget then rounds.
template <class P>
struct OnTorus : P {
  using Torus = std::uint64_t;
};

}  // namespace detail

/// The stored form of a key that switches LWE samples from `From` to `To`: an LWE struct, whose word may be narrower,
/// or a ring. Row `i * G::levels + j` encrypts s_i B^-(j+1) under the output key, s being the input key. With
/// `KeyRows::per_value`, each such row is followed by its multiples up to B/2. For `KeyRows::through_ring`, see
/// through_ring.hpp.
template <class From, class To, class G>
class SeededKeySwitchKey : public detail::DigitRows<From, To, G>::template Seeded<From::dimension> {
  using Rows = detail::DigitRows<From, To, G>;
  using Base = typename Rows::template Seeded<From::dimension>;

 public:
  using Base::Base;

  /// Adopts a key from elsewhere: its rows in the order above, each as its mask and then its body. The caller vouches
  /// for their noise. Throws `SizeError` on another length.
  static SeededKeySwitchKey from_words(std::span<const typename To::Torus> words) {
    static_assert(Rows::tiled,
                  "a key from elsewhere has one row for each level, in words of up to 64 bits, and is not compressed");
    return Base::template adopt<SeededKeySwitchKey>(words);
  }

  static SeededKeySwitchKey generate(const TlweKey<From>& from, const detail::SecretOf<To>& to, Random& random,
                                     Workspace& workspace) {
    using A = detail::Arithmetic<typename To::Torus>;
    const auto entropy = detail::Entropy::draw(random);
    SeededKeySwitchKey key(entropy.mask);
    detail::encrypt_rows<To>(key, to, entropy, workspace, [&] {
      return [&](auto plain, std::size_t row) {
        const auto secret = A::from_integer(from.coefficients()[row / Rows::per_word]);
        plain[detail::mask_size<To>] = A::multiply(secret, Rows::weight(row));
      };
    });
    return key;
  }

  /// From a ring's extracted key back to that ring.
  static SeededKeySwitchKey generate(const detail::SecretOf<To>& key, Random& random, Workspace& workspace)
    requires detail::IsRing<To>
  {
    return generate(key.extracted(), key, random, workspace);
  }
};

template <class From, class To, class G>
struct detail::Serializer<SeededKeySwitchKey<From, To, G>>
    : SeededSerializer<SeededKeySwitchKey<From, To, G>, ObjectType::key_switch_key, From, To, G> {};

/// A key-switching key, ready for one SIMD path. Immutable, so threads may share it.
template <class From, class To, class G>
class KeySwitchKey {
  using Table = detail::DigitTable<From, To, G, From::dimension>;
  using Out = detail::SampleOf<To>;
  static constexpr auto terms = noise_model::key_switch(lwe_shape<From>, detail::key_shape<To>(),
                                                        detail::DigitRows<From, To, G>::gadget, Compensation::mean);

 public:
  using Seeded = SeededKeySwitchKey<From, To, G>;
  static constexpr std::size_t memory_bytes = Table::memory_bytes;
  /// What a switch to a ring adds.
  static constexpr noise_model::RingNoise added_noise{.white = terms.key, .spike = terms.rounding + terms.arithmetic};

  KeySwitchKey(const SeededKeySwitchKey<From, To, G>& seeded, Workspace& workspace, Simd simd = default_simd())
      : table_(seeded, 0, workspace, simd) {}

  [[nodiscard]] Simd simd() const { return table_.simd(); }

  /// Moves each `in[i]` to the output key; in a ring, to the constant term. Runs over the workspace's threads, with one
  /// pass over the key for many samples, and adds `noise::key_switch<From, To, G, compensation>` variance.
  /// `out` may be `in` where the types allow it. Throws `SizeError` if they differ in length or overlap at an offset.
  friend void key_switch(detail::Batch<Out> out, const KeySwitchKey& key, detail::Batch<const Tlwe<From>> in,
                         Workspace& workspace, Compensation compensation = Compensation::mean) {
    key.apply(out, in, workspace, compensation);
  }

 private:
  void apply(std::span<Out> out, std::span<const Tlwe<From>> in, Workspace& workspace, Compensation compensation) const;

  Table table_;
};

template <class From, class To, class G>
void KeySwitchKey<From, To, G>::apply(std::span<Out> out, std::span<const Tlwe<From>> in, Workspace& workspace,
                                      Compensation compensation) const {
  if constexpr (detail::IsModular<typename From::Torus>) {
    const auto lifted = workspace.borrow<Tlwe<detail::OnTorus<From>>>(in.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      std::transform(in[i].words().begin(), in[i].words().end(), lifted[i].words().begin(),
                     detail::Arithmetic<typename From::Torus>::to_word);
    }
    detail::switch_by_table<G, To, Table, detail::OnTorus<From>>(out, table_, lifted, 1, workspace, compensation);
  } else {
    detail::switch_by_table<G, To>(out, table_, in, 1, workspace, compensation);
  }
}

}  // namespace tfhepp2
