#pragma once

// The pass that spares a table its rotation, before its node is written.

#include <cstddef>
#include <cstdlib>
#include <optional>
#include <span>

#include "tfhepp2/graph/graph.hpp"

namespace tfhepp2::detail {

/// The result, in this unit, of the table that has `values` from `in.low` on, if it is a constant, or x or -x plus a
/// constant on a wire that is clean.
inline std::optional<Wire> fold(const Graph& graph, const Wire& in, std::span<const int> values, Phase unit) {
  const int slope = values.size() > 1 ? values[1] - values[0] : 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] - values[i - 1] != slope) return std::nullopt;
  }
  if (slope == 0) return Wire::constant(values[0]);
  if (std::abs(slope) > 1 || unit != in.unit || !graph.is_clean(in)) return std::nullopt;
  return slope * (in + -in.low) + values[0];
}

}  // namespace tfhepp2::detail
