#pragma once

// The definitions of layer.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/model/codes.hpp"

namespace tfhepp2 {

namespace detail {

TFHEPP2_RARE TFHEPP2_COMPILED std::size_t count_values(std::span<const std::size_t> shape) {
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (length == 0) throw SizeError("a layer has no values");
    if (length > NetworkDraft::most_cells / count) throw SizeLimitError("a layer has at most 2^25 values");
    count *= length;
  }
  return count;
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer Tensor::make(TensorShape own, FunctionRef<RealSum(std::size_t)> value) const {
  const DefaultFloatingPoint environment;
  const std::size_t count = count_values(own);
  draft->spend(count);
  draft->restart();
  auto sums = std::make_shared<std::vector<RealSum>>();
  sums->reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const RealSum& sum = sums->emplace_back(value(i));
    if (!is_finite(sum.bias) || !std::ranges::all_of(sum.terms, is_finite, &RealSum::Term::weight))
      throw RangeError("a weight or a bias is NaN or infinite");
  }
  return Access::construct<Layer>(Tensor{draft, std::move(own), std::move(sums)});
}

/// The places of a window on an image.
class Sliding {
 public:
  Sliding(const TensorShape& image, const Window& window) : image_(image), window_(window), shape_(image) {
    if (image.size() != 3) throw SizeError("a convolution or a pooling takes the shape {channels, height, width}");
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::array numbers{window.size[axis], window.stride[axis], window.dilation[axis], window.padding[axis],
                               window.padding[axis + 2]};
      if (std::ranges::max(numbers) > 4096 || std::min({numbers[0], numbers[1], numbers[2]}) == 0)
        throw SizeError("a window's size, stride and dilation are from 1 to 4,096, and its padding is at most that");
      const std::size_t padded = image[axis + 1] + window.padding[axis] + window.padding[axis + 2];
      const std::size_t reach = (window.size[axis] - 1) * window.dilation[axis] + 1;
      if (reach > padded) throw SizeError("a window is larger than its image");
      shape_[axis + 1] = (padded - reach) / window.stride[axis] + 1;
    }
  }

  /// The shape of the result, with so many channels.
  [[nodiscard]] TensorShape shape(std::size_t channels) const { return {channels, shape_[1], shape_[2]}; }
  [[nodiscard]] std::size_t area() const { return window_.size[0] * window_.size[1]; }
  [[nodiscard]] std::size_t channel_of(std::size_t output) const { return output / shape_[2] / shape_[1]; }

  /// Calls `visit(value, place in the window)` for each value of a channel under the window of an output. The padding
  /// has none.
  void for_each(const Tensor& in, std::size_t output, std::size_t channel,
                FunctionRef<void(const RealSum&, std::size_t)> visit) const {
    const std::size_t top = output / shape_[2] % shape_[1] * window_.stride[0] - window_.padding[0];
    const std::size_t left = output % shape_[2] * window_.stride[1] - window_.padding[1];
    in.draft->work(area());
    for (std::size_t place = 0; place < area(); ++place) {
      // Above and left of the image, these have wrapped around.
      const std::size_t row = top + place / window_.size[1] * window_.dilation[0];
      const std::size_t column = left + place % window_.size[1] * window_.dilation[1];
      if (row < image_[1] && column < image_[2]) visit(in[(channel * image_[1] + row) * image_[2] + column], place);
    }
  }

  /// The values under the window, in the output's own channel. Throws `SizeError` if there are none.
  [[nodiscard]] std::vector<const RealSum*> pooled(const Tensor& in, std::size_t output) const {
    std::vector<const RealSum*> all;
    for_each(in, output, channel_of(output), [&](const RealSum& sum, std::size_t) { all.push_back(&sum); });
    if (all.empty()) throw SizeError("a window of a pooling covers only padding");
    return all;
  }

 private:
  TensorShape image_;
  Window window_;
  TensorShape shape_;
};

inline bool is_relu(const Activation& activation) {
  const auto* function = activation.target<double (*)(double)>();
  return function != nullptr && *function == relu;
}

/// The hidden unit of which a sum is a positive multiple, plus its bias, if its activation passes a test.
inline const RealNetwork::Unit* rising_unit(const RealNetwork& network, const RealSum& sum,
                                            bool (*test)(const Activation&)) {
  if (sum.terms.size() != 1 || sum.terms[0].unit < network.features || sum.terms[0].weight < 0) return nullptr;
  const RealNetwork::Unit& unit = network.hidden[sum.terms[0].unit - network.features];
  return test(network.activations[unit.channel]) ? &unit : nullptr;
}

/// Appends factor * sum + bias.
inline void append_sum(NetworkDraft& draft, std::vector<RealSum>& sums, const RealSum& sum, double factor = 1,
                       double bias = 0) {
  draft.spend(1);
  draft.add(sum, factor);
  sums.push_back(draft.take(bias));
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer stack(const std::vector<DenseLayer>& layers) {
  if (layers.empty() || layers[0].weights.empty()) throw SizeError("a model needs at least one layer, with an output");
  Layer last = Layer::input({layers[0].weights[0].size()});
  for (const DenseLayer& layer : layers) last = last.dense(layer);
  return last;
}

}  // namespace detail

TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::input(std::vector<std::size_t> shape) {
  using namespace detail;
  const Tensor start{std::make_shared<NetworkDraft>(), {}, {}};
  start.draft->network.features = count_values(shape);
  if (start.draft->network.features > most_model_features) throw SizeError("a model has at most 2^20 features");
  return start.make(std::move(shape), [](std::size_t i) { return RealSum{{{static_cast<std::uint32_t>(i), 1}}}; });
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::dense(const DenseLayer& layer) const {
  const detail::Tensor& in = *contents_;
  detail::require_size("the biases of a layer", layer.biases.size(), layer.weights.size());
  const Layer sums = in.make({layer.biases.size()}, [&](std::size_t i) {
    detail::require_size("a row of weights", layer.weights[i].size(), in.size());
    for (std::size_t j = 0; j < in.size(); ++j) in.draft->add(in[j], layer.weights[i][j]);
    return in.draft->take(layer.biases[i]);
  });
  return sums.activation(layer.activation);
}

/// The activation of a maximum takes the maximum's own unit.
TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::activation(const std::function<double(double)>& function) const {
  using namespace detail;
  const Tensor& in = *contents_;
  if (!function) return *this;
  RealNetwork& network = in.draft->network;
  const std::size_t each = in.shape.empty() ? 1 : in.size() / in.shape[0];
  std::uint32_t channel = 0;
  return in.make(in.shape, [&](std::size_t i) {
    if (i % each == 0) channel = network.add_channel(function);
    std::vector<RealSum> sums;
    if (const auto* maximum = rising_unit(network, in[i], [](const Activation& own) { return !own; })) {
      for (const RealSum& sum : maximum->sums) append_sum(*in.draft, sums, sum, in[i].terms[0].weight, in[i].bias);
    } else {
      append_sum(*in.draft, sums, in[i]);
    }
    return network.add_unit(std::move(sums), channel);
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::scaled(const std::vector<double>& factors,
                                                  const std::vector<double>& offsets) const {
  const detail::Tensor& in = *contents_;
  detail::require_size("the factors of a layer", factors.size(), in.shape.empty() ? 1 : in.shape[0]);
  detail::require_size("the offsets of a layer", offsets.size(), factors.size());
  const std::size_t each = in.size() / factors.size();
  return in.make(in.shape, [&](std::size_t i) {
    in.draft->add(in[i], factors[i / each]);
    return in.draft->take(offsets[i / each]);
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::reshaped(std::vector<std::size_t> shape) const {
  detail::require_size("a reshaped layer", detail::count_values(shape), contents_->size());
  return Layer({contents_->draft, std::move(shape), contents_->values});
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::convolution(const Convolution& layer) const {
  using namespace detail;
  const Tensor& in = *contents_;
  const Sliding sliding(in.shape, layer.window);
  const std::size_t outputs = layer.biases.size();
  if (layer.groups == 0 || in.shape[0] % layer.groups != 0 || outputs % layer.groups != 0)
    throw SizeError("the groups of a convolution must divide its channels");
  const std::size_t inputs = in.shape[0] / layer.groups;
  require_size("the weights of a convolution", layer.weights.size(), count_values({{outputs, inputs, sliding.area()}}));
  return in.make(sliding.shape(outputs), [&](std::size_t i) {
    const std::size_t channel = sliding.channel_of(i);
    for (std::size_t j = 0; j < inputs; ++j) {
      const double* weights = &layer.weights[(channel * inputs + j) * sliding.area()];
      sliding.for_each(in, i, channel / (outputs / layer.groups) * inputs + j,
                       [&](const RealSum& sum, std::size_t place) { in.draft->add(sum, weights[place]); });
    }
    return in.draft->take(layer.biases[channel]);
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::average_pool(const Window& window, bool counts_padding) const {
  using namespace detail;
  const Tensor& in = *contents_;
  const Sliding sliding(in.shape, window);
  return in.make(sliding.shape(in.shape[0]), [&](std::size_t i) {
    const std::vector<const RealSum*> all = sliding.pooled(in, i);
    for (const RealSum* sum : all)
      in.draft->add(*sum, 1 / static_cast<double>(counts_padding ? sliding.area() : all.size()));
    return in.draft->take();
  });
}

/// The largest of some rectified values is the largest one, rectified. That takes one unit for them all.
TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::max_pool(const Window& window) const {
  using namespace detail;
  const Tensor& in = *contents_;
  RealNetwork& network = in.draft->network;
  const Sliding sliding(in.shape, window);
  const std::size_t each = in.size() / in.shape[0];
  std::size_t last = SIZE_MAX;
  std::uint32_t channel = 0;
  const RealSum* common = nullptr;  // if the values of a channel are rectified, one with the weight and the bias of all
  return in.make(sliding.shape(in.shape[0]), [&](std::size_t i) {
    if (std::exchange(last, sliding.channel_of(i)) != sliding.channel_of(i)) {
      const std::span<const RealSum> all(&in[last * each], each);
      const auto is_alike = [&](const RealSum& sum) {
        return rising_unit(network, sum, is_relu) != nullptr && sum.terms[0].weight == all[0].terms[0].weight &&
               sum.bias == all[0].bias;
      };
      common = std::ranges::all_of(all, is_alike) ? all.data() : nullptr;
      channel = network.add_channel(common != nullptr ? Activation(relu) : Activation());
    }
    std::vector<RealSum> sums;
    for (const RealSum* value : sliding.pooled(in, i)) {
      const auto own = common != nullptr ? std::span(rising_unit(network, *value, is_relu)->sums) : std::span(value, 1);
      for (const RealSum& sum : own) append_sum(*in.draft, sums, sum);
    }
    RealSum result = network.add_unit(std::move(sums), channel);
    if (common != nullptr) result = {{{result.terms[0].unit, common->terms[0].weight}}, common->bias};
    return result;
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED Layer Layer::operator+(const Layer& other) const {
  const detail::Tensor& a = *contents_;
  const detail::Tensor& b = *other.contents_;
  if (a.draft != b.draft || a.shape != b.shape)
    throw SizeError("only layers of one shape, from one input, can be added");
  return a.make(a.shape, [&](std::size_t i) {
    a.draft->add(a[i], 1);
    a.draft->add(b[i], 1);
    return a.draft->take();
  });
}

}  // namespace tfhepp2
