#pragma once

// Reads the graph of an ONNX file, from its features to its raw scores.

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tfhepp2/interop/models/onnx_layers.hpp"
#include "tfhepp2/interop/models/onnx_trees.hpp"

namespace tfhepp2::detail {

struct SavedLayers {
  Layer output;
  std::vector<FeatureName> names;
};

using SavedModel = std::variant<SavedTrees, SavedLayers>;

namespace onnx {

class GraphReader {
 public:
  /// Shapes are walked for each value, and no layer has more than four axes.
  static constexpr std::size_t most_axes = 16;

  GraphReader(const ::onnx::GraphProto& graph, const std::filesystem::path& path) : graph_(&graph), tensors_(path) {
    for (const TensorProto& tensor : graph.initializer()) initializers_[tensor.name()] = &tensor;
    for (const auto& node : graph.node()) {
      for (const std::string& output : node.output()) makers_.try_emplace(output, &node);
    }
  }

  SavedModel read() && {
    const Layer features = add_inputs();
    const std::string scores = raw_scores();
    std::set<std::string_view> needed{scores};
    std::vector<const ::onnx::NodeProto*> nodes;
    for (const ::onnx::NodeProto& node : graph_->node() | std::views::reverse) {
      if (std::ranges::none_of(node.output(),
                               [&](const std::string& name) { return !name.empty() && needed.contains(name); }))
        continue;
      nodes.push_back(&node);
      needed.insert(node.input().begin(), node.input().end());
    }
    const bool ends_in_trees = !nodes.empty() && has_trees(*nodes[0]);
    Scalings scalings;
    for (; !nodes.empty(); nodes.pop_back()) {
      const Node node(*nodes.back(), tensors_);
      const auto& inputs = node.proto().input();
      const std::string& domain = node.proto().domain();
      const bool is_trees = has_trees(node.proto());
      // A classifier gives its labels first.
      const std::string& output =
          *(node.type().ends_with("Classifier") ? node.proto().output().end() - 1 : node.proto().output().begin());
      if (!domain.empty() && domain != "ai.onnx" && domain != "ai.onnx.ml") node.refuse();
      if (output != scores && (is_trees || node.text("post_transform", "NONE") != "NONE"))
        node.refuse("before " + in_quotes(nodes[nodes.size() > 1 ? nodes.size() - 2 : 0]->op_type()));
      const auto operands =
          map_list(inputs, [&](const std::string& name) { return name.empty() ? nullptr : &value_of(name, features); });
      if (!is_trees) {
        Value& result = add(output, node.type() == "Constant" ? constant_of(node, features)
                                                              : Operation(node, operands, batch_).result());
        if (ends_in_trees) scalings.note(node, operands, result);
        continue;
      }
      node.require(operands.size() == 1 && operands[0] != nullptr, "lacks an operand");
      SavedTrees trees = TreeReader(node, tensor_of(operands[0]->layer()), scalings, on_doubles_).read();
      trees.options.names = std::move(names_);
      return trees;
    }
    return SavedLayers{decision_of(value_of(scores, features).layer()), std::move(names_)};
  }

 private:
  static bool has_trees(const ::onnx::NodeProto& node) {
    return node.op_type() == "TreeEnsembleClassifier" || node.op_type() == "TreeEnsembleRegressor";
  }

  Value& add(const std::string& name, Value value) {
    if (value.shape().size() > most_axes) throw SizeLimitError("a tensor has at most 16 axes");
    const auto [found, is_new] = values_.emplace(name, std::move(value));
    if (!is_new) throw CorruptFileError("the graph has two values called " + in_quotes(name));
    return found->second;
  }

  Value& value_of(const std::string& name, const Layer& features) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (!initializers_.contains(name))
      throw CorruptFileError("the graph reads " + in_quotes(name) + ", which is no value or score that comes before");
    const TensorProto& tensor = *initializers_.at(name);
    return add(name,
               Value(constant(tensor_of(features), map_list(doubles_of(tensor.dims()), natural), tensors_(tensor))));
  }

  static Value constant_of(const Node& node, const Layer& features) {
    node.require(node.proto().attribute_size() == 1, "has no value");
    const auto& attribute = node.proto().attribute(0);
    const std::vector<double> numbers = node.numbers(attribute.name());
    TensorShape shape = map_list(doubles_of(attribute.t().dims()), natural);
    if (attribute.name().ends_with('s')) shape = {numbers.size()};
    return Value(constant(tensor_of(features), shape, numbers));
  }

