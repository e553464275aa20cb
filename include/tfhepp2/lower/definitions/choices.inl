// The operations that choose among words, or among the entries of a table.

#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/lower/definitions/integer_passes.hpp"
#include "tfhepp2/lower/ladders/choices.hpp"
#include "tfhepp2/lower/tables/clear_lists.hpp"

namespace tfhepp2::detail {

TFHEPP2_DEFINITION op::select{.name = "select",
                              .meaning =
                                  [](const Op& op, ClearOperands in) {
                                    const std::size_t count = in.size() / 2;
                                    const std::size_t first = in[0] == WideInteger{} ? count : 0;
                                    ClearResults results;
                                    for (std::size_t i = 0; i < op.results.size(); ++i)
                                      results.push_back(in[1 + (first + i) % (2 * count)]);
                                    return results;
                                  },
                              .bound = [](const Op& /*op*/, Bounds in) { return largest_bound(in.subspan(1)); },
                              .lower =
                                  [](Builder& builder, Numerals in, const Op& op) {
                                    const Numeral a = joined(in.subspan(1, in.size() / 2));
                                    const Numeral b = joined(in.last(in.size() / 2));
                                    LeanVector chosen{detail::select(builder, in[0].digits[0], a, b)};
                                    if (op.number == 1)
                                      chosen.push_back(detail::select(builder, in[0].digits[0], a, b, true));
                                    return chosen;
                                  },
                              .rotations = 0.2F,
                              .passes = integer_passes,
                              .ladders = &choice_rules<select_candidates, is_after_flag>};

TFHEPP2_DEFINITION op::element_at{
    .name = "element_at",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const std::size_t count = op.results.size();
          ClearResults results(count);
          if (!in.back().negative() && in.back() < WideInteger::of((in.size() - 1) / count))
            std::copy_n(&in[static_cast<std::size_t>(in.back().word(0)) * count], count, results.begin());
          return results;
        },
    .bound = [](const Op& /*op*/, Bounds in) { return largest_bound(in.first(in.size() - 1)); },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const std::size_t count = op.results.size();
          LeanVector<Numeral> rows;
          for (std::size_t first = 0; first + 1 < in.size(); first += count)
            rows.push_back(joined(in.subspan(first, count)));
          const auto digit = [&](std::size_t row, std::size_t i) { return rows[row].digits[i]; };
          return LeanVector{detail::element_at(builder, rows.size(), digit, in.back(), rows[0].shape)};
        },
    .ladders = &choice_rules<element_candidates, is_before_index>};

/// The sum of some single digits, which is below 16, as one block that a rotation can read.
TFHEPP2_RARE inline Wire tally(Builder& builder, Numerals terms, int most) {
  Wire sum;
  for (const Numeral& term : terms) {
    const auto with_term = [&] { return (sum + term.digits[0]).within(0, most); };
    if (!builder.readable(with_term())) sum = builder.clean(sum);
    sum = with_term();
  }
  return sum;
}

/// The place of some digits in a table of at most 16 entries, as such a block.
TFHEPP2_RARE inline Wire table_index(Builder& builder, std::span<const Wire> digits,
                                     std::span<const unsigned> radices) {
  Wire index;
  for (std::size_t i = digits.size(); i-- > 0;) {
    const auto radix = static_cast<int>(radices[i]);
    if (radix == 1) continue;
    if (!builder.readable(radix * index + digits[i])) index = builder.clean(index);
    index = radix * index + (builder.readable(radix * index + digits[i]) ? digits[i] : builder.clean(digits[i]));
  }
  return index;
}

/// The entry of a table of more than 16, which is read as a list with four rows for each digit.
TFHEPP2_RARE inline Numeral read_long_table(Builder& builder, std::span<const Wire> digits, const WordTable& table,
                                            IntegerShape shape) {
  Numeral index;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if (table.radices[i] > 1) index.digits.push_back(digits[i]);
  }
  index.shape.bits = 2 * static_cast<unsigned>(index.digits.size());
  ClearDigits rows(shape);
  for (unsigned row = 0; row >> index.shape.bits == 0; ++row) {
    std::size_t place = 0;
    std::size_t weight = 1;
    unsigned rest = row;
    for (const unsigned radix : table.radices) {
      if (radix > 1)
        place += std::exchange(weight, weight * radix) * std::min(std::exchange(rest, rest / 4) % 4, radix - 1);
    }
    rows.push_back(WideInteger::of(table.entries[place]));
  }
  return read_rows(builder, rows, index);
}

TFHEPP2_DEFINITION op::digit_table{
    .name = "digit_table",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const auto& table = op.get<WordTable>();
          const unsigned* radix = table.radices.data();
          std::size_t place = 0;
          std::size_t weight = 1;
          for (std::size_t i = 0; i < in.size(); ++i) {
            const IntegerShape shape = op.operand_type(i).shape();
            if (op.number == 1) place += static_cast<std::size_t>(in[i].word(0));
            for (std::size_t j = 0; op.number == 0 && j < shape.digits(); ++j, weight *= *radix++)
              place += weight * in[i].bits(2 * j, shape.digit_bits(j));
          }
          return ClearResults{WideInteger::of(table.entries[place])};
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const auto& table = op.get<WordTable>();
          LeanVector<Wire> digits = joined(in).digits;
          for (std::size_t i = 0; op.number == 0 && i < digits.size(); ++i)
            digits[i] = table.radices[i] == 1 ? Wire{} : digits[i].within(0, static_cast<int>(table.radices[i]) - 1);
          if (table.entries.size() > box_count) return LeanVector{read_long_table(builder, digits, table, op.shape())};
          const Wire index = op.number == 1 ? tally(builder, in, static_cast<int>(table.entries.size()) - 1)
                                            : table_index(builder, digits, table.radices);
          Numeral result{{}, op.shape()};
          for (std::size_t i = 0; i < op.shape().digits(); ++i) {
            const auto digit = [&](int place) {
              return WideInteger::of(table.entries[static_cast<std::size_t>(place)])
                  .bits(2 * i, op.shape().digit_bits(i));
            };
            result.digits.push_back(builder.lookup(index, digit));
          }
          return LeanVector{result};
        }};

}  // namespace tfhepp2::detail
