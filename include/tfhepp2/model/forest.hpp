#pragma once

// An ensemble of trees on ranks.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tfhepp2/model/trained_model.hpp"

namespace tfhepp2::detail {

/// A split on categories, or with its own way for a missing feature, is several nodes here, which share their children.
struct RankTree {
  /// A split leads to `above` if the rank of its field is at least `bound`, and otherwise to `below`.
  struct Node {
    std::uint32_t field = none;  ///< `none` in a leaf, whose values are those from `bound` on
    std::uint32_t bound = 0;
    std::uint32_t below = 0;
    std::uint32_t above = 0;
  };

  std::vector<Node> nodes = {};           ///< each after its children, so the last is the root
  std::vector<std::int64_t> values = {};  ///< none is negative
  std::size_t output = 0;                 ///< a leaf adds to `width` scores from this one on
  std::size_t width = 1;

  /// `leaf(values)` and `split(node, below, above)`, from the leaves up.
  template <class Leaf, class Split>
  [[nodiscard]] auto fold(const Leaf& leaf, const Split& split) const {
    std::vector<decltype(leaf(std::span(values)))> results;
    results.reserve(nodes.size());
    for (const Node& node : nodes) {
      results.push_back(node.field == none ? leaf(std::span(values).subspan(node.bound, width))
                                           : split(node, results[node.below], results[node.above]));
    }
    return results.back();
  }

  /// Of value i of a leaf.
  [[nodiscard]] std::int64_t largest(std::size_t i) const {
    std::int64_t most = 0;
    for (; i < values.size(); i += width) most = std::max(most, values[i]);
    return most;
  }
};

/// Some trees that add to the same scores, and that are one operation.
struct Grove {
  std::shared_ptr<const RankLayout> layout;
  std::vector<RankTree> trees = {};
  std::size_t nodes = 0;  ///< about how many it writes
};

namespace op {

/// The sums of a grove's leaves, from the words of its layout. Its data is a shared `Grove`, and its number is 1 if the
/// words have the unary digits too.
extern const Definition grove;

}  // namespace op

/// The bases of its scores are trees of one leaf.
TFHEPP2_COMPILED std::shared_ptr<const Scorer> make_forest(const ModelCodes& codes, std::vector<RankTree> trees);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/forest.inl"
#include "tfhepp2/model/grove.inl"
#endif