  /// The features are the values of all inputs, end to end. If each of several inputs has one, they have its name.
  Layer add_inputs() {
    std::vector<std::pair<const std::string*, TensorShape>> inputs;
    std::size_t count = 0;
    for (const auto& input : graph_->input()) {
      if (initializers_.contains(input.name())) continue;
      const auto& type = input.type().tensor_type();
      if (type.elem_type() == TensorProto::STRING)
        throw WrongTypeError("the input " + in_quotes(input.name()) +
                             " is text: encode it as numbers before the pipeline");
      on_doubles_ = on_doubles_ || type.elem_type() == TensorProto::DOUBLE;
      TensorShape shape =
          map_list(type.shape().dim(), [](const auto& axis) { return natural(static_cast<double>(axis.dim_value())); });
      if (shape.size() > 1 || shape == TensorShape{0}) batch_ = std::max<std::size_t>(std::exchange(shape[0], 1), 1);
      if (shape.empty() || std::ranges::count(shape, 0U) > 0)
        throw WrongTypeError("the input " + in_quotes(input.name()) +
                             " needs a fixed size for every axis but the batch");
      count += count_values(shape);
      if (count > most_model_features) throw SizeError("a model has at most 2^20 features");
      inputs.emplace_back(&input.name(), std::move(shape));
    }
    if (inputs.empty()) throw CorruptFileError("the graph has no input");
    const Layer features = Layer::input({count});
    std::size_t next = 0;
    for (const auto& [name, shape] : inputs) {
      add(*name, Value(tensor_of(features).make(shape, [&](std::size_t) { return tensor_of(features)[next++]; })));
      if (count > 1 && count == inputs.size()) names_.push_back({*name});
    }
    return features;
  }

  /// Beside its labels, a classifier may give two opposite scores. The second is scikit-learn's `decision_function`.
  [[nodiscard]] Layer decision_of(const Layer& scores) const {
    const Tensor& both = tensor_of(scores);
    if (both.size() != 2 || graph_->output_size() < 2) return scores;
    const Layer sum = scores.dense({{{1, 1}}, {0}});
    return is_constant(tensor_of(sum)) && tensor_of(sum)[0].bias == 0 ? scores.dense({{{0, 1}}, {0}}) : scores;
  }

  /// Null for an input or a constant.
  [[nodiscard]] const ::onnx::NodeProto* maker_of(const std::string& name, std::string_view type = {}) const {
    const auto found = makers_.find(name);
    const bool fits = found != makers_.end() && found->second->input_size() > 0;
    return fits && (type.empty() || found->second->op_type() == type) ? found->second : nullptr;
  }

  /// What goes into these operators, if they lead to a value, the last first. Each reads the one before by its first
  /// operand that is computed.
  [[nodiscard]] std::optional<std::string> before(std::string name,
                                                  std::initializer_list<std::string_view> types) const {
    for (const std::string_view type : types) {
      const ::onnx::NodeProto* node = maker_of(name, type);
      if (node == nullptr) return std::nullopt;
      name = node->input(initializers_.contains(node->input(0)) ? node->input_size() - 1 : 0);
    }
    return name;
  }

  /// Goes back from the output that is no label, past what only turns scores into probabilities.
  [[nodiscard]] std::string raw_scores() const {
    std::vector<std::string> outputs;
    for (const auto& output : graph_->output()) {
      const int type = output.type().tensor_type().elem_type();
      if (!output.type().has_tensor_type() || type == TensorProto::FLOAT || type == TensorProto::DOUBLE)
        outputs.push_back(output.name());
    }
    if (outputs.size() != 1)
      throw WrongTypeError("the graph must have one output of scores beside any labels, and has " +
                           std::to_string(outputs.size()));
    std::string name = outputs[0];
    for (int left = graph_->node_size(); left > 0 && maker_of(name) != nullptr; --left) {
      for (const auto& raw : {before(name, {"Softmax"}), before(name, {"LogSoftmax"}), before(name, {"Sigmoid"})}) {
        if (raw) return *raw;
      }
      // Beside labels, the probabilities of two classes are 1 - p and p, and those of more may be sigmoids over their
      // sum.
      for (const auto& raw : {before(name, {"Concat", "Sub", "Sigmoid"}),
                              before(name, {"Div", "Add", "Reciprocal", "Add", "Exp", "Mul"})}) {
        if (raw && graph_->output_size() > 1) return *raw;
      }
      constexpr std::array moves{"ZipMap", "Identity", "Cast", "Reshape", "Flatten", "Squeeze"};
      const ::onnx::NodeProto& node = *maker_of(name);
      if (std::ranges::count(moves, node.op_type()) == 0 && !before(name, {"Normalizer", "LinearClassifier"})) break;
      name = node.input(0);
    }
    return name;
  }

  const ::onnx::GraphProto* graph_;
  TensorReader tensors_;
  std::map<std::string_view, const TensorProto*> initializers_;
  std::map<std::string_view, const ::onnx::NodeProto*> makers_;
  std::map<std::string, Value> values_;
  std::vector<FeatureName> names_;
  std::size_t batch_ = 1;
  bool on_doubles_ = false;
};

/// Nothing if the bytes are no ONNX file. Its messages nest 6 levels deep, and more only in operators that it refuses.
inline std::optional<SavedModel> read(std::string_view bytes, const std::filesystem::path& path) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(32);
  ::onnx::ModelProto model;
  if (!model.ParseFromCodedStream(&stream) || !model.has_graph()) return std::nullopt;
  return GraphReader(model.graph(), path).read();
}

}  // namespace onnx
}  // namespace tfhepp2::detail
