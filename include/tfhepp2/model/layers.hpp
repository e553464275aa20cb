#pragma once

// Dense layers of integer weights on `Linear<32>` values, in the clear and encrypted.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <vector>

#include "tfhepp2/linear/linear_reading.hpp"
#include "tfhepp2/model/description.hpp"

namespace tfhepp2::detail {

/// A `Linear<32>` has two spare bits above it, so a turn is this many of its units.
inline constexpr double linear32_turn = 0x1p34;

struct NetworkErrors {
  double bound = 0;
  double typical = 0;
};

struct QuantisedLayers {
  /// Each hidden unit is read twice, at its amplitude and at `base` times that. A weight is then two small ones, which
  /// multiply the noise of a rotation a third as much as it would.
  static constexpr unsigned base_bits = 3;
  static constexpr std::int64_t base = 1 << base_bits;
  /// 4 * 8 + 3: up to this size, neither part of a weight is larger than 4.
  static constexpr double largest_weight = 35;
  /// The upper and the lower part.
  static constexpr std::array<std::int64_t, 2> split(std::int64_t weight) {
    const std::int64_t upper = (weight + base / 2) >> base_bits;
    return {upper, weight - base * upper};
  }

  struct Unit {
    std::vector<std::int64_t> weights = {};
    ScoreCode sum = {};     ///< what the weighted sum of the codes stands for
    ScoreCode output = {};  ///< what the code of a hidden unit stands for; a step of zero means that it never varied

    /// The 1-norm of its weights. If they are split, their two parts count apart.
    [[nodiscard]] std::int64_t norm(bool is_split) const {
      std::int64_t total = 0;
      for (const std::int64_t weight : weights) {
        const auto [upper, lower] = split(weight);
        total += is_split ? base * std::abs(upper) + std::abs(lower) : std::abs(weight);
      }
      return total;
    }
  };

  std::int64_t input_limit = 0;
  unsigned input_shift = 0;
  std::vector<std::vector<Unit>> units;  ///< by layer
  // By hidden layer. The code of a unit is cut off at the amplitude, either way.
  std::vector<std::function<double(double)>> activations;
  std::vector<std::int64_t> amplitudes;

  /// The integers of the scores, for the codes of the features.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<std::int64_t> predict(std::vector<std::int64_t> codes) const;

  /// The same on fresh samples of this deviation, as one program. A hidden layer makes the scores approximate.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<LinearValue> write(std::span<const Handle> samples, double fresh) const;

  [[nodiscard]] TFHEPP2_COMPILED NetworkErrors errors(const Model& model, double fresh) const;

 private:
  /// The code of a hidden unit, for its sum as a `Linear<32>`.
  [[nodiscard]] TFHEPP2_COMPILED double activate(std::size_t layer, const Unit& unit, std::int64_t sum) const;
  /// What is known of that sum before anything runs.
  [[nodiscard]] TFHEPP2_COMPILED LinearBounds sum_bounds(const Model& model, double fresh, std::size_t layer,
                                                         const Unit& unit) const;
};

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/layers.inl"
#endif
