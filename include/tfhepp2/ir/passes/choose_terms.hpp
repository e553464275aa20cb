#pragma once

// The pass that turns `c ? x + y : x` into `x + (c ? y : 0)`. The sum then cleans the digits that the choice moved, and
// may join a longer one.

#include <cstddef>
#include <optional>
#include <utility>

#include "tfhepp2/ir/passes/collect_sums.hpp"

namespace tfhepp2::detail {

/// The terms of `sum`, with `base` first, if that is one of them and only one choice reads the sum.
inline std::optional<TwoTerms> terms_beside(const Rewriter& r, WordId sum, WordId base) {
  auto terms = r.uses()[sum] == 1 ? two_wrapping_terms(r.old().maker(sum)) : std::nullopt;
  if (terms && !terms->subtracts && terms->b == base) std::swap(terms->a, terms->b);
  return terms && terms->a == base ? terms : std::nullopt;
}

TFHEPP2_RARE inline void choose_terms(Rewriter& r) {
  const bool is_changed = r.rewrite([&](const Op& op) -> WordIds {
    if (!op.is(op::select) || op.number != 0) return {};
    const std::size_t count = op.results.size();
    WordIds operands;
    LeanVector<std::pair<std::size_t, TwoTerms>> sums;  // by the result that each gives
    for (std::size_t i = 0; i < count; ++i) {
      for (const auto& [own, other] : {std::pair{1 + i, 1 + count + i}, std::pair{1 + count + i, 1 + i}}) {
        const auto terms = terms_beside(r, op.operands[own], op.operands[other]);
        if (!terms || op.operand_type(own) != op.results[i]) continue;
        for (std::size_t j = operands.size(); j < op.operands.size(); ++j) operands.push_back(r(op.operands[j]));
        operands[own] = r(terms->b);
        operands[other] = r.constant({}, op.results[i]);
        sums.push_back({i, *terms});
      }
    }
    if (sums.empty()) return {};
    WordIds results = r.emit(op::select, operands, op.results);
    for (const auto& [i, terms] : sums)
      results[i] = emit_sum(r, {r(terms.a), results[i], terms.subtracts}, op.results[i]);
    return results;
  });
  if (is_changed) collect_sums(r);
}

}  // namespace tfhepp2::detail
