#pragma once

// An encrypted index or key against a clear list, by tables or by a decision diagram.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/lower/diagrams/indexing.hpp"
#include "tfhepp2/lower/tables/clear_digits.hpp"

namespace tfhepp2::detail {

/// Vertical packing (Chillotti, Gama, Georgieva and Izabachene, "TFHE: Fast Fully Homomorphic Encryption over the
/// Torus"): a CMUX for each polynomial of the list.
TFHEPP2_RARE inline Numeral read_by_diagram(const Diagram& diagram, const ClearDigits& rows, const Numeral& index) {
  const RingLayout layout(diagram.model().degree, rows.width());
  const auto polynomial = [&](std::size_t number) {
    RingWire ring{.clear = LeanVector<Phase>(diagram.model().degree)};
    for (std::size_t row = number * layout.each; row < (number + 1) * layout.each; ++row) {
      for (std::size_t i = 0; i < rows.width(); ++i) ring.clear[layout.place(row, i)] = gray_phase(rows(row, i));
    }
    return ring;
  };
  const RingWire element = IndexSelectors(diagram, index, rows.size()).read(diagram, layout, rows.size(), polynomial);
  return numeral_of(diagram, diagram.extract(element, rows.width(), layout.each), rows.shape());
}

/// The first level of `move_element` needs no packing: a multi-value bootstrap chooses from many clear tables at once.
TFHEPP2_RARE inline Numeral read_by_moves(Builder& builder, const ClearDigits& rows, const Numeral& index) {
  constexpr std::size_t most_outputs = 256;
  const Wire place = digit_pair(builder, index.digits);
  const std::size_t groups = divide_up(rows.size(), box_count);
  LeanVector<Wire> chosen(groups * rows.width());
  // Digit by digit, as the plan will read them, so that few outputs wait at once.
  for (std::size_t first = 0; first < chosen.size(); first += most_outputs) {
    TableData table{.outputs = 0, .unit = ordinary_unit};
    LeanVector<Wire*> hidden;
    for (std::size_t j = first; j < std::min(first + most_outputs, chosen.size()); ++j) {
      std::array<int, box_count> digits{};
      for (std::size_t m = 0; m < box_count; ++m) digits[m] = rows(j % groups * box_count + m, j / groups);
      const auto [least, most] = std::minmax_element(digits.begin() + place.low, digits.begin() + place.high + 1);
      Wire& output = chosen[j % groups * rows.width() + j / groups] = Wire::constant(*least);
      if (*least == *most) continue;
      output = Wire::of(table.outputs++, *least, *most, ordinary_unit);
      hidden.push_back(&output);
      for (const int digit : digits) table.entries.push_back(digit * ordinary_unit);
    }
    if (hidden.empty()) continue;
    const std::uint32_t source = builder.multi_value(place, share(std::move(table)));
    for (Wire* output : hidden) output->terms[0].source += source;
  }
  return move_element(builder, std::move(chosen), std::span(index.digits).subspan(2), rows.shape());
}

/// The row that the index names, or zero. The index can reach them all.
TFHEPP2_RARE inline Numeral read_rows(Builder& builder, const ClearDigits& rows, const Numeral& index) {
  const Diagram diagram(builder.graph());
  const bool is_long = rows.size() > box_count;
  if (is_long && rows.width() <= diagram.model().degree &&
      diagram.model().reads(index_bits(rows.size()) + 1, digit_margin) && builder.diagrams())
    return read_by_diagram(diagram, rows, index);
  if (is_long && builder.moves() && is_movable(builder.model(), most_digit_gain, 4, ordinary_unit))
    return read_by_moves(builder, rows, index);
  return element_at(
      builder, rows.size(), [&](std::size_t row, std::size_t i) { return Wire::constant(rows(row, i)); }, index,
      rows.shape());
}

/// A search for a key among clear ones.
class ClearSearch {
 public:
  /// The rows have one more digit than the key, which is not zero in those that the key cannot equal.
  TFHEPP2_RARE ClearSearch(Builder& builder, const ClearDigits& list, Numeral key, IntegerShape shape)
      : builder_(&builder),
        key_(std::move(key)),
        absent_(Numeral::constant(WideInteger::of(list.size()), shape)),
        rows_(key_.shape) {
    for (std::size_t row = 0; row < list.size(); ++row) {
      for (const std::uint8_t digit : list.row(row).first(rows_.width())) rows_.push_digit(digit);
      if (list(row, rows_.width()) == 0) order_.push_back(row);
    }
    // The first position of each key, in the order of their digits from the lowest.
    std::sort(order_.begin(), order_.end(), [&](std::size_t a, std::size_t b) {
      const std::size_t i = first_difference(a, b);
      return i == rows_.width() ? a < b : rows_(a, i) < rows_(b, i);
    });
    const auto is_same = [&](std::size_t a, std::size_t b) { return first_difference(a, b) == rows_.width(); };
    order_.truncate(static_cast<std::size_t>(std::unique(order_.begin(), order_.end(), is_same) - order_.begin()));
  }

