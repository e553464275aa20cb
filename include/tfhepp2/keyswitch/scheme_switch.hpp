#pragma once

#include <algorithm>
#include <cstddef>

#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/params/ring_noise.hpp"

namespace tfhepp2 {

namespace noise {

/// The mean variance that a scheme switch adds to `noise_model::times_secret` of its input's.
template <class Ring, class G>
inline constexpr double scheme_switch = [] {
  constexpr RingShape ring = ring_shape<Ring>;
  constexpr GadgetShape gadget = detail::RingGadgetTraits<G, Ring>::value;
  const double norms =
      detail::secret_product_norm(ring, true) + (Ring::rank - 1) * detail::secret_product_norm(ring, false);
  return noise_model::gadget_product(ring, gadget, Ring::rank, noise_model::fresh(ring.lwe)).total() +
         norms * detail::rounding_variance(gadget.bits(), ring.lwe.modulus_bits);
}();

}  // namespace noise

/// A scheme-switching key, expanded for one SIMD path. It turns the body rows of a TRGSW into its mask rows.
template <class Ring, class G>
class SchemeSwitchKey : public detail::MatrixKey<Ring, G, Ring::rank, Ring::rank> {
 public:
  /// The stored form of the key that multiplies a phase by -S_u. TRLev `u * k + v` encrypts S_u S_v.
  class Seeded : public detail::SeededTrlevs<Seeded, Ring, G, Ring::rank * Ring::rank> {
   public:
    using Seeded::SeededTrlevs::SeededTrlevs;
    using SavedAs = detail::SeededSerializer<Seeded, detail::ObjectType::scheme_switch_key, Ring, G>;

    static Seeded generate(const TrlweKey<Ring>& key, Random& random, Workspace& workspace) {
      return Seeded::encrypt(key, random, workspace, [&](auto message, std::size_t index) {
        detail::negate_secret(message, key, index % Ring::rank);
        return index / Ring::rank;
      });
    }
  };

  SchemeSwitchKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : SchemeSwitchKey::MatrixKey(seeded, workspace, simd) {}

  /// Multiplies each phase by -S_u. `out` may be `in`. Throws `RangeError` unless `u` is below the rank, and
  /// `SizeError` if the spans differ in length or overlap at an offset.
  friend void scheme_switch(detail::Batch<Trlwe<Ring>> out, const SchemeSwitchKey& key, std::size_t u,
                            detail::Batch<const Trlwe<Ring>> in, Workspace& workspace) {
    detail::require_matching("scheme_switch", out, in);
    detail::require_index("scheme_switch: mask", u, Ring::rank);
    detail::for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      const auto copy = own.borrow<Trlwe<Ring>>();
      copy[0] = in[i];
      out[i].set_zero();
      // The body needs no key: as mask u, it is multiplied by -S_u.
      std::copy_n(copy[0].body().data(), Ring::degree, out[i].mask().data() + u * Ring::degree);
      add_key_product(out[i].words().data(), key, u, copy[0].mask().data(), own);
    });
  }
};

}  // namespace tfhepp2
