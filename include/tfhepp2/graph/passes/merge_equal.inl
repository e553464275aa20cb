#pragma once

// The pass that merges equal nodes, as they are added. graph.hpp is included first.
//
// All users of a merged node read one source. Its weights add up in a wire, so `Graph::noise` counts them as the fully
// correlated terms that they are.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tfhepp2::detail {

TFHEPP2_COMPILED bool Graph::equal(const Operand& a, const Operand& b) const {
  return a.offset == b.offset && std::equal(terms(a).begin(), terms(a).end(), terms(b).begin(), terms(b).end());
}

TFHEPP2_COMPILED std::uint64_t Graph::hash(const Operand& operand) const {
  std::uint64_t result = hash_in(0, static_cast<std::uint32_t>(operand.offset));
  for (const Term& term : terms(operand))
    result = hash_in(result, std::uint64_t{term.source} << 32U | static_cast<std::uint32_t>(term.weight));
  return result;
}

TFHEPP2_COMPILED std::uint32_t Graph::number(const SharedTable& table) {
  const auto next = static_cast<std::uint32_t>(tables_.size());
  tables_.push_back(table);
  const std::uint32_t found = table_index_.find_or_add(
      table->hash(), next, [&](std::uint32_t other) { return is_same_table(tables_[other], table); });
  if (found == next) {
    table_bytes_ += table->bytes();
  } else {
    tables_.pop_back();
  }
  return found;
}

TFHEPP2_COMPILED std::uint32_t Graph::add(Node node, std::span<const Wire> operands,
                                          FunctionRef<bool(std::uint32_t, std::uint32_t)> apart) {
  const auto next = static_cast<std::uint32_t>(nodes_.size());
  const std::size_t first_term = terms_.size();
  append(node, operands);
  if (node.is_apart) return nodes_.back().first_source;
  node = nodes_.back();
  std::uint64_t key = hash_in(node.table, static_cast<std::uint64_t>(node.kind));
  for (const Operand& operand : this->operands(node)) key = hash_in(key, hash(operand));

  const std::uint32_t found = node_index_.find_or_add(key, next, [&](std::uint32_t number) {
    const Node& other = nodes_[number];
    bool same = other.kind == node.kind && other.from == node.from && other.to == node.to &&
                other.table == node.table && other.operands == node.operands;
    for (std::uint32_t i = 0; same && i < node.operands; ++i)
      same = equal(operands_[other.first_operand + i], operands_[node.first_operand + i]);
    return same && !apart(other.first_source, other.outputs);
  });
  if (found == next) return node.first_source;
  nodes_.pop_back();
  sources_.truncate(node.first_source);
  operands_.truncate(node.first_operand);
  terms_.truncate(first_term);
  return nodes_[found].first_source;
}

TFHEPP2_COMPILED std::uint32_t Graph::add(Node node, std::span<const Wire> operands) {
  return add(node, operands, [](std::uint32_t, std::uint32_t) { return false; });
}

}  // namespace tfhepp2::detail
