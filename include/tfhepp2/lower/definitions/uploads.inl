#pragma once

// The definition of `op::from_bits`. lower/blocks.hpp is included first.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/ladders/nodes.hpp"
#include "tfhepp2/lower/ladders/writer.hpp"

namespace tfhepp2::detail {

/// Its address counts from the page of the first operand.
inline BitField field_of(const Op& op) {
  return {static_cast<std::size_t>(op.number / 2), op.shape().bits, op.number % 2 == 1 ? 8 : op.shape().bits};
}

/// The source of the page of a piece.
inline std::uint32_t page_of(const LadderWriter& w, const Op& op, const BitField& piece) {
  return w.input(op.operands[piece.page(w.degree)])[0].terms[0].source;
}

/// Whether a value is one piece, whose rungs stand where those of the ladder that is being written do.
inline bool is_in_step(const LadderWriter& w, const BitField& field) {
  return field.pieces() == 1 && field.width() == w.width();
}

TFHEPP2_RARE inline Flags uploaded_bits(LadderWriter& w, const Op& op, std::size_t /*which*/) {
  const BitField field = field_of(op);
  Flags bits;
  for (std::size_t i = 0; i < field.pieces(); ++i) {
    const std::uint32_t page = page_of(w, op, field[i]);
    for (std::size_t bit = 0; bit < field[i].bits; ++bit) {
      const auto coefficient = static_cast<std::uint32_t>(field[i].coefficient(w.degree, bit));
      bits.push_back(w.flags.input(w.ladders.selector({page, coefficient})));
    }
  }
  return bits;
}

TFHEPP2_RARE inline Ladder uploaded_ladder(LadderWriter& w, const Op& op, std::size_t /*which*/,
                                           const WideInteger& factor) {
  const BitField field = field_of(op);
  if (!is_in_step(w, field)) return none;
  const Ladder page = w.ladders.page(page_of(w, op, field), w.model());
  const int offset = -static_cast<int>(field.coefficient(w.degree, 0));
  // A small factor amplifies the rounding of the upload, which is harmless, and leaves the room above for a product.
  if (factor.shape().bits <= 12) return w.ladders.sum({{page, offset, static_cast<int>(factor.word(0))}});
  LeanVector<Ladders::Part> parts;
  for_each_signed_digit(factor, w.rungs(), [&](std::size_t place, int sign) {
    parts.push_back({page, offset + static_cast<int>(place * w.stride()), sign});
  });
  return w.ladders.sum(std::move(parts));
}

/// The polynomial of the bits stands for the unsigned number, which is the signed one modulo 2^bits only.
inline std::uint32_t uploaded_word(LadderWriter& w, const Op& op) {
  const BitField field = field_of(op);
  if (!is_in_step(w, field) || (op.shape().is_signed && field.bits < w.rungs())) return none;
  return w.ladders.selector({page_of(w, op, field), static_cast<std::uint32_t>(field.coefficient(w.degree, 0)),
                             static_cast<std::uint32_t>(field.width()), field.bits});
}

inline constexpr LadderRules upload_rules{
    .bits = uploaded_bits, .ladder = uploaded_ladder, .word = uploaded_word, .only_moves = true};

TFHEPP2_RARE inline LeanVector<Numeral> uploaded_digits(Builder& builder, Numerals in, const Op& op) {
  const Model& model = builder.model();
  const BitField field = field_of(op);
  const WordType::Kind kind = op.results[0].kind;
  const unsigned each = kind == WordType::small ? field.bits : 2;
  Numeral result;
  for (std::size_t i = 0; i < field.pieces(); ++i) {
    const BitField piece = field[i];
    TableData table{.outputs = static_cast<std::uint32_t>(divide_up(piece.bits, each)),
                    .unit = kind == WordType::addend ? wide_unit : model.unit(),
                    .stride = each};
    for (std::size_t bit = 0; bit < piece.bits; ++bit)
      table.entries.push_back(static_cast<Phase>(piece.coefficient(model.degree, bit)));
    const Node node{Kind::digits, Sort::list, Sort::block, builder.graph().number(share(std::move(table)))};
    const std::uint32_t page = in[piece.page(model.degree)].digits[0].terms[0].source;
    std::uint32_t source = builder.graph().add(node, std::array{expanded_page(builder.graph(), page, 0)});
    for (unsigned bit = 0; bit < piece.bits; bit += each)
      result.digits.push_back(Wire::of(source++, 0, (1 << std::min(each, piece.bits - bit)) - 1, model.unit()));
  }
  return {result};
}

TFHEPP2_DEFINITION op::from_bits{
    .name = "from_bits", .lower = uploaded_digits, .is_raw = true, .is_searched = false, .ladders = &upload_rules};

}  // namespace tfhepp2::detail
