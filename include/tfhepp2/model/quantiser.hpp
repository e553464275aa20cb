#pragma once

// From a network of real weights to one of integers, with a given number of digits for each level.
//
// Every unit is an integer code q, which stands for offset + step * q. A sum counts in 2^-shift of the step of its own
// unit, so the shift decides how finely its weights are rounded.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/model/calibration.hpp"
#include "tfhepp2/model/integer_network.hpp"

namespace tfhepp2::detail {

class Quantiser {
 public:
  ModelCodes codes;
  IntegerNetwork network;
  // On the samples: the root mean square of the error of the worst score, and the same beside how much a score varies.
  double error = 0;
  double relative_error = 0;

  /// The features have the codes from -1 to 1. There are `digits` for those, for each level, and for the scores.
  TFHEPP2_RARE Quantiser(const Calibration& real, std::vector<FeatureCode> features, std::span<const unsigned> digits)
      : network{.features = features.size()}, real_(&real) {
    add_features(std::move(features), digits[0]);
    channels_.resize(real.channels.size());
    network.tables.resize(real.channels.size());
    for (const RealNetwork::Unit& unit : real.network.hidden)
      add_unit(unit, digits[real.channels[unit.channel].level + 1]);
    add_scores(digits.back());
  }

 private:
  struct Unit {
    std::uint32_t number;  ///< among the integer units, or `none` if it never varied
    double step = 0;
    double levels = 0;                     ///< the codes that its samples span
    double mean = 0;                       ///< of its codes
    std::vector<std::int32_t> codes = {};  ///< by row
  };

  struct Channel {
    Interval interval;
    double step;  ///< of its output
  };

  /// A sum before it has an origin. It stands for `offset` plus x steps of 2^-shift.
  struct Rounded {
    IntegerSum sum;
    double offset = 0;
    std::vector<std::int64_t> values = {};  ///< of x, by row
  };

  /// A feature has three more bits than its digits, since its samples seldom fill its range evenly. A row
  /// may lie 1.5 times as far from the centre as a corner of the samples' box does.
  void add_features(std::vector<FeatureCode> features, unsigned digits) {
    const std::int32_t limit = 4 << 2 * digits;
    for (FeatureCode& feature : features) feature.step /= limit;
    codes = {.limit = limit, .input_shift = feature_shift, .features = std::move(features)};
    codes.radius = static_cast<std::int32_t>(1.5 * limit * std::sqrt(static_cast<double>(network.features)));
    for (std::uint32_t i = 0; i < network.features; ++i) units_.push_back({i, codes.features[i].step, 2.0 * limit});
    for (const std::vector<double>& row : real_->rows) {
      const std::vector<std::int64_t> own = codes.encode(codes.clamp(row));
      for (std::size_t i = 0; i < own.size(); ++i) units_[i].codes.push_back(static_cast<std::int32_t>(own[i]));
    }
    for (Unit& unit : units_) unit.mean = mean_of(doubles_of(unit.codes));
  }

  /// The 2-norm of what each term can contribute. On independent units that is about four deviations of the sum.
  [[nodiscard]] double reach(const RealSum& sum) const {
    double squares = 0;
    for (const auto& [unit, weight] : sum.terms) squares += square(weight * units_[unit].step * units_[unit].levels);
    if (!is_finite(squares)) throw RangeError("the weights times the features are too large to be added up");
    return std::sqrt(squares);
  }

