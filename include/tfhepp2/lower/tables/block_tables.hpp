#pragma once

// Tables on single blocks, on any parameter set.

#include <cstddef>
#include <numeric>
#include <vector>

#include "tfhepp2/graph/fixed_table.hpp"
#include "tfhepp2/graph/graph.hpp"
#include "tfhepp2/lower/tables/block_table.hpp"

namespace tfhepp2::detail {

/// A sum of `Small` values may have run into the padding bit, which a bootstrap then clears first.
inline Wire write_block_table(Graph& graph, const BlockTable& table, Wire block) {
  const unsigned bits = graph.model().table_bits;
  if (block.is_constant() && table.node->hidden.empty())
    return Wire::constant(table.node->entries[static_cast<std::size_t>(block.low)] / unit_of(bits), unit_of(bits));
  if (block.high >> bits != 0) {
    // This gives the padding bit at its own weight of half a turn, so adding it clears it.
    const SharedTable& padding = fixed_table(
        bits, [](Phase unit) { return TableData{.entries = {-turn / 4}, .shift = unit / 2, .bias = turn / 4}; });
    block = (block + graph.apply(padding, block, 0, 1 << bits)).wrapping(0, (1 << bits) - 1);
  }
  return graph.apply(table.node, block, 0, table.largest);
}

/// A block of a `Small<bits>` with nothing above those bits, and the noise of one bootstrap.
TFHEPP2_RARE inline Wire reduced_block(Graph& graph, const Wire& block, unsigned bits) {
  std::vector<unsigned> identity(std::size_t{1} << bits);
  std::iota(identity.begin(), identity.end(), 0U);
  return write_block_table(graph, BlockTable::of(identity, graph.model().table_bits), block);
}

}  // namespace tfhepp2::detail
