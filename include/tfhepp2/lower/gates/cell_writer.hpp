#pragma once

// Writes the cells of a mapped circuit into a graph. The mapper only estimates noise. Here the graph judges it, and a
// leaf that makes a sum too noisy is first refreshed by a rotation of its own.

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/lower/gates/cell.hpp"

namespace tfhepp2::detail {

class CellWriter {
 public:
  /// `inputs` are the bits of the nodes from 1 on.
  CellWriter(Graph& graph, std::size_t nodes, std::span<const Wire> inputs)
      : graph_(&graph), limits_(graph.model()), signals_(nodes) {
    define(0, constant(false));
    for (std::uint32_t i = 0; i < inputs.size(); ++i) define(i + 1, inputs[i]);
  }

  void write(const Cell& cell) {
    if (cell.is_free) return write_free(cell);
    const bool needs_first = !fold(cell, cell.first);
    const bool needs_second = cell.second.node != none && !fold(cell, cell.second);
    if (needs_first && needs_second && write_pair(cell)) return;
    if (needs_first) write_single(cell, cell.first);
    if (needs_second) write_single(cell, cell.second);
  }

  /// Of a node that is an ordinary bit.
  [[nodiscard]] Wire bit(Literal literal) const {
    return negated_if(is_negated(literal), bits_[signals_[node_of(literal)].bit]);
  }

 private:
  /// Each term of a sum takes about a thousandth of a rotation, and keeps its sample alive.
  static constexpr std::size_t longest_parity = 64;

  /// The XOR of some of `bits_`, in rising order, and of a constant.
  struct Parity {
    std::vector<std::uint32_t> bits = {};
    bool constant = false;

    void add(const Parity& other) {
      std::vector<std::uint32_t> odd;
      std::ranges::set_symmetric_difference(bits, other.bits, std::back_inserter(odd));
      *this = {std::move(odd), constant != other.constant};
    }
  };

  struct Signal {
    std::uint32_t bit = none;  ///< its place in `bits_`; a free cell has none
    Parity parity = {};
  };

  static Wire negated_if(bool negates, const Wire& bit) { return negates ? negated(bit) : bit; }
  [[nodiscard]] Wire constant(bool value) const { return Wire::constant(value ? 1 : 0, graph_->model().unit()); }
  [[nodiscard]] Phase unit_for(bool is_bit) const { return is_bit ? graph_->model().unit() : half_turn; }

  /// Keeps a wire of value 0 or 1, in any unit, and returns its parity.
  Parity keep(const Wire& wire) {
    bits_.push_back(wire);
    return wire.is_constant() ? Parity{{}, wire.low == 1} : Parity{{static_cast<std::uint32_t>(bits_.size() - 1)}};
  }

  void define(std::uint32_t node, const Wire& wire) {
    signals_[node] = {static_cast<std::uint32_t>(bits_.size()), keep(wire)};
  }

  /// The XOR of the leaves whose weight is half the grid. A bit that is in an even number of them adds no noise.
  [[nodiscard]] Parity linear_part(const CutLeaves& leaves, const Weights& weights) const {
    Parity parity;
    for (std::size_t i = 0; i < leaves.size; ++i) {
      if (weights.is_linear(i)) parity.add(signals_[leaves.nodes[i]].parity);
    }
    return parity;
  }

  /// The weighted sum, whose value is a point of the grid.
  [[nodiscard]] Wire sum(const CutLeaves& leaves, const Weights& weights) const {
    const Phase step = turn / weights.grid;
    const Parity parity = linear_part(leaves, weights);
    Wire total{{}, parity.constant ? half_turn : 0, 0, weights.grid - 1, step};
    std::map<std::uint32_t, int> terms;
    const auto add = [&](const Wire& bit, Phase phase) {
      total.offset += bit.is_constant() ? std::int64_t{bit.low} * phase : bit.offset * (phase / bit.unit);
      for (std::size_t i = 0; !bit.is_constant() && i < bit.terms.size(); ++i)
        terms[bit.terms[i].source] += bit.terms[i].weight * (phase / bit.unit);
    };
    for (const std::uint32_t bit : parity.bits) add(bits_[bit], half_turn);
    for (std::size_t i = 0; i < leaves.size; ++i) {
      if (!weights.is_linear(i)) add(bits_[signals_[leaves.nodes[i]].bit], weights.of[i] * step);
    }
    for (const auto& [source, weight] : terms) {
      if (weight != 0) total.terms.push_back({source, weight});
    }
    return total.terms.empty() ? Wire::constant(reduced(total.offset) / step, step) : total;
  }

  [[nodiscard]] bool is_readable(const Wire& total, const Weights& weights) const {
    return graph_->noise(total) <= limits_.most_noise(weights.grid);
  }

  /// The outputs of a rotation by a sum that `is_readable`. One that is `apart` has noise of its own, even if an equal
  /// one is there.
  std::array<Wire, 2> rotate(const Wire& total, const Weights& weights, std::uint32_t outputs, Phase unit,
                             bool apart = false) {
    if (total.is_constant())
      return {constant(weights.value_at(total.low)), constant(weights.value_at(total.low + weights.grid / 4))};
    const auto [table, is_new] = tables_.try_emplace({weights.grid, weights.ones, outputs, unit});
    if (is_new) {
      TableData data{.outputs = outputs, .shift = total.unit / 2, .bias = unit / 2};
      for (int point = 0; point < weights.grid / 2; ++point)
        data.entries.push_back(weights.value_at(point) ? unit / 2 : -unit / 2);
      table->second = graph_->number(share(std::move(data)));
    }
    const Node node{.table = table->second, .log2_failure = graph_->model().log2_failure};
    const std::uint32_t source = apart ? graph_->add_apart(node, {&total, 1}) : graph_->add(node, {&total, 1});
    return {Wire::of(source, 0, 1, unit), Wire::of(source + outputs - 1, 0, 1, unit)};
  }

