#pragma once

// The definitions of wide_table.hpp, which is included first.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/circuit_nodes.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/runtime/recording.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED WideTable::WideTable(TableInputs inputs, const Planes& planes, const TableJudge& judge)
    : inputs_(std::move(inputs)) {
  Planes distinct;
  for (const auto& plane : planes) {
    Output& output = outputs_.emplace_back();
    output.largest = *std::max_element(plane.begin(), plane.end());
    if (std::cmp_equal(*std::min_element(plane.begin(), plane.end()), output.largest)) continue;
    output.computed = static_cast<std::size_t>(std::find(distinct.begin(), distinct.end(), plane) - distinct.begin());
    if (output.computed == distinct.size()) distinct.push_back(plane);
  }
  if (distinct.empty()) return;
  if (inputs_.block_bits.size() <= 2) {
    for (const auto& plane : distinct) {
      const std::vector<unsigned> entries(plane.begin(), plane.end());
      direct_.push_back(BlockTable::of(entries, 4).node);
    }
    return;
  }
  if (inputs_.bits() <= tree_table_bits) tree_ = judge.plan_tree(inputs_, distinct);
  if (judge.allows_packing(inputs_.bits())) {
    TableData table{.outputs = static_cast<std::uint32_t>(distinct.size())};
    for (std::size_t index = 0; index < distinct[0].size(); ++index) {
      for (const auto& plane : distinct) table.entries.push_back(plane[index] * coarse_unit);
    }
    packed_ = share(std::move(table));
  }
  finish();
}

TFHEPP2_RARE TFHEPP2_COMPILED WideTable::WideTable(TableInputs inputs, std::span<const int> largest,
                                                   std::optional<TreePlan> tree, std::vector<SharedTable> vectors,
                                                   SharedTable packed)
    : inputs_(std::move(inputs)), tree_(std::move(tree)), vectors_(std::move(vectors)), packed_(std::move(packed)) {
  for (const int own : largest) outputs_.push_back({outputs_.size(), own});
  finish();
}

TFHEPP2_RARE TFHEPP2_COMPILED void WideTable::finish() {
  if (!tree_ && !packed_)
    throw RangeError("this parameter set is too noisy for this table: it would fail more often than the set does");
  if (!tree_) return;
  std::vector<TableData> clear(inputs_.radices().size(), {.outputs = 0, .unit = coarse_unit});
  for (const TreePlan::Node& node : tree_->nodes()) {
    tree_rotations_ += node.kind == TreePlan::Kind::select || node.kind == TreePlan::Kind::given ? 1 : 0;
    if (node.kind != TreePlan::Kind::clear) continue;
    tree_rotations_ += clear[node.digit].outputs++ == 0 ? 1 : 0;
    for (std::size_t m = 0; m < 16; ++m)
      clear[node.digit].entries.push_back(static_cast<Phase>(node.centred(m)) * coarse_unit);
  }
  for (TableData& table : clear) multi_values_.push_back(table.outputs > 0 ? share(std::move(table)) : nullptr);
}

TFHEPP2_RARE TFHEPP2_COMPILED bool WideTable::by_packing(const Backend& backend) const {
  // A rotation for each high bit, and a circuit bootstrap for each bit. The last bootstraps are the same either way.
  const double cost =
      inputs_.bits() * (1 + backend.model.circuit.price) - static_cast<double>(inputs_.block_bits.size());
  return packed_ && (!tree_ || (backend.keys != Keys::none && cost < static_cast<double>(tree_rotations_)));
}

