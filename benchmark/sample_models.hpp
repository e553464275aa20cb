#pragma once

// Seeded models of the usual sizes, for the benchmarks and the tests.

#include <tfhepp2/model/network.hpp>
#include <tfhepp2/model/trees.hpp>

#include <cmath>
#include <cstddef>
#include <functional>
#include <random>
#include <utility>
#include <vector>

namespace sample {

using Rows = std::vector<std::vector<double>>;

/// Numbers from -1 to 1. Unlike a standard distribution, it gives the same ones everywhere.
inline double uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11U) * 0x1p-52 - 1; }

inline Rows random_rows(std::mt19937_64& random, std::size_t count, std::size_t width, double size = 1) {
  Rows rows(count, std::vector<double>(width));
  for (std::vector<double>& row : rows) {
    for (double& number : row) number = size * uniform(random);
  }
  return rows;
}

inline tfhepp2::DenseLayer random_layer(std::mt19937_64& random, std::size_t inputs, std::size_t outputs,
                                        std::function<double(double)> activation = {}) {
  return {random_rows(random, outputs, inputs, 2 / std::sqrt(static_cast<double>(inputs))),
          random_rows(random, 1, outputs, 0.3)[0], std::move(activation)};
}

/// Full trees, in which each split has a threshold of its own.
inline std::vector<tfhepp2::DecisionTree> random_trees(std::mt19937_64& random, std::size_t count, unsigned depth,
                                                       std::size_t features, std::size_t outputs = 1) {
  std::vector<tfhepp2::DecisionTree> trees(count);
  for (std::size_t number = 0; number < count; ++number) {
    trees[number].output = number % outputs;
    auto& nodes = trees[number].nodes;
    while ((nodes.size() + 1) >> depth == 0)
      nodes.push_back(
          {random() % features, static_cast<float>(uniform(random)), 2 * nodes.size() + 1, 2 * nodes.size() + 2});
    while ((nodes.size() + 1) >> depth == 1) nodes.push_back({.value = uniform(random)});
  }
  return trees;
}

}  // namespace sample
