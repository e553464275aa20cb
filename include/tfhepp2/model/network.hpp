#pragma once

// Neural networks; see docs/models.md.

#include <vector>

#include "tfhepp2/model/integer_network.hpp"
#include "tfhepp2/model/layer.hpp"
#include "tfhepp2/model/linear_model.hpp"

namespace tfhepp2 {

struct NetworkOptions {
  /// Each layer gets the fewest bits, from 4 to 10, at which `rounding_error()` is at most this share of how much a
  /// score varies on the samples. Where none do, it gets the most, but a model that misses both this and 0.15 is
  /// refused.
  double tolerance = 0.03;
  std::vector<FeatureName> names = {};  ///< none, or one for each feature
};

namespace detail {

/// Throws as the constructor of `Network` does.
TFHEPP2_COMPILED QuantisedModel quantise(const Layer& output, const RealRows& samples, const NetworkOptions& options);

}  // namespace detail

/// Layers, quantised. Its sums take no rotation, and a hidden unit takes about 14 to be read exactly.
class Network : public TrainedModel {
 public:
  /// The values of `output` are the scores. `samples` is rows of features, on which the scales are chosen. Throws
  /// `SizeError` if the sizes do not fit together or there are no samples, and `RangeError` on a number that is not
  /// finite, if the samples are all the same, or if the model is refused.
  template <detail::NumberRows Rows>
  Network(const Layer& output, const Rows& samples, const NetworkOptions& options = {})
      : TrainedModel(detail::quantise(output, detail::rows_of(samples), options)) {}

  /// From dense layers in a row. Throws as the constructor from a `Layer` does.
  template <detail::NumberRows Rows>
  Network(const std::vector<DenseLayer>& layers, const Rows& samples, const NetworkOptions& options = {})
      : Network(detail::stack(layers), samples, options) {}

  /// By how much a decrypted score may differ from `predict` on the set P, and the root mean square of that: not at
  /// all.
  template <class P>
  [[nodiscard]] double error() const {
    return 0;
  }
  template <class P>
  [[nodiscard]] double typical_error() const {
    return 0;
  }
};

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/network.inl"
#endif