  /// The digits of the position, and then the flag.
  TFHEPP2_RARE LeanVector<Wire> write() {
    const Diagram diagram(builder_->graph());
    if (order_.size() > 1 && rows_.width() + absent_.digits.size() <= diagram.model().degree && builder_->diagrams()) {
      selectors_ = selectors_of(diagram, key_, key_.shape.bits);
      const auto [leaf, depth] = trie(diagram, order_);
      if (diagram.model().reads(depth, digit_margin)) return check_leaf(diagram, leaf);
    }
    return compare_each();
  }

 private:
  [[nodiscard]] std::size_t first_difference(std::size_t a, std::size_t b) const {
    std::size_t i = 0;
    while (i < rows_.width() && rows_(a, i) == rows_(b, i)) ++i;
    return i;
  }

  [[nodiscard]] static int position_digit(std::size_t row, std::size_t i) {
    return static_cast<int>(WideInteger::of(row).bits(2 * i, 2));
  }

  /// A Patricia trie, which tests only the bits that tell these rows apart, and its depth. It leads to the digits of
  /// the one key that can be the right one, and of its position. It recurses at most once for each bit.
  [[nodiscard]] TFHEPP2_RARE std::pair<RingWire, double> trie(const Diagram& diagram,
                                                              std::span<const std::size_t> rows) const {
    if (rows.size() == 1) {
      RingWire leaf;
      for (const int digit : rows_.row(rows[0])) leaf.clear.push_back(gray_phase(digit));
      for (std::size_t i = 0; i < absent_.digits.size(); ++i)
        leaf.clear.push_back(gray_phase(position_digit(rows[0], i)));
      return {leaf, 0};
    }
    const std::size_t i = first_difference(rows.front(), rows.back());
    const std::size_t bit = (rows_(rows.front(), i) ^ rows_(rows.back(), i)) >= 2 ? 1 : 0;
    std::size_t zeros = 0;
    while ((rows_(rows[zeros], i) >> bit & 1) == 0) ++zeros;
    const auto zero = trie(diagram, rows.first(zeros));
    const auto one = trie(diagram, rows.subspan(zeros));
    return {diagram.cmux(selectors_[2 * i + bit], one.first, zero.first), std::max(zero.second, one.second) + 1};
  }

  TFHEPP2_RARE LeanVector<Wire> check_leaf(const Diagram& diagram, const RingWire& leaf) {
    const LeanVector<Wire> entries = diagram.extract(leaf, rows_.width() + absent_.digits.size(), 1);
    const Wire found = compare(*builder_, numeral_of(diagram, entries, key_.shape), key_, if_equal);
    Numeral position = numeral_of(diagram, std::span(entries).subspan(rows_.width()), absent_.shape);
    for (std::size_t i = divide_up(index_bits(rows_.size()), 2); i < position.digits.size(); ++i)
      position.digits[i] = {};
    for (std::size_t i = 0; i < position.digits.size(); ++i) {
      const int otherwise = absent_.digits[i].low;
      position.digits[i] = builder_->lookup(found, position.digits[i],
                                            [&](int flag, int digit) { return flag == 1 ? digit : otherwise; });
    }
    position.digits.push_back(found);
    return position.digits;
  }

  /// Whether a pair of the key's digits differs from a value is asked once, so an entry takes about one rotation.
  TFHEPP2_RARE LeanVector<Wire> compare_each() {
    LeanVector<Wire> digits = key_.digits;
    digits.resize(divide_up(digits.size(), 2) * 2);
    LeanVector<Wire> differs(8 * digits.size());
    for (std::size_t j = 0; j < differs.size(); ++j) {
      differs[j] = builder_->lookup(digit_pair(*builder_, std::span(digits).subspan(j / 16 * 2)),
                                    [&](int value) { return std::cmp_not_equal(value, j % 16); });
    }
    // A plan follows one sum at a time, from the lowest. With the rows in the order in which it needs them, the other
    // sums keep in step, and few hits wait.
    const auto rank = [&](std::size_t row) { return std::pair(std::countr_zero(row ^ rows_.size()) / 2, row); };
    std::sort(order_.begin(), order_.end(), [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); });
    LeanVector<Wire> sums = absent_.digits;
    Wire found;
    for (const std::size_t row : order_) {
      Numeral mismatches;
      for (std::size_t i = 0; i < rows_.width(); i += 2) {
        const int upper = i + 1 < rows_.width() ? rows_(row, i + 1) : 0;
        mismatches.digits.push_back(differs[8 * i + static_cast<std::size_t>(4 * upper + rows_(row, i))]);
      }
      const Wire hit = negated(is_nonzero(*builder_, mismatches));
      found = add_bounded(*builder_, found, hit, 1);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const int change = position_digit(row, i) - absent_.digits[i].low;
        if (change != 0)
          sums[i] = add_bounded(*builder_, sums[i], change * hit, (1 << absent_.shape.digit_bits(i)) - 1);
      }
    }
    sums.push_back(found);
    return sums;
  }

  Builder* builder_;
  Numeral key_;
  Numeral absent_;
  ClearDigits rows_;
  LeanVector<std::size_t> order_;
  LeanVector<Wire> selectors_;
};

}  // namespace tfhepp2::detail
