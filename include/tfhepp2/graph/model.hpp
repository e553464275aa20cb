#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/graph/offload.hpp"
#include "tfhepp2/params/ladder_noise.hpp"
#include "tfhepp2/params/noise_model.hpp"

namespace tfhepp2::detail {

/// A method that goes beyond the set's own bootstrap may fail as often as that, or as 2^-128.
constexpr double log2_table_limit(double log2_set_failure) { return std::max(log2_set_failure, -128.0); }

/// Stands for a node that cannot fail, and for any rate that is too small for a float.
inline constexpr float log2_never = -1e9F;

/// A rate of failure as a node keeps it.
constexpr float stored_failure(double log2_rate) { return static_cast<float>(std::max(log2_rate, double{log2_never})); }

/// The variance of a sum, in bootstraps. `inputs` is the deviation that inputs add. The other parts come from rotations
/// that have `shared` of their variance in common: `sum` adds up their deviations, and `squares` their variances.
constexpr double combined_noise(double inputs, double sum, double squares, double shared) {
  // Where rotations are not kept apart from each other, nothing keeps them apart from the inputs either.
  if (shared >= 1) return square(inputs + sum);
  return square(inputs) + squares + shared * (square(sum) - squares);
}

/// What a graph knows of its set's `CircuitSet`. Noise is counted in the CMUXes that a sample has passed.
struct CircuitModel {
  std::size_t degree = 0;   ///< of its ring, or 0 if there is none or its selectors fail too often
  double price = 0;         ///< the time of its rotation, in rotations of the set
  double log2_limit = 0;    ///< on the failure of each rotation
  bool shares_key = false;  ///< whether entries are under the key of blocks, so that any table may take and give either

  double gaussian = 0;  ///< the variance of a CMUX under a heavy key, but for `product`
  double product = 0;   ///< the part that is a product with the selector's noise, which is one number for each level
  double levels = 0;
  double switches = 0;  ///< what an entry gains on its way into a rotation of the set
  double packing = 0;   ///< in CMUXes: what an entry from two rotations has, once it is packed

  /// Whether an entry from so many CMUXes stays within `margin` often enough. No selector may serve more than `uses`
  /// of them: the fewer numbers their products have in common, the lighter are the tails.
  [[nodiscard]] bool reads(double depth, Phase margin, double uses = 1) const {
    const double terms = levels * std::max(depth / uses, 1.0);
    return degree > 0 && noise_model::log2_failure(switches + depth * gaussian, depth * product, terms,
                                                   static_cast<double>(margin) / turn) <= log2_limit + 1e-6;
  }
};

/// The norm of a block from the bits of an upload, as of one under a public key.
inline constexpr double uploaded_norm = 1.0 / 32;

/// What a graph knows of programs without rotations.
struct LadderModel {
  bool is_present = false;  ///< whether the set has them, and the server key their keys
  SelectorNoise lean = {};
  SelectorNoise fine = {};
  double fresh_bias = 0;  ///< a bound on the error of an uploaded rung
  double reply = 0;       ///< the variance that merging, masking and rounding add
  double log2_limit = 0;  ///< on the failure of each rung
  double price = 1;       ///< the factor on the prices of their steps, which is less where a rotation takes longer

  bool has_quiet = false;  ///< whether the server key has `Keys::quiet`
  std::array<SelectorNoise, wave_bits> of_digits = {};
  double quiet_price = 0;     ///< the time of that rotation, in those of the set
  double quiet_switches = 0;  ///< what the key switch and its coarser modulus switch add
};

/// All that a graph knows of its parameter set and its evaluator's options.
struct Model {
  unsigned table_bits = 0;
  std::size_t degree = 0;  ///< of the ring
  double max_norm = 0;
  bool takes_integers = false;
  float log2_failure = 0;

  double rotation = 0;  ///< the variance of a bootstrap's output, under a heavy key
  double switches = 0;  ///< what the key switch and the modulus switch add
  double allowed = 0;   ///< the variance at which an ordinary block has the set's 2-norm, under that key
  double shared = 0;    ///< the part of their variance that two bootstraps may have in common

  std::array<std::size_t, sort_count> sample_bytes{};
  bool moves = false;  ///< whether blocks can be moved by `Kind::pack` and `Kind::rotate`
  double packing = 0;  ///< what the former adds to a box, in bootstraps
  CircuitModel circuit = {};

  bool has_diagrams = false;  ///< whether the keys of that set are there, and its selectors can be read
  LadderModel ladders = {};
  bool rotates = true;  ///< whether the server key has more than `Keys::requests`
  Offload offload = {};

  bool smoothie = true;
  bool head_start = true;

  /// The deviations by which noise strays no more often than the set fails: those of half an ordinary unit.
  [[nodiscard]] double deviations() const { return 1 / (64 * std::sqrt(allowed)); }

  [[nodiscard]] Phase unit() const { return unit_of(table_bits); }
  [[nodiscard]] std::size_t bytes(Sort sort) const { return sample_bytes[static_cast<std::size_t>(sort)]; }

  /// The variance that a rotation sees, for noise of so many bootstraps' variance, scaled by `factor`.
  [[nodiscard]] double variance(double noise, int factor) const {
    return factor * factor * noise * rotation + switches;
  }

  /// How far such a phase may stray before that is as rare as a failure of the set. It is a hair less, so that rounding
  /// cannot refuse a wire that has exactly the `allowed` variance.
  [[nodiscard]] double reach(double noise, int factor) const {
    return ordinary_unit / 2.0 * std::sqrt(variance(noise, factor) / allowed) * (1 - 1e-9);
  }

  /// The least factor by which so many values can be told apart within `room`, or 0 if there is none.
  [[nodiscard]] int factor(double noise, int values, Phase unit, Phase room) const {
    for (int factor = 1; std::int64_t{factor} * unit * values <= room; ++factor) {
      if (2 * reach(noise, factor) <= factor * unit) return factor;
    }
    return 0;
  }
};

}  // namespace tfhepp2::detail
