#pragma once

// The definitions of forest.hpp, which is included first, but for `op::grove`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace tfhepp2::detail {

class Forest final : public Scorer {
 public:
  TFHEPP2_RARE Forest(const ModelCodes& codes, std::vector<RankTree> trees) : outputs_(codes.scores.size()) {
    const auto layout = std::make_shared<const RankLayout>(codes);
    const auto place = [](const RankTree& tree) { return std::pair{tree.output, tree.width}; };
    // Equal places keep their order. With libstdc++ 12, Clang 19 warns inside `std::stable_sort`.
    std::multimap<std::pair<std::size_t, std::size_t>, RankTree*> sorted;
    for (RankTree& tree : trees) sorted.emplace(place(tree), &tree);
    std::size_t depth = 0;  // the CMUXes whose noise the last grove's sum has
    for (const auto& entry : sorted) {
      RankTree& tree = *entry.second;
      std::size_t steps = 0;
      const auto split = [&](const RankTree::Node& node, std::size_t below, std::size_t above) {
        steps += layout->fields()[node.field].steps();
        return std::max(below, above) + layout->fields()[node.field].steps();
      };
      const std::size_t own = tree.fold([](auto /*values*/) { return std::size_t{0}; }, split);
      if (groves_.empty() || place(groves_.back()->trees[0]) != place(tree) || depth + own > deepest_grove ||
          groves_.back()->nodes > largest_grove) {
        groves_.push_back(std::make_shared<Grove>(Grove{layout}));
        depth = 0;
      }
      depth += own;
      groves_.back()->nodes += std::max(4 * tree.nodes.size(), 2 * steps);
      groves_.back()->trees.push_back(std::move(tree));
    }
  }

  [[nodiscard]] std::vector<std::int64_t> scores(std::span<const std::int64_t> ranks) const override {
    std::vector<std::int64_t> sums(outputs_);
    for (const auto& grove : groves_) {
      for (const RankTree& tree : grove->trees) {
        const RankTree::Node* node = &tree.nodes.back();
        while (node->field != none)
          node = &tree.nodes[std::cmp_greater_equal(ranks[node->field], node->bound) ? node->above : node->below];
        for (std::size_t i = 0; i < tree.width; ++i) sums[tree.output + i] += tree.values[node->bound + i];
      }
    }
    return sums;
  }

  [[nodiscard]] TFHEPP2_RARE Handles scores(const BoundInput& input) const override {
    std::vector<Handles> terms(outputs_);
    for (const auto& grove : groves_) {
      const RankTree& first = grove->trees[0];
      const auto types = map_indices(first.width, [&](std::size_t i) {
        std::int64_t most = 1;
        for (const RankTree& tree : grove->trees) most += tree.largest(i);
        return WordType::of(WideInteger::of(most).shape());
      });
      const Attributes attributes{input.has_unary ? 1 : 0, attach_shared<const Grove>(grove, grove->nodes)};
      const Handles sums = record(op::grove, input.words, types, attributes);
      for (std::size_t i = 0; i < first.width; ++i) terms[first.output + i].push_back(sums[i]);
    }
    return map_list(terms, score_of);
  }

 private:
  /// A ladder that becomes digits bears an eighth of the 40,000 CMUXes that a reply does. A sum that is too deep for a
  /// reply is then still read in parts.
  static constexpr std::size_t deepest_grove = 4000;
  /// A program is cut into stages between operations, so this is a small part of one.
  static constexpr std::size_t largest_grove = 1U << 17U;

  std::size_t outputs_;
  std::vector<std::shared_ptr<Grove>> groves_;
};

TFHEPP2_RARE TFHEPP2_COMPILED std::shared_ptr<const Scorer> make_forest(const ModelCodes& codes,
                                                                        std::vector<RankTree> trees) {
  return std::make_shared<const Forest>(codes, std::move(trees));
}

}  // namespace tfhepp2::detail
