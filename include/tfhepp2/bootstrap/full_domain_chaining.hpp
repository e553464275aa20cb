#pragma once

// The full-domain bootstrap by chaining (Guimaraes, Borin and Aranha, "MOSFHET"). A first bootstrap moves the upper
// half of the messages in between those of the lower half, which frees the padding bit for a second.

#include <cstddef>

#include "tfhepp2/bootstrap/full_domain_table.hpp"
#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/bootstrap/variant_noise.hpp"

namespace tfhepp2 {

namespace noise {

/// The second rotation decides: it has half the margin, and the noise of two key-switched samples.
template <class P>
inline constexpr double log2_chaining_failure = noise_model::log2_failure(
    2 * blind_rotation<P> + budget<P>.key_switch + switches<P>, detail::padded_margin(table_bits<P>));

}  // namespace noise

/// `out[i]` gets the entry of its table for `in[i]`, with the variance `noise::blind_rotation<P>` of an ordinary
/// bootstrap. `tables` is one for all inputs, or one for each. Throws `SizeError` if the lengths differ.
template <class P>
void chaining_full_domain_bootstrap(detail::Batch<detail::OutputTlwe<P>> out, const BootstrapKey<P>& key,
                                    detail::Batch<const detail::InputTlwe<P>> in,
                                    detail::Batch<const FullDomainTable<P>> tables, Workspace& workspace) {
  using Ring = typename P::Ring;
  using A = detail::Arithmetic<typename Ring::Torus>;
  constexpr unsigned bits = table_bits<P>;
  constexpr auto half_shift = A::from_fraction((1 << bits) - 1, bits + 2);
  static_assert(detail::allows_failure<P>(noise::log2_chaining_failure<P>),
                "the chaining full-domain bootstrap fails more often than 2^-64 on this set. Take fewer bits or a "
                "quieter key switch. A set for experiments can say allow_high_failure");
  detail::require_matching("chaining_full_domain_bootstrap", out, in);
  const auto table_of = detail::per_item<FullDomainTable<P>>("the tables of a batch", tables, in.size());
  workspace.for_each_run(in.size(), detail::bootstrap_run, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto shifts = own.borrow<detail::OutputTlwe<P>>(size);
    const auto folded = own.borrow<detail::InputTlwe<P>>(size);
    const auto sign = [&](Trlwe<Ring>& accumulator, std::size_t /*item*/) {
      detail::load_function<bits - 1>(accumulator, [&](unsigned /*m*/) { return half_shift; });
    };
    functional_bootstrap(shifts, key.rotation, in.subspan(first, size), sign, own);
    for (auto& shift : shifts) shift.add_to_phase(A::negate(half_shift));
    key_switch(folded, key.key_switch, shifts, own, set_shape<P>.compensation);
    for (std::size_t i = 0; i < size; ++i) folded[i] += in[first + i];
    const auto interleaved = [&](Trlwe<Ring>& accumulator, std::size_t i) {
      detail::load_function<bits>(accumulator,
                                  [&](unsigned slot) { return table_of(first + i).at(slot % 2 == 1, slot / 2); });
    };
    functional_bootstrap(out.subspan(first, size), key.rotation, folded, interleaved, own);
  });
}

}  // namespace tfhepp2
