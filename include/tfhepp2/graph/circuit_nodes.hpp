#pragma once

// Writes the nodes that lead through a set's `CircuitSet`: from blocks to bits, selectors and entries, and back.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/fixed_table.hpp"
#include "tfhepp2/graph/graph.hpp"

namespace tfhepp2::detail {

/// Bits stand at half a turn, where XOR is addition.
inline Wire operator^(const Wire& a, const Wire& b) {
  const Wire sum = a + b;
  return sum.is_constant() ? Wire::constant(sum.low & 1, half_turn) : sum.wrapping(0, 1);
}

/// Their noise is not checked here. The writer has a bound on the failure of each rotation.
class CircuitNodes {
 public:
  CircuitNodes(Graph& graph, double log2_failure) : graph_(&graph), log2_failure_(stored_failure(log2_failure)) {}

  /// Appends the one or two bits of a clean block. Scaling takes the low one to half a turn, and the high one round the
  /// torus. That one takes a rotation.
  void split(LeanVector<Wire>& bits, const Wire& block, unsigned count) const {
    const SharedTable& high = fixed_table(4, [](Phase unit) {
      TableData table{.entries = LeanVector<Phase>(16), .shift = unit / 2};
      table.entries[2] = table.entries[3] = half_turn;
      return table;
    });
    for (unsigned bit = 0; bit < count; ++bit) {
      if (block.is_constant()) {
        bits.push_back(Wire::constant(block.low >> bit & 1, half_turn));
        continue;
      }
      bits.push_back(bit == 0 ? (16 * block).wrapping(0, 1) : graph_->apply(high, block, 0, 1));
      bits.back().unit = half_turn;
    }
  }

  /// Appends the bits of a digit of so many, for selectors that each have noise of their own, as the bounds on CMUXes
  /// assume. A circuit bootstrap is deterministic, so that takes a rotation of the set, which gives both bits. It is
  /// repeated if `bits` has its outputs already, or if they must be `fresh`, and so shared with nothing else.
  TFHEPP2_RARE void split_apart(LeanVector<Wire>& bits, const Wire& digit, unsigned count, bool fresh = false) const {
    Builder builder(*graph_);
    if (count == 1 && !fresh && builder.is_clean(digit)) return split(bits, digit, 1);
    constexpr int half = half_turn / ordinary_unit;
    const auto both =
        builder.lookups(digit, [](int value) { return value % 2 * half; }, [](int value) { return value / 2 * half; });
    const std::size_t before = bits.size();
    std::uint32_t repeated = none;
    std::uint32_t first_copy = none;
    for (const Wire& bit : std::span(both).first(count)) {
      Wire& own = bits.push_back(bit.is_constant() ? Wire::constant(bit.low / half, half_turn)
                                                   : Wire::of(bit.terms[0].source, 0, 1, half_turn));
      if (own.is_constant() || (!fresh && std::count(bits.begin(), bits.begin() + before, own) == 0)) continue;
      const std::uint32_t number = graph_->sources()[own.terms[0].source].node;
      const Node node = graph_->nodes()[number];
      if (number != repeated) {  // two bits of one rotation share its copy too
        first_copy = graph_->add_apart(node, std::array{graph_->wire(graph_->operands(node)[0])});
        repeated = number;
      }
      own.terms[0].source += first_copy - node.first_source;
    }
  }

  [[nodiscard]] Wire selector(const Wire& bit, Sort from) const {
    return Wire::of(add(Kind::selector, from, Sort::selector, nullptr, {&bit, 1}), 0, 1, half_turn);
  }

  /// The same bit with the noise of one rotation, as a sample of the sort `to` in which 1 stands at `unit`.
  [[nodiscard]] Wire refreshed(const Wire& bit, Sort from, Sort to = Sort::entry, Phase unit = half_turn) const {
    if (bit.is_constant()) return Wire::constant(bit.low, unit);
    const SharedTable sign = share({.entries = {-unit / 2}, .shift = turn / 4, .bias = unit / 2});
    return Wire::of(add(Kind::table, from, to, sign, {&bit, 1}), 0, 1, unit);
  }

  /// Appends the outputs of a packed table, which are bits or, with `coarse_unit`, digits.
  void look_up(LeanVector<Wire>& entries, const SharedTable& table, std::span<const Wire> selectors, Phase unit) const {
    const std::uint32_t first = add(Kind::packed, Sort::selector, Sort::entry, table, selectors);
    for (std::uint32_t i = 0; i < table->outputs; ++i)
      entries.push_back(Wire::of(first + i, 0, unit == half_turn ? 1 : 3, unit));
  }

  /// A digit at `coarse_unit`, XORed with a mask, as a clean block.
  [[nodiscard]] Wire to_block(const Wire& digit, Sort from, int largest, int mask = 0) const {
    TableData table{.shift = coarse_unit / 2};
    for (int m = 0; m < 4; ++m) table.entries.push_back((m ^ mask) * ordinary_unit);
    return Wire::of(add(Kind::table, from, Sort::block, share(std::move(table)), {&digit, 1}), 0, largest,
                    ordinary_unit);
  }

  [[nodiscard]] Graph& graph() const { return *graph_; }
  [[nodiscard]] float log2_failure() const { return log2_failure_; }

  /// Returns the first source.
  [[nodiscard]] std::uint32_t add(Kind kind, Sort from, Sort to, const SharedTable& table,
                                  std::span<const Wire> operands) const {
    return graph_->add({kind, from, to, table ? graph_->number(table) : none, log2_failure_}, operands);
  }

 private:
  Graph* graph_;
  float log2_failure_;
};

}  // namespace tfhepp2::detail
