#pragma once

// The full-domain bootstrap by a public multiplexer (Kluczniak and Schild, "FDFB: Full Domain Functional Bootstrapping
// Towards Practical Fully Homomorphic Encryption"). The input's top bit, as a TRLev, chooses between the test vectors
// of the table's two halves, and the chosen one is rotated.

#include <cstddef>

#include "tfhepp2/bootstrap/full_domain_table.hpp"
#include "tfhepp2/bootstrap/many_lut.hpp"
#include "tfhepp2/keyswitch/embedding.hpp"

namespace tfhepp2 {
namespace detail {

template <class P, TableLayout Layout>
using PubMuxTables = ManyLut<typename P::Ring, table_bits<P> - 1, P::PubMuxGadget::levels, Layout>;

}  // namespace detail

namespace noise {

/// The variance of an output if every digit is as large as it can be, for a set with a `PubMuxGadget`.
template <class P>
inline constexpr double pub_mux_full_domain = [] {
  constexpr GadgetShape gadget = detail::GadgetTraits<typename P::PubMuxGadget, typename P::Ring::Torus>::value;
  constexpr double n = P::Ring::degree;
  // Only the levels that reach the message's bits have digits. Out of one rotation, they share its smooth noise.
  constexpr auto levels = static_cast<double>(detail::divide_up(table_bits<P>, gadget.base_bits));
  constexpr auto level = EmbeddingKey<P>::added_noise.with_spike(accumulator<P>.white + levels * accumulator<P>.smooth);
  return blind_rotation<P> +
         levels * detail::exp2(2.0 * gadget.base_bits - 2) * (level.spike + n * (level.white + n * level.smooth / 3));
}();

template <class P, TableLayout Layout = TableLayout::interleaved>
inline constexpr double log2_pub_mux_failure =
    log2_many_lut_failure<detail::PubMuxTables<P, Layout>, P>(pub_mux_full_domain<P>);

}  // namespace noise

/// `out[i]` gets the entry of its table for `in[i]`, with at most the variance `noise::pub_mux_full_domain<P>`.
/// `tables` is one for all inputs, or one for each. Throws `SizeError` if the lengths differ.
template <TableLayout Layout = TableLayout::interleaved, class P>
void pub_mux_full_domain_bootstrap(detail::Batch<detail::OutputTlwe<P>> out, const RotationKey<P>& key,
                                   const EmbeddingKey<P>& embedding, detail::Batch<const detail::InputTlwe<P>> in,
                                   detail::Batch<const FullDomainTable<P>> tables, Workspace& workspace) {
  using Ring = typename P::Ring;
  using Torus = typename Ring::Torus;
  using A = detail::Arithmetic<Torus>;
  using G = typename P::PubMuxGadget;
  constexpr unsigned bits = table_bits<P>;
  constexpr std::size_t box = Ring::degree >> (bits - 1);
  static_assert(G::base_bits * G::levels >= bits, "the PubMuxGadget must cover the message's bits");
  static_assert(G::base_bits * G::levels < A::modulus_bits &&
                    detail::has_precision(noise::pub_mux_full_domain<P>, detail::padded_margin(bits - 1)),
                "the PubMux full-domain bootstrap lacks the precision on this set: take a smaller base for the "
                "PubMuxGadget, finer gadgets elsewhere or a wider torus");
  static_assert(detail::allows_failure<P>(noise::log2_pub_mux_failure<P, Layout>),
                "the PubMux full-domain bootstrap fails more often than 2^-64 on this set. Take fewer bits, finer "
                "gadgets or TableLayout::separate. A set for experiments can say allow_high_failure");
  detail::require_matching("pub_mux_full_domain_bootstrap", out, in);
  const auto table_of = detail::per_item<FullDomainTable<P>>("the tables of a batch", tables, in.size());
  detail::for_each_rotation_run(in.size(), workspace, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto signs = own.borrow<detail::OutputTlwe<P>>(size * G::levels);
    const auto levels = own.borrow<Trlwe<Ring>>(size * G::levels);
    const auto boxed = own.borrow<Trlwe<Ring>>();
    const auto half_weight = [](std::size_t level) -> Torus { return gadget_weight<G, Torus>(level) / 2; };
    const auto entry = [&](std::size_t /*item*/, std::size_t level, unsigned /*m*/) {
      return A::negate(half_weight(level));
    };
    detail::evaluate_tables<detail::PubMuxTables<P, Layout>>(signs, key, in.subspan(first, size), entry, own);
    for (std::size_t i = 0; i < signs.size(); ++i) signs[i].add_to_phase(half_weight(i % G::levels));
    key_switch(levels, embedding, signs, own);

    // The upper half's vector is negated, since the rotation negates it again.
    const auto chosen = [&](Trlwe<Ring>& accumulator, std::size_t i) {
      const auto& table = table_of(first + i);
      detail::load_function<bits - 1>(accumulator, [&](unsigned m) { return table.at(false, m); });
      for (std::size_t level = 0; level < G::levels; ++level) {
        detail::multiply_by_box<Ring::degree, Torus>(boxed[0].words(), levels[i * G::levels + level].words().data(),
                                                     box);
        for (unsigned m = 0; m < table.size / 2; ++m) {
          const auto digit = decompose<G>(A::negate(A::add(table.at(true, m), table.at(false, m))))[level];
          if (digit != 0)
            detail::add_rotated<Ring::degree, Torus>(accumulator.words(), boxed[0].words().data(), m * box,
                                                     A::from_integer(digit));
        }
      }
    };
    functional_bootstrap(out.subspan(first, size), key, in.subspan(first, size), chosen, own);
  });
}

}  // namespace tfhepp2
