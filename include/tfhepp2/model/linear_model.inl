#pragma once

// The definitions of linear_model.hpp, which is included first.
//
// A feature is an integer code q, which stands for centre + step * q. The centres go into the biases and the steps into
// the weights, and each row then gets a scale of its own.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"

namespace tfhepp2::detail {

/// The weights of a score, of which the largest becomes the features' limit. It adds the score's code.
TFHEPP2_RARE inline std::vector<std::int64_t> round_row(const RealSum& sum, ModelCodes& codes) {
  ScoreCode score{0, sum.bias};
  for (const auto& [i, weight] : sum.terms) {
    if (i >= codes.features.size())
      throw RangeError("a linear model has no activation: the client applies that to the scores");
    score.offset += weight * codes.features[i].centre;
    score.step = std::max(score.step, std::abs(weight * codes.features[i].step) / codes.limit);
  }
  require_finite(std::array{score.step, score.offset}, "a weight times a feature");
  if (score.step == 0) score.step = 1;
  std::vector<std::int64_t> row(codes.features.size());
  for (const auto& [i, weight] : sum.terms) row[i] = std::llround(weight * codes.features[i].step / score.step);
  codes.scores.push_back(score);
  return row;
}

/// The features are fresh, with a deviation of at most 2^-50. A sum with weights of 1-norm w is exact in b bits, but
/// once in 2^128, while 13.2 times its deviation is below half of 2^-(b + 2). With features of f bits, b is
/// f + log2 w + 1, so w^2 2^f may be up to 2^42. The features and the largest weight get as many bits as that allows,
/// and the same number.
TFHEPP2_RARE TFHEPP2_COMPILED LinearWeights::LinearWeights(ModelCodes& codes, const Layer& output,
                                                           const RealRows& samples) {
  const DefaultFloatingPoint environment;
  const Tensor& sums = tensor_of(output);
  if (sums.size() > most_model_outputs) throw SizeError("a model has at most 65,536 scores");
  for (unsigned bits = 15; bits >= 2; --bits) {
    codes = {.limit = (1 << (bits - 1)) - 1};
    // A feature may be twice as far out as any sample's.
    codes.features = calibrate_features(samples, sums.draft->network.features, codes.limit / 2.0);
    rows = map_list(*sums.values, [&](const RealSum& sum) { return round_row(sum, codes); });
    std::uint64_t norm = 1;
    const auto add_size = [](std::uint64_t sum, std::int64_t x) {
      return sum + static_cast<std::uint64_t>(std::abs(x));
    };
    for (const auto& row : rows)
      norm = std::max(norm, std::accumulate(row.begin(), row.end(), std::uint64_t{0}, add_size));
    const auto norm_bits = static_cast<unsigned>(std::bit_width(norm));
    if (2 * norm_bits + bits > 42 || norm_bits + bits > 31) continue;
    // One bit is left over. Saved descriptions and inputs depend on this shift.
    codes.input_shift = codes.score_shift = 31 - norm_bits - bits;
    return;
  }
  throw SizeError("a linear model has too many features for its sums to stay exact");
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<double> LinearWeights::predict(const ModelCodes& codes,
                                                                         std::span<const double> row) const {
  const std::vector<std::int64_t> features = codes.encode(row);
  return codes.decode(map_list(rows, [&](const std::vector<std::int64_t>& weights) {
    return std::inner_product(features.begin(), features.end(), weights.begin(), std::int64_t{0}) << codes.score_shift;
  }));
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<LinearValue> LinearWeights::scores(const ModelCodes& codes,
                                                                             const BoundInput& input) const {
  const std::int64_t most = std::int64_t{codes.limit} << codes.input_shift;
  const LinearBounds bounds{
      .bits = 32, .range = {-most, most}, .deviation = input.deviation, .step_bits = codes.input_shift};
  const auto features =
      map_list(input.words, [&](const Handle& own) { return LinearValue{own, bounds, input.deviation}; });
  return map_list(rows, [&](const std::vector<std::int64_t>& weights) {
    return linear_sum(map_indices(weights.size(), [&](std::size_t i) { return LinearTerm{&features[i], weights[i]}; }),
                      0);
  });
}

}  // namespace tfhepp2::detail
