#pragma once

// The definitions of codes.hpp, which is included first.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/io/list.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED std::int64_t ScoreCode::least_positive() const {
  const DefaultFloatingPoint environment;
  std::int64_t bound = -(std::int64_t{1} << 52U);
  for (std::int64_t stride = std::int64_t{1} << 52U; stride > 0; stride /= 2) {
    if (at(static_cast<double>(bound + stride - 1)) <= 0) bound += stride;
  }
  return bound;
}

TFHEPP2_RARE TFHEPP2_COMPILED void require_finite(std::span<const double> numbers, const char* what) {
  if (!std::all_of(numbers.begin(), numbers.end(), is_finite))
    throw RangeError(std::string(what) + " is NaN or infinite");
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<FeatureCode> calibrate_features(const RealRows& samples, std::size_t features,
                                                                          double steps) {
  if (samples.empty()) throw SizeError("a linear model or a network needs sample rows, on which to choose its scales");
  for (const std::vector<double>& sample : samples) {
    require_size("a sample", sample.size(), features);
    require_finite(sample, "a feature of a sample");
  }
  return map_indices(features, [&](std::size_t i) {
    const auto [least, most] = std::ranges::minmax_element(samples, {}, [&](const auto& row) { return row[i]; });
    return FeatureCode{.centre = (*least)[i] / 2 + (*most)[i] / 2, .step = ((*most)[i] / 2 - (*least)[i] / 2) / steps};
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED void ModelCodes::set_names(std::vector<FeatureName> all) {
  if (!all.empty()) require_size("the names of a model's features", all.size(), features.size());
  names = std::move(all);
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<double> ModelCodes::mark_missing(std::vector<double> row,
                                                                           double number) const {
  const DefaultFloatingPoint environment;
  for (double& feature : row) {
    if (coding == Coding::float_ranks ? as_float(feature) == as_float(number) : feature == number)
      feature = std::numeric_limits<double>::quiet_NaN();
  }
  return row;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<double> ModelCodes::clamp(std::span<const double> row) const {
  const DefaultFloatingPoint environment;
  if (row.size() != features.size())
    throw SizeError("the model takes " + std::to_string(features.size()) + " features, not " +
                    std::to_string(row.size()));
  return map_indices(row.size(), [&](std::size_t i) {
    if (is_nan(row[i])) {
      if (missing == MissingRank::refused) throw FeatureError(i, "is NaN, and this model takes no missing values");
    } else if (!is_finite(coding == Coding::float_ranks ? as_float(row[i]) : row[i])) {
      throw FeatureError(i, "is infinite, or too large for a float");
    }
    // Half a step beyond the last is only rounded, as all between two steps is.
    const double reach = (limit + 0.5) * std::abs(features[i].step);
    return by_ranks() ? row[i] : std::clamp(row[i], features[i].centre - reach, features[i].centre + reach);
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<std::int64_t> ModelCodes::encode(std::span<const double> row) const {
  const DefaultFloatingPoint environment;
  if (!by_ranks()) return steps(row);
  std::vector<double> own(row.begin(), row.end());
  return ranks(clamp(sentinel ? mark_missing(std::move(own), *sentinel) : own));
}

/// Every threshold is compared, so that the time does not tell the rank.
TFHEPP2_RARE TFHEPP2_COMPILED std::vector<std::int64_t> ModelCodes::ranks(std::vector<double> row) const {
  std::vector<std::int64_t> codes(2 * row.size());
  const double stand_in = missing == MissingRank::highest ? HUGE_VAL : -HUGE_VAL;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const bool is_missing = is_nan(row[i]);
    row[i] = is_missing ? stand_in : coding == Coding::float_ranks ? as_float(row[i]) : row[i];
    for (const double threshold : features[i].thresholds) codes[i] += row[i] >= threshold ? 1 : 0;
    codes[row.size() + i] = is_missing && !features[i].thresholds.empty() ? 1 : 0;
  }
  return codes;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<std::int64_t> ModelCodes::steps(std::span<const double> row) const {
  const std::vector<double> clamped = clamp(row);
  const auto refuse = [&](std::size_t i) {
    throw FeatureError(i, "lies too far beyond " + std::to_string(clamped[i]) +
                              ", where the model's range ends: calibrate on samples that cover it, or pass the row "
                              "through ModelDescription::clamp");
  };
  const double most = radius > 0 ? radius + 1.0 : limit;
  double squares = 0;
  std::vector<std::int64_t> codes(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    const FeatureCode& feature = features[i];
    if ((radius == 0 || feature.step == 0) && clamped[i] != row[i]) refuse(i);
    if (feature.step > 0) codes[i] = std::llround(std::clamp((row[i] - feature.centre) / feature.step, -most, most));
    squares += square(static_cast<double>(codes[i]));
  }
  if (radius > 0 && squares > square(static_cast<double>(radius))) {
    const auto size = [](std::int64_t code) { return std::abs(code); };
    refuse(static_cast<std::size_t>(std::ranges::max_element(codes, {}, size) - codes.begin()));
  }
  return codes;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<double> ModelCodes::decode(std::span<const std::int64_t> integers) const {
  const DefaultFloatingPoint environment;
  require_size("the scores of a model", integers.size(), scores.size());
  return map_indices(scores.size(), [&](std::size_t i) {
    const double steps = std::floor(std::ldexp(static_cast<double>(integers[i]), -static_cast<int>(score_shift)) + 0.5);
    return scores[i].at(steps);
  });
}

/// The tags of the sections after the scores.
enum class CodeSection : std::uint8_t { radius = 1, missing = 2, sentinel = 3, names = 4 };

inline void write_count(Writer& writer, std::size_t count) { writer.number(static_cast<std::uint32_t>(count)); }
inline void write_real(Writer& writer, double number) { writer.number(std::bit_cast<std::uint64_t>(number)); }

inline void write_section(Writer& writer, CodeSection tag, FunctionRef<void(Writer&)> write) {
  writer.section(static_cast<std::uint32_t>(tag), write);
}

TFHEPP2_RARE TFHEPP2_COMPILED void ModelCodes::write_codes(Writer& writer) const {
  for (const unsigned byte : {static_cast<unsigned>(coding), input_shift, score_shift})
    writer.number(static_cast<std::uint8_t>(byte));
  write_count(writer, static_cast<std::size_t>(limit));
  write_count(writer, features.size());
  for (const FeatureCode& feature : features) {
    if (!by_ranks()) {
      write_real(writer, feature.centre);
      write_real(writer, feature.step);
      continue;
    }
    write_count(writer, feature.thresholds.size());
    for (const double threshold : feature.thresholds) {
      coding == Coding::double_ranks ? write_real(writer, threshold)
                                     : writer.number(std::bit_cast<std::uint32_t>(static_cast<float>(threshold)));
    }
  }
  write_count(writer, scores.size());
  for (const ScoreCode& score : scores) {
    write_real(writer, score.step);
    write_real(writer, score.offset);
  }
  if (radius > 0)
    write_section(writer, CodeSection::radius, [&](Writer& own) { own.number(static_cast<std::uint32_t>(radius)); });
  if (missing != MissingRank::refused)
    write_section(writer, CodeSection::missing, [&](Writer& own) { own.number(static_cast<std::uint8_t>(missing)); });
}

TFHEPP2_RARE TFHEPP2_COMPILED void ModelCodes::write(Writer& writer) const {
  write_codes(writer);
  if (sentinel) write_section(writer, CodeSection::sentinel, [&](Writer& own) { write_real(own, *sentinel); });
  if (names.empty()) return;
  write_section(writer, CodeSection::names, [&](Writer& own) {
    const auto text = [&](const std::string& bytes) {
      write_count(own, bytes.size());
      own.words(std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()));
    };
    for (const auto& [name, categories] : names) {
      text(name);
      write_count(own, categories.size());
      for (const std::string& category : categories) text(category);
    }
  });
}

inline void require_described(bool holds) {
  if (!holds) throw CorruptFileError("the model description has a number that none has");
}

template <class Number>
unsigned read_at_most(Reader& reader, std::size_t most) {
  const auto number = reader.number<Number>();
  require_described(number <= most);
  return number;
}

inline double read_real(Reader& reader) {
  const auto number = std::bit_cast<double>(reader.number<std::uint64_t>());
  require_described(is_finite(number));
  return number;
}

TFHEPP2_RARE TFHEPP2_COMPILED ModelCodes ModelCodes::read(Reader& reader) {
  ModelCodes codes{.coding = static_cast<Coding>(read_at_most<std::uint8_t>(reader, 2))};
  // A feature's steps, shifted, must fit in the 31 bits below the sign of its `Linear<32>`.
  codes.input_shift = read_at_most<std::uint8_t>(reader, 30);
  codes.score_shift = read_at_most<std::uint8_t>(reader, 30);
  codes.limit = static_cast<std::int32_t>(read_at_most<std::uint32_t>(reader, INT32_MAX >> codes.input_shift));
  for (unsigned left = read_at_most<std::uint32_t>(reader, most_model_features); left > 0; --left) {
    FeatureCode& feature = codes.features.emplace_back();
    if (!codes.by_ranks()) {
      feature = {.centre = read_real(reader), .step = read_real(reader)};
      continue;
    }
    for (auto count = reader.number<std::uint32_t>(); count > 0; --count) {
      const double threshold = codes.coding == Coding::double_ranks
                                   ? read_real(reader)
                                   : static_cast<double>(std::bit_cast<float>(reader.number<std::uint32_t>()));
      require_described(is_finite(threshold) && (feature.thresholds.empty() || feature.thresholds.back() < threshold));
      feature.thresholds.push_back(threshold);
    }
  }
  for (unsigned left = read_at_most<std::uint32_t>(reader, most_model_outputs); left > 0; --left)
    codes.scores.push_back({read_real(reader), read_real(reader)});
  reader.sections([&](std::uint32_t tag) { return codes.read_section(reader, tag); });
  return codes;
}

TFHEPP2_RARE TFHEPP2_COMPILED bool ModelCodes::read_section(Reader& reader, std::uint32_t tag) {
  const auto is = [&](CodeSection section) { return tag == static_cast<std::uint32_t>(section); };
  const auto text = [&] {
    const auto size = reader.number<std::uint32_t>();
    reader.require(size);
    std::string bytes(size, 0);
    reader.words(std::span(reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()));
    return bytes;
  };
  if (is(CodeSection::radius) && !by_ranks()) {
    radius = static_cast<std::int32_t>(read_at_most<std::uint32_t>(reader, INT32_MAX >> input_shift));
  } else if (is(CodeSection::missing) && by_ranks()) {
    missing = static_cast<MissingRank>(read_at_most<std::uint8_t>(reader, 2));
  } else if (is(CodeSection::sentinel)) {
    sentinel = read_real(reader);
  } else if (is(CodeSection::names) && names.empty()) {
    while (names.size() < features.size()) {
      FeatureName& own = names.emplace_back(FeatureName{text()});
      for (auto left = reader.number<std::uint32_t>(); left > 0; --left) own.categories.push_back(text());
    }
  } else {
    return false;
  }
  return true;
}

TFHEPP2_RARE TFHEPP2_COMPILED Fingerprint ModelCodes::identity() const {
  std::string bytes;
  Writer writer([&](std::span<const std::uint8_t> more) { bytes.append(more.begin(), more.end()); });
  write_codes(writer);
  return Fingerprinter().text(bytes).finish();
}

}  // namespace tfhepp2::detail
