#pragma once

// The definitions of graph.hpp, which is included first. Those that add nodes and tables are in passes/merge_equal.inl.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/math.hpp"

namespace tfhepp2::detail {

TFHEPP2_COMPILED Wire Graph::wire(const Operand& operand) const {
  Wire result{{}, operand.offset, operand.least, operand.least + operand.extent, 1};
  for (const Term& term : terms(operand)) result.terms.push_back(term);
  return result;
}

TFHEPP2_COMPILED double Graph::noise(const Wire& wire) const {
  double inputs = 0;
  double sum = 0;
  double squares = 0;
  double own = 0;
  std::uint32_t group = none;
  for (const Term& term : wire.terms) {
    const Source& source = sources_[term.source];
    const double deviation = std::abs(term.weight) * source.norm;
    if (source.group == none) {
      inputs += deviation;
      continue;
    }
    if (std::exchange(group, source.group) != source.group) squares += square(std::exchange(own, 0));
    own += deviation;
    sum += deviation;
  }
  squares += square(own);
  // Where rotations are not kept apart from each other, nothing keeps them apart from the inputs either.
  if (model_->shared >= 1) return square(inputs + sum);
  return square(inputs) + squares + model_->shared * (square(sum) - squares);
}

TFHEPP2_COMPILED bool Graph::is_clean(const Wire& wire) const { return wire.is_constant() || noise(wire) <= 1 + 1e-9; }

TFHEPP2_COMPILED std::uint32_t Graph::input(double norm, std::uint32_t group) {
  sources_.push_back({none, group, norm});
  return static_cast<std::uint32_t>(sources_.size() - 1);
}

TFHEPP2_COMPILED Wire Graph::apply(const SharedTable& table, const Wire& in, int low, int high) {
  const Node node{.table = number(table), .log2_failure = model_->log2_failure};
  return Wire::of(add(node, {&in, 1}), low, high, model_->unit());
}

TFHEPP2_COMPILED void Graph::clear() {
  nodes_.clear();
  operands_.clear();
  terms_.clear();
  sources_.clear();
  tables_.clear();
  table_bytes_ = 0;
  node_index_.clear();
  table_index_.clear();
}

}  // namespace tfhepp2::detail
