#pragma once

// The definitions of linear_reading.hpp, which is included first.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "tfhepp2/base/words.hpp"
#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/integer_recording.hpp"
#include "tfhepp2/linear/linear_wires.inl"
#include "tfhepp2/scheme/phases.hpp"

namespace tfhepp2::detail {

/// An operation that reads a `LinearValue` by rotations, while it writes its nodes.
class LinearRecording : public Recording {
 public:
  explicit LinearRecording(const LinearValue& x) : Recording(x.rotated), x_(&x) {}

  [[nodiscard]] const Model& model() const { return graph().model(); }

  /// `factor` times the phase less a point, as an input of the graph. The secrets of a simulated key are zero, so the
  /// body says all.
  [[nodiscard]] TFHEPP2_RARE Wire scaled(std::uint64_t factor, std::uint64_t origin) const {
    Value words(0);
    const SampleRef sample =
        words.blocks.push_back({backend().make_sample(Sort::block), turn / ordinary_unit, unrated}).sample;
    const std::uint64_t offset = factor * (x_->offset - origin);
    if (backend().simulated()) {
      sample->clear = nearest_phase(offset + (x_->words ? factor * x_->words->back() : 0), 1);
    } else {
      const std::span out(reinterpret_cast<std::uint64_t*>(sample->bytes.data()), sample->bytes.size() / sizeof offset);
      std::fill(out.begin(), out.end(), 0);
      if (x_->words) add_scaled<std::uint64_t>(out, x_->words->data(), factor);
      out.back() += offset;
    }
    // The noise of a rotation bounds the factor of a wire, so that fits in a weight.
    const Wire rotated = read(x_->rotated)[0];
    return anywhere(program().read(words)[0] + (rotated.is_constant() ? rotated : static_cast<int>(factor) * rotated));
  }

  /// A table whose entries cover half a turn from this phase on.
  [[nodiscard]] Wire rotate(const Wire& in, LeanVector<Phase> entries, Phase first, Phase bias = 0) const {
    return anywhere(graph().apply(share({.entries = std::move(entries), .shift = -first, .bias = bias}), in, 0, 1));
  }

  /// A table on the value, with the entries of a `Reading`.
  [[nodiscard]] TFHEPP2_RARE Wire look_up(const Reading& reading, LeanVector<Phase> entries) const {
    const std::uint64_t middle = linear_point(reading.range.low + reading.range.high, x_->bounds.bits + 1);
    return rotate(scaled(reading.factor, middle), std::move(entries), -turn / 4);
  }

