// Gates, alone and in regions, on any parameter set.

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "tfhepp2/ir/passes/gather_gates.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/gates/cell_writer.hpp"
#include "tfhepp2/lower/gates/gate.hpp"
#include "tfhepp2/lower/gates/mapper.hpp"
#include "tfhepp2/lower/ladders/writer.hpp"

namespace tfhepp2::detail {

/// A gate on three bits, of which it may ignore some, by AND and XOR.
template <class Bit, class And, class Xor>
Bit gate_by(AnyGate gate, const std::array<Bit, 3>& in, Bit one, const And& both, const Xor& differ) {
  const auto [a, b, c] = in;
  switch (gate) {
    case AnyGate::and_: return both(a, b);
    case AnyGate::nand: return both(a, b) ^ one;
    case AnyGate::or_: return both(a ^ one, b ^ one) ^ one;
    case AnyGate::nor: return both(a ^ one, b ^ one);
    case AnyGate::xor_: return differ(a, b);
    case AnyGate::xnor: return differ(a, b) ^ one;
    case AnyGate::majority: {
      const Bit first = differ(a, b);
      return differ(a, both(first, differ(a, c)));
    }
    case AnyGate::mux: return differ(c, both(a, differ(b, c)));
    case AnyGate::negate: return a ^ one;
  }
  return a;
}

inline unsigned clear_gate(AnyGate gate, const std::array<unsigned, 3>& in) {
  return gate_by(gate, in, 1U, std::bit_and<>{}, std::bit_xor<>{});
}

/// The outputs of a list of gates, from its inputs. `apply(gate, bits)` gives a gate's.
template <class Bit, class Apply>
LeanVector<Bit> run_gates(const GateList& list, LeanVector<Bit> bits, const Apply& apply) {
  for (const auto& [gate, in] : list.gates)
    bits.push_back(apply(gate, std::array{bits[in[0]], bits[in[1]], bits[in[2]]}));
  LeanVector<Bit> outputs;
  for (const std::uint32_t output : list.outputs) outputs.push_back(bits[output]);
  return outputs;
}

TFHEPP2_RARE inline LeanVector<Wire> write_mapped(Graph& graph, const GateList& list, std::span<const Wire> inputs) {
  Logic logic(inputs.size());
  LeanVector<Literal> literals;
  for (std::uint32_t node = 1; node <= inputs.size(); ++node) literals.push_back(2 * node);
  const auto add = [&](AnyGate gate, const std::array<Literal, 3>& in) {
    return gate_by(
        gate, in, true_literal, [&](Literal a, Literal b) { return logic.add_and(a, b); },
        [&](Literal a, Literal b) { return logic.add_xor(a, b); });
  };
  for (const Literal output : run_gates(list, std::move(literals), add)) logic.outputs.push_back(output);
  return write_cells(graph, logic, Mapper(logic, GridLimits(graph.model())).map(), inputs);
}

inline Flag gate_flag(FlagGraph& flags, AnyGate gate, const std::array<Flag, 3>& in) {
  // By AND and XOR these two would read an operand twice.
  if (gate == AnyGate::mux) return flags.choose(in[0], in[1], in[2]);
  if (gate == AnyGate::majority) return flags.compare({&in[0], 1}, std::array{in[1] ^ 1U}, false, 0, in[2], 1);
  return gate_by(
      gate, in, 1U, [&](Flag a, Flag b) { return flags.both(a, b); },
      [&](Flag a, Flag b) { return flags.differ(a, b); });
}

inline constexpr LadderRules gate_rules{[](LadderWriter& w, const Op& op, std::size_t /*which*/) {
  const auto flag = [&](std::size_t i) { return w.bits(op.operands[i % op.operands.size()])[0]; };
  return Flags{gate_flag(w.flags, static_cast<AnyGate>(op.number), {flag(0), flag(1), flag(2)})};
}};

inline constexpr LadderRules region_rules{[](LadderWriter& w, const Op& op, std::size_t which) {
  Flags in;
  for (const WordId word : op.operands) in.push_back(w.bits(word)[0]);
  const auto apply = [&](AnyGate gate, const std::array<Flag, 3>& own) { return gate_flag(w.flags, gate, own); };
  return Flags{run_gates(op.get<GateList>(), std::move(in), apply)[which]};
}};

inline constexpr std::array gate_passes{Pass{"gather_gates", 2, gather_gates}};

TFHEPP2_DEFINITION op::gate{
    .name = "gate",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const std::array bits{in[0].bit(0), in[1 % in.size()].bit(0), in.back().bit(0)};
          return ClearResults{WideInteger::of(clear_gate(static_cast<AnyGate>(op.number), bits))};
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const std::array bits{in[0].digits[0], in[1 % in.size()].digits[0], in.back().digits[0]};
          return LeanVector{Numeral::bit(write_gate(builder.graph(), static_cast<AnyGate>(op.number), bits))};
        },
    .is_raw = true,
    .is_searched = false,
    .rotations = 1,
    .is_gate = true,
    .passes = gate_passes,
    .ladders = &gate_rules};

TFHEPP2_DEFINITION op::gates{
    .name = "gates",
    .meaning =
        [](const Op& op, ClearOperands in) {
          LeanVector<unsigned> bits;
          for (const WideInteger& flag : in) bits.push_back(flag.bit(0));
          ClearResults results;
          for (const unsigned bit : run_gates(op.get<GateList>(), bits, clear_gate))
            results.push_back(WideInteger::of(bit));
          return results;
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const LeanVector<Wire> bits = joined(in).digits;
          const auto alone = [&](AnyGate gate, const std::array<Wire, 3>& own) {
            return write_gate(builder.graph(), gate, own);
          };
          const bool is_mapped = builder.choose(Knob::mapped, 2, 0) == 1;
          const auto& list = op.get<GateList>();
          return LeanVector{
              Numeral{is_mapped ? write_mapped(builder.graph(), list, bits) : run_gates(list, bits, alone), {}}};
        },
    .is_raw = true,
    .ladders = &region_rules};

}  // namespace tfhepp2::detail
