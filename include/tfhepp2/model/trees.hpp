#pragma once

// Ensembles of decision trees, such as random forests and gradient boosting give; see docs/models.md.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/model/description.hpp"
#include "tfhepp2/model/tree_nodes.hpp"
#include "tfhepp2/runtime/evaluator.hpp"

namespace tfhepp2 {

/// A clear decision tree. Its first node is the root.
struct DecisionTree {
  struct Node {
    /// A split leads to the node `below` if its feature, as a `float`, is less than its threshold, and else to `above`.
    /// A node whose `below` is 0 is a leaf.
    std::size_t feature = 0;
    float threshold = 0;
    std::size_t below = 0;
    std::size_t above = 0;
    double value = 0;  ///< of a leaf
  };

  std::vector<Node> nodes;
  std::size_t output = 0;  ///< the score that it adds to
};

/// Each score is its base plus a leaf of each of its trees. Every split is decided exactly, and only the leaves are
/// rounded. Threads may share it.
class TreeEnsemble {
 public:
  /// There is a base for each score. The leaves of the tree in which they differ most get `leaf_bits` bits, from 2 to
  /// 32, and the others the same step. Throws `RangeError` unless every tree is one, on these features and scores, of
  /// at most 64 levels and with finite numbers; and `SizeError` on over 2^20 features, or unless there are 1 to 65,536
  /// scores.
  TFHEPP2_COMPILED TreeEnsemble(std::size_t features, const std::vector<DecisionTree>& trees,
                                const std::vector<double>& bases, unsigned leaf_bits = 16);

  [[nodiscard]] const ModelDescription& description() const { return description_; }

  /// The scores in the clear, exactly as the client will decode them. Throws as `ModelDescription::encrypt` does.
  template <detail::NumberList Row = std::vector<double>>
  [[nodiscard]] std::vector<double> predict(const Row& row) const {
    const detail::ModelCodes& codes = detail::codes_of(description_);
    return codes.decode((*forest_)->sums(codes.encode(detail::doubles_of(row))));
  }

  /// By how much rounding the leaves may have changed a score.
  [[nodiscard]] double rounding_error() const {
    forest_.require();
    return rounding_error_;
  }

  /// An integer for each score. They have one scale and one offset, so `argmax` of them is the class. With
  /// `Keys::large_tables`, deep trees take far fewer rotations. Throws `KeyMismatchError` on an input of another key or
  /// model.
  template <class P>
  [[nodiscard]] std::vector<Encrypted<std::int64_t, P>> evaluate(const Evaluator<P>& server,
                                                                 const ModelInput<P>& input) const {
    using namespace detail;
    const auto samples = input_samples(input, description_, server.key_id());
    const SharedRuntime& runtime = Access::runtime(server);
    const Backend& backend = backend_of(*runtime);
    const Handle ranks = make_settled(runtime, WordType::of_samples(samples.size()), [&](std::size_t i) {
      return Block{adopt(backend, Sort::block, samples[i], ordinary_unit), 3, 1};
    });
    const Forest& forest = **forest_;
    std::size_t nodes = 0;
    for (const Forest::Tree& tree : forest.trees) nodes += 4 * tree.nodes.size();
    const std::vector types(forest.bases.size(), word_type<std::int64_t>);
    return map_list(record(op::forest, {&ranks, 1}, types, {.data = attach_shared(*forest_, nodes)}),
                    [](const Handle& score) { return Access::construct<Encrypted<std::int64_t, P>>(score); });
  }

 private:
  detail::Owned<std::shared_ptr<const detail::Forest>> forest_;
  double rounding_error_ = 0;
  ModelDescription description_ = detail::Access::construct<ModelDescription>(detail::ModelCodes{});
};

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/trees.inl"
#endif
