#pragma once

// The definitions of wide_table.hpp, which is included first. A tree and a packed table both leave each output digit at
// `coarse_unit`, and a last bootstrap makes a clean block of it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/circuit_nodes.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/ladders/choices.hpp"
#include "tfhepp2/lower/tables/block_table.hpp"
#include "tfhepp2/lut/tree_plan.hpp"

namespace tfhepp2::detail {

/// Whether a coarse digit with the noise of so many bootstraps can be read.
inline bool reads_coarse(const Model& model, double noise) {
  constexpr double margin = coarse_unit / 2.0 / turn;
  return noise_model::log2_failure(model.variance(noise, 1), margin) <= log2_table_limit(model.log2_failure) + 1e-4;
}

TFHEPP2_RARE TFHEPP2_COMPILED void WideTable::require_quiet(const Model& model) const {
  const DefaultFloatingPoint environment;
  // Without pruning, a digit of a tree has passed one multi-value table, one packing and one rotation.
  const bool fits = bits() > tree_table_bits
                        ? model.circuit.reads(bits(), coarse_unit / 2)
                        : block_bits.size() <= 2 || reads_coarse(model, most_digit_gain + model.packing + 1);
  if (!fits)
    throw RangeError("this parameter set is too noisy for this table: it would fail more often than the set does");
}

TFHEPP2_RARE TFHEPP2_COMPILED Attributes WideTable::attributes() && {
  Measures measures{.nodes = 64};
  for (const auto& plane : planes) {
    for (const std::uint8_t digit : plane) measures.hash = 5 * measures.hash + digit;
    measures.bytes += plane.size();
  }
  for (const SharedTable& table : hidden) {
    measures.hash = hash_in(measures.hash, table->hash());
    measures.bytes += table->bytes();
  }
  return {.data = attach(std::move(*this), measures)};
}

TFHEPP2_RARE inline LeanVector<Wire> write_tree(Builder& builder, const CircuitNodes& nodes, const TreePlan& tree,
                                                std::span<const SharedTable> vectors, std::span<const Wire> digits) {
  // The wires count in ordinary units, so that a digit can be a term of them.
  const auto scaled = [](std::int64_t value) { return coarse_unit / ordinary_unit * static_cast<int>(value); };
  LeanVector<std::uint32_t> next_output;  // by digit, of the one rotation that selects from all its clear subtables
  for (std::size_t digit = 0; digit < digits.size(); ++digit) {
    TableData table{.outputs = 0, .unit = coarse_unit};
    for (const TreePlan::Node& node : tree.nodes()) {
      if (node.kind != TreePlan::Kind::clear || node.digit != digit) continue;
      for (std::size_t m = 0; m < box_count; ++m)
        table.entries.push_back(static_cast<Phase>(node.centred(m)) * coarse_unit);
      ++table.outputs;
    }
    next_output.push_back(table.outputs == 0 ? none : builder.multi_value(digits[digit], share(std::move(table))));
  }
  LeanVector<Wire> wires;
  const auto wire_of = [&](const TreePlan::Value& value) { return wires[value.node] + scaled(value.offset); };
  for (const TreePlan::Node& node : tree.nodes()) {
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
        wires.push_back(Wire::of(nodes.add(Kind::table, Sort::block, Sort::block, vectors[node.base], {&digit, 1}), 0,
                                 scaled(3), ordinary_unit));
    }
  }
  LeanVector<Wire> results;
  for (const TreePlan::Value& output : tree.outputs()) results.push_back(wire_of(output).within(0, scaled(3)));
  return results;
}

/// Writes the outputs of a table that are not constant, and not equal to an earlier one.
class TableWriter {
 public:
  TableWriter(Builder& builder, const WideTable& table, std::span<const Wire> blocks)
      : builder_(&builder),
        nodes_(builder.graph(), log2_table_limit(builder.model().log2_failure)),
        table_(&table),
        blocks_(blocks) {}

