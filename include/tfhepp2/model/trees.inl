#pragma once

// The definitions of trees.hpp, which is included first. They turn features into ranks, and leaves into integers.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"

namespace tfhepp2 {

namespace detail {

inline std::span<const double> leaf_values(const DecisionTree::Node& leaf) {
  return leaf.values.empty() ? std::span(&leaf.value, 1) : std::span(leaf.values);
}

/// The nodes that the root leads to, each after its children. Throws `RangeError` unless they are a tree.
TFHEPP2_RARE inline std::vector<std::size_t> reached_nodes(const DecisionTree& tree, std::size_t number,
                                                           std::size_t features, std::size_t outputs) {
  const auto require = [&](bool holds, const char* fault) {
    if (!holds) throw RangeError("tree " + std::to_string(number) + " " + fault);
  };
  require(!tree.nodes.empty(), "has no nodes");
  std::vector<std::size_t> order;
  std::vector<bool> is_reached(tree.nodes.size());
  std::size_t width = 0;
  for (std::vector<std::size_t> waiting{0}; !waiting.empty();) {
    const DecisionTree::Node& node = tree.nodes[order.emplace_back(waiting.back())];
    waiting.pop_back();
    if (node.below == 0) {
      const std::span<const double> values = leaf_values(node);
      require(std::ranges::all_of(values, is_finite), "has a leaf that is NaN or infinite");
      require(tree.output < outputs && values.size() <= outputs - tree.output,
              "adds to a score that the model does not have");
      require(width == 0 || width == values.size(), "has leaves of different sizes");
      width = values.size();
      continue;
    }
    require(node.categories || !is_nan(node.threshold), "has a threshold that is NaN");
    require(!node.categories || std::ranges::all_of(*node.categories, [](std::uint32_t c) { return c >> 24U == 0; }),
            "has a category of 2^24 or more");
    require(node.feature < features, "splits on a feature that the model does not have");
    for (const std::size_t child : {node.below, node.above}) {
      require(child > 0 && child < tree.nodes.size() && !is_reached[child],
              "has a child that is missing, or that is reached twice");
      is_reached[waiting.emplace_back(child)] = true;
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// A split as the places at which its way changes, from the lowest feature up.
struct SplitCuts {
  bool starts_above = false;
  std::vector<double> places;

  TFHEPP2_RARE SplitCuts(const DecisionTree::Node& node, bool on_doubles) {
    const auto after = [&](double x) {
      return on_doubles ? std::nextafter(x, HUGE_VAL) : double{std::nextafter(static_cast<float>(x), HUGE_VALF)};
    };
    const double rounded = on_doubles ? node.threshold : as_float(node.threshold);
    const double threshold = node.or_equal ? after(rounded) : rounded;
    std::vector<double> categories = node.categories ? doubles_of(*node.categories) : std::vector<double>{};
    std::ranges::sort(categories);
    constexpr double zero = 1e-35F;
    const auto leads_above = [&](double x) {
      if (node.zero_is_missing && std::abs(x) <= zero) return node.missing == DecisionTree::Missing::above;
      return node.categories ? std::ranges::binary_search(categories, std::floor(x)) : x >= threshold;
    };

    std::vector<double> candidates;
    if (!node.categories && is_finite(threshold)) candidates.push_back(threshold);
    for (const double category : categories) candidates.insert(candidates.end(), {category, category + 1});
    if (node.zero_is_missing) candidates.insert(candidates.end(), {-zero, after(zero)});
    std::ranges::sort(candidates);
    starts_above = leads_above(std::numeric_limits<double>::lowest());
    for (const double candidate : candidates) {
      if (leads_above(candidate) != is_above_after(places.size())) places.push_back(candidate);
    }
  }

  /// The way of a feature that has reached so many of them.
  [[nodiscard]] bool is_above_after(std::size_t count) const { return starts_above != (count % 2 == 1); }

  /// Whether a missing feature goes another way than one of its rank.
  [[nodiscard]] bool diverts(const DecisionTree::Node& node, MissingRank rank) const {
    return rank != MissingRank::refused && is_above_after(rank == MissingRank::highest ? places.size() : 0) !=
                                               (node.missing == DecisionTree::Missing::above);
  }
};

class TreeQuantiser {
 public:
  TFHEPP2_RARE TreeQuantiser(std::size_t features, const std::vector<DecisionTree>& trees,
                             const std::vector<double>& bases, const EnsembleOptions& options)
      : trees_(&trees), lowest_(bases) {
    if (features > most_model_features || bases.empty() || bases.size() > most_model_outputs)
      throw SizeError("a model has at most 2^20 features, and from 1 to 65,536 scores");
    if (options.leaf_bits < 2 || options.leaf_bits > 32)
      throw RangeError("the leaves have from 2 to 32 bits, not " + std::to_string(options.leaf_bits));
    require_finite(bases, "a base score");
    if (options.sentinel) require_finite({&*options.sentinel, 1}, "the sentinel");
    codes_ = {.coding = options.on_doubles ? Coding::double_ranks : Coding::float_ranks,
              .features = std::vector<FeatureCode>(features),
              .sentinel = options.sentinel};
    codes_.set_names(options.names);
    for (const DecisionTree& tree : trees)
      orders_.push_back(reached_nodes(tree, orders_.size(), features, bases.size()));
    find_thresholds();
    find_scale(options.leaf_bits);
  }

  TFHEPP2_RARE QuantisedModel finish() && {
    errors_.resize(lowest_.size());
    std::vector<RankTree> all = map_indices(trees_->size(), [&](std::size_t number) { return rank_tree(number); });
    // A base is a tree of one leaf. It has the shape of a tree of its score, so that both are in one grove.
    std::vector<RankTree> bases = map_indices(lowest_.size(), [](std::size_t i) { return RankTree{{{}}, {}, i}; });
    for (const RankTree& tree : all) {
      if (tree.width > bases[tree.output].width) bases[tree.output].width = tree.width;
    }
    for (std::size_t first = 0; first < bases.size(); first += all.back().width) {
      RankTree& base = all.emplace_back(std::move(bases[first]));
      for (std::size_t i = first; i < first + base.width; ++i) {
        double error = 0;
        base.values.push_back(steps(lowest_[i] - codes_.scores[0].offset, error));
        errors_[i] += error;
      }
    }
    auto scorer = make_forest(codes_, std::move(all));
    return {std::move(codes_), std::move(scorer), std::ranges::max(errors_)};
  }

 private:
  [[nodiscard]] SplitCuts cuts_of(const DecisionTree::Node& node) const {
    return {node, codes_.coding == Coding::double_ranks};
  }

  /// A missing feature gets the rank at which fewer splits need its flag.
  TFHEPP2_RARE void find_thresholds() {
    bool takes_missing = true;
    std::ptrdiff_t votes = 0;  // for the highest
    std::vector<bool> needs_flag(codes_.features.size());
    for (std::size_t number = 0; number < trees_->size(); ++number) {
      for (const std::size_t i : orders_[number]) {
        const DecisionTree::Node& node = (*trees_)[number].nodes[i];
        if (node.below == 0) continue;
        const SplitCuts cuts = cuts_of(node);
        std::vector<double>& all = codes_.features[node.feature].thresholds;
        all.insert(all.end(), cuts.places.begin(), cuts.places.end());
        takes_missing = takes_missing && node.missing != DecisionTree::Missing::refused;
        votes += (cuts.diverts(node, MissingRank::lowest) ? 1 : 0) - (cuts.diverts(node, MissingRank::highest) ? 1 : 0);
        if (cuts.diverts(node, MissingRank::lowest)) needs_flag[node.feature] = true;
      }
    }
    if (takes_missing) codes_.missing = votes > 0 ? MissingRank::highest : MissingRank::lowest;
    for (std::size_t i = 0; i < needs_flag.size(); ++i) {
      std::vector<double>& all = codes_.features[i].thresholds;
      if (all.empty() && takes_missing && needs_flag[i]) all.push_back(0);  // without any, a feature has no flag
      std::ranges::sort(all);
      all.erase(std::unique(all.begin(), all.end()), all.end());
    }
  }

  /// Each tree gives its least leaf to its base, so that no leaf is negative.
  TFHEPP2_RARE void find_scale(unsigned leaf_bits) {
    double spread = 0;
    for (std::size_t number = 0; number < trees_->size(); ++number) {
      const DecisionTree& tree = (*trees_)[number];
      const std::span<const double> first = leaf_values(tree.nodes[orders_[number][0]]);
      std::vector<double>& least = least_leaves_.emplace_back(first.begin(), first.end());
      std::vector<double> most = least;
      for (const std::size_t i : orders_[number]) {
        for (std::size_t j = 0; tree.nodes[i].below == 0 && j < least.size(); ++j) {
          least[j] = std::min(least[j], leaf_values(tree.nodes[i])[j]);
          most[j] = std::max(most[j], leaf_values(tree.nodes[i])[j]);
        }
      }
      for (std::size_t j = 0; j < least.size(); ++j) {
        lowest_[tree.output + j] += least[j];
        spread = std::max(spread, most[j] - least[j]);
      }
    }
    // The scores share their offset, so what their bases differ by must fit beside the leaves: in 2^40 steps.
    const auto [offset, highest] = std::ranges::minmax(lowest_);
    const double step =
        std::max(spread / (std::ldexp(1.0, static_cast<int>(leaf_bits)) - 1), std::ldexp(highest - offset, -40));
    if (!is_finite(step) || !std::ranges::all_of(lowest_, is_finite))
      throw RangeError("the leaves are too large to be added up");
    codes_.scores.assign(lowest_.size(), {step < std::numeric_limits<double>::min() ? 1 : step, offset});
  }

  /// Raises `error` to that of the rounding.
  std::int64_t steps(double value, double& error) const {
    const double rounded = std::round(value / codes_.scores[0].step);
    error = std::max(error, std::abs(rounded * codes_.scores[0].step - value));
    return static_cast<std::int64_t>(rounded);
  }

  static std::uint32_t add_node(RankTree& tree, const RankTree::Node& node) {
    tree.nodes.push_back(node);
    return static_cast<std::uint32_t>(tree.nodes.size() - 1);
  }

  /// A binary search for the cuts that a feature has reached, which are from `least` to `most`.
  std::uint32_t add_search(RankTree& tree, const SplitCuts& cuts, const RankTree::Node& split, std::size_t least,
                           std::size_t most) const {
    if (least == most) return cuts.is_above_after(least) ? split.above : split.below;
    const std::size_t middle = (least + most) / 2;
    const std::vector<double>& all = codes_.features[split.field].thresholds;
    const auto bound = static_cast<std::uint32_t>(std::ranges::upper_bound(all, cuts.places[middle]) - all.begin());
    const std::uint32_t below = add_search(tree, cuts, split, least, middle);
    return add_node(tree, {split.field, bound, below, add_search(tree, cuts, split, middle + 1, most)});
  }

  TFHEPP2_RARE RankTree rank_tree(std::size_t number) {
    const DecisionTree& tree = (*trees_)[number];
    const std::vector<double>& least = least_leaves_[number];
    RankTree own{.output = tree.output, .width = least.size()};
    std::vector<double> errors(own.width);
    std::vector<std::uint32_t> places(tree.nodes.size());
    for (const std::size_t i : orders_[number]) {
      const DecisionTree::Node& node = tree.nodes[i];
      if (node.below == 0) {
        places[i] = add_node(own, {.bound = static_cast<std::uint32_t>(own.values.size())});
        for (std::size_t j = 0; j < own.width; ++j)
          own.values.push_back(steps(leaf_values(node)[j] - least[j], errors[j]));
        continue;
      }
      const SplitCuts cuts = cuts_of(node);
      const RankTree::Node split{static_cast<std::uint32_t>(node.feature), 0, places[node.below], places[node.above]};
      places[i] = add_search(own, cuts, split, 0, cuts.places.size());
      if (!cuts.diverts(node, codes_.missing)) continue;
      places[i] = add_node(own, {static_cast<std::uint32_t>(codes_.features.size() + node.feature), 1, places[i],
                                 node.missing == DecisionTree::Missing::above ? split.above : split.below});
    }
    own.nodes.resize(places[0] + 1);  // a root that always leads one way is its child
    for (std::size_t j = 0; j < own.width; ++j) errors_[own.output + j] += errors[j];
    return own;
  }

  const std::vector<DecisionTree>* trees_;
  ModelCodes codes_;
  // By tree.
  std::vector<std::vector<std::size_t>> orders_;
  RealRows least_leaves_;
  // By score.
  std::vector<double> lowest_;
  std::vector<double> errors_;
};

}  // namespace detail

TFHEPP2_RARE TFHEPP2_COMPILED TreeEnsemble::TreeEnsemble(std::size_t features, const std::vector<DecisionTree>& trees,
                                                         const std::vector<double>& bases,
                                                         const EnsembleOptions& options)
    : TrainedModel([&] {
        const detail::DefaultFloatingPoint environment;
        return detail::TreeQuantiser(features, trees, bases, options).finish();
      }()) {}

}  // namespace tfhepp2
