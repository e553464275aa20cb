#pragma once

// The definitions of threshold.hpp, which is included first.

#include <array>
#include <cstddef>
#include <span>

#include "tfhepp2/graph/fixed_table.hpp"
#include "tfhepp2/runtime/recording.hpp"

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

TFHEPP2_COMPILED void write_gates(const SharedRuntime& runtime, std::size_t count, std::size_t arity,
                                  FunctionRef<const Handle&(std::size_t)> in, FunctionRef<Handle&(std::size_t)> out,
                                  FunctionRef<AnyGate(std::size_t)> gate) {
  write_batch(runtime, count, arity, in, out, [&](const Recording& recording, std::size_t item) {
    std::array<Wire, 3> bits;
    for (std::size_t i = 0; i < arity; ++i) bits[i] = recording.read(in(item * arity + i))[0];
    Wires result;
    if (gate(item) == AnyGate::negate) {
      result.push_back(negated(bits[0]));
    } else if (gate(item) == AnyGate::mux) {
      result.push_back(write_mux(recording.graph(), bits[0], bits[1], bits[2]));
    } else {
      result.push_back(write_threshold(recording.graph(), gate(item), std::span(bits).first(arity)));
    }
    return result;
  });
}

TFHEPP2_COMPILED Handle write_gate(AnyGate gate, std::span<const Handle> in) {
  Handle out;
  write_gates(
      nullptr, 1, in.size(), [&](std::size_t i) -> const Handle& { return in[i]; },
      [&](std::size_t) -> Handle& { return out; }, [&](std::size_t) { return gate; });
  return out;
}

}  // namespace tfhepp2::detail
