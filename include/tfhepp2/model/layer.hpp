#pragma once

// The layers of a network in floating point, as they were trained; see docs/models.md.

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/model/real_network.hpp"
#include "tfhepp2/scheme/access.hpp"

namespace tfhepp2 {

/// outputs = activation(weights * inputs + biases). interop/eigen.hpp makes one of Eigen's matrices.
struct DenseLayer {
  std::vector<std::vector<double>> weights;  ///< a row for each output
  std::vector<double> biases;
  std::function<double(double)> activation = {};
};

inline double relu(double x) { return x > 0 ? x : 0; }

/// What a convolution or a pooling reads for each output. Each pair is for the height and the width.
struct Window {
  std::array<std::size_t, 2> size;
  std::array<std::size_t, 2> stride = {1, 1};
  std::array<std::size_t, 4> padding = {};  ///< at the top, the left, the bottom and the right
  std::array<std::size_t, 2> dilation = {1, 1};
};

struct Convolution {
  Window window;
  /// In PyTorch's order: by output channel, by input channel of its group, by row and by column.
  std::vector<double> weights;
  std::vector<double> biases;  ///< one for each output channel
  std::size_t groups = 1;
};

class Layer;

namespace detail {

using TensorShape = std::vector<std::size_t>;

/// The values of a layer.
struct Tensor {
  std::shared_ptr<NetworkDraft> draft;
  TensorShape shape;
  std::shared_ptr<const std::vector<RealSum>> values;

  [[nodiscard]] std::size_t size() const { return values->size(); }
  [[nodiscard]] const RealSum& operator[](std::size_t i) const { return (*values)[i]; }

  /// A layer of the same network, whose value i is `value(i)`.
  [[nodiscard]] TFHEPP2_COMPILED Layer make(TensorShape own, FunctionRef<RealSum(std::size_t)> value) const;
};

/// Throws `SizeLimitError` on more than a network may have.
TFHEPP2_COMPILED std::size_t count_values(std::span<const std::size_t> shape);

}  // namespace detail

/// The values that come out of a layer, in row-major order. Each function gives a further layer, and leaves this one as
/// it is. Layers without an activation between them are folded into one, and so cost nothing.
///
/// They throw `SizeError` if sizes do not fit together, `RangeError` on a number that is not finite, and
/// `SizeLimitError` past 2^25 values and weights in all. Only one thread at a time may build on one input.
class Layer {
 public:
  /// The features. An image has the shape {channels, height, width}.
  TFHEPP2_COMPILED static Layer input(std::vector<std::size_t> shape);

  [[nodiscard]] const std::vector<std::size_t>& shape() const { return contents_->shape; }

  /// On all values, whatever their shape.
  [[nodiscard]] TFHEPP2_COMPILED Layer dense(const DenseLayer& layer) const;
  /// Applies any function to each value. It is called while the model is quantised, and never later.
  [[nodiscard]] TFHEPP2_COMPILED Layer activation(const std::function<double(double)>& function) const;

  /// factor * value + offset, with one of each for each index of the first dimension. That is a scaler for features,
  /// and a batch normalisation for an image.
  [[nodiscard]] TFHEPP2_COMPILED Layer scaled(const std::vector<double>& factors,
                                              const std::vector<double>& offsets) const;
  [[nodiscard]] TFHEPP2_COMPILED Layer reshaped(std::vector<std::size_t> shape) const;

  // These take an image.

  [[nodiscard]] TFHEPP2_COMPILED Layer convolution(const Convolution& layer) const;
  /// If it `counts_padding`, that counts as zeros.
  [[nodiscard]] TFHEPP2_COMPILED Layer average_pool(const Window& window, bool counts_padding = true) const;
  [[nodiscard]] TFHEPP2_COMPILED Layer max_pool(const Window& window) const;

  /// The sum of two branches of one shape, from the same input.
  [[nodiscard]] TFHEPP2_COMPILED Layer operator+(const Layer& other) const;

 private:
  friend detail::Access;

  explicit Layer(detail::Tensor tensor) : contents_(std::move(tensor)) {}

  detail::Owned<detail::Tensor> contents_;
};

namespace detail {

inline const Tensor& tensor_of(const Layer& layer) { return *Access::contents(layer); }

/// Throws as `Layer::dense` does.
TFHEPP2_COMPILED Layer stack(const std::vector<DenseLayer>& layers);

}  // namespace detail
}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/layer.inl"
#endif
