#pragma once

// The definition of `quantise`, which searches for the digits of each level. network.hpp is included first.

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/model/quantiser.hpp"

namespace tfhepp2::detail {

/// A feature that never varied may still do so in a row, as a pixel at the edge does. It gets the range of the
/// narrowest other, but no more than 1 either way, since its weights were never trained.
TFHEPP2_RARE inline std::vector<FeatureCode> network_features(const RealRows& samples, std::size_t count) {
  std::vector<FeatureCode> features = calibrate_features(samples, count, 1);
  const auto is_constant = [](const FeatureCode& feature) { return feature.step < 0x1p-900; };
  if (std::ranges::all_of(features, is_constant))
    throw RangeError("the samples are all the same, so they show nothing of the features' ranges");
  double least = 1;
  for (const FeatureCode& feature : features) least = is_constant(feature) ? least : std::min(least, feature.step);
  for (FeatureCode& feature : features) feature.step = is_constant(feature) ? least : feature.step;
  return features;
}

TFHEPP2_RARE TFHEPP2_COMPILED QuantisedModel quantise(const Layer& output, const RealRows& samples,
                                                      const NetworkOptions& options) {
  const DefaultFloatingPoint environment;
  const Tensor& scores = tensor_of(output);
  if (scores.size() > most_model_outputs) throw SizeError("a model has at most 65,536 scores");
  if (!is_finite(options.tolerance) || options.tolerance < 0)
    throw RangeError("the tolerance is negative or not finite");
  const std::vector<FeatureCode> features = network_features(samples, scores.draft->network.features);
  const Calibration real(scores, samples);

  // Without a hidden unit, a digit takes only two rotations for each score.
  std::vector<unsigned> digits(real.levels + 1, real.levels == 0 ? 5 : 2);
  Quantiser best(real, features, digits);
  while (best.relative_error > options.tolerance && digits[0] < 4) {
    std::ranges::fill(digits, digits[0] + 1);
    best = Quantiser(real, features, digits);
  }
  // Each attempt is a pass over the whole network, so a deep one gives only its first levels another.
  for (std::size_t level = 0; real.levels > 0 && level < std::min<std::size_t>(digits.size(), 8); ++level) {
    if (digits[level] == 2 || best.relative_error > options.tolerance) break;
    --digits[level];
    Quantiser leaner(real, features, digits);
    leaner.relative_error <= options.tolerance ? void(best = std::move(leaner)) : void(++digits[level]);
  }
  best.codes.set_names(options.names);
  return {std::move(best.codes), make_scorer(std::move(best.network)), best.error};
}

}  // namespace tfhepp2::detail
