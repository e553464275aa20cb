#pragma once

// The rounds of AES on encrypted bits at the phases 0 and 1/2, where XOR is addition (Wang et al., ePrint 2024/1318).
// A round takes one circuit bootstrap per bit. The eight selectors of a byte then look up its S-box output and the
// multiples that MixColumns needs, all at once.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/aes/cipher.hpp"
#include "tfhepp2/lut/vertical_packing.hpp"
#include "tfhepp2/scheme/encrypted.hpp"

namespace tfhepp2 {

namespace noise {

/// The variance of a bit that the S-box looks up. The first of its eight CMUXes chooses between clear polynomials,
/// which adds next to nothing. Four of them make a bit of the next state.
template <class P>
inline constexpr double aes_lookup = 7 * selected_cmux<typename P::CircuitSet>(0.5).total();

/// log2 of the probability that the worst bootstrap of `Aes<P>` fails. It counts all eight CMUXes, each at its worst.
template <class P>
inline constexpr double log2_aes_failure = [] {
  using C = typename P::CircuitSet;
  using Keys = detail::CircuitKeys<P>;
  constexpr double round_key =
      32 * 32 * blind_rotation<C>;  // an inverse round key's bit is a sum of fewer refreshed ones
  return std::max({log2_cmux_failure<C>(32, round_key + switches<C, Keys::theta>, 0.25), Keys::log2_into_failure,
                   Keys::log2_back_failure(16), log2_failure<P>});
}();

}  // namespace noise

namespace detail::aes {

/// Bytes are eight bits each, the lowest first. All functions take any number of bytes or blocks, as one batch.
template <class P>
class Rounds {
  using C = typename P::CircuitSet;
  using Ring = typename C::Ring;
  using A = Arithmetic<typename Ring::Torus>;

 public:
  using Bits = std::vector<OutputTlwe<C>>;
  using Selectors = typename CircuitKeys<P>::Selectors;
  /// The bits that a byte's lookup gives: its S-box output times each factor of MixColumns.
  static constexpr std::size_t multiples = 32;

  /// What a direction needs of the key, in the order of its rounds.
  struct Schedule {
    Direction direction;
    Bits round_keys;
    Selectors last_key;
    PackedTable<Ring> round_table;
    PackedTable<Ring> last_table;  ///< from a byte and a key byte to the four digits of the output
  };

  /// Throws `MissingKeyError` unless the engine has `Keys::aes`.
  explicit Rounds(SharedEngine<P> engine)
      : engine_(std::move(engine)), loop_(&engine_->loop_key()), keys_(&engine_->circuit_keys()) {}

  [[nodiscard]] const SharedEngine<P>& engine() const { return engine_; }

  /// The table of a round, for a byte that is first XORed with `mask`.
  static PackedTable<Ring> round_table(Direction direction, const std::array<std::uint8_t, 256>& box, unsigned mask) {
    return {8, multiples, [&](std::size_t x, std::size_t bit) {
              return A::from_fraction(times(box[x ^ mask], direction.factor(bit / 8)) >> bit % 8 & 1, 1);
            }};
  }

  /// The inverse cipher gets the structure of the forward one by mixing its round keys (FIPS 197, 5.3.5).
  [[nodiscard]] Schedule schedule(Direction direction, const Bits& round_keys) const {
    Bits keys(round_keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::size_t round = i / 128;
      const auto* from = round_keys.data() + 128 * (direction.inverse ? round_count - round : round);
      if (!direction.inverse || round % round_count == 0) keys[i] = from[i % 128];
      for (std::size_t term = 0; direction.inverse && round % round_count != 0 && term < 32; ++term) {
        if ((times(1U << term % 8, direction.factor(term / 8)) >> i % 8 & 1) != 0)
          keys[i] += from[8 * below(i % 128 / 8, term / 8) + term % 8];
      }
    }
    const auto box = direction.box();
    const auto digit = [&](std::size_t both, std::size_t place) {
      return encode<typename Ring::Torus, 2>((box[both % 256] ^ both / 256) >> (2 * place) & 3U);
    };
    Selectors last_key = selectors(std::span(keys).last(128));
    return {direction, std::move(keys), std::move(last_key), round_table(direction, box, 0), {16, 4, digit}};
  }

  [[nodiscard]] Selectors selectors(std::span<const OutputTlwe<C>> bits) const {
    Selectors result;
    engine_->with_workspace(bits.size(),
                            [&](Workspace& workspace) { result = keys_->selectors(*loop_, bits, workspace); });
    return result;
  }

  /// The entries of `table` for each byte. `more(selectors, byte)` may append selectors to a byte's own.
  template <class More>
  [[nodiscard]] Bits look_up(const Bits& bytes, const PackedTable<Ring>& table, const More& more) const {
    Bits out(bytes.size() / 8 * table.outputs());
    engine_->with_workspace(bytes.size(), [&](Workspace& workspace) {
      workspace.for_each_run(
          bytes.size() / 8, bootstrap_run / 8, [&](std::size_t first, std::size_t size, Workspace& own) {
            const Selectors all = keys_->selectors(*loop_, std::span(bytes).subspan(8 * first, 8 * size), own);
            for (std::size_t i = 0; i < size; ++i) {
              Selectors index(all.data() + 8 * i, all.data() + 8 * i + 8);
              more(index, first + i);
              vertical_lookup(std::span(out).subspan((first + i) * table.outputs(), table.outputs()), index, table,
                              own);
            }
          });
    });
    return out;
  }

