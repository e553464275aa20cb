#pragma once

// The values of an ONNX graph, and the operators that work on each element by itself. A batch has one row here, and a
// constant is a layer whose sums have no terms.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <numbers>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/interop/models/onnx_node.hpp"

namespace tfhepp2::detail::onnx {

inline Layer constant(const Tensor& any, TensorShape shape, const std::vector<double>& numbers) {
  if (count_values(shape) != numbers.size())
    throw CorruptFileError("a tensor does not have as many numbers as its shape");
  return any.make(std::move(shape), [&](std::size_t i) { return RealSum{{}, numbers[i]}; });
}

inline bool is_constant(const Tensor& tensor) {
  return std::ranges::all_of(*tensor.values, [](const RealSum& sum) { return sum.terms.empty(); });
}

/// `function(layer)` on a layer without its batch, which the result gets back.
inline Layer on_one_row(const Layer& layer, FunctionRef<Layer(const Layer&)> function) {
  if (layer.shape().size() < 2 || layer.shape()[0] != 1) return function(layer);
  const Layer result = function(layer.reshaped({layer.shape().begin() + 1, layer.shape().end()}));
  TensorShape shape = result.shape();
  shape.insert(shape.begin(), 1);
  return result.reshaped(shape);
}

/// A function of each element of a layer. An exporter writes an activation such as GELU as several operators, and these
/// are joined here, so that they take one unit.
class Value {
 public:
  explicit Value(Layer base) : base_(std::move(base)) {}

  [[nodiscard]] const TensorShape& shape() const { return base_.shape(); }

  /// Makes the units, if it needs any.
  const Layer& layer() {
    if (steps_ == 0) return base_;
    const Tensor& in = tensor_of(base_);
    const auto value = [&](std::size_t i) {
      in.draft->add(in[i], function_ ? 0 : factor_);
      return in.draft->take(function_ ? function_(in[i].bias) : offset_);
    };
    if (!made_ && (!function_ || is_constant(in))) made_ = in.make(in.shape, value);
    if (!made_) made_ = on_one_row(base_, [&](const Layer& row) { return row.activation(function_); });
    return *made_;
  }

  /// The number, if it is a constant with only one.
  [[nodiscard]] std::optional<double> scalar() const {
    const Tensor& in = tensor_of(base_);
    return in.size() == 1 && in[0].terms.empty() ? std::optional(function()(in[0].bias)) : std::nullopt;
  }

  [[nodiscard]] Value scaled(double factor, double offset) {
    if (function_) return then([=](double x) { return factor * x + offset; });
    Value result(base_);
    result.factor_ = factor * factor_;
    result.offset_ = factor * offset_ + offset;
    result.steps_ = 1;
    return result;
  }

  [[nodiscard]] Value then(const Activation& outer) {
    if (steps_ >= most_steps) return Value(layer()).then(outer);
    if (steps_ == 0) return {base_, outer, 1};
    return {base_, [outer, inner = function()](double x) { return outer(inner(x)); }, steps_ + 1};
  }

  /// Nothing unless both are functions of one layer, and one of them is not linear or `is_linear` is false.
  [[nodiscard]] std::optional<Value> joined(const Value& other, double (*both)(double, double), bool is_linear) const {
    const bool is_same = tensor_of(base_).values == tensor_of(other.base_).values && shape() == other.shape();
    if (!is_same || (is_linear && !function_ && !other.function_) || steps_ + other.steps_ >= most_steps) return {};
    return Value(
        base_, [both, a = function(), b = other.function()](double x) { return both(a(x), b(x)); },
        steps_ + other.steps_ + 1);
  }

 private:
  /// The calls of one function, which nest. GELU by tanh has 12.
  static constexpr unsigned most_steps = 32;

  Value(Layer base, Activation function, unsigned steps)
      : base_(std::move(base)), function_(std::move(function)), steps_(steps) {}

  [[nodiscard]] Activation function() const {
    return function_ ? function_ : [factor = factor_, offset = offset_](double x) { return factor * x + offset; };
  }

  Layer base_;
  Activation function_;  ///< if it is empty, factor * x + offset
  double factor_ = 1;
  double offset_ = 0;
  unsigned steps_ = 0;
  std::optional<Layer> made_;
};

/// The activation of an operator on one operand, or else empty.
inline Activation activation_of(const Node& node) {
  using Function = double (*)(double);
  static const std::map<std::string_view, Function> plain{
      {"Relu", relu},
      {"Abs", [](double x) { return std::abs(x); }},
      {"Erf", [](double x) { return std::erf(x); }},
      {"Exp", [](double x) { return std::exp(x); }},
      {"HardSwish", [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }},
      {"Mish", [](double x) { return x * std::tanh(std::log1p(std::exp(x))); }},
      {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"Sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
      {"Sin", [](double x) { return std::sin(x); }},
      {"Softplus", [](double x) { return relu(x) + std::log1p(std::exp(-std::abs(x))); }},
      {"Softsign", [](double x) { return x / (1 + std::abs(x)); }},
      {"Tanh", [](double x) { return std::tanh(x); }}};
  const std::string& type = node.type();
  if (plain.contains(type)) return plain.at(type);
  if (type == "LeakyRelu") return [a = node.number("alpha", 0.01)](double x) { return x > 0 ? x : a * x; };
  if (type == "Celu") return [a = node.number("alpha", 1)](double x) { return x > 0 ? x : a * std::expm1(x / a); };
  if (type == "Elu" || type == "Selu") {
    return [a = node.number("alpha", type == "Elu" ? 1 : 1.6732632),
            g = node.number("gamma", type == "Elu" ? 1 : 1.050701)](double x) {
      return g * (x > 0 ? x : a * std::expm1(x));
    };
  }
  if (type == "HardSigmoid") {
    return [a = node.number("alpha", 0.2), b = node.number("beta", 0.5)](double x) {
      return std::clamp(a * x + b, 0.0, 1.0);
    };
  }
  if (type != "Gelu") return {};
  if (node.text("approximate", "none") == "none")
    return [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); };
  return [](double x) { return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))); };
}

