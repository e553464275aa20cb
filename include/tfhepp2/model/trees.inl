#pragma once

// The definitions of trees.hpp, which is included first.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"

namespace tfhepp2 {

namespace detail {

/// The nodes that the root leads to, each before its children. Throws `RangeError` unless they are a tree.
TFHEPP2_RARE inline std::vector<std::size_t> reached_nodes(const DecisionTree& tree, std::size_t number,
                                                           std::size_t features, std::size_t outputs) {
  const auto require = [&](bool holds, const char* fault) {
    if (!holds) throw RangeError("tree " + std::to_string(number) + " " + fault);
  };
  require(!tree.nodes.empty(), "has no nodes");
  require(tree.output < outputs, "adds to a score that the model does not have");
  std::vector<std::size_t> order{0};
  std::vector<std::size_t> depths(tree.nodes.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const DecisionTree::Node& node = tree.nodes[order[i]];
    require(is_finite(node.below == 0 ? node.value : node.threshold), "has a number that is NaN or infinite");
    if (node.below == 0) continue;
    require(node.feature < features, "splits on a feature that the model does not have");
    for (const std::size_t child : {node.below, node.above}) {
      require(child > 0 && child < tree.nodes.size() && depths[child] == 0,
              "has a child that is missing, or that is reached twice");
      depths[child] = depths[order[i]] + 1;
      require(depths[child] <= 64, "has more than 64 levels of splits");
      order.push_back(child);
    }
  }
  return order;
}

}  // namespace detail

TFHEPP2_RARE TFHEPP2_COMPILED TreeEnsemble::TreeEnsemble(std::size_t features, const std::vector<DecisionTree>& trees,
                                                         const std::vector<double>& bases, unsigned leaf_bits) {
  const auto forest = std::make_shared<detail::Forest>();
  *forest_ = forest;
  using namespace detail;
  const DefaultFloatingPoint environment;
  if (features > most_model_features || bases.empty() || bases.size() > most_model_outputs)
    throw SizeError("a model has at most 2^20 features, and from 1 to 65,536 scores");
  if (leaf_bits < 2 || leaf_bits > 32)
    throw RangeError("the leaves have from 2 to 32 bits, not " + std::to_string(leaf_bits));
  if (!std::all_of(bases.begin(), bases.end(), is_finite)) throw RangeError("a base score is NaN or infinite");

  // Each tree gives its least leaf to its base, so that no leaf is negative.
  ModelCodes codes{.by_ranks = true, .features = std::vector<FeatureCode>(features)};
  std::vector<double> lowest = bases;
  std::vector<double> least_leaves;
  std::vector<std::vector<std::size_t>> orders;
  double spread = 0;
  for (const DecisionTree& tree : trees) {
    double least = std::numeric_limits<double>::max();
    double most = -least;
    orders.push_back(reached_nodes(tree, orders.size(), features, bases.size()));
    for (const std::size_t i : orders.back()) {
      const DecisionTree::Node& node = tree.nodes[i];
      if (node.below == 0) {
        least = std::min(least, node.value);
        most = std::max(most, node.value);
      } else {
        codes.features[node.feature].thresholds.push_back(node.threshold);
      }
    }
    least_leaves.push_back(least);
    lowest[tree.output] += least;
    spread = std::max(spread, most - least);
  }
  for (FeatureCode& feature : codes.features) {
    std::sort(feature.thresholds.begin(), feature.thresholds.end());
    feature.thresholds.erase(std::unique(feature.thresholds.begin(), feature.thresholds.end()),
                             feature.thresholds.end());
    forest->largest_ranks.push_back(static_cast<std::uint32_t>(feature.thresholds.size()));
  }

  // The scores share their offset, so what their bases differ by must fit beside the leaves: in 2^40 steps.
  const auto [offset, highest] = std::minmax_element(lowest.begin(), lowest.end());
  double step =
      std::max(spread / (std::ldexp(1.0, static_cast<int>(leaf_bits)) - 1), std::ldexp(*highest - *offset, -40));
  if (!is_finite(step) || !is_finite(*offset)) throw RangeError("the leaves are too large to be added up");
  if (step == 0) step = 1;
  std::vector<double> errors(bases.size());
  const auto steps = [&](double value, double& error) {
    const double rounded = std::round(value / step);
    error = std::max(error, std::abs(rounded * step - value));
    return static_cast<std::int64_t>(rounded);
  };
  for (std::size_t i = 0; i < bases.size(); ++i) forest->bases.push_back(steps(lowest[i] - *offset, errors[i]));

  for (std::size_t number = 0; number < trees.size(); ++number) {
    Forest::Tree& own = forest->trees.emplace_back(Forest::Tree{.output = trees[number].output});
    double error = 0;
    std::uint32_t children = 1;  // they come in the order of their parents
    for (const std::size_t i : orders[number]) {
      const DecisionTree::Node& node = trees[number].nodes[i];
      if (node.below == 0) {
        own.nodes.push_back({.number = static_cast<std::uint32_t>(steps(node.value - least_leaves[number], error))});
        continue;
      }
      const std::vector<float>& all = codes.features[node.feature].thresholds;
      const auto rank = std::upper_bound(all.begin(), all.end(), node.threshold) - all.begin();
      own.nodes.push_back({std::exchange(children, children + 2), static_cast<std::uint32_t>(node.feature),
                           static_cast<std::uint32_t>(rank)});
    }
    errors[own.output] += error;
  }
  rounding_error_ = *std::max_element(errors.begin(), errors.end());
  codes.scores.assign(bases.size(), {step, *offset});
  description_ = Access::construct<ModelDescription>(std::move(codes));
}

}  // namespace tfhepp2
