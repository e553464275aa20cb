#pragma once

// The definitions of keyed_cipher.hpp, which is included first.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/aes/rounds.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail::aes {

inline constexpr Direction forwards{.inverse = false};
inline constexpr Direction backwards{.inverse = true};

TFHEPP2_RARE inline Bits read_bits(const Recording& recording, const Handle& value) {
  const Wires wires = recording.read(value);
  return {wires.begin(), wires.end()};
}

TFHEPP2_RARE inline Handle make_bits(const Recording& recording, std::span<const Wire> bits) {
  Wires wires;
  for (const Wire& bit : bits) wires.push_back(bit);
  return recording.make(std::move(wires));
}

TFHEPP2_RARE TFHEPP2_COMPILED KeyedCipher::KeyedCipher(const Handle& key, double log2_failure)
    : log2_failure_(log2_failure) {
  const DefaultFloatingPoint environment;
  const Recording recording(key);
  Rounds rounds{{recording.graph(), log2_failure}, forwards, read_bits(recording, key), round_table(forwards, box_, 0)};
  rounds.expand_keys();
  const std::span<const Wire> keys = rounds.round_keys;
  forward_ = {make_bits(recording, keys), make_bits(recording, rounds.selectors(keys.last(state_bits))), rounds.table,
              last_table(box_)};
  first_key_ = make_bits(recording, rounds.selectors(keys.first(state_bits)));
  recording.finish();
}

TFHEPP2_RARE TFHEPP2_COMPILED const KeyedCipher::Schedule& KeyedCipher::inverse() const {
  const std::scoped_lock lock(mutex_);
  if (inverse_) return *inverse_;
  const DefaultFloatingPoint environment;
  const Recording recording(forward_.round_keys);
  const auto box = backwards.box();
  // The last round key of the inverse is the first of the cipher, which is there as selectors already.
  Schedule schedule{make_bits(recording, inverse_keys(read_bits(recording, forward_.round_keys))), first_key_,
                    round_table(backwards, box, 0), last_table(box)};
  recording.finish();
  return inverse_.emplace(std::move(schedule));
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handle> KeyedCipher::apply(
    Direction direction, std::size_t count, FunctionRef<const Handle&(std::size_t)> byte) const {
  const Schedule& schedule = direction.inverse ? inverse() : forward_;
  const DefaultFloatingPoint environment;
  const Recording recording(nullptr, 2 + count, [&](std::size_t i) -> const Handle& {
    return i == 0 ? schedule.round_keys : i == 1 ? schedule.last_key : byte(i - 2);
  });
  // Inside `evaluate`, the nodes run on the evaluator of that call.
  require_keys(recording.backend());
  recording.backend().enable_circuits(*runtime()->backend().circuits());
  const Rounds rounds{
      {recording.graph(), log2_failure_}, direction, read_bits(recording, schedule.round_keys), schedule.round_table};
  const Bits last_key = read_bits(recording, schedule.last_key);
  std::vector<Handle> out;
  for (std::size_t first = 0; first < count; first += 16) {
    Bits state;
    for (std::size_t i = first; i < first + 16; ++i) {
      for (const Wire& block : recording.read(byte(i)))
        rounds.nodes.split(state, Builder(recording.graph()).clean(block), 2);
    }
    // A rotation takes each bit under the key of the round keys.
    for (std::size_t i = 0; i < state.size(); ++i)
      state[i] = rounds.nodes.refreshed(state[i], Sort::block) ^ rounds.round_keys[i];
    state = rounds.middle_rounds(std::move(state), 1);
    for (std::size_t i = 0; i < 16; ++i)
      out.push_back(recording.make(rounds.last_round(state, i, schedule.last_table, last_key, 0)));
  }
  recording.finish();
  return out;
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handle> KeyedCipher::key_stream(CounterColumns& kept, const AesBlock& counter,
                                                                          std::size_t skipped,
                                                                          std::span<const std::uint8_t> masks) const {
  std::vector<const Handle*> operands{&forward_.round_keys, &forward_.last_key, &first_key_};
  for (const CounterColumn& column : kept) {
    if (column.looked_up.value) operands.push_back(&column.looked_up);
  }
  const DefaultFloatingPoint environment;
  const Recording recording(nullptr, operands.size(), [&](std::size_t i) -> const Handle& { return *operands[i]; });
  const Rounds rounds{
      {recording.graph(), log2_failure_}, forwards, read_bits(recording, forward_.round_keys), forward_.round_table};
  const Bits first_key = read_bits(recording, first_key_);
  const Bits last_key = read_bits(recording, forward_.last_key);

  std::vector<Handle> out;
  Bits state;
  for (std::size_t place = skipped; place < skipped + masks.size(); ++place) {
    if (place == skipped || place % 16 == 0) {
      const AesBlock block = advanced(counter, place / 16);
      Bits looked_up;
      for (std::size_t column = 0; column < 4; ++column) {
        std::array<std::uint8_t, 4> bytes{};  // what ShiftRows brings to its rows
        for (std::size_t row = 0; row < 4; ++row) bytes[row] = block[rounds.direction.source(4 * column + row)];
        if (!kept[column].looked_up.value || kept[column].bytes != bytes)
          kept[column] = {bytes, make_bits(recording, rounds.look_up_second_round(column, bytes, box_, first_key))};
        for (const Wire& bit : recording.read(kept[column].looked_up)) looked_up.push_back(bit);
      }
      state = rounds.middle_rounds(rounds.mixed(looked_up, 2), 3);
    }
    out.push_back(
        recording.make(rounds.last_round(state, place % 16, forward_.last_table, last_key, masks[place - skipped])));
  }
  recording.finish();
  return out;
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle concatenate(std::span<const Handle> parts) {
  if (parts.size() == 1) return parts[0];
  const DefaultFloatingPoint environment;
  const Recording recording(nullptr, parts.size(), [&](std::size_t i) -> const Handle& { return parts[i]; });
  Wires blocks;
  for (const Handle& part : parts) {
    for (const Wire& block : recording.read(part)) blocks.push_back(block);
  }
  Handle whole = recording.make(std::move(blocks), true);
  recording.finish();
  return whole;
}

}  // namespace tfhepp2::detail::aes
