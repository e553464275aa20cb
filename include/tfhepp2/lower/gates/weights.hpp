#pragma once

// What one rotation computes. It adds up weighted bits on a *grid* of evenly spaced phases, and gives a bit for each
// point, where opposite points give opposite bits. So a bit whose weight is half the grid is XORed into the result.
// A second output reads a quarter of the grid further on.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/lower/gates/truth.hpp"

namespace tfhepp2::detail {

/// The noise that a rotation on a set can bear.
struct GridLimits {
  /// The set's rate of failure is that of its tables, whose margin is half a unit, or that of its noisiest gate if
  /// that is worse. That gate scales a bit to a quarter turn, and has a margin of an eighth.
  explicit GridLimits(const Model& model)
      : points(turn / model.unit()),
        rotation(model.rotation),
        switches(model.switches),
        shared(model.shared),
        limit(std::max(model.allowed * square(2.0 * points), model.variance(gate_noise, points / 4) * square(8))) {}

  static constexpr double gate_noise = square(worst_gate_norm);  ///< in bootstraps

  int points;  ///< of the finest grid, on which a bit is one step
  double rotation;
  double switches;
  double shared;
  double limit;  ///< on the variance over the square of the margin

  /// What a bit is multiplied by to weigh so many steps of a grid.
  [[nodiscard]] double factor(int weight, int grid) const { return static_cast<double>(weight) * points / grid; }

  /// The most variance, in bootstraps, with which a grid is read no worse than that. Its margin is half a step. The
  /// slack lets the noisiest gate pass, which lies exactly on the limit.
  [[nodiscard]] double most_noise(int grid) const {
    return (limit / square(2.0 * grid) - switches) / rotation * (1 + 1e-9);
  }

  friend bool operator==(const GridLimits&, const GridLimits&) = default;
};

struct Weights {
  std::array<std::int8_t, most_variables> of = {};
  std::uint8_t grid = 0;  ///< its number of points, or 0 if one rotation cannot compute the function
  bool negates_second = false;
  std::uint16_t ones = 0;  ///< which points of the first half turn give 1

  [[nodiscard]] bool is_linear(std::size_t i) const { return 2 * of[i] == grid; }
  [[nodiscard]] bool value_at(int point) const {
    return ((ones >> point % (grid / 2) & 1U) != 0) != (point % grid >= grid / 2);
  }
};

/// Finds the weights of functions, on the coarsest grid that has any and with the least 2-norm, and remembers them.
class WeightSearch {
 public:
  explicit WeightSearch(const GridLimits& limits) : limits_(limits) {}

  /// For a function that depends on all of its first `count` variables, and on no others.
  Weights single(Truth truth, std::size_t count) { return remembered(singles_, truth, count, false); }

  /// For two such functions of fewer than six variables. Which one is read is then one more variable.
  Weights pair(Truth first, Truth second, std::size_t count) {
    const auto both = [&](Truth other) { return (first & ~variable_truth[count]) | (other & variable_truth[count]); };
    if (const Weights plain = remembered(pairs_[count], both(second), count, true); plain.grid > 0) return plain;
    Weights opposite = remembered(pairs_[count], both(~second), count, true);
    opposite.negates_second = true;
    return opposite;
  }

 private:
  /// Half of its points fill `Weights::ones`.
  static constexpr int finest = 32;
  /// Most weights are small, so those whose squares sum to at most this are tried first.
  static constexpr double small_squares = 12;
  /// A function whose weights are not found within these steps takes more than one rotation. There are so many
  /// functions of five and six variables that their search also has a limit for the whole circuit.
  static constexpr std::int64_t steps_each = 400;
  static constexpr std::int64_t steps_in_all = 10'000'000;

  /// With some variables weighed: at each point of the first half turn that they reach, the function of the others.
  struct Points {
    std::array<Truth, finest / 2> rest;
    unsigned reached = 0;
  };

  Weights remembered(std::unordered_map<Truth, Weights>& known, Truth truth, std::size_t count, bool is_pair) {
    if (const auto found = known.find(truth); found != known.end()) return found->second;
    const Weights weights = search(truth, count, is_pair);
    if (weights.grid > 0 || steps_left_in_all_ > 0) known.emplace(truth, weights);
    return weights;
  }