  [[nodiscard]] Bits look_up(const Bits& bytes, const Schedule& schedule) const {
    return look_up(bytes, schedule.round_table, [](Selectors& /*index*/, std::size_t /*byte*/) {});
  }

  /// Appends byte i of the next state. `looked_up(j)` points to the `multiples` of byte j of this one.
  template <class LookedUp>
  static void mix(Bits& state, std::size_t i, const LookedUp& looked_up, const Schedule& schedule, std::size_t round) {
    for (std::size_t bit = 0; bit < 8; ++bit) {
      auto& sum = state.emplace_back(schedule.round_keys[128 * round + 8 * i + bit]);
      for (std::size_t distance = 0; distance < 4; ++distance)
        sum += looked_up(schedule.direction.source(below(i, distance)))[8 * distance + bit];
    }
  }

  /// Runs the rounds from `first` to the ninth on whole blocks.
  [[nodiscard]] Bits middle_rounds(Bits state, const Schedule& schedule, std::size_t first) const {
    for (std::size_t round = first; round < round_count; ++round) {
      const Bits looked_up = look_up(state, schedule);
      state.clear();
      for (std::size_t i = 0; i < looked_up.size() / multiples; ++i) {
        mix(state, i % 16, [&](std::size_t j) { return &looked_up[(i / 16 * 16 + j) * multiples]; }, schedule, round);
      }
    }
    return state;
  }

  /// The last round, for `masks.size()` bytes from `first` on, each XORed with its mask: four clean blocks for each.
  [[nodiscard]] std::vector<OutputTlwe<P>> last_round(const Bits& state, const Schedule& schedule, std::size_t first,
                                                      std::span<const std::uint8_t> masks) const {
    Bits bytes;
    for (std::size_t i = first; i < first + masks.size(); ++i) {
      const auto* byte = &state[8 * (i / 16 * 16 + schedule.direction.source(i % 16))];
      bytes.insert(bytes.end(), byte, byte + 8);
    }
    const Bits digits = look_up(bytes, schedule.last_table, [&](Selectors& index, std::size_t i) {
      const auto* key = &schedule.last_key[8 * ((first + i) % 16)];
      index.insert(index.end(), key, key + 8);
    });
    const auto table = [&](Trlwe<typename P::Ring>& accumulator, std::size_t i) {
      load_function<2>(accumulator, [&](unsigned m) {
        return encode<typename P::Ring::Torus, 4>(m ^ (masks[i / 4] >> (i % 4 * 2) & 3U));
      });
    };
    std::vector<OutputTlwe<P>> blocks(digits.size());
    engine_->with_workspace(blocks.size(), [&](Workspace& workspace) {
      keys_->to_blocks(blocks, engine_->key().rotation, digits, table, workspace);
    });
    return blocks;
  }

  /// The same bits with the noise of one rotation, from samples that `key` switches.
  template <class Key, class Sample>
  [[nodiscard]] Bits refreshed(const Key& key, const std::vector<Sample>& bits) const {
    Bits out(bits.size());
    engine_->with_workspace(bits.size(), [&](Workspace& workspace) {
      const auto switched = workspace.borrow<InputTlwe<C>>(bits.size());
      key_switch(switched, key, bits, workspace);
      functional_bootstrap(out, keys_->rotation, switched,
                           make_test_vector<Ring, 0>([](unsigned) { return A::from_fraction(-1, 2); }), workspace);
    });
    for (auto& bit : out) bit.add_to_phase(A::from_fraction(1, 2));
    return out;
  }

  /// The bits of blocks that hold two each.
  [[nodiscard]] Bits bits_of(std::span<const Block<P>* const> blocks) const {
    std::vector<OutputTlwe<P>> bits;
    engine_->with_workspace(blocks.size(), [&](Workspace& workspace) {
      bits = CircuitKeys<P>::to_bits(engine_->key(), blocks, [](std::size_t) { return true; }, workspace);
    });
    return refreshed(keys_->into, bits);
  }

  /// Extends the 128 bits of a key to all round keys.
  void expand(Bits& keys) const {
    const auto box = Direction{false}.box();
    const PackedTable<Ring> table(
        8, 8, [&](std::size_t x, std::size_t bit) { return A::from_fraction(box[x] >> bit & 1, 1); });
    for (std::size_t round = keys.size() / 128; round <= round_count; ++round) {
      Bits next(keys.end() - 128, keys.end());
      const Bits substituted =
          look_up(Bits(next.end() - 32, next.end()), table, [](Selectors& /*index*/, std::size_t /*byte*/) {});
      for (std::size_t bit = 0; bit < 8; ++bit)
        next[bit].add_to_phase(A::from_fraction(round_constant(round) >> bit & 1, 1));
      for (std::size_t i = 0; i < 128; ++i) next[i] += i < 32 ? substituted[(i + 8) % 32] : next[i - 32];
      for (auto& bit : refreshed(*loop_, next)) keys.push_back(std::move(bit));
    }
  }

 private:
  SharedEngine<P> engine_;
  const typename CircuitOf<P>::Loop* loop_;
  const CircuitKeys<P>* keys_;
};

}  // namespace detail::aes
}  // namespace tfhepp2
