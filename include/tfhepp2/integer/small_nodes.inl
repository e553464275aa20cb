#pragma once

// The definitions of small_nodes.hpp, which is included first.

#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/fixed_table.hpp"
#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail {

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

TFHEPP2_COMPILED Wire reduced_block(Graph& graph, const Wire& block, unsigned bits) {
  std::vector<unsigned> identity(std::size_t{1} << bits);
  std::iota(identity.begin(), identity.end(), 0U);
  return write_block_table(graph, BlockTable::of(identity, graph.model().table_bits), block);
}

TFHEPP2_COMPILED Handle reduced_small(const Handle& value, unsigned bits) {
  const DefaultFloatingPoint environment;
  require_usable(value);
  if (!value.value->pending && value.value->blocks[0].largest >> bits == 0 && value.value->blocks[0].norm <= 1)
    return value;
  const Recording recording(value);
  const Wire block = recording.read(value)[0];
  const bool is_reduced = block.high >> bits == 0 && recording.graph().is_clean(block);
  return recording.finish(is_reduced ? block : reduced_block(recording.graph(), block, bits));
}

TFHEPP2_COMPILED Handle add_small(const Handle& a, const Handle& b, unsigned bits, bool subtract) {
  const DefaultFloatingPoint environment;
  const Recording recording(nullptr, 2, [&](std::size_t i) -> const Handle& { return i == 0 ? a : b; });
  Graph& graph = recording.graph();
  const Model& model = graph.model();
  if (model.max_norm < 3) throw RangeError("adding Small values needs an encoding whose max_norm is at least 3");
  const int mask = (1 << bits) - 1;
  const int whole_turn = 2 << model.table_bits;
  Wire x = recording.read(a)[0];
  Wire y = recording.read(b)[0];
  for (;;) {
    // x - y is x + (K - y), for a multiple K of 2^bits that y cannot exceed.
    const Wire sum = x + (subtract ? -1 * y + ((y.high + mask) & ~mask) : y);
    if (sum.is_constant()) return recording.finish(Wire::constant(sum.low & mask, model.unit()));
    // Clearing the padding bit of a sum that overflows adds one bootstrap's noise before the next table sees it.
    if (std::sqrt(graph.noise(sum)) + (sum.high >> model.table_bits != 0 ? 1 : 0) <= model.max_norm + 1e-9)
      return recording.finish(sum.high < whole_turn ? sum : sum.wrapping(0, whole_turn - 1));
    Wire& noisier = graph.noise(x) >= graph.noise(y) ? x : y;
    noisier = reduced_block(graph, noisier, bits);
  }
}

TFHEPP2_COMPILED void write_block_tables(const SharedRuntime& runtime, std::size_t count,
                                         FunctionRef<const Handle&(std::size_t)> in,
                                         FunctionRef<Handle&(std::size_t)> out,
                                         FunctionRef<const BlockTable&(std::size_t)> table) {
  write_batch(runtime, count, 1, in, out, [&](const Recording& recording, std::size_t item) {
    Wires result;
    result.push_back(write_block_table(recording.graph(), table(item), recording.read(in(item))[0]));
    return result;
  });
}

}  // namespace tfhepp2::detail
