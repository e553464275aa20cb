#pragma once

// The definitions of linear_reading.hpp, which is included first.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/linear/definitions.hpp"

namespace tfhepp2::detail {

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
  const Reading reading(backend_of(x.handle).model, x.bounds);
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

  LinearTable table{.bounds = x.bounds, .name = new_rotations(result, 1)};
  for (const std::int64_t value : values)
    table.entries.push_back(nearest_phase(turns_of(static_cast<double>(value), bits)));
  rate_noise(result, backend_of(x.handle).model);
  result.handle = record(op::linear_table, {&x.handle, 1}, linear_type, std::move(table).attributes());
  return result;
}

inline const LinearBounds& exact_bounds(const LinearValue& x) {
  type_of(x.handle);
  if (x.bounds.is_approximate)
    throw ApproximateError("this Linear is approximate, so only lookup_approximate can read it");
  return x.bounds;
}

/// A function on the whole range of a value.
struct StepFunction {
  struct Piece {
    std::int64_t start;  ///< in steps of the value
    std::int64_t value;
  };

  StepFunction(LeanVector<Piece> own, LinearRange values) : pieces(std::move(own)), range(values) {}

  /// Throws `RangeError` past the limits.
  TFHEPP2_RARE StepFunction(const LinearBounds& bounds, LinearFunction function) {
    const auto [low, high] = bounds.steps();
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

/// The function less its first value, in which 1 stands at `unit` turns. A range that one rotation reads exactly takes
/// just that one.
TFHEPP2_RARE inline LinearTable table_of_changes(const LinearValue& x, const StepFunction& function, double unit) {
  LinearTable table{.bounds = exact_bounds(x)};
  const auto& pieces = function.pieces;
  const auto amount = [&](std::int64_t change) { return nearest_phase(static_cast<double>(change) * unit); };
  const Reading reading(backend_of(x.handle).model, x.bounds);
  for (std::size_t entry = 0, i = 0; reading.error == 0 && pieces.size() > 1 && entry < reading.entries; ++entry) {
    while (i + 1 < pieces.size() && pieces[i + 1].start << x.bounds.step_bits <= reading.value_at(entry)) ++i;
    table.entries.push_back(amount(pieces[i].value - pieces[0].value));
  }
  for (std::size_t i = 1; table.entries.empty() && i < pieces.size(); ++i)
    table.changes.push_back({pieces[i].start, amount(pieces[i].value - pieces[i - 1].value)});
  return table;
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearValue linear_table(const LinearValue& x, LinearFunction function, unsigned bits) {
  const DefaultFloatingPoint environment;
  const StepFunction steps(x.bounds, function);
  // A change is halved, and must then still be a `Phase`.
  const double misread = steps.pieces.size() > 1 ? entry_rounding(bits + 1) : 0;
  LinearValue result{.bounds = {bits, LinearRange::checked(steps.range.low, steps.range.high, bits), 0, misread}};
  LinearTable table = table_of_changes(x, steps, turns_of(1, bits));
  table.name = new_rotations(result, table.entries.empty() ? table.changes.size() : 1);
  table.first = linear_point(steps.pieces[0].value, bits);
  rate_noise(result, backend_of(x.handle).model, "lookup_approximate");
  result.handle = record(op::linear_table, {&x.handle, 1}, linear_type, std::move(table).attributes());
  return result;
}

TFHEPP2_RARE inline Handle record_block_table(const LinearValue& x, const StepFunction& steps, WordType type) {
  const DefaultFloatingPoint environment;
  const LinearRange allowed{0, (1 << type.bits) - 1};
  const LinearRange range{allowed.admit(steps.range.low), allowed.admit(steps.range.high)};
  LinearTable table = table_of_changes(x, steps, turns_of(1, 3));
  table.first = static_cast<std::uint64_t>(steps.pieces[0].value);
  table.range = range;
  return record(op::linear_table, {&x.handle, 1}, type, std::move(table).attributes());
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_block_table(const LinearValue& x, LinearFunction function, WordType type) {
  return record_block_table(x, {x.bounds, function}, type);
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_at_least(const LinearValue& x, std::int64_t steps) {
  const auto [low, high] = x.bounds.steps();
  LeanVector<StepFunction::Piece> pieces{{low, steps <= low ? 1 : 0}};
  if (steps > low && steps <= high) pieces.push_back({steps, 1});
  return record_block_table(x, {pieces, {0, 1}}, flag_type);
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle linear_to_blocks(const LinearValue& x, WordType type) {
  return record(op::from_linear, {&x.handle, 1}, type, LinearTable{exact_bounds(x)}.attributes());
}

}  // namespace tfhepp2::detail
