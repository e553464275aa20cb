#pragma once

// The definitions of slot_nodes.hpp, which is included first.

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handle> refresh_slots(const SharedRuntime& runtime,
                                                                std::span<const Handle> leaves) {
  const DefaultFloatingPoint environment;
  const Recording recording(runtime, leaves.size(), [&](std::size_t i) -> const Handle& { return leaves[i]; });
  Builder builder(recording.graph());
  std::vector<Handle> slots;
  for (const Handle& leaf : leaves) {
    const Wires blocks = recording.read(leaf);
    for (std::size_t i = 0; i < blocks.size(); i += 2) {
      const Wire upper = i + 1 < blocks.size() ? blocks[i + 1] : Wire{};
      slots.push_back(
          recording.make(builder.lookup(upper, blocks[i], [](int high, int low) { return 4 * high + low; })));
    }
  }
  recording.finish();
  return slots;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handle> read_slots(const Handle& slots, std::span<const ValueType> types,
                                                             std::size_t shared) {
  const Recording recording(slots);
  Graph& graph = recording.graph();
  const Phase unit = graph.model().unit();
  // For each block of a value: which of the value's slots it lies in, and the table that takes it out.
  std::vector<std::pair<std::size_t, SharedTable>> blocks;
  std::size_t each = 0;
  for (const ValueType& type : types) {
    for (std::size_t i = 0; i < type.blocks(); ++i) {
      TableData table{.shift = unit / 2};
      for (unsigned slot = 0; slot >> graph.model().table_bits == 0; ++slot)
        table.entries.push_back(static_cast<Phase>(slot >> 2 * (i % shared) & type.largest(i)) * unit);
      blocks.emplace_back(each + i / shared, share(std::move(table)));
    }
    each += divide_up(type.blocks(), shared);
  }

  const Wires in = recording.read(slots);
  std::vector<Handle> leaves;
  for (std::size_t first = 0; first < in.size(); first += each) {
    auto block = blocks.begin();
    for (const ValueType& type : types) {
      Wires wires;
      for (std::size_t i = 0; i < type.blocks(); ++i, ++block)
        wires.push_back(graph.apply(block->second, in[first + block->first], 0, static_cast<int>(type.largest(i))));
      leaves.push_back(recording.make(std::move(wires)));
    }
  }
  recording.finish();
  return leaves;
}

}  // namespace tfhepp2::detail