/// The function of an operator on two operands, or else null.
inline auto binary_function(std::string_view type) {
  static const std::map<std::string_view, double (*)(double, double)> all{
      {"Add", [](double a, double b) { return a + b; }},
      {"Sub", [](double a, double b) { return a - b; }},
      {"Mul", [](double a, double b) { return a * b; }},
      {"Div", [](double a, double b) { return a / b; }},
      {"Pow", [](double a, double b) { return std::pow(a, b); }},
      {"Max", [](double a, double b) { return std::max(a, b); }},
      {"Min", [](double a, double b) { return std::min(a, b); }},
      {"PRelu", [](double a, double b) { return a > 0 ? a : a * b; }}};
  return all.contains(type) ? all.at(type) : nullptr;
}

/// `value(x, y)` for each pair of elements that NumPy's broadcasting brings together.
inline Layer broadcast(const Node& node, const Tensor& a, const Tensor& b,
                       FunctionRef<RealSum(const RealSum&, const RealSum&)> value) {
  TensorShape shape(std::max(a.shape.size(), b.shape.size()), 1);
  for (const TensorShape* own : {&a.shape, &b.shape}) {
    auto length = shape.end() - std::ssize(*own);
    for (const std::size_t other : *own) {
      node.require(*length == 1 || other == 1 || other == *length, "has operands whose shapes do not fit together");
      *length = std::max(*length, other);
      ++length;
    }
  }
  const auto element = [&](const Tensor& own, std::size_t i) -> const RealSum& {
    std::size_t place = 0;
    for (std::size_t back = 1, stride = 1; back <= own.shape.size(); i /= shape[shape.size() - back++]) {
      const std::size_t length = own.shape[own.shape.size() - back];
      place += i % shape[shape.size() - back] % length * std::exchange(stride, stride * length);
    }
    return own[place];
  };
  return a.make(shape, [&](std::size_t i) { return value(element(a, i), element(b, i)); });
}

/// Such an operator, where it is linear.
inline Layer combine(const Node& node, std::string_view type, const Layer& a, const Layer& b) {
  NetworkDraft& draft = *tensor_of(a).draft;
  return broadcast(node, tensor_of(a), tensor_of(b), [&](const RealSum& x, const RealSum& y) {
    if (type == "Add" || type == "Sub") {
      draft.add(x, 1);
      draft.add(y, type == "Add" ? 1 : -1);
    } else if (y.terms.empty() && (type == "Mul" || type == "Div")) {
      draft.add(x, type == "Mul" ? y.bias : 1 / y.bias);
    } else if (x.terms.empty() && type == "Mul") {
      draft.add(y, x.bias);
    } else {
      node.refuse("on two computed tensors, or with a constant for each element");
    }
    return draft.take();
  });
}

/// An operator that has a `binary_function`.
inline Value binary(const Node& node, Value& a, Value& b) {
  const auto function = binary_function(node.type());
  const bool adds = node.type() == "Add" || node.type() == "Sub";
  const bool multiplies = node.type() == "Mul";
  if (const std::optional<double> y = b.scalar(); y && b.shape().size() <= a.shape().size()) {
    if (adds || multiplies || node.type() == "Div")
      return adds ? a.scaled(1, function(0, *y)) : a.scaled(function(1, *y), 0);
    return a.then([=](double x) { return function(x, *y); });
  }
  if (const std::optional<double> x = a.scalar(); x && a.shape().size() <= b.shape().size()) {
    if (adds || multiplies) return adds ? b.scaled(function(0, 1), *x) : b.scaled(*x, 0);
    return b.then([=](double y) { return function(*x, y); });
  }
  if (std::optional<Value> both = a.joined(b, function, adds)) return *both;
  if (node.type() == "PRelu") {  // relu(x) + slope * (x - relu(x))
    const Layer rectified = a.then(relu).layer();
    const Layer rest = combine(node, "Mul", combine(node, "Sub", a.layer(), rectified), b.layer());
    return Value(combine(node, "Add", rest, rectified));
  }
  return Value(combine(node, node.type(), a.layer(), b.layer()));
}

}  // namespace tfhepp2::detail::onnx
