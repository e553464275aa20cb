#pragma once

// The pass that picks the order on which a schedule falls back when memory is short. Depth first finishes one result at
// a time, which suits a program that was written layer by layer. In a loop over an accumulator, though, it does every
// turn for the lowest digit, while the other outputs of those rotations wait. The order of writing is then better.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/plan.hpp"
#include "tfhepp2/graph/schedule.hpp"

namespace tfhepp2::detail {

class OrderSteps {
 public:
  /// The steps come depth first, and before any are merged.
  [[gnu::noinline]] void operator()(Plan& plan, const Graph& graph) {
    const std::size_t harmless = plan.results.size() + least_window;
    if (plan.sources.size() <= harmless) return;
    const std::size_t depth_first = most_alive(plan, graph);
    if (depth_first <= harmless) return;
    before_.clear();
    for (const Step& step : plan.steps) before_.push_back(step);
    std::sort(plan.steps.begin(), plan.steps.end(), [](const Step& a, const Step& b) { return a.node < b.node; });
    if (most_alive(plan, graph) >= depth_first) std::copy(before_.begin(), before_.end(), plan.steps.begin());
  }

 private:
  /// The most outputs that are held at once, if the steps run one by one. If one comes before a step that it reads, as
  /// the reader of a diagram may, the answer is more than any number of them.
  std::size_t most_alive(const Plan& plan, const Graph& graph) {
    uses_.assign(graph.sources().size(), 0);
    for (const std::uint32_t source : plan.results) ++uses_[source];
    for (const Step& step : plan.steps) {
      for (const Term& term : graph.terms(graph.nodes()[step.node])) ++uses_[term.source];
    }
    states_.assign(graph.sources().size(), State::given);
    for (const std::uint32_t source : plan.sources) {
      if (source != none) states_[source] = State::planned;
    }
    std::size_t alive = 0;
    std::size_t most = 0;
    for (const Step& step : plan.steps) {
      for (const Term& term : graph.terms(graph.nodes()[step.node])) {
        if (states_[term.source] == State::planned) return plan.sources.size() + 1;
        if (--uses_[term.source] == 0 && states_[term.source] == State::made) --alive;
      }
      for (const std::uint32_t source : plan.outputs(step)) {
        if (source == none) continue;
        states_[source] = State::made;
        most = std::max(most, ++alive);
      }
    }
    return most;
  }

  enum class State : std::uint8_t { given, planned, made };

  LeanVector<Step> before_;
  LeanVector<std::uint32_t> uses_;  ///< by source, as is the next
  LeanVector<State> states_;
};

}  // namespace tfhepp2::detail
