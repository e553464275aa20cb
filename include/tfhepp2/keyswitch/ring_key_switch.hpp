#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/params/ring_noise.hpp"

namespace tfhepp2 {

namespace noise {

template <class From, class To, class G>
inline constexpr double ring_key_switch =
    noise_model::ring_key_switch(ring_shape<From>, ring_shape<To>, detail::RingGadgetTraits<G, To>::value).at_message();

}  // namespace noise

/// A ring key-switching key, expanded for one SIMD path. Both switches add `noise::ring_key_switch<From, To, G>`
/// variance, and throw `SizeError` if their spans differ in length or overlap at an offset. `out` may be `in`.
template <class From, class To, class G>
class RingKeySwitchKey : public detail::MatrixKey<To, G, From::rank, 1> {
  static_assert(From::degree == To::degree && std::is_same_v<typename From::Torus, typename To::Torus>,
                "a ring key switch needs two rings of one degree and one torus");

 public:
  /// The stored form of a key that switches ring samples from `From` to `To`, which may differ in rank. It is the
  /// TRLevs of -S_u under the output key, S being the input key.
  class Seeded : public detail::SeededTrlevs<Seeded, To, G, From::rank> {
   public:
    using Seeded::SeededTrlevs::SeededTrlevs;
    using SavedAs = detail::SeededSerializer<Seeded, detail::ObjectType::ring_key_switch_key, From, To, G>;

    static Seeded generate(const TrlweKey<From>& from, const TrlweKey<To>& to, Random& random, Workspace& workspace) {
      return Seeded::encrypt(to, random, workspace, [&](auto message, std::size_t u) {
        detail::negate_secret(message, from, u);
        return To::rank;
      });
    }
  };

  RingKeySwitchKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : RingKeySwitchKey::MatrixKey(seeded, workspace, simd) {}

  friend void key_switch(detail::Batch<Trlwe<To>> out, const RingKeySwitchKey& key, detail::Batch<const Trlwe<From>> in,
                         Workspace& workspace) {
    detail::require_matching("key_switch", out, in);
    detail::for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      const auto copy = own.borrow<Trlwe<From>>();
      copy[0] = in[i];
      key.apply(out[i], copy[0], own);
    });
  }

  /// Switches LWE samples by way of the ring, with a key N times smaller than a `KeySwitchKey` (Chen, Dai, Kim and
  /// Song, "Efficient Homomorphic Conversion Between (Ring) LWE Ciphertexts").
  friend void key_switch(detail::Batch<Tlwe<Extracted<To>>> out, const RingKeySwitchKey& key,
                         detail::Batch<const Tlwe<Extracted<From>>> in, Workspace& workspace) {
    detail::require_matching("key_switch", out, in);
    detail::for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      const auto before = own.borrow<Trlwe<From>>();
      const auto after = own.borrow<Trlwe<To>>();
      detail::unextract(before[0], in[i]);
      key.apply(after[0], before[0], own);
      sample_extract(out[i], after[0]);
    });
  }

 private:
  void apply(Trlwe<To>& out, const Trlwe<From>& in, Workspace& workspace) const {
    out.set_zero();
    std::copy(in.body().begin(), in.body().end(), out.body().begin());
    add_key_product(out.words().data(), *this, 0, in.mask().data(), workspace);
  }
};

}  // namespace tfhepp2
