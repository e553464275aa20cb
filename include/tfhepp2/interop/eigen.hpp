#pragma once

// Clear Eigen matrices times encrypted vectors. Eigen is not part of the CMake target: link Eigen3::Eigen too.

#include <Eigen/Core>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

#include "tfhepp2/integer/ranges.hpp"

namespace tfhepp2 {
namespace detail {

/// The entries of an integer matrix, row after row. Throws `SizeError` unless it has so many columns.
template <class Derived>
std::vector<typename Derived::Scalar> matrix_rows(const Eigen::MatrixBase<Derived>& matrix, std::size_t columns) {
  static_assert(NativeInteger<typename Derived::Scalar>, "the matrix must hold integers: quantise it, and cast<int>()");
  require_size("the vector that a matrix multiplies", columns, static_cast<std::size_t>(matrix.cols()));
  const auto& entries = matrix.eval();
  std::vector<typename Derived::Scalar> rows;
  rows.reserve(static_cast<std::size_t>(entries.size()));
  for (Eigen::Index i = 0; i < entries.size(); ++i) rows.push_back(entries(i / entries.cols(), i % entries.cols()));
  return rows;
}

}  // namespace detail

/// `matrix_product` for any integer matrix or expression of Eigen. Throws `SizeError` unless the matrix has a column
/// for each element, and at least one.
template <class Result = void, class Derived, detail::IntegerRange R>
auto multiply(const Eigen::MatrixBase<Derived>& matrix, const R& vector) {
  return matrix_product<Result>(detail::matrix_rows(matrix, std::size(vector)), vector);
}

/// The same for bare LWE samples, with no bootstrap: a row of 2-norm v multiplies independent variances by v^2.
template <std::same_as<void> = void, class Derived, std::ranges::contiguous_range R,
          class Sample = std::ranges::range_value_t<R>>
  requires requires(Sample& sample) { sample.add_to_phase(sample.body()); }
std::vector<Sample> multiply(const Eigen::MatrixBase<Derived>& matrix, const R& vector) {
  const auto entries = detail::matrix_rows(matrix, std::size(vector));
  std::vector<Sample> product(static_cast<std::size_t>(matrix.rows()));
  for (std::size_t i = 0; i < entries.size(); ++i) {
    product[i / std::size(vector)].add_scaled(std::data(vector)[i % std::size(vector)],
                                              static_cast<std::int64_t>(entries[i]));
  }
  return product;
}

}  // namespace tfhepp2
