#pragma once

// The pass that makes a tree of each long sum, for a program that is written as ladders. The noise of a ladder grows
// with its terms, so if the whole is too noisy to be read, its parts can be.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/ir/rewriter.hpp"

namespace tfhepp2::detail {

/// Reading a sum of fewer terms takes as many rotations as adding them up does. Two products are worth reading.
inline std::size_t least_part(std::span<const Summand> summands) {
  return std::ranges::any_of(summands, &Summand::is_product) ? 2 : 16;
}

/// Some summands of an old sum, as at most four parts.
TFHEPP2_RARE inline WordId write_in_parts(Rewriter& r, const Op& op, std::span<const Summand> summands) {
  std::size_t each = summands.size() > least_part(summands) ? least_part(summands) : 1;
  while (each > 1 && 4 * each < summands.size()) each *= 4;
  WordIds operands;
  Summands parts;
  for (std::size_t first = 0; first < summands.size(); first += each) {
    Summand& part = parts.push_back({.x = operands.size()});
    if (each > 1) {
      operands.push_back(write_in_parts(r, op, summands.subspan(first, std::min(each, summands.size() - first))));
      continue;
    }
    part.factor = summands[first].factor;
    operands.push_back(r(op.operands[summands[first].x]));
    if (!summands[first].is_product()) continue;
    part.y = operands.size();
    operands.push_back(r(op.operands[summands[first].y]));
  }
  return r.emit(op::sum, operands, op.results, sum_attributes(std::move(parts)))[0];
}

TFHEPP2_RARE inline void split_sums(Rewriter& r) {
  if (!r.abilities.ladders) return;
  r.rewrite([&](const Op& op) {
    const bool is_long = op.is(op::sum) && op.get<Summands>().size() > 2 * least_part(op.get<Summands>());
    return is_long ? WordIds{write_in_parts(r, op, op.get<Summands>())} : WordIds{};
  });
}

}  // namespace tfhepp2::detail
