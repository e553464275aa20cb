#pragma once

// Reads the bits of an integer x exactly, from its *rungs*: LWE samples with the phases x / 2^(k + 1) modulo 1.
//
// Rung k is in the upper half of the turn just if bit k is set. But it may lie next to the border. Once a lower bit j
// is known and taken off, x keeps away from all multiples of 2^(j + 1): the values on either side are 2^j + 1 apart.
// That leaves a margin of over 2^(j - k - 2) turns. So only every fourth bit need be read on the way to a high one.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/scheme/linear.hpp"

namespace tfhepp2::detail {

/// Forgets the range of a wire, which may have wrapped.
inline Wire anywhere(const Wire& wire) { return wire.terms.empty() ? wire : wire.wrapping(0, turn / ordinary_unit); }

/// The error of a rung, in turns.
struct RungError {
  double deviation = 0;
  double bias = 0;  ///< a bound on the part that is not random
};

/// The steps between the two halves of a rung, once the bit at a place is known. Before any is, that place is -1.
constexpr std::int64_t rung_gap(int known) { return known < 0 ? 1 : (std::int64_t{1} << known) + 1; }

/// Bit j stands at 2^(j - k - 1) of a turn in rung k, and an ordinary block at 2^-5.
constexpr int known_weight(int place, int known) { return known < 0 ? 0 : 16 >> (place - known); }

/// Whether a rung is misread no more often than the set fails. Its offset is rounded to a `Phase`.
inline bool can_read(const Model& model, const RungError& error, int place, int known) {
  if (place - known > (known < 0 ? 5 : 4)) return false;
  const double deviation = error.deviation + known_weight(place, known) * std::sqrt(model.rotation);
  return model.deviations() * std::sqrt(square(deviation) + model.switches) + error.bias + 0.5 / turn <=
         std::ldexp(static_cast<double>(rung_gap(known)), -place - 2);
}

/// The caller sees to it that each bit can be read after the one below.
class BitReader {
 public:
  struct Rungs {
    LinearRange range;  ///< of x
    FunctionRef<Wire(int)> wire;
    FunctionRef<RungError(int)> error;
  };

  /// A bit that is read already, as an ordinary block.
  struct Known {
    Wire bit = {};
    int place = -1;
  };

  /// If it `is_apart`, each of its rotations has noise of its own.
  BitReader(Graph& graph, const Rungs& rungs, bool is_apart = false)
      : graph_(&graph), rungs_(rungs), is_apart_(is_apart) {}

  /// Bit `place` of x - origin, which `known` is then. It lies above the one that is known.
  TFHEPP2_RARE Wire bit(std::int64_t origin, int place, Known& known) const {
    approach(origin, place, place - 1, known);
    known = {read(origin, place, known, 1), place};
    return known.bit;
  }

  /// A digit, as a wire from 0 to 3 and what its values stand for.
  struct Digit {
    Wire code;
    std::array<int, 4> values;
  };

  /// Bits `place` and `place + 1`. A quarter turn further on, the upper bit's rung tells the XOR of both.
  TFHEPP2_RARE Digit digit(std::int64_t origin, int place, Known& known) const {
    approach(origin, place + 1, place - 1, known);
    if (!fits(place + 1, known)) {
      const Wire low = bit(origin, place, known);
      return {low + 2 * bit(origin, place + 1, known), {0, 1, 2, 3}};
    }
    known = {read(origin, place + 1, known, 2), place + 1};
    return {known.bit + 2 * next_output(known.bit), {0, 3, 1, 2}};
  }

  /// `unit` if x is at least `bound`, which lies in (low, high], and otherwise zero. With 2^k steps on either side of
  /// the bound, that is bit k of x - (bound - 2^k).
  [[nodiscard]] TFHEPP2_RARE Wire at_least(std::int64_t bound, Phase unit) const {
    const int top = top_place(bound, {});
    return finish(bound - (std::int64_t{1} << top), top, {}, unit);
  }

