#pragma once

// The definitions of graph.hpp, which is included first. Others are in noise.inl and passes/merge_equal.inl.

#include <algorithm>
#include <cstdint>
#include <span>

namespace tfhepp2::detail {

TFHEPP2_COMPILED Wire Graph::wire(const Operand& operand) const {
  Wire result{{}, operand.offset, operand.least, operand.least + operand.extent, 1};
  for (const Term& term : terms(operand)) result.terms.push_back(term);
  return result;
}

TFHEPP2_COMPILED std::uint32_t Graph::input(const Source& source) {
  sources_.push_back(source);
  groups_ = std::max(groups_, source.group + 1);
  return static_cast<std::uint32_t>(sources_.size() - 1);
}

TFHEPP2_COMPILED std::uint32_t Graph::append(Node node, std::span<const Wire> operands) {
  const auto number = static_cast<std::uint32_t>(nodes_.size());
  node.first_operand = static_cast<std::uint32_t>(operands_.size());
  node.operands = static_cast<std::uint32_t>(operands.size());
  node.first_source = static_cast<std::uint32_t>(sources_.size());
  node.outputs = node.table != none ? tables_[node.table]->outputs : node.kind == Kind::rotate ? box_count : 1;
  for (const Wire& wire : operands) {
    const Phase least = reduced(std::int64_t{wire.low} * wire.unit);
    const auto extent = static_cast<Phase>(std::min<std::int64_t>(std::int64_t{wire.degree()} * wire.unit, turn - 1));
    Operand operand{.first_term = static_cast<std::uint32_t>(terms_.size()),
                    .terms = 0,
                    .offset = least,
                    .least = least,
                    .extent = extent};
    if (!wire.is_constant()) {
      operand.terms = static_cast<std::uint32_t>(wire.terms.size());
      operand.offset = reduced(wire.offset);
      for (const Term& term : wire.terms) terms_.push_back(term);
    }
    operands_.push_back(operand);
  }
  for (std::uint32_t i = 0; i < node.outputs; ++i)
    sources_.push_back({.node = number, .group = groups_, .norm = unrated});
  ++groups_;
  nodes_.push_back(node);
  rate_outputs();
  return node.first_source;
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
  groups_ = 1;
  salt_ = 0;
  node_index_.clear();
  table_index_.clear();
}

}  // namespace tfhepp2::detail