  Weights search(Truth truth, std::size_t count, bool is_pair) {
    unsigned linear = 0;
    open_count_ = 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (is_linear_in(truth, i)) {
        truth = cofactor(truth, i, false);
        linear |= 1U << i;
      } else {
        open_[open_count_++] = i;
      }
    }
    const bool is_hard = open_count_ + (is_pair ? 1 : 0) > 4;
    if (is_hard && steps_left_in_all_ <= 0) return {};
    best_ = {};
    // Two points serve only a parity. Any other weight, and a second output, needs a quarter turn.
    const int coarsest = open_count_ == 0 && !is_pair ? 2 : 4;
    for (int grid = coarsest; best_.grid == 0 && grid <= std::min(limits_.points, finest); grid *= 2) {
      trial_ = {.grid = static_cast<std::uint8_t>(grid)};
      for (std::size_t i = 0; i < count; ++i)
        trial_.of[i] = static_cast<std::int8_t>((linear >> i & 1U) != 0 ? grid / 2 : 0);
      const double most = limits_.most_noise(grid) / square(limits_.factor(1, grid));
      steps_left_ = steps_each;
      is_symmetric_ = !is_pair;
      const Points start{{truth}, 1};
      const std::optional<Points> points = is_pair ? weighed(start, count, grid / 4) : start;
      for (const double bound : {small_squares, most}) {
        bound_ = std::min(bound, most);
        if (points && best_.grid == 0) descend(*points, 0, 0);
      }
      steps_left_in_all_ -= steps_each - steps_left_;
    }
    return best_;
  }

  /// Nothing if two assignments that lead to one point, or to opposite ones, then disagree.
  [[nodiscard]] std::optional<Points> weighed(const Points& points, std::size_t variable, int weight) const {
    const int half = trial_.grid / 2;
    Points next{};
    for (unsigned left = points.reached; left != 0; left &= left - 1) {
      const int point = std::countr_zero(left);
      for (const bool value : {false, true}) {
        const int moved = (point + (value ? weight : 0)) & (2 * half - 1);
        const auto place = static_cast<std::size_t>(moved & (half - 1));
        const Truth rest =
            cofactor(points.rest[static_cast<std::size_t>(point)], variable, value) ^ (moved < half ? 0 : ~Truth{0});
        if ((next.reached >> place & 1U) != 0 && next.rest[place] != rest) return std::nullopt;
        next.rest[place] = rest;
        next.reached |= 1U << place;
      }
    }
    return next;
  }

  /// Tries weights for the open variables from number `done` on. Each solution lowers the bound, so the last is best.
  void descend(const Points& points, std::size_t done, int squares) {
    if (done == open_count_) {
      best_ = trial_;
      for (std::size_t point = 0; point < points.rest.size(); ++point)
        best_.ones |= static_cast<std::uint16_t>((points.rest[point] & 1U) << point);
      bound_ = squares - 1;
      return;
    }
    // 1, -1, 2, -2 and so on, but by symmetry the first variable may need no negative weight.
    const auto after = [&](int weight) {
      if (done == 0 && is_symmetric_) return weight + 1;
      return weight > 0 ? -weight : 1 - weight;
    };
    const auto later = static_cast<int>(open_count_ - done - 1);  // each of which will add at least 1
    for (int weight = 1; 2 * weight < trial_.grid && squares + weight * weight + later <= bound_;
         weight = after(weight)) {
      if (steps_left_-- <= 0) return;
      trial_.of[open_[done]] = static_cast<std::int8_t>(weight);
      if (const auto next = weighed(points, open_[done], weight)) descend(*next, done + 1, squares + weight * weight);
    }
  }

  GridLimits limits_;
  std::unordered_map<Truth, Weights> singles_;
  /// By the number of variables, which their truth does not tell if the two are equal.
  std::array<std::unordered_map<Truth, Weights>, most_variables> pairs_;
  std::int64_t steps_left_in_all_ = steps_in_all;

  // Of the current search.
  std::array<std::size_t, most_variables> open_{};  ///< the variables that are not linear
  std::size_t open_count_ = 0;
  bool is_symmetric_ = false;  ///< whether negating all weights gives weights again
  Weights trial_;
  Weights best_;
  double bound_ = 0;  ///< on the sum of the squares
  std::int64_t steps_left_ = 0;
};

}  // namespace tfhepp2::detail
