#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/params/ring_noise.hpp"
#include "tfhepp2/poly/substitution.hpp"

namespace tfhepp2 {
namespace detail {

/// Writes -S_u(X^exponent).
template <class Ring>
void substitute_secret(std::span<std::int32_t> out, const TrlweKey<Ring>& key, std::size_t u, std::size_t exponent) {
  constexpr std::size_t n = Ring::degree;
  const auto* secret = key.extracted().coefficients().data() + u * n;
  for (std::size_t i = 0; i < n; ++i) out[i * exponent % n] = i * exponent / n % 2 == 0 ? -secret[i] : secret[i];
}

/// out = in(X^exponent), switched back to the ring's key with matrix `index` of `key`, plus `in` itself if it `adds`.
/// `out` may be `in`.
template <class Ring, class Key>
void switch_image(Trlwe<Ring>& out, const Key& key, std::size_t index, std::size_t exponent, const Trlwe<Ring>& in,
                  bool adds, Workspace& workspace, std::optional<Upcoming> upcoming = {}) {
  using Torus = typename Ring::Torus;
  const auto image = workspace.borrow<Torus>(in.mask().size());
  substitute<Ring::degree, Torus>(image, nullptr, in.mask().data(), exponent, key.simd(), workspace);
  substitute<Ring::degree, Torus>(out.body(), adds ? in.body().data() : nullptr, in.body().data(), exponent, key.simd(),
                                  workspace);
  if (!adds) std::ranges::fill(out.mask(), Torus{});
  if (adds && &out != &in) std::ranges::copy(in.mask(), out.mask().begin());
  add_key_product(out.words().data(), key, index, image.data(), workspace, upcoming);
}

}  // namespace detail

namespace noise {

template <class Ring, class G>
inline constexpr double automorphism =
    noise_model::ring_key_switch(ring_shape<Ring>, ring_shape<Ring>, detail::RingGadgetTraits<G, Ring>::value)
        .at_message();

}  // namespace noise

/// An automorphism key, expanded for one SIMD path.
template <class Ring, class G, std::size_t Exponent>
class AutomorphismKey : public detail::MatrixKey<Ring, G, Ring::rank, 1> {
  static_assert(Exponent % 2 == 1 && Exponent < 2 * Ring::degree,
                "an automorphism's exponent must be odd and below twice the ring degree");

 public:
  /// The stored form of the key for the automorphism X -> X^Exponent: the TRLevs of -S_u(X^Exponent).
  class Seeded : public detail::SeededTrlevs<Seeded, Ring, G, Ring::rank> {
   public:
    using Seeded::SeededTrlevs::SeededTrlevs;
    using SavedAs =
        detail::SeededSerializer<Seeded, detail::ObjectType::automorphism_key, Ring, G, detail::Number<Exponent>>;

    static Seeded generate(const TrlweKey<Ring>& key, Random& random, Workspace& workspace) {
      return Seeded::encrypt(key, random, workspace, [&](auto message, std::size_t u) {
        detail::substitute_secret(message, key, u, Exponent);
        return Ring::rank;
      });
    }
  };

  AutomorphismKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : AutomorphismKey::MatrixKey(seeded, workspace, simd) {}

  /// Turns each phase p(X) into p(X^Exponent), and adds `noise::automorphism<Ring, G>` variance. `out` may be `in`.
  /// Throws `SizeError` if the spans differ in length or overlap at an offset.
  friend void automorphism(detail::Batch<Trlwe<Ring>> out, const AutomorphismKey& key,
                           detail::Batch<const Trlwe<Ring>> in, Workspace& workspace) {
    detail::require_matching("automorphism", out, in);
    detail::for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      detail::switch_image(out[i], key, 0, Exponent, in[i], false, own);
    });
  }
};

}  // namespace tfhepp2
