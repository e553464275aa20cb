#pragma once

// The pass that gives tables on one input a single rotation. An input of at most 8 values leaves room in the test
// vector for two tables, and one of at most 4 for four.
//
// The outputs of one rotation are correlated, and the graph was written as if they were not. So a table that shares any
// wire with another on its input keeps its own rotation. So does one that is packed, whose noise travels on.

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

class MergeTables {
 public:
  /// `results` are the wires that `plan` keeps.
  [[gnu::noinline]] void operator()(Plan& plan, Graph& graph, std::span<const Wire> results) {
    if (!find_families(plan, graph)) return;
    for (const Step& step : plan.steps) {
      const Node& node = graph.nodes()[step.node];
      for (const Operand& operand : graph.operands(node)) keep_apart(graph, graph.terms(operand));
      if (node.kind != Kind::pack) continue;
      for (const Term& term : graph.terms(node)) {
        if (const std::uint32_t maker = graph.sources()[term.source].node; maker != none) families_[maker] = none;
      }
    }
    for (const Wire& wire : results) keep_apart(graph, {wire.terms.begin(), wire.terms.end()});

    // Each merged step stands where its first table stood, which is after its input and before all of its readers.
    LeanVector<Step> steps;
    LeanVector<Group> groups;
    LeanVector<std::uint32_t> open;  // by family: its group that has room
    open.assign(graph.nodes().size(), none);
    for (const Step& step : plan.steps) {
      const std::uint32_t family = families_[step.node];
      if (family == none) {
        steps.push_back(step);
        continue;
      }
      if (open[family] == none) {
        open[family] = static_cast<std::uint32_t>(groups.size());
        groups.push_back({steps.size(), {}});
        steps.push_back(step);
      }
      auto& members = groups[open[family]].members;
      members.push_back(step);
      if (members.size() == room(*graph.tables()[step.table])) open[family] = none;
    }
    for (const Group& group : groups) {
      if (group.members.size() > 1) steps[group.place] = merged(plan, graph, group);
    }
    plan.steps = std::move(steps);
  }

 private:
  struct Group {
    std::size_t place;
    LeanVector<Step, 4> members;
  };

  /// How many tables like this one fit in a test vector.
  static std::size_t room(const TableData& table) {
    if (table.outputs > 1 || table.bias != 0) return 1;
    return std::min<std::size_t>(std::bit_floor(static_cast<unsigned>(half_turn / table.used)), 4);
  }

  /// Names each table that could be merged by the first node on its input. Returns whether any two have one name.
  bool find_families(const Plan& plan, const Graph& graph) {
    families_.assign(graph.nodes().size(), none);
    index_.clear();
    bool any = false;
    for (const Step& step : plan.steps) {
      const Node& node = graph.nodes()[step.node];
      if (node.kind != Kind::table || room(*graph.tables()[node.table]) < 2) continue;
      const TableData& table = *graph.tables()[node.table];
      const Operand& input = graph.operands(node)[0];
      families_[step.node] = index_.find_or_add(graph.hash(input), step.node, [&](std::uint32_t number) {
        const Node& other = graph.nodes()[number];
        const TableData& others = *graph.tables()[other.table];
        return graph.equal(graph.operands(other)[0], input) && others.shift == table.shift &&
               room(others) == room(table);
      });
      any = any || families_[step.node] != step.node;
    }
    return any;
  }

  /// Takes a table out of its family if it is added up with an earlier one of that family.
  void keep_apart(const Graph& graph, std::span<const Term> terms) {
    for (std::size_t i = 1; i < terms.size(); ++i) {
      const std::uint32_t node = graph.sources()[terms[i].source].node;
      for (std::size_t j = 0; j < i && node != none && families_[node] != none; ++j) {
        const std::uint32_t other = graph.sources()[terms[j].source].node;
        if (other != none && families_[other] == families_[node]) families_[node] = none;
      }
    }
  }

  TFHEPP2_RARE static Step merged(Plan& plan, Graph& graph, const Group& group) {
    const std::size_t parts = std::bit_ceil(group.members.size());
    TableData table{.outputs = static_cast<std::uint32_t>(parts),
                    .shift = graph.tables()[group.members[0].table]->shift};
    Step step{group.members[0].node, none, static_cast<std::uint32_t>(plan.sources.size()), table.outputs};
    for (std::size_t part = 0; part < parts; ++part) {
      const Step& member = group.members[std::min(part, group.members.size() - 1)];
      const LeanVector<Phase>& entries = graph.tables()[member.table]->entries;
      for (std::size_t i = 0; i < entries.size() / parts; ++i) table.entries.push_back(entries[i]);
      plan.sources.push_back(part < group.members.size() ? graph.nodes()[member.node].first_source : none);
    }
    step.table = graph.number(share(std::move(table)));
    return step;
  }

  LeanVector<std::uint32_t> families_;  ///< by node
  HashIndex index_;
};

}  // namespace tfhepp2::detail
