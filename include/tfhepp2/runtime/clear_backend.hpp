#pragma once

// The simulator: the same nodes, on phases without masks or noise.

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/runtime/backend.hpp"

namespace tfhepp2::detail {

class ClearBackend : public Backend {
 public:
  using Backend::Backend;

  void run(const Work& work, Workspace& /*workspace*/) const override {
    for (std::size_t i = 0; i < work.size(); ++i) run_step(work, i);
  }

  void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const override {
    out.clear = checked(wire.offset, {wire.terms.begin(), wire.terms.end()}, samples,
                        std::int64_t{wire.low} * wire.unit, std::int64_t{wire.degree()} * wire.unit);
  }

  /// Output `which` of a test vector, for a phase.
  static Phase look_up(const TableData& table, Phase phase, std::uint32_t which) {
    const Phase place = reduced(phase + table.shift + std::int64_t{which} * half_turn / table.outputs);
    const Phase entry = table.entries[static_cast<std::size_t>(place % half_turn) * table.entries.size() / half_turn];
    return reduced((place < half_turn ? entry : -entry) + table.bias);
  }

 private:
  /// The phase of a wire. Throws `RangeError` unless it lies where the plan says.
  static Phase checked(std::int64_t phase, std::span<const Term> terms, std::span<const SampleRef> samples,
                       std::int64_t least, std::int64_t extent) {
    for (const Term& term : terms) phase += std::int64_t{term.weight} * samples[term.source]->clear;
    if (reduced(phase - least) > extent) {
      throw RangeError(
          "the simulator met a block outside its planned range: an input holds more than its type allows, or this is a "
          "fault in tfhepp2");
    }
    return reduced(phase);
  }

  static void run_step(const Work& work, std::size_t i) {
    const auto read = [&](std::size_t which) {
      const Operand& operand = work.operand(i, which);
      return checked(operand.offset, work.graph->terms(operand), work.samples, operand.least, operand.extent);
    };
    const Node& node = work.node(i);
    const Phase first = read(0);
    const auto message = static_cast<std::size_t>(first / ordinary_unit);
    std::size_t index = 0;
    for (std::size_t bit = 0; node.kind == Kind::packed && bit < node.operands; ++bit)
      index |= static_cast<std::size_t>(read(bit) / half_turn) << bit;
    for (std::uint32_t j = 0; j < work.step(i).outputs; ++j) {
      Sample* out = work.output(i, j);
      if (out == nullptr) continue;
      switch (node.kind) {
        case Kind::table: out->clear = look_up(work.table(i), first, j); break;
        case Kind::multi_value: out->clear = reduced(work.table(i).entries[std::size_t{16} * j + message]); break;
        case Kind::pick: out->clear = read(1 + message); break;
        case Kind::selector: out->clear = first; break;
        case Kind::packed: out->clear = work.table(i).entries[index * node.outputs + j];
      }
    }
  }
};

}  // namespace tfhepp2::detail
