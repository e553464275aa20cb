#pragma once

// Counting and searching. A range holds encrypted or clear values of any structure, and may have any length. A
// projection or a predicate is a callable, or a pointer to a member. Each algorithm runs as one program.
//
// A count or a position is a `std::uint32_t` unless `Result` says otherwise. If the length of the range does not fit in
// that, the algorithm throws `RangeError`.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/container/records.hpp"

namespace tfhepp2 {

namespace detail {

template <class Projection, class R>
  requires Projects<Projection, std::ranges::range_value_t<R>>
using Projected = std::remove_cvref_t<decltype(project(std::declval<const Projection&>(),
                                                       std::declval<const std::ranges::range_value_t<R>&>()))>;

/// A value that is sought, as an argument of `as_one_program`.
template <class A>
auto held(const A& value) {
  if constexpr (std::is_array_v<A> && std::is_convertible_v<A, std::string_view>) {
    return std::string_view(value);
  } else if constexpr (SecretsIn<A>::all) {
    return secret_form<void>(value, {});
  } else {
    return value;
  }
}

/// The encrypted flag that a predicate gives for each element.
template <class Elements, class Predicate>
auto flags_of(const Elements& elements, const Predicate& predicate) {
  static_assert(SecretFlag<Base<Projected<Predicate, Elements>>>, "the predicate must give an encrypted bool");
  return map_list(
      elements, [&](const auto& element) { return Base<Projected<Predicate, Elements>>(project(predicate, element)); });
}

template <class Projection, class Value>
auto equal_to(const Projection& projection, const Value& value) {
  return [&](const auto& element) { return equal_values(project(projection, element), value); };
}

template <class Flag, class T>
auto constant_like(const T& value, const SharedRuntime& anchor) {
  return secret_form<SetOf<Flag>>(value, anchor);
}

/// Each of the following takes an anchor for the case of no flags.
template <class Result, class Flag>
auto count_flags(const std::vector<Flag>& flags, const SharedRuntime& anchor) {
  require_position<Result>("count", flags.size());
  return flags.empty() ? constant_like<Flag>(Result{}, anchor) : sum<Result>(flags);
}

template <class Flag>
Flag any_of_flags(const std::vector<Flag>& flags, const SharedRuntime& anchor) {
  return flags.empty() ? constant_like<Flag>(false, anchor)
                       : Access::construct<Flag>(any_flag(leaves_like(flags, flags)));
}

template <class Result, class Flag>
auto first_of_flags(const std::vector<Flag>& flags, const SharedRuntime& anchor) {
  require_position<Result>("find", flags.size());
  if (flags.empty()) return constant_like<Flag>(std::pair{Result{}, false}, anchor);
  return record_pair<Result, bool, Flag>(op::first_set, leaves_like(flags, flags));
}

/// Whether an encrypted integer is sought among clear ones, for which ranges.hpp has a faster way.
template <class R, class Value, class Projection>
concept AmongClearIntegers = ClearInteger<Projected<Projection, R>> && SecretInteger<Base<Value>>;

/// A range and a value of which at least one is encrypted.
template <class R, class Value>
concept Searchable = List<R> && SecretsIn<R, Value>::any && !IsSecret<R> && !std::convertible_to<R, std::string_view>;

}  // namespace detail

/// How many elements a predicate holds for. Without one, they are flags.
template <detail::ClearInteger Result = std::uint32_t, detail::List R, class Predicate = std::identity>
  requires detail::SecretsIn<R, detail::Projected<Predicate, R>>::any
auto count_if(const R& range, const Predicate& predicate = {}) {
  using namespace detail;
  const auto program = [&](const auto& all) {
    const auto flags = flags_of(all, predicate);
    return count_flags<Result>(flags, anchor_of(flags));
  };
  return as_one_program(program, elements_in(range));
}

/// How many elements, or their projections, equal a value.
template <detail::ClearInteger Result = std::uint32_t, class R, class Value, class Projection = std::identity>
  requires detail::Searchable<R, Value>
auto count(const R& range, const Value& value, const Projection& projection = {}) {
  using namespace detail;
  const auto program = [&](const auto& all, const auto& wanted) {
    return count_flags<Result>(flags_of(all, equal_to(projection, wanted)), anchor_of(all, wanted));
  };
  return as_one_program(program, elements_in(range), held(value));
}

/// Whether a predicate holds for any element, which is false for none. Without one, they are flags. These three work on
/// a set for gates too.
template <detail::List R, class Predicate = std::identity>
  requires detail::SecretsIn<R, detail::Projected<Predicate, R>>::any
auto any_of(const R& range, const Predicate& predicate = {}) {
  using namespace detail;
  const auto program = [&](const auto& all) {
    const auto flags = flags_of(all, predicate);
    return any_of_flags(flags, anchor_of(flags));
  };
  return as_one_program(program, elements_in(range));
}

template <detail::List R, class Predicate = std::identity>
  requires detail::SecretsIn<R, detail::Projected<Predicate, R>>::any
auto none_of(const R& range, const Predicate& predicate = {}) {
  return !any_of(range, predicate);
}

template <detail::List R, class Predicate = std::identity>
  requires detail::SecretsIn<R, detail::Projected<Predicate, R>>::any
auto all_of(const R& range, const Predicate& predicate = {}) {
  return none_of(range, [&](const auto& element) { return !detail::project(predicate, element); });
}

/// The position of the first element that a predicate holds for, or else the length; and whether there is one.
template <detail::ClearInteger Result = std::uint32_t, detail::List R, class Predicate = std::identity>
  requires detail::SecretsIn<R, detail::Projected<Predicate, R>>::any
auto find_if(const R& range, const Predicate& predicate = {}) {
  using namespace detail;
  const auto program = [&](const auto& all) {
    const auto flags = flags_of(all, predicate);
    return first_of_flags<Result>(flags, anchor_of(flags));
  };
  return as_one_program(program, elements_in(range));
}

/// The position of the first element, or projection, that equals a value, or else the length; and whether there is one.
template <detail::ClearInteger Result = std::uint32_t, class R, class Value, class Projection>
  requires detail::Searchable<R, Value>
auto find(const R& range, const Value& value, const Projection& projection) {
  using namespace detail;
  if constexpr (AmongClearIntegers<R, Value, Projection>) {
    return find<Result>(map_list(range, [&](const auto& element) { return project(projection, element); }), value);
  } else {
    const auto program = [&](const auto& all, const auto& wanted) {
      return first_of_flags<Result>(flags_of(all, equal_to(projection, wanted)), anchor_of(all, wanted));
    };
    return as_one_program(program, elements_in(range), held(value));
  }
}

template <detail::ClearInteger Result = std::uint32_t, class R, class Value>
  requires(detail::Searchable<R, Value> && !detail::AmongClearIntegers<R, Value, std::identity>)
auto find(const R& range, const Value& value) {
  return find<Result>(range, value, std::identity{});
}

/// Whether any element, or projection, equals a value.
template <class R, class Value, class Projection = std::identity>
  requires detail::Searchable<R, Value>
auto contains(const R& range, const Value& value, const Projection& projection = {}) {
  using namespace detail;
  const auto program = [&](const auto& all, const auto& wanted) {
    if constexpr (AmongClearIntegers<R, Value, Projection>) {
      return find(all, wanted, projection).second;
    } else {
      return any_of_flags(flags_of(all, equal_to(projection, wanted)), anchor_of(all, wanted));
    }
  };
  return as_one_program(program, elements_in(range), held(value));
}

/// The first element whose projection equals a key, or else zeros; and whether there is one. Only one element can win,
/// so it is moved and not summed, and takes no carries.
template <class R, class Key, class Projection>
  requires detail::Searchable<R, Key>
auto find_element(const R& range, const Key& key, const Projection& projection) {
  using namespace detail;
  const auto program = [&](const auto& all, const auto& wanted) {
    const auto [position, found] = find(all, wanted, projection);
    return std::pair{any_element_at(all, position), found};
  };
  return as_one_program(program, elements_in(range), held(key));
}

/// How many elements, or projections, lie from each clear edge to below the next. Throws `RangeError` unless the edges
/// rise. Returns a vector that is one shorter than they are.
template <detail::ClearInteger Result = std::uint32_t, detail::List R,
          detail::List Edges = std::initializer_list<std::int64_t>, class Projection = std::identity>
  requires detail::SecretsIn<detail::Projected<Projection, R>>::all
auto histogram(const R& range, const Edges& edges, const Projection& projection = {}) {
  using namespace detail;
  const auto bounds = elements_in(edges);
  if (std::adjacent_find(bounds.begin(), bounds.end(), [](const auto& a, const auto& b) { return !(a < b); }) !=
      bounds.end())
    throw RangeError("histogram: each edge must be above the one before");
  const auto program = [&](const auto& all) {
    const auto values = map_list(all, [&](const auto& element) { return project(projection, element); });
    const auto below = map_list(bounds, [&](const auto& edge) {
      return count_flags<Result>(flags_of(values, [&](const auto& value) { return value < edge; }), anchor_of(values));
    });
    return map_indices(std::max<std::size_t>(below.size(), 1) - 1,
                       [&](std::size_t i) { return below[i + 1] - below[i]; });
  };
  return as_one_program(program, elements_in(range));
}

/// How many elements, or projections, equal each whole number from 0 to below `bins`, which is at most 65,536.
template <detail::ClearInteger Result = std::uint32_t, detail::List R, class Projection = std::identity>
  requires detail::SecretsIn<detail::Projected<Projection, R>>::all
auto histogram(const R& range, std::size_t bins, const Projection& projection = {}) {
  constexpr std::size_t most_bins = 65536;
  if (bins > most_bins)
    throw RangeError("a histogram has at most " + std::to_string(most_bins) + " bins, not " + std::to_string(bins));
  return histogram<Result>(range, detail::map_indices(bins + 1, [](std::size_t edge) { return edge; }), projection);
}

}  // namespace tfhepp2
