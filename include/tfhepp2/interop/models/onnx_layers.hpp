#pragma once

// The operators of ONNX that move values, multiply them by weights, or slide a window over them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/interop/models/onnx_values.hpp"

namespace tfhepp2::detail::onnx {

/// One operator with its operands. One that was left out is null.
class Operation : public Node {
 public:
  /// The file's shapes may have this size of a batch in them.
  Operation(const Node& node, std::vector<Value*> operands, std::size_t batch)
      : Node(node), operands_(std::move(operands)), batch_(batch) {}

  /// Throws `WrongTypeError` on an operator that it does not know.
  Value result() {
    using Method = Layer (Operation::*)();
    static const std::map<std::string_view, Method> methods{{"ArrayFeatureExtractor", &Operation::gather},
                                                            {"AveragePool", &Operation::pool},
                                                            {"BatchNormalization", &Operation::normalise},
                                                            {"Concat", &Operation::concatenate},
                                                            {"Conv", &Operation::convolve},
                                                            {"Flatten", &Operation::flatten},
                                                            {"Gather", &Operation::gather},
                                                            {"Gemm", &Operation::multiply},
                                                            {"GlobalAveragePool", &Operation::reduce},
                                                            {"GlobalMaxPool", &Operation::reduce},
                                                            {"LinearClassifier", &Operation::linear},
                                                            {"LinearRegressor", &Operation::linear},
                                                            {"MatMul", &Operation::multiply},
                                                            {"MaxPool", &Operation::pool},
                                                            {"Pad", &Operation::pad},
                                                            {"ReduceMax", &Operation::reduce},
                                                            {"ReduceMean", &Operation::reduce},
                                                            {"ReduceSum", &Operation::reduce},
                                                            {"Reshape", &Operation::reshape},
                                                            {"Scaler", &Operation::scale},
                                                            {"Shape", &Operation::shape_of},
                                                            {"Squeeze", &Operation::squeeze},
                                                            {"Transpose", &Operation::transpose},
                                                            {"Unsqueeze", &Operation::unsqueeze}};
    if (methods.contains(type())) return Value((this->*methods.at(type()))());
    if (const Activation activation = activation_of(*this)) return value(0).then(activation);
    if (binary_function(type()) != nullptr && operands_.size() == 2) return binary(*this, value(0), value(1));
    if (type() == "Identity" || type() == "Dropout") return value(0);
    if (type() == "Neg") return value(0).scaled(-1, 0);
    if (type() == "Clip") return clip();
    if (type() != "Cast") refuse();
    const double to = number("to", 0);
    return to == double{TensorProto::FLOAT} || to == double{TensorProto::DOUBLE} || is_constant(tensor(0))
               ? value(0)
               : (refuse("to other types than float and double"), value(0));
  }

 private:
  [[nodiscard]] bool has(std::size_t i) const { return i < operands_.size() && operands_[i] != nullptr; }

  Value& value(std::size_t i) {
    require(has(i), "lacks an operand");
    return *operands_[i];
  }
  const Tensor& tensor(std::size_t i) { return tensor_of(value(i).layer()); }

  std::vector<double> clear(std::size_t i) {
    if (!is_constant(tensor(i))) refuse("with weights or sizes that are computed from the features");
    return map_list(*tensor(i).values, [](const RealSum& sum) { return sum.bias; });
  }

  /// Later versions of an operator take an operand in place of an attribute.
  std::vector<double> setting(std::size_t i, const char* name, std::vector<double> absent = {}) {
    return has(i) ? clear(i) : numbers(name, std::move(absent));
  }

  /// A negative one counts from the end.
  [[nodiscard]] std::size_t index(double number, std::size_t count) const {
    const auto own = static_cast<std::size_t>(whole(number)) + (whole(number) < 0 ? count : 0);
    require(own < count, "has an axis or an index that is out of range");
    return own;
  }

  /// The values along the axes from `first` to before `last`.
  static std::size_t span_of(const TensorShape& shape, std::size_t first, std::size_t last = SIZE_MAX) {
    return count_values(std::span(shape).subspan(first, std::min(last, shape.size()) - first));
  }

  static RealSum copy_of(const Tensor& in, std::size_t i) {
    in.draft->spend(in[i].terms.size());
    return in[i];
  }

  Value clip() {
    const std::vector<double> low = setting(1, "min", {-HUGE_VAL});
    const std::vector<double> high = setting(2, "max", {HUGE_VAL});
    require(low.size() == 1 && high.size() == 1, "has a list for a bound");
    return value(0).then([a = low[0], b = high[0]](double x) { return std::min(std::max(x, a), b); });
  }

