#pragma once

// Writes functions of small numbers as tables on blocks of 2 message and 2 carry bits. It accepts no table that would
// be misread more often than the set allows.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/graph.hpp"
#include "tfhepp2/graph/passes/fold_constants.hpp"

namespace tfhepp2::detail {

/// A table was asked for beyond the set's range or noise. With clean operands, that is a fault of the library's.
struct Unreadable : Error {
  Unreadable() : Error("a fault in tfhepp2: an operation asked for a bootstrap beyond its set's range or noise") {}
};

/// The decisions that are made by trying them; see passes/choose_lowering.hpp.
enum class Knob : std::uint8_t {
  diagrams,    ///< whether selectors and CMUXes do the work of tables
  mapped,      ///< whether the mapper of netlists covers some gates
  residues,    ///< whether a remainder comes from a sum of the digits
  moves,       ///< whether blocks are moved through test vectors
  shallow,     ///< whether bootstraps are spent on having fewer layers
  extract,     ///< whether a tall column of a sum is made wide, for Head Start
  wide_terms,  ///< whether the terms of a sum are written as wide blocks
  window,      ///< the bits in a window of Smoothie
  doubling     ///< how Smoothie doubles a number
};
inline constexpr std::size_t knob_count = 9;

struct KnobState {
  int value = -1;  ///< until someone asks
  int count = 0;
};
using Knobs = std::array<KnobState, knob_count>;

class Builder {
 public:
  using Function = FunctionRef<int(int)>;

  /// It throws `Unreadable` once it has written more rotations than its `patience`.
  explicit Builder(Graph& graph, std::size_t threads = 1, const Knobs& knobs = {}, std::size_t patience = SIZE_MAX)
      : graph_(&graph), threads_(threads), knobs_(knobs), patience_(patience) {}

  [[nodiscard]] Graph& graph() const { return *graph_; }
  [[nodiscard]] const Model& model() const { return graph_->model(); }
  [[nodiscard]] const Knobs& knobs() const { return knobs_; }
  [[nodiscard]] double noise(const Wire& wire) const { return graph_->noise(wire); }

  /// One of `count` alternatives, which is `preferred` in the first attempt.
  int choose(Knob knob, int count, int preferred) {
    KnobState& state = knobs_[static_cast<std::size_t>(knob)];
    if (state.value < 0) state.value = preferred;
    state.count = std::max(state.count, count);
    return std::min(state.value, count - 1);
  }

  /// Whether to spend bootstraps on having fewer layers.
  bool shallow() { return threads_ > 1 && choose(Knob::shallow, 2, 0) == 1; }

  /// Whether to write a decision diagram; see diagram.hpp.
  bool diagrams() { return model().has_diagrams && choose(Knob::diagrams, 2, 1) == 1; }

  /// Whether to move blocks through test vectors; see moves.hpp.
  bool moves() { return model().moves && choose(Knob::moves, 2, 1) == 1; }

  /// Whether one bootstrap can apply any table to a wire.
  [[nodiscard]] bool readable(const Wire& wire) const { return factor(wire, half_turn) > 0; }
  [[nodiscard]] bool is_clean(const Wire& wire) const { return graph_->is_clean(wire); }

  /// `function` of a wire's value. A wire may have up to 32 values if f(x) + f(x + 16) is the same for all.
  [[gnu::noinline]] Wire lookup(const Wire& in, Function function, Phase unit = ordinary_unit) {
    const Values values(in, function);
    if (auto free = fold(*graph_, in, values.all(), unit)) return std::move(*free);
    return bootstrap(in, {&values, 1}, unit)[0];
  }

  /// Two functions, in one rotation if the wire has at most 8 values.
  [[gnu::noinline]] std::array<Wire, 2> lookups(const Wire& in, Function first, Function second,
                                                Phase unit = ordinary_unit) {
    const std::array values{Values(in, first), Values(in, second)};
    const bool needed = !fold(*graph_, in, values[0].all(), unit) && !fold(*graph_, in, values[1].all(), unit);
    if (!needed || factor(in, half_turn / 2) == 0) return {lookup(in, first, unit), lookup(in, second, unit)};
    return bootstrap(in, values, unit);
  }

  /// One wire that has the values of two.
  [[gnu::noinline]] static Wire joined(const Wire& upper, const Wire& lower) {
    return (lower.degree() + 1) * (upper + -upper.low) + (lower + -lower.low);
  }

  /// A function of two wires that have at most 16 pairs of values.
  [[gnu::noinline]] Wire lookup(const Wire& a, const Wire& b, FunctionRef<int(int, int)> function,
                                Phase unit = ordinary_unit) {
    const bool swap = noise(joined(b, a)) < noise(joined(a, b));
    const Wire& upper = swap ? b : a;
    const Wire& lower = swap ? a : b;
    Wire both = joined(upper, lower);
    if (!readable(both)) both = joined(clean(upper), clean(lower));
    const auto split = [&](int value) {
      const int x = value / (lower.degree() + 1) + upper.low;
      const int y = value % (lower.degree() + 1) + lower.low;
      return swap ? function(y, x) : function(x, y);
    };
    return lookup(both, split, unit);
  }

