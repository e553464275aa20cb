#pragma once

// The pass that decides between tables and decision diagrams. A diagram gives its result for about one rotation, but
// only once the selectors of its input are paid for. So an operation writes tables, and offers a diagram beside them.
// Whether enough offers share their selectors shows only when the program is whole.

#include <cstdint>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/price.hpp"

namespace tfhepp2::detail {

/// `plan` is written for the graph as it is, and `write_plan()` writes it anew. The decision is final, since a run
/// that is stopped frees the inputs of the way that it did not take.
TFHEPP2_RARE [[gnu::noinline]] inline void choose_diagrams(const Plan& plan, Graph& graph,
                                                           FunctionRef<void()> write_plan) {
  LeanVector<bool> is_open(graph.sources().size());
  for (const std::uint32_t source : plan.sources) {
    if (source != none) is_open[source] = graph.computed_as(source) == source;
  }
  LeanVector<Offer> offers;
  LeanVector<float> savings(graph.sources().size());  // by family
  for (const Offer& offer : graph.offers) {
    if (!is_open[offer.source]) continue;
    is_open[offer.source] = false;
    savings[offer.family] += offers.push_back(offer).saving;
  }
  graph.offers.clear();

  // Tables share work too, so the savings only say which families may pay. The whole plan says whether they do.
  const auto set_stand_ins = [&](bool taken) {
    bool any = false;
    for (const Offer& offer : offers) {
      if (savings[offer.family] <= offer.setup) continue;
      while (graph.stand_ins.size() <= offer.source) graph.stand_ins.push_back(none);
      graph.stand_ins[offer.source] = taken ? offer.stand_in : none;
      any = true;
    }
    if (any) write_plan();
  };
  const double by_tables = price(graph, plan);
  set_stand_ins(true);
  if (price(graph, plan) > by_tables) set_stand_ins(false);
}

}  // namespace tfhepp2::detail