  Layer shape_of() {
    const TensorShape& all = value(0).shape();
    const auto place = [&](double number) {
      const auto rank = std::ssize(all);
      return all.begin() + std::clamp<std::ptrdiff_t>(whole(number) + (whole(number) < 0 ? rank : 0), 0, rank);
    };
    const auto first = place(number("start", 0));
    const TensorShape own(first, std::max(first, place(number("end", 64))));
    return constant(tensor(0), {own.size()}, doubles_of(own));
  }

  Layer reshape() {
    const Tensor& in = tensor(0);
    TensorShape shape;
    const std::vector<double> wanted = clear(1);
    for (const double length : wanted) {
      const bool copies = length == 0 && shape.size() < in.shape.size();
      const bool is_batch = shape.empty() && length == static_cast<double>(batch_) && !is_constant(in);
      shape.push_back(copies ? in.shape[shape.size()] : is_batch || length == -1 ? 1 : natural(length));
    }
    const auto open = static_cast<std::size_t>(std::ranges::find(wanted, -1) - wanted.begin());
    if (open < shape.size()) shape[open] = in.size() / count_values(shape);
    return value(0).layer().reshaped(shape);
  }

  Layer flatten() {
    const TensorShape& shape = value(0).shape();
    const std::size_t axis = index(number("axis", 1), shape.size() + (number("axis", 1) < 0 ? 0 : 1));
    return value(0).layer().reshaped({span_of(shape, 0, axis), span_of(shape, axis)});
  }

  /// By axis, whether it is among some of so many.
  [[nodiscard]] std::vector<bool> among(const std::vector<double>& axes, std::size_t rank) const {
    std::vector<bool> is_named(rank);
    for (const double axis : axes) is_named[index(axis, rank)] = true;
    return is_named;
  }

  Layer squeeze() {
    const TensorShape& all = value(0).shape();
    const std::vector<double> axes = setting(1, "axes");
    const std::vector<bool> is_named = among(axes, all.size());
    TensorShape shape;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (axes.empty() ? all[i] != 1 : !is_named[i]) shape.push_back(all[i]);
    }
    return value(0).layer().reshaped(shape);
  }

