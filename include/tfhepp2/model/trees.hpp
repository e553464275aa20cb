#pragma once

// Ensembles of decision trees, such as random forests and gradient boosting give; see docs/models.md.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tfhepp2/model/forest.hpp"

namespace tfhepp2 {

/// A clear decision tree. Its first node is the root.
struct DecisionTree {
  /// Where a split sends a missing feature. A model takes those if none of its splits refuses them.
  enum class Missing : std::uint8_t { refused, below, above };

  struct Node {
    /// A split leads to the node `below` if its feature is less than its threshold, and else to `above`. The threshold
    /// may be infinite. A node whose `below` is 0 is a leaf.
    std::size_t feature = 0;
    double threshold = 0;
    std::size_t below = 0;
    std::size_t above = 0;
    double value = 0;  ///< of a leaf
    /// In place of that, one for each score from the tree's `output` on. All leaves of a tree have as many.
    std::vector<double> values = {};

    bool or_equal = false;  ///< whether a feature that equals the threshold leads to `below` too
    /// In place of the threshold: the split leads to `above` if the whole part of its feature is one of these.
    std::optional<std::vector<std::uint32_t>> categories = {};
    Missing missing = Missing::refused;
    bool zero_is_missing = false;  ///< whether a feature within 10^-35 of zero goes that way too, as in LightGBM
  };

  std::vector<Node> nodes;
  std::size_t output = 0;  ///< the score that it adds to
};

struct EnsembleOptions {
  /// The leaves of the tree in which they differ most get so many bits, from 2 to 32, and the others the same step.
  unsigned leaf_bits = 16;
  /// Whether features and thresholds are compared as doubles. Otherwise both are rounded to `float` first.
  bool on_doubles = false;
  std::optional<double> sentinel = {};  ///< a number that is always missing, as NaN is
  std::vector<FeatureName> names = {};  ///< none, or one for each feature
};

/// Each score is its base plus a leaf of each of its trees. Every split is decided exactly, and only the leaves are
/// rounded. On a set such as `params::Standard`, a deferred evaluator packs its scores with no rotation.
class TreeEnsemble : public TrainedModel {
 public:
  /// There is a base for each score. Throws `RangeError` unless every tree is one, on these features and scores, with
  /// finite leaves and with categories below 2^24; and `SizeError` on over 2^20 features, or unless there are 1 to
  /// 65,536 scores.
  TFHEPP2_COMPILED TreeEnsemble(std::size_t features, const std::vector<DecisionTree>& trees,
                                const std::vector<double>& bases, const EnsembleOptions& options = {});
  TreeEnsemble(std::size_t features, const std::vector<DecisionTree>& trees, const std::vector<double>& bases,
               unsigned leaf_bits)
      : TreeEnsemble(features, trees, bases, EnsembleOptions{.leaf_bits = leaf_bits}) {}
};

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/trees.inl"
#endif
