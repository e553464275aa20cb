#pragma once

// The operators `TreeEnsembleClassifier` and `TreeEnsembleRegressor`, which list the nodes and the leaves of all trees.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/interop/models/onnx_values.hpp"

namespace tfhepp2::detail::onnx {

/// How scalers have rounded each column. A split between 2 and 4 stands right on a scaled 3, so the last bit decides.
class Scalings {
 public:
  /// Is called for each operator before the trees.
  void note(const Node& node, std::span<Value* const> operands, Value& result) {
    const auto add = [&](FunctionRef<void(Steps&, std::size_t)> append) {
      const Tensor& in = tensor_of(operands[0]->layer());
      const Tensor& out = tensor_of(result.layer());
      for (std::size_t i = 0; in.size() == out.size() && i < in.size(); ++i) {
        if (in[i].terms.size() != 1 || out[i].terms.size() != 1 || steps_of(in[i]).size() > 16) continue;
        Steps steps = steps_of(in[i]);
        append(steps, i);
        steps_.try_emplace(key_of(out[i]), std::move(steps));
      }
    };
    if (node.type() == "Scaler") {
      add([&, offsets = node.numbers("offset", {0}), factors = node.numbers("scale", {1})](Steps& steps,
                                                                                           std::size_t i) {
        steps.emplace_back(binary_function("Sub"), offsets[i % offsets.size()]);
        steps.emplace_back(binary_function("Mul"), factors[i % factors.size()]);
      });
    } else if (const auto function = binary_function(node.type());
               function && is_constant(tensor_of(operands[1]->layer()))) {
      const Tensor& numbers = tensor_of(operands[1]->layer());
      add([&](Steps& steps, std::size_t i) { steps.emplace_back(function, numbers[i % numbers.size()].bias); });
    }
  }

  /// The least float whose column `is_beyond`, which turns true once as the feature rises. Nothing if it is not scaled.
  [[nodiscard]] std::optional<double> first(const RealSum& column, FunctionRef<bool(double)> is_beyond) const {
    const Steps& steps = steps_of(column);
    if (steps.empty()) return std::nullopt;
    // Floats are in the order of their bits, but for the sign.
    const auto float_at = [](std::int64_t place) {
      return std::copysign(double{std::bit_cast<float>(static_cast<std::uint32_t>(std::abs(place)))},
                           static_cast<double>(place));
    };
    constexpr std::int64_t infinity = 0x7f800000;
    return float_at(
        *std::ranges::partition_point(std::views::iota(1 - infinity, infinity + 1), [&](std::int64_t place) {
          double x = float_at(place);
          for (const auto& [function, number] : steps) x = as_float(function(x, number));
          return place < infinity && !is_beyond(x);
        }));
  }

 private:
  using Steps = std::vector<std::pair<double (*)(double, double), double>>;
  using Key = std::tuple<std::uint32_t, double, double>;

  static Key key_of(const RealSum& column) { return {column.terms[0].unit, column.terms[0].weight, column.bias}; }

  [[nodiscard]] const Steps& steps_of(const RealSum& column) const {
    const auto found = steps_.find(key_of(column));
    return found == steps_.end() ? none_ : found->second;
  }

  std::map<Key, Steps> steps_;
  Steps none_;
};

class TreeReader {
 public:
  /// Each of the columns is a feature, which a scaler may have moved.
  TreeReader(const Node& node, const Tensor& columns, const Scalings& scalings, bool on_doubles)
      : node_(&node),
        columns_(&columns),
        scalings_(&scalings),
        is_classifier_(node.type() == "TreeEnsembleClassifier"),
        saved_{.features = columns.draft->network.features, .options = {.on_doubles = on_doubles}} {}