  /// Later readers of the node gain by it too.
  void refresh(std::uint32_t node, bool as_parity) {
    const Weights identity{.of = {1}, .grid = 2};
    if (!as_parity) define(node, Wire(bits_[signals_[node].bit]));  // so that its parity is that bit alone
    const Wire noisy = sum({{node}, 1}, identity);
    if (!is_readable(noisy, identity)) throw Unreadable();
    const Wire fresh = rotate(noisy, identity, 1, unit_for(!as_parity), true)[0];
    if (as_parity) {
      signals_[node].parity = keep(fresh);
    } else {
      define(node, fresh);
    }
  }

  /// The place of the leaf whose refresh would take most noise from the sum, or `none`. Bit i of `refreshed` rules out
  /// leaf i.
  [[nodiscard]] std::size_t noisiest_leaf(const CutLeaves& leaves, const Weights& weights, unsigned refreshed) const {
    std::size_t noisiest = none;
    double most = 0;
    for (std::size_t i = 0; i < leaves.size; ++i) {
      const Wire part = sum({{leaves.nodes[i]}, 1}, {{weights.of[i]}, weights.grid});
      // A refreshed parity has the variance 1. Even a leaf that is no noisier than that may gain, by being independent.
      const double fresh = weights.is_linear(i) ? 1 : square(limits_.factor(weights.of[i], weights.grid));
      const double gain = graph_->noise(part) - fresh + 1;
      if ((refreshed >> i & 1U) != 0 || part.is_constant() || gain <= most) continue;
      noisiest = i;
      most = gain;
    }
    return noisiest;
  }

  /// The sum, once the leaves that add most to its noise have been refreshed as far as it needs. Nothing if no refresh
  /// makes it readable.
  std::optional<Wire> quiet_sum(const CutLeaves& leaves, const Weights& weights) {
    for (unsigned refreshed = 0;;) {
      Wire total = sum(leaves, weights);
      const bool is_quiet = is_readable(total, weights);
      if (is_quiet && total.terms.size() <= longest_parity) return total;
      const std::size_t noisiest = noisiest_leaf(leaves, weights, refreshed);
      if (noisiest == none) return is_quiet ? std::optional(std::move(total)) : std::nullopt;
      refresh(leaves.nodes[noisiest], weights.is_linear(noisiest));
      refreshed |= 1U << noisiest;
    }
  }

  /// The sum is not rotated, but it is made quiet enough that a reader can refresh it.
  void write_free(const Cell& cell) {
    quiet_sum(cell.leaves, cell.first.weights);
    Parity parity = linear_part(cell.leaves, cell.first.weights);
    parity.constant = parity.constant != (cell.first.truth % 2 == 1);
    signals_[cell.first.node].parity = std::move(parity);
  }

  /// Defines a result for no rotation if, given the leaves that are constants, it is a constant or follows one bit.
  bool fold(const Cell& cell, const Cell::Result& result) {
    Truth truth = result.truth;
    const auto is_bit = [&](std::size_t i) { return cell.leaves.size == 1 || !result.weights.is_linear(i); };
    for (std::size_t i = 0; i < cell.leaves.size; ++i) {
      const Signal& leaf = signals_[cell.leaves.nodes[i]];
      if (is_bit(i) && bits_[leaf.bit].is_constant()) truth = cofactor(truth, i, bits_[leaf.bit].low == 1);
      if (!is_bit(i) && leaf.parity.bits.empty()) truth = cofactor(truth, i, leaf.parity.constant);
    }
    const bool negates = truth % 2 == 1;
    if (negates) truth = ~truth;
    if (truth == 0) define(result.node, constant(negates));
    for (std::size_t i = 0; i < cell.leaves.size; ++i) {
      if (truth != variable_truth[i] || !is_bit(i)) continue;
      define(result.node, bit(2 * cell.leaves.nodes[i] + (negates ? 1 : 0)));
      return true;
    }
    return truth == 0;
  }

  void write_single(const Cell& cell, const Cell::Result& result) {
    const std::optional<Wire> total = quiet_sum(cell.leaves, result.weights);
    if (!total) throw Unreadable();
    define(result.node, rotate(*total, result.weights, 1, unit_for(result.is_bit))[0]);
  }

  /// Returns whether the sum was quiet enough. A refresh would cost what sharing saves.
  bool write_pair(const Cell& cell) {
    const Wire total = sum(cell.leaves, cell.joint);
    if (!is_readable(total, cell.joint)) return false;
    const auto outputs = rotate(total, cell.joint, 2, unit_for(cell.first.is_bit || cell.second.is_bit));
    define(cell.first.node, outputs[0]);
    define(cell.second.node, negated_if(cell.joint.negates_second, outputs[1]));
    return true;
  }

  Graph* graph_;
  GridLimits limits_;
  std::vector<Wire> bits_;
  std::vector<Signal> signals_;  ///< by node
  std::map<std::tuple<int, int, std::uint32_t, Phase>, std::uint32_t> tables_;
};

/// The outputs of a circuit, from its cells and the bits of its inputs.
TFHEPP2_RARE inline LeanVector<Wire> write_cells(Graph& graph, const Logic& logic, const Cells& cells,
                                                 std::span<const Wire> inputs) {
  CellWriter writer(graph, logic.size(), inputs);
  for (const Cell& cell : cells) writer.write(cell);
  LeanVector<Wire> outputs;
  for (const Literal output : logic.outputs) outputs.push_back(writer.bit(output));
  return outputs;
}

}  // namespace tfhepp2::detail