  /// For x - origin, of which bit e - 1 is known: `step` times 0 if it is negative, 2 if it is at least 2^e, and
  /// else 1.
  [[nodiscard]] TFHEPP2_RARE Wire side(std::int64_t origin, const Known& known, int step) const {
    const int e = known.place + 1;
    const std::array bounds{origin + (std::int64_t{1} << e), origin};
    const int top = std::max(top_place(bounds[0], known), top_place(bounds[1], known));
    const auto origin_of = [&](std::int64_t bound) { return bound - (std::int64_t{1} << top); };
    // Both comparisons start with one rotation, whose second output reads 2^e further on.
    std::array starts{known, known};
    if (const int place = furthest(top, known); place > e) {
      const Wire first = read(origin_of(bounds[0]), place, known, 1U << (place - e), place == top ? step : 1);
      starts = {Known{first, place}, Known{next_output(first), place}};
    }
    Wire sum;
    for (std::size_t i = 0; i < 2; ++i) {
      if (bounds[i] <= rungs_.range.low || bounds[i] > rungs_.range.high) {
        sum = sum + (bounds[i] <= rungs_.range.low ? step : 0);
      } else if (starts[i].place == top) {
        sum = sum + starts[i].bit;
      } else {
        sum = sum + finish(origin_of(bounds[i]), top, starts[i], step * ordinary_unit).wrapping(0, step);
      }
    }
    return sum;
  }

 private:
  [[nodiscard]] bool fits(int place, const Known& known) const {
    return can_read(graph_->model(), rungs_.error(place), place, known.place);
  }

  [[nodiscard]] int top_place(std::int64_t bound, const Known& known) const {
    const std::int64_t reach = std::max({rungs_.range.high - bound, bound - rungs_.range.low - 1, std::int64_t{0}});
    return std::max(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(reach))), known.place + 1);
  }

  /// The highest bit that can be read next, up to `last`.
  [[nodiscard]] int furthest(int last, const Known& known) const {
    int place = known.place + 1;
    while (place < last && fits(place + 1, known)) ++place;
    return place;
  }

  /// Reads bits up to `last`, until that at `place` can be read.
  void approach(std::int64_t origin, int place, int last, Known& known) const {
    while (known.place < last && !fits(place, known)) {
      const int next = furthest(last, known);
      known = {read(origin, next, known, 1), next};
    }
  }

  [[nodiscard]] Wire finish(std::int64_t origin, int top, Known known, Phase unit) const {
    approach(origin, top, top - 1, known);
    return Wire::anywhere(rotate(origin, top, known, 1, unit));
  }

  /// The first output, as an ordinary block that is 0 or `high`.
  [[nodiscard]] Wire read(std::int64_t origin, int place, const Known& known, std::uint32_t outputs,
                          int high = 1) const {
    return Wire::of(rotate(origin, place, known, outputs, high * ordinary_unit), 0, high, ordinary_unit);
  }

  static Wire next_output(Wire output) {
    ++output.terms[0].source;
    return output;
  }

  /// Output j is `unit` times that bit of x - origin + j 2^place / outputs. Returns the first source.
  [[nodiscard]] std::uint32_t rotate(std::int64_t origin, int place, const Known& known, std::uint32_t outputs,
                                     Phase unit) const {
    Wire phase = anywhere(rungs_.wire(place) - known_weight(place, known.place) * known.bit);
    phase.offset += phase_of(static_cast<std::uint64_t>(rung_gap(known.place) - 2 * origin) << (62 - place));
    const SharedTable halves = share({.entries = {-unit / 2}, .outputs = outputs, .bias = unit / 2});
    const Node node{
        .table = graph_->number(halves), .log2_failure = graph_->model().log2_failure, .is_apart = is_apart_};
    return graph_->add(node, {&phase, 1});
  }

  Graph* graph_;
  Rungs rungs_;
  bool is_apart_;
};

}  // namespace tfhepp2::detail
