#pragma once

// What a network does on its samples, from which the quantiser chooses its scales.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/model/codes.hpp"
#include "tfhepp2/model/layer.hpp"

namespace tfhepp2::detail {

inline double activate(const Activation& activation, double x) {
  const double y = activation ? activation(x) : x;
  if (!is_finite(y)) throw RangeError("an activation or a sum is NaN or infinite within the range of the samples");
  return y;
}

inline double mean_of(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
}

/// The root mean square of `number(i)`, for each i below a count.
template <class Number>
double root_mean_square(std::size_t count, const Number& number) {
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) squares += square(number(i));
  return std::sqrt(squares / static_cast<double>(count));
}

/// The standard deviation of some numbers, or less if a few of them make most of it: the median distance of Gaussians
/// from their median is 0.6745 deviations, and a quarter more leaves room for chance.
inline double typical_deviation(std::vector<double> numbers) {
  const double mean = mean_of(numbers);
  const double standard = root_mean_square(numbers.size(), [&](std::size_t i) { return numbers[i] - mean; });
  if (standard <= 0x1p-40 * std::abs(mean)) return 0;  // which is only the rounding of doubles
  const auto median = [&] {
    std::ranges::nth_element(numbers, numbers.begin() + std::ssize(numbers) / 2);
    return numbers[numbers.size() / 2];
  };
  const double middle = median();
  for (double& number : numbers) number = std::abs(number - middle);
  // Where most are the same, such as zero, the others are no outliers.
  return median() == 0 ? standard : std::min(standard, 1.25 * median() / 0.6745);
}

/// The arguments of an activation that are told apart. All beyond count as its ends.
struct Interval {
  double low = 0;
  double high = 0;

  [[nodiscard]] double step(std::size_t levels) const { return (high - low) / static_cast<double>(levels - 1); }
};

/// The end of an interval, moved towards its other end for as long as the activation stays the same.
inline double end_of_flat(const Activation& activation, double end, double other) {
  const double value = activate(activation, end);
  const double stride = (other - end) / 256;
  for (int i = 0; i < 256 && activate(activation, end + stride) == value; ++i) end += stride;
  for (int halvings = 1; halvings < 40; ++halvings) {
    const double further = end + std::ldexp(stride, -halvings);
    if (activate(activation, further) == value) end = further;
  }
  return end;
}

/// The interval within `all` whose levels stand best for these arguments. It leaves out where the activation is flat,
/// and then rare arguments, if the others gain more by the finer step.
inline Interval best_interval(const Activation& activation, Interval all, std::span<const double> arguments,
                              std::size_t levels) {
  const auto values = map_list(arguments, [&](double x) { return activate(activation, x); });
  const auto error = [&](const Interval& own) {
    const double step = own.step(levels);
    return root_mean_square(arguments.size(), [&](std::size_t i) {
      // Within the interval, the rounding counts as it is on average, so that a few samples cannot fit by chance.
      const double x = std::clamp(arguments[i], own.low, own.high);
      const double rounding = x == arguments[i] ? step / std::sqrt(12.0) : 0;
      return activate(activation, x + (2 * x < own.low + own.high ? rounding : -rounding)) - values[i];
    });
  };
  Interval best = all;
  double least = error(best);
  const auto attempt = [&](const Interval& other) {
    if (const double own = other.low < other.high ? error(other) : least; own < least) {
      best = other;
      least = own;
    }
  };
  attempt({end_of_flat(activation, all.low, all.high), end_of_flat(activation, all.high, all.low)});
  for (const double share : {0.4, 0.2, 0.1, 0.05}) {
    attempt({best.low, best.high - share * (best.high - best.low)});
    attempt({best.low + share * (best.high - best.low), best.high});
  }
  return best;
}

/// The part of a network that its scores need, with its values on some of the samples.
class Calibration {
 public:
  /// A sum of more hidden units would be too noisy to read. It is cut into parts, which are units of their own.
  static constexpr std::size_t longest_sum = 512;

  struct Channel {
    Interval range = {HUGE_VAL, -HUGE_VAL};  ///< of its arguments
    std::vector<double> arguments = {};      ///< some of them
    bool varies = false;                     ///< whether any of its units does
    std::size_t level = 0;                   ///< one more than that of the last unit that it reads
  };

  RealNetwork network;
  std::vector<RealSum> scores;
  RealRows rows;
  std::vector<Channel> channels;
  std::size_t levels = 0;     ///< of the channels. The scores are the next
  std::size_t longest = 0;    ///< the most hidden units in one sum
  std::vector<double> means;  ///< by unit
  RealRows expected;          ///< by score and by row

  /// The samples have a finite number for each feature.
  TFHEPP2_RARE Calibration(const Tensor& output, const RealRows& samples) {
    copy_needed(output);
    // More rows than a thousand tell nothing new. Fewer keep a large network to 2^29 products, and 128 MB of values.
    const std::size_t units = network.features + network.hidden.size();
    const std::size_t affordable = std::min((std::size_t{1} << 29U) / (terms_ + 1), (std::size_t{1} << 24U) / units);
    const std::size_t count = std::min(samples.size(), std::clamp<std::size_t>(affordable, 16, 1024));
    for (std::size_t i = 0; i < count; ++i) rows.push_back(samples[i * samples.size() / count]);
    run();
  }

