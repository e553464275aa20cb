#pragma once

// The full TRGSW bootstrap (Guimaraes, Borin and Aranha, "MOSFHET"): every row of the gadget matrix is rotated, which
// gives a TRGSW of X^-phase. One external product then applies it to any table, clear or encrypted.

#include <algorithm>
#include <array>
#include <cstddef>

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

/// For a set with a `TrgswGadget`. The rows' smooth noise has about two degrees of freedom each, so its share of the
/// output is a short sum of products.
template <class P, class G = typename P::TrgswGadget>
inline constexpr double log2_trgsw_failure = [] {
  const double products = trgsw_lookup<P, G> * accumulator<P>.smooth / blind_rotation<P>;
  return noise_model::log2_failure(trgsw_lookup<P, G> - products + fresh<typename P::Ring> + switches<P>, products,
                                   2.0 * Trgsw<typename P::Ring, G>::row_count, detail::padded_margin(table_bits<P>));
}();

}  // namespace noise

/// `out[i]` encrypts the monomial that a bootstrap of `in[i]` would multiply its table by. Each row takes one rotation,
/// and has the variance `noise::blind_rotation<P>`. Throws `SizeError` if the lengths differ.
template <class G, class P>
void trgsw_bootstrap(detail::Batch<Trgsw<typename P::Ring, G>> out, const RotationKey<P>& key,
                     detail::Batch<const detail::InputTlwe<P>> in, Workspace& workspace) {
  using Ring = typename P::Ring;
  constexpr std::size_t rows = Trgsw<Ring, G>::row_count;
  static_assert(detail::has_precision(noise::trgsw_lookup<P, G>, detail::padded_margin(1)),
                "the TRGSW bootstrap lacks the precision on this set: its output could not select even one bit. Take a "
                "quieter rotation, another gadget or a wider torus");
  detail::require_matching("trgsw_bootstrap", out, in);
  const auto load = [](Trlwe<Ring>& accumulator, std::size_t i) {
    accumulator.set_zero();
    detail::add_gadget_row<Ring, G>(accumulator.words(), std::array{1}, i % rows);
  };
  const auto finish = [&](std::size_t i, const Trlwe<Ring>& accumulator) {
    std::copy(accumulator.words().begin(), accumulator.words().end(), out[i / rows].row(i % rows).begin());
  };
  detail::rotate_each(key, in.size() * rows, detail::each_of(in, rows), load, finish, workspace);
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