  Layer unsqueeze() {
    TensorShape shape = value(0).shape();
    const std::vector<double> axes = setting(1, "axes");
    require(axes.size() <= 16, "adds too many axes");
    const std::vector<bool> is_named = among(axes, shape.size() + axes.size());
    for (std::size_t i = 0; i < is_named.size(); ++i) {
      if (is_named[i]) shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(std::min(i, shape.size())), 1);
    }
    return value(0).layer().reshaped(shape);
  }

  Layer transpose() {
    const Tensor& in = tensor(0);
    const std::size_t rank = in.shape.size();
    const auto order =
        map_list(numbers("perm", map_indices(rank, [](std::size_t i) { return -1 - static_cast<double>(i); })),
                 [&](double axis) { return index(axis, rank); });
    require(order.size() == rank && std::ranges::count(among(doubles_of(order), rank), false) == 0,
            "has no permutation");
    return in.make(map_list(order, [&](std::size_t axis) { return in.shape[axis]; }), [&](std::size_t i) {
      std::size_t place = 0;
      for (std::size_t k = rank; k-- > 0; i /= in.shape[order[k]])
        place += i % in.shape[order[k]] * span_of(in.shape, order[k] + 1);
      return copy_of(in, place);
    });
  }

  Layer pad() {
    const Tensor& in = tensor(0);
    const auto pads = map_list(setting(1, "pads"), natural);
    const std::vector<double> filling = setting(2, "value", {0});
    const std::size_t rank = in.shape.size();
    if (text("mode", "constant") != "constant" || has(3)) refuse("but with a constant, on all axes");
    require(pads.size() == 2 * rank && filling.size() == 1, "has lists that do not fit its operand");
    const TensorShape shape = map_indices(rank, [&](std::size_t k) { return pads[k] + in.shape[k] + pads[rank + k]; });
    return in.make(shape, [&](std::size_t i) {
      std::size_t place = 0;
      for (std::size_t k = rank; k-- > 0; i /= shape[k]) {
        const std::size_t along = i % shape[k] - pads[k];  // before the first, it has wrapped around
        if (along >= in.shape[k]) return RealSum{{}, filling[0]};
        place += along * span_of(in.shape, k + 1);
      }
      return copy_of(in, place);
    });
  }

  Layer gather() {
    const Tensor& in = tensor(0);
    const std::size_t axis = index(number("axis", type() == "Gather" ? 0 : -1), in.shape.size());
    const std::vector<double> chosen = clear(1);
    const TensorShape middle = type() == "Gather" ? tensor(1).shape : TensorShape{chosen.size()};
    TensorShape shape = in.shape;
    shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis)), middle.begin(), middle.end());
    const std::size_t inner = span_of(in.shape, axis + 1);
    return in.make(shape, [&](std::size_t i) {
      const std::size_t own = index(chosen[i / inner % chosen.size()], in.shape[axis]);
      return copy_of(in, (i / inner / chosen.size() * in.shape[axis] + own) * inner + i % inner);
    });
  }

  Layer concatenate() {
    TensorShape shape = value(0).shape();
    const std::size_t axis = index(number("axis", 0), shape.size());
    std::vector<std::size_t> ends;  // of the operands, along that axis
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      require(value(k).shape().size() == shape.size(), "has operands whose shapes do not fit together");
      shape[axis] = value(k).shape()[axis];
      require(tensor(k).shape == shape, "has operands whose shapes do not fit together");
      ends.push_back(shape[axis] + (k == 0 ? 0 : ends.back()));
    }
    shape[axis] = ends.back();
    const std::size_t inner = span_of(shape, axis + 1);
    return tensor(0).make(shape, [&](std::size_t i) {
      const std::size_t along = i / inner % ends.back();
      const auto k = static_cast<std::size_t>(std::ranges::upper_bound(ends, along) - ends.begin());
      const std::size_t length = tensor(k).shape[axis];
      return copy_of(tensor(k), (i / inner / ends.back() * length + along + length - ends[k]) * inner + i % inner);
    });
  }

  /// Each row of the first operand, which is its last axis, times so many columns of weights.
  Layer rows_times(std::size_t columns, FunctionRef<double(std::size_t, std::size_t)> weight,
                   const std::vector<double>& biases) {
    const Tensor& in = tensor(0);
    require(biases.size() <= 1 || biases.size() == columns, "has biases that do not fit its weights");
    TensorShape shape = in.shape;
    const std::size_t length = std::exchange(shape.back(), columns);
    return in.make(shape, [&](std::size_t i) {
      for (std::size_t k = 0; k < length; ++k) in.draft->add(in[i / columns * length + k], weight(k, i % columns));
      return in.draft->take(biases.empty() ? 0 : biases[i % biases.size()]);
    });
  }

  [[nodiscard]] std::size_t row_length() {
    require(!value(0).shape().empty(), "takes no scalar");
    return value(0).shape().back();
  }

  Layer multiply() {
    const std::vector<double> weights = clear(1);
    const TensorShape& shape = value(1).shape();
    const bool is_transposed = number("transB", 0) != 0;
    if (shape.empty() || shape.size() > 2 || number("transA", 0) != 0) refuse("on other than rows and a matrix");
    const std::size_t length = row_length();
    require((is_transposed ? shape.back() : shape[0]) == length, "has weights that do not fit its rows");
    const std::size_t columns = weights.size() / length;
    const auto weight = [&, alpha = number("alpha", 1)](std::size_t k, std::size_t column) {
      return alpha * weights[is_transposed ? column * length + k : k * columns + column];
    };
    const double beta = number("beta", 1);
    const Layer product =
        rows_times(columns, weight, map_list(setting(2, "C"), [&](double bias) { return beta * bias; }));
    return shape.size() == 2 ? product : product.reshaped({product.shape().begin(), product.shape().end() - 1});
  }

  Layer linear() {
    const std::vector<double> weights = numbers("coefficients");
    const std::size_t length = row_length();
    require(weights.size() % length == 0, "has weights that do not fit its rows");
    return rows_times(
        weights.size() / length, [&](std::size_t k, std::size_t column) { return weights[column * length + k]; },
        numbers("intercepts"));
  }

  Layer scale() {
    const Tensor& in = tensor(0);
    const std::vector<double> offsets = numbers("offset", {0});
    const std::vector<double> factors = numbers("scale", {1});
    for (const std::size_t size : {offsets.size(), factors.size()})
      require(size == 1 || size == row_length(), "has numbers that do not fit its rows");
    return in.make(in.shape, [&](std::size_t i) {
      in.draft->add(in[i], factors[i % factors.size()]);
      return in.draft->take(-offsets[i % offsets.size()] * factors[i % factors.size()]);
    });
  }

  Layer normalise() {
    if (number("training_mode", 0) != 0) refuse("in training: call eval() on the model before exporting it");
    std::vector<double> factors = clear(1);
    std::vector<double> offsets = clear(2);
    const std::vector<double> means = clear(3);
    const std::vector<double> variances = clear(4);
    require(offsets.size() == factors.size() && means.size() == factors.size() && variances.size() == factors.size(),
            "has lists of different lengths");
    for (std::size_t i = 0; i < factors.size(); ++i) {
      factors[i] /= std::sqrt(variances[i] + number("epsilon", 1e-5));
      offsets[i] -= factors[i] * means[i];
    }
    return on_one_row(value(0).layer(), [&](const Layer& row) { return row.scaled(factors, offsets); });
  }

  /// Over the last axes.
  Layer reduce() {
    const Tensor& in = tensor(0);
    const std::size_t rank = in.shape.size();
    const std::vector<bool> is_named = among(setting(1, "axes"), rank);
    const auto first = type().starts_with("Reduce") ? static_cast<std::size_t>(std::ranges::count(is_named, false)) : 2;
    if (first == 0 || first >= rank || !std::ranges::is_sorted(is_named)) refuse("on other than the last axes");
    TensorShape shape(in.shape.begin(), in.shape.begin() + static_cast<std::ptrdiff_t>(first));
    if (number("keepdims", 1) != 0) shape.resize(rank, 1);
    const std::size_t count = span_of(in.shape, first);
    if (type().find("Max") != std::string::npos)
      return value(0).layer().reshaped({in.size() / count, 1, count}).max_pool({{1, count}}).reshaped(shape);
    const double weight = type() == "ReduceSum" ? 1 : 1 / static_cast<double>(count);
    return in.make(shape, [&](std::size_t i) {
      for (std::size_t k = 0; k < count; ++k) in.draft->add(in[i * count + k], weight);
      return in.draft->take();
    });
  }

  /// Of so many axes, one or two. One axis is the width of an image of one row.
  [[nodiscard]] Window window_on(const TensorShape& image, const std::vector<double>& size, std::size_t axes) const {
    const auto strides = numbers("strides", std::vector<double>(axes, 1));
    const auto dilations = numbers("dilations", std::vector<double>(axes, 1));
    const auto pads = numbers("pads", std::vector<double>(2 * axes));
    require(size.size() == axes && strides.size() == axes && dilations.size() == axes && pads.size() == 2 * axes,
            "has a window that does not fit its operand");
    const std::string padding = text("auto_pad", "NOTSET");
    Window window{{1, 1}};
    for (std::size_t i = 0, axis = 2 - axes; i < axes; ++i, ++axis) {
      const std::size_t stride = window.stride[axis] = natural(strides[i]);
      window.size[axis] = natural(size[i]);
      window.dilation[axis] = natural(dilations[i]);
      require(stride > 0 && window.size[axis] > 0, "has an empty window");
      std::size_t& before = window.padding[axis] = natural(pads[i]);
      std::size_t& after = window.padding[axis + 2] = natural(pads[i + axes]);
      const std::size_t length = image[axis + 1];
      const std::size_t reach = (window.size[axis] - 1) * window.dilation[axis] + 1;
      if (padding.starts_with("SAME")) {
        const std::size_t all = std::max((length - 1) / stride * stride + reach, length) - length;
        before = (all + (padding == "SAME_LOWER" ? 1 : 0)) / 2;
        after = all - before;
      }
      // Rounding up adds a window, unless that would start in the padding.
      const std::size_t last = divide_up(std::max(before + length + after, reach) - reach, stride) * stride;
      if (number("ceil_mode", 0) != 0 && last < before + length) after = last + reach - before - length;
    }
    return window;
  }

  /// `function(image, window)` on the first operand, whose window has this size.
  Layer slide(const std::vector<double>& size, FunctionRef<Layer(const Layer&, const Window&)> function) {
    const TensorShape& shape = value(0).shape();
    if (shape.size() < 3 || shape.size() > 4 || shape[0] != 1) refuse("on other than one or two axes of one row");
    const Layer image = value(0).layer().reshaped({shape[1], shape.size() == 4 ? shape[2] : 1, shape.back()});
    const Layer result = function(image, window_on(image.shape(), size, shape.size() - 2));
    const TensorShape& own = result.shape();
    return result.reshaped(shape.size() == 4 ? TensorShape{1, own[0], own[1], own[2]} : TensorShape{1, own[0], own[2]});
  }

  Layer convolve() {
    require(value(1).shape().size() > 2, "has weights with too few axes");
    return slide(doubles_of(std::span(value(1).shape()).subspan(2)), [&](const Layer& image, const Window& window) {
      return image.convolution(
          {window, clear(1), setting(2, "B", std::vector<double>(value(1).shape()[0])), natural(number("group", 1))});
    });
  }

  Layer pool() {
    return slide(numbers("kernel_shape"), [&](const Layer& image, const Window& window) {
      if (type() != "AveragePool") return image.max_pool(window);
      // What rounding up adds to the padding never counts.
      const bool is_padded = std::ranges::any_of(numbers("pads"), [](double pad) { return pad != 0; });
      const bool counts = number("count_include_pad", 0) != 0 && (is_padded || number("ceil_mode", 0) == 0);
      if (counts && number("ceil_mode", 0) != 0) refuse("with padding that counts and with ceil_mode");
      return image.average_pool(window, counts);
    });
  }

  std::vector<Value*> operands_;
  std::size_t batch_;
};

}  // namespace tfhepp2::detail::onnx
