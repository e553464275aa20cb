#pragma once

// The pass that picks the order on which a schedule falls back when memory is short. Depth first finishes one result at
// a time, which suits a program that was written layer by layer. In a sum or a loop over an accumulator, though, it
// does every row for the lowest digit, while the other outputs of those rotations wait. So a few other orders are
// tried, and the one that holds the fewest samples is kept.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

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
    count_uses(plan, graph);
    std::size_t least = most_alive(plan, graph, plan.steps, plan.sources.size());
    if (least <= harmless) return;
    depth_first_ = plan.steps;
    for (const Order order : {Order::by_selectors, Order::by_inputs, Order::by_leaves, Order::as_written}) {
      if (least <= harmless) break;
      arrange(plan, graph, order);
      const std::size_t alive = most_alive(plan, graph, arranged_, least);
      if (alive >= least) continue;
      least = alive;
      std::swap(plan.steps, arranged_);
    }
  }

 private:
  /// In the first three a step goes as soon as it can, so a sum that was written after all its rows keeps up with them.
  enum class Order : std::uint8_t {
    by_selectors,  ///< The selectors of uploads go as written, each with all that then lack nothing. They are the
                   ///< largest.
    by_inputs,     ///< The inputs come one by one, each with all the steps that then lack nothing.
    by_leaves,     ///< The steps that read only inputs go as written, each with all that then lack nothing.
    as_written
  };

  void count_uses(const Plan& plan, const Graph& graph) {
    is_planned_.assign(graph.sources().size(), false);
    for (const std::uint32_t source : plan.sources) {
      if (source != none) is_planned_[source] = true;
    }
    uses_.assign(graph.sources().size(), 0);
    for (const std::uint32_t source : plan.results) ++uses_[source];
    for (const Step& step : plan.steps) {
      for (const Term& term : graph.terms(graph.nodes()[step.node])) ++uses_[term.source];
    }
  }

  /// Sorts the steps by a rank, which is the number of a source. No step ranks below one that it reads, and ties stay
  /// depth first, so each still comes after those.
  void arrange(const Plan& plan, const Graph& graph, Order order) {
    source_ranks_.assign(graph.sources().size(), 0);
    places_.assign(graph.sources().size(), 0);
    step_ranks_.clear();
    for (const Step& step : depth_first_) {
      const Node& node = graph.nodes()[step.node];
      std::uint32_t rank = 0;
      bool is_leaf = true;
      for (const Term& term : graph.terms(node)) {
        if (is_planned_[term.source]) {
          is_leaf = false;
          rank = std::max(rank, source_ranks_[term.source]);
        } else if (order == Order::by_inputs) {
          rank = std::max(rank, term.source);
        }
      }
      const bool selects = node.kind == Kind::bit_selectors || node.kind == Kind::word_selector;
      if (order == Order::as_written || (order == Order::by_leaves && is_leaf) ||
          (order == Order::by_selectors && selects))
        rank = std::max(rank, node.first_source);
      for (const std::uint32_t source : plan.outputs(step)) {
        if (source != none) source_ranks_[source] = rank;
      }
      step_ranks_.push_back(rank);
    }
    if (order == Order::by_selectors) put_off_unranked(plan, graph);
    for (const std::uint32_t rank : step_ranks_) ++places_[rank];
    std::uint32_t total = 0;
    for (std::uint32_t& place : places_) total += std::exchange(place, total);
    arranged_.resize(depth_first_.size());
    for (std::size_t i = 0; i < depth_first_.size(); ++i) arranged_[places_[step_ranks_[i]]++] = depth_first_[i];
  }

  /// Each step of rank 0 gets that of its first reader.
  void put_off_unranked(const Plan& plan, const Graph& graph) {
    const auto last = static_cast<std::uint32_t>(graph.sources().size() - 1);
    source_ranks_.assign(graph.sources().size(), last);
    for (std::size_t i = depth_first_.size(); i-- > 0;) {
      std::uint32_t needed = last;
      for (const std::uint32_t source : plan.outputs(depth_first_[i])) {
        if (source != none) needed = std::min(needed, source_ranks_[source]);
      }
      if (step_ranks_[i] == 0) step_ranks_[i] = needed;
      for (const Term& term : graph.terms(graph.nodes()[depth_first_[i].node]))
        source_ranks_[term.source] = std::min(source_ranks_[term.source], step_ranks_[i]);
    }
  }

  /// The most outputs that are held at once, if these steps run one by one. It stops counting at `limit`.
  std::size_t most_alive(const Plan& plan, const Graph& graph, const LeanVector<Step>& steps, std::size_t limit) {
    uses_left_ = uses_;
    std::size_t alive = 0;
    std::size_t most = 0;
    for (const Step& step : steps) {
      for (const Term& term : graph.terms(graph.nodes()[step.node])) {
        if (--uses_left_[term.source] == 0 && is_planned_[term.source]) --alive;
      }
      for (const std::uint32_t source : plan.outputs(step)) alive += source != none ? 1 : 0;
      most = std::max(most, alive);
      if (most >= limit) return limit;
    }
    return most;
  }

  LeanVector<Step> depth_first_;
  LeanVector<Step> arranged_;
  LeanVector<std::uint32_t> step_ranks_;  ///< depth first
  LeanVector<std::uint32_t> places_;      ///< by rank: where its next step goes
  // By source.
  LeanVector<bool> is_planned_;
  LeanVector<std::uint32_t> uses_;
  LeanVector<std::uint32_t> uses_left_;
  LeanVector<std::uint32_t> source_ranks_;
};

}  // namespace tfhepp2::detail
