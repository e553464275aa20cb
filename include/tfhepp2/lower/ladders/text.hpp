#pragma once

// The operations on texts, as functions of their bits.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/lower/ladders/choices.hpp"

namespace tfhepp2::detail {

/// The bits of byte i of a text, which are zero past its capacity.
inline std::span<const Flag> byte_of(const Flags& text, std::size_t i) {
  static constexpr std::array<Flag, 8> padding{};
  return 8 * i < text.size() ? std::span(text).subspan(text.size() - 8 * i - 8, 8) : padding;
}

/// Whether the second operand stands at a byte of the first. With `to_the_end`, only padding may follow it.
TFHEPP2_RARE inline Flag match_at(LadderWriter& w, const Op& op, std::size_t start, bool to_the_end) {
  const Flags& text = w.bits(op.operands[0]);
  const Flags& pattern = w.bits(op.operands[1]);
  const std::size_t capacity = pattern.size() / 8;
  Flag rest = to_the_end ? w.flags.any(byte_of(text, start + capacity)) ^ 1U : 1;
  for (std::size_t j = capacity; j-- > 0;) {
    rest = w.flags.compare(byte_of(text, start + j), byte_of(pattern, j), false, 0, rest, 0);
    if (!to_the_end) rest = w.flags.choose(w.flags.any(byte_of(pattern, j)), rest, 1);
  }
  return rest;
}

inline std::size_t capacity_of_text(const Op& op) { return op.operand_type(0).bits / 8; }

/// A part compares 16 bytes in all. A byte takes up to 24 CMUXes, or twice that if its selectors come from digits, and
/// a ladder that is read bears about 1,000 of those.
inline std::size_t starts_in_part(const Op& op) {
  return std::max<std::size_t>(128 / std::max(op.operand_type(1).bits, 8U), 1);
}

/// The first start that a search looks at, and the one past its last.
inline std::pair<std::size_t, std::size_t> starts_of(const Op& op) {
  const auto part = static_cast<std::size_t>(op.number);
  if (part == 0) return {0, capacity_of_text(op)};
  return {(part - 1) * starts_in_part(op), std::min(part * starts_in_part(op), capacity_of_text(op))};
}

template <bool ToTheEnd>
inline constexpr LadderRules contains_rules{[](LadderWriter& w, const Op& op, std::size_t /*which*/) {
  Flag found = 0;
  const auto [first, last] = starts_of(op);
  for (std::size_t start = first; start < last + (ToTheEnd ? 1 : 0); ++start)
    found = w.flags.either(match_at(w, op, start, ToTheEnd), found);
  return Flags{found};
}};

inline constexpr LadderRules starts_with_rules{
    [](LadderWriter& w, const Op& op, std::size_t /*which*/) { return Flags{match_at(w, op, 0, false)}; }};

inline std::uint32_t search_text(LadderWriter& w, const Op& op, AtPosition at, AnyChoice choose) {
  std::uint32_t result = at(SIZE_MAX);
  for (std::size_t i = capacity_of_text(op); i-- > 0;) result = choose(match_at(w, op, i, false), at(i), result);
  return result;
}
inline std::size_t number_of_operation(const Op& op) { return static_cast<std::size_t>(op.number); }

inline std::uint32_t search_padding(LadderWriter& w, const Op& op, AtPosition at, AnyChoice choose) {
  const Flags& text = w.bits(op.operands[0]);
  std::uint32_t result = at(SIZE_MAX);
  for (std::size_t i = text.size() / 8; i-- > 0;) result = choose(w.flags.any(byte_of(text, i)), result, at(i));
  return result;
}

/// A letter has the top bits 01, and 1 to 26 in its low five. Bit 5 is its case.
inline constexpr LadderRules case_rules{[](LadderWriter& w, const Op& op, std::size_t /*which*/) {
  constexpr std::array<Flag, 5> last_letter{0, 1, 0, 1, 1};
  Flags text = w.bits(op.operands[0]);
  for (std::size_t first = 0; first < text.size(); first += 8) {
    const std::span<Flag> byte = std::span(text).subspan(first, 8);
    const Flag in_range =
        w.flags.both(w.flags.any(byte.first(5)), w.flags.compare(byte.first(5), last_letter, false, 1, 1, 0));
    const Flag is_letter = w.flags.both(byte[7] ^ 1U, w.flags.both(byte[6], in_range));
    byte[5] = op.number == 1 ? w.flags.either(byte[5], is_letter) : w.flags.both(byte[5], is_letter ^ 1U);
  }
  return text;
}};

}  // namespace tfhepp2::detail
