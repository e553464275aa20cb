#pragma once

// The full TRGSW bootstrap (Guimaraes, Borin and Aranha, "MOSFHET"): every row of the gadget matrix is rotated, which
// gives a TRGSW of X^-phase. One external product then applies it to any table, clear or encrypted.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/bootstrap/variant_noise.hpp"
#include "tfhepp2/core/external_product.hpp"

namespace tfhepp2 {

namespace noise {

/// What applying such a TRGSW, of the gadget G, adds to an encrypted table's variance. A clear table gets less.
template <class P, class G>
inline constexpr double trgsw_lookup =
    noise_model::external_product(ring_shape<typename P::Ring>, detail::RingGadgetTraits<G, typename P::Ring>::value, 1,
                                  blind_rotation<P>, Compensation::none)
        .total();

}  // namespace noise

namespace detail {

/// log2 of the probability that noise of this variance passes `margin`, if it includes that of so many TRGSW lookups.
/// The rows' smooth noise has about two degrees of freedom each, so its share of a lookup is a short sum of products.
template <class P, class G>
constexpr double log2_lookups_failure(double variance, double lookups, double margin) {
  if (lookups == 0 || noise::blind_rotation<P> == 0) return noise_model::log2_failure(variance, margin);
  const double products = lookups * noise::trgsw_lookup<P, G> * noise::accumulator<P>.smooth / noise::blind_rotation<P>;
  return noise_model::log2_failure(std::max(variance - products, 0.0), products,
                                   lookups * 2 * Trgsw<typename P::Ring, G>::row_count, margin);
}

/// `trgsw_bootstrap`, for callers that judge the failure rate of their whole use of it.
template <class G, class P>
void rotate_gadget(std::span<Trgsw<typename P::Ring, G>> out, const RotationKey<P>& key,
                   std::span<const InputTlwe<P>> in, Workspace& workspace) {
  using Ring = typename P::Ring;
  constexpr std::size_t rows = Trgsw<Ring, G>::row_count;
  const auto load = [](Trlwe<Ring>& accumulator, std::size_t i) {
    accumulator.set_zero();
    add_gadget_row<Ring, G>(accumulator.words(), std::array{1}, i % rows);
  };
  const auto finish = [&](std::size_t i, const Trlwe<Ring>& accumulator) {
    std::copy(accumulator.words().begin(), accumulator.words().end(), out[i / rows].row(i % rows).begin());
  };
  rotate_each(key, in.size() * rows, each_of(in, rows), load, finish, workspace);
}

}  // namespace detail

namespace noise {

/// For tables of the set's own width, by default with its `TrgswGadget`.
template <class P, class G = typename P::TrgswGadget>
inline constexpr double log2_trgsw_failure = detail::log2_lookups_failure<P, G>(
    trgsw_lookup<P, G> + fresh<typename P::Ring> + switches<P>, 1, detail::padded_margin(detail::message_bits<P>()));

}  // namespace noise

/// `out[i]` encrypts the monomial that a bootstrap of `in[i]` would multiply its table by. Each row takes one rotation,
/// and has the variance `noise::blind_rotation<P>`. Throws `SizeError` if the lengths differ.
template <class G, class P>
void trgsw_bootstrap(detail::Batch<Trgsw<typename P::Ring, G>> out, const RotationKey<P>& key,
                     detail::Batch<const detail::InputTlwe<P>> in, Workspace& workspace) {
  constexpr double margin = detail::padded_margin(detail::message_bits<P>());
  // The rate that `has_precision` asks for, but with the heavier tails of a lookup.
  static_assert(detail::log2_lookups_failure<P, G>(noise::trgsw_lookup<P, G>, 1, margin) <= detail::log2(1e-4),
                "the TRGSW bootstrap lacks the precision on this set: its output could not select from a table of the "
                "set's width. Take fewer bits, a quieter rotation, another gadget or a wider torus");
  static_assert(detail::allows_failure<P>(noise::log2_trgsw_failure<P, G>),
                "the TRGSW bootstrap fails more often than 2^-64 on this set. Take fewer bits, a quieter rotation or "
                "another gadget. A set for experiments can say allow_high_failure");
  detail::require_matching("trgsw_bootstrap", out, in);
  detail::rotate_gadget<G, P>(out, key, in, workspace);
}

/// `out[j]` gets the entry of table j that `monomial`, an output of `trgsw_bootstrap`, selects. `tables` is as for
/// `functional_bootstrap`, with one for each output. Adds `noise::trgsw_lookup<P, G>` variance.
template <class Ring, class G, class Tables>
void trgsw_lookup(detail::Batch<Tlwe<Extracted<Ring>>> out, const FourierTrgsw<Ring, G>& monomial, const Tables& tables,
                  Workspace& workspace) {
  const auto load = detail::table_loader<Ring>(tables, out.size());
  detail::for_each_item(out.size(), workspace, [&](std::size_t j, Workspace& own) {
    const auto table = own.borrow<Trlwe<Ring>>();
    load(table[0], j);
    external_product(table, monomial, table, own);
    sample_extract(out[j], table[0]);
  });
}

}  // namespace tfhepp2
