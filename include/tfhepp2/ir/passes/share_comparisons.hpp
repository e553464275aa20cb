#pragma once

// The pass for comparisons of one word with constants. Those of a byte read tests of its two nibbles, which one
// rotation each gives for all constants. Those of a wider word become one operation, whose lowering can weigh the
// selectors of its bits against all that they save.

#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include "tfhepp2/ir/passes/patterns.hpp"

namespace tfhepp2::detail {

struct ClearComparison {
  WordId word;
  const WideInteger* constant;
  Outcomes outcomes;  ///< of the word against the constant
};

inline std::optional<ClearComparison> clear_comparison(const Program& program, const Op& op) {
  if (!op.is(op::compare) || op.operands.size() != 2) return std::nullopt;
  const Outcomes outcomes = Outcomes::of(op.number);
  if (const WideInteger* second = program.constant(op.operands[1])) return {{op.operands[0], second, outcomes}};
  if (const WideInteger* first = program.constant(op.operands[0]))
    return {{op.operands[1], first, outcomes.mirrored()}};
  return std::nullopt;
}

/// The `byte_rank` of an operation that orders a byte and a constant, and its flag where that is at least 2.
inline std::optional<std::pair<WordId, int>> emit_byte_rank(Rewriter& r, const Op& op) {
  const auto comparison = clear_comparison(r.old(), op);
  if (!comparison || comparison->outcomes.below == comparison->outcomes.above) return std::nullopt;
  const WordType type = r.old().type(comparison->word);
  const WideInteger least = *comparison->constant + WideInteger::of(asks_below(comparison->outcomes) ? 0 : 1);
  if (type.is_signed || type.bits < 5 || type.bits > 8 || least.wrapped({8, false}) != least) return std::nullopt;
  const WordId rank =
      r.emit(op::byte_rank, {r(comparison->word)}, WordType::of({2, false}), {static_cast<int>(least.word(0))});
  return std::pair{rank, comparison->outcomes.above};
}

/// An index of four values moves four digits in one rotation, so a narrow choice by such a comparison needs no flag.
TFHEPP2_RARE inline void rank_bytes(Rewriter& r) {
  if (!r.abilities.moves) return;
  r.rewrite([&](const Op& op) -> WordIds {
    if (const auto rank = emit_byte_rank(r, op)) {
      const WordId two = r.constant(WideInteger::of(2), WordType::of({2, false}));
      return {emit_comparison(r, rank->first, two, rank->second == 1 ? if_at_least : if_below)};
    }
    if (!op.is(op::select) || op.number != 0) return {};
    std::size_t digits = 0;
    for (const WordType& type : op.results) digits += type.shape().digits();
    const auto rank = digits <= 4 ? emit_byte_rank(r, r.old().maker(op.operands[0])) : std::nullopt;
    if (!rank) return {};
    WordIds operands;
    for (int value = 0; value < 4; ++value) {
      const std::size_t first = (value >= 2) == (rank->second == 1) ? 1 : 1 + op.results.size();
      for (const WordId word : op.operands.subspan(first, op.results.size())) operands.push_back(r(word));
    }
    operands.push_back(rank->first);
    return r.emit(op::element_at, operands, op.results);
  });
}

TFHEPP2_RARE inline void share_comparisons(Rewriter& r) {
  if (!r.abilities.diagrams) return;
  // Selectors take more than a rotation for each bit, and a comparison at most one for two.
  constexpr std::size_t fewest = 4;
  struct Family {
    LeanVector<ClearComparison> members = {};
    WordIds flags = {};
    std::size_t passed = 0;
  };
  std::map<WordId, Family> families;
  const auto member = [&](const Op& op) {
    const auto own = clear_comparison(r.old(), op);
    const WordType type = own ? r.old().type(own->word) : WordType{};
    return type.bits > 4 && type.is_number() && own->constant->wrapped(type.shape()) == *own->constant ? own
                                                                                                       : std::nullopt;
  };
  r.for_each([&](const Op& op) {
    if (const auto own = member(op)) families[own->word].members.push_back(*own);
  });
  r.rewrite([&](const Op& op) -> WordIds {
    const auto own = member(op);
    if (!own || families[own->word].members.size() < fewest) return {};
    Family& family = families[own->word];
    if (family.flags.empty()) {
      WordIds operands{r(own->word)};
      LeanVector<int> numbers;
      LeanVector<WordType> results;
      for (const ClearComparison& one : family.members) {
        operands.push_back(r.constant(*one.constant, r.old().type(own->word)));
        numbers.push_back(one.outcomes.number());
        results.push_back(flag_type);
      }
      const Measures measures{.hash = numbers.size(), .bytes = sizeof(int) * numbers.size()};
      family.flags = r.emit(op::compare_each, operands, results, {.data = attach(std::move(numbers), measures)});
    }
    return {family.flags[family.passed++]};
  });
}

}  // namespace tfhepp2::detail
