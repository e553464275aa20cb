#pragma once

// The public functional key switch to a ring, by polynomial products: the map is applied to the masks first, so the
// time does not depend on how many samples are packed.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/keyswitch/public_key_switch.hpp"

namespace tfhepp2 {
namespace detail {

/// How many mask words share the inverse transforms of one product.
inline constexpr std::size_t packing_group = 4;

}  // namespace detail

namespace noise {

/// What a packing adds to a coefficient that holds a message, if `filled` coefficients hold one.
template <class From, class Ring, class G>
constexpr double packing_key_switch(std::size_t filled) {
  constexpr GadgetShape gadget = detail::RingGadgetTraits<G, Ring>::value;
  constexpr RingShape ring = ring_shape<Ring>;
  constexpr auto full = noise_model::gadget_product(ring, gadget, From::dimension, noise_model::fresh(ring.lwe));
  return full.total() * static_cast<double>(filled) / Ring::degree +
         noise_model::key_switch(lwe_shape<From>, ring.lwe, gadget, Compensation::none).rounding;
}

}  // namespace noise

/// A key-switching key to a ring, expanded as TRLevs. Immutable, so threads may share it.
template <class From, class Ring, class G>
class PackingKey : public detail::MatrixKey<Ring, G, detail::packing_group,
                                            detail::divide_up(From::dimension, detail::packing_group)> {
  using Torus = typename Ring::Torus;
  static constexpr std::size_t n = Ring::degree;
  static constexpr std::size_t group = detail::packing_group;

 public:
  using Seeded = SeededKeySwitchKey<From, Ring, G>;

  PackingKey(const SeededKeySwitchKey<From, Ring, G>& seeded, Workspace& workspace, Simd simd = default_simd())
      : PackingKey::MatrixKey(seeded, workspace, simd) {}

  /// As `public_key_switch` with a `KeySwitchKey`, but the noise that it adds does not grow with the size of the
  /// factors.
  friend void public_key_switch(detail::Batch<Trlwe<Ring>> out, const PackingKey& key,
                                detail::Batch<const Tlwe<From>> in, detail::Batch<const PolynomialOf<Ring>> factors,
                                Workspace& workspace) {
    detail::require_map("public_key_switch", out.size(), in.size(), factors.size());
    std::size_t count = 0;
    for (const auto& factor : factors) detail::for_each_term<Ring>(factor, [&](std::size_t, Torus) { ++count; });
    const auto terms = workspace.borrow<Term>(count);
    count = 0;
    for (std::size_t z = 0; z < factors.size(); ++z) {
      detail::for_each_term<Ring>(factors[z],
                                  [&](std::size_t exponent, Torus factor) { terms[count++] = {z, exponent, factor}; });
    }
    key.apply(out, in, terms, workspace);
  }

  /// As `pack` with a `KeySwitchKey`.
  friend void pack(detail::Batch<Trlwe<Ring>> out, const PackingKey& key, detail::Batch<const Tlwe<From>> in,
                   Workspace& workspace) {
    const auto terms = workspace.borrow<Term>(detail::group_size("pack", in.size(), out.size(), n));
    for (std::size_t z = 0; z < terms.size(); ++z) terms[z] = {z, z * n / std::bit_ceil(terms.size()), 1};
    key.apply(out, in, terms, workspace);
  }

 private:
  struct Term {
    std::size_t input, exponent;
    Torus factor;
  };

  void apply(std::span<Trlwe<Ring>> out, std::span<const Tlwe<From>> in, std::span<const Term> terms,
             Workspace& workspace) const {
    workspace.for_each_run(out.size(), 16, [&](std::size_t first, std::size_t size, Workspace& own) {
      const auto map = [&](Torus* to, std::size_t item, std::size_t word) {
        for (const Term& term : terms) {
          const auto& sample = in[item * (in.size() / out.size()) + term.input];
          to[term.exponent] += term.factor * detail::rescale<Torus>(sample.words()[word]);
        }
      };
      const auto words = own.borrow<Torus>(group * n);
      for (std::size_t item = first; item < first + size; ++item) out[item].set_zero();
      for (std::size_t i = 0; i < From::dimension; i += group) {
        for (std::size_t item = first; item < first + size; ++item) {
          std::fill(words.begin(), words.end(), Torus{});
          for (std::size_t j = 0; j < group && i + j < From::dimension; ++j) map(words.data() + j * n, item, i + j);
          add_key_product(out[item].words().data(), *this, i / group, words.data(), own);
        }
      }
      // The result is the map of the bodies, less those products.
      for (std::size_t item = first; item < first + size; ++item) {
        out[item] *= -1;
        map(out[item].body().data(), item, From::dimension);
      }
    });
  }
};

}  // namespace tfhepp2
