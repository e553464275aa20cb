#pragma once

// Operations on whole ranges of encrypted integers. Carries are propagated once, at the end. `Result` is the type of
// the result, by default that of the elements. For flags it is that of their weights, or `std::uint32_t` if they have
// none. A wider one keeps what would wrap. An empty range has no key, so it throws `SizeError`, as do lengths that
// disagree.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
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

/// Encrypted integers, or flags that count as 0 and 1.
template <class R>
concept NumberRange = IntegerRange<R> || (EncryptedRange<R> && std::same_as<typename ElementOf<R>::Value, bool>);

template <class R>
concept ClearRange = std::ranges::input_range<R> && ClearInteger<std::ranges::range_value_t<R>>;

template <class R>
using IntegerElement = std::conditional_t<IntegerRange<R>, typename ElementOf<R>::Value, void>;

/// The type of a result on the elements of R, whose weights are of the type Weight.
template <class Result, class R, class Weight = void>
using ResultOr = typename FirstNotVoid<Result, IntegerElement<R>, Weight, std::uint32_t>::Type;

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

template <class R>
std::vector<WideInteger> exact_entries(const R& range) {
  std::vector<WideInteger> entries;
  if constexpr (std::ranges::sized_range<const R>) entries.reserve(length_of(range));
  for (const auto& entry : range) entries.push_back(exact(static_cast<std::ranges::range_value_t<R>>(entry)));
  return entries;
}

/// `entries` is so many rows, end to end.
template <class Result, class Weight, class R>
auto rows_times(const char* what, std::span<const WideInteger> entries, std::size_t rows, const R& vector) {
  if (const std::size_t columns = length_of(vector);
      columns > 0 && (entries.size() % columns != 0 || entries.size() / columns != rows)) {
    throw SizeError(std::string(what) + ": " + std::to_string(entries.size()) + " entries do not make " +
                    std::to_string(rows) + " rows of " + std::to_string(columns) + ", the length of the vector");
  }
  const auto build = [&](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
    return linear_map(circuit, numerals, entries, shape);
  };
  return run_on_ranges<ResultOr<Result, R, Weight>>(what, rows, build, vector);
}

/// A matrix that knows its columns goes to interop/eigen.hpp.
template <class M>
concept FlatMatrix = !requires(const M& matrix) { matrix.cols(); } && ClearRange<M>;

}  // namespace detail

/// The sum of encrypted integers, or the number of encrypted flags that are set.
template <class Result = void, detail::NumberRange R>
auto sum(const R& values) {
  using namespace detail;
  const auto build = [](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
    return std::array{sum_of(circuit, numerals, shape)};
  };
  return std::move(run_on_ranges<ResultOr<Result, R>>("sum", 1, build, values)[0]);
}

/// A clear matrix, as a range of rows, times an encrypted vector. Returns a `std::vector`.
template <class Result = void, std::ranges::input_range M, detail::NumberRange R>
  requires detail::ClearRange<std::ranges::range_value_t<M>>
auto matrix_product(const M& matrix, const R& vector) {
  std::vector<detail::WideInteger> entries;
  std::size_t rows = 0;
  for (const auto& row : matrix) {
    const auto own = detail::exact_entries(row);
    detail::require_size("matrix_product: a row", own.size(), detail::length_of(vector));
    entries.insert(entries.end(), own.begin(), own.end());
    ++rows;
  }
  using Weight = std::ranges::range_value_t<std::ranges::range_value_t<M>>;
  return detail::rows_times<Result, Weight>("matrix_product", entries, rows, vector);
}

/// The same for a matrix that is so many `rows`, end to end.
template <class Result = void, detail::FlatMatrix M, detail::NumberRange R>
auto matrix_product(const M& matrix, std::size_t rows, const R& vector) {
  return detail::rows_times<Result, std::ranges::range_value_t<M>>("matrix_product", detail::exact_entries(matrix),
                                                                   rows, vector);
}

/// The same with as many rows as the entries make. A vector of the wrong length goes unnoticed if that divides their
/// number, so prefer the forms above.
template <class Result = void, detail::FlatMatrix M, detail::NumberRange R>
auto matrix_product(const M& matrix, const R& vector) {
  const auto entries = detail::exact_entries(matrix);
  const std::size_t rows = detail::divide_up(entries.size(), std::max<std::size_t>(detail::length_of(vector), 1));
  return detail::rows_times<Result, std::ranges::range_value_t<M>>("matrix_product", entries, rows, vector);
}

/// The sum of the products of encrypted values with clear weights, or with other encrypted values.
template <class Result = void, detail::NumberRange R, std::ranges::sized_range W>
  requires detail::ClearRange<W> || detail::NumberRange<W>
auto dot(const R& values, const W& weights) {
  using namespace detail;
  require_size("dot", length_of(weights), length_of(values));
  if constexpr (ClearRange<W>) {
    return std::move(rows_times<Result, std::ranges::range_value_t<W>>("dot", exact_entries(weights), 1, values)[0]);
  } else {
    const auto build = [](Circuit& circuit, std::span<const Numeral> numerals, IntegerShape shape) {
      const std::size_t half = numerals.size() / 2;
      return std::array{sum_of_products(circuit, numerals.first(half), numerals.last(half), shape)};
    };
    return std::move(run_on_ranges<ResultOr<Result, R, IntegerElement<W>>>("dot", 1, build, values, weights)[0]);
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