TFHEPP2_RARE TFHEPP2_COMPILED void WideTable::enable(const Backend& backend, const TableMethods& methods) const {
  if (by_packing(backend)) return backend.enable_circuits(*methods.circuits);
  if (tree_) backend.require_trace();
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Wire> WideTable::write_tree(const CircuitNodes& nodes,
                                                                     std::span<const Wire> digits) const {
  // The wires count in ordinary units, so that a digit can be a term of them.
  constexpr int coarse = coarse_unit / ordinary_unit;
  const auto scaled = [](std::int64_t value) { return coarse * static_cast<int>(value); };
  std::vector<std::uint32_t> next_output(digits.size());
  for (std::size_t digit = 0; digit < digits.size(); ++digit) {
    if (multi_values_[digit])
      next_output[digit] =
          nodes.add(Kind::multi_value, Sort::block, Sort::block, multi_values_[digit], digits.subspan(digit, 1));
  }
  LeanVector<Wire> wires;
  const auto wire_of = [&](const TreePlan::Value& value) { return wires[value.node] + scaled(value.offset); };
  for (const TreePlan::Node& node : tree_->nodes()) {  // NOLINT(*-unchecked-optional-access): the caller has looked
    const Wire& digit = digits[node.digit];
    LeanVector<Wire> boxes;
    int low = 0;  // the range of the entries
    int high = 0;
    for (std::size_t m = 0; m < node.entries.size(); ++m) {
      const Wire& entry = boxes.push_back(node.kind == TreePlan::Kind::clear ? Wire::constant(scaled(node.centred(m)))
                                                                             : wire_of(node.entries[m]));
      low = m == 0 ? entry.low : std::min(low, entry.low);
      high = m == 0 ? entry.high : std::max(high, entry.high);
    }
    switch (node.kind) {
      case TreePlan::Kind::zero: wires.push_back({}); break;
      case TreePlan::Kind::linear: wires.push_back(wires[node.base] + scaled(node.entries[1].offset) * digit); break;
      case TreePlan::Kind::clear:
        wires.push_back(wires[node.base] + Wire::of(next_output[node.digit]++, low, high, ordinary_unit) +
                        scaled(node.centre()));
        break;
      case TreePlan::Kind::select:
        boxes.resize(box_count);
        wires.push_back(
            Wire::of(rotate_boxes(nodes.graph(), digit, boxes, nodes.log2_failure()), low, high, ordinary_unit));
        break;
      case TreePlan::Kind::given:
        wires.push_back(Wire::of(nodes.add(Kind::table, Sort::block, Sort::block, vectors_[node.base], {&digit, 1}), 0,
                                 scaled(3), ordinary_unit));
    }
  }
  LeanVector<Wire> results;
  for (const TreePlan::Value& output : tree_->outputs())  // NOLINT(*-unchecked-optional-access)
    results.push_back(wire_of(output).within(0, scaled(3)));
  return results;
}

TFHEPP2_RARE TFHEPP2_COMPILED Wires WideTable::write(const Recording& recording, std::span<const Wire> blocks) const {
  Graph& graph = recording.graph();
  const CircuitNodes nodes(graph, log2_table_limit(graph.model().log2_failure));
  const bool packs = by_packing(recording.backend());
  LeanVector<Wire> in;  // bits for a packed table, and otherwise digits of two blocks
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (packs) {
      nodes.split_apart(in, blocks[i], inputs_.block_bits[i]);
    } else if (i % 2 == 0) {
      in.push_back(Builder(graph).clean(blocks[i]));
    } else {
      in.back() = in.back() + (1 << inputs_.block_bits[i - 1]) * Builder(graph).clean(blocks[i]);
    }
  }
  LeanVector<Wire> coarse;
  if (packs) {
    for (Wire& bit : in) bit = nodes.selector(bit, Sort::block);
    nodes.look_up(coarse, packed_, in, coarse_unit);
  } else if (tree_) {
    coarse = write_tree(nodes, in);
  }
  Wires results;
  for (const auto& [computed, largest] : outputs_) {
    if (!computed) {
      results.push_back(Wire::constant(largest));
    } else if (direct_.empty()) {
      results.push_back(nodes.to_block(coarse[*computed], packs ? Sort::entry : Sort::block, largest));
    } else {
      results.push_back(graph.apply(direct_[*computed], in[0], 0, largest));
    }
  }
  return results;
}

TFHEPP2_RARE TFHEPP2_COMPILED void write_wide_tables(const SharedRuntime& runtime, std::size_t count, std::size_t arity,
                                                     FunctionRef<const Handle&(std::size_t)> in,
                                                     FunctionRef<Handle&(std::size_t)> out,
                                                     FunctionRef<const WideTable&(std::size_t)> table,
                                                     const TableMethods& methods) {
  const DefaultFloatingPoint environment;
  write_batch(runtime, count, arity, in, out, [&](const Recording& recording, std::size_t item) {
    // Every table is checked before the first output is written.
    for (std::size_t i = 0; item == 0 && i < count; ++i) table(i).enable(recording.backend(), methods);
    LeanVector<Wire> blocks;
    for (std::size_t i = 0; i < arity; ++i) {
      for (const Wire& block : recording.read(in(item * arity + i))) blocks.push_back(block);
    }
    return table(item).write(recording, blocks);
  });
}

}  // namespace tfhepp2::detail
