#pragma once

// How the features and the scores of a model are coded as integers.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2 {

/// What a model calls one of its features.
struct FeatureName {
  std::string name;
  /// If the feature is a category, the name of each. In a row, a category is its index here.
  std::vector<std::string> categories = {};

  friend bool operator==(const FeatureName&, const FeatureName&) = default;
};

namespace detail {

/// A float rounds to infinity from half a unit above the largest.
inline double as_float(double x) {
  return std::abs(x) >= 0x1.ffffffp127 ? std::copysign(HUGE_VAL, x) : static_cast<double>(static_cast<float>(x));
}

using RealRows = std::vector<std::vector<double>>;

inline constexpr std::size_t most_model_features = std::size_t{1} << 20U;
inline constexpr std::size_t most_model_outputs = std::size_t{1} << 16U;

/// A feature as an integer. One of a tree ensemble is its *rank*: how many thresholds it has reached. Any other counts
/// steps from its centre.
struct FeatureCode {
  std::vector<double> thresholds = {};
  double centre = 0;
  double step = 0;  ///< zero if it can only be its centre

  friend bool operator==(const FeatureCode&, const FeatureCode&) = default;
};

/// A score is `offset` plus `step` for each multiple of 2^shift in its integer.
struct ScoreCode {
  double step = 1;
  double offset = 0;

  /// One rounding, on every machine.
  [[nodiscard]] double at(double steps) const { return std::fma(step, steps, offset); }
  /// The fewest steps whose score is above zero, if that is within 2^52 of zero, and otherwise the nearer end.
  [[nodiscard]] TFHEPP2_COMPILED std::int64_t least_positive() const;

  friend bool operator==(const ScoreCode&, const ScoreCode&) = default;
};

// The numbers of these two are in files.
enum class Coding : std::uint8_t { steps, float_ranks, double_ranks };
/// The rank of a missing feature.
enum class MissingRank : std::uint8_t { refused, lowest, highest };

struct ModelCodes {
  Coding coding = Coding::steps;
  std::int32_t limit = 0;    ///< on the steps of a feature, either way
  unsigned input_shift = 0;  ///< a step of a feature is 2^input_shift in its `Linear<32>`
  unsigned score_shift = 0;
  std::vector<FeatureCode> features = {};
  std::vector<ScoreCode> scores = {};
  /// If it is not zero, features may pass `limit`, and this bounds the 2-norm of all their steps.
  std::int32_t radius = 0;
  MissingRank missing = MissingRank::refused;
  std::optional<double> sentinel = {};  ///< which is missing too
  std::vector<FeatureName> names = {};  ///< none, or one for each feature

  [[nodiscard]] bool by_ranks() const { return coding != Coding::steps; }

  /// Throws `SizeError` unless there are none, or one for each feature.
  TFHEPP2_COMPILED void set_names(std::vector<FeatureName> all);

  /// The row with NaN for each feature that equals a number, as this model compares them.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<double> mark_missing(std::vector<double> row, double number) const;
  /// Throws `SizeError` on another number of features, and `FeatureError` on one that is infinite, or is NaN and
  /// refused.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<double> clamp(std::span<const double> row) const;
  /// The code of each feature. Ranks are followed by a flag for each, which is set if it is missing and has thresholds.
  /// Throws as `clamp` does, and `FeatureError` on a feature that is too far out.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<std::int64_t> encode(std::span<const double> row) const;
  [[nodiscard]] TFHEPP2_COMPILED std::vector<double> decode(std::span<const std::int64_t> integers) const;

  TFHEPP2_COMPILED void write(Writer& writer) const;
  TFHEPP2_COMPILED static ModelCodes read(Reader& reader);
  /// A hash of what `write` writes, but for the names and the sentinel, on which no code depends.
  [[nodiscard]] TFHEPP2_COMPILED Fingerprint identity() const;

  friend bool operator==(const ModelCodes&, const ModelCodes&) = default;

 private:
  [[nodiscard]] TFHEPP2_COMPILED std::vector<std::int64_t> ranks(std::vector<double> row) const;
  [[nodiscard]] TFHEPP2_COMPILED std::vector<std::int64_t> steps(std::span<const double> row) const;
  TFHEPP2_COMPILED void write_codes(Writer& writer) const;
  TFHEPP2_COMPILED bool read_section(Reader& reader, std::uint32_t tag);
};

/// Throws `RangeError`, which names what they are.
TFHEPP2_COMPILED void require_finite(std::span<const double> numbers, const char* what);

/// The codes for which each feature of the samples lies within so many steps of zero. Throws `SizeError` unless there
/// are samples with that many features, and `RangeError` on a number that is not finite.
TFHEPP2_COMPILED std::vector<FeatureCode> calibrate_features(const RealRows& samples, std::size_t features,
                                                             double steps);

}  // namespace detail

/// A feature of a row is one that a model cannot encode.
struct FeatureError : RangeError {
  FeatureError(std::size_t index, const std::string& fault)
      : RangeError("feature " + std::to_string(index + 1) + " " + fault), feature(index) {}

  std::size_t feature;  ///< its index in the row
};

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/codes.inl"
#endif
