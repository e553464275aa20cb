#pragma once

// The definitions of linear_value.hpp, which is included first.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/words.hpp"
#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/integer_recording.hpp"
#include "tfhepp2/integer/selection.hpp"
#include "tfhepp2/scheme/phases.hpp"

namespace tfhepp2::detail {

/// A wire of a `LinearValue` may lie anywhere on the torus. Its bounds are kept beside it.
inline Wire anywhere(const Wire& wire) {
  Wire result = wire.terms.empty() ? Wire{} : wire.wrapping(0, turn / ordinary_unit);
  result.unit = ordinary_unit;
  return result;
}

inline double turns_of(double value, unsigned bits) { return std::ldexp(value, -static_cast<int>(bits) - 2); }
inline Phase nearest_phase(double turns) { return static_cast<Phase>(std::llround(turns * turn)); }
/// By how much rounding an entry to a `Phase` may change it, in units of a value of so many bits.
inline double entry_rounding(unsigned bits) {
  return bits + 2 > turn_bits ? std::ldexp(0.5, static_cast<int>(bits + 2 - turn_bits)) : 0;
}

TFHEPP2_COMPILED LinearValue linear_constant(const SharedRuntime& runtime, std::int64_t value, unsigned bits) {
  return {make_settled(runtime, 1, [](std::size_t) { return Block{}; }),
          nullptr,
          linear_point(value, bits),
          0,
          {bits, {value, value}}};
}

TFHEPP2_COMPILED LinearValue linear_sample(const SharedRuntime& runtime, std::span<const std::uint64_t> words,
                                           const LinearBounds& bounds) {
  return {linear_constant(runtime, 0, bounds.bits).rotated,
          std::make_shared<const std::vector<std::uint64_t>>(words.begin(), words.end()), 0, bounds.deviation, bounds};
}

TFHEPP2_RARE TFHEPP2_COMPILED void require_quiet(const LinearBounds& bounds, const Model& model) {
  constexpr double slack = 1e-4;  // so that a value from a file, which is at the limit, passes
  if (!bounds.must_be_exact && model.deviations() * bounds.deviation > most_linear_noise + slack)
    throw RangeError("the noise of this result could be as large as a whole Linear");
  if (!bounds.must_be_exact || bounds.error(model) == 0) return;
  // It is exact in b bits if its noise stays below half a unit, which is 2^-(b + 3) of a turn.
  const auto widest = static_cast<int>(std::ceil(-std::log2(model.deviations() * bounds.deviation))) - 4;
  throw RangeError("the noise of this result is too large for an exact Linear<" + std::to_string(bounds.bits) + ">" +
                   (widest >= 2 ? ": it is exact in at most " + std::to_string(widest) + " bits" : ""));
}

/// Gives a value its wire, whose noise the graph knows.
inline LinearValue with_wire(LinearValue x, const Recording& recording, const Wire& wire) {
  const Model& model = recording.graph().model();
  x.bounds.deviation = x.word_deviation + std::sqrt(recording.graph().noise(wire) * model.rotation);
  require_quiet(x.bounds, model);

  x.rotated = recording.finish(anywhere(wire));
  return x;
}

/// The words of the terms as one sample. Their deviations add, which bounds any correlation.
inline LinearValue sum_of_words(std::span<const LinearTerm> terms, std::int64_t constant) {
  const unsigned bits = terms[0].value->bounds.bits;
  LinearValue sum{terms[0].value->rotated, nullptr, linear_point(constant, bits), 0, {bits}};
  RangeSum range{constant, constant};
  std::vector<std::uint64_t> words;
  for (const auto& [x, weight] : terms) {
    range.add(x->bounds.range, weight);
    const double size = std::abs(static_cast<double>(weight));
    sum.word_deviation += size * x->word_deviation;
    sum.bounds.misread += size * x->bounds.misread;
    sum.bounds.must_be_exact = sum.bounds.must_be_exact && x->bounds.must_be_exact;
    sum.offset += static_cast<std::uint64_t>(weight) * x->offset;
    if (!x->words || weight == 0) continue;
    words.resize(x->words->size());
    add_scaled<std::uint64_t>(words, x->words->data(), static_cast<std::uint64_t>(weight));
  }
  sum.bounds.range = range.checked(bits);
  if (!words.empty()) sum.words = std::make_shared<const std::vector<std::uint64_t>>(std::move(words));
  return sum;
}

/// Gives such a sum the wires of its terms.
inline LinearValue add_wires(LinearValue sum, const Recording& recording, std::span<const LinearTerm> terms) {
  LeanVector<std::pair<std::uint32_t, Int128>> all;
  for (const auto& [x, weight] : terms) {
    const Wires wires = recording.read(x->rotated);
    for (const Term& term : wires[0].terms) all.push_back({term.source, Int128{weight} * term.weight});
  }
  std::sort(all.begin(), all.end());
  Wire wire;
  for (std::size_t i = 0; i < all.size(); ++i) {
    Int128 weight = all[i].second;
    while (i + 1 < all.size() && all[i + 1].first == all[i].first) weight += all[++i].second;
    // A weight that is cut to this is still far too noisy, and is refused for that.
    if (weight != 0) wire.terms.push_back({all[i].first, static_cast<int>(std::clamp<Int128>(weight, -turn, turn))});
  }
  return with_wire(std::move(sum), recording, wire);
}

TFHEPP2_COMPILED LinearValue linear_sum(std::span<const LinearTerm> terms, std::int64_t constant) {
  const DefaultFloatingPoint environment;
  const Recording recording(nullptr, terms.size(),
                            [&](std::size_t i) -> const Handle& { return terms[i].value->rotated; });
  return add_wires(sum_of_words(terms, constant), recording, terms);
}

/// The same phase stands for 2^k times the value in k more bits.
TFHEPP2_RARE TFHEPP2_COMPILED LinearValue narrowed(const LinearValue& x, unsigned bits) {
  const DefaultFloatingPoint environment;
  const Recording recording(x.rotated);
  const LinearRange range = LinearRange::checked(x.bounds.range.low, x.bounds.range.high, bits);
  const std::array terms{LinearTerm{&x, std::int64_t{1} << (x.bounds.bits - bits)}};
  LinearValue result = sum_of_words(terms, 0);
  result.bounds = {bits, range, 0, x.bounds.misread, x.bounds.must_be_exact};
  return add_wires(std::move(result), recording, terms);
}

TFHEPP2_COMPILED std::vector<std::uint64_t> linear_words(const LinearValue& x, std::size_t count) {
  const Block& block = settled_blocks(x.rotated)[0];
  std::vector<std::uint64_t> words = x.words ? *x.words : std::vector<std::uint64_t>(count);
  words.back() += x.offset;
  if (block.sample && backend_of(x.rotated).simulated()) {
    words.back() += to_torus<std::uint64_t>(block.sample->clear);
  } else if (block.sample) {
    add_scaled<std::uint64_t>(words, reinterpret_cast<const std::uint64_t*>(block.sample->bytes.data()), 1);
  }
  return words;
}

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

/// The function at each entry, rounded.
TFHEPP2_RARE inline LeanVector<std::int64_t> table_values(const Reading& reading, LinearFunction function) {
  LeanVector<std::int64_t> values;
  for (std::size_t entry = 0; entry < reading.entries; ++entry) {
    const double value = function(reading.value_at(entry));
    if (!is_finite(value) || std::abs(value) > 0x1p62)
      throw RangeError("an entry of a table on a Linear is not finite, or is far too large");
    values.push_back(std::llround(value));
  }
  return values;
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearValue linear_table(const LinearValue& x, LinearFunction function, unsigned bits) {
  const DefaultFloatingPoint environment;
  const Reading reading(backend_of(x.rotated).model, x.bounds);
  const LeanVector<std::int64_t> values = table_values(reading, function);
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  LinearValue result{.bounds = {bits, LinearRange::checked(*least, *most, bits), 0, entry_rounding(bits), false}};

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

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_block_table(const LinearValue& x, LinearFunction function, ValueType type) {
  const DefaultFloatingPoint environment;
  const Reading reading(backend_of(x.rotated).model, x.bounds);
  LeanVector<Phase> entries;
  for (const std::int64_t value : table_values(reading, function))
    entries.push_back(static_cast<Phase>(LinearRange{0, type.largest(0)}.admit(value)) * ordinary_unit);
  const LinearRecording recording(x);
  return recording.finish(
      recording.look_up(reading, std::move(entries)).wrapping(0, static_cast<int>(type.largest(0))));
}

/// A rotation tells the sign of a phase that is further from zero than the reach E of its switches. To see closer, a
/// first one takes off whatever lies beyond 5/4 E. That leaves the sign, and a phase within 9/4 E and the noise, which
/// is then scaled up. What was cut stays at least E / 4 from zero, so the factor must be at least 4.
struct SignStages {
  static constexpr int entries = 256;  ///< of the table that takes off, over half a turn

  std::uint64_t factor = 1;
  double kept = 0;    ///< in turns
  int zoom = 0;       ///< by which each stage scales up what it has kept
  int count = 0;      ///< of the stages before the last rotation
  double margin = 0;  ///< in units of the value

  TFHEPP2_RARE SignStages(const Model& model, const LinearBounds& bounds) {
    const double reach = switch_reach(model) + 0.25 / entries;  // and half an entry
    const double own = model.deviations() * bounds.deviation;
    const double added = model.deviations() * std::sqrt(model.rotation);
    // It tests x - 1/2, which is never zero.
    const double size =
        turns_of(static_cast<double>(std::max(bounds.range.high, 1 - bounds.range.low)), bounds.bits) + own;
    if (size > 0.25 - reach) throw RangeError("this Linear is too noisy for a table");
    factor = static_cast<std::uint64_t>((0.25 - reach) / size);
    kept = 1.25 * reach + 2 * added;
    zoom = static_cast<int>((0.25 - reach) / (kept + reach + added));
    count = zoom >= 4 ? 2 : 0;
    double turns = reach;
    for (int stage = 0; stage < count; ++stage) turns = turns / zoom + added;
    margin = (turns + static_cast<double>(factor) * own) / turns_of(static_cast<double>(factor), bounds.bits) +
             bounds.misread + 0.5;
  }
};

TFHEPP2_RARE TFHEPP2_COMPILED double sign_margin(const Model& model, const LinearBounds& bounds) {
  return SignStages(model, bounds).margin;
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_sign(const LinearValue& x) {
  const LinearRecording recording(x);
  if (x.bounds.range.low > 0 || x.bounds.range.high <= 0)
    return recording.finish(Wire::constant(x.bounds.range.low > 0 ? 1 : 0));
  const SignStages stages(recording.model(), x.bounds);
  LeanVector<Phase> beyond;
  for (int entry = 0; entry < SignStages::entries; ++entry) {
    const double turns = (entry + 0.5) / (2 * SignStages::entries) - 0.25;
    beyond.push_back(nearest_phase(turns - std::clamp(turns, -stages.kept, stages.kept)));
  }
  Wire wire = recording.scaled(stages.factor, linear_point(1, x.bounds.bits + 1));
  for (int stage = 0; stage < stages.count; ++stage)
    wire = anywhere(stages.zoom * (wire - recording.rotate(wire, beyond, -turn / 4)));
  return recording.finish(recording.rotate(wire, {ordinary_unit / 2}, 0, ordinary_unit / 2).wrapping(0, 1));
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearValue linear_from_blocks(const IntegerOperand& x, unsigned bits,
                                                             bool must_be_exact) {
  const IntegerRecording recording({&x, 1});
  const unsigned size = x.shape.bits - (x.shape.is_signed ? 1 : 0);
  if (size >= 64) throw RangeError("an integer of " + std::to_string(x.shape.bits) + " bits does not fit in a Linear");
  LinearValue result{
      .bounds = {bits,
                 LinearRange::checked(x.shape.is_signed ? -(Int128{1} << size) : 0, (Int128{1} << size) - 1, bits), 0,
                 0, must_be_exact}};
  Builder builder(recording.graph());
  Numeral number = recording.numeral(x);
  const std::size_t count = number.digits.size();
  number.digits.resize(count + 1);
  Wire sum;
  for (std::size_t i = 0; i < count; i += 2) {
    const auto worth = [&](int nibble) {
      return wrap_to<std::int64_t>(WideInteger::of(std::int64_t{nibble} << 2 * i).wrapped(x.shape));
    };
    const Wire nibble = digit_pair(builder, std::span(number.digits).subspan(i));
    if (nibble.is_constant()) {
      result.offset += linear_point(worth(nibble.low), bits);
      continue;
    }
    TableData table{.shift = ordinary_unit / 2};
    for (int value = 0; value < 16; ++value)
      table.entries.push_back(nearest_phase(turns_of(static_cast<double>(worth(value)), bits)));
    sum = anywhere(sum + anywhere(builder.rotate(nibble, std::move(table), 0, 1)));
    result.bounds.misread += entry_rounding(bits);
  }
  return with_wire(std::move(result), recording, sum);
}

/// From the lowest bit up. Scaling takes a bit to half a turn, and the higher ones round the torus. One rotation gives
/// the bit as a block, and another at its place in the value, which is then subtracted. The noise of that is scaled up
/// too, which is what bounds the range.
TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_to_blocks(const LinearValue& x, ValueType type) {
  const LinearRecording recording(x);
  const Model& model = recording.model();
  const LinearBounds& bounds = x.bounds;
  const auto needed =
      static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(bounds.range.high - bounds.range.low)));
  const unsigned count = std::min(needed, type.bits);
  const double own = std::ldexp(model.deviations() * bounds.deviation, static_cast<int>(bounds.bits) + 1);
  if (bounds.misread > 0 || own + switch_reach(model) > 0.25)
    throw RangeError("this Linear is not exact enough to become blocks; lookup reads its top bits");
  // Bit j is read at 2^-j of the scale of bit 0, less j outputs times 2^(count - 1 - j). That is the most for j = 1.
  const auto fits = [&](unsigned bits) {
    return bits < 2 || own / 2 +
                               std::ldexp(model.deviations() * std::sqrt(model.rotation), static_cast<int>(bits) - 2) +
                               switch_reach(model) <=
                           0.25;
  };
  if (!fits(count)) {
    unsigned most = 1;
    while (fits(most + 1)) ++most;
    throw RangeError("a Linear becomes blocks exactly in at most " + std::to_string(most) + " bits, and this one has " +
                     std::to_string(count));
  }

  Numeral rest{LeanVector<Wire>(std::max<std::size_t>(divide_up(count, 2), 1)), {std::max(count, 1U), false}};
  Wire taken;  // the bits so far, of which 1 stands at 2^-count
  for (unsigned bit = 0; bit < count; ++bit) {
    const Wire whole =
        recording.scaled(std::uint64_t{1} << (bounds.bits + 1 - bit), linear_point(bounds.range.low, bounds.bits));
    const Wire in = anywhere(whole - (1 << (count - 1 - bit)) * taken);
    const auto at = [&](Phase unit) { return recording.rotate(in, {-unit / 2}, -turn / 4, unit / 2); };
    rest.digits[bit / 2] = rest.digits[bit / 2] + at((1 << bit % 2) * ordinary_unit).wrapping(0, 1 << bit % 2);
    taken = anywhere(taken + at(turn >> (count - bit)));
  }
  Builder builder(recording.graph());
  const Numeral result = add(builder, rest, Numeral::constant(WideInteger::of(bounds.range.low)), type.shape(), 1);
  Handle value = recording.make(integer_wires(recording.graph(), result.digits, result.shape), true);
  recording.finish();
  return value;
}

}  // namespace tfhepp2::detail
