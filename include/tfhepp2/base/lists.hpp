#pragma once

// The ranges, pairs and tuples that callers pass, and maps over them.

#include <concepts>
#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail {

/// A range that a function can take as a constant. A string literal is none, since its final zero would count.
template <class T>
concept List = (std::ranges::input_range<const T> ||
                (std::ranges::view<T> && std::ranges::input_range<T> && std::copy_constructible<T>)) &&
               !std::same_as<std::ranges::range_value_t<T>, T> &&
               !(std::is_array_v<T> && std::same_as<std::ranges::range_value_t<T>, char>);

/// What to iterate over. A view that changes as it is read, such as a filter, is copied.
template <List T>
std::conditional_t<std::ranges::input_range<const T>, const T&, T> elements_of(const T& list) {
  return list;  // NOLINT(*-const-ref-from-parameter): callers use it within their loop
}

template <class T>
inline constexpr bool is_pair = false;
template <class A, class B>
inline constexpr bool is_pair<std::pair<A, B>> = true;
template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> = true;

template <class T>
concept Tuple = is_pair<T> || is_tuple<T>;

/// The pair or tuple of `function(part)` for each part, from the first on.
template <Tuple Parts, class Function>
auto map_tuple(const Parts& whole, const Function& function) {
  const auto map = [&](const auto&... parts) {
    if constexpr (is_pair<Parts>) {
      return std::pair<std::remove_cvref_t<decltype(function(parts))>...>{function(parts)...};
    } else {
      return std::tuple<std::remove_cvref_t<decltype(function(parts))>...>{function(parts)...};
    }
  };
  return std::apply(map, whole);
}

/// The vector of `function(element)` for each element of a range.
template <List Elements, class Function>
auto map_list(const Elements& elements, const Function& function) {
  using Element = std::ranges::range_value_t<Elements>;
  std::vector<std::remove_cvref_t<std::invoke_result_t<const Function&, const Element&>>> results;
  if constexpr (std::ranges::sized_range<const Elements>) results.reserve(detail::length_of(elements));
  for (const Element& element : elements_of(elements)) results.push_back(function(element));
  return results;
}

template <class T>
concept ListOrTuple = List<T> || Tuple<T>;

/// `map_list` or `map_tuple`, whichever takes it.
template <ListOrTuple Whole, class Function>
auto map_each(const Whole& whole, const Function& function) {
  if constexpr (Tuple<Whole>) {
    return map_tuple(whole, function);
  } else {
    return map_list(whole, function);
  }
}

/// The vector of `function(index)` for each index below `count`.
template <class Function>
auto map_indices(std::size_t count, const Function& function) {
  std::vector<std::invoke_result_t<const Function&, std::size_t>> results;
  results.reserve(count);
  for (std::size_t i = 0; i < count; ++i) results.push_back(function(i));
  return results;
}

}  // namespace tfhepp2::detail