 private:
  DefaultFloatingPoint environment_;
  const LinearValue* x_;
};

/// How far the switches before a rotation may move a phase, in turns. The ring's own steps are half an entry off.
inline double switch_reach(const Model& model) {
  return model.deviations() * std::sqrt(model.switches) + 0.25 / static_cast<double>(model.degree);
}

TFHEPP2_RARE TFHEPP2_COMPILED Reading::Reading(const Model& model, const LinearBounds& bounds)
    : range(bounds.range), entries(std::min<std::size_t>(model.degree, 1024)) {
  // The range with its noise on both sides, times the factor, and the reach of the switches must fit in half a turn.
  const double width = turns_of(static_cast<double>(std::max<std::int64_t>(range.high - range.low, 1)), bounds.bits);
  const double most = (0.5 - 2 * switch_reach(model)) / (width + 2 * model.deviations() * bounds.deviation);
  if (most < 1) throw RangeError("this Linear is too noisy for a table");
  factor = static_cast<std::uint64_t>(most);
  scale = turns_of(static_cast<double>(factor), bounds.bits);
  const double half_entry = 0.25 / static_cast<double>(entries);
  error = std::floor(
      (switch_reach(model) + static_cast<double>(factor) * model.deviations() * bounds.deviation + half_entry) / scale +
      0.5);
}

TFHEPP2_COMPILED std::int64_t Reading::value_at(std::size_t entry) const {
  const double turns = (static_cast<double>(entry) + 0.5) / (2 * static_cast<double>(entries)) - 0.25;
  return std::clamp<std::int64_t>(std::llround(static_cast<double>(range.low + range.high) / 2 + turns / scale),
                                  range.low, range.high);
}

inline std::int64_t table_value(LinearFunction function, std::int64_t argument) {
  const double value = function(argument);
  if (!is_finite(value) || std::abs(value) > 0x1p62)
    throw RangeError("an entry of a table on a Linear is not finite, or is far too large");
  return std::llround(value);
}

TFHEPP2_RARE inline LeanVector<std::int64_t> table_values(const Reading& reading, LinearFunction function) {
  LeanVector<std::int64_t> values;
  for (std::size_t entry = 0; entry < reading.entries; ++entry)
    values.push_back(table_value(function, reading.value_at(entry)));
  return values;
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearValue approximate_table(const LinearValue& x, LinearFunction function,
                                                            unsigned bits) {
  const DefaultFloatingPoint environment;
  const Reading reading(backend_of(x.rotated).model, x.bounds);
  const LeanVector<std::int64_t> values = table_values(reading, function);
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  LinearValue result{.bounds = {bits, LinearRange::checked(*least, *most, bits), 0, entry_rounding(bits), true}};

  // The most that the function changes between the exact value and one that may be read in its place.
  const double strays = reading.error + x.bounds.misread;
  const double apart =
      strays == 0 ? 0 : std::ceil((strays + 0.5) * reading.scale * 2 * static_cast<double>(reading.entries));
  std::int64_t change = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = i + 1; j < values.size() && static_cast<double>(j - i) <= apart; ++j)
      change = std::max(change, std::abs(values[j] - values[i]));
  }
  result.bounds.misread += static_cast<double>(change);

  LeanVector<Phase> entries;
  for (const std::int64_t value : values) entries.push_back(nearest_phase(turns_of(static_cast<double>(value), bits)));
  const LinearRecording recording(x);
  return with_wire(std::move(result), recording, recording.look_up(reading, std::move(entries)));
}

/// The bits of an exact value, counted in its steps from an origin.
///
/// Scaling gives the *rung* x / 2^(k + 1) modulo 1, which is in the upper half of the torus just if bit k is set. But
/// it may lie next to the border. Once a lower bit j is known and taken off, the two halves are 2^j + 1 steps apart,
/// which leaves a margin of over 2^(j - k - 2) turns. The higher the rung, the less it scales the value's noise.
///
/// Bit k can always be read after bit k - 1. Rung 0 has a margin of 1/4, the value's noise reaches 0.499 / 2 there and
/// the switches at most 1/64, and the squares of those add up to less than that of 1/4. Rung 1 has the same margin and
/// half the noise. Later rungs have a margin of over 1/8 and at most 1/16 of noise. The bit that is taken off has 8
/// times a rotation's deviation, and so reaches at most 8/5 of the 1/64 that a block of 2-norm 5 may.
class BitReader {
 public:
  /// Throws `ApproximateError` unless the value is exact.
  explicit BitReader(const LinearValue& x) : recording_(x), bounds_(x.bounds) {
    if (bounds_.is_approximate)
      throw ApproximateError("this Linear is approximate, so only lookup_approximate can read it");
  }

  [[nodiscard]] const LinearRecording& recording() const { return recording_; }
  [[nodiscard]] std::int64_t low() const { return bounds_.range.low >> bounds_.step_bits; }
  [[nodiscard]] std::int64_t high() const { return bounds_.range.high >> bounds_.step_bits; }

  /// A bit that is read already, as an ordinary block.
  struct Known {
    Wire bit = {};
    int place = -1;  ///< at first there is none
  };

