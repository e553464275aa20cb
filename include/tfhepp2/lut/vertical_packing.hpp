#pragma once

// Tables selected by TRGSW bits, as the circuit bootstrap gives them (Chillotti, Gama, Georgieva and Izabachene). The
// high bits choose a polynomial through a tree of CMUXes, and the low bits rotate the entry to the front.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/core/external_product.hpp"
#include "tfhepp2/lut/tree_plan.hpp"

namespace tfhepp2 {
namespace detail {

template <class Ring, class G, class Load>
void select_leaf(Trlwe<Ring>& out, std::span<const FourierTrgsw<Ring, G>> selectors, const Load& load,
                 std::size_t first, Workspace& workspace) {
  if (selectors.empty()) return load(out, first);
  const auto lower = selectors.first(selectors.size() - 1);
  select_leaf(out, lower, load, first, workspace);
  const auto other = workspace.borrow<Trlwe<Ring>>();
  select_leaf(other[0], lower, load, first + (std::size_t{1} << lower.size()), workspace);
  cmux(out, selectors.back(), other[0], out, workspace);
}

}  // namespace detail

/// The leaf whose number the selectors spell, the least significant bit first. `leaves` is a range of 2^selectors
/// polynomials or ring samples, of which `out` is none. Adds the noise of one CMUX per selector. Throws `SizeError` on
/// another number.
template <class Ring, std::ranges::contiguous_range Selectors, std::ranges::sized_range Leaves>
void cmux_tree(Trlwe<Ring>& out, const Selectors& selectors, const Leaves& leaves, Workspace& workspace) {
  constexpr std::size_t most = std::min(32U, detail::bits_of<std::size_t> - 1);
  if (detail::length_of(selectors) > most)
    throw SizeError("cmux_tree: there are more than " + std::to_string(most) + " selectors");
  const auto load = detail::table_loader<Ring>(leaves, std::size_t{1} << detail::length_of(selectors));
  detail::select_leaf(out, std::span<const std::ranges::range_value_t<Selectors>>(selectors), load, 0, workspace);
}

/// A table from `bits` bits to several torus points, with the outputs of one entry side by side. `Vector` is
/// `PolynomialOf<Ring>` for a clear table, and `Trlwe<Ring>` for an encrypted one.
template <class Ring, class Vector = PolynomialOf<Ring>>
class PackedTable {
 public:
  /// `function(index, output)` gives a torus point. Throws `RangeError`, before it is first called, unless there are 1
  /// to N outputs and at most `max_table_entries` in all.
  template <std::invocable<std::size_t, std::size_t> Function>
    requires std::same_as<Vector, PolynomialOf<Ring>>
  PackedTable(unsigned bits, std::size_t outputs, const Function& function)
      : PackedTable(bits, outputs, std::vector<Vector>(vector_count(bits, outputs))) {
    for (std::size_t index = 0; index >> bits == 0; ++index) {
      const std::size_t first = index * stride();
      for (std::size_t output = 0; output < outputs; ++output)
        (*vectors_)[first / Ring::degree][first % Ring::degree + output] = function(index, output);
    }
  }

  /// Adopts the `vectors()` of such a table. Throws `SizeError` on another number of them.
  PackedTable(unsigned bits, std::size_t outputs, std::vector<Vector> vectors)
      : bits_(bits), outputs_(outputs), vectors_(std::move(vectors)) {
    detail::require_size("the vectors of a packed table", vectors_->size(), vector_count(bits, outputs));
  }

  static std::size_t vector_count(unsigned bits, std::size_t outputs) {
    if (outputs > Ring::degree)
      throw RangeError("a packed table has at most as many outputs as the ring has coefficients");
    const std::size_t entries = detail::table_size(std::vector<unsigned>(std::min(bits, 64U), 2), outputs, 2);
    return detail::divide_up(entries * std::bit_ceil(outputs), Ring::degree);
  }

  [[nodiscard]] unsigned bits() const { return bits_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }
  /// Coefficients from one entry to the next.
  [[nodiscard]] std::size_t stride() const { return std::bit_ceil(outputs_); }
  [[nodiscard]] std::span<const Vector> vectors() const { return *vectors_; }

 private:
  unsigned bits_;
  std::size_t outputs_;
  detail::Owned<std::vector<Vector>> vectors_;
};

/// A packed table that is hidden from the server.
template <class Ring>
PackedTable<Ring, Trlwe<Ring>> encrypt(const PackedTable<Ring>& table, const TrlweKey<Ring>& key, Random& random) {
  std::vector<Trlwe<Ring>> vectors;
  vectors.reserve(table.vectors().size());
  for (const auto& vector : table.vectors()) vectors.push_back(encrypt(vector, key, random));
  return {table.bits(), table.outputs(), std::move(vectors)};
}

/// Each `table.bits()` selectors, the least significant first, give the `table.outputs()` of their entry. Those have
/// the noise of at most one CMUX per selector. Runs over the workspace's threads. Throws `SizeError` unless the lengths
/// agree.
template <class Ring, class Vector, std::ranges::contiguous_range Selectors>
void vertical_lookup(detail::Batch<Tlwe<Extracted<Ring>>> out, const Selectors& selectors,
                     const PackedTable<Ring, Vector>& table, Workspace& workspace) {
  const std::size_t count = detail::length_of(selectors) / table.bits();
  detail::require_size("vertical_lookup: the selectors", detail::length_of(selectors), count * table.bits());
  detail::require_size("vertical_lookup: the outputs", out.size(), count * table.outputs());
  const unsigned rotating = table.bits() - detail::exact_log2(table.vectors().size());
  detail::for_each_item(count, workspace, [&](std::size_t item, Workspace& own) {
    const auto bits = std::span(selectors).subspan(item * table.bits(), table.bits());
    const auto work = own.borrow<Trlwe<Ring>>(2);
    cmux_tree(work[0], bits.subspan(rotating), table.vectors(), own);
    for (unsigned bit = 0; bit < rotating; ++bit) {
      multiply_by_monomial(work[1] = work[0], -static_cast<std::int64_t>(table.stride() << bit));
      cmux(work[0], bits[bit], work[1], work[0], own);
    }
    for (std::size_t output = 0; output < table.outputs(); ++output)
      sample_extract(out[item * table.outputs() + output], work[0], output);
  });
}

}  // namespace tfhepp2
