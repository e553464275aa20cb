#pragma once

// The definitions of layers.hpp, which is included first.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"

namespace tfhepp2::detail {

TFHEPP2_COMPILED double QuantisedLayers::activate(std::size_t layer, const Unit& unit, std::int64_t sum) const {
  if (unit.output.step == 0) return 0;
  const double steps = std::ldexp(static_cast<double>(sum), layer == 0 ? -static_cast<int>(input_shift) : 0);
  const double code =
      (activations[layer](unit.sum.offset + unit.sum.step * steps) - unit.output.offset) / unit.output.step;
  const auto most = static_cast<double>(amplitudes[layer]);
  if (!is_finite(std::clamp(code, -most, most))) throw RangeError("an activation gave NaN");
  return std::round(std::clamp(code, -most, most));
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<std::int64_t> QuantisedLayers::predict(
    std::vector<std::int64_t> codes) const {
  const DefaultFloatingPoint environment;
  for (std::int64_t& code : codes) code *= std::int64_t{1} << input_shift;
  for (std::size_t layer = 0; layer < units.size(); ++layer) {
    codes = map_list(units[layer], [&](const Unit& unit) {
      const std::int64_t sum = std::inner_product(codes.begin(), codes.end(), unit.weights.begin(), std::int64_t{0});
      return layer + 1 == units.size() ? sum : static_cast<std::int64_t>(activate(layer, unit, sum));
    });
  }
  return codes;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<LinearValue> QuantisedLayers::write(std::span<const Handle> samples,
                                                                              double fresh) const {
  const DefaultFloatingPoint environment;
  const LinearBounds bounds{32,
                            {-(input_limit << input_shift), input_limit << input_shift},
                            fresh,
                            0,
                            units.size() > 1,
                            units.size() > 1 ? 0 : input_shift};
  std::vector<LinearValue> values =
      map_list(samples, [&](const Handle& sample) { return LinearValue{sample, bounds, fresh}; });

  for (std::size_t layer = 0; layer < units.size(); ++layer) {
    std::vector<LinearValue> next;
    for (const Unit& unit : units[layer]) {
      std::vector<LinearTerm> terms;
      for (std::size_t i = 0; i < unit.weights.size(); ++i) {
        if (layer == 0) {
          terms.push_back({&values[i], unit.weights[i]});
        } else {
          const auto [upper, lower] = split(unit.weights[i]);
          terms.push_back({&values[2 * i], upper});
          terms.push_back({&values[2 * i + 1], lower});
        }
      }
      const LinearValue sum = linear_sum(terms, 0);
      if (layer + 1 == units.size()) {
        next.push_back(sum);
        continue;
      }
      for (const double factor : {static_cast<double>(base), 1.0})
        next.push_back(
            approximate_table(sum, [&](std::int64_t value) { return factor * activate(layer, unit, value); }, 32));
    }
    values = std::move(next);
  }
  return values;
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearBounds QuantisedLayers::sum_bounds(const Model& model, double fresh,
                                                                       std::size_t layer, const Unit& unit) const {
  if (layer == 0) {
    const std::int64_t norm = unit.norm(false);
    const std::int64_t most = norm * (input_limit << input_shift);
    return {32, {-most, most}, static_cast<double>(norm) * fresh, 0, true};
  }
  // A later layer sums outputs of rotations, by the parts of its weights.
  double sizes = 0;
  double squares = 0;
  for (const std::int64_t weight : unit.weights) {
    const auto [upper, lower] = split(weight);
    sizes += static_cast<double>(std::abs(upper) + std::abs(lower));
    squares += static_cast<double>(upper * upper + lower * lower);
  }
  const std::int64_t most = unit.norm(true) * amplitudes[layer - 1];
  const double deviation = std::sqrt(model.rotation * (squares + model.shared * (square(sizes) - squares)));
  const double entry_error = linear32_turn / turn / 2;  // an entry of a table is rounded to a `Phase`
  return {32, {-most, most}, deviation, sizes * entry_error, true};
}

/// A score is a function of the noise of each sum and of each table's reading, which are Gaussian. If it changes by at
/// most s_i for one deviation of noise i, its mean is off by at most 0.8 times the sum of those, sqrt(2 / pi) being the
/// mean size of a standard Gaussian. It strays from that mean no more than a Gaussian whose deviation is their 2-norm.
/// The noise of the sums of one layer has common sources, and so has that of readings of equal or opposite sums, so
/// those count as one. The slope of an activation is the steepest between two entries of its table.
TFHEPP2_RARE TFHEPP2_COMPILED NetworkErrors QuantisedLayers::errors(const Model& model, double fresh) const {
  const DefaultFloatingPoint environment;
  NetworkErrors worst;
  if (units.size() < 2) return worst;
  struct UnitNoise {
    double slope = 0;
    double reading = 0;  ///< deviations, in units of the sum
    double own = 0;
    double shift = 0;  ///< what rounding to an entry may add
    std::size_t group = 0;
  };
  std::vector<std::vector<UnitNoise>> noises(units.size());
  for (std::size_t layer = 0; layer < units.size(); ++layer) {
    std::map<std::vector<std::int64_t>, std::size_t> groups;
    for (const Unit& unit : units[layer]) {
      const LinearBounds bounds = sum_bounds(model, fresh, layer, unit);
      UnitNoise& noise =
          noises[layer].emplace_back(UnitNoise{.own = bounds.deviation * linear32_turn, .shift = bounds.misread});
      if (layer + 1 == units.size()) continue;
      const Reading reading(model, bounds);
      const double entry_width = 0.5 / static_cast<double>(reading.entries) / reading.scale;
      for (std::size_t entry = 1; entry < reading.entries; ++entry)
        noise.slope = std::max(noise.slope, std::abs(activate(layer, unit, reading.value_at(entry)) -
                                                     activate(layer, unit, reading.value_at(entry - 1))) /
                                                entry_width);
      noise.reading = std::sqrt(model.switches) / reading.scale;
      noise.shift += entry_width + 1;
      noise.group =
          groups
              .try_emplace(map_list(unit.weights, [](std::int64_t weight) { return std::abs(weight); }), groups.size())
              .first->second;
    }
  }

  for (std::size_t output = 0; output < units.back().size(); ++output) {
    std::vector<double> gains(units.back().size());  // of the sums of a layer
    gains[output] = 1;
    double mean = 0;
    double shift = 0;
    double squares = 0;
    for (std::size_t layer = units.size(); layer-- > 0;) {
      std::vector<double> earlier(units[layer][0].weights.size());
      std::vector<double> sources(gains.size() + 1);  // the readings by group, and last the noise of the sums
      for (std::size_t i = 0; i < gains.size(); ++i) {
        if (gains[i] == 0) continue;
        const UnitNoise& noise = noises[layer][i];
        sources[noise.group] += gains[i] * noise.reading;
        sources.back() += gains[i] * noise.own;
        shift += gains[i] * noise.shift;
        for (std::size_t j = 0; layer > 0 && j < earlier.size(); ++j)
          earlier[j] +=
              gains[i] * std::abs(static_cast<double>(units[layer][i].weights[j])) * noises[layer - 1][j].slope;
      }
      for (const double size : sources) {
        mean += 0.8 * size;
        squares += square(size);
      }
      gains = std::move(earlier);
    }
    const double step = units.back()[output].sum.step;
    worst.bound = std::max(worst.bound, step * (shift + mean + model.deviations() * std::sqrt(squares)));
    worst.typical = std::max(worst.typical, step * (shift + std::sqrt(square(mean) + squares)));
  }
  return worst;
}

}  // namespace tfhepp2::detail
