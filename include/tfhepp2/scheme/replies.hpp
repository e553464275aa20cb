#pragma once

// The client reads ladders. No branch and no address here depends on a value.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tfhepp2/scheme/uploads.hpp"

namespace tfhepp2::detail {

/// A page of a reply travels as `RoundedSlots` of this many slots, which are the coefficients that its pieces can
/// reach.
inline std::size_t reply_slots(const BitLayout& layout, std::size_t degree, std::size_t page) {
  return 2 * std::bit_ceil(layout.slots_in(degree, page));
}

/// Adds the messages of a leaf to those of its blocks, from the phases of its pages, end to end. Each rung, less half
/// of the one below, is 0 or 1/2.
inline void read_rungs(std::uint8_t* messages, const ValueType& type, const BitField& field, std::size_t degree,
                       const std::uint64_t* phases) {
  const unsigned each = bits_per_block(type);
  std::uint64_t rung = 0;
  for (std::size_t bit = 0; bit < field.bits; ++bit) {
    const BitField piece = field[bit / field.piece];
    rung = bit % field.piece == 0 ? 0 : rung / 2;
    const std::uint64_t phase = phases[piece.page(degree) * degree + piece.coefficient(degree, bit % field.piece)];
    const std::uint64_t value = (phase - rung + (std::uint64_t{1} << 62U)) >> 63U;
    rung |= value << 63U;
    messages[bit / each] |= static_cast<std::uint8_t>(value << bit % each);
  }
}

/// The value whose leaves `read(messages, type, leaf)` gives.
template <class T>
T from_ladders(FunctionRef<void(std::uint8_t*, const ValueType&, std::size_t)> read) {
  SecretBuffer<std::uint8_t> messages(blocks_of<T>);
  std::size_t first = 0;
  std::size_t leaf = 0;
  for (const ValueType& type : value_types<T>())
    read(messages.data() + std::exchange(first, first + type.blocks()), type, leaf++);
  return from_messages<T>([&](std::size_t i) -> std::uint64_t { return messages.data()[i]; });
}

template <class T, class Ring>
std::vector<T> read_reply(const RoundedSlots<Ring>& slots, std::size_t rows, const TrlweKey<Ring>& key) {
  constexpr std::size_t n = Ring::degree;
  SecretBuffer<std::uint64_t> phases(slots.samples().size() * n);
  RingCipher<Ring> cipher(key);
  for (std::size_t i = 0; i < slots.samples().size(); ++i)
    cipher.phase(phases.data() + i * n, slots.samples()[i].words().data());
  const BitLayout layout = layout_of(value_types<T>(), rows);
  return map_indices(rows, [&](std::size_t row) {
    return from_ladders<T>([&](std::uint8_t* messages, const ValueType& type, std::size_t leaf) {
      read_rungs(messages, type, layout[row * layout.columns() + leaf], n, phases.data());
    });
  });
}

}  // namespace tfhepp2::detail
