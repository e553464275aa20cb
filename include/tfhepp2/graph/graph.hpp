#pragma once

// What a program computes, as clear data. Every operation on encrypted values writes nodes into a graph, so its cost is
// known before it runs. A node comes after all that it reads.

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

class Graph {
 public:
  /// The model must outlive the graph.
  explicit Graph(const Model& model) : model_(&model) {}

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Source> sources() const { return sources_; }
  [[nodiscard]] std::span<const SharedTable> tables() const { return tables_; }
  [[nodiscard]] std::size_t table_bytes() const { return table_bytes_; }

  /// The node that gives a source, which is no input.
  [[nodiscard]] const Node& maker(std::uint32_t source) const { return nodes_[sources_[source].node]; }

  [[nodiscard]] std::span<const Operand> operands(const Node& node) const {
    return {operands_.data() + node.first_operand, node.operands};
  }
  [[nodiscard]] std::span<const Term> terms(const Operand& operand) const {
    return {terms_.data() + operand.first_term, operand.terms};
  }
  /// The terms of all its operands.
  [[nodiscard]] std::span<const Term> terms(const Node& node) const {
    const Operand& last = operands(node).back();
    return {terms_.data() + operands(node).front().first_term, terms_.data() + last.first_term + last.terms};
  }

  /// An operand as a wire again, whose unit is the finest phase.
  [[nodiscard]] TFHEPP2_COMPILED Wire wire(const Operand& operand) const;
  [[nodiscard]] TFHEPP2_COMPILED bool equal(const Operand& a, const Operand& b) const;
  [[nodiscard]] TFHEPP2_COMPILED std::uint64_t hash(const Operand& operand) const;

  /// The variance of a wire, in bootstraps. Deviations add where their noise may come from one group of sources, and
  /// are otherwise independent but for `Model::shared`.
  [[nodiscard]] TFHEPP2_COMPILED double noise(const Wire& wire) const;
  /// Whether it has at most the noise of one bootstrap.
  [[nodiscard]] TFHEPP2_COMPILED bool is_clean(const Wire& wire) const;

  /// Adds a source that no node gives, and returns its number.
  TFHEPP2_COMPILED std::uint32_t input(const Source& source);
  std::uint32_t input(double norm) { return input(Source{.norm = norm}); }

  void mark_paid_for(std::uint32_t source) { sources_[source].is_paid_for = true; }

  /// The number of a table, which equal ones share.
  TFHEPP2_COMPILED std::uint32_t number(const SharedTable& table);

  /// Adds a node with the kind, sorts, table and failure of `node`, and returns its first source. If an equal node is
  /// there, it returns that one's, unless `apart(first_source, outputs)` says that the two must have noise of their
  /// own.
  TFHEPP2_COMPILED std::uint32_t add(Node node, std::span<const Wire> operands,
                                     FunctionRef<bool(std::uint32_t, std::uint32_t)> apart);
  TFHEPP2_COMPILED std::uint32_t add(Node node, std::span<const Wire> operands);

  /// Adds a node that is never merged, and so has noise of its own.
  std::uint32_t add_apart(Node node, std::span<const Wire> operands) {
    node.is_apart = true;
    return append(node, operands);
  }

  /// A test vector on a block, which the caller knows to be misread no more often than the set allows. The result lies
  /// in [low, high].
  TFHEPP2_COMPILED Wire apply(const SharedTable& table, const Wire& in, int low, int high);

  /// Makes the noise of its rotations independent of that of any graph with other numbers in its salt.
  void add_salt(std::uint64_t number) { salt_ = hash_in(salt_, number); }
  [[nodiscard]] std::uint64_t salt() const { return salt_; }

  /// Forgets everything, and keeps the memory.
  TFHEPP2_COMPILED void clear();

 private:
  TFHEPP2_COMPILED std::uint32_t append(Node node, std::span<const Wire> operands);

  /// Gives the outputs of the newest node their noise.
  TFHEPP2_COMPILED void rate_outputs();
  TFHEPP2_COMPILED void rate_rotated(const Node& node);

  const Model* model_;
  std::uint64_t salt_ = 0;
  std::uint32_t groups_ = 1;
  LeanVector<Node> nodes_;
  LeanVector<Operand> operands_;
  LeanVector<Term> terms_;
  LeanVector<Source> sources_;
  LeanVector<SharedTable> tables_;
  std::size_t table_bytes_ = 0;
  HashIndex node_index_;
  HashIndex table_index_;
};

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/graph/graph.inl"
#include "tfhepp2/graph/noise.inl"
#include "tfhepp2/graph/passes/merge_equal.inl"
#endif