  SavedTrees read() && {
    const std::string aggregate = node_->text("aggregate_function", "SUM");
    if (aggregate != "SUM" && aggregate != "AVERAGE") node_->refuse("with the aggregate " + in_quotes(aggregate));
    add_nodes();
    const std::string prefix = is_classifier_ ? "class_" : "target_";
    const auto outputs = map_list(node_->numbers(prefix + "ids"), natural);
    const std::vector<double> weights = node_->numbers(prefix + "weights");
    const std::vector<Id> leaves = ids_of(prefix + "treeids", prefix + "nodeids");
    node_->require(outputs.size() == leaves.size() && weights.size() == leaves.size(),
                   "has lists of different lengths");

    const auto* labels = node_->attribute("classlabels_strings");
    std::size_t count = !is_classifier_     ? natural(node_->number("n_targets", 1))
                        : labels != nullptr ? length_of(labels->strings())
                                            : node_->numbers("classlabels_int64s").size();
    if (count > most_model_outputs) throw SizeError("a model has at most 65,536 scores");
    // For two classes, the file may have only the second one's score, under either number.
    const bool is_binary = is_classifier_ && count == 2 && !outputs.empty() &&
                           std::ranges::count(outputs, outputs[0]) == std::ssize(outputs);
    saved_.bases = node_->numbers("base_values", std::vector<double>(count));
    if (is_binary && saved_.bases.size() == 2) saved_.bases.erase(saved_.bases.begin() + (outputs[0] == 0 ? 1 : 0));
    if (is_binary) count = 1;
    node_->require(saved_.bases.size() == count, "has base values that do not fit its scores");
    add_leaves(leaves, is_binary ? std::vector<std::size_t>(outputs.size()) : outputs, weights,
               aggregate == "SUM" ? 1 : 1 / static_cast<double>(saved_.trees.size()));
    if (is_binary && node_->text("post_transform", "NONE") == "NONE" && std::ranges::min(weights) >= 0)
      add_first_class();
    return std::move(saved_);
  }

 private:
  /// Of a tree and of a node in it.
  using Id = std::pair<std::size_t, std::size_t>;

  [[nodiscard]] std::vector<Id> ids_of(const std::string& tree_list, const std::string& node_list) const {
    const std::vector<double> trees = node_->numbers(tree_list);
    const std::vector<double> nodes = node_->numbers(node_list);
    node_->require(trees.size() == nodes.size(), "has lists of different lengths");
    return map_indices(trees.size(), [&](std::size_t i) { return Id{natural(trees[i]), natural(nodes[i])}; });
  }

  /// The places in `saved_` of a tree and of its node.
  [[nodiscard]] Id place_of(const Id& id) const {
    const auto found = places_.find(id);
    node_->require(found != places_.end(), "names a node that it does not have");
    return found->second;
  }

  /// The first node of each tree is its root.
  void add_nodes() {
    const std::vector<Id> ids = ids_of("nodes_treeids", "nodes_nodeids");
    std::map<std::size_t, std::size_t> trees;
    for (const Id& id : ids) {
      const auto [tree, is_new] = trees.try_emplace(id.first, trees.size());
      std::vector<DecisionTree::Node>& nodes =
          (is_new ? saved_.trees.emplace_back() : saved_.trees[tree->second]).nodes;
      node_->require(places_.try_emplace(id, tree->second, nodes.size()).second, "has a node twice");
      nodes.emplace_back();
    }
    const std::vector<Id> if_true = ids_of("nodes_treeids", "nodes_truenodeids");
    const std::vector<Id> if_false = ids_of("nodes_treeids", "nodes_falsenodeids");
    const std::vector<double> columns = node_->numbers("nodes_featureids");
    const std::vector<double> thresholds = node_->numbers("nodes_values");
    const auto tracks = node_->numbers("nodes_missing_value_tracks_true", std::vector<double>(ids.size()));
    const auto* modes = node_->attribute("nodes_modes");
    for (const std::size_t size :
         {columns.size(), thresholds.size(), tracks.size(), modes != nullptr ? length_of(modes->strings()) : SIZE_MAX})
      node_->require(size == ids.size(), "has lists of different lengths");
    // skl2onnx writes only zeros for a forest, whatever way it sends a missing feature.
    const bool takes_missing = std::ranges::count(tracks, 0) < std::ssize(tracks);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const std::string& mode = modes->strings(static_cast<int>(i));
      if (mode == "LEAF") continue;
      const auto [tree, place] = place_of(ids[i]);
      DecisionTree::Node& split = saved_.trees[tree].nodes[place];
      split = {natural(columns[i]), thresholds[i], place_of(if_true[i]).second, place_of(if_false[i]).second};
      node_->require(split.below != 0 && split.above != 0, "has a split that leads back to its root");
      orient(split, mode, tracks[i] != 0);
      if (!takes_missing) split.missing = DecisionTree::Missing::refused;
    }
  }

