#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/graph.hpp"

namespace tfhepp2::detail {

/// A node that has to run, perhaps with a table that serves other nodes too.
struct Step {
  std::uint32_t node;
  std::uint32_t table;
  std::uint32_t first_output;
  std::uint32_t outputs;
};

/// What is left of a graph once the passes are done.
struct Plan {
  /// Each after those that it reads, and as close to its readers as can be.
  LeanVector<Step> steps;
  /// The source that each output of each step is, or `none` if nothing needs it.
  LeanVector<std::uint32_t> sources;
  /// The sources that are read after the run.
  LeanVector<std::uint32_t> results;

  [[nodiscard]] std::span<const std::uint32_t> outputs(const Step& step) const {
    return {sources.data() + step.first_output, step.outputs};
  }

  void keep(const Wire& result) {
    if (result.is_constant()) return;
    for (const Term& term : result.terms) results.push_back(term.source);
  }
};

}  // namespace tfhepp2::detail
