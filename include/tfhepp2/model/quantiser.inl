#pragma once

// The definitions of quantiser.hpp, which is included first.
//
// Every input of a layer is an integer code q, which stands for centre + step * q. The centres go into the biases and
// the steps into the weights, and each row then gets a scale of its own.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"

namespace tfhepp2::detail {

using RealRows = std::vector<std::vector<double>>;

TFHEPP2_RARE inline void require_finite(std::span<const double> numbers, const char* what) {
  if (!std::all_of(numbers.begin(), numbers.end(), is_finite))
    throw RangeError(std::string(what) + " is NaN or infinite");
}

TFHEPP2_RARE inline void check_layers(const std::vector<DenseLayer>& layers, const RealRows& samples) {
  if (layers.empty() || samples.empty())
    throw SizeError("a model needs at least one layer, and one sample to calibrate on");
  std::size_t width = samples[0].size();
  for (const std::vector<double>& sample : samples) {
    require_size("a sample", sample.size(), width);
    require_finite(sample, "a feature of a sample");
  }
  for (const DenseLayer& layer : layers) {
    if (width == 0 || width > most_model_features || layer.weights.empty() || layer.weights.size() > most_model_outputs)
      throw SizeError("a layer has from 1 to 2^20 inputs, and from 1 to 65,536 outputs");
    if (static_cast<bool>(layer.activation) == (&layer == &layers.back()))
      throw RangeError(
          "every layer but the last needs an activation, and the last has none: the client applies that to the scores");
    for (const std::vector<double>& row : layer.weights) {
      require_size("a row of weights", row.size(), width);
      require_finite(row, "a weight");
    }
    width = layer.weights.size();
    require_size("the biases of a layer", layer.biases.size(), width);
    require_finite(layer.biases, "a bias");
  }
}

/// The codes for which each column of the rows lies within `steps` of zero.
TFHEPP2_RARE inline std::vector<FeatureCode> calibrate(const RealRows& rows, double steps) {
  return map_indices(rows[0].size(), [&](std::size_t i) {
    const auto [least, most] =
        std::minmax_element(rows.begin(), rows.end(), [&](const auto& a, const auto& b) { return a[i] < b[i]; });
    return FeatureCode{.centre = (*least)[i] / 2 + (*most)[i] / 2, .step = ((*most)[i] / 2 - (*least)[i] / 2) / steps};
  });
}

TFHEPP2_RARE inline RealRows apply_layer(const DenseLayer& layer, const RealRows& rows) {
  return map_list(rows, [&](const std::vector<double>& row) {
    const std::vector<double> outputs = map_indices(layer.biases.size(), [&](std::size_t i) {
      return layer.activation(std::inner_product(row.begin(), row.end(), layer.weights[i].begin(), layer.biases[i]));
    });
    require_finite(outputs, "an activation on a sample");
    return outputs;
  });
}

/// A row on these codes, whose largest weight becomes `largest`.
TFHEPP2_RARE inline QuantisedLayers::Unit round_row(std::span<const double> weights, double bias,
                                                    std::span<const FeatureCode> codes, double largest) {
  QuantisedLayers::Unit unit{.sum = {0, bias}};
  for (std::size_t i = 0; i < weights.size(); ++i) {
    unit.sum.offset += weights[i] * codes[i].centre;
    unit.sum.step = std::max(unit.sum.step, std::abs(weights[i] * codes[i].step) / largest);
  }
  require_finite(std::array{unit.sum.step, unit.sum.offset}, "a weight times a feature");
  if (unit.sum.step == 0) unit.sum.step = 1;
  for (std::size_t i = 0; i < weights.size(); ++i)
    unit.weights.push_back(std::llround(weights[i] * codes[i].step / unit.sum.step));
  return unit;
}

inline std::int64_t largest_norm(std::span<const QuantisedLayers::Unit> units, bool is_split) {
  std::int64_t largest = 1;
  for (const QuantisedLayers::Unit& unit : units) largest = std::max(largest, unit.norm(is_split));
  return largest;
}

/// The features are fresh, with a deviation of at most 2^-50. A sum with weights of 1-norm w is exact in b bits, but
/// once in 2^128, while 13.2 times its deviation is below half of 2^-(b + 2). With features of f bits, b is
/// f + log2 w + 1, so w^2 2^f may be up to 2^42. The features and the largest weight get as many bits as that allows,
/// and the same number.
TFHEPP2_RARE inline void quantise_first(Quantised& model, const DenseLayer& layer, const RealRows& samples,
                                        bool is_only) {
  for (unsigned bits = 15;; --bits) {
    model.codes.limit = (1 << (bits - 1)) - 1;
    // A linear model can afford a feature twice as far out as any sample's. A table would read its sums less well.
    model.codes.features = calibrate(samples, model.codes.limit / (is_only ? 2.0 : 1.0));
    auto units = map_indices(layer.biases.size(), [&](std::size_t i) {
      return round_row(layer.weights[i], layer.biases[i], model.codes.features, model.codes.limit);
    });
    const auto norm_bits =
        static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(largest_norm(units, false))));
    if (2 * norm_bits + bits > 42 || norm_bits + bits > 31) {
      if (bits > 2) continue;
      throw SizeError("a layer has too many inputs for its sums to stay exact");
    }
    // One bit is left over. Saved descriptions and inputs depend on this shift.
    model.codes.input_shift = 31 - norm_bits - bits;
    model.layers.input_limit = model.codes.limit;
    model.layers.input_shift = model.codes.input_shift;
    model.layers.units.push_back(std::move(units));
    return;
  }
}

