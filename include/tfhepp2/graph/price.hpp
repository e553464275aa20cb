#pragma once

#include <cmath>
#include <cstddef>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/plan.hpp"

namespace tfhepp2::detail {

// These figures, and those below, were measured on `params::Integers`. The first two count rotations of the circuit
// set.
inline constexpr double selector_price = 1.1;
inline constexpr double cmux_price = 0.005;
inline constexpr double multi_value_price = 0.004;  ///< of each output
inline constexpr double sum_price = 0.0001;         ///< of each operand
inline constexpr double squash_price = 30;

/// These were measured on `params::FastIntegers`: a step of the trace with the keys of ladders, and for each level of a
/// selector's gadget, making its rows and a product by it.
inline constexpr double ladder_step_price = 0.007;
inline constexpr double selector_level_price = 0.013;
inline constexpr double choice_level_price = 0.003;
/// Packing the eight rows takes 15 steps, and splitting them 7.
inline constexpr double wave_selectors_price = 22 * ladder_step_price + 8 * selector_level_price;

/// An automorphism for each operand, and about six more.
constexpr double pack_price(std::size_t operands) { return 0.0077 * static_cast<double>(operands + 6); }

/// The price of a step, on the sets on which the figures were measured.
TFHEPP2_RARE inline double listed_price(const Graph& graph, const Step& step) {
  const Node& node = graph.nodes()[step.node];
  const double circuit = graph.model().circuit.price;
  switch (node.kind) {
    case Kind::table: return node.to == Sort::block || graph.model().circuit.shares_key ? 1 : circuit;
    case Kind::multi_value: return 1 + multi_value_price * step.outputs;
    case Kind::rotate: return 1;
    case Kind::waves: return graph.model().ladders.quiet_price;
    case Kind::selector: return selector_price * circuit;
    case Kind::pack: return pack_price(node.operands);
    case Kind::cmux: return cmux_price * circuit;
    case Kind::extract: return 0.0005 * step.outputs;
    case Kind::sum: return sum_price * node.operands;
    case Kind::rotating_kernel:
    case Kind::kernel: return graph.tables()[step.table]->price;
    case Kind::page: return 0.01;
    case Kind::digits: return 0.002 * step.outputs;
    case Kind::bit_selectors:
    case Kind::word_selector: {
      // Five steps isolate a group. Splitting it takes five for one bit, and one for each further one.
      const double steps = node.kind == Kind::word_selector ? 5 : 9 + step.outputs;
      return (node.to == Sort::lean ? 2 : 3) * (ladder_step_price * steps + selector_level_price * step.outputs);
    }
    case Kind::wave_selectors: return wave_selectors_price;
    case Kind::choice:
    case Kind::clear_choice: {
      const Node& selector = graph.maker(graph.terms(node).back().source);
      return choice_level_price * (selector.to == Sort::lean ? 2.5 : 3.5);
    }
    case Kind::polynomial: return 0.0005 * (1 + node.operands);
    case Kind::merge: return ladder_step_price * (node.operands - 1);
    case Kind::packed: {
      // A transform and a CMUX for each selector, and a CMUX for each polynomial of the table.
      const double polynomials = std::ldexp(step.outputs, static_cast<int>(node.operands)) / 2048;
      return circuit * (0.01 * node.operands + 0.004 * polynomials);
    }
  }
  return 0;
}

/// The time of a step in a batch on the host, in rotations of the set there.
inline double host_time(const Graph& graph, const Step& step) {
  return listed_price(graph, step) * (graph.nodes()[step.node].is_leveled() ? graph.model().ladders.price : 1);
}

/// What a step takes of the whole machine, in rotations of the set. Beside a device, all that the host does is dear.
inline double price(const Graph& graph, const Step& step) {
  const Offload& offload = graph.model().offload;
  return offload.takes(graph.nodes()[step.node]) ? 1 : offload.host_price * host_time(graph, step);
}

TFHEPP2_RARE inline double price(const Graph& graph, const Plan& plan) {
  double total = 0;
  for (const Step& step : plan.steps) total += price(graph, step);
  return total;
}

}  // namespace tfhepp2::detail
