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
#include <optional>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/graph/builder.hpp"

namespace tfhepp2::detail {

/// The values that half a turn holds in wide units, and the largest of them.
inline constexpr int wide_values = half_turn / wide_unit;
inline constexpr int largest_wide = wide_values - 1;
/// The largest value of an ordinary block, which every digit must be.
inline constexpr int largest_ordinary = half_turn / ordinary_unit - 1;

/// An approximate bootstrap that takes multiples of a weight G off a sum r.
///
/// It reads some y with |y - r| < E, and gives d = floor((y + 1 - E) / G), clamped to [0, largest]. Then d G < r + 1,
/// so d is never too large, and (d + 1) G > r + 1 - 2 E, so at most G - 2 + 2 E is left. `largest` is the least digit
/// that leaves no more than that of the largest sum.
struct DirtyStage {
  int weight;   ///< G
  int factor;   ///< by which the sum is scaled up, so that it fills half a turn
  int error;    ///< 2 E, which is rounded up to an integer
  int largest;  ///< of the digit
  int rest;     ///< the bound on what is left
  Phase unit;   ///< of the digit

  /// Whether a phase that strays out of the table's half turn still gives the right digit. That is H = 64 / factor
  /// units wide. A reading y in (-E, 0) gets `largest` less the entry at H + y, and must give 0. So the entries from
  /// H - E on must be `largest`, which they are if H + 1 - 2 E >= largest G. A reading past H gets `largest` less an
  /// entry of 0, which the same bound makes right.
  [[nodiscard]] bool saturates() const { return (largest * weight - 1 + error) * factor <= wide_values; }

  /// This multiple of the digit comes off the sum. An ordinary block counts as four wide ones, and so adds less noise.
  [[nodiscard]] int multiple() const { return weight * wide_unit / unit; }

  /// The noise of the sum after that. The digit's rotation may have `Model::shared` in common with each term of the
  /// sum. There are at most 64 of those, so by Cauchy and Schwarz their deviations add up to at most sqrt(64 noise).
  [[nodiscard]] double noise_after(const Model& model, double noise) const {
    const double taken = multiple();
    return noise + (square(taken) + 2 * model.shared * taken * std::sqrt(noise * wide_values));
  }

  /// It holds the digit less half its largest value, so that its negative is the digit from the other end.
  [[nodiscard]] TableData table() const {
    TableData result{.bias = largest * unit / 2};
    for (int i = 0; i < 2 * wide_values; ++i) {  // an entry for each half of a wide unit, so i / factor is floor(2 y)
      const int digit = floor_divide(i / factor + 2 - error, 2 * weight);
      result.entries.push_back(std::clamp(digit, 0, largest) * unit - result.bias);
    }
    return result;
  }
};

/// For a sum of up to `largest_sum`. The stage is of no use unless `rest` is below that.
inline DirtyStage plan_stage(const Model& model, int weight, Phase unit, int largest_sum, double noise) {
  const int factor = wide_values / (largest_sum + 1);
  const auto error = static_cast<int>(std::ceil(2 * model.reach(noise, factor) / (factor * wide_unit)));
  const int rest = weight - 2 + error;
  return {weight, factor, error, (largest_sum - rest + weight - 1) / weight, rest, unit};
}

/// Whether one exact bootstrap can make an ordinary block of a wide one of this size and noise.
inline bool reads_exactly(const Model& model, int largest, double noise) {
  return largest <= largest_ordinary && model.factor(noise, largest + 1, wide_unit, half_turn) > 0;
}

/// The stages for a sum of this size and noise, if each bootstrap, the last exact one included, then fails no more
/// often than the set does. The digit of weight 4 has the unit `fours`.
inline std::optional<LeanVector<DirtyStage, 2>> dirty_stages(const Model& model, int largest, double noise,
                                                             Phase fours = ordinary_unit) {
  LeanVector<DirtyStage, 2> stages;
  for (const int weight : {16, 4}) {
    if (reads_exactly(model, largest, noise)) return stages;
    const DirtyStage stage = plan_stage(model, weight, weight == 4 ? fours : ordinary_unit, largest, noise);
    if (stage.rest >= largest) continue;
    if (!stage.saturates() || stage.largest > largest_ordinary) return std::nullopt;
    stages.push_back(stage);
    largest = stage.rest;
    noise = stage.noise_after(model, noise);
  }
  if (!reads_exactly(model, largest, noise)) return std::nullopt;
  return stages;
}

/// Whether the set's rotation is quiet enough, for wide blocks of every size that the library makes.
TFHEPP2_RARE inline bool supports_head_start(const Model& model) {
  if (!model.head_start) return false;
  // One block must always do. The noisiest is a rotation's output that SMOOTHIE has doubled, with 4 times its variance.
  for (int largest = 1; largest <= largest_ordinary; ++largest) {
    if (!dirty_stages(model, largest, 4)) return false;
  }
  // There is a gain only if four full blocks can be added. They have four variances, and twelve covariances.
  return dirty_stages(model, 4 * largest_ordinary, 4 + 12 * model.shared).has_value();
}

/// The blocks of the weights 1, 4 and 16 that add up to a wide one, for which `dirty_stages` must exist. The first has
/// the unit `ones`, the second `fours` if the noise allows, and the rest are ordinary. One that will go into another
/// wide sum is best made wide at once.
TFHEPP2_RARE inline std::array<Wire, 3> extract_digits(Builder& builder, Wire sum, Phase ones = ordinary_unit,
                                                       Phase fours = ordinary_unit) {
  auto stages = dirty_stages(builder.model(), sum.high, builder.noise(sum), fours);
  if (!stages) stages = dirty_stages(builder.model(), sum.high, builder.noise(sum));
  if (!stages) throw Unreadable();
  std::array<Wire, 3> digits;
  for (const DirtyStage& stage : *stages) {
    Wire digit = builder.rotate(stage.factor * sum, stage.table(), 0, stage.largest);
    digit.unit = stage.unit;
    digits[stage.weight == 4 ? 1 : 2] = digit;
    Wire taken = stage.multiple() * digit;
    taken.unit = wide_unit;  // the same phase, whose range the next line sets
    sum = (sum - taken).wrapping(0, stage.rest);
  }
  digits[0] = builder.lookup(sum, [](int value) { return value; }, ones);
  return digits;
}

}  // namespace tfhepp2::detail
