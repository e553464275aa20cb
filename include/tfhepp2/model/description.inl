#pragma once

// The definitions of description.hpp, which is included first.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED std::int64_t ScoreCode::least_positive() const {
  const DefaultFloatingPoint environment;
  std::int64_t bound = -(std::int64_t{1} << 32U);
  for (std::int64_t stride = std::int64_t{1} << 32U; stride > 0; stride /= 2) {
    if (at(static_cast<double>(bound + stride - 1)) <= 0) bound += stride;
  }
  return bound;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<double> ModelCodes::clamp(std::span<const double> row) const {
  const DefaultFloatingPoint environment;
  if (row.size() != features.size())
    throw SizeError("the model takes " + std::to_string(features.size()) + " features, not " +
                    std::to_string(row.size()));
  return map_indices(row.size(), [&](std::size_t i) {
    // A float rounds to infinity from half a unit above the largest.
    if (!is_finite(row[i]) || (by_ranks && std::abs(row[i]) >= 0x1.ffffffp127))
      throw RangeError("feature " + std::to_string(i + 1) + " is NaN or infinite, and a model takes no missing values");
    // Half a step beyond the last is only rounded, as all between two steps is.
    const double reach = (limit + 0.5) * std::abs(features[i].step);
    return by_ranks ? row[i] : std::clamp(row[i], features[i].centre - reach, features[i].centre + reach);
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<std::int64_t> ModelCodes::encode(std::span<const double> row) const {
  const DefaultFloatingPoint environment;
  const std::vector<double> clamped = clamp(row);
  return map_indices(row.size(), [&](std::size_t i) {
    if (clamped[i] != row[i]) {
      throw RangeError("feature " + std::to_string(i + 1) + " lies beyond " + std::to_string(clamped[i]) +
                       ", where the model's range ends: calibrate on samples that cover it, or pass the row through "
                       "ModelDescription::clamp");
    }
    const FeatureCode& feature = features[i];
    std::int64_t code = 0;
    // Every threshold is compared, so that the time does not tell the rank.
    for (const float threshold : feature.thresholds) code += static_cast<float>(row[i]) >= threshold ? 1 : 0;
    if (feature.step > 0)
      code = std::llround(std::clamp<double>((row[i] - feature.centre) / feature.step, -limit, limit));
    return code;
  });
}

TFHEPP2_COMPILED std::size_t ModelCodes::sample_count() const {
  std::size_t count = 0;
  for (const FeatureCode& feature : features) count += by_ranks ? feature.rank_shape().digits() : 1;
  return count;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<std::uint64_t> ModelCodes::points(std::span<const std::int64_t> codes) const {
  std::vector<std::uint64_t> result;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (!by_ranks) {
      result.push_back(linear_point(codes[i], 32) << input_shift);
      continue;
    }
    // Each two bits of a rank are an ordinary block, in which 1 stands at 2^-5.
    for (std::size_t digit = 0; digit < features[i].rank_shape().digits(); ++digit)
      result.push_back(Arithmetic<std::uint64_t>::from_fraction(codes[i] >> 2 * digit & 3, 5));
  }
  return result;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<double> ModelCodes::decode(std::span<const std::int64_t> integers) const {
  const DefaultFloatingPoint environment;
  require_size("the scores of a model", integers.size(), scores.size());
  return map_indices(scores.size(), [&](std::size_t i) {
    const double steps = std::floor(std::ldexp(static_cast<double>(integers[i]), -static_cast<int>(score_shift)) + 0.5);
    return scores[i].at(steps);
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED void ModelCodes::write(Writer& writer) const {
  const auto count = [&](std::size_t number) { writer.number(static_cast<std::uint32_t>(number)); };
  const auto real = [&](double number) { writer.number(std::bit_cast<std::uint64_t>(number)); };
  for (const unsigned byte : {by_ranks ? 1U : 0U, input_shift, score_shift})
    writer.number(static_cast<std::uint8_t>(byte));
  count(static_cast<std::size_t>(limit));
  count(features.size());
  for (const FeatureCode& feature : features) {
    if (by_ranks) {
      count(feature.thresholds.size());
      for (const float threshold : feature.thresholds) writer.number(std::bit_cast<std::uint32_t>(threshold));
    } else {
      real(feature.centre);
      real(feature.step);
    }
  }
  count(scores.size());
  for (const ScoreCode& score : scores) {
    real(score.step);
    real(score.offset);
  }
}

TFHEPP2_RARE TFHEPP2_COMPILED ModelCodes ModelCodes::read(Reader& reader) {
  const auto require = [](bool holds) {
    if (!holds) throw CorruptFileError("the model description has a number that none has");
  };
  const auto at_most = [&](std::size_t number, std::size_t most) {
    require(number <= most);
    return static_cast<unsigned>(number);
  };
  const auto real = [&] {
    const auto number = std::bit_cast<double>(reader.number<std::uint64_t>());
    require(is_finite(number));
    return number;
  };
  ModelCodes codes{.by_ranks = at_most(reader.number<std::uint8_t>(), 1) == 1};
  // A feature's steps, shifted, must fit in the 31 bits below the sign of its `Linear<32>`.
  codes.input_shift = at_most(reader.number<std::uint8_t>(), 30);
  codes.score_shift = at_most(reader.number<std::uint8_t>(), 30);
  codes.limit = static_cast<std::int32_t>(at_most(reader.number<std::uint32_t>(), INT32_MAX >> codes.input_shift));
  for (unsigned left = at_most(reader.number<std::uint32_t>(), most_model_features); left > 0; --left) {
    FeatureCode& feature = codes.features.emplace_back();
    if (!codes.by_ranks) {
      feature = {.centre = real(), .step = real()};
      continue;
    }
    for (auto count = reader.number<std::uint32_t>(); count > 0; --count) {
      const auto threshold = std::bit_cast<float>(reader.number<std::uint32_t>());
      require(is_finite(threshold) && (feature.thresholds.empty() || feature.thresholds.back() < threshold));
      feature.thresholds.push_back(threshold);
    }
  }
  for (unsigned left = at_most(reader.number<std::uint32_t>(), most_model_outputs); left > 0; --left)
    codes.scores.push_back({real(), real()});
  return codes;
}

TFHEPP2_RARE TFHEPP2_COMPILED Fingerprint ModelCodes::identity() const {
  std::string bytes;
  Writer writer([&](std::span<const std::uint8_t> more) { bytes.append(more.begin(), more.end()); });
  write(writer);
  return Fingerprinter().text(bytes).finish();
}

}  // namespace tfhepp2::detail
