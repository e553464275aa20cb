#pragma once

// The sum of any number of blocks, sorted into columns by their weight 4^i. Every addition, subtraction and product
// ends in one.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/lower/digits/block_queue.hpp"
#include "tfhepp2/lower/digits/head_start.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"

namespace tfhepp2::detail {

/// Replaces each wire by `join(lower, upper)` over all up to it, for an associative `join`.
template <class Join>
void scan(Builder& builder, LeanVector<Wire>& wires, const Join& join) {
  if (wires.size() < 4 || !builder.shallow()) {
    for (std::size_t i = 1; i < wires.size(); ++i) wires[i] = builder.lookup(wires[i - 1], wires[i], join);
    return;
  }
  for (std::size_t span = 1; span < wires.size(); span *= 2) {  // Sklansky's prefix network
    for (std::size_t i = span; i < wires.size(); ++i) {
      if ((i & span) != 0) wires[i] = builder.lookup(wires[i / span * span - 1], wires[i], join);
    }
  }
}

/// The columns are drained from the lowest up. A column's blocks are added for as long as one bootstrap can read the
/// sum, which is then split: its message goes back into the column, and its carry into the next. Head Start does the
/// same with four times as much in a sum, and three digits out of it.
class Columns {
 public:
  /// The sum counts modulo 2^bits.
  Columns(Builder& builder, unsigned bits) : builder_(&builder), bits_(bits), columns_((bits + 1) / 2) {}

  [[nodiscard]] unsigned bits() const { return bits_; }
  [[nodiscard]] std::size_t size() const { return columns_.size(); }

  /// Takes an ordinary or wide block of at most 16 values. Its least value goes to one clear offset, so a subtracted
  /// block costs no more than an added one.
  void add(std::size_t column, const Wire& wire) {
    if (column < size()) columns_[column].add(wire, wire.depth);
  }

  /// Whether blocks that are wide already should be added as they are.
  bool takes_wide() { return supports_wide() && builder_->choose(Knob::wide_terms, 2, 1) == 1; }

  /// Adds `factor` 4^shift times another sum.
  void add(const Columns& other, std::size_t shift, int factor) {
    for (std::size_t i = 0; i + shift < size(); ++i) {
      columns_[i + shift].offset += factor * other.columns_[i].offset;
      const auto add_scaled = [&](const Wire& wire) { add(i + shift, factor * wire); };
      other.columns_[i].ordinary.for_each(add_scaled);
      other.columns_[i].wide.for_each(add_scaled);
    }
  }

  /// The same sum with at most a message and a carry in each column. No carry travels.
  TFHEPP2_RARE Columns compressed() && {
    Columns rows(*builder_, bits_);
    for (std::size_t i = 0; i < size(); ++i) {
      const auto [message, carry] = split(i, drain(i));
      rows.columns_[i].offset += columns_[i].offset;
      rows.add(i, message);
      rows.add(i + 1, carry);
    }
    return rows;
  }

  /// The sum, as an unsigned numeral with clean digits.
  TFHEPP2_RARE Numeral numeral() && {
    const bool lookahead = size() >= 4 && builder_->shallow();
    LeanVector<Wire> sums;
    for (std::size_t i = 0; i < size(); ++i) {
      const Wire blocks = drain(i);
      // The offset is final only now. A column keeps a digit of it, and carries the rest, which may be negative.
      sums.push_back(blocks + static_cast<int>(columns_[i].offset & 3));
      if (i + 1 < size()) columns_[i + 1].offset += columns_[i].offset >> 2;
      if (lookahead) continue;
      const auto [message, carry] = split(i, sums[i]);
      sums[i] = message;
      add(i + 1, carry);
    }
    return {lookahead ? propagate(std::move(sums)) : sums, {bits_, false}};
  }

