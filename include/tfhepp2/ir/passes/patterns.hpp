#pragma once

// What several passes look for, and write.

#include <optional>
#include <utility>

#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/ir/rewriter.hpp"

namespace tfhepp2::detail {

/// a + b or a - b, for two words of one integer type.
struct TwoTerms {
  WordId a;
  WordId b;
  bool subtracts;
};

inline std::optional<TwoTerms> two_terms(const Op& op) {
  if (!op.is(op::sum) || op.get<Summands>().size() != 2) return std::nullopt;
  const Summand* first = op.get<Summands>().data();
  const Summand* second = first + 1;
  if (first->factor.negative()) std::swap(first, second);
  if (first->is_product() || second->is_product() || first->factor != WideInteger::of(1) || !second->is_unit())
    return std::nullopt;
  const WordType type = op.operand_type(first->x);
  if (type != op.operand_type(second->x) || type.kind != WordType::integer) return std::nullopt;
  return TwoTerms{op.operands[first->x], op.operands[second->x], second->factor.negative()};
}

/// The two terms of a sum that has their type.
inline std::optional<TwoTerms> two_wrapping_terms(const Op& op) {
  const auto terms = two_terms(op);
  return terms && op.types[terms->a] == op.results[0] ? terms : std::nullopt;
}

/// On new words, as are the operands of what follows.
inline WordId emit_sum(Rewriter& rewriter, const TwoTerms& terms, WordType type) {
  const Summands summands{{.x = 0}, {.x = 1, .factor = WideInteger::of(terms.subtracts ? -1 : 1)}};
  return rewriter.emit(op::sum, {terms.a, terms.b}, type, sum_attributes(summands));
}

inline WordId emit_comparison(Rewriter& rewriter, WordId a, WordId b, const Outcomes& outcomes) {
  return rewriter.emit(op::compare, {a, b}, flag_type, {outcomes.number()});
}

/// The replacement that `rule(a, b, outcomes)` gives for a comparison of two words, taken in either order.
inline WordIds match_comparison(const Op& op, FunctionRef<WordIds(WordId, WordId, const Outcomes&)> rule) {
  if (!op.is(op::compare) || op.operands.size() != 2) return {};
  const Outcomes outcomes = Outcomes::of(op.number);
  const WordIds words = rule(op.operands[0], op.operands[1], outcomes);
  return words.empty() ? rule(op.operands[1], op.operands[0], outcomes.mirrored()) : words;
}

/// Whether a comparison only asks if its first operand is below the second, or only if it is above.
constexpr bool asks_below(const Outcomes& outcomes) { return outcomes.equal == outcomes.above; }
constexpr bool asks_above(const Outcomes& outcomes) { return outcomes.equal == outcomes.below; }

}  // namespace tfhepp2::detail
