#pragma once

// The definitions of definitions.hpp, which is included first.

#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/lower/digits/columns.hpp"
#include "tfhepp2/lower/ladders/text.hpp"
#include "tfhepp2/lower/text/like.hpp"
#include "tfhepp2/text/split_searches.hpp"

namespace tfhepp2::detail {

TFHEPP2_DEFINITION op::text_length{.name = "text_length",
                                   .lower =
                                       [](Builder& builder, Numerals in, const Op& op) {
                                         const TextBytes text(in[0]);
                                         Columns sum(builder, index_bits(text.capacity() + 1));
                                         for (std::size_t i = 0; i < text.capacity(); ++i)
                                           sum.add(0, negated(text.is_padding(builder, i)));
                                         return LeanVector{resize(builder, std::move(sum).numeral(), op.shape())};
                                       },
                                   .ladders = &position_rules<search_padding, capacity_of_text>};

/// The letters are 0x41 to 0x5a and 0x61 to 0x7a, so only the third digit of a byte changes, by 2. It takes three
/// rotations.
TFHEPP2_RARE inline Numeral change_case(Builder& builder, Numeral text, bool to_lower) {
  for (std::size_t first = 0; first < text.digits.size(); first += 4) {
    const std::span<Wire> byte = std::span(text.digits).subspan(first, 4);
    // Bit 0 says that an even third digit makes a letter, and bit 1 that an odd one does.
    const Wire by_low = builder.lookup(byte[1], byte[0], [](int upper, int lower) {
      const int nibble = 4 * upper + lower;
      return (nibble >= 0x1 ? 1 : 0) + (nibble <= 0xa ? 2 : 0);
    });
    const Wire letters = builder.lookup(byte[3], by_low, [](int top, int bits) { return top == 1 ? bits : 0; });
    byte[2] = builder.lookup(byte[2], letters, [&](int digit, int bits) {
      return (bits >> digit % 2 & 1) == 0 ? digit : digit % 2 + (to_lower ? 2 : 0);
    });
  }
  return text;
}

TFHEPP2_DEFINITION op::change_case{
    .name = "change_case",
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{detail::change_case(builder, in[0], op.number == 1)}; },
    .ladders = &case_rules};

/// Whether the second operand stands at each place of the first. With `to_the_end`, only padding may follow it.
inline LeanVector<Wire> all_matches(Builder& builder, Numerals in, bool to_the_end) {
  const TextBytes text(in[0]);
  return matches_at(builder, text, TextBytes(in[1]), text.capacity() + (to_the_end ? 1 : 0), to_the_end);
}

inline std::size_t matching_nodes(const Op& op) {
  return op.operand_type(0).blocks() * op.operand_type(1).blocks() / 4;
}

TFHEPP2_DEFINITION op::starts_with{
    .name = "starts_with",
    .lower =
        [](Builder& builder, Numerals in, const Op& /*op*/) {
          return only(matches_at(builder, TextBytes(in[0]), TextBytes(in[1]), 1, false)[0]);
        },
    .ladders = &starts_with_rules};

TFHEPP2_DEFINITION op::ends_with{
    .name = "ends_with",
    .lower = [](Builder& builder, Numerals in,
                const Op& /*op*/) { return only(any_nonzero(builder, all_matches(builder, in, true))); },
    .nodes = matching_nodes,
    .ladders = &contains_rules<true>};

TFHEPP2_RARE inline ClearResults clear_contains(const Op& op, ClearOperands in) {
  const auto byte = [&](std::size_t which, std::size_t i) {
    const std::size_t capacity = op.operand_type(which).bits / 8;
    return i < capacity ? in[which].bits(8 * (capacity - 1 - i), 8) : 0;
  };
  const auto [first, last] = starts_of(op);
  for (std::size_t start = first; start < last; ++start) {
    std::size_t j = 0;
    while (byte(1, j) != 0 && byte(1, j) == byte(0, start + j)) ++j;
    if (byte(1, j) == 0) return {WideInteger::of(1)};
  }
  return {WideInteger{}};
}

TFHEPP2_DEFINITION op::contains{
    .name = "contains",
    .meaning = clear_contains,
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const auto [first, last] = starts_of(op);
          Numeral rest = in[0];
          rest.digits.truncate(rest.digits.size() - 4 * first);
          return only(
              any_nonzero(builder, matches_at(builder, TextBytes(rest), TextBytes(in[1]), last - first, false)));
        },
    .nodes = [](const Op& op) { return (starts_of(op).second - starts_of(op).first) * op.operand_type(1).blocks(); },
    .passes = search_passes,
    .ladders = &contains_rules<false>};

TFHEPP2_DEFINITION op::find{.name = "find",
                            .lower =
                                [](Builder& builder, Numerals in, const Op& op) {
                                  return detail::first_set(builder, all_matches(builder, in, false),
                                                           Numeral::constant(WideInteger::of(op.number), op.shape()));
                                },
                            .nodes = matching_nodes,
                            .ladders = &position_rules<search_text, number_of_operation>};

TFHEPP2_DEFINITION op::like{.name = "like",
                            .lower =
                                [](Builder& builder, Numerals in, const Op& op) {
                                  const TextBytes text(in[0]);
                                  const TextBytes pattern(in[1]);
                                  const auto clear = pattern.clear();
                                  return only(clear ? like_clear(builder, text, *clear, op.number)
                                                    : like_secret(builder, text, pattern, op.number));
                                },
                            .nodes = matching_nodes};

}  // namespace tfhepp2::detail
