#pragma once

// What is known of the range and the noise of an encrypted `Linear`, whatever its width and its set.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/scheme/linear.hpp"

namespace tfhepp2::detail {

/// The range of a weighted sum, which may outgrow any `LinearRange` while its terms are added.
struct RangeSum {
  Int128 low = 0;
  Int128 high = 0;

  void add(const LinearRange& range, std::int64_t weight) {
    low += Int128{weight} * (weight < 0 ? range.high : range.low);
    high += Int128{weight} * (weight < 0 ? range.low : range.high);
  }

  [[nodiscard]] LinearRange checked(unsigned bits) const { return LinearRange::checked(low, high, bits); }
};

/// How far the noise of any value may reach, in turns. The values of b bits reach as far from zero, 2^(b - 1) units.
inline constexpr double most_linear_noise = 0.125;

/// What is known of a value. Its noise is in turns.
struct LinearBounds {
  unsigned bits = 0;
  LinearRange range = {};
  double deviation = 0;
  /// How far the tables before it may have taken it from the exact computation, in its own units.
  double misread = 0;
  /// The mark of a value that may depend on noise, which all that is computed from it inherits. Without it, an
  /// operation that would make the value inexact throws.
  bool is_approximate = false;
  /// An exact value is a multiple of 2^step_bits, so noise below half of that does not change it.
  unsigned step_bits = 0;

  /// Its range, counted in its steps.
  [[nodiscard]] LinearRange steps() const { return {range.low >> step_bits, range.high >> step_bits}; }

  /// The most that an exact value may have: it then strays by just under half a step, but for the set's failure rate.
  [[nodiscard]] double most_exact_deviation(const Model& model) const {
    return std::ldexp(0.499, -static_cast<int>(bits - step_bits) - 2) / model.deviations();
  }

  /// By how much its decryption may differ from the exact computation, but for the set's failure rate.
  [[nodiscard]] double error(const Model& model) const {
    if (!is_approximate) return 0;
    return std::floor(misread + std::ldexp(model.deviations() * deviation, static_cast<int>(bits) + 2) + 0.5);
  }

  /// What its file says.
  [[nodiscard]] LinearState state() const {
    return is_approximate ? LinearState::approximate : step_bits > 0 ? LinearState::exact_in_steps : LinearState::exact;
  }

  /// The bounds of a file, whose samples have this variance if they are fresh. Of any others it only says whether they
  /// are exact, so they get the most noise of their kind.
  static LinearBounds stored(unsigned bits, const auto& data, double fresh, const Model& model) {
    const DefaultFloatingPoint environment;
    LinearBounds bounds{.bits = bits, .range = data.range, .step_bits = data.step_bits};
    bounds.range.high = bounds.range.high >> data.step_bits << data.step_bits;
    bounds.is_approximate = data.state == LinearState::approximate;
    bounds.deviation = data.state == LinearState::fresh ? std::sqrt(fresh)
                       : bounds.is_approximate          ? most_linear_noise / model.deviations()
                                                        : bounds.most_exact_deviation(model);
    return bounds;
  }

  friend bool operator==(const LinearBounds&, const LinearBounds&) = default;
};

inline double turns_of(double value, unsigned bits) { return std::ldexp(value, -static_cast<int>(bits) - 2); }
inline Phase nearest_phase(double turns) { return static_cast<Phase>(std::llround(turns * turn)); }
/// By how much rounding an entry to a `Phase` may change it, in units of a value of so many bits.
inline double entry_rounding(unsigned bits) {
  return bits + 2 > turn_bits ? std::ldexp(0.5, static_cast<int>(bits + 2 - turn_bits)) : 0;
}

/// How one rotation reads a value: times `factor`, with the middle of its range at a quarter turn.
struct Reading {
  /// Throws `RangeError` if the value is too noisy for any.
  Reading(const Model& model, const LinearBounds& bounds)
      : range(bounds.range), entries(std::min<std::size_t>(model.degree, 1024)) {
    // How far the switches before a rotation may move a phase, in turns. The ring's own steps are half an entry off.
    const double reach = model.deviations() * std::sqrt(model.switches) + 0.25 / static_cast<double>(model.degree);
    // The range with its noise on both sides, times the factor, and the reach of the switches must fit in half a turn.
    const double width = turns_of(static_cast<double>(std::max<std::int64_t>(range.high - range.low, 1)), bounds.bits);
    const double most = (0.5 - 2 * reach) / (width + 2 * model.deviations() * bounds.deviation);
    if (most < 1) throw RangeError("this Linear is too noisy for a table");
    factor = static_cast<std::uint64_t>(most);
    scale = turns_of(static_cast<double>(factor), bounds.bits);
    const double half_entry = 0.25 / static_cast<double>(entries);
    error = std::floor(
        (reach + static_cast<double>(factor) * model.deviations() * bounds.deviation + half_entry) / scale + 0.5);
  }

  /// The value for which an entry of the table stands.
  [[nodiscard]] std::int64_t value_at(std::size_t entry) const {
    const double turns = (static_cast<double>(entry) + 0.5) / (2 * static_cast<double>(entries)) - 0.25;
    return std::clamp<std::int64_t>(std::llround(static_cast<double>(range.low + range.high) / 2 + turns / scale),
                                    range.low, range.high);
  }

  LinearRange range;
  std::size_t entries;
  std::uint64_t factor = 1;
  double scale = 0;  ///< the turns for each unit of the value
  double error = 0;  ///< by how many units the value that is read may differ from the one that is held
};

}  // namespace tfhepp2::detail
