#pragma once

// The circuit bootstrap, from an LWE sample to a TRGSW that can drive CMUXes (Chillotti, Gama, Georgieva and
// Izabachene). Bootstraps give the bit at each weight of the set's `CircuitGadget`. The set's `EmbeddingKey` makes the
// body rows of them, and its `MaskRowKey` the mask rows.
//
// With a `RingSwitchGadget` those are the public and the private key switch of the original. With a `TraceGadget` and a
// `SchemeSwitchGadget` this is the refined circuit bootstrap of Wang et al. (ePrint 2024/1318), whose keys are a
// thousand times smaller.

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/bootstrap/many_lut.hpp"
#include "tfhepp2/keyswitch/embedding.hpp"
#include "tfhepp2/keyswitch/private_key_switch.hpp"
#include "tfhepp2/keyswitch/scheme_switch.hpp"

namespace tfhepp2 {
namespace detail {

template <class P>
concept SwitchesSchemes = requires { typename P::SchemeSwitchGadget; };

template <class P>
constexpr auto mask_row_key() {
  using Ring = typename P::Ring;
  if constexpr (SwitchesSchemes<P>) {
    return std::type_identity<SchemeSwitchKey<Ring, typename P::SchemeSwitchGadget>>{};
  } else {
    static_assert(
        requires { typename P::RingSwitchGadget; },
        "a circuit bootstrap needs a SchemeSwitchGadget or a RingSwitchGadget in its set");
    return std::type_identity<PrivateKeySwitchKey<Extracted<Ring>, Ring, typename P::RingSwitchGadget, Ring::rank>>{};
  }
}

template <class P, TableLayout Layout, unsigned Bits>
using CircuitTables = ManyLut<typename P::Ring, Bits, P::CircuitGadget::levels, Layout>;

struct LowestBit {
  bool operator()(std::size_t /*item*/, unsigned m) const { return m % 2 == 1; }
};

}  // namespace detail

/// A `SchemeSwitchKey` if the set has a `SchemeSwitchGadget`, and otherwise a `PrivateKeySwitchKey` with its
/// `RingSwitchGadget`. Either is built from `MaskRowKey<P>::Seeded::generate(ring_key, random, workspace)`.
template <class P>
using MaskRowKey = typename decltype(detail::mask_row_key<P>())::type;

/// The output of a circuit bootstrap, and the form of it that drives CMUXes.
template <class P>
using Selector = Trgsw<typename P::Ring, typename P::CircuitGadget>;
template <class P>
using FourierSelector = FourierTrgsw<typename P::Ring, typename P::CircuitGadget>;

namespace noise {

/// The variance of a selector, as the mean over its rows and coefficients.
template <class P>
inline constexpr double circuit_bootstrap = [] {
  using Ring = typename P::Ring;
  constexpr RingShape ring = ring_shape<Ring>;
  constexpr noise_model::RingNoise body = EmbeddingKey<P>::added_noise.with_spike(blind_rotation<P>);
  double mask = 0;
  if constexpr (detail::SwitchesSchemes<P>) {
    mask = noise_model::times_secret(ring, body) + scheme_switch<Ring, typename P::SchemeSwitchGadget>;
    if constexpr (detail::HasTrace<P>) mask += EmbeddingKey<P>::excess_times_secret;
  } else {
    const double square = detail::coefficient_square(ring.lwe);
    mask = square * blind_rotation<P> +
           private_key_switch<Extracted<Ring>, Ring, typename P::RingSwitchGadget>(detail::sqrt(square));
  }
  return (body.mean(Ring::degree) + Ring::rank * mask) / (Ring::rank + 1);
}();

/// What a CMUX between encrypted operands adds, under a selector whose bit has the mean `ones`.
template <class P>
constexpr noise_model::Terms selected_cmux(double ones = 1) {
  using Ring = typename P::Ring;
  return noise_model::external_product(ring_shape<Ring>,
                                       detail::RingGadgetTraits<typename P::CircuitGadget, Ring>::value, ones,
                                       circuit_bootstrap<P>, Compensation::none);
}

/// log2 of the probability that the noise of `depth` CMUXes under distinct selectors, with `other` variance beside it,
/// passes `margin`. A selector's noise comes mostly from one number per level, so this sum has heavy tails.
template <class P>
constexpr double log2_cmux_failure(double depth, double other, double margin) {
  const noise_model::Terms cmux = selected_cmux<P>();
  return noise_model::log2_failure(other + depth * (cmux.total() - cmux.key), depth * cmux.key,
                                   depth * P::CircuitGadget::levels, margin);
}

/// For a bit that was selected by `depth` CMUXes and is then the input of another circuit bootstrap.
template <class P, TableLayout Layout = TableLayout::interleaved, unsigned Bits = 1>
constexpr double log2_circuit_failure(double depth) {
  using Tables = detail::CircuitTables<P, Layout, Bits>;
  return log2_cmux_failure<P>(depth, switches<P, Tables::theta>, Tables::margin);
}

}  // namespace noise

namespace detail {

template <class P, class G = typename P::CircuitGadget>
inline constexpr bool selects_a_bit = [] {
  static_assert(
      G::base_bits * G::levels < Arithmetic<typename P::Ring::Torus>::modulus_bits &&
          has_precision(noise::selected_cmux<P>().total(), padded_margin(1)),
      "the circuit bootstrap lacks the precision on this set: one CMUX under its output would lose a bit. Take "
      "a quieter rotation, finer gadgets or a wider torus");
  return true;
}();

/// `circuit_bootstrap`, for callers that judge the failure rate of their whole use of it.
template <TableLayout Layout, unsigned Bits, class P, class Function = LowestBit>
void make_selectors(Batch<Selector<P>> out, const RotationKey<P>& key, const EmbeddingKey<P>& embedding,
                    const MaskRowKey<P>& mask_rows, Batch<const InputTlwe<P>> in, Workspace& workspace,
                    const Function& function = {}) {
  using Ring = typename P::Ring;
  using Torus = typename Ring::Torus;
  using G = typename P::CircuitGadget;
  static_assert(selects_a_bit<P>);
  require_matching("circuit_bootstrap", out, in);
  for_each_rotation_run(in.size(), workspace, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto levels = own.borrow<OutputTlwe<P>>(size * G::levels);
    const auto body_rows = own.borrow<Trlwe<Ring>>(levels.size());
    const auto rows = own.borrow<Trlwe<Ring>>(levels.size());
    const auto half_weight = [](std::size_t level) -> Torus { return gadget_weight<G, Torus>(level) / 2; };
    const auto entry = [&](std::size_t i, std::size_t level, unsigned m) {
      return function(first + i, m) ? half_weight(level) : Arithmetic<Torus>::negate(half_weight(level));
    };
    evaluate_tables<CircuitTables<P, Layout, Bits>>(levels, key, in.subspan(first, size), entry, own);
    for (std::size_t i = 0; i < levels.size(); ++i) levels[i].add_to_phase(half_weight(i % G::levels));

    const auto store = [&](std::span<const Trlwe<Ring>> from, std::size_t u) {
      for (std::size_t i = 0; i < from.size(); ++i) {
        std::copy_n(from[i].words().data(), Trlwe<Ring>::word_count,
                    out[first + i / G::levels].row(u * G::levels + i % G::levels).data());
      }
    };
    key_switch(body_rows, embedding, levels, own);
    store(body_rows, Ring::rank);
    for (std::size_t u = 0; u < Ring::rank; ++u) {
      if constexpr (SwitchesSchemes<P>) {
        scheme_switch(rows, mask_rows, u, body_rows, own);
      } else {
        private_key_switch(rows, mask_rows, u, levels, own);
      }
      store(rows, u);
    }
  });
}

}  // namespace detail

/// `out[i]` encrypts the bit `function(i, m)`, m being the message of `in[i]` of `Bits` bits; by default, its lowest
/// bit. With `Bits = 0` there is no padding bit either, and the phases 0 and 1/2 give 0 and 1.
/// The rows have the variance `noise::circuit_bootstrap<P>`. Throws `SizeError` if the lengths differ.
template <TableLayout Layout = TableLayout::interleaved, unsigned Bits = 1, class P, class Function = detail::LowestBit>
void circuit_bootstrap(detail::Batch<Selector<P>> out, const RotationKey<P>& key, const EmbeddingKey<P>& embedding,
                       const MaskRowKey<P>& mask_rows, detail::Batch<const detail::InputTlwe<P>> in,
                       Workspace& workspace, const Function& function = {}) {
  static_assert(detail::allows_failure<P>(noise::log2_circuit_failure<P, Layout, Bits>(1)),
                "the circuit bootstrap fails more often than 2^-64 on this set. Take fewer bits, a quieter rotation or "
                "finer gadgets. A set for experiments can say allow_high_failure");
  detail::make_selectors<Layout, Bits>(out, key, embedding, mask_rows, in, workspace, function);
}

}  // namespace tfhepp2