  /// Bit `place` of the value less `origin`, in which 1 stands at `unit`.
  [[nodiscard]] TFHEPP2_RARE Wire bit(std::int64_t origin, int place, const Known& known, Phase unit) const {
    const std::uint64_t centred = linear_point(2 * origin - gap(known.place), bits() + 1);
    const Wire rung = recording_.scaled(std::uint64_t{1} << (static_cast<int>(bits()) + 1 - place), centred);
    return recording_.rotate(anywhere(rung - weight(place, known.place) * known.bit), {-unit / 2}, 0, unit / 2);
  }

  /// `unit` if the value is at least `bound`, which lies in (low, high], and otherwise zero. With 2^k steps on either
  /// side of the bound, that is bit k of the value less (bound - 2^k).
  [[nodiscard]] TFHEPP2_RARE Wire at_least(std::int64_t bound, Phase unit) const {
    const auto reach = static_cast<std::uint64_t>(std::max(high() - bound, bound - low() - 1));
    const auto top = static_cast<int>(std::bit_width(reach));
    const std::int64_t origin = bound - (std::int64_t{1} << top);
    for (Known known;;) {
      int place = known.place + 1;
      while (place < top && fits(place + 1, known.place)) ++place;
      if (place == top) return bit(origin, top, known, unit);
      known = {bit(origin, place, known, ordinary_unit), place};
    }
  }

 private:
  [[nodiscard]] unsigned bits() const { return bounds_.bits - bounds_.step_bits; }

  /// The steps between the two halves of a rung.
  static std::int64_t gap(int known) { return known < 0 ? 1 : (std::int64_t{1} << known) + 1; }

  /// Bit j stands at 2^(j - k - 1) of a turn in rung k, and an ordinary block at 2^-5.
  static int weight(int place, int known) { return known < 0 ? 0 : 16 >> (place - known); }

  [[nodiscard]] bool fits(int place, int known) const {
    if (place - known > 4) return false;
    const Model& model = recording_.model();
    const double deviation = std::ldexp(bounds_.deviation, static_cast<int>(bits()) + 1 - place) +
                             weight(place, known) * std::sqrt(model.rotation);
    return model.deviations() * std::sqrt(square(deviation) + model.switches) <=
           std::ldexp(static_cast<double>(gap(known)), -place - 2);
  }

  LinearRecording recording_;
  LinearBounds bounds_;
};

/// A function on the whole range of a value.
struct StepFunction {
  struct Piece {
    std::int64_t start;  ///< in steps of the value
    std::int64_t value;
  };

  /// Throws `RangeError` past the limits.
  TFHEPP2_RARE StepFunction(const LinearBounds& bounds, LinearFunction function) {
    const std::int64_t low = bounds.range.low >> bounds.step_bits;
    const std::int64_t high = bounds.range.high >> bounds.step_bits;
    const auto refuse = [](const std::string& limit) {
      throw RangeError("an exact lookup on a Linear takes " + limit +
                       ": cast the value to an integer type first, or use lookup_approximate");
    };
    if (high - low >= most_table_values) refuse("a range of at most 2^24 numbers");
    for (std::int64_t steps = low; steps <= high; ++steps) {
      const std::int64_t value = table_value(function, steps << bounds.step_bits);
      if (!pieces.empty() && value == pieces.back().value) continue;
      if (pieces.size() > most_table_changes)
        refuse("a function that changes at most " + std::to_string(most_table_changes) + " times");
      range = pieces.empty() ? LinearRange{value, value}
                             : LinearRange{std::min(range.low, value), std::max(range.high, value)};
      pieces.push_back({steps, value});
    }
  }

  LeanVector<Piece> pieces;
  LinearRange range;  ///< of its values
};

