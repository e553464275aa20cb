#pragma once

// The *ladder* of an integer x is a ring sample whose *rung* k has the phase x / 2^(k+1) modulo 1. It is the encoding
// of Chen, Laine, Player and Xia, "High-Precision Arithmetic in Homomorphic Encryption", cut off after some rungs.
// Ladders add with no carries, one CMUX chooses a whole one, and moving the rungs up doubles the value. The client
// reads them from the lowest up, each with a margin of a quarter turn.
//
// The rungs stand a stride apart, from coefficient 0 on. What lies between them is other values, and never matters.
//
// This file lists what a program does with ladders. Its noise is found afterwards, and with it the selectors' gadget.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>

#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/lower/ladders/flags.hpp"

namespace tfhepp2::detail {

/// The number of a ladder. Number 0 is zero.
using Ladder = std::uint32_t;

/// The error that a ladder starts with.
struct OwnError {
  double variance = 0;
  double bias = 0;  ///< a bound on the part that is not random

  friend bool operator==(const OwnError&, const OwnError&) = default;
};

class Ladders {
 public:
  /// A bit of an upload or, with a width, all bits of a piece as one polynomial.
  struct Selector {
    std::uint32_t page;  ///< the source of its upload's page
    std::uint32_t coefficient;
    std::uint32_t width = 0;
    std::uint32_t bits = 1;
    /// If it comes from digits, the bits of its rotation. Then `page` is their word, and `coefficient` counts the
    /// places of all its rotations.
    std::uint32_t computed = 0;

    [[nodiscard]] bool is_computed() const { return computed > 0; }

    friend bool operator==(const Selector&, const Selector&) = default;
  };

  /// factor X^exponent ladder.
  struct Part {
    Ladder ladder;
    int exponent = 0;
    int factor = 1;

    friend bool operator==(const Part&, const Part&) = default;
  };

  /// A page of an upload; or the ladder of some digits; or a choice; or else the sum of its parts and its clear words.
  struct Entry {
    std::uint32_t page = none;
    WordId digits = none;
    OwnError error = {};
    /// zero + selector (one - zero). If it has parts too, they give the same from the last of them, with no product.
    std::uint32_t selector = none;
    Ladder one = 0;
    Ladder zero = 0;
    /// If `one` is `zero` with each of its choices reversed, plus this ladder. Then it has no errors but theirs.
    Ladder beside = none;
    LeanVector<Part> parts = {};
    LeanVector<std::uint64_t> clear = {};
    int stride = 1;  ///< of those words, or of the rungs from digits

    /// The coefficients of its residue class from this one on are zero. Past N they would come round to the low rungs.
    std::size_t extent = 0;
    bool is_clear = true;  ///< whether it has no mask
    double depth = 0;      ///< about the CMUXes whose noise it has
  };

  std::size_t most = 0;  ///< past so many, it throws `NeedsRotations`

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] const Entry& operator[](Ladder ladder) const { return entries_[ladder]; }
  [[nodiscard]] std::span<const Selector> selectors() const { return selectors_; }

  /// About the work for all that it has, in rotations.
  [[nodiscard]] double price() const {
    return 2.5 * choice_level_price * static_cast<double>(size()) +
           2 * (ladder_step_price + selector_level_price) * static_cast<double>(selectors_.size());
  }

  /// The ladders that lead to some, in rising order, but for zero and what lies behind those that are seen. It marks
  /// them.
  [[nodiscard]] LeanVector<Ladder> cone(std::span<const Ladder> roots, std::span<bool> is_seen) const {
    LeanVector<Ladder> found;
    const auto reach = [&](Ladder ladder) {
      if (ladder != 0 && !std::exchange(is_seen[ladder], true)) found.push_back(ladder);
    };
    for (const Ladder root : roots) reach(root);
    for (std::size_t i = 0; i < found.size(); ++i) {  // NOLINT(*-loop-convert): it grows
      const Entry& entry = entries_[found[i]];
      for (const Part& part : entry.parts) reach(part.ladder);
      reach(entry.one);
      reach(entry.zero);
    }
    sort_distinct(found);
    return found;
  }

  /// Such a choice is far quieter than others.
  [[nodiscard]] bool multiplies_clear(const Entry& choice) const {
    return entries_[choice.one].is_clear && entries_[choice.zero].is_clear;
  }

  std::uint32_t selector(const Selector& wanted) {
    const auto next = static_cast<std::uint32_t>(selectors_.size());
    const std::uint32_t found = selector_index_.find_or_add(hash_in(hash_in(0, wanted.page), wanted.coefficient), next,
                                                            [&](std::uint32_t i) { return selectors_[i] == wanted; });
    if (found == next) selectors_.push_back(wanted);
    return found;
  }

