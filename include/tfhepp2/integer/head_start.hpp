#pragma once

// Digit extraction from the top down (D'Anvers, Pottier, de Ruijter and Verbauwhede, "Head Start: Digit Extraction in
// TFHE from MSB to LSB"), reconstructed from the authors' poster.
//
// A wide block holds a sum of up to 63, which no bootstrap can read exactly. An approximate one gives its sixteens,
// biased so that they are never too many. They are subtracted, the rest is scaled up, and the fours follow in the same
// way. What is left is small enough to be read exactly. The digits may exceed 3, and add up to the sum all the same.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/graph/builder.hpp"

namespace tfhepp2::detail {

inline constexpr int largest_wide = half_turn / wide_unit - 1;

/// An approximate bootstrap that takes multiples of `weight` off a sum.
struct DirtyStage {
  int weight;
  int factor;   ///< by which the sum is scaled up
  int error;    ///< the bound on the misreading, in halves
  int largest;  ///< of the digit
  int rest;     ///< the bound on what is left
};

/// The stages for a sum of this size and noise, if each bootstrap, the last exact one included, then fails no more
/// often than the set does.
inline std::optional<LeanVector<DirtyStage, 2>> dirty_stages(const Model& model, int largest, double noise) {
  LeanVector<DirtyStage, 2> stages;
  for (const int weight : {16, 4}) {
    if (largest < 16 && model.factor(noise, largest + 1, wide_unit, half_turn) > 0) return stages;
    const int factor = (largest_wide + 1) / (largest + 1);
    const auto error = static_cast<int>(std::ceil(2 * model.reach(noise, factor) / (factor * wide_unit)));
    const int rest = weight - 2 + error;
    if (rest >= largest) continue;
    const int digit = (largest - rest + weight - 1) / weight;
    // A phase that strays below zero or past half a turn must land where the negated table saturates.
    if ((digit * weight - 1 + error) * factor > largest_wide + 1 || digit > 15) return std::nullopt;
    stages.push_back({weight, factor, error, digit, rest});
    largest = rest;
    const double taken = weight / 4.0;  // the digit is an ordinary block, and so four wide ones
    noise += square(taken) + 2 * model.shared * taken * std::sqrt(noise * (largest_wide + 1));
  }
  if (largest > 15 || model.factor(noise, largest + 1, wide_unit, half_turn) == 0) return std::nullopt;
  return stages;
}

/// Whether the set's rotation is quiet enough, for wide blocks of every size that the library makes.
TFHEPP2_RARE inline bool supports_head_start(const Model& model) {
  if (!model.head_start) return false;
  for (int largest = 1; largest <= 15; ++largest) {
    if (!dirty_stages(model, largest, 4)) return false;
  }
  return dirty_stages(model, 60, 4 + 12 * model.shared).has_value();
}

/// The ordinary blocks of the weights 1, 4 and 16 that add up to a wide one, for which `dirty_stages` must exist.
TFHEPP2_RARE inline std::array<Wire, 3> extract_digits(Builder& builder, Wire sum) {
  const auto stages = dirty_stages(builder.model(), sum.high, builder.noise(sum));
  if (!stages) throw Unreadable();
  std::array<Wire, 3> digits;
  for (const DirtyStage& stage : *stages) {
    // The table holds the digit less half its largest value, so that its negative is the digit from the other end.
    TableData table{.bias = stage.largest * ordinary_unit / 2};
    for (int i = 0; i < 2 * (largest_wide + 1); ++i) {  // an entry for each half of a wide unit
      const int digit = floor_divide(i / stage.factor + 2 - stage.error, 2 * stage.weight);
      table.entries.push_back(std::clamp(digit, 0, stage.largest) * ordinary_unit - table.bias);
    }
    Wire& digit = digits[stage.weight == 4 ? 1 : 2] =
        builder.rotate(stage.factor * sum, std::move(table), 0, stage.largest);
    Wire taken = stage.weight / 4 * digit;
    taken.unit = wide_unit;
    sum = (sum - taken).wrapping(0, stage.rest);
  }
  digits[0] = builder.lookup(sum, [](int value) { return value; });
  return digits;
}

}  // namespace tfhepp2::detail