 private:
  /// Its value is the offset plus the blocks, each of which counts from 0 and is no constant. Taking the earliest
  /// blocks first keeps the graph shallow.
  struct Column {
    BlockQueue ordinary;
    BlockQueue wide;
    std::int64_t degree = 0;  ///< of all those
    std::int64_t offset = 0;

    void add(const Wire& wire, unsigned depth) {
      offset += wire.low;
      degree += wire.degree();
      if (!wire.is_constant()) (wire.unit == wide_unit ? wide : ordinary).push(wire + -wire.low, depth);
    }
  };

  /// The message and the carry of a block in column i.
  TFHEPP2_RARE std::array<Wire, 2> split(std::size_t i, const Wire& sum) {
    if (i + 1 == size())
      return {builder_->lookup(sum, [&](int value) { return value & (bits_ % 2 == 0 ? 3 : 1); }), Wire{}};
    return builder_->lookups(sum, [](int value) { return value & 3; }, [](int value) { return value >> 2; });
  }

  /// Adds the earliest blocks of a queue to `sum`, as far as that stays within `room` and `is_quiet(sum)`. Blocks
  /// that cancel leave a constant, which goes to the offset. So a sum too counts from 0, and is constant only if empty.
  [[gnu::noinline]] static Wire gather(Column& column, BlockQueue& queue, Wire sum, int room,
                                       FunctionRef<bool(const Wire&)> is_quiet) {
    queue.take_while([&](const Wire& block) {
      if (!sum.is_constant() && sum.high + block.high > room) return false;
      Wire larger = sum + block;
      if (!sum.is_constant() && !larger.is_constant() && !is_quiet(larger)) return false;
      column.offset += larger.low;
      sum = larger.is_constant() ? Wire{} : std::move(larger);
      column.degree -= block.high;
      return true;
    });
    return sum;
  }

  Wire gather_ordinary(Column& column, int room) {
    return gather(column, column.ordinary, {}, room, [&](const Wire& sum) { return builder_->readable(sum); });
  }

  bool supports_wide() {
    if (!head_start_) head_start_ = supports_head_start(builder_->model());
    return *head_start_;
  }

  /// Whether a column is tall enough for Head Start to pay for making its blocks wide. It must nearly fill a wide
  /// block; the exact threshold only bears on the cost. The top column has no carries, which makes it cheap anyway.
  TFHEPP2_RARE bool extracts(std::size_t i) {
    constexpr int least_degree = 55;
    if (i + 1 >= size() || columns_[i].degree < least_degree) return false;
    return supports_wide() && builder_->choose(Knob::extract, 2, 1) == 1;
  }

  /// As large a wide block as Head Start can read. With `widen`, groups of ordinary blocks fill it up, for a rotation
  /// each, for as long as there is room for four digits.
  TFHEPP2_RARE Wire gather_wide(Column& column, bool widen) {
    const auto has_stages = [&](const Wire& sum) {
      return dirty_stages(builder_->model(), sum.high, builder_->noise(sum)).has_value();
    };
    // A wide block that comes later than the ordinary ones has to be waited for, and taking each digit back at once
    // would turn the column into one long chain. Waiting for two extractions, of four layers each, fills blocks best.
    const auto prefers_ordinary = [&] {
      constexpr unsigned patience = 2 * 4;
      if (!widen || column.ordinary.empty()) return false;
      return column.wide.empty() || column.wide.earliest() > column.ordinary.earliest() + patience;
    };
    const auto gather_early = [&](const Wire& sum) {
      return gather(column, column.wide, sum, largest_wide,
                    [&](const Wire& larger) { return !prefers_ordinary() && has_stages(larger); });
    };
    Wire sum = prefers_ordinary() ? Wire{} : gather_early({});
    while (prefers_ordinary() && sum.high + 4 * 3 <= largest_wide) {
      const Wire group = gather_ordinary(column, std::min(largest_wide - sum.high, largest_ordinary));
      column.add(builder_->lookup(group, [](int value) { return value; }, wide_unit), group.depth + 1);
      sum = gather_early(sum);
    }
    return sum;
  }

