#pragma once

// Clear Eigen matrices times encrypted vectors, and as the layers of models.
// Eigen is not part of the CMake target: link Eigen3::Eigen too.

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/integer/ranges.hpp"
#include "tfhepp2/linear/linear_vector.hpp"
#include "tfhepp2/model/layer.hpp"

namespace tfhepp2 {
namespace detail {

/// The entries of an integer matrix, row after row. Throws `SizeError` unless it has so many columns, and at least one.
template <class Derived>
std::vector<typename Derived::Scalar> matrix_rows(const Eigen::MatrixBase<Derived>& matrix, std::size_t columns) {
  static_assert(NativeInteger<typename Derived::Scalar>, "the matrix must hold integers: quantise it, and cast<int>()");
  require_size("the vector that a matrix multiplies", columns, static_cast<std::size_t>(matrix.cols()));
  if (columns == 0) throw SizeError("matrix_product: the range is empty");
  const auto& entries = matrix.eval();
  std::vector<typename Derived::Scalar> rows;
  rows.reserve(static_cast<std::size_t>(entries.size()));
  for (Eigen::Index i = 0; i < entries.size(); ++i) rows.push_back(entries(i / entries.cols(), i % entries.cols()));
  return rows;
}

template <class Derived, unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> packed_product(const Eigen::MatrixBase<Derived>& matrix,
                                                const Encrypted<LinearVector<Bits>, P>& vector, bool is_approximate) {
  static_assert(NativeInteger<typename Derived::Scalar>, "the matrix must hold integers: quantise it, and cast<int>()");
  require_size("the vector that a matrix multiplies", vector.size(), static_cast<std::size_t>(matrix.cols()));
  const auto& entries = matrix.eval();
  const auto read = [&](std::size_t row, std::span<std::int32_t> weights) {
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] = packed_weight(entries(static_cast<Eigen::Index>(row), static_cast<Eigen::Index>(i)));
  };
  return rows_times(MatrixRows{static_cast<std::size_t>(matrix.rows()), read}, vector, is_approximate);
}

}  // namespace detail

/// `matrix_product` for any integer matrix or expression of Eigen. Throws `SizeError` unless the matrix has a column
/// for each element, and at least one.
///
/// The vector may also be of bare LWE samples. They take no bootstrap: a row of 2-norm v multiplies independent
/// variances by v^2.
template <class Result = void, class Derived, std::ranges::sized_range R>
auto matrix_product(const Eigen::MatrixBase<Derived>& matrix, const R& vector) {
  const auto entries = detail::matrix_rows(matrix, detail::length_of(vector));
  using Sample = std::ranges::range_value_t<R>;
  if constexpr (requires(Sample& sample) { sample.add_to_phase(sample.body()); }) {
    static_assert(std::is_void_v<Result>, "a product of bare samples has their type");
    std::vector<Sample> product(static_cast<std::size_t>(matrix.rows()));
    for (std::size_t row = 0, i = 0; row < product.size(); ++row) {
      for (const Sample& sample : vector) product[row].add_scaled(sample, static_cast<std::int64_t>(entries[i++]));
    }
    return product;
  } else if constexpr (detail::SecretLinear<Sample>) {
    static_assert(std::is_void_v<Result>, "a product of Linear values has their type");
    const std::size_t columns = detail::length_of(vector);
    return detail::map_indices(entries.size() / columns, [&](std::size_t row) {
      return dot(vector, std::span(entries).subspan(row * columns, columns));
    });
  } else {
    return matrix_product<Result>(entries, static_cast<std::size_t>(matrix.rows()), vector);
  }
}

/// A clear matrix times a `LinearVector`. A matrix in row-major order is read fastest.
template <class Derived, unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> matrix_product(const Eigen::MatrixBase<Derived>& matrix,
                                                const Encrypted<LinearVector<Bits>, P>& vector) {
  return detail::packed_product(matrix, vector, false);
}
template <class Derived, unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> matrix_product_approximate(const Eigen::MatrixBase<Derived>& matrix,
                                                            const Encrypted<LinearVector<Bits>, P>& vector) {
  return detail::packed_product(matrix, vector, true);
}

/// The rows of a matrix of any numbers, such as the samples that a model is calibrated on.
template <class Derived>
std::vector<std::vector<double>> to_rows(const Eigen::MatrixBase<Derived>& matrix) {
  const Eigen::MatrixXd entries = matrix.template cast<double>();
  std::vector<std::vector<double>> rows;
  for (const auto& row : entries.rowwise()) rows.emplace_back(row.begin(), row.end());
  return rows;
}

/// A layer whose matrix has a row for each output.
template <class Weights, class Biases>
DenseLayer dense_layer(const Eigen::MatrixBase<Weights>& weights, const Eigen::MatrixBase<Biases>& biases,
                       std::function<double(double)> activation = {}) {
  return {to_rows(weights), to_rows(biases.reshaped().transpose())[0], std::move(activation)};
}

}  // namespace tfhepp2
