#pragma once

// Operations on whole ranges of encrypted integers. Carries are propagated once, at the end. `Result` is the type of
// the result, by default that of the elements. For flags it is that of their weights, or `std::uint32_t` if they have
// none. A wider one keeps what would wrap. An empty range has no key, so it throws `SizeError`, as do lengths that
// disagree.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/integer/evaluate.hpp"
#include "tfhepp2/integer/select.hpp"

namespace tfhepp2 {
namespace detail {

template <class R>
concept IntegerRange = OperandRange<R> && ClearInteger<ValueOf<ElementOf<R>>>;

/// Encrypted integers, addends, or flags that count as 0 and 1.
template <class R>
concept NumberRange =
    IntegerRange<R> ||
    (OperandRange<R> && (std::same_as<ValueOf<ElementOf<R>>, bool> || is_addend<ValueOf<ElementOf<R>>>));

template <class R>
concept ClearRange = std::ranges::input_range<R> && ClearInteger<std::ranges::range_value_t<R>>;

template <class T>
struct IntegerOf : std::conditional<ClearInteger<T>, T, void> {};
template <class T>
struct IntegerOf<Addend<T>> : std::type_identity<T> {};

template <class R>
using IntegerElement = typename IntegerOf<ValueOf<ElementOf<R>>>::type;

/// The type of a result on the elements of R, whose weights are of the type Weight.
template <class Result, class R, class Weight = void>
using ResultOr = typename FirstNotVoid<Result, IntegerElement<R>, Weight, std::uint32_t>::Type;

/// Appends the elements of a range. Throws `SizeError` if there are none.
template <class R>
void append_numbers(const char* what, Handles& numbers, const R& range) {
  if (length_of(range) == 0) throw SizeError(std::string(what) + ": the range is empty");
  for (const auto& element : range) numbers.push_back(Access::handle(element));
}

/// The sum of `summand(i)` for each element i of the first range. They name the elements of all ranges, end to end.
template <class Result, class First, class... Rest>
auto sum_over(const char* what, FunctionRef<Summand(std::size_t)> summand, const First& first, const Rest&... rest) {
  static_assert(ClearInteger<Result>, "the result must be of an integer type");
  Handles numbers;
  append_numbers(what, numbers, first);
  (append_numbers(what, numbers, rest), ...);
  Summands summands;
  for (std::size_t i = 0; i < length_of(first); ++i) summands.push_back(summand(i));
  return result_like<Result, ElementOf<First>, ElementOf<Rest>...>(
      record(op::sum, numbers, word_type<Result>, sum_attributes(std::move(summands))));
}

/// Throws `RangeError` unless a length fits in the type of a count or a position.
template <class Result>
void require_position(const char* what, std::size_t length) {
  if (const WideInteger size = WideInteger::of(length); size.wrapped(integer_shape<Result>) != size)
    throw RangeError(std::string(what) + ": the list's length, " + size.to_string() + ", does not fit in " +
                     value_type<Result>.name());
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
auto rows_times(const char* what, std::vector<WideInteger> entries, std::size_t rows, const R& vector) {
  if (const std::size_t columns = length_of(vector);
      columns > 0 && (entries.size() % columns != 0 || entries.size() / columns != rows)) {
    throw SizeError(std::string(what) + ": " + std::to_string(entries.size()) + " entries do not make " +
                    std::to_string(rows) + " rows of " + std::to_string(columns) + ", the length of the vector");
  }
  using T = ResultOr<Result, R, Weight>;
  static_assert(ClearInteger<T>, "the result must be of an integer type");
  Handles numbers;
  append_numbers(what, numbers, vector);
  Measures measures{.bytes = sizeof(WideInteger) * entries.size(), .nodes = entries.size() * blocks_of<T>};
  for (const WideInteger& entry : entries) measures.hash = hash_in(measures.hash, entry.word(0));
  const Attributes matrix{.data = attach(std::move(entries), measures)};
  return map_list(record(op::matrix_product, numbers, std::vector(rows, word_type<T>), matrix),
                  [](const Handle& row) { return result_like<T, ElementOf<R>>(row); });
}

/// A matrix that knows its columns goes to interop/eigen.hpp.
template <class M>
concept FlatMatrix = !requires(const M& matrix) { matrix.cols(); } && ClearRange<M>;

}  // namespace detail

/// The sum of encrypted integers, or the number of encrypted flags that are set.
template <class Result = void, detail::NumberRange R>
auto sum(const R& values) {
  using namespace detail;
  return sum_over<ResultOr<Result, R>>("sum", [](std::size_t i) { return Summand{.x = i}; }, values);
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
  return detail::rows_times<Result, Weight>("matrix_product", std::move(entries), rows, vector);
}

/// A clear matrix, as so many `rows` end to end, times an encrypted vector. Returns a `std::vector`.
template <class Result = void, detail::FlatMatrix M, detail::NumberRange R>
auto matrix_product(const M& matrix, std::size_t rows, const R& vector) {
  return detail::rows_times<Result, std::ranges::range_value_t<M>>("matrix_product", detail::exact_entries(matrix),
                                                                   rows, vector);
}

/// Flat entries alone could not tell a vector of the wrong length from a matrix of another shape.
template <class Result = void, detail::FlatMatrix M, detail::NumberRange R>
void matrix_product(const M& /*matrix*/, const R& /*vector*/) {
  static_assert(detail::always_false<M>, "a flat matrix needs its shape: write matrix_product(entries, rows, vector)");
}

/// The sum of the products of encrypted values with clear weights, or with other encrypted values.
template <class Result = void, detail::NumberRange R, std::ranges::sized_range W>
  requires detail::ClearRange<W> || detail::NumberRange<W>
auto dot(const R& values, const W& weights) {
  using namespace detail;
  require_size("dot", length_of(weights), length_of(values));
  if constexpr (ClearRange<W>) {
    const std::vector<WideInteger> factors = exact_entries(weights);
    return sum_over<ResultOr<Result, R, std::ranges::range_value_t<W>>>(
        "dot", [&](std::size_t i) { return Summand{.x = i, .factor = factors[i]}; }, values);
  } else {
    return sum_over<ResultOr<Result, R, IntegerElement<W>>>(
        "dot", [&](std::size_t i) { return Summand{.x = i, .y = length_of(values) + i}; }, values, weights);
  }
}

/// `array[index]`, or zero if the index is outside the array. Every element is read, at about a bootstrap for 15
/// blocks.
template <detail::IntegerRange R, class I>
  requires detail::SecretInteger<detail::Base<I>>
auto element_at(const R& array, const I& index) {
  using namespace detail;
  using T = IntegerElement<R>;
  Handles numbers;
  append_numbers("element_at", numbers, array);
  numbers.push_back(Access::handle(index));
  return result_like<T, ElementOf<R>, Base<I>>(record(op::element_at, numbers, word_type<T>));
}

/// `array[index]` for a clear array, or zero if the index is outside it. With `Keys::large_tables`, a million entries
/// take under 70 bootstraps.
template <detail::ClearRange R, class I>
  requires detail::SecretInteger<detail::Base<I>>
auto element_at(const R& array, const I& index) {
  using namespace detail;
  using T = std::ranges::range_value_t<R>;
  ClearDigits rows(integer_shape<T>);
  const std::size_t most = reachable(SIZE_MAX, numeral_shape<ValueOf<Base<I>>>);
  for (auto entry = std::ranges::begin(array); entry != std::ranges::end(array) && rows.size() < most; ++entry)
    rows.push_back(exact<T>(*entry));
  return detail::apply<T>(op::clear_element, std::move(rows).attributes(), index);
}

/// The position of the first clear entry that equals an encrypted value, and whether there is one. If not, the position
/// is the length of the list. Throws `RangeError` if that does not fit in `Result`.
///
/// It takes about a bootstrap for each entry. With `Keys::large_tables`, it takes about six for each digit of the
/// value.
template <detail::ClearInteger Result = std::uint32_t, detail::ClearRange R, class A>
  requires detail::SecretInteger<detail::Base<A>>
auto find(const R& list, const A& value) {
  using namespace detail;
  constexpr IntegerShape shape = numeral_shape<ValueOf<Base<A>>>;
  ClearDigits rows({2 * static_cast<unsigned>(shape.digits()) + 2, false});
  for (const std::ranges::range_value_t<R> given : list) {
    const WideInteger entry = exact(given);
    for (std::size_t i = 0; i < shape.digits(); ++i) rows.push_digit(entry.bits(2 * i, shape.digit_bits(i)));
    rows.push_digit(entry.wrapped(shape) == entry ? 0 : 1);
  }
  require_position<Result>("find", rows.size());
  return record_pair<Result, bool, Base<A>>(op::clear_position, {&Access::handle(value), 1},
                                            std::move(rows).attributes());
}

}  // namespace tfhepp2
