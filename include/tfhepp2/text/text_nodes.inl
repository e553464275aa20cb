#pragma once

// The definitions of text_nodes.hpp, which is included first.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/integer/columns.hpp"
#include "tfhepp2/text/like.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> pad_text(Builder& builder, Numerals in, IntegerShape shape) {
  return {slice(builder, in[0], std::int64_t{in[0].shape.bits} - shape.bits, shape)};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_length(Builder& builder, Numerals in, IntegerShape shape) {
  const TextBytes text(in[0]);
  Columns sum(builder, index_bits(text.capacity() + 1));
  for (std::size_t i = 0; i < text.capacity(); ++i) sum.add(0, negated(text.is_padding(builder, i)));
  return {resize(builder, std::move(sum).numeral(), shape)};
}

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

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_to_lower(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {change_case(builder, in[0], true)};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_to_upper(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  return {change_case(builder, in[0], false)};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_starts_with(Builder& builder, Numerals in,
                                                                   IntegerShape /*shape*/) {
  return {Numeral::bit(matches_at(builder, TextBytes(in[0]), TextBytes(in[1]), 1, false)[0])};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_ends_with(Builder& builder, Numerals in,
                                                                 IntegerShape /*shape*/) {
  const TextBytes text(in[0]);
  return {Numeral::bit(any_nonzero(builder, matches_at(builder, text, TextBytes(in[1]), text.capacity() + 1, true)))};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_contains(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  const TextBytes text(in[0]);
  return {Numeral::bit(any_nonzero(builder, matches_at(builder, text, TextBytes(in[1]), text.capacity(), false)))};
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_find(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  const TextBytes text(in[0]);
  return first_set(builder, matches_at(builder, text, TextBytes(in[1]), text.capacity(), false), in[2]);
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Numeral> text_like(Builder& builder, Numerals in, IntegerShape /*shape*/) {
  const TextBytes text(in[0]);
  const TextBytes pattern(in[1]);
  const auto escape = static_cast<int>(in[2].clear().value_or(WideInteger{}).bits(0, 8));
  const auto clear = pattern.clear();
  return {
      Numeral::bit(clear ? like_clear(builder, text, *clear, escape) : like_secret(builder, text, pattern, escape))};
}

}  // namespace tfhepp2::detail
