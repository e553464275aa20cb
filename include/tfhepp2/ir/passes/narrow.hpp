#pragma once

// The pass that makes a word as cheap as its bound, whatever its type. It is cut to the digits that can be other than
// zero, and widened again. The others are then never computed, and its readers see constants there.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tfhepp2/ir/passes/patterns.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE inline void narrow(Rewriter& r) {
  const LeanVector<std::uint64_t> bounds = find_bounds(r.old());
  r.rewrite([&](const Op& op) -> WordIds {
    // A cast and a choice keep the constant digits of their operands anyway.
    if (op.results.size() > 1 || op.operands.empty() || op.is(op::slice) || op.is(op::select)) return {};
    const WordType type = op.results[0];
    const auto bits = static_cast<unsigned>(std::bit_width(bounds[op.first_result]));
    const WordType narrowed = WordType::of({std::max(bits + bits % 2, 2U), false});
    if (type.kind != WordType::integer || bounds[op.first_result] == unbounded || narrowed.bits >= type.bits) return {};
    return {r.emit(op::slice, {r.emit(op::slice, {r.copy(op)[0]}, narrowed)}, type)};
  });
}

}  // namespace tfhepp2::detail
