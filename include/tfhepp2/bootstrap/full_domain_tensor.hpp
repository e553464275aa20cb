#pragma once

// The full-domain bootstrap by a product (Chillotti, Ligier, Orfila and Tap). Bootstraps of the table's halves give
// `low` and `high`, and a third the bit w, which is 1 in the lower half. The result is low w + high (w - 1), taken here
// as (low + high) w - high, which needs one product instead of two.

#include <array>
#include <cstddef>

#include "tfhepp2/bootstrap/full_domain_table.hpp"
#include "tfhepp2/bootstrap/many_lut.hpp"
#include "tfhepp2/keyswitch/embedding.hpp"
#include "tfhepp2/keyswitch/tlwe_product.hpp"

namespace tfhepp2 {
namespace detail {

template <class P, TableLayout Layout>
using TensorTables = ManyLut<typename P::Ring, table_bits<P> - 1, 3, Layout>;

}  // namespace detail

namespace noise {

/// The variance of an output, for a set with a `RelinearizationGadget`.
template <class P>
inline constexpr double tensor_full_domain =
    blind_rotation<P> +
    tlwe_product<table_bits<P>, EmbeddingKey<P>, typename P::Ring, typename P::RelinearizationGadget>(
        blind_rotation<P>, blind_rotation<P>);

/// It takes the whole output noise for one product of two Gaussians, whose tail is the heaviest possible.
template <class P, TableLayout Layout = TableLayout::interleaved>
inline constexpr double log2_tensor_failure =
    noise_model::log2_failure(switches<P, detail::TensorTables<P, Layout>::theta>, tensor_full_domain<P>, 1,
                              detail::TensorTables<P, Layout>::margin);

}  // namespace noise

/// `out[i]` gets the entry of its table for `in[i]`, with the variance `noise::tensor_full_domain<P>`. `tables` is one
/// for all inputs, or one for each. Throws `SizeError` if the lengths differ.
template <TableLayout Layout = TableLayout::interleaved, class P>
void tensor_full_domain_bootstrap(
    detail::Batch<detail::OutputTlwe<P>> out, const RotationKey<P>& key, const EmbeddingKey<P>& embedding,
    const RelinearizationKey<typename P::Ring, typename P::RelinearizationGadget>& relinearization,
    detail::Batch<const detail::InputTlwe<P>> in, detail::Batch<const FullDomainTable<P>> tables,
    Workspace& workspace) {
  using A = detail::Arithmetic<typename P::Ring::Torus>;
  constexpr unsigned bits = table_bits<P>;
  constexpr auto half_unit = A::from_fraction(1, bits + 1);
  static_assert(
      detail::has_precision(noise::tensor_full_domain<P>, detail::padded_margin(bits - 1)),
      "the tensor full-domain bootstrap lacks the precision on this set: the product amplifies the rotation's "
      "noise beyond the messages. Take fewer bits, a quieter rotation or a wider torus");
  static_assert(detail::allows_failure<P>(noise::log2_tensor_failure<P, Layout>),
                "the tensor full-domain bootstrap fails more often than 2^-64 on this set. Take fewer bits, a quieter "
                "rotation or TableLayout::separate. A set for experiments can say allow_high_failure");
  detail::require_matching("tensor_full_domain_bootstrap", out, in);
  const auto table_of = detail::per_item<FullDomainTable<P>>("the tables of a batch", tables, in.size());
  detail::for_each_rotation_run(in.size(), workspace, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto parts = own.borrow<detail::OutputTlwe<P>>(3 * size);
    const auto lower = own.borrow<detail::OutputTlwe<P>>(size);
    const auto entry = [&](std::size_t i, std::size_t part, unsigned m) {
      const auto& table = table_of(first + i);
      return std::array{A::add(table.at(false, m), table.at(true, m)), table.at(true, m), half_unit}[part];
    };
    detail::evaluate_tables<detail::TensorTables<P, Layout>>(parts, key, in.subspan(first, size), entry, own);
    const auto results = out.subspan(first, size);
    for (std::size_t i = 0; i < size; ++i) {
      results[i] = parts[3 * i];
      lower[i] = parts[3 * i + 2];
      lower[i].add_to_phase(half_unit);
    }
    tlwe_product<bits>(results, embedding, relinearization, results, lower, own);
    for (std::size_t i = 0; i < size; ++i) results[i] -= parts[3 * i + 1];
  });
}

}  // namespace tfhepp2
