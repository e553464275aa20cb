#pragma once

// The order in which a circuit runs, what that costs, and the choice between circuits by a dry run.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/integer/circuit.hpp"

namespace tfhepp2::detail {

/// The nodes that the outputs depend on, each in the earliest layer that it can be in.
struct Schedule {
  std::vector<std::vector<std::uint32_t>> layers;
  std::size_t rotations = 0;

  explicit Schedule(const Circuit& circuit) {
    std::vector<bool> needed(circuit.nodes().size());
    const auto need = [&](const Wire& wire) {
      for (const Wire::Term& term : wire.terms) {
        if (const std::uint32_t node = circuit.sources()[term.source].node; node != Circuit::no_node)
          needed[node] = true;
      }
    };
    for (const Wire& output : circuit.outputs()) need(output);
    for (auto node = static_cast<std::uint32_t>(needed.size()); node-- > 0;) {
      if (!needed[node]) continue;
      const Wire& input = circuit.nodes()[node].input;
      need(input);
      layers.resize(std::max<std::size_t>(layers.size(), input.depth + 1));
      layers[input.depth].push_back(node);
      ++rotations;
    }
  }

  /// The time of so many copies, in rotations of a batch. Reading the key costs each run of 16 about 0.6 more.
  [[nodiscard]] double time(std::size_t copies, std::size_t threads) const {
    double total = 0;
    for (const auto& layer : layers) {
      const std::size_t each = divide_up(layer.size() * copies, threads);
      total += static_cast<double>(each) + 0.6 * static_cast<double>(divide_up(each, 16));
    }
    return total;
  }
};

/// The fastest circuit that `build(circuit)` writes. It turns one of the knobs that were asked about at a time, for as
/// long as that helps.
TFHEPP2_COMPILED Circuit plan(const CircuitModel& model, std::size_t copies, FunctionRef<void(Circuit&)> build);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/schedule.inl"
#endif
