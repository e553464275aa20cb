#pragma once

// The text form of a plan, for tests and for debugging a pass. A line such as
//
//     s5 s6 = table t2 (s0 + 4 s1 - s3 + 1/32)
//
// is a step that gives the sources 5 and 6 from table 2. An output that nothing needs is `_`.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>

#include "tfhepp2/graph/plan.hpp"

namespace tfhepp2::detail {

inline std::string to_text(const Wire& wire) {
  std::string text;
  const auto append = [&](bool negative, const std::string& part) {
    text += (text.empty() ? (negative ? "-" : "") : negative ? " - " : " + ") + part;
  };
  for (const Term& term : wire.terms) {
    const int size = std::abs(term.weight);
    append(term.weight < 0, (size == 1 ? "s" : std::to_string(size) + " s") + std::to_string(term.source));
  }
  if (const Phase offset = reduced(wire.offset); offset != 0) {
    const Phase common = std::gcd(offset, turn);
    append(false, std::to_string(offset / common) + "/" + std::to_string(turn / common));
  }
  return text.empty() ? "0" : text;
}

inline std::string to_text(const Graph& graph, const Plan& plan) {
  constexpr std::array kinds{"table",         "multi_value",    "rotate", "rotating_kernel", "waves",
                             "selector",      "pack",           "cmux",   "extract",         "packed",
                             "sum",           "kernel",         "page",   "digits",          "bit_selectors",
                             "word_selector", "wave_selectors", "choice", "clear_choice",    "polynomial",
                             "merge"};
  static_assert(kinds.size() == static_cast<std::size_t>(Kind::merge) + 1);
  std::string text;
  for (const Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    for (const std::uint32_t source : plan.outputs(step))
      text += source == none ? "_ " : "s" + std::to_string(source) + " ";
    text += std::string("= ") + kinds[static_cast<std::size_t>(node.kind)];
    if (step.table != none) text += " t" + std::to_string(step.table);
    for (const Operand& operand : graph.operands(node)) text += " (" + to_text(graph.wire(operand)) + ")";
    text += '\n';
  }
  return text;
}

}  // namespace tfhepp2::detail
