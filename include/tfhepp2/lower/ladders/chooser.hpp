#pragma once

// Chooses among ladders by flags, each of which it follows down to the selectors of its bits. It knows no words.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/lower/ladders/ladders.hpp"

namespace tfhepp2::detail {

/// Its functions throw `NeedsRotations` once it has written more than it is allowed.
class LadderChooser {
 public:
  FlagGraph flags;
  Ladders ladders;

  /// `flag ? one : zero`. A flag that is itself a choice makes one among the outcomes of its two cases.
  [[gnu::noinline]] Ladder choose(Flag flag, Ladder one, Ladder zero) {
    if (one != zero && static_cast<double>(flags[flag].depth) > std::min(allowed_, deepest_choice))
      throw NeedsRotations{};
    for (LeanVector<Choosing> waiting{{flag, one, zero}}; !waiting.empty();) {
      const Choosing own = normal(waiting.back());
      const FlagGraph::Entry entry = flags[own.flag];
      const auto wanted = [&](const Choosing& part) {
        const Ladder result = chosen(part);
        if (result == none) waiting.push_back(part);
        return result;
      };
      Ladder result = chosen(own);
      if (result == none && entry.condition == none) {
        result = ladders.choose(entry.one, own.one, own.zero);
      } else if (result == none) {
        const Ladder if_set = wanted({entry.one, own.one, own.zero});
        const Ladder if_clear = wanted({entry.zero, own.one, own.zero});
        if (if_set != none && if_clear != none) result = wanted({entry.condition, if_set, if_clear});
      }
      if (result == none) continue;
      remember(own, result);
      waiting.pop_back();
    }
    return chosen({flag, one, zero});
  }

  /// The sum of `term(i)` over the bits i that are set. Those that are XORed with one top bit share its product.
  [[gnu::noinline]] Ladder weigh(std::span<const Flag> bits, FunctionRef<Ladder(std::size_t)> term) {
    LeanVector<Ladders::Part> parts;
    for (std::size_t i = 0; i < bits.size();) {
      const Flag top = flags.top_of(bits[i]);
      if (top == none) {
        if (bits[i] != 0) parts.push_back({choose(bits[i], term(i), 0)});
        ++i;
        continue;
      }
      LeanVector<Ladders::Part> low;
      LeanVector<Ladders::Part> all;
      for (; i < bits.size() && flags.top_of(bits[i]) == top; ++i)
        low.push_back({choose(flags[bits[i]].zero ^ bits[i] % 2, all.push_back({term(i)}).ladder, 0)});
      const Ladder beside = i < bits.size() && bits[i] == top ? term(i++) : 0;
      const Ladder chosen = ladders.sum(std::move(low));
      parts.push_back({ladders.reflect(flags[top].one, chosen, ladders.sum(std::move(all)), beside)});
    }
    return ladders.sum(std::move(parts));
  }

 protected:
  /// From now on it may write ladders for twice the work of so many rotations, each of which is a hundred ladders.
  void allow_choices(double rotations) {
    allowed_ = std::min(2000 + 200 * rotations, 0x1p20);
    ladders.most = limit_after(ladders.size(), 1);
    flags.most = limit_after(flags.size(), 4);
    most_choices_ = limit_after(choices_.size(), 4);
  }

  /// The size to which a list may grow, by `each` entries for each ladder that is allowed.
  [[nodiscard]] std::size_t limit_after(std::size_t size, std::size_t each) const {
    return std::min(size + each * static_cast<std::size_t>(allowed_), each << 20U);
  }

 private:
  static constexpr double deepest_choice = 0x1p16;  ///< more CMUXes than any ladder bears

  struct Choosing {
    Flag flag;
    Ladder one;
    Ladder zero;
    Ladder result = none;

    [[nodiscard]] std::uint64_t hash() const { return hash_in(hash_in(hash_in(0, flag), one), zero); }
    [[nodiscard]] bool asks_as(const Choosing& other) const {
      return flag == other.flag && one == other.one && zero == other.zero;
    }
  };

  static Choosing normal(const Choosing& own) {
    return own.flag % 2 == 0 ? own : Choosing{own.flag ^ 1U, own.zero, own.one};
  }

  /// `none` unless it was written, or takes nothing.
  [[nodiscard]] Ladder chosen(const Choosing& any) const {
    const Choosing own = normal(any);
    if (own.flag == 0 || own.one == own.zero) return own.zero;
    const std::uint32_t found =
        choice_index_.find(own.hash(), [&](std::uint32_t i) { return choices_[i].asks_as(own); });
    return found == none ? none : choices_[found].result;
  }

  void remember(Choosing own, Ladder result) {
    if (choices_.size() > most_choices_) throw NeedsRotations{};
    own.result = result;
    const auto next = static_cast<std::uint32_t>(choices_.size());
    if (choice_index_.find_or_add(own.hash(), next, [&](std::uint32_t i) { return choices_[i].asks_as(own); }) == next)
      choices_.push_back(own);
  }

  double allowed_ = 0;
  std::size_t most_choices_ = 0;
  LeanVector<Choosing> choices_;
  HashIndex choice_index_;
};

}  // namespace tfhepp2::detail
