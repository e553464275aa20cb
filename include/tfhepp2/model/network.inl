#pragma once

// The definition of `quantise`, which searches for the digits of each level. network.hpp is included first.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/model/quantiser.hpp"

namespace tfhepp2::detail {

/// A feature that never varied may still do so in a row, as a rare flag or a pixel at the edge does. Its range is 1
/// either way.
TFHEPP2_RARE inline std::vector<FeatureCode> network_features(const RealRows& samples, std::size_t count) {
  std::vector<FeatureCode> features = calibrate_features(samples, count, 1);
  const auto is_constant = [](const FeatureCode& feature) { return feature.step < 0x1p-900; };
  if (std::ranges::all_of(features, is_constant))
    throw RangeError("the samples are all the same, so they show nothing of the features' ranges");
  for (FeatureCode& feature : features) feature.step = is_constant(feature) ? 1 : feature.step;
  return features;
}

/// A model that is further off than this is no longer the one that was trained.
inline constexpr double most_relative_error = 0.15;

/// Without a hidden unit, a digit takes only two rotations for each score. The features and their weights share the
/// bits of a sum, and the features need more of them if they have outliers.
TFHEPP2_RARE inline Quantiser finest(const Calibration& real, const std::vector<FeatureCode>& features) {
  Quantiser best(real, features, std::array{4U, 5U});
  for (const unsigned digits : {5U, 6U}) {
    if (Quantiser other(real, features, std::array{digits, 5U}); other.relative_error < best.relative_error)
      best = std::move(other);
  }
  return best;
}

/// All levels get more digits until they meet the tolerance. Then each tries one less.
TFHEPP2_RARE inline Quantiser leanest(const Calibration& real, const std::vector<FeatureCode>& features,
                                      double tolerance) {
  // A rung bears the terms of about 2,000 digits, and fewer where the weights have ten bits.
  const unsigned most = real.longest <= Calibration::longest_sum / 2 ? 5 : 4;
  std::vector<unsigned> digits(real.levels + 2, 2);
  Quantiser best(real, features, digits);
  while (best.relative_error > tolerance && digits[0] < 6) {
    for (unsigned& own : digits) own = std::min(own + 1, &own == digits.data() ? 6U : most);
    Quantiser finer(real, features, digits);
    if (finer.relative_error < best.relative_error) best = std::move(finer);
  }
  // Each attempt is a pass over the whole network, so a deep one gives only its first levels another.
  for (std::size_t level = 1; level < std::min<std::size_t>(digits.size(), 8); ++level) {
    if (digits[level] == 2 || best.relative_error > tolerance) break;
    --digits[level];
    Quantiser leaner(real, features, digits);
    leaner.relative_error <= tolerance ? void(best = std::move(leaner)) : void(++digits[level]);
  }
  return best;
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

  Quantiser best = real.levels == 0 ? finest(real, features) : leanest(real, features, options.tolerance);
  if (best.relative_error > std::max(options.tolerance, most_relative_error)) {
    throw RangeError("quantising this model changes a score by " +
                     std::to_string(std::lround(100 * best.relative_error)) +
                     "% of how much it varies: take outliers out of the samples, or raise the tolerance");
  }
  best.codes.set_names(options.names);
  return {std::move(best.codes), make_scorer(std::move(best.network)), best.error};
}

}  // namespace tfhepp2::detail
