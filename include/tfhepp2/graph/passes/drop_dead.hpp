#pragma once

// The pass that finds the nodes that the results need. Like the other passes that run for each operation, it is an
// object only so that it can keep its memory.

#include <cstdint>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/plan.hpp"

namespace tfhepp2::detail {

class DropDead {
 public:
  /// Writes the steps for `plan.results`, depth first. A source that `is_known(source)` needs no step.
  [[gnu::noinline]] void operator()(Plan& plan, const Graph& graph, FunctionRef<bool(std::uint32_t)> is_known) {
    plan.steps.clear();
    plan.sources.clear();
    first_outputs_.assign(graph.nodes().size(), none);
    path_.clear();
    const auto need = [&](std::uint32_t source) {
      const std::uint32_t number = graph.sources()[source].node;
      if (number == none || is_known(source)) return;
      const Node& node = graph.nodes()[number];
      if (first_outputs_[number] == none) {
        first_outputs_[number] = static_cast<std::uint32_t>(plan.sources.size());
        for (std::uint32_t i = 0; i < node.outputs; ++i) plan.sources.push_back(none);
        path_.push_back({number, 0});
      }
      plan.sources[first_outputs_[number] + source - node.first_source] = source;
    };
    for (const std::uint32_t result : plan.results) {
      need(result);
      while (!path_.empty()) {
        Visit& visit = path_.back();
        const Node& node = graph.nodes()[visit.node];
        if (const auto terms = graph.terms(node); visit.terms_seen < terms.size()) {
          need(terms[visit.terms_seen++].source);
        } else {
          plan.steps.push_back({visit.node, node.table, first_outputs_[visit.node], node.outputs});
          path_.pop_back();
        }
      }
    }
  }

 private:
  struct Visit {
    std::uint32_t node;
    std::uint32_t terms_seen;
  };

  LeanVector<std::uint32_t> first_outputs_;  ///< by node
  LeanVector<Visit> path_;
};

}  // namespace tfhepp2::detail
