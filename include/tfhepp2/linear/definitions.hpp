#pragma once

// The operations on `Linear` values. Each is one sample, whose phase may lie anywhere on the torus. Its range and its
// noise are kept beside it, in `LinearBounds`.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "tfhepp2/linear/bit_reader.hpp"
#include "tfhepp2/linear/linear_bounds.hpp"
#include "tfhepp2/lower/digits/arithmetic.hpp"
#include "tfhepp2/lower/digits/selection.hpp"
#include "tfhepp2/lower/tables/block_table.hpp"

namespace tfhepp2::detail {

/// The data of an operation that rotates.
struct LinearTable {
  struct Change {
    std::int64_t start;  ///< in steps of the value
    Phase amount;

    friend bool operator==(const Change&, const Change&) = default;
  };

  LinearBounds bounds;
  /// The name of its first rotation, if the result is a `Linear`. Each then has noise of its own; see `new_rotations`.
  std::optional<std::uint64_t> name = {};
  /// A function less its first value: as the entries of a `Reading`, or else as its changes.
  LeanVector<Phase> entries = {};
  LeanVector<Change> changes = {};
  std::uint64_t first = 0;  ///< as a point or, for a block, as a number
  LinearRange range = {};   ///< of a block

  [[nodiscard]] Attributes attributes() && {
    Measures measures{
        .hash = name.value_or(first), .bytes = sizeof(Phase) * entries.size(), .nodes = 16 * changes.size()};
    for (const Change& change : changes)
      measures.hash = hash_in(measures.hash, static_cast<std::uint64_t>(change.start));
    return {.data = attach(std::move(*this), measures)};
  }

  friend bool operator==(const LinearTable&, const LinearTable&) = default;
};

/// The table of a `Kind::sum`.
inline SharedTable word_table(std::span<const std::uint64_t> words) {
  const std::span<const std::byte> bytes = std::as_bytes(words);
  return share({.hidden = {bytes.data(), bytes.data() + bytes.size()}});
}

inline Wire write_sum(Graph& graph, const SharedTable& words, std::span<const Wire> operands) {
  return Wire::anywhere(graph.add({.kind = Kind::sum, .table = graph.number(words)}, operands));
}

/// Writes the rotations of one operation.
class LinearWriter {
 public:
  LinearWriter(Builder& builder, const LinearTable& table)
      : graph_(&builder.graph()), is_apart_(table.name.has_value()) {
    if (table.name) graph_->add_salt(*table.name);
  }

  /// `factor` times a phase, plus a point.
  [[nodiscard]] Wire scaled(const Wire& x, std::uint64_t factor, std::uint64_t point) const {
    return write_sum(*graph_, word_table(std::array{factor, point}), {&x, 1});
  }

  [[nodiscard]] Wire rotate(const Wire& in, TableData table) const {
    const Node node{.table = graph_->number(share(std::move(table))),
                    .log2_failure = graph_->model().log2_failure,
                    .is_apart = is_apart_};
    return Wire::anywhere(graph_->add(node, {&in, 1}));
  }

  /// Calls `use` with a reader of an exact value, counted in its steps. Each rung is a multiple of the value.
  ///
  /// Bit k can always be read after bit k - 1. Rung 0 has a margin of 1/4, the value's noise reaches 0.499 / 2 there
  /// and the switches at most 1/64, and the squares of those add up to less than that of 1/4. Rung 1 has the same
  /// margin and half the noise. Later rungs have a margin of over 1/8 and at most 1/16 of noise. The bit that is taken
  /// off has 8 times a rotation's deviation, and so reaches at most 8/5 of the 1/64 that a block of 2-norm 5 may.
  void read(const Wire& x, const LinearBounds& bounds, FunctionRef<void(const BitReader&)> use) const {
    const int spare = static_cast<int>(bounds.bits - bounds.step_bits) + 1;
    const auto wire = [&](int place) { return scaled(x, std::uint64_t{1} << (spare - place), 0); };
    const auto error = [&](int place) { return RungError{std::ldexp(bounds.deviation, spare - place)}; };
    use({*graph_, {bounds.steps(), wire, error}, is_apart_});
  }

