#pragma once

// The pass that gives all tests for an unsigned overflow one form, which reads the terms and not their sum: a - b
// borrows if a < b, and a + b carries if a > ~b. The sum is then free to move, and share_carries.hpp joins the two
// again if it stays.

#include "tfhepp2/ir/passes/collect_sums.hpp"

namespace tfhepp2::detail {

/// `if_so` where the terms, which are old words, overflow.
inline WordId emit_overflow(Rewriter& r, const TwoTerms& terms, int if_so) {
  const int otherwise = 1 - if_so;
  if (terms.subtracts) return emit_comparison(r, r(terms.a), r(terms.b), {if_so, otherwise, otherwise});
  const WordId room = r.emit(op::complement, {r(terms.b)}, r.old().type(terms.b));
  return emit_comparison(r, r(terms.a), room, {otherwise, otherwise, if_so});
}

/// A replacement for the comparison of a sum with another word.
TFHEPP2_RARE inline WordIds overflow_test(Rewriter& r, WordId sum, WordId other, const Outcomes& outcomes) {
  const Op op = r.old().maker(sum);
  const auto terms = two_terms(op);
  if (!terms || outcomes.below == outcomes.above || r.old().type(terms->a).is_signed) return {};
  const WordType type = r.old().type(terms->a);
  if (op.results[0] == type) {  // a + b < a, a + b < b, and a - b > a
    if (terms->subtracts)
      return other == terms->a && asks_above(outcomes) ? WordIds{emit_overflow(r, *terms, outcomes.above)} : WordIds{};
    const bool matches = (other == terms->a || other == terms->b) && asks_below(outcomes);
    return matches ? WordIds{emit_overflow(r, *terms, outcomes.below)} : WordIds{};
  }
  // A sum that is wide enough to be exact, against the end of its terms' range.
  const WideInteger* limit = r.old().constant(other);
  const IntegerShape exact{type.bits + 1, terms->subtracts};
  if (limit == nullptr || !holds(op.shape(), exact)) return {};
  const WideInteger border =
      asks_below(outcomes) ? *limit : *limit + WideInteger::of(1);  // the least that is not below
  if (border != WideInteger::of(terms->subtracts ? 0 : 1).shifted(static_cast<int>(type.bits))) return {};
  return {emit_overflow(r, *terms, terms->subtracts ? outcomes.below : outcomes.above)};
}

TFHEPP2_RARE inline void recognise_carries(Rewriter& r) {
  const bool is_changed = r.rewrite([&](const Op& op) -> WordIds {
    if (!op.is(op::overflowing_add) && !op.is(op::overflowing_sub))
      return match_comparison(op, [&](WordId a, WordId b, const Outcomes& own) { return overflow_test(r, a, b, own); });
    const WordType type = op.results[0];
    if (type.is_signed || op.operand_type(0) != type || op.operand_type(1) != type) return {};
    const TwoTerms terms{op.operands[0], op.operands[1], op.is(op::overflowing_sub)};
    return {emit_sum(r, {r(terms.a), r(terms.b), terms.subtracts}, type), emit_overflow(r, terms, 1)};
  });
  if (is_changed) collect_sums(r);
}

}  // namespace tfhepp2::detail
