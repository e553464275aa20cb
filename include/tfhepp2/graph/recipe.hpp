#pragma once

// One operation as a small graph of its own. Finding a good one takes many times as long as copying it into a program,
// so it is kept for every later use on operands of the same form.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/plan.hpp"

namespace tfhepp2::detail {

/// A wire on other sources: `sources[s]` for each s of its own.
[[gnu::noinline]] inline Wire renamed(Wire wire, std::span<const std::uint32_t> sources) {
  for (std::size_t i = 0; i < wire.terms.size(); ++i) {
    wire.terms[i].source = sources[wire.terms[i].source];
    for (std::size_t j = i; j > 0 && wire.terms[j].source < wire.terms[j - 1].source; --j)
      std::swap(wire.terms[j], wire.terms[j - 1]);
  }
  return wire;
}

/// How many of some sorted numbers are below this one.
inline std::uint32_t rank_in(const LeanVector<std::uint32_t>& numbers, std::uint32_t number) {
  return static_cast<std::uint32_t>(std::lower_bound(numbers.begin(), numbers.end(), number) - numbers.begin());
}

/// The operands of an operation, with their sources numbered from 0 in the order that they have in their graph.
struct Form {
  LeanVector<std::uint32_t> sources;  ///< what each is in that graph
  LeanVector<Source> inputs;
  LeanVector<Wire> wires;
  /// The groups of that graph whose noise the sources may carry.
  std::uint32_t oldest_carried = none;
  std::uint32_t newest_carried = 0;

  [[gnu::noinline]] Form(const Graph& graph, std::span<const Wire> operands) {
    for (const Wire& wire : operands) {
      for (const Term& term : wire.terms) sources.push_back(term.source);
    }
    sort_distinct(sources);
    // Only the order of the groups matters, so they are numbered anew as well.
    LeanVector<std::uint32_t> groups{0};
    for (const std::uint32_t number : sources) {
      const Source& source = graph.sources()[number];
      for (const std::uint32_t group : {source.group, source.oldest, source.newest}) {
        if (group != none && group != groups.back()) groups.push_back(group);
      }
    }
    sort_distinct(groups);
    const auto anew = [&](std::uint32_t group) { return group == none ? none : rank_in(groups, group); };
    inputs.reserve(sources.size());
    for (const std::uint32_t number : sources) {
      const Source& source = graph.sources()[number];
      inputs.push_back({.group = anew(source.group),
                        .oldest = anew(source.oldest),
                        .newest = anew(source.newest),
                        .norm = source.norm});
      if (!source.carries()) continue;
      oldest_carried = std::min(oldest_carried, source.oldest);
      newest_carried = std::max(newest_carried, source.newest);
    }
    wires.reserve(operands.size());
    for (const Wire& wire : operands) {
      Wire& own = wires.push_back(wire.is_constant() ? Wire::constant(wire.low) : wire);
      own.depth = 0;
      for (Term& term : own.terms) term.source = rank_in(sources, term.source);
    }
  }

  /// Appends all that a recipe can depend on.
  [[gnu::noinline]] void describe(LeanVector<std::uint64_t>& words) const {
    const auto add = [&](auto upper, auto lower) {
      words.push_back(static_cast<std::uint64_t>(upper) << 32U | static_cast<std::uint32_t>(lower));
    };
    words.reserve(words.size() + 1 + 2 * inputs.size() + 4 * wires.size());
    add(inputs.size(), wires.size());
    for (const Source& input : inputs) {
      add(input.oldest, input.group);
      if (input.carries()) add(0, input.newest);
      words.push_back(std::bit_cast<std::uint64_t>(input.norm));
    }
    for (const Wire& wire : wires) {
      add(wire.low, wire.high);
      add(wire.unit, wire.terms.size());
      words.push_back(static_cast<std::uint64_t>(wire.offset));
      for (const Term& term : wire.terms) add(term.source, term.weight);
    }
  }
};

struct Recipe {
  Graph graph;  ///< whose first sources are those of a `Form`
  LeanVector<Wire> results = {};
  Plan plan = {};

  /// Writes the operation into a graph, on the sources of this form, and returns its results there.
  [[gnu::noinline]] LeanVector<Wire> copy_into(Graph& target, const Form& form) const {
    LeanVector<std::uint32_t> sources = form.sources;
    sources.resize(graph.sources().size());
    LeanVector<std::uint32_t> tables;
    tables.assign(graph.tables().size(), none);
    // The recipe counted its nodes as independent of each other and of its operands. So none may be merged with an
    // operand's own, or with one whose noise they may carry.
    const auto gives_operand = [&](std::uint32_t first, std::uint32_t count) {
      const std::uint32_t group = target.sources()[first].group;
      return (group >= form.oldest_carried && group <= form.newest_carried) ||
             rank_in(form.sources, first) != rank_in(form.sources, first + count);
    };
    LeanVector<Wire> wires;
    for (const Step& step : plan.steps) {
      Node node = graph.nodes()[step.node];
      wires.clear();
      for (const Operand& operand : graph.operands(node)) wires.push_back(renamed(graph.wire(operand), sources));
      if (node.table != none) {
        if (tables[node.table] == none) tables[node.table] = target.number(graph.tables()[node.table]);
        node.table = tables[node.table];
      }
      const std::uint32_t first = target.add(node, wires, gives_operand);
      for (std::uint32_t i = 0; i < node.outputs; ++i) sources[node.first_source + i] = first + i;
    }
    wires.clear();
    wires.reserve(results.size());
    for (const Wire& result : results)
      wires.push_back(result.is_constant() ? Wire::constant(result.low) : renamed(result, sources));
    return wires;
  }
};

}  // namespace tfhepp2::detail
