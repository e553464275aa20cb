#pragma once

// The definitions of tree_nodes.hpp, which is included first.
//
// A tree is written from its leaves up, in one of two ways. By tables, each split takes a flag and then moves the
// digits of one child. By a diagram, each split is a chain of CMUXes under the bits of its rank, and only the leaf that
// comes out is read by rotations.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/lower/diagrams/indexing.hpp"
#include "tfhepp2/lower/digits/columns.hpp"
#include "tfhepp2/lower/digits/nibbles.hpp"
#include "tfhepp2/lower/tables/clear_lists.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<std::int64_t> Forest::sums(std::span<const std::int64_t> ranks) const {
  std::vector<std::int64_t> result = bases;
  for (const Tree& tree : trees) {
    const Branch* node = tree.nodes.data();
    while (node->first_child != 0)
      node = &tree.nodes[node->first_child + (std::cmp_greater_equal(ranks[node->feature], node->number) ? 1U : 0U)];
    result[tree.output] += node->number;
  }
  return result;
}

class ForestWriter {
 public:
  TFHEPP2_RARE ForestWriter(const Forest& forest, Builder& builder, std::span<const Wire> digits)
      : forest_(&forest), builder_(&builder), diagram_(builder.graph()), selectors_(forest.largest_ranks.size()) {
    for (const std::uint32_t largest : forest.largest_ranks) {
      Numeral& rank = ranks_.push_back({{}, {static_cast<unsigned>(std::bit_width(largest)), false}});
      for (std::size_t i = 0; i < rank.shape.digits(); ++i)
        rank.digits.push_back(digits[i].within(0, (1 << rank.shape.digit_bits(i)) - 1));
      digits = digits.subspan(rank.digits.size());
    }
    by_diagrams_ = builder.diagrams();
  }

  TFHEPP2_RARE LeanVector<Numeral> scores() {
    std::vector<std::int64_t> largest = forest_->bases;
    for (const Forest::Tree& tree : forest_->trees) largest[tree.output] += largest_leaf(tree);
    LeanVector<Columns> sums;
    for (std::size_t i = 0; i < largest.size(); ++i) {
      Columns& sum = sums.push_back({*builder_, WideInteger::of(largest[i]).shape().bits});
      add_numeral(*builder_, sum, Numeral::constant(WideInteger::of(forest_->bases[i]), {sum.bits(), false}));
    }
    // A rule of thumb on cost, not a bound: Head Start pays once a column has about 20 digits.
    const bool is_wide = forest_->trees.size() >= 20 * sums.size() && supports_head_start(builder_->model());
    for (const Forest::Tree& tree : forest_->trees) {
      const IntegerShape shape = WideInteger::of(largest_leaf(tree)).shape();
      const Numeral leaf = by_diagrams_ && fits_diagram(tree)
                               ? by_diagram(tree, shape, is_wide ? wide_unit : ordinary_unit)
                               : by_tables(tree, shape);
      for (std::size_t i = 0; i < leaf.digits.size(); ++i) sums[tree.output].add(i, leaf.digits[i]);
    }
    LeanVector<Numeral> results;
    for (Columns& sum : sums) results.push_back(resize(*builder_, std::move(sum).numeral(), {64, true}));
    return results;
  }

 private:
  static std::uint32_t largest_leaf(const Forest::Tree& tree) {
    std::uint32_t largest = 0;
    for (const Forest::Branch& node : tree.nodes) largest = std::max(largest, node.first_child == 0 ? node.number : 0);
    return largest;
  }

  /// `leaf(value)` and `split(node, below, above)`, from the leaves up. It recurses once for each level.
  template <class Leaf, class Split>
  static auto fold_tree(const Forest::Tree& tree, std::uint32_t place, const Leaf& leaf, const Split& split)
      -> decltype(leaf(0U)) {
    const Forest::Branch& node = tree.nodes[place];
    if (node.first_child == 0) return leaf(node.number);
    const auto below = fold_tree(tree, node.first_child, leaf, split);
    return split(node, below, fold_tree(tree, node.first_child + 1, leaf, split));
  }

  /// Whether its longest chain of CMUXes can be read. A selector serves at most once on each level.
  [[nodiscard]] TFHEPP2_RARE bool fits_diagram(const Forest::Tree& tree) const {
    using Depths = std::array<unsigned, 2>;
    const auto [levels, cmuxes] = fold_tree(
        tree, 0, [](std::uint32_t) { return Depths{}; },
        [&](const Forest::Branch& node, const Depths& a, const Depths& b) {
          return Depths{std::max(a[0], b[0]) + 1, std::max(a[1], b[1]) + ranks_[node.feature].shape.bits};
        });
    return diagram_.model().reads(cmuxes, digit_margin, std::max(levels, 1U));
  }

  TFHEPP2_RARE Numeral by_diagram(const Forest::Tree& tree, IntegerShape shape, Phase unit) {
    const auto leaf = [&](std::uint32_t value) {
      RingWire ring;
      for (const Wire& digit : Numeral::constant(WideInteger::of(value), shape).digits)
        ring.clear.push_back(gray_phase(digit.low));
      return ring;
    };
    const auto split = [&](const Forest::Branch& node, const RingWire& below, const RingWire& above) {
      LeanVector<Wire>& bits = selectors_[node.feature];
      const Numeral& rank = ranks_[node.feature];
      if (bits.empty()) bits = selectors_of(diagram_, rank, rank.shape.bits);
      return compare_by_diagram(diagram_, bits, rank.shape, WideInteger::of(node.number), {&below, &above, &above});
    };
    return numeral_of(diagram_, diagram_.extract(fold_tree(tree, 0, leaf, split), shape.digits(), 1), shape, unit);
  }

  [[nodiscard]] TFHEPP2_RARE Wire reaches(const Numeral& rank, std::uint32_t number) {
    const auto constant = static_cast<int>(number);
    if (rank.shape.bits > 8)
      return compare(*builder_, rank, Numeral::constant(WideInteger::of(number), rank.shape), if_at_least);
    LeanVector<Wire> digits = rank.digits;
    digits.resize(4);
    if (rank.shape.bits <= 4) return nibble_at_least(*builder_, digits, constant);
    return builder_->lookup(byte_at_least(*builder_, digits, constant), [](int value) { return value >= 2; });
  }

  TFHEPP2_RARE Numeral by_tables(const Forest::Tree& tree, IntegerShape shape) {
    const auto split = [&](const Forest::Branch& node, const Numeral& below, const Numeral& above) {
      Numeral chosen = select(*builder_, reaches(ranks_[node.feature], node.number), above, below);
      for (Wire& digit : chosen.digits) {
        if (!builder_->moves()) digit = builder_->clean(digit);  // tables read both candidates
      }
      return chosen;
    };
    return fold_tree(
        tree, 0, [&](std::uint32_t value) { return Numeral::constant(WideInteger::of(value), shape); }, split);
  }

  const Forest* forest_;
  Builder* builder_;
  Diagram diagram_;
  LeanVector<Numeral> ranks_;
  LeanVector<LeanVector<Wire>> selectors_;  ///< by feature, once they are needed
  bool by_diagrams_ = false;
};

TFHEPP2_DEFINITION op::forest{
    .name = "forest", .lower = [](Builder& builder, Numerals in, const Op& op) {
      return ForestWriter(*op.get<std::shared_ptr<const Forest>>(), builder, in[0].digits).scores();
    }};

}  // namespace tfhepp2::detail
