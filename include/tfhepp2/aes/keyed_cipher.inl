#pragma once

// The definitions of keyed_cipher.hpp, which is included first. The operands of each operation start with the three
// words of the key.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/aes/rounds.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"

namespace tfhepp2::detail::aes {

/// The data of the operations.
struct Given {
  double log2_failure;
  AesBlock bytes = {};

  [[nodiscard]] Attributes attributes(std::size_t number, std::size_t nodes) const {
    return {static_cast<int>(number),
            attach(*this, {.hash = hash_in(bytes[0], bytes[15] + 256U * bytes[3]), .nodes = nodes})};
  }

  friend bool operator==(const Given&, const Given&) = default;
};

template <bool Inverse>
struct Tables {
  static const Tables& get() {
    static const Tables tables;
    return tables;
  }

  Box box = Direction{Inverse}.box();
  SharedTable round = round_table({Inverse}, box, 0);
  SharedTable last = last_table(box);
};

template <bool Inverse>
Rounds rounds_of(Builder& builder, const Bits& keys, const Op& op) {
  return {{builder.graph(), op.get<Given>().log2_failure},
          {Inverse},
          Inverse ? inverse_keys(keys) : keys,
          Tables<Inverse>::get().round};
}

TFHEPP2_RARE inline LeanVector<Numeral> write_keys(Builder& builder, Numerals in, const Op& op) {
  Rounds rounds = rounds_of<false>(builder, in[0].digits, op);
  rounds.expand_keys();
  const std::span<const Wire> keys = rounds.round_keys;
  return {{rounds.round_keys, {}},
          {rounds.selectors(keys.first(state_bits)), {}},
          {rounds.selectors(keys.last(state_bits)), {}}};
}

template <bool Inverse>
TFHEPP2_RARE LeanVector<Numeral> write_block(Builder& builder, Numerals in, const Op& op) {
  const Rounds rounds = rounds_of<Inverse>(builder, in[0].digits, op);
  Bits state;
  for (const Wire& block : joined(in.subspan(3)).digits) rounds.nodes.split(state, builder.clean(block), 2);
  // A rotation takes each bit under the key of the round keys.
  for (std::size_t i = 0; i < state.size(); ++i)
    state[i] = rounds.nodes.refreshed(state[i], Sort::block) ^ rounds.round_keys[i];
  state = rounds.middle_rounds(std::move(state), 1);
  LeanVector<Numeral> bytes;
  // The last round key of the inverse is the first of the cipher.
  for (std::size_t i = 0; i < 16; ++i)
    bytes.push_back({rounds.last_round(state, i, Tables<Inverse>::get().last, in[Inverse ? 1 : 2].digits, 0), {}});
  return bytes;
}

TFHEPP2_RARE inline LeanVector<Numeral> write_column(Builder& builder, Numerals in, const Op& op) {
  const auto bytes = std::span(op.get<Given>().bytes).first<4>();
  const Rounds rounds = rounds_of<false>(builder, in[0].digits, op);
  return {
      {rounds.look_up_second_round(static_cast<std::size_t>(op.number), bytes, Tables<false>::get().box, in[1].digits),
       {}}};
}

TFHEPP2_RARE inline LeanVector<Numeral> write_stream(Builder& builder, Numerals in, const Op& op) {
  const Rounds rounds = rounds_of<false>(builder, in[0].digits, op);
  const Bits state = rounds.middle_rounds(rounds.mixed(joined(in.subspan(3)).digits, 2), 3);
  LeanVector<Numeral> bytes;
  for (auto i = static_cast<std::size_t>(op.number); bytes.size() < op.results.size(); ++i)
    bytes.push_back(
        {rounds.last_round(state, i, Tables<false>::get().last, in[2].digits, op.get<Given>().bytes[i]), {}});
  return bytes;
}

inline constexpr Definition expansion = raw_definition("aes_keys", write_keys);
inline constexpr Definition encryption = raw_definition("aes_encrypt", write_block<false>);
inline constexpr Definition decryption = raw_definition("aes_decrypt", write_block<true>);
/// Its number is that of the column, and the first four bytes are what ShiftRows brings to its rows.
inline constexpr Definition counter_column = raw_definition("aes_column", write_column);
/// From the four columns. Its number is the first byte that it gives, and the bytes are the masks.
inline constexpr Definition counter_block = raw_definition("aes_stream", write_stream);

inline constexpr WordType byte_type = WordType::of({8, false});
/// A selector and an eighth of a lookup, which has 32 outputs, for each bit of each round.
inline constexpr std::size_t block_nodes = 4 * state_bits * round_count;

TFHEPP2_RARE TFHEPP2_COMPILED KeyedCipher::KeyedCipher(const Handle& key, double log2_failure)
    : log2_failure_(log2_failure) {
  const WordType one = WordType::of_samples(state_bits);
  const std::array types{WordType::of_samples(state_bits * (round_count + 1)), one, one};
  keys_ = record(expansion, {&key, 1}, types, Given{log2_failure}.attributes(0, 0));
}

TFHEPP2_RARE TFHEPP2_COMPILED Handles KeyedCipher::apply(Direction direction, std::span<const Handle> bytes) const {
  Handles operands = keys_;
  operands.insert(operands.end(), bytes.begin(), bytes.end());
  require_keys(backend_of(*runtime_of(operands)));
  return record(direction.inverse ? decryption : encryption, operands, std::vector(16, byte_type),
                Given{log2_failure_}.attributes(0, block_nodes));
}

TFHEPP2_RARE TFHEPP2_COMPILED Handles KeyedCipher::key_stream(CounterColumns& kept, const AesBlock& counter,
                                                              std::size_t first,
                                                              std::span<const std::uint8_t> masks) const {
  Handles operands = keys_;
  for (std::size_t column = 0; column < 4; ++column) {
    Given given{log2_failure_};
    for (std::size_t row = 0; row < 4; ++row) given.bytes[row] = counter[Direction{false}.source(4 * column + row)];
    if (!kept[column].looked_up.value || kept[column].bytes != given.bytes)
      kept[column] = {given.bytes,
                      record(counter_column, keys_, WordType::of_samples(4 * multiples), given.attributes(column, 0))};
    operands.push_back(kept[column].looked_up);
  }
  Given given{log2_failure_};
  std::ranges::copy(masks, &given.bytes[first]);
  return record(counter_block, operands, std::vector(masks.size(), byte_type), given.attributes(first, block_nodes));
}

}  // namespace tfhepp2::detail::aes
