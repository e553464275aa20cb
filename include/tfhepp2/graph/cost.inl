#pragma once

// The definitions of cost.hpp, which is included first.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <ostream>
#include <string>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/quantity.hpp"
#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/graph/schedule.hpp"

namespace tfhepp2 {
namespace detail {

/// The bound of the union of the steps' failures, as a logarithm. The terms are taken relative to the largest.
TFHEPP2_RARE inline double log2_any_failure(const Graph& graph, const Plan& plan) {
  double largest = Cost{}.log2_failure;
  double sum = 0;
  for (const Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    if (!node.can_fail()) continue;
    const double own = node.log2_failure;
    if (own > largest) {
      sum *= std::exp2(largest - own);
      largest = own;
    }
    sum += std::exp2(own - largest);
  }
  return sum == 0 ? largest : std::min(largest + std::log2(sum), 0.0);
}

TFHEPP2_RARE TFHEPP2_COMPILED Keys keys_of(const Graph& graph, const Plan& plan) {
  Keys keys = Keys::requests;
  for (const Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    if (node.is_leveled() || node.kind == Kind::sum) continue;
    if (node.kind == Kind::waves) keys = keys | Keys::quiet;
    const bool is_own_table = node.kind == Kind::table && graph.model().circuit.shares_key;
    const bool loops = node.rotates() && node.from != Sort::block && node.to != Sort::block && !is_own_table;
    keys = keys | (!node.needs_circuit_set() ? Keys::none : loops ? Keys::aes : Keys::large_tables);
  }
  return keys;
}

TFHEPP2_RARE TFHEPP2_COMPILED Cost in_a_row(const Cost& first, const Cost& second) {
  const auto [less, more] = std::minmax(first.log2_failure, second.log2_failure);
  const bool both_can_fail = less > std::numeric_limits<float>::lowest();
  return {.rotations = first.rotations + second.rotations,
          .depth = first.depth + second.depth,
          .seconds = first.seconds + second.seconds,
          .bytes = std::max(first.bytes, second.bytes),
          .log2_failure = both_can_fail ? std::min(more + std::log2(1 + std::exp2(less - more)), 0.0) : more,
          .already_run = first.already_run + second.already_run,
          .keys = first.keys | second.keys};
}

TFHEPP2_RARE TFHEPP2_COMPILED Cost cost_of(const Graph& graph, const Plan& plan, std::size_t threads,
                                           const Timing& timing) {
  Schedule schedule;
  const Offload& offload = graph.model().offload;
  schedule.start(graph, plan, threads, offload);
  Cost cost{
      .rotations = schedule.rotations(), .log2_failure = log2_any_failure(graph, plan), .keys = keys_of(graph, plan)};
  LeanVector<std::uint32_t> before(plan.steps.size());
  for (std::uint32_t step = 0; step < plan.steps.size(); ++step) {
    const std::uint32_t depth = before[step] + (schedule.node(step).rotates() ? 1 : 0);
    for (const std::uint32_t reader : schedule.readers(step)) before[reader] = std::max(before[reader], depth);
    cost.depth = std::max<std::uint64_t>(cost.depth, depth);
  }

  std::multimap<double, LeanVector<std::uint32_t>> running;  // by the time at which they end
  LeanVector<std::uint32_t> batch;
  double device_free = 0;  // when it would be through with all that it was given, at its full rate
  const auto end_on_device = [&] {
    const auto count = static_cast<double>(batch.size());
    const double fill = (count - 1) / static_cast<double>(offload.batch);
    device_free = std::max(device_free, cost.seconds) + count * timing.device_further;
    return std::max(device_free,
                    cost.seconds + (1 - fill) * timing.device_single + (count - 1) * timing.device_further);
  };
  const auto end_on_host = [&] {
    double work = 0;
    for (const std::uint32_t step : batch) work += host_time(graph, plan.steps[step]);
    const bool reads_key = work >= 1 && !schedule.node(batch[0]).is_chained();
    return cost.seconds + (!reads_key ? work * timing.further : timing.single + (work - 1) * timing.further);
  };
  while (!schedule.is_finished()) {
    while (running.size() < threads) {
      schedule.take(batch);
      if (batch.empty()) break;
      running.emplace(schedule.is_offloaded(batch[0]) ? end_on_device() : end_on_host(), batch);
    }
    cost.seconds = running.begin()->first;
    schedule.finish(running.begin()->second, [](std::uint32_t) {});
    running.erase(running.begin());
  }
  cost.bytes = schedule.peak_bytes();
  return cost;
}

}  // namespace detail

TFHEPP2_RARE TFHEPP2_COMPILED std::ostream& operator<<(std::ostream& out, const Cost& cost) {
  using namespace detail;
  if (cost.rotations == 0 && cost.log2_failure == Cost{}.log2_failure) return out << "no rotations";
  const DefaultFloatingPoint environment;
  const std::string done = cost.already_run > 0 ? " (" + count_text(cost.already_run) + " have run)" : "";
  return out << count_text(cost.rotations) + (cost.rotations == 1 ? " rotation" : " rotations") + done + ", " +
                    count_text(cost.depth) + " deep, " + seconds_text(cost.seconds) + ", " + bytes_text(cost.bytes) +
                    ", fails with probability 2^" + std::to_string(std::lround(std::ceil(cost.log2_failure)));
}

}  // namespace tfhepp2