 private:
  void copy_needed(const Tensor& output) {
    const RealNetwork& all = output.draft->network;
    network.features = all.features;
    std::vector<bool> is_needed(all.features + all.hidden.size());
    const auto mark = [&](std::span<const RealSum> sums) {
      for (const RealSum& sum : sums) {
        for (const RealSum::Term& term : sum.terms) is_needed[term.unit] = true;
      }
    };
    mark(*output.values);
    for (std::size_t i = all.hidden.size(); i-- > 0;) {
      if (is_needed[all.features + i]) mark(all.hidden[i].sums);
    }

    network.activations = all.activations;
    renamed_.resize(is_needed.size());
    std::iota(renamed_.begin(), renamed_.end(), 0U);
    const auto copy = [&](const RealSum& sum) { return copy_sum(sum); };
    for (std::size_t i = 0; i < all.hidden.size();) {
      // The parts of its sums come before all units of a channel.
      const std::uint32_t channel = all.hidden[i].channel;
      std::vector<std::pair<std::size_t, std::vector<RealSum>>> units;
      for (; i < all.hidden.size() && all.hidden[i].channel == channel; ++i) {
        if (is_needed[all.features + i]) units.emplace_back(all.features + i, map_list(all.hidden[i].sums, copy));
      }
      for (auto& [unit, sums] : units) renamed_[unit] = network.add_unit(std::move(sums), channel).terms[0].unit;
    }
    scores = map_list(*output.values, copy);
  }

  RealSum copy_sum(RealSum sum) {
    terms_ += sum.terms.size();
    for (RealSum::Term& term : sum.terms) term.unit = renamed_[term.unit];
    std::ranges::sort(sum.terms, {}, &RealSum::Term::unit);
    for (;;) {
      const auto first = std::ranges::lower_bound(sum.terms, network.features, {}, &RealSum::Term::unit);
      const std::vector hidden(first, sum.terms.end());
      const std::size_t parts = divide_up(hidden.size(), longest_sum);
      longest = std::max(longest, std::min(hidden.size(), longest_sum));
      if (parts <= 1) return sum;
      sum.terms.erase(first, sum.terms.end());
      for (std::size_t i = 0; i < parts; ++i) {
        const RealSum part{
            {hidden.data() + i * hidden.size() / parts, hidden.data() + (i + 1) * hidden.size() / parts}};
        sum.terms.push_back(network.add_unit({part}, network.add_channel({})).terms[0]);
      }
    }
  }

  [[nodiscard]] std::vector<double> evaluate(const RealSum& sum, const RealRows& values) const {
    std::vector<double> result(rows.size(), sum.bias);
    for (const auto& [unit, weight] : sum.terms) {
      for (std::size_t row = 0; row < result.size(); ++row) result[row] += weight * values[unit][row];
    }
    require_finite(result, "a sum on a sample");
    return result;
  }

  void run() {
    RealRows values = map_indices(network.features, [&](std::size_t i) {  // by unit and by row
      return map_list(rows, [&](const std::vector<double>& row) { return row[i]; });
    });
    channels.resize(network.activations.size());
    for (const auto& [sums, number] : network.hidden) {
      Channel& channel = channels[number];
      std::vector<double> own(rows.size(), -HUGE_VAL);
      for (const RealSum& sum : sums) {
        std::ranges::transform(own, evaluate(sum, values), own.begin(), std::ranges::max);
        if (!sum.terms.empty() && sum.terms.back().unit >= network.features) {
          const std::uint32_t before = network.hidden[sum.terms.back().unit - network.features].channel;
          channel.level = std::max(channel.level, channels[before].level + 1);
        }
      }
      levels = std::max(levels, channel.level + 1);
      const double first =
          activate(network.activations[number], channel.arguments.empty() ? own[0] : channel.arguments[0]);
      for (double& value : own) {
        channel.range = {std::min(channel.range.low, value), std::max(channel.range.high, value)};
        channel.arguments.push_back(value);
        value = activate(network.activations[number], value);
        channel.varies = channel.varies || value != first;
      }
      values.push_back(std::move(own));
    }
    for (Channel& channel : channels) thin_out(channel.arguments);
    means = map_list(values, mean_of);
    expected = map_list(scores, [&](const RealSum& sum) { return evaluate(sum, values); });
  }

  /// To 1,024 at most, which have the same quantiles.
  static void thin_out(std::vector<double>& arguments) {
    if (arguments.size() <= 1024) return;
    std::ranges::sort(arguments);
    arguments =
        map_indices(1024, [&](std::size_t i) { return arguments[(2 * i + 1) * (arguments.size() / 2) / 1024]; });
  }

  std::vector<std::uint32_t> renamed_;
  std::size_t terms_ = 0;
};

}  // namespace tfhepp2::detail
