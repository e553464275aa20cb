#pragma once

// The rounds of AES on encrypted bits at the phases 0 and 1/2, where XOR is addition (Wang et al., ePrint 2024/1318).
// A round takes one circuit bootstrap per bit. The eight selectors of a byte then look up its S-box output and the
// multiples that MixColumns needs, all at once.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/aes/cipher.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/circuit_nodes.hpp"

namespace tfhepp2::detail::aes {

/// Bytes are eight bits each, the lowest first.
using Bits = LeanVector<Wire>;

/// The bits that a byte's lookup gives: its S-box output times each factor of MixColumns.
inline constexpr std::size_t multiples = 32;

/// The packed table of a round, for a byte that is first XORed with `mask`. Without a direction's factors it is the
/// S-box.
inline SharedTable round_table(Direction direction, const std::array<std::uint8_t, 256>& box, unsigned mask,
                               std::uint32_t outputs = multiples) {
  TableData table{.outputs = outputs};
  table.entries.reserve(box.size() * outputs);
  for (unsigned x = 0; x < box.size(); ++x) {
    for (std::size_t distance = 0; 8 * distance < outputs; ++distance) {
      const unsigned product = times(box[x ^ mask], outputs == multiples ? direction.factor(distance) : 1);
      for (unsigned bit = 0; bit < 8; ++bit) table.entries.push_back((product >> bit & 1U) != 0 ? half_turn : 0);
    }
  }
  return share(std::move(table));
}

/// From a byte and a key byte to the four digits of the output.
inline SharedTable last_table(const std::array<std::uint8_t, 256>& box) {
  TableData table{.outputs = 4};
  for (unsigned both = 0; both < 1U << 16U; ++both) {
    for (unsigned place = 0; place < 4; ++place)
      table.entries.push_back(static_cast<Phase>((box[both % 256] ^ both / 256) >> (2 * place) & 3U) * coarse_unit);
  }
  return share(std::move(table));
}

/// The round keys of the inverse cipher, which gets the structure of the forward one by mixing them (FIPS 197, 5.3.5).
inline Bits inverse_keys(const Bits& round_keys) {
  Bits keys(round_keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::size_t round = i / 128;
    const Wire* from = round_keys.data() + 128 * (round_count - round);
    if (round % round_count == 0) keys[i] = from[i % 128];
    for (std::size_t term = 0; round % round_count != 0 && term < multiples; ++term) {
      if ((times(1U << term % 8, Direction{true}.factor(term / 8)) >> i % 8 & 1) != 0)
        keys[i] = keys[i] ^ from[8 * below(i % 128 / 8, term / 8) + term % 8];
    }
  }
  return keys;
}

/// Writes one direction of the cipher, a block at a time.
struct Rounds {
  CircuitNodes nodes;
  Direction direction;
  Bits round_keys;
  SharedTable table;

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

  /// Appends byte i of the state after a round. `looked_up(j)` points to the `multiples` of byte j before it.
  void mix(Bits& state, std::size_t i, FunctionRef<const Wire*(std::size_t)> looked_up, std::size_t round) const {
    for (std::size_t bit = 0; bit < 8; ++bit) {
      Wire& sum = state.push_back(round_keys[128 * round + 8 * i + bit]);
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

  /// The rounds from `first` to the ninth.
  [[nodiscard]] Bits middle_rounds(Bits state, std::size_t first) const {
    for (std::size_t round = first; round < round_count; ++round) state = mixed(look_up(state, table), round);
    return state;
  }

  /// The four clean blocks of byte i after the last round, XORed with a mask. `key` is that round's, as selectors.
  [[nodiscard]] Wires last_round(const Bits& state, std::size_t i, const SharedTable& last, const Bits& key,
                                 unsigned mask) const {
    Bits index = selectors(std::span(state).subspan(8 * direction.source(i), 8));
    index.append(&key[8 * i], &key[8 * i] + 8);
    Bits digits;
    nodes.look_up(digits, last, index, coarse_unit);
    Wires blocks;
    for (std::size_t place = 0; place < 4; ++place)
      blocks.push_back(nodes.to_block(digits[place], Sort::entry, 3, static_cast<int>(mask >> (2 * place) & 3U)));
    return blocks;
  }

  /// Extends the first round key to all.
  void expand_keys() {
    const SharedTable box = round_table(direction, direction.box(), 0, 8);
    for (std::size_t round = round_keys.size() / 128; round <= round_count; ++round) {
      Bits next(round_keys.end() - 128, round_keys.end());
      const Bits substituted = look_up(std::span(next).last(32), box);
      for (std::size_t bit = 0; bit < 8; ++bit)
        next[bit] = next[bit] ^ Wire::constant(round_constant(round) >> bit & 1);
      for (std::size_t i = 0; i < 128; ++i) next[i] = next[i] ^ (i < 32 ? substituted[(i + 8) % 32] : next[i - 32]);
      for (const Wire& bit : next) round_keys.push_back(nodes.refreshed(bit, Sort::entry));
    }
  }
};

}  // namespace tfhepp2::detail::aes
