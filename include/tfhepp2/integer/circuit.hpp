#pragma once

// A circuit of bootstraps on blocks of 2 message and 2 carry bits, as clear data. Every integer operation is first
// written down as one. Its cost is then known without running it, and it runs as whole layers of bootstraps.
//
// Phases are counted in cells, 256 to the turn. An ordinary block has 8 cells to the unit, and a wide one 2.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/math.hpp"

namespace tfhepp2::detail {

inline constexpr int ordinary_unit = 8;
inline constexpr int wide_unit = 2;
inline constexpr int half_turn = 128;

constexpr int floor_divide(int a, int b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int floor_modulo(int a, int b) { return a - b * floor_divide(a, b); }

/// A linear combination of a circuit's sources, whose value lies in [low, high].
struct Wire {
  struct Term {
    std::uint32_t source;
    int weight;
  };

  std::vector<Term> terms;  ///< by rising source
  int cells = 0;            ///< the constant
  int low = 0;
  int high = 0;
  int unit = ordinary_unit;
  unsigned depth = 0;  ///< the layers of bootstraps before it

  static Wire constant(int value) { return {{}, value * ordinary_unit, value, value}; }

  [[nodiscard]] bool is_constant() const { return low == high; }
  [[nodiscard]] int degree() const { return high - low; }

  /// With what the caller knows of the value and interval arithmetic does not.
  [[nodiscard]] Wire within(int least, int most) const {
    Wire result = *this;
    result.low = std::max(low, least);
    result.high = std::min(high, most);
    return result;
  }

  friend Wire operator+(Wire a, int value) {
    a.cells += value * a.unit;
    a.low += value;
    a.high += value;
    return a;
  }

  friend Wire operator*(int factor, Wire a) {
    if (factor == 0) a.terms.clear();
    for (Term& term : a.terms) term.weight *= factor;
    a.cells *= factor;
    std::tie(a.low, a.high) =
        std::pair{std::min(factor * a.low, factor * a.high), std::max(factor * a.low, factor * a.high)};
    return a;
  }

  /// The operands have one unit, unless `b` is a constant.
  friend Wire operator+(const Wire& a, const Wire& b) {
    if (b.is_constant()) return a + b.low;
    if (a.is_constant()) return b + a.low;
    Wire sum{a.terms, a.cells + b.cells, a.low + b.low, a.high + b.high, a.unit, std::max(a.depth, b.depth)};
    for (const Term& term : b.terms) {
      auto place =
          std::find_if(sum.terms.begin(), sum.terms.end(), [&](const Term& own) { return own.source >= term.source; });
      if (place == sum.terms.end() || place->source != term.source) place = sum.terms.insert(place, {term.source, 0});
      place->weight += term.weight;
      if (place->weight == 0) sum.terms.erase(place);
    }
    return sum;
  }

  friend Wire operator-(const Wire& a, const Wire& b) { return a + -1 * b; }
};

/// What a circuit needs to know of the parameter set and the evaluator.
struct CircuitModel {
  double rotation = 0;  ///< the variance of a bootstrap's output
  double switches = 0;  ///< what the key switch and the modulus switch add
  double allowed = 0;   ///< the variance at which an ordinary block is misread at the set's failure rate
  double shared = 0;    ///< the part of their variance that two bootstraps of one input may have in common
  std::size_t threads = 1;
  bool smoothie = true;
  bool head_start = true;

  /// The variance that a rotation sees, for noise of so many bootstraps' variance, scaled by `factor`.
  [[nodiscard]] double variance(double noise, int factor) const {
    return factor * factor * noise * rotation + switches;
  }

  /// How many cells such a phase may stray before that is as rare as a failure of the set.
  [[nodiscard]] double reach(double noise, int factor) const {
    return ordinary_unit / 2.0 * std::sqrt(variance(noise, factor) / allowed) * (1 - 1e-9);
  }

  /// The least factor by which so many values can be told apart within `room` cells, or 0 if there is none.
  [[nodiscard]] int factor(double noise, int values, int unit, int room) const {
    for (int factor = 1; factor * unit * values <= room; ++factor) {
      if (2 * reach(noise, factor) <= factor * unit) return factor;
    }
    return 0;
  }
};

/// The decisions that `plan` makes by trying them.
enum class Knob : std::uint8_t { shallow, extract, wide_terms, window, doubling };

struct Choice {
  int value = -1;  ///< until someone asks
  int count = 0;
};
using Choices = std::array<Choice, 5>;

class Circuit {
 public:
  /// A test vector: the output phase for each cell of half a turn.
  using Cells = std::array<std::int16_t, half_turn>;
  static constexpr std::uint32_t no_node = UINT32_MAX;

  /// One rotation. Its outputs are the sources from `first_source` on, and lie `half_turn / outputs` cells apart.
  struct Node {
    Wire input;
    std::uint32_t table;
    std::uint32_t first_source;
    std::uint32_t outputs;
  };

  struct Source {
    std::uint32_t node;
    std::uint32_t slot;  ///< which input, where there is no node
    double norm;
  };

  Circuit(const CircuitModel& model, const Choices& choices) : model_(model), choices_(choices) {}

  [[nodiscard]] const CircuitModel& model() const { return model_; }
  [[nodiscard]] const Choices& choices() const { return choices_; }
  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Source> sources() const { return sources_; }
  [[nodiscard]] const Cells& table(const Node& node) const { return tables_[node.table]; }
  [[nodiscard]] std::span<const Wire> outputs() const { return outputs_; }

  /// One of `count` alternatives, which is `preferred` in the first attempt.
  int choose(Knob knob, int count, int preferred) {
    Choice& choice = choices_[static_cast<std::size_t>(knob)];
    if (choice.value < 0) choice.value = preferred;
    choice.count = std::max(choice.count, count);
    return std::min(choice.value, count - 1);
  }

  /// Whether to spend bootstraps on having fewer layers.
  bool shallow() { return model_.threads > 1 && choose(Knob::shallow, 2, 0) == 1; }

  Wire input(std::size_t slot, int largest, double norm) {
    sources_.push_back({no_node, static_cast<std::uint32_t>(slot), norm});
    return {{{static_cast<std::uint32_t>(sources_.size() - 1), 1}}, 0, 0, largest};
  }

  /// Adds an output, bootstrapped if its deviation is above `norm`.
  void output(const Wire& wire, double norm = 1) { outputs_.push_back(clean(wire, norm)); }

  /// The variance of a wire, in bootstraps. Inputs may be copies of each other, and so their deviations add, as do
  /// those of one rotation's outputs. Different rotations are independent but for `CircuitModel::shared`.
  [[nodiscard]] double noise(const Wire& wire) const {
    double inputs = 0;
    double sum = 0;
    double squares = 0;
    double own = 0;
    std::uint32_t node = no_node;
    for (const Wire::Term& term : wire.terms) {
      const Source& source = sources_[term.source];
      const double deviation = std::abs(term.weight) * source.norm;
      if (source.node == no_node) {
        inputs += deviation;
        continue;
      }
      if (std::exchange(node, source.node) != source.node) squares += square(std::exchange(own, 0));
      own += deviation;
      sum += deviation;
    }
    squares += square(own);
    return square(inputs) + squares + model_.shared * (square(sum) - squares);
  }

  /// Whether one bootstrap can apply any table to a wire.
  [[nodiscard]] bool readable(const Wire& wire) const { return factor(wire, half_turn) > 0; }

  /// `function` of a wire's value. Constant functions, and x or -x plus a constant on a clean wire, take no bootstrap.
  /// A wire may have up to 32 values if f(x) + f(x + 16) is the same for all.
  template <class Function>
  Wire lookup(const Wire& in, const Function& function, int unit = ordinary_unit) {
    const std::array values{tabulate(in, function)};
    if (const auto free = without_bootstrap(in, values[0], unit)) return *free;
    return bootstrap(in, values, unit)[0];
  }

  /// Two functions, in one rotation if the wire has at most 8 values.
  template <class F, class G>
  std::array<Wire, 2> lookups(const Wire& in, const F& first, const G& second) {
    const std::array values{tabulate(in, first), tabulate(in, second)};
    const bool needed =
        !without_bootstrap(in, values[0], ordinary_unit) && !without_bootstrap(in, values[1], ordinary_unit);
    if (!needed || factor(in, half_turn / 2) == 0) return {lookup(in, first), lookup(in, second)};
    return bootstrap(in, values, ordinary_unit);
  }

  /// A function of two wires that have at most 16 pairs of values.
  template <class Function>
  Wire lookup(const Wire& a, const Wire& b, const Function& function, int unit = ordinary_unit) {
    const auto joined = [](const Wire& upper, const Wire& lower) {
      return (lower.degree() + 1) * (upper + -upper.low) + (lower + -lower.low);
    };
    const bool swap = noise(joined(b, a)) < noise(joined(a, b));
    const Wire& upper = swap ? b : a;
    const Wire& lower = swap ? a : b;
    const Wire both = readable(joined(upper, lower)) ? joined(upper, lower) : joined(clean(upper), clean(lower));
    const auto split = [&](int value) {
      const int x = value / (lower.degree() + 1) + upper.low;
      const int y = value % (lower.degree() + 1) + lower.low;
      return swap ? function(y, x) : function(x, y);
    };
    return lookup(both, split, unit);
  }

  Wire clean(const Wire& wire, double norm = 1) {
    if (wire.is_constant()) return Wire::constant(wire.low);
    return noise(wire) <= square(norm) + 1e-9 ? wire : lookup(wire, [](int value) { return value; });
  }

  /// A rotation of any test vector by the phase of `in`. Its outputs have neither a constant nor a range yet.
  template <std::size_t Outputs>
  std::array<Wire, Outputs> rotate(Wire in, const Cells& cells) {
    const auto [known, fresh] = table_numbers_.try_emplace(cells, static_cast<std::uint32_t>(tables_.size()));
    if (fresh) tables_.push_back(cells);
    std::array<Wire, Outputs> results;
    for (Wire& result : results) {
      result.terms = {{static_cast<std::uint32_t>(sources_.size()), 1}};
      result.depth = in.depth + 1;
      sources_.push_back({static_cast<std::uint32_t>(nodes_.size()), 0, 1});
    }
    nodes_.push_back({std::move(in), known->second, results[0].terms[0].source, Outputs});
    return results;
  }

 private:
  template <class Function>
  static std::vector<int> tabulate(const Wire& in, const Function& function) {
    std::vector<int> values(static_cast<std::size_t>(in.degree() + 1));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<int>(function(in.low + static_cast<int>(i)));
    return values;
  }

  [[nodiscard]] int factor(const Wire& in, int room) const {
    return model_.factor(noise(in), in.degree() + 1, in.unit, room);
  }

  [[nodiscard]] std::optional<Wire> without_bootstrap(const Wire& in, const std::vector<int>& values, int unit) const {
    const int slope = values.size() > 1 ? values[1] - values[0] : 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i] - values[i - 1] != slope) return std::nullopt;
    }
    if (slope == 0) return Wire::constant(values[0]);
    if (std::abs(slope) > 1 || unit != in.unit || noise(in) > 1 + 1e-9) return std::nullopt;
    return slope * (in + -in.low) + values[0];
  }

  template <std::size_t Outputs>
  std::array<Wire, Outputs> bootstrap(const Wire& in, const std::array<std::vector<int>, Outputs>& values, int unit) {
    constexpr int room = half_turn / Outputs;
    const bool wraps = (in.degree() + 1) * in.unit > half_turn;
    const int scale = factor(wraps ? in.within(in.low, in.low + 15) : in, room);
    // Past half a turn the output is negated, so such a table is stored less its mean.
    const int mean = wraps ? (values[0][0] + values[0][16]) * unit / 2 : 0;
    bool sound = scale > 0 && (!wraps || (in.unit == ordinary_unit && in.degree() < 32));
    for (std::size_t i = 16; sound && wraps && i < values[0].size(); ++i)
      sound = (values[0][i] + values[0][i - 16]) * unit == 2 * mean;
    if (!sound)
      throw Error("a fault in tfhepp2: an integer circuit asked for a bootstrap beyond its set's range or noise");

    const int box = scale * in.unit;
    Cells cells{};
    for (int cell = 0; cell < half_turn; ++cell) {
      const auto& own = values[static_cast<std::size_t>(cell / room)];
      cells[static_cast<std::size_t>(cell)] = static_cast<std::int16_t>(
          own[static_cast<std::size_t>(std::min(cell % room / box, in.degree()))] * unit - mean);
    }
    Wire phase = scale * (in + -in.low);
    phase.cells += box / 2;
    auto results = rotate<Outputs>(std::move(phase), cells);
    for (std::size_t i = 0; i < Outputs; ++i) {
      results[i].cells = mean;
      results[i].unit = unit;
      results[i].low = *std::min_element(values[i].begin(), values[i].end());
      results[i].high = *std::max_element(values[i].begin(), values[i].end());
    }
    return results;
  }

  CircuitModel model_;
  Choices choices_;
  std::vector<Node> nodes_;
  std::vector<Source> sources_;
  std::vector<Wire> outputs_;
  std::vector<Cells> tables_;
  std::map<Cells, std::uint32_t> table_numbers_;
};

}  // namespace tfhepp2::detail
