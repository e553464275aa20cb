#pragma once

// Clear Eigen matrices times encrypted vectors. Eigen is not part of the CMake target: link Eigen3::Eigen too.

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <vector>

#include "tfhepp2/integer/ranges.hpp"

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
  } else {
    return matrix_product<Result>(entries, static_cast<std::size_t>(matrix.rows()), vector);
  }
}

}  // namespace tfhepp2
