#pragma once

// The simulator: the same nodes, on phases without masks or noise.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/runtime/backend.hpp"

namespace tfhepp2::detail {

class ClearBackend : public Backend {
 public:
  using Backend::Backend;

  void run(const Work& work, Workspace& /*workspace*/) const override {
    for (std::size_t i = 0; i < work.size(); ++i) run_step(work, i);
  }

  void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const override {
    if (out.sort == Sort::ring) return add_up(phases_of(out), {wire.terms.begin(), wire.terms.end()}, samples);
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
  /// The phase of a wire whose offset is `phase`. Throws `RangeError` unless it lies where the plan says.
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

  /// Phases count modulo 2^32 here, which a turn divides.
  static void add_up(std::span<std::uint32_t> out, std::span<const Term> terms, std::span<const SampleRef> samples) {
    std::fill(out.begin(), out.end(), 0);
    for (const Term& term : terms) {
      const std::span<const std::uint32_t> in = phases_of(*samples[term.source]);
      for (std::size_t i = 0; i < out.size(); ++i) out[i] += static_cast<std::uint32_t>(term.weight) * in[i];
    }
  }

  static Phase read(const Work& work, std::size_t i, std::size_t which) {
    const Operand& operand = work.operand(i, which);
    return checked(operand.offset, work.graph->terms(operand), work.samples, operand.least, operand.extent);
  }

  /// Of an operand that is one source.
  static std::span<const std::uint32_t> read_all(const Work& work, std::size_t i, std::size_t which) {
    return phases_of(work.source(i, which));
  }

  TFHEPP2_RARE static void pack(const Work& work, std::size_t i) {
    const std::span<std::uint32_t> out = phases_of(*work.output(i));
    const std::size_t count = work.node(i).operands;
    std::fill(out.begin(), out.end(), 0);
    for (std::size_t j = 0; j < count; ++j)
      out[j * (out.size() / count)] = static_cast<std::uint32_t>(read(work, i, j));
  }

  TFHEPP2_RARE static void cmux(const Work& work, std::size_t i) {
    const std::size_t chosen = work.node(i).operands == 1 || read(work, i, 2) != 0 ? 0 : 1;
    const std::span<std::uint32_t> out = phases_of(*work.output(i));
    LeanVector<std::uint32_t> sum(out.size());
    add_up(sum, work.graph->terms(work.operand(i, chosen)), work.samples);
    const std::span<const Phase> clear = work.clear_polynomial(i, chosen);
    for (std::size_t j = 0; j < clear.size(); ++j) sum[j] += static_cast<std::uint32_t>(clear[j]);
    const auto shift = static_cast<std::size_t>(chosen == 0 ? work.table(i).shift : 0);
    for (std::size_t j = 0; j < out.size(); ++j)  // X^N = -1, and N is a power of two
      out[(j + shift) & (out.size() - 1)] = ((j + shift) & out.size()) == 0 ? sum[j] : 0 - sum[j];
  }

  static void run_step(const Work& work, std::size_t i) {
    const Node& node = work.node(i);
    if (node.kind == Kind::pack) return pack(work, i);
    if (node.kind == Kind::cmux) return cmux(work, i);
    const Phase first = node.rotates() ? read(work, i, 0) : 0;
    const auto message = static_cast<std::size_t>(first / ordinary_unit);
    std::size_t index = 0;  // that of a packed table, whose operands are its bits
    for (std::size_t bit = 0; node.kind == Kind::packed && bit < node.operands; ++bit)
      index |= static_cast<std::size_t>(read(work, i, bit) / half_turn) << bit;
    for (std::size_t j = 0; j < work.step(i).outputs; ++j) {
      Sample* out = work.output(i, j);
      if (out == nullptr) continue;
      switch (node.kind) {
        case Kind::table: out->clear = look_up(work.table(i), first, static_cast<std::uint32_t>(j)); break;
        case Kind::multi_value: out->clear = reduced(work.table(i).entries[box_count * j + message]); break;
        case Kind::rotate: out->clear = reduced(read_all(work, i, 1)[message + j]); break;
        case Kind::selector: out->clear = first; break;
        case Kind::extract:
          out->clear = reduced(read_all(work, i, 0)[j * static_cast<std::size_t>(work.table(i).shift)]);
          break;
        default: out->clear = work.table(i).entries[index * node.outputs + j];  // `Kind::packed`
      }
    }
  }
};

}  // namespace tfhepp2::detail