  /// The ladders of some clear values, each `gap` coefficients further on, and all within a stride.
  Ladder clear(std::span<const WideInteger> values, std::size_t rungs, std::size_t stride, std::size_t gap) {
    const std::size_t step = values.size() == 1 ? 1 : stride / gap;
    Entry entry{.stride = static_cast<int>(stride / step), .extent = rungs * stride};
    entry.clear.resize(rungs * step);
    std::uint64_t hash = stride;
    bool is_zero = true;
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::uint64_t rung = 0;
      for (std::size_t k = 0; k < rungs; ++k)
        entry.clear[k * step + i] = rung = rung / 2 | std::uint64_t{values[i].bit(k)} << 63U;
      const WideInteger own = values[i].wrapped({static_cast<unsigned>(rungs), false});
      hash = hash_in(hash_in(hash, own.word(0)), own.word(1));
      is_zero = is_zero && own == WideInteger{};
    }
    if (is_zero) return 0;
    return add(std::move(entry), hash);
  }

  /// All ladders of a page, whose rungs fill the lower half.
  Ladder page(std::uint32_t source, const Model& model) {
    return add({.page = source, .error = {0, model.ladders.fresh_bias}, .extent = model.degree / 2, .is_clear = false},
               hash_in(1, source));
  }

  /// The ladder of a word's digits.
  Ladder spread(WordId word, std::size_t rungs, std::size_t stride, const OwnError& error) {
    return add({.digits = word,
                .error = error,
                .stride = static_cast<int>(stride),
                .extent = rungs * stride,
                .is_clear = false},
               hash_in(2, word));
  }

  /// An exponent is a multiple of the stride, less an offset that brings another residue class to the front.
  Ladder sum(LeanVector<Part> parts) {
    erase_if(parts, [](const Part& part) { return part.ladder == 0; });
    if (parts.empty()) return 0;
    if (parts.size() == 1 && parts[0].exponent == 0 && parts[0].factor == 1) return parts[0].ladder;
    Entry entry;
    std::uint64_t hash = 0;
    for (const auto& [ladder, exponent, factor] : parts) {
      const Entry& own = entries_[ladder];
      hash = hash_in(hash_in(hash, ladder), static_cast<unsigned>(exponent * 8192 + factor));
      entry.is_clear = entry.is_clear && own.is_clear;
      entry.extent = std::max(entry.extent, own.extent + static_cast<std::size_t>(std::max(exponent, 0)));
      entry.depth += factor * factor * own.depth;
    }
    entry.parts = std::move(parts);
    return add(std::move(entry), hash);
  }

  /// `one` if a bit is set, and otherwise `zero`.
  Ladder choose(std::uint32_t selector, Ladder one, Ladder zero) {
    Entry entry = product(selector, one, zero);
    entry.extent = std::max(entries_[one].extent, entries_[zero].extent);
    entry.depth += std::max(entries_[one].depth, entries_[zero].depth);
    const auto is_opposite = [&](Ladder i) {
      return entries_[i].selector == selector && entries_[i].one == zero && entries_[i].zero == one;
    };
    const std::uint64_t hash = hash_in(hash_in(0, selector), std::uint64_t{one} + zero);
    const Ladder opposite = index_.find(hash_in(hash, 0), is_opposite);
    if (opposite != none) entry.parts = {{one}, {zero}, {.ladder = opposite, .factor = -1}};
    return add(std::move(entry), hash);
  }

  /// `low` adds up those terms of `all` that some bits choose. If the top bit is set, this takes the other terms in
  /// their place, and `beside` too.
  Ladder reflect(std::uint32_t top, Ladder low, Ladder all, Ladder beside) {
    const Ladder one = sum({{all}, {beside}, {.ladder = low, .factor = -1}});
    Entry entry = product(top, one, low);
    entry.beside = beside;
    entry.extent = entries_[one].extent;
    entry.depth += entries_[low].depth + entries_[beside].depth;
    return add(std::move(entry), hash_in(hash_in(3, top), one));
  }

  /// The product of a word and a ladder, which has room for it.
  Ladder multiply(std::uint32_t word, Ladder ladder, std::size_t stride) {
    if (ladder == 0) return 0;
    const std::size_t bits = selectors_[word].bits;
    Entry entry = product(word, ladder, 0);
    entry.extent = entries_[ladder].extent + (bits - 1) * stride;
    entry.depth += static_cast<double>(bits * bits) * entries_[ladder].depth;
    return add(std::move(entry), hash_in(hash_in(0, word), ladder));
  }

 private:
  [[nodiscard]] Entry product(std::uint32_t selector, Ladder one, Ladder zero) const {
    Entry entry{.selector = selector, .one = one, .zero = zero, .is_clear = false};
    entry.depth = multiplies_clear(entry) ? 1.0 / 512 : 1;
    return entry;
  }

  /// Equal ladders are one, so that the bound on the noise knows their errors to be the same.
  Ladder add(Entry entry, std::uint64_t hash) {
    if (size() > most) throw NeedsRotations{};
    const Ladder found = index_.find_or_add(hash_in(hash, 0), static_cast<Ladder>(size()), [&](Ladder i) {
      const Entry& other = entries_[i];
      return other.page == entry.page && other.selector == entry.selector && other.one == entry.one &&
             other.zero == entry.zero && other.parts == entry.parts && other.clear == entry.clear &&
             other.stride == entry.stride && other.digits == entry.digits && other.error == entry.error &&
             other.beside == entry.beside && other.extent == entry.extent;
    });
    if (found == size()) entries_.push_back(std::move(entry));
    return found;
  }

  LeanVector<Entry> entries_{Entry{}};
  HashIndex index_;
  LeanVector<Selector> selectors_;
  HashIndex selector_index_;
};

}  // namespace tfhepp2::detail
