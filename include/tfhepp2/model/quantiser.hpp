#pragma once

// From dense layers of real weights to layers of integers on `Linear<32>` values.

#include <functional>
#include <vector>

#include "tfhepp2/model/layers.hpp"

namespace tfhepp2 {

/// outputs = activation(weights * inputs + biases). interop/eigen.hpp makes one of Eigen's matrices.
struct DenseLayer {
  std::vector<std::vector<double>> weights;  ///< a row for each output
  std::vector<double> biases;
  std::function<double(double)> activation = {};
};

inline double relu(double x) { return x > 0 ? x : 0; }

namespace detail {

struct Quantised {
  QuantisedLayers layers;
  ModelCodes codes;
};

/// Throws as the constructor of `Network` does.
TFHEPP2_COMPILED Quantised quantise(const std::vector<DenseLayer>& layers, std::vector<std::vector<double>> samples);

}  // namespace detail
}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/quantiser.inl"
#endif
