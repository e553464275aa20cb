#pragma once

// The rounds of AES on encrypted bits at the phases 0 and 1/2, where XOR is addition (Wang et al., ePrint 2024/1318).
// A round takes one circuit bootstrap per bit. The eight selectors of a byte then look up its S-box output and the
// multiples that MixColumns needs, all at once. ShiftRows only renames bits, and the rest of a round is XOR.
//
// The graph does not check the noise of these nodes. noise.hpp bounds it, and must change with them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/aes/cipher.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/circuit_nodes.hpp"

namespace tfhepp2::detail::aes {

/// Bytes are eight bits each, the lowest first.
using Bits = LeanVector<Wire>;

/// The bits of a state or a round key, and of one of its four columns.
inline constexpr std::size_t state_bits = 128;
inline constexpr std::size_t column_bits = 32;

/// The bits that a byte's lookup gives: its S-box output times each of the four factors of MixColumns.
inline constexpr std::size_t multiples = 32;

using Box = std::array<std::uint8_t, 256>;

inline void append_bits(TableData& table, unsigned byte) {
  for (unsigned bit = 0; bit < 8; ++bit) table.entries.push_back((byte >> bit & 1U) != 0 ? half_turn : 0);
}

/// The packed table from a byte to its S-box output.
inline SharedTable box_table(const Box& box) {
  TableData table{.outputs = 8};
  for (const std::uint8_t output : box) append_bits(table, output);
  return share(std::move(table));
}

/// The packed table from a byte, which is first XORed with `mask`, to its `multiples`.
inline SharedTable round_table(Direction direction, const Box& box, unsigned mask) {
  TableData table{.outputs = multiples};
  table.entries.reserve(box.size() * multiples);
  for (unsigned byte = 0; byte < box.size(); ++byte) {
    for (std::size_t distance = 0; distance < 4; ++distance)
      append_bits(table, times(box[byte ^ mask], direction.factor(distance)));
  }
  return share(std::move(table));
}

/// The packed table of the last round: from a byte and then a key byte to the four digits of S(byte) XOR key.
inline SharedTable last_table(const Box& box) {
  TableData table{.outputs = 4};
  for (unsigned key = 0; key < 256; ++key) {
    for (const std::uint8_t output : box) {
      for (unsigned place = 0; place < 4; ++place)
        table.entries.push_back(static_cast<Phase>((output ^ key) >> (2 * place) & 3U) * coarse_unit);
    }
  }
  return share(std::move(table));
}

/// Bit i of InvMixColumns of a round key. The map is linear over GF(2), so that is the XOR of those bits of its column
/// whose own image has bit i set: at most `column_bits` of them, which `noise::log2_aes_failure` counts on.
inline Wire unmixed_bit(std::span<const Wire> key, std::size_t i) {
  Wire sum;
  for (std::size_t distance = 0; distance < 4; ++distance) {
    for (unsigned bit = 0; bit < 8; ++bit) {
      const unsigned image = times(1U << bit, Direction{.inverse = true}.factor(distance));
      if ((image >> i % 8 & 1U) != 0) sum = sum ^ key[8 * below(i / 8, distance) + bit];
    }
  }
  return sum;
}

/// The round keys of the inverse cipher, in the order of its rounds. All but the first and the last are unmixed, which
/// gives it the structure of the forward one (FIPS 197, 5.3.5).
inline Bits inverse_keys(const Bits& round_keys) {
  Bits keys;
  for (std::size_t round = 0; round <= round_count; ++round) {
    const auto key = std::span(round_keys).subspan(state_bits * (round_count - round), state_bits);
    const bool is_outer = round == 0 || round == round_count;
    for (std::size_t i = 0; i < state_bits; ++i) keys.push_back(is_outer ? key[i] : unmixed_bit(key, i));
  }
  return keys;
}

/// Writes one direction of the cipher, a block at a time.
struct Rounds {
  CircuitNodes nodes;
  Direction direction;
  Bits round_keys;    ///< end to end, in the order of this direction
  SharedTable table;  ///< its `round_table`, without a mask

  /// One circuit bootstrap for each bit.
  [[nodiscard]] Bits selectors(std::span<const Wire> bits) const {
    Bits result;
    for (const Wire& bit : bits) result.push_back(nodes.selector(bit, Sort::entry));
    return result;
  }

