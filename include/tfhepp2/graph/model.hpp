#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

/// All that a graph knows of its parameter set and its evaluator's options.
struct Model {
  unsigned table_bits = 0;
  double max_norm = 0;
  bool takes_integers = false;
  float log2_failure = 0;

  double rotation = 0;  ///< the variance of a bootstrap's output
  double switches = 0;  ///< what the key switch and the modulus switch add
  double allowed = 0;   ///< the variance at which an ordinary block is misread at the set's failure rate
  double shared = 0;    ///< the part of their variance that two bootstraps may have in common

  std::array<std::size_t, sort_count> sample_bytes{};
  double circuit_price = 0;  ///< the time of a rotation of the `CircuitSet`, in rotations of the set

  bool smoothie = true;
  bool head_start = true;

  [[nodiscard]] Phase unit() const { return unit_of(table_bits); }
  [[nodiscard]] std::size_t bytes(Sort sort) const { return sample_bytes[static_cast<std::size_t>(sort)]; }

  /// The variance that a rotation sees, for noise of so many bootstraps' variance, scaled by `factor`.
  [[nodiscard]] double variance(double noise, int factor) const {
    return factor * factor * noise * rotation + switches;
  }

  /// How far such a phase may stray before that is as rare as a failure of the set.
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