/// A rotation's output has a fixed noise, so its weights must be small and its amplitude large. The sums of a hidden
/// layer take 0.17 of a turn, so that twice that, with their noise, fits the half turn of the next table. The scores
/// take all that a `Linear` has.
TFHEPP2_RARE inline void quantise_later(QuantisedLayers& layers, const DenseLayer& layer, const RealRows& inputs,
                                        bool is_last) {
  std::vector<FeatureCode> codes = calibrate(inputs, 1);
  auto units = map_indices(layer.biases.size(), [&](std::size_t i) {
    return round_row(layer.weights[i], layer.biases[i], codes, QuantisedLayers::largest_weight);
  });
  const std::int64_t largest_sum = is_last ? INT32_MAX : std::llround(0.17 / 2 * linear32_turn);
  // The upper reading of a unit is `base` times its amplitude, and must fit even if every weight is small.
  const std::int64_t amplitude = largest_sum / std::max(largest_norm(units, true), QuantisedLayers::base);
  for (QuantisedLayers::Unit& unit : units) unit.sum.step /= static_cast<double>(amplitude);
  for (std::size_t i = 0; i < codes.size(); ++i)
    layers.units.back()[i].output = {codes[i].step / static_cast<double>(amplitude), codes[i].centre};
  layers.amplitudes.push_back(amplitude);
  layers.units.push_back(std::move(units));
}

TFHEPP2_RARE TFHEPP2_COMPILED Quantised quantise(const std::vector<DenseLayer>& layers, RealRows samples) {
  const DefaultFloatingPoint environment;
  check_layers(layers, samples);
  Quantised model;
  quantise_first(model, layers[0], samples, layers.size() == 1);
  for (std::size_t i = 1; i < layers.size(); ++i) {
    samples = apply_layer(layers[i - 1], samples);
    model.layers.activations.push_back(layers[i - 1].activation);
    quantise_later(model.layers, layers[i], samples, i + 1 == layers.size());
  }
  model.codes.score_shift = layers.size() == 1 ? model.codes.input_shift : 0;
  for (const QuantisedLayers::Unit& unit : model.layers.units.back()) model.codes.scores.push_back(unit.sum);
  return model;
}

}  // namespace tfhepp2::detail