  /// Bootstraps the blocks of a column until their sum is one readable block. That may add to its offset.
  TFHEPP2_RARE Wire drain(std::size_t i) {
    Column& column = columns_[i];
    for (;;) {
      if (const bool widen = extracts(i); widen || !column.wide.empty()) {
        const Wire sum = gather_wide(column, widen);
        const auto unit_for = [&](std::size_t which) { return extracts(which) ? wide_unit : ordinary_unit; };
        auto parts = extract_digits(*builder_, sum, unit_for(i), unit_for(i + 1));
        parts[0].depth = std::max(parts[0].depth, sum.depth + 1);  // as for the message below
        for (std::size_t up = 0; up < parts.size(); ++up) add(i + up, parts[up]);
        continue;
      }
      Wire group = gather_ordinary(column, largest_ordinary);
      if (column.ordinary.empty()) return group;
      auto [message, carry] = split(i, group);
      // Even one that took no rotation goes back, or it would stand for ever before a block that it cannot join.
      message.depth = group.depth + 1;
      column.add(message, message.depth);
      add(i + 1, carry);
    }
  }

  /// Carries in a logarithmic number of layers.
  TFHEPP2_RARE LeanVector<Wire> propagate(LeanVector<Wire> sums) {
    // Until no column can carry more than 1, and so holds at most 7 with the carry that it takes. The first takes none.
    while (sums[0].high > 7 ||
           std::any_of(sums.begin() + 1, sums.end() - 1, [](const Wire& sum) { return sum.high > 6; })) {
      Wire carried;
      for (std::size_t i = 0; i < size(); ++i) {
        const auto [message, carry] = split(i, sums[i]);
        sums[i] = message + std::exchange(carried, carry);
      }
    }
    // What a column, and after the scan all those up to it, do to a carry.
    enum State : std::uint8_t { stops, passes, starts };
    LeanVector<Wire> states(size() - 1);
    for (std::size_t i = 0; i < states.size(); ++i) {
      const auto state = [i](int value) { return value > 3 ? starts : value == 3 && i > 0 ? passes : stops; };
      const auto both = builder_->lookups(sums[i], [](int value) { return value & 3; }, state);
      sums[i] = both[0];
      states[i] = both[1];
    }
    sums.back() = split(size() - 1, sums.back())[0];
    scan(*builder_, states, [](int lower, int upper) { return upper == passes ? lower : upper; });
    for (std::size_t i = 1; i < size(); ++i) {
      const int mask = 2 * i + 1 < bits_ ? 3 : 1;
      sums[i] = builder_->lookup(states[i - 1], sums[i],
                                 [&](int state, int value) { return (value + (state == starts ? 1 : 0)) & mask; });
    }
    return sums;
  }

  Builder* builder_;
  unsigned bits_;
  LeanVector<Column> columns_;
  std::optional<bool> head_start_;
};

/// The digits of x as they count in a sum of so many bits: the top one is signed if x is extended.
TFHEPP2_RARE inline LeanVector<Wire> signed_digits(Builder& builder, const Numeral& x, unsigned bits) {
  LeanVector<Wire> digits = x.digits;
  if (x.shape.is_signed && x.shape.bits < bits) {
    digits.back() = builder.lookup(digits.back(), [&](int value) { return x.worth(digits.size() - 1, value); });
  }
  return digits;
}

/// Adds `sign` 4^shift times x.
TFHEPP2_RARE inline void add_numeral(Builder& builder, Columns& sum, const Numeral& x, int sign = 1,
                                     unsigned shift = 0) {
  const LeanVector<Wire> digits = signed_digits(builder, x, sum.bits() - 2 * shift);
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const bool stays_wide = Builder::is_wide_inside(digits[i]) && sum.takes_wide();
    sum.add(shift + i, sign * (stays_wide ? builder.widened(digits[i]) : digits[i]));
  }
}

}  // namespace tfhepp2::detail
