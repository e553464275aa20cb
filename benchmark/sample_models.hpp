#pragma once

// Seeded models of the usual sizes, for the benchmarks and the tests.

#include <tfhepp2/model/network.hpp>
#include <tfhepp2/model/trees.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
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

inline std::vector<double> forward(const tfhepp2::DenseLayer& layer, const std::vector<double>& row) {
  std::vector<double> sums = layer.biases;
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] = std::inner_product(row.begin(), row.end(), layer.weights[i].begin(), sums[i]);
  if (layer.activation) std::ranges::transform(sums, sums.begin(), layer.activation);
  return sums;
}

/// Ten classes of 64 features, each a pattern under so much noise that they overlap.
struct Digits {
  Rows rows;
  std::vector<std::size_t> labels;

  Digits(std::size_t count, std::mt19937_64& random) : rows(random_rows(random, count, 64, 2.4)) {
    std::mt19937_64 fixed(7);
    const Rows patterns = random_rows(fixed, 10, 64);
    for (std::vector<double>& row : rows) {
      const std::size_t label = labels.emplace_back(random() % 10);
      for (std::size_t i = 0; i < row.size(); ++i) row[i] += patterns[label][i];
    }
  }
};

/// A network with ReLU and so many hidden units in each layer, by stochastic gradient descent on the cross entropy.
inline std::vector<tfhepp2::DenseLayer> train(const Digits& data, const std::vector<std::size_t>& widths,
                                              std::mt19937_64& random) {
  std::vector<tfhepp2::DenseLayer> layers;
  layers.reserve(widths.size() + 1);
  std::size_t inputs = data.rows[0].size();
  for (const std::size_t width : widths)
    layers.push_back(random_layer(random, std::exchange(inputs, width), width, tfhepp2::relu));
  layers.push_back(random_layer(random, inputs, 10));
  for (std::size_t step = 0; step < 4 * data.rows.size(); ++step) {
    Rows values{data.rows[step % data.rows.size()]};
    for (const tfhepp2::DenseLayer& layer : layers) values.push_back(forward(layer, values.back()));
    std::vector<double> slopes = values.back();
    for (double& slope : slopes) slope = std::exp(slope);
    const double total = std::accumulate(slopes.begin(), slopes.end(), 0.0);
    for (double& slope : slopes) slope /= total;
    slopes[data.labels[step % data.rows.size()]] -= 1;
    for (std::size_t k = layers.size(); k-- > 0;) {
      std::vector<double> earlier(values[k].size());
      for (std::size_t i = 0; i < slopes.size(); ++i) {
        layers[k].biases[i] -= 0.003 * slopes[i];
        for (std::size_t j = 0; j < earlier.size(); ++j) {
          earlier[j] += values[k][j] > 0 ? slopes[i] * layers[k].weights[i][j] : 0;
          layers[k].weights[i][j] -= 0.003 * slopes[i] * values[k][j];
        }
      }
      slopes = std::move(earlier);
    }
  }
  return layers;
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