  /// Turns a test of a column, whose `below` is for true, into one of a feature.
  void orient(DecisionTree::Node& split, const std::string& mode, bool missing_is_true) const {
    const bool is_upper = mode == "BRANCH_GT" || mode == "BRANCH_GTE";
    if (!is_upper && mode != "BRANCH_LT" && mode != "BRANCH_LEQ") node_->refuse("with splits by " + in_quotes(mode));
    node_->require(split.feature < columns_->size(), "splits on a column that it does not have");
    const RealSum& column = (*columns_)[split.feature];
    if (column.terms.size() != 1 || column.terms[0].unit >= saved_.features)
      node_->refuse("on columns that are more than scaled features");
    const bool flips = is_upper != (column.terms[0].weight < 0);
    const bool or_equal = mode == "BRANCH_LEQ" || mode == "BRANCH_GTE";
    const auto is_beyond = [&, bound = split.threshold](double x) {
      return (x == bound ? or_equal : (x > bound) == is_upper) == flips;
    };
    const std::optional<double> exact = saved_.options.on_doubles ? std::nullopt : scalings_->first(column, is_beyond);
    split.feature = column.terms[0].unit;
    split.threshold = exact.value_or((split.threshold - column.bias) / column.terms[0].weight);
    split.or_equal = !exact && or_equal != flips;
    split.missing = missing_is_true != flips ? DecisionTree::Missing::below : DecisionTree::Missing::above;
    if (flips) std::swap(split.below, split.above);
  }

  /// Each leaf of a tree gets a value for every score from the tree's first to its last.
  void add_leaves(const std::vector<Id>& leaves, const std::vector<std::size_t>& outputs,
                  const std::vector<double>& weights, double factor) {
    std::vector<Id> spans(saved_.trees.size(), {SIZE_MAX, 0});
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      node_->require(outputs[i] < saved_.bases.size(), "has a leaf for a score that it does not have");
      auto& [first, last] = spans[place_of(leaves[i]).first];
      first = std::min(first, outputs[i]);
      last = std::max(last, outputs[i]);
    }
    for (std::size_t i = 0; i < spans.size(); ++i) {
      DecisionTree& tree = saved_.trees[i];
      tree.output = std::min(spans[i].first, spans[i].second);
      for (DecisionTree::Node& leaf : tree.nodes) {
        leaf.values.resize(leaf.below == 0 ? spans[i].second - tree.output + 1 : 0);
        columns_->draft->spend(leaf.values.size());
      }
    }
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      const auto [number, place] = place_of(leaves[i]);
      DecisionTree& tree = saved_.trees[number];
      node_->require(tree.nodes[place].below == 0, "has a weight for a split");
      tree.nodes[place].values[outputs[i] - tree.output] += factor * weights[i];
    }
  }

  /// The score of a forest is the second class's probability. The first gets the rest of each tree's share, which is
  /// rounded as the file's weights are, so that as many votes for both are a tie.
  void add_first_class() {
    const double exact = 1 / static_cast<double>(saved_.trees.size());
    const double share = saved_.options.on_doubles ? exact : as_float(exact);
    saved_.bases = {-saved_.bases[0], saved_.bases[0]};
    for (DecisionTree& tree : saved_.trees) {
      for (DecisionTree::Node& leaf : tree.nodes) {
        if (leaf.below == 0) leaf.values = {share - leaf.values[0], leaf.values[0]};
      }
    }
  }

  const Node* node_;
  const Tensor* columns_;
  const Scalings* scalings_;
  bool is_classifier_;
  SavedTrees saved_;
  std::map<Id, Id> places_;
};

}  // namespace tfhepp2::detail::onnx