  TFHEPP2_RARE Numeral write(IntegerShape shape) {
    LeanVector<std::size_t> places;  // of each output among the distinct ones
    LeanVector<int> largest;
    for (std::size_t i = 0; i < shape.digits(); ++i) {
      places.push_back(i);
      largest.push_back((1 << shape.digit_bits(i)) - 1);
      if (table_->planes.empty()) continue;
      const auto& plane = table_->planes[i];
      const auto [least, most] = std::ranges::minmax(plane);
      largest[i] = most;
      places[i] =
          least == most ? SIZE_MAX : static_cast<std::size_t>(std::ranges::find(planes_, plane) - planes_.begin());
      if (places[i] == planes_.size()) planes_.push_back(plane);
    }
    const unsigned bits = table_->bits();
    const bool is_clear = table_->hidden.empty();
    const bool is_direct = is_clear && (blocks_.size() <= 2 || planes_.empty());
    const bool packs =
        !is_direct && (bits > tree_table_bits ||
                       (is_clear && builder_->model().circuit.reads(bits, coarse_unit / 2) && builder_->diagrams()));
    const LeanVector<Wire> coarse = is_direct ? LeanVector<Wire>() : packs ? by_packing() : by_tree(shape.digits());
    Numeral result{{}, shape};
    for (std::size_t i = 0; i < shape.digits(); ++i) {
      Wire& digit = result.digits.push_back(Wire::constant(largest[i]));
      if (places[i] == SIZE_MAX) continue;
      if (!is_direct) digit = nodes_.to_block(coarse[places[i]], packs ? Sort::entry : Sort::block, largest[i]);
      if (is_direct)
        digit =
            builder_->lookup(pairs()[0], [&](int index) { return table_->planes[i][static_cast<std::size_t>(index)]; });
    }
    return result;
  }

 private:
  /// The digits of a tree.
  [[nodiscard]] LeanVector<Wire> pairs() const {
    LeanVector<Wire> digits;
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Wire block = builder_->clean(blocks_[i]);
      if (i % 2 == 0) digits.push_back(block);
      if (i % 2 == 1) digits.back() = digits.back() + (1 << table_->block_bits[i - 1]) * block;
    }
    return digits;
  }

  [[nodiscard]] TFHEPP2_RARE LeanVector<Wire> by_packing() const {
    TableData clear{.outputs = static_cast<std::uint32_t>(planes_.size())};
    for (std::size_t index = 0; !planes_.empty() && index < planes_[0].size(); ++index) {
      for (const auto& plane : planes_) clear.entries.push_back(plane[index] * coarse_unit);
    }
    LeanVector<Wire> bits;
    for (std::size_t i = 0; i < blocks_.size(); ++i) nodes_.split_apart(bits, blocks_[i], table_->block_bits[i]);
    for (Wire& bit : bits) bit = nodes_.selector(bit, Sort::block);
    LeanVector<Wire> coarse;
    const SharedTable own = share(std::move(clear));
    nodes_.look_up(coarse, planes_.empty() ? table_->hidden[0] : own, bits, coarse_unit);
    return coarse;
  }

  /// Pruning saves rotations, and may add noise.
  [[nodiscard]] TFHEPP2_RARE LeanVector<Wire> by_tree(std::size_t outputs, bool prunes = true) const {
    TreePlan tree(prunes);
    std::vector<TreePlan::Value> leaves;
    for (const auto& plane : planes_) {
      for (const std::uint8_t digit : plane) leaves.push_back({0, digit});
      tree.add_output(std::exchange(leaves, {}), table_->radices(), 0);
    }
    for (std::size_t i = 0; i < table_->hidden.size(); ++i) {
      leaves.push_back(tree.given(i));
      if (leaves.size() * outputs == table_->hidden.size())
        tree.add_output(std::exchange(leaves, {}), table_->radices(), 1);
    }
    LeanVector<Wire> coarse = write_tree(*builder_, nodes_, tree, table_->hidden, pairs());
    const auto is_readable = [&](const Wire& digit) { return reads_coarse(builder_->model(), builder_->noise(digit)); };
    if (std::ranges::all_of(coarse, is_readable)) return coarse;
    if (!prunes) throw Unreadable();
    return by_tree(outputs, false);
  }

  Builder* builder_;
  CircuitNodes nodes_;
  const WideTable* table_;
  std::span<const Wire> blocks_;
  std::vector<std::vector<std::uint8_t>> planes_;  ///< the distinct ones
};

TFHEPP2_RARE inline ClearTable wide_entries(LadderWriter& w, const Op& op, std::size_t which) {
  const auto& planes = op.get<WideTable>().planes;
  if (planes.empty()) throw NeedsRotations{};
  ClearTable table;
  for (const WordId word : op.operands) table.index.append(w.bits(word).begin(), w.bits(word).end());
  table.entries =
      entries_of(op, which, planes[0].size(), [&](std::size_t row, std::size_t i) { return int{planes[i][row]}; });
  return table;
}

TFHEPP2_DEFINITION op::wide_table{
    .name = "wide_table",
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return LeanVector{TableWriter(builder, op.get<WideTable>(), joined(in).digits).write(op.shape())};
        },
    .ladders = &table_rules<wide_entries>};

}  // namespace tfhepp2::detail
