#pragma once

// The definition of `op::grove`. forest.hpp is included first.
//
// A tree is written from its leaves up, in one of three ways. With ladders for leaves, each split is a few CMUXes under
// the uploaded bits, and the trees add up for nothing. By a diagram it is the same under the selectors of digits, and
// each leaf that comes out is read by rotations. By tables, each split takes a flag and moves the digits of one child.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/lower/diagrams/indexing.hpp"
#include "tfhepp2/lower/digits/columns.hpp"
#include "tfhepp2/lower/digits/nibbles.hpp"
#include "tfhepp2/lower/ladders/writer.hpp"
#include "tfhepp2/lower/tables/clear_lists.hpp"

namespace tfhepp2::detail {

inline const Grove& grove_of(const Op& op) { return *op.get<std::shared_ptr<const Grove>>(); }

class GroveWriter {
 public:
  TFHEPP2_RARE GroveWriter(const Grove& grove, Builder& builder, LeanVector<Wire> digits)
      : grove_(&grove),
        builder_(&builder),
        diagram_(builder.graph()),
        digits_(std::move(digits)),
        by_diagrams_(builder.diagrams()) {}

  /// Of value `which` of each leaf.
  TFHEPP2_RARE Numeral sum(std::size_t which, IntegerShape sum_shape) {
    Columns columns(*builder_, sum_shape.bits);
    // A rule of thumb on cost, not a bound: Head Start pays once a column has about 20 digits.
    const bool is_wide = grove_->trees.size() > 20 && supports_head_start(builder_->model());
    for (const RankTree& tree : grove_->trees) {
      const IntegerShape shape = WideInteger::of(tree.largest(which)).shape();
      const Numeral leaf = by_diagrams_ && tree.nodes.back().field != none && fits_diagram(tree)
                               ? by_diagram(tree, which, shape, is_wide ? wide_unit : ordinary_unit)
                               : by_tables(tree, which, shape);
      for (std::size_t i = 0; i < leaf.digits.size(); ++i) columns.add(i, leaf.digits[i]);
    }
    return std::move(columns).numeral();
  }

 private:
  using Values = std::span<const std::int64_t>;

  [[nodiscard]] Numeral rank_of(const RankTree::Node& node) const {
    const RankLayout::Field& field = grove_->layout->fields()[node.field];
    Numeral rank{{}, {field.bits(), false}};
    for (std::size_t i = 0; i < rank.shape.digits(); ++i)
      rank.digits.push_back(digits_[field.first / 2 + i].within(0, (1 << rank.shape.digit_bits(i)) - 1));
    return rank;
  }

  /// Whether its longest chain of CMUXes can be read. A selector serves at most once on each level.
  [[nodiscard]] TFHEPP2_RARE bool fits_diagram(const RankTree& tree) const {
    using Depths = std::array<unsigned, 2>;
    const auto split = [&](const RankTree::Node& node, const Depths& a, const Depths& b) {
      return Depths{std::max(a[0], b[0]) + 1, std::max(a[1], b[1]) + grove_->layout->fields()[node.field].bits()};
    };
    const auto [levels, cmuxes] = tree.fold([](Values) { return Depths{}; }, split);
    return diagram_.model().reads(cmuxes, digit_margin, levels);
  }

  TFHEPP2_RARE Numeral by_diagram(const RankTree& tree, std::size_t which, IntegerShape shape, Phase unit) {
    const auto leaf = [&](Values values) {
      RingWire ring;
      for (const Wire& digit : Numeral::constant(WideInteger::of(values[which]), shape).digits)
        ring.clear.push_back(gray_phase(digit.low));
      return ring;
    };
    const auto split = [&](const RankTree::Node& node, const RingWire& below, const RingWire& above) {
      LeanVector<Wire>& bits = selectors_[node.field];
      const Numeral rank = rank_of(node);
      if (bits.empty()) bits = selectors_of(diagram_, rank, rank.shape.bits);
      return compare_by_diagram(diagram_, bits, rank.shape, WideInteger::of(node.bound), {&below, &above, &above});
    };
    return numeral_of(diagram_, diagram_.extract(tree.fold(leaf, split), shape.digits(), 1), shape, unit);
  }

