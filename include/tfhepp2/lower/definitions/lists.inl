#pragma once

// The operations on long lists, clear or encrypted.

#include <cstddef>
#include <utility>
#include <vector>

#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/lower/digits/arithmetic.hpp"
#include "tfhepp2/lower/ladders/arithmetic.hpp"
#include "tfhepp2/lower/ladders/choices.hpp"
#include "tfhepp2/lower/tables/clear_lists.hpp"

namespace tfhepp2::detail {

TFHEPP2_DEFINITION op::matrix_product{
    .name = "matrix_product",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const auto& entries = op.get<std::vector<WideInteger>>();
          ClearResults rows(op.results.size());
          for (std::size_t i = 0; i < entries.size(); ++i)
            rows[i / in.size()] = rows[i / in.size()] + entries[i] * in[i % in.size()];
          return rows;
        },
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return linear_map(builder, in, op.get<std::vector<WideInteger>>(), op.shape()); },
    .ladders = &matrix_rules};

TFHEPP2_DEFINITION op::clear_element{
    .name = "clear_element",
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{read_rows(builder, op.get<ClearDigits>(), in[0])}; },
    .ladders = &table_rules<clear_elements>};

TFHEPP2_DEFINITION op::clear_position{
    .name = "clear_position",
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return LeanVector{Numeral{ClearSearch(builder, op.get<ClearDigits>(), in[0], op.shape()).write(), {}}};
        },
    .ladders = &position_rules<search_rows, count_of_rows>};

/// Bit by bit from the top, it counts the candidates that have a 0. If the rank is below that count, they stay.
/// Otherwise the others do, and the rank falls by it.
TFHEPP2_RARE inline LeanVector<Numeral> keep_candidates(Builder& builder, Numerals in, const Op& op) {
  const std::size_t count = in.size() / 2;
  LeanVector<Numeral> kept(in.data(), in.data() + 1 + count);
  for (unsigned place = in.back().shape.bits; place-- > 0;) {
    Numeral& rank = kept[0] = clean_digits(builder, kept[0]);
    LeanVector<Wire> lows;
    Columns total(builder, rank.shape.bits);
    for (std::size_t i = 1; i <= count; ++i) {
      const auto is_low = [&](int stays, int digit) { return stays == 1 && ((digit ^ op.number) >> place & 1) == 0; };
      total.add(0, lows.push_back(builder.clean(builder.lookup(kept[i].digits[0], in[count + i].digits[0], is_low))));
    }
    const Numeral zeros = clean_digits(builder, std::move(total).numeral());
    const Wire is_high = builder.clean(compare(builder, zeros, rank, if_at_most));
    const Numeral passed = select(builder, is_high, zeros, Numeral::constant({}, zeros.shape));
    rank = add(builder, rank, clean_digits(builder, passed), rank.shape, -1);
    for (std::size_t i = 1; i <= count; ++i) {
      Wire& stays = kept[i].digits[0];
      // The sum is 2 for a candidate with a 0, and 1 for one with a 1.
      stays = builder.clean(
          builder.lookup(stays + lows[i - 1], is_high, [](int sum, int high) { return sum == 2 - high; }));
    }
  }
  return kept;
}

TFHEPP2_DEFINITION op::keep_candidates{
    .name = "keep_candidates", .lower = detail::keep_candidates, .is_searched = false, .nodes = [](const Op& op) {
      return 3 * op.operands.size();
    }};

}  // namespace tfhepp2::detail