/// The function less its first value, in which 1 stands at `unit` turns. `add(sum, change)` adds each change in turn. A
/// range that one rotation reads exactly is one change.
TFHEPP2_RARE inline Wire sum_of_changes(const BitReader& reader, const LinearBounds& bounds,
                                        const StepFunction& function, double unit,
                                        FunctionRef<Wire(const Wire&, const Wire&)> add) {
  const auto& pieces = function.pieces;
  const auto phase_of = [&](std::int64_t change) { return nearest_phase(static_cast<double>(change) * unit); };
  if (const Reading reading(reader.recording().model(), bounds); reading.error == 0 && pieces.size() > 1) {
    LeanVector<Phase> entries;
    for (std::size_t entry = 0, i = 0; entry < reading.entries; ++entry) {
      while (i + 1 < pieces.size() && pieces[i + 1].start << bounds.step_bits <= reading.value_at(entry)) ++i;
      entries.push_back(phase_of(pieces[i].value - pieces[0].value));
    }
    return add({}, reader.recording().look_up(reading, std::move(entries)));
  }
  Wire sum;
  for (std::size_t i = 1; i < pieces.size(); ++i)
    sum = add(sum, reader.at_least(pieces[i].start, phase_of(pieces[i].value - pieces[i - 1].value)));
  return sum;
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearValue linear_table(const LinearValue& x, LinearFunction function, unsigned bits) {
  const DefaultFloatingPoint environment;
  const StepFunction steps(x.bounds, function);
  // A change is halved, and must then still be a `Phase`.
  const double misread = steps.pieces.size() > 1 ? entry_rounding(bits + 1) : 0;
  LinearValue result{.offset = linear_point(steps.pieces[0].value, bits),
                     .bounds = {bits, LinearRange::checked(steps.range.low, steps.range.high, bits), 0, misread}};
  const BitReader reader(x);
  const Wire sum = sum_of_changes(reader, x.bounds, steps, turns_of(1, bits),
                                  [](const Wire& before, const Wire& change) { return anywhere(before + change); });
  return with_wire(std::move(result), reader.recording(), sum, "lookup_approximate");
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_block_table(const LinearValue& x, LinearFunction function, ValueType type) {
  const DefaultFloatingPoint environment;
  const StepFunction steps(x.bounds, function);
  const LinearRange allowed{0, type.largest(0)};
  const auto first = static_cast<int>(steps.pieces[0].value);
  const auto least = static_cast<int>(allowed.admit(steps.range.low));
  const auto most = static_cast<int>(allowed.admit(steps.range.high));
  const BitReader reader(x);
  Builder builder(reader.recording().graph());
  // Every partial sum is a value of the function. A table reads a 2-norm of 5, so one of at most 4 takes another term.
  const Wire sum = sum_of_changes(reader, x.bounds, steps, turns_of(1, 3), [&](const Wire& before, const Wire& change) {
    return ((builder.noise(before) > 16 ? builder.clean(before) : before) + change)
        .wrapping(least - first, most - first);
  });
  return reader.recording().finish(builder.clean(sum + first));
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_at_least(const LinearValue& x, std::int64_t steps) {
  const BitReader reader(x);
  if (steps <= reader.low() || steps > reader.high())
    return reader.recording().finish(Wire::constant(steps <= reader.low() ? 1 : 0));
  return reader.recording().finish(reader.at_least(steps, ordinary_unit).wrapping(0, 1));
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_to_blocks(const LinearValue& x, ValueType type) {
  const BitReader reader(x);
  const LinearRecording& recording = reader.recording();
  const unsigned first = x.bounds.step_bits;
  const auto needed = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(reader.high() - reader.low())));
  const unsigned end = std::min(first + needed, type.bits);
  Numeral rest{LeanVector<Wire>(std::max<std::size_t>(divide_up(end, 2), 1)), {std::max(end, 1U), false}};
  BitReader::Known known;
  for (unsigned place = first; place < end; ++place) {
    known = {reader.bit(reader.low(), known.place + 1, known, ordinary_unit).wrapping(0, 1), known.place + 1};
    rest.digits[place / 2] = rest.digits[place / 2] + (1 << place % 2) * known.bit;
  }
  Builder builder(recording.graph());
  const Numeral result = add(builder, rest, Numeral::constant(WideInteger::of(x.bounds.range.low)), type.shape(), 1);
  Handle value = recording.make(integer_wires(recording.graph(), result.digits, result.shape), true);
  recording.finish();
  return value;
}

}  // namespace tfhepp2::detail
