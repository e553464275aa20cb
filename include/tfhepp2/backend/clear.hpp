#pragma once

// The simulator: the same nodes, on phases without masks or noise.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/backend/backend.hpp"
#include "tfhepp2/backend/clear_ladders.hpp"
#include "tfhepp2/base/compiled.hpp"

namespace tfhepp2::detail {

class ClearBackend : public Backend {
 public:
  using Backend::Backend;

  void run(const Work& work, Workspace& workspace) const override {
    if (work.node(0).has_kernel()) return work.table(0).kernel->run(*this, work, workspace);
    for (std::size_t i = 0; i < work.size(); ++i) run_step(work, i);
  }

  void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const override {
    const std::span<const Term> terms = wire.terms;
    if (out.sort == Sort::ring) return add_up(points(out), terms, samples);
    points(out)[0] = checked(wire.offset, terms, samples, std::int64_t{wire.low} * wire.unit,
                             std::int64_t{wire.degree()} * wire.unit);
  }

  /// Output `which` of a test vector, for a phase.
  static Phase look_up(const TableData& table, Phase phase, std::uint32_t which) {
    const Phase place = reduced(phase + table.shift + std::int64_t{which} * half_turn / table.outputs);
    const Phase entry = table.entries[static_cast<std::size_t>(place % half_turn) * table.entries.size() / half_turn];
    return reduced((place < half_turn ? entry : -entry) + table.bias);
  }

 private:
  static std::span<std::uint64_t> points(Sample& sample) { return sample.words<std::uint64_t>(); }

  /// The point of a wire. Throws `RangeError` unless it lies where the plan says.
  static std::uint64_t checked(std::int64_t offset, std::span<const Term> terms, std::span<const SampleRef> samples,
                               std::int64_t least, std::int64_t extent) {
    std::uint64_t point = point_of(offset);
    for (const Term& term : terms) point += static_cast<std::uint64_t>(term.weight) * points(*samples[term.source])[0];
    if (reduced(phase_of(point) - least) > extent) {
      throw RangeError(
          "the simulator met a block outside its planned range: an input holds more than its type allows, or this is a "
          "fault in tfhepp2");
    }
    return point;
  }

  static void add_up(std::span<std::uint64_t> out, std::span<const Term> terms, std::span<const SampleRef> samples) {
    std::fill(out.begin(), out.end(), 0);
    for (const Term& term : terms) {
      const std::span<const std::uint64_t> in = points(*samples[term.source]);
      for (std::size_t i = 0; i < out.size(); ++i) out[i] += static_cast<std::uint64_t>(term.weight) * in[i];
    }
  }

  static std::uint64_t read(const Work& work, std::size_t i, std::size_t which) {
    const Operand& operand = work.operand(i, which);
    return checked(operand.offset, work.graph->terms(operand), work.samples, operand.least, operand.extent);
  }

  TFHEPP2_RARE static void pack(const Work& work, std::size_t i) {
    const std::span<std::uint64_t> out = points(*work.output(i));
    const std::size_t count = work.node(i).operands;
    for (std::size_t j = 0; j < count; ++j) out[j * (out.size() / std::bit_ceil(count))] = read(work, i, j);
  }

  TFHEPP2_RARE static void cmux(const Work& work, std::size_t i) {
    const std::size_t chosen = work.node(i).operands == 1 || read(work, i, 2) != 0 ? 0 : 1;
    const std::span<std::uint64_t> out = points(*work.output(i));
    LeanVector<std::uint64_t> sum(out.size());
    add_up(sum, work.graph->terms(work.operand(i, chosen)), work.samples);
    const std::span<const Phase> clear = work.clear_polynomial(i, chosen);
    for (std::size_t j = 0; j < clear.size(); ++j) sum[j] += point_of(clear[j]);
    add_turned(out, sum, chosen == 0 ? work.table(i).exponent : 0, 1);
  }

  /// Gives each output that is needed its point.
  template <class Point>
  static void give(const Work& work, std::size_t i, const Point& point) {
    for (std::uint32_t j = 0; j < work.step(i).outputs; ++j) {
      if (Sample* out = work.output(i, j)) points(*out)[0] = point(j);
    }
  }

  static void run_step(const Work& work, std::size_t i) {
    const Node& node = work.node(i);
    const std::uint64_t first = node.rotates() ? read(work, i, 0) : 0;
    const auto message = static_cast<std::size_t>(phase_of(first + point_of(ordinary_unit / 2)) / ordinary_unit);
    std::uint64_t sum = 0;
    switch (node.kind) {
      case Kind::table:
        return give(work, i, [&](auto j) { return point_of(look_up(work.table(i), phase_of(first), j)); });
      case Kind::multi_value:
        return give(work, i, [&](auto j) { return point_of(work.table(i).entries[box_count * j + message]); });
      case Kind::rotate: return give(work, i, [&](auto j) { return points(work.source(i, 1))[message + j]; });
      case Kind::waves: return give(work, i, [&](auto) { return (first + point_of(turn / 32)) >> (64 - wave_bits); });
      case Kind::selector:
        return give(work, i, [&](auto) { return (first + point_of(turn / 4)) & point_of(half_turn); });
      case Kind::pack: return pack(work, i);
      case Kind::cmux: return cmux(work, i);
      case Kind::extract:
        return give(work, i, [&](auto j) { return points(work.source(i, 0))[j * std::size_t{work.table(i).stride}]; });
      case Kind::packed:
        for (std::size_t bit = 0; bit < node.operands; ++bit) sum |= read(work, i, bit) >> 63U << bit;
        return give(work, i, [&](auto j) {
          return point_of(work.table(i).entries[static_cast<std::size_t>(sum) * node.outputs + j]);
        });
      case Kind::sum:
        for (std::size_t j = 0; j < node.operands; ++j) sum += work.factor(i, j) * read(work, i, j);
        return give(work, i, [&](auto) { return sum + work.factor(i, node.operands); });
      case Kind::page:
      case Kind::digits:
      case Kind::bit_selectors:
      case Kind::word_selector:
      case Kind::wave_selectors:
      case Kind::choice:
      case Kind::clear_choice:
      case Kind::polynomial:
      case Kind::merge: return ClearLadders(work, i).run();
      case Kind::rotating_kernel:
      case Kind::kernel: return;  // `run` has taken these
    }
  }
};

}  // namespace tfhepp2::detail
