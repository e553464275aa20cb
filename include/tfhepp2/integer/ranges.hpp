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

#include "tfhepp2/integer/clear_lists.hpp"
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

/// Appends the elements of a range, which must outlive the list. Throws `SizeError` if there are none.
template <class R>
void append_numbers(const char* what, std::vector<IntegerOperand>& numbers, const R& range) {
  static_assert(std::is_lvalue_reference_v<std::ranges::range_reference_t<const R>>,
                "the range must hold its elements: put those of a lazy view into a vector first");
  if (length_of(range) == 0) throw SizeError(std::string(what) + ": the range is empty");
  for (const auto& element : range) numbers.push_back(number_of(element, {}));
}

/// The sum of `summand(i)` for each element i of the first range. They name the elements of all ranges, end to end.
template <class Result, class First, class... Rest>
auto sum_over(const char* what, FunctionRef<Summand(std::size_t)> summand, const First& first, const Rest&... rest) {
  static_assert(ClearInteger<Result>, "the result must be of an integer type");
  std::vector<IntegerOperand> numbers;
  append_numbers(what, numbers, first);
  (append_numbers(what, numbers, rest), ...);
  return result_like<Result, ElementOf<First>, ElementOf<Rest>...>(
      apply_sum(numbers, map_indices(length_of(first), summand), integer_shape<Result>));
}

/// Throws `RangeError` unless a length fits in the type of a count or a position.
template <class Result>
void require_position(const char* what, std::size_t length) {
  if (const WideInteger size = WideInteger::of(length); size.wrapped(integer_shape<Result>) != size)
    throw RangeError(std::string(what) + ": the list's length, " + size.to_string() + ", does not fit in " +
                     value_type<Result>.name());
}

/// Lets an operation on this operand use the optional keys, if there are any. A symbol's call has done so.
template <class A>
void allow_diagrams([[maybe_unused]] const A& operand) {
  if constexpr (IsEncrypted<A>) backend_of(Access::handle(operand)).allow_circuits(circuit_kernels<SetOf<A>>());
}

/// `use(list)`, for the entries of a clear range.
template <class R, class Use>
auto with_clear_list(const R& range, const Use& use) {
  using T = std::ranges::range_value_t<R>;
  if constexpr (IndexedRange<const R>) {
    const auto entry = [&](std::size_t i) {
      return exact<T>(std::ranges::begin(range)[static_cast<std::ptrdiff_t>(i)]);
    };
    return use(ClearList{length_of(range), entry});
  } else {
    std::vector<T> entries;
    for (const T entry : range) entries.push_back(entry);
    return with_clear_list(entries, use);
  }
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
  using T = ResultOr<Result, R, Weight>;
  static_assert(ClearInteger<T>, "the result must be of an integer type");
  std::vector<IntegerOperand> numbers;
  append_numbers(what, numbers, vector);
  const auto product = [&](Builder& builder, Numerals in) {
    return linear_map(builder, in, entries, integer_shape<T>);
  };
  return map_list(apply_once(numbers, std::vector(rows, value_type<T>), product),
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
  return detail::rows_times<Result, Weight>("matrix_product", entries, rows, vector);
}

/// The same for a matrix that is so many `rows`, end to end.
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
  std::vector<IntegerOperand> numbers;
  append_numbers("element_at", numbers, array);
  numbers.push_back(number_of<Base<I>>(index, {}));
  const Operation operation = [](Builder& builder, Numerals in, IntegerShape shape) {
    const auto digit = [&](std::size_t element, std::size_t i) { return in[element].digits[i]; };
    return LeanVector{element_at(builder, in.size() - 1, digit, in.back(), shape)};
  };
  return result_like<T, ElementOf<R>, Base<I>>(
      std::move(apply_operation(numbers, integer_shape<T>, std::array{value_type<T>}, operation)[0]));
}

/// The same for a clear array. With `Keys::large_tables`, a million entries take under 70 bootstraps.
template <detail::ClearRange R, class I>
  requires detail::SecretInteger<detail::Base<I>>
auto element_at(const R& array, const I& index) {
  using namespace detail;
  using T = std::ranges::range_value_t<R>;
  allow_diagrams<Base<I>>(index);
  const auto read = [&](const ClearList& list) {
    return read_clear(list, number_of<Base<I>>(index, {}), value_type<T>);
  };
  return result_like<T, Base<I>>(with_clear_list(array, read));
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
  allow_diagrams<Base<A>>(value);
  LeanVector<Handle> results = with_clear_list(list, [&](const ClearList& entries) {
    require_position<Result>("find", entries.size);
    return find_in_clear(entries, number_of<Base<A>>(value, {}), value_type<Result>);
  });
  return std::pair{result_like<Result, Base<A>>(std::move(results[0])),
                   result_like<bool, Base<A>>(std::move(results[1]))};
}

}  // namespace tfhepp2