  /// The same value with at most the noise of one bootstrap.
  [[gnu::noinline]] Wire clean(const Wire& wire) {
    if (wire.is_constant()) return Wire::constant(wire.low);
    return is_clean(wire) ? wire : lookup(wire, [](int value) { return value; });
  }

  /// Whether an ordinary block is four times a wide one.
  [[nodiscard]] static bool is_wide_inside(const Wire& wire) {
    return !wire.is_constant() &&
           std::all_of(wire.terms.begin(), wire.terms.end(), [](const Term& term) { return term.weight % 4 == 0; });
  }

  /// The same value as a wide block, with at most the noise of one bootstrap.
  [[gnu::noinline]] Wire widened(const Wire& wire) {
    Wire wide = wire;
    wide.unit = wide_unit;
    wide.offset /= 4;
    for (Term& term : wide.terms) term.weight /= 4;
    return is_wide_inside(wire) && is_clean(wide) ? wide : lookup(wire, [](int value) { return value; }, wide_unit);
  }

  /// The same value with noise that is independent of the wire's, even if that is clean.
  Wire refresh(const Wire& wire, Phase unit) {
    if (wire.is_constant()) return Wire::constant(wire.low);
    const Values values(wire, [](int value) { return value; });
    return bootstrap(wire, {&values, 1}, unit)[0];
  }

  /// A rotation of any test vector by the phase of `in`, unchecked. The result is its first output.
  Wire rotate(const Wire& in, TableData table, int low, int high) {
    spend();
    Wire result = graph_->apply(share(std::move(table)), in, low, high);
    result.depth = in.depth + 1;
    return result;
  }

  /// An unchecked rotation of a multi-value table by a block of at most 16 values. Returns the first source.
  std::uint32_t multi_value(const Wire& in, const SharedTable& table) {
    spend();
    return graph_->add(
        {.kind = Kind::multi_value, .table = graph_->number(table), .log2_failure = model().log2_failure}, {&in, 1});
  }

 private:
  void spend() {
    if (patience_-- == 0) throw Unreadable();
  }

  /// A function on each value of a wire.
  class Values {
   public:
    Values(const Wire& in, Function function) : count_(static_cast<std::size_t>(in.degree() + 1)) {
      if (count_ > values_.size()) throw Unreadable();
      for (std::size_t i = 0; i < count_; ++i) values_[i] = function(in.low + static_cast<int>(i));
    }
    [[nodiscard]] std::span<const int> all() const { return {values_.data(), count_}; }

   private:
    std::array<int, 64> values_{};  ///< as many as a wide block has
    std::size_t count_;
  };

  [[nodiscard, gnu::noinline]] int factor(const Wire& in, Phase room) const {
    return model().factor(noise(in), in.degree() + 1, in.unit, room);
  }

  /// Past half a turn a test vector gives the negatives. So a function of 17 to 32 values is stored less its mean,
  /// which must be that of f(x) and f(x + 16) for every x. Returns that mean.
  static Phase wrapping_mean(const Wire& in, std::span<const int> values, Phase unit) {
    if (in.unit != ordinary_unit || values.size() > 32) throw Unreadable();
    const Phase mean = (values[0] + values[16]) * unit / 2;
    for (std::size_t i = 16; i < values.size(); ++i) {
      if ((values[i] + values[i - 16]) * unit != 2 * mean) throw Unreadable();
    }
    return mean;
  }

  /// One rotation for one or two functions, which share the half turn of its test vector.
  [[gnu::noinline]] std::array<Wire, 2> bootstrap(const Wire& in, std::span<const Values> functions, Phase unit) {
    const auto outputs = static_cast<int>(functions.size());
    const bool wraps = (in.degree() + 1) * in.unit > half_turn;
    const int scale = factor(wraps ? in.within(in.low, in.low + 15) : in, half_turn / outputs);
    if (scale == 0) throw Unreadable();
    const Phase mean = wraps ? wrapping_mean(in, functions[0].all(), unit) : 0;

    const Phase box = scale * in.unit;
    TableData table{.outputs = static_cast<std::uint32_t>(outputs), .shift = box / 2, .bias = mean};
    table.used = std::min(box * (in.degree() + 1), half_turn);
    // The entries cover the half turn evenly, so each is as wide as the largest power of two that divides a box.
    const int copies = scale >> std::countr_zero(static_cast<unsigned>(scale));
    const auto each = static_cast<std::size_t>(half_turn / outputs / (box / copies));
    table.entries.reserve(each * functions.size());
    for (const Values& function : functions) {
      const std::size_t end = table.entries.size() + each;
      for (const int value : function.all()) {
        for (int i = 0; i < copies && table.entries.size() < end; ++i) table.entries.push_back(value * unit - mean);
      }
      while (table.entries.size() < end) table.entries.push_back(table.entries.back());
    }
    std::array<Wire, 2> results{rotate(scale * (in + -in.low), std::move(table), 0, 0)};
    for (std::size_t i = 0; i < functions.size(); ++i) {
      const auto [least, most] = std::minmax_element(functions[i].all().begin(), functions[i].all().end());
      results[i] = results[0].wrapping(*least, *most);
      results[i].terms[0].source += static_cast<std::uint32_t>(i);
      results[i].unit = unit;
    }
    return results;
  }

  Graph* graph_;
  std::size_t threads_;
  Knobs knobs_;
  std::size_t patience_;
};

}  // namespace tfhepp2::detail