 private:
  Graph* graph_;
  bool is_apart_;
};

/// A function of a `Linear`, as another or as a block.
TFHEPP2_RARE inline LeanVector<Numeral> write_linear_table(Builder& builder, Numerals in, const Op& op) {
  const auto& table = op.get<LinearTable>();
  const LinearWriter writer(builder, table);
  const Wire& x = in[0].digits[0];
  const auto first = static_cast<int>(table.first);
  Wire sum;
  const auto add = [&](const Wire& change) {
    // Every partial sum is a value of the function. A table reads a 2-norm of 5, so one of at most 4 takes another
    // term.
    if (!table.name && builder.noise(sum) > 16) sum = builder.clean(sum);
    sum = table.name
              ? anywhere(sum + change)
              : (sum + change)
                    .wrapping(static_cast<int>(table.range.low) - first, static_cast<int>(table.range.high) - first);
  };
  if (!table.entries.empty()) {
    const Reading reading(builder.model(), table.bounds);
    const std::uint64_t middle = linear_point(reading.range.low + reading.range.high, table.bounds.bits + 1);
    add(writer.rotate(writer.scaled(x, reading.factor, 0 - reading.factor * middle),
                      {.entries = table.entries, .shift = turn / 4}));
  }
  writer.read(x, table.bounds, [&](const BitReader& reader) {
    for (const auto& [start, amount] : table.changes) add(reader.at_least(start, amount));
  });
  return only(table.name ? writer.scaled(sum, 1, table.first) : builder.clean(sum + first));
}

TFHEPP2_RARE inline LeanVector<Numeral> write_linear_digits(Builder& builder, Numerals in, const Op& op) {
  const auto& table = op.get<LinearTable>();
  const LinearRange steps = table.bounds.steps();
  const unsigned first = table.bounds.step_bits;
  const auto needed = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(steps.high - steps.low)));
  const unsigned end = std::min(first + needed, op.shape().bits);
  Numeral rest{LeanVector<Wire>(std::max<std::size_t>(divide_up(end, 2), 1)), {std::max(end, 1U), false}};
  LinearWriter(builder, table).read(in[0].digits[0], table.bounds, [&](const BitReader& reader) {
    BitReader::Known known;
    for (unsigned place = first; place < end; ++place)
      rest.digits[place / 2] =
          rest.digits[place / 2] + (1 << place % 2) * reader.bit(steps.low, known.place + 1, known);
  });
  return {add(builder, rest, Numeral::constant(WideInteger::of(table.bounds.range.low)), op.shape(), 1)};
}

/// A rotation for each four bits.
TFHEPP2_RARE inline LeanVector<Numeral> write_to_linear(Builder& builder, Numerals in, const Op& op) {
  const unsigned bits = op.get<LinearTable>().bounds.bits;
  const LinearWriter writer(builder, op.get<LinearTable>());
  LeanVector<Wire> digits = clean_digits(builder, in[0]).digits;
  digits.push_back({});
  Wire sum;
  std::uint64_t point = 0;
  for (std::size_t i = 0; i + 1 < digits.size(); i += 2) {
    const auto worth = [&](int nibble) {
      return wrap_to<std::int64_t>(WideInteger::of(std::int64_t{nibble} << 2 * i).wrapped(in[0].shape));
    };
    const Wire nibble = digit_pair(builder, std::span(digits).subspan(i));
    TableData table{.shift = ordinary_unit / 2};
    for (int value = 0; value < 16; ++value)
      table.entries.push_back(nearest_phase(turns_of(static_cast<double>(worth(value)), bits)));
    if (nibble.is_constant()) point += linear_point(worth(nibble.low), bits);
    if (!nibble.is_constant()) sum = anywhere(sum + writer.rotate(nibble, std::move(table)));
  }
  return only(writer.scaled(sum, 1, point));
}

namespace op {

/// Its data is a `BlockTable` with the table of the node.
inline constexpr Definition linear_sum = raw_definition("linear_sum", [](Builder& builder, Numerals in, const Op& op) {
  return only(write_sum(builder.graph(), op.get<BlockTable>().node, joined(in).digits));
});
/// The data of these is a `LinearTable`.
inline constexpr Definition linear_table = raw_definition("linear_table", write_linear_table);
inline constexpr Definition from_linear{.name = "from_linear", .lower = write_linear_digits, .is_searched = false};
inline constexpr Definition to_linear{.name = "to_linear", .lower = write_to_linear, .is_searched = false};

}  // namespace op
}  // namespace tfhepp2::detail