  [[nodiscard]] TFHEPP2_RARE Wire reaches(const Numeral& rank, std::uint32_t bound) {
    const auto constant = static_cast<int>(bound);
    if (rank.shape.bits == 1) return rank.digits[0];
    if (rank.shape.bits > 8)
      return compare(*builder_, rank, Numeral::constant(WideInteger::of(bound), rank.shape), if_at_least);
    LeanVector<Wire> digits = rank.digits;
    digits.resize(4);
    if (rank.shape.bits <= 4) return nibble_at_least(*builder_, digits, constant);
    return builder_->lookup(byte_at_least(*builder_, digits, constant), [](int value) { return value >= 2; });
  }

  TFHEPP2_RARE Numeral by_tables(const RankTree& tree, std::size_t which, IntegerShape shape) {
    const auto split = [&](const RankTree::Node& node, const Numeral& below, const Numeral& above) {
      Numeral chosen = select(*builder_, reaches(rank_of(node), node.bound), above, below);
      for (Wire& digit : chosen.digits) {
        if (!builder_->moves()) digit = builder_->clean(digit);  // tables read both candidates
      }
      return chosen;
    };
    return tree.fold([&](Values values) { return Numeral::constant(WideInteger::of(values[which]), shape); }, split);
  }

  const Grove* grove_;
  Builder* builder_;
  Diagram diagram_;
  LeanVector<Wire> digits_;
  std::map<std::uint32_t, LeanVector<Wire>> selectors_;  ///< by field, once they are needed
  bool by_diagrams_;
};

/// From the lowest digit up, each either decides or passes on what the lower ones say.
TFHEPP2_RARE inline Ladder split_ladder(LadderWriter& w, const Op& op, const RankTree::Node& node, Ladder below,
                                        Ladder above) {
  const RankLayout::Field& any = grove_of(op).layout->fields()[node.field];
  const RankLayout::Field field = op.number == 1 ? any : any.in_binary();
  const auto reaches = [&](std::size_t i, std::uint32_t value) -> Flag {
    if (value == 0 || value > field.largest_digit(i)) return value == 0 ? 1 : 0;
    const std::size_t place = field.place(i, value);
    return w.bits(op.operands[place / RankLayout::word_bits])[place % RankLayout::word_bits];
  };
  Ladder result = above;
  for (std::size_t i = 0; i < field.digits(); ++i) {
    const std::uint32_t digit = field.digit(node.bound, i);
    const Ladder unless_greater = w.choose(reaches(i, digit), result, below);
    result = result == above ? unless_greater : w.choose(reaches(i, digit + 1), above, unless_greater);
  }
  return result;
}

/// The values of a leaf stand side by side in one ladder, as many as fit between its rungs.
TFHEPP2_RARE inline Ladder grove_ladder(LadderWriter& w, const Op& op, std::size_t which, const WideInteger& factor) {
  const std::size_t first = which / w.stride() * w.stride();
  const std::size_t count = std::min(op.results.size() - first, w.stride());
  const std::size_t gap = w.stride() / std::bit_ceil(count);
  const auto to_front = [&](Ladder all) { return w.ladders.sum({{all, -static_cast<int>((which - first) * gap)}}); };
  const WordId leader = op.first_result + static_cast<WordId>(first);
  if (which != first && !w.is_converted(leader)) return to_front(w.ladder(leader, factor));

  LeanVector<WideInteger> scaled(count);
  const auto leaf = [&](std::span<const std::int64_t> values) {
    for (std::size_t i = 0; i < count; ++i) scaled[i] = WideInteger::of(values[first + i]) * factor;
    return w.ladders.clear(scaled, w.rungs(), w.stride(), gap);
  };
  const auto split = [&](const RankTree::Node& node, Ladder below, Ladder above) {
    return split_ladder(w, op, node, below, above);
  };
  LeanVector<Ladders::Part> parts;
  for (const RankTree& tree : grove_of(op).trees) parts.push_back({tree.fold(leaf, split)});
  return to_front(w.ladders.sum(std::move(parts)));
}

inline constexpr LadderRules grove_rules{
    .bits = [](LadderWriter&, const Op&, std::size_t) -> Flags { throw NeedsRotations{}; },
    .ladder = grove_ladder,
    .adds = true};

TFHEPP2_DEFINITION op::grove{.name = "grove",
                             .lower =
                                 [](Builder& builder, Numerals in, const Op& op) {
                                   GroveWriter writer(grove_of(op), builder, joined(in).digits);
                                   LeanVector<Numeral> sums;
                                   for (std::size_t i = 0; i < op.results.size(); ++i)
                                     sums.push_back(writer.sum(i, op.results[i].shape()));
                                   return sums;
                                 },
                             .ladders = &grove_rules};

}  // namespace tfhepp2::detail