  /// Rounding the weights adds a twelfth of the variance of each code, whose deviation is about a quarter of its
  /// levels. The shift makes that no more than rounding the result adds. It is less if the sum could not be read:
  ///
  /// - Rung 0 has 2^31 times the noise of the features, which is up to 2^-50 times the 2-norm of their weights. At
  /// 2^12,
  ///   13.2 deviations are 0.1 of its margin of 0.25.
  /// - Within 2^28 of zero, the highest rung that is read is 31.
  ///
  /// Both hold at a shift of 0, since the step is at least 2^-16 of the `reach`, and a feature has 2^7 levels or more.
  [[nodiscard]] Rounded round(const RealSum& real, double step) const {
    double squares = 0;
    for (const RealSum::Term& term : real.terms) squares += square(units_[term.unit].levels / 4);
    for (auto shift = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(std::sqrt(squares))));; --shift) {
      Rounded own{{.shift = shift}, real.bias};
      const double fine = std::ldexp(step, -static_cast<int>(shift));
      double norm = 0;  // of the weights of the features, squared
      for (const auto& [number, real_weight] : real.terms) {
        const Unit& unit = units_[number];
        const double weight = std::clamp(std::round(real_weight * unit.step / fine), -0x1p30, 0x1p30);
        // The offset makes the mean on the samples right, whatever the rounding so far has done to it.
        own.offset += real_weight * real_->means[number] - weight * fine * unit.mean;
        if (weight == 0) continue;
        own.sum.terms.push_back({number, static_cast<std::int32_t>(weight)});
        norm += number < network.features ? square(weight) : 0;
        const double most = number < network.features ? 0 : weight * (unit.levels - 1);
        (weight < 0 ? own.sum.range.low : own.sum.range.high) += static_cast<std::int64_t>(most);
      }
      const auto of_features = static_cast<std::int64_t>(std::min(std::sqrt(norm) * codes.radius + 1, 0x1p60));
      if (norm > 0) own.sum.range = {own.sum.range.low - of_features, own.sum.range.high + of_features};
      if (shift > 0 && (norm > 0x1p24 || std::max(-own.sum.range.low, own.sum.range.high) >> 28U != 0)) continue;
      own.values.resize(real_->rows.size());
      for (auto& [number, weight] : own.sum.terms) {
        for (std::size_t row = 0; row < own.values.size(); ++row)
          own.values[row] += std::int64_t{weight} * units_[number].codes[row];
        number = units_[number].number;
      }
      return own;
    }
  }

  /// The x at which the codes start, if code 0 stands for `low`. They round to the nearest.
  static double origin_at(const Rounded& own, double low, double step) {
    return std::ceil(std::ldexp((low - own.offset) / step - 0.5, static_cast<int>(own.sum.shift)));
  }

  /// Its interval is at least 2^-6 of the reach of any sum, and has at most 2^10 levels.
  Channel make_channel(std::uint32_t number, std::size_t levels) {
    const Calibration::Channel& real = real_->channels[number];
    const Activation& activation = real_->network.activations[number];
    Interval interval = best_interval(activation, real.range, real.arguments, levels);
    for (const RealNetwork::Unit& unit : std::span(real_->network.hidden).subspan(units_.size() - network.features)) {
      if (unit.channel != number) break;
      for (const RealSum& sum : unit.sums) interval.high = std::max(interval.high, interval.low + reach(sum) / 64);
    }
    const auto values = map_indices(levels, [&](std::size_t i) {
      return activate(activation, interval.low + static_cast<double>(i) * interval.step(levels));
    });
    const auto [least, most] = std::ranges::minmax(values);
    const double step = Interval{least, most}.step(levels);
    std::vector<std::uint64_t>& table = network.tables[number];
    bool is_identity = true;
    for (std::size_t i = 0; step > 0 && i < levels; ++i)
      is_identity = table.emplace_back(std::llround((values[i] - least) / step)) == i && is_identity;
    if (is_identity) table.clear();
    return {interval, step};
  }

  void add_unit(const RealNetwork::Unit& real, unsigned digits) {
    const std::size_t levels = std::size_t{1} << 2 * digits;
    std::optional<Channel>& channel = channels_[real.channel];
    if (!channel) channel = real_->channels[real.channel].varies ? make_channel(real.channel, levels) : Channel{};
    if (channel->step == 0) return units_.push_back({none});

    IntegerNetwork::Unit unit{{}, real.channel};
    std::vector<std::int32_t> own(real_->rows.size());
    for (const RealSum& real_sum : real.sums) {
      Rounded rounded = round(real_sum, channel->interval.step(levels));
      IntegerSum& sum = rounded.sum;
      sum.bits = 2 * digits;
      // Further out, every x would have the same code too.
      const auto first = static_cast<double>(sum.range.low - (std::int64_t{1} << (sum.shift + sum.bits)));
      sum.origin = static_cast<std::int64_t>(
          std::clamp(origin_at(rounded, channel->interval.low, channel->interval.step(levels)), first,
                     static_cast<double>(sum.range.high + 1)));
      for (std::size_t row = 0; row < own.size(); ++row)
        own[row] = std::max(own[row], static_cast<std::int32_t>(sum.read(rounded.values[row])));
      unit.sums.push_back(std::move(sum));
    }
    const std::vector<std::uint64_t>& table = network.tables[real.channel];
    for (std::int32_t& code : own)
      code = table.empty() ? code : static_cast<std::int32_t>(table[static_cast<std::size_t>(code)]);
    units_.push_back({static_cast<std::uint32_t>(network.features + network.hidden.size()), channel->step,
                      static_cast<double>(levels), mean_of(doubles_of(own)), std::move(own)});
    network.hidden.push_back(std::move(unit));
  }

  /// The step of all scores, from their deviations. It keeps 8 bits, so that the last bits of a machine's functions do
  /// not change the description. The scores stay within 2^41 steps of each other.
  [[nodiscard]] double score_step(std::span<const double> deviations, unsigned digits) const {
    const auto [lowest, highest] = std::ranges::minmax(map_list(real_->expected, mean_of));
    double step = std::max(std::ldexp(std::ranges::min(deviations), 1 - 2 * static_cast<int>(digits)),
                           std::ldexp(highest / 2 - lowest / 2, -39));
    for (const RealSum& sum : real_->scores) step = std::max(step, std::ldexp(reach(sum), -15));
    int exponent = 0;
    const double mantissa = std::frexp(step < 0x1p-900 ? 1 : step, &exponent);
    return std::ldexp(std::ceil(256 * mantissa), exponent - 8);
  }

  void add_scores(unsigned digits) {
    const auto deviations = map_list(real_->expected, typical_deviation);
    require_finite(deviations, "the variance of a score");
    const double step = score_step(deviations, digits);
    std::vector<Rounded> sums = map_list(real_->scores, [&](const RealSum& sum) { return round(sum, step); });
    const auto value = [&](const Rounded& own, std::int64_t x) {
      return own.offset + std::ldexp(step * static_cast<double>(x), -static_cast<int>(own.sum.shift));
    };
    double offset = HUGE_VAL;
    for (const Rounded& own : sums) offset = std::min(offset, value(own, own.sum.range.low));
    // A whole number of steps says no more than it must. If that is too large to be exact, nothing varies.
    if (std::ranges::max(deviations) > 0 && std::abs(offset / step) < 0x1p52) offset = std::floor(offset / step) * step;
    codes.scores.assign(sums.size(), {step, offset});

    for (std::size_t i = 0; i < sums.size(); ++i) {
      IntegerSum& sum = sums[i].sum;
      // The base is a multiple of a power of two above what the score spans, so that it is seldom other than zero.
      const auto span = static_cast<std::uint64_t>(sum.range.high - sum.range.low) >> sum.shift;
      const double grid = std::ldexp(1.0, static_cast<int>(std::bit_width(span)));
      const double base =
          std::clamp(std::floor((value(sums[i], sum.range.low) - offset) / step / grid) * grid, 0.0, 0x1p52);
      const double origin = origin_at(sums[i], offset + base * step, step);
      const auto low = static_cast<double>(sum.range.low);
      sum.origin =
          static_cast<std::int64_t>(std::clamp(origin, low - std::ldexp(grid + 1, static_cast<int>(sum.shift)), low));
      sum.bits = WideInteger::of((sum.range.high - sum.origin) >> sum.shift).shape().bits;
      const double own = root_mean_square(real_->rows.size(), [&](std::size_t row) {
        return codes.scores[i].at(base + static_cast<double>(sum.read(sums[i].values[row]))) - real_->expected[i][row];
      });
      error = std::max(error, own);
      if (deviations[i] > 0) relative_error = std::max(relative_error, own / deviations[i]);
      network.scores.push_back({std::move(sum), static_cast<std::int64_t>(base)});
    }
  }

  const Calibration* real_;
  std::vector<Unit> units_;                       ///< by real unit
  std::vector<std::optional<Channel>> channels_;  ///< once their first unit is added
};

}  // namespace tfhepp2::detail