  /// The entries of a table for each byte.
  [[nodiscard]] Bits look_up(std::span<const Wire> bytes, const SharedTable& entries) const {
    Bits out;
    for (; !bytes.empty(); bytes = bytes.subspan(8)) nodes.look_up(out, entries, selectors(bytes.first(8)), half_turn);
    return out;
  }

  /// Appends byte i of the state after a round: its key byte, XORed with one multiple of each of the four bytes that
  /// ShiftRows brings to its column. `looked_up(j)` points to the `multiples` of byte j before the round.
  void mix(Bits& state, std::size_t i, FunctionRef<const Wire*(std::size_t)> looked_up, std::size_t round) const {
    for (std::size_t bit = 0; bit < 8; ++bit) {
      Wire& sum = state.push_back(round_keys[state_bits * round + 8 * i + bit]);
      for (std::size_t distance = 0; distance < 4; ++distance)
        sum = sum ^ looked_up(direction.source(below(i, distance)))[8 * distance + bit];
    }
  }

  /// The state after a round, from the `multiples` of each byte before it.
  [[nodiscard]] Bits mixed(const Bits& looked_up, std::size_t round) const {
    Bits state;
    for (std::size_t i = 0; i < 16; ++i) mix(state, i, [&](std::size_t j) { return &looked_up[j * multiples]; }, round);
    return state;
  }

  /// The `multiples` of one column after the first round of a clear block. `bytes` is what ShiftRows brings to that
  /// column's rows. `key` is the first round key, as selectors, so the round takes no rotation: they look up a table
  /// that has the clear byte as its mask.
  [[nodiscard]] Bits look_up_second_round(std::size_t column, std::span<const std::uint8_t, 4> bytes, const Box& box,
                                          const Bits& key) const {
    Bits first_round;  // by row
    for (std::size_t row = 0; row < 4; ++row) {
      const auto key_byte = std::span(key).subspan(8 * direction.source(4 * column + row), 8);
      nodes.look_up(first_round, round_table(direction, box, bytes[row]), key_byte, half_turn);
    }
    const auto by_row = [&](std::size_t j) { return &first_round[j % 4 * multiples]; };
    Bits state;
    for (std::size_t row = 0; row < 4; ++row) mix(state, 4 * column + row, by_row, 1);
    return look_up(state, table);
  }

  /// The rounds from `first` to the ninth.
  [[nodiscard]] Bits middle_rounds(Bits state, std::size_t first) const {
    for (std::size_t round = first; round < round_count; ++round) state = mixed(look_up(state, table), round);
    return state;
  }

  /// The four clean blocks of byte i after the last round, XORed with a mask. `key` is that round's, as selectors.
  [[nodiscard]] Bits last_round(const Bits& state, std::size_t i, const SharedTable& last, const Bits& key,
                                unsigned mask) const {
    Bits index = selectors(std::span(state).subspan(8 * direction.source(i), 8));
    index.append(&key[8 * i], &key[8 * i] + 8);
    Bits digits;
    nodes.look_up(digits, last, index, coarse_unit);
    Bits blocks;
    for (std::size_t place = 0; place < 4; ++place) {
      const auto mask_digit = static_cast<int>(mask >> (2 * place) & 3U);
      blocks.push_back(nodes.to_block(digits[place], Sort::entry, 3, mask_digit));
    }
    return blocks;
  }

  /// Adds the round keys that are missing (FIPS 197, 5.2). Each bit is refreshed, so that it has the noise of one
  /// rotation.
  void expand_keys() {
    const SharedTable box = box_table(direction.box());
    for (std::size_t round = round_keys.size() / state_bits; round <= round_count; ++round) {
      Bits next(round_keys.end() - state_bits, round_keys.end());
      // The first column gains the round constant, and the last one substituted and turned by a byte.
      const Bits substituted = look_up(std::span(next).last(column_bits), box);
      for (std::size_t i = 0; i < 8; ++i) next[i] = next[i] ^ Wire::constant(round_constant(round) >> i & 1);
      for (std::size_t i = 0; i < column_bits; ++i) next[i] = next[i] ^ substituted[(i + 8) % column_bits];
      // Each other column gains the new one before it.
      for (std::size_t i = column_bits; i < state_bits; ++i) next[i] = next[i] ^ next[i - column_bits];
      for (const Wire& bit : next) round_keys.push_back(nodes.refreshed(bit, Sort::entry));
    }
  }
};

}  // namespace tfhepp2::detail::aes
