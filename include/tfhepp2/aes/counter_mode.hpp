#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/aes/rounds.hpp"

namespace tfhepp2::detail::aes {

/// The first two rounds of counter mode, whose input is public. Round 1 needs no bootstrap: the selectors of the first
/// round key look up a table that is permuted by the counter. A column after it depends on four counter bytes only, so
/// round 2 keeps each column's lookups for as long as those stay the same.
template <class P>
class CounterRounds {
  using Bits = typename Rounds<P>::Bits;
  static constexpr std::size_t multiples = Rounds<P>::multiples;

 public:
  CounterRounds(const Rounds<P>& rounds, const typename Rounds<P>::Schedule& schedule,
                const typename Rounds<P>::Selectors& first_key)
      : rounds_(&rounds), schedule_(&schedule), first_key_(&first_key) {}

  /// The states after round 2, for `count` counters from `counter` on.
  Bits states(const AesBlock& counter, std::size_t count) {
    std::vector<std::shared_ptr<Bits>> columns;
    std::vector<std::shared_ptr<Bits>> fresh;
    Bits inputs;
    for (std::size_t i = 0; i < 4 * count; ++i) {
      const AesBlock block = advanced(counter, i / 4);
      std::array<std::uint8_t, 4> bytes{};
      for (std::size_t row = 0; row < 4; ++row) bytes[row] = block[direction.source(i % 4 * 4 + row)];
      Cached& cached = cache_[i % 4];
      if (!cached.looked_up || cached.bytes != bytes) {
        cached = {bytes, fresh.emplace_back(std::make_shared<Bits>())};
        first_round(inputs, i % 4, bytes);
      }
      columns.push_back(cached.looked_up);
    }
    Bits looked_up = rounds_->look_up(inputs, *schedule_);
    for (std::size_t i = 0; i < looked_up.size(); ++i) fresh[i / (4 * multiples)]->push_back(std::move(looked_up[i]));
    Bits state;
    for (std::size_t i = 0; i < 16 * count; ++i) {
      Rounds<P>::mix(
          state, i % 16, [&](std::size_t j) { return columns[i / 16 * 4 + j / 4]->data() + j % 4 * multiples; },
          *schedule_, 2);
    }
    return state;
  }

 private:
  static constexpr Direction direction{false};

  struct Cached {
    std::array<std::uint8_t, 4> bytes{};
    std::shared_ptr<Bits> looked_up;
  };

  /// Appends one column of the state after round 1. `bytes` is what ShiftRows brings to its rows.
  void first_round(Bits& state, std::size_t column, const std::array<std::uint8_t, 4>& bytes) const {
    Bits looked_up(4 * multiples);
    rounds_->engine()->with_workspace(0, [&](Workspace& workspace) {
      for_each_item(4, workspace, [&](std::size_t row, Workspace& own) {
        vertical_lookup(std::span(looked_up).subspan(row * multiples, multiples),
                        std::span(*first_key_).subspan(8 * direction.source(4 * column + row), 8),
                        Rounds<P>::round_table(direction, box_, bytes[row]), own);
      });
    });
    for (std::size_t row = 0; row < 4; ++row)
      Rounds<P>::mix(
          state, 4 * column + row, [&](std::size_t j) { return &looked_up[j % 4 * multiples]; }, *schedule_, 1);
  }

  const Rounds<P>* rounds_;
  const typename Rounds<P>::Schedule* schedule_;
  const typename Rounds<P>::Selectors* first_key_;
  std::array<std::uint8_t, 256> box_ = direction.box();
  std::array<Cached, 4> cache_;
};

}  // namespace tfhepp2::detail::aes
