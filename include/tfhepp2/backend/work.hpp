#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/backend/sample.hpp"
#include "tfhepp2/graph/plan.hpp"

namespace tfhepp2::detail {

/// Some steps of a plan, whose inputs are there and whose outputs have their memory.
struct Work {
  const Graph* graph;
  const Plan* plan;
  std::span<const std::uint32_t> steps;
  std::span<const SampleRef> samples;  ///< by source
  /// The steps that this thread runs next, whose samples have their memory too.
  std::span<const std::uint32_t> later = {};

  [[nodiscard]] std::size_t size() const { return steps.size(); }
  [[nodiscard]] const Step& step(std::size_t i) const { return plan->steps[steps[i]]; }
  [[nodiscard]] const Node& node(std::size_t i) const { return graph->nodes()[step(i).node]; }
  [[nodiscard]] const NodeTable& table(std::size_t i) const { return *graph->tables()[step(i).table]; }
  [[nodiscard]] const Operand& operand(std::size_t i, std::size_t which = 0) const {
    return graph->operands(node(i))[which];
  }
  /// Of an operand that is one source.
  [[nodiscard]] Sample& source(std::size_t i, std::size_t which) const {
    return *samples[graph->terms(operand(i, which))[0].source];
  }
  /// What a CMUX adds to its first or second operand.
  [[nodiscard]] std::span<const Phase> clear_polynomial(std::size_t i, std::size_t which) const {
    const std::size_t length = table(i).entries.size() / (node(i).operands == 1 ? 1 : 2);
    return {table(i).entries.data() + which * length, length};
  }
  /// Word `which` of the table of a sum.
  [[nodiscard]] std::uint64_t factor(std::size_t i, std::size_t which) const { return table(i).word(which); }

  /// Differs from node to node, and from that of any earlier run whose output is an input here.
  [[nodiscard]] std::uint64_t mark(std::size_t i) const { return graph->salt() + step(i).node; }
  /// Whether step i rotates by the same sample as the one before it, so that they can share a key switch.
  [[nodiscard]] bool repeats_operand(std::size_t i) const {
    return i > 0 && graph->equal(operand(i), operand(i - 1)) && shift(i) == shift(i - 1);
  }
  /// What is added to that sample first.
  [[nodiscard]] Phase shift(std::size_t i) const { return node(i).kind == Kind::table ? table(i).shift : 0; }

  /// Null if nothing needs it.
  [[nodiscard]] Sample* output(std::size_t i, std::size_t which = 0) const {
    const std::uint32_t source = plan->outputs(step(i))[which];
    return source == none ? nullptr : samples[source].get();
  }
};

}  // namespace tfhepp2::detail
