#pragma once

// The pass that makes a tree of each long `contains`, for a program that is written as ladders. Its diagram is a chain
// through all starts, so if the whole is too noisy to be read, its parts can be.

#include <array>
#include <cstddef>

#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/ir/rewriter.hpp"
#include "tfhepp2/lower/ladders/text.hpp"

namespace tfhepp2::detail {

/// Whether the pattern stands in any of so many parts.
TFHEPP2_RARE inline WordId search_parts(Rewriter& r, const Op& op, int first, int count) {
  if (count == 1) return r.emit(*op.definition, {r(op.operands[0]), r(op.operands[1])}, op.results[0], {first});
  return r.emit(op::bit_or,
                {search_parts(r, op, first, count / 2), search_parts(r, op, first + count / 2, count - count / 2)},
                op.results[0]);
}

TFHEPP2_RARE inline void split_searches(Rewriter& r) {
  if (!r.abilities.ladders) return;
  r.rewrite([&](const Op& op) {
    if (op.definition->ladders != &contains_rules<false> || op.number != 0) return WordIds{};
    const auto parts = static_cast<int>(divide_up(capacity_of_text(op), starts_in_part(op)));
    return parts > 1 ? WordIds{search_parts(r, op, 1, parts)} : WordIds{};
  });
}

inline constexpr std::array search_passes{Pass{"split_searches", 1, split_searches}};

}  // namespace tfhepp2::detail
