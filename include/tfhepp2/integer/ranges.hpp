#pragma once

// Operations on whole ranges of encrypted integers. Carries are propagated once, at the end. `Result` is the type of
// the result, by default that of the elements; a wider one keeps what would wrap. An empty range has no key, so it
// throws `SizeError`, as do lengths that disagree.

#include <algorithm>
#include <array>
#include <cstddef>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/integer/operators.hpp"

namespace tfhepp2 {
namespace detail {

template <class R>
concept IntegerRange = EncryptedRange<R> && ClearInteger<typename ElementOf<R>::Value>;

template <class R>
concept ClearRange = std::ranges::input_range<R> && ClearInteger<std::ranges::range_value_t<R>>;

template <class Result, class R>
using ResultOr = std::conditional_t<std::is_void_v<Result>, typename ElementOf<R>::Value, Result>;

/// `count` results of `build(circuit, numerals, shape)`, where `numerals` is the elements of all the ranges, end to
/// end.
template <class Result, class Build, class First, class... Rest>
auto run_on_ranges(const char* what, std::size_t count, const Build& build, const First& first, const Rest&... rest) {
  using P = typename ElementOf<First>::Set;
  static_assert(ClearInteger<Result>, "the result must be of an integer type");
  if (length_of(first) == 0) throw SizeError(std::string(what) + ": the range is empty");
  Program<P> program(1);
  std::size_t operands = 0;
  const auto enter_all = [&]<class R>(const R& range) {
    using T = typename ElementOf<R>::Value;
    static_assert(holds_elements<R>);
    for (const auto& value : range)
      operands = 1 + program.template add<T>([&](std::size_t) -> const Encrypted<T, P>& { return value; });
  };
  enter_all(first);
  (enter_all(rest), ...);
  program.run([&](Circuit& circuit) {
    std::vector<Numeral> numerals(operands);
    for (std::size_t i = 0; i < operands; ++i) numerals[i] = program.read(circuit, i);
    for (const Numeral& numeral : build(circuit, std::span<const Numeral>(numerals), integer_shape<Result>))
      Program<P>::template write<Result>(circuit, numeral);
  });
  std::vector<Encrypted<Result, P>> results(count);
  for (auto& result : results) result = program.template take<Result>(0);
  return results;
}

inline std::vector<Numeral> linear_map(Circuit& circuit, std::span<const Numeral> numerals,
                                       std::span<const WideInteger> factors, IntegerShape shape) {
  Smoothie smoothie(circuit, numerals, shape);
  std::vector<Numeral> rows;
  for (std::size_t first = 0; first < factors.size(); first += numerals.size())
    rows.push_back(smoothie.dot(factors.subspan(first, numerals.size())));
  return rows;
}

template <class Result, class M, class R>
auto rows_times(const M& matrix, const R& vector) {
  std::vector<WideInteger> factors;
  if constexpr (std::ranges::sized_range<const M>) factors.reserve(length_of(matrix));
  for (const auto& factor : matrix) factors.push_back(exact(static_cast<std::ranges::range_value_t<M>>(factor)));
  const std::size_t rows = factors.size() / std::max<std::size_t>(length_of(vector), 1);
  require_size("matrix_product: the matrix", factors.size(), rows * length_of(vector));
  const auto build = [&](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
    return linear_map(circuit, numerals, factors, shape);
  };
  return run_on_ranges<ResultOr<Result, R>>("matrix_product", rows, build, vector);
}

}  // namespace detail

template <class Result = void, detail::IntegerRange R>
auto sum(const R& values) {
  using namespace detail;
  const auto build = [](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
    Columns columns(circuit, shape.bits);
    for (const Numeral& numeral : numerals) add_numeral(circuit, columns, numeral);
    return std::array{std::move(columns).numeral()};
  };
  return std::move(run_on_ranges<ResultOr<Result, R>>("sum", 1, build, values)[0]);
}

/// A clear matrix times an encrypted vector. `matrix` is its rows, end to end. Returns a `std::vector`.
/// A matrix that knows its columns goes to interop/eigen.hpp instead.
template <class Result = void, class M, detail::IntegerRange R>
  requires(!requires(const M& matrix) { matrix.cols(); } && detail::ClearRange<M>)
auto matrix_product(const M& matrix, const R& vector) {
  return detail::rows_times<Result>(matrix, vector);
}

/// The sum of the products of encrypted values with clear weights, or with other encrypted values.
template <class Result = void, detail::IntegerRange R, std::ranges::sized_range W>
  requires detail::ClearRange<W> || detail::IntegerRange<W>
auto dot(const R& values, const W& weights) {
  using namespace detail;
  require_size("dot", length_of(weights), length_of(values));
  if constexpr (ClearRange<W>) {
    return std::move(rows_times<Result>(weights, values)[0]);
  } else {
    const auto build = [](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
      Columns columns(circuit, shape.bits);
      for (std::size_t i = 0; i < numerals.size() / 2; ++i)
        add_product(circuit, columns, numerals[i], numerals[numerals.size() / 2 + i]);
      return std::array{std::move(columns).numeral()};
    };
    return std::move(run_on_ranges<ResultOr<Result, R>>("dot", 1, build, values, weights)[0]);
  }
}

/// `array[index]`, or zero if the index is outside the array. Every element is read, at about a bootstrap a block.
template <detail::IntegerRange R, detail::ClearInteger I, class P>
auto element_at(const R& array, const Encrypted<I, P>& index) {
  using namespace detail;
  const auto build = [](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
    return std::array{detail::element_at(circuit, numerals.first(numerals.size() - 1), numerals.back(), shape)};
  };
  return std::move(run_on_ranges<ResultOr<void, R>>("element_at", 1, build, array, std::span(&index, 1))[0]);
}

/// The same for a clear array.
template <detail::ClearRange R, detail::ClearInteger I, class P>
auto element_at(const R& array, const Encrypted<I, P>& index) {
  using namespace detail;
  using T = std::ranges::range_value_t<R>;
  std::vector<Numeral> constants;
  if constexpr (std::ranges::sized_range<const R>) constants.reserve(length_of(array));
  for (const T value : array) constants.push_back(Numeral::constant(exact(value), integer_shape<T>));
  const auto build = [&](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
    return std::array{detail::element_at(circuit, constants, numerals[0], shape)};
  };
  return std::move(run_on_ranges<T>("element_at", 1, build, std::span(&index, 1))[0]);
}

}  // namespace tfhepp2
