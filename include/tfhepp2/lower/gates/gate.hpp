#pragma once

// Gates as nodes, on any parameter set. A bit is a block of value 0 or 1. A gate scales its inputs so that they lie a
// quarter turn apart, adds them to a constant, and bootstraps the sign of the sum.

#include <array>
#include <cstddef>
#include <span>

#include "tfhepp2/graph/fixed_table.hpp"
#include "tfhepp2/graph/graph.hpp"
#include "tfhepp2/ir/operations.hpp"

namespace tfhepp2::detail {

/// The output is 1 where `eighths / 8 + sum of quarters[i] * input[i] / 4` lies in (0, 1/2).
struct Threshold {
  int eighths;
  std::array<int, 3> quarters;
};

/// In the order of `AnyGate`.
inline constexpr std::array<Threshold, 7> gate_thresholds{
    {{-3, {1, 1}}, {3, {-1, -1}}, {-1, {1, 1}}, {1, {-1, -1}}, {-2, {2, 2}}, {2, {-2, -2}}, {-3, {1, 1, 1}}}};

/// No gate is noisier than `log2_gate_failure` allows for, since no bit has more noise than a MUX leaves. With at most
/// one input that is not a constant, a gate is a constant, a copy or a negation.
inline Wire write_threshold(Graph& graph, AnyGate gate, std::span<const Wire> bits) {
  const Threshold& threshold = gate_thresholds[static_cast<std::size_t>(gate)];
  const Phase unit = graph.model().unit();
  Wire sum = Wire::constant(threshold.eighths, turn / 8);
  std::size_t secrets = 0;
  std::size_t last = 0;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    // The bit is scaled until 1 stands at so many quarter turns, and its range is then counted in eighths.
    const int quarters = threshold.quarters[i];
    Wire eighths = quarters * (turn / 4 / unit) * bits[i];
    eighths.low = 2 * quarters * (quarters > 0 ? bits[i].low : bits[i].high);
    eighths.high = 2 * quarters * (quarters > 0 ? bits[i].high : bits[i].low);
    eighths.unit = turn / 8;
    sum = sum + eighths;
    if (bits[i].is_constant()) continue;
    ++secrets;
    last = i;
  }
  const auto output = [](int eighths) { return (eighths & 7) < 4 ? 1 : 0; };
  if (sum.is_constant() || (secrets == 1 && output(sum.low) == output(sum.high)))
    return Wire::constant(output(sum.low), unit);
  if (secrets == 1)
    return output(threshold.quarters[last] > 0 ? sum.high : sum.low) == 1 ? bits[last] : negated(bits[last]);
  const SharedTable& sign =
      fixed_table(graph.model().table_bits, [](Phase one) { return TableData{.entries = {one / 2}, .bias = one / 2}; });
  return graph.apply(sign, sum, 0, 1);
}

/// (c and a) + (not c and b): at most one term is 1, so the sum needs no third bootstrap.
inline Wire write_mux(Graph& graph, const Wire& c, const Wire& a, const Wire& b) {
  const auto gate = [&](AnyGate which, const Wire& x, const Wire& y) {
    return write_threshold(graph, which, std::array{x, y});
  };
  if (c.is_constant()) return c.low == 1 ? a : b;
  if (a == b) return a;
  if (a.is_constant() && a.low == 1) return gate(AnyGate::or_, c, b);
  if (b.is_constant() && b.low == 1) return gate(AnyGate::or_, negated(c), a);
  return (gate(AnyGate::and_, c, a) + gate(AnyGate::and_, negated(c), b)).within(0, 1);
}

/// It ignores the bits that the gate does not have.
inline Wire write_gate(Graph& graph, AnyGate gate, const std::array<Wire, 3>& bits) {
  if (gate == AnyGate::negate) return negated(bits[0]);
  if (gate == AnyGate::mux) return write_mux(graph, bits[0], bits[1], bits[2]);
  return write_threshold(graph, gate, std::span(bits).first(gate == AnyGate::majority ? 3 : 2));
}

}  // namespace tfhepp2::detail
