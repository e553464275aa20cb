#pragma once

// Extremes and sorting, with ranges and projections as in search.hpp. A key is an encrypted value of any structure, and
// its first leaf that differs decides. Among equal keys, the earlier element always comes first.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/container/search.hpp"
#include "tfhepp2/graph/ring_layout.hpp"

namespace tfhepp2 {

namespace detail {

template <class R, class Projection>
concept Sortable = List<R> && !std::same_as<R, Projection> && SecretsIn<Projected<Projection, R>>::all;

/// 1 for the standard library's `less`, -1 for its `greater`, and otherwise 0.
template <class Compare>
inline constexpr int standard_order =
    std::same_as<Compare, std::ranges::less> - std::same_as<Compare, std::ranges::greater>;
template <class T>
inline constexpr int standard_order<std::less<T>> = 1;
template <class T>
inline constexpr int standard_order<std::greater<T>> = -1;

template <class Compare, class Key>
concept ComparesKeys = standard_order<Compare> != 0 ||
                       (!std::is_member_pointer_v<Compare> && std::invocable<const Compare&, const Key&, const Key&>);

/// Some elements, each as the leaves of its key and then of whatever must move with that.
template <class Element>
class KeyedElements {
 public:
  template <class Projection>
  KeyedElements(const std::vector<Element>& elements, const Projection& projection, bool descending)
      : elements_(&elements), anchor_(anchor_of(elements)), ranking_{0, descending} {
    if (elements.empty()) return;
    const auto model = secret_form<void>(project(projection, elements[0]), anchor_);
    anchor_ = anchor_of(elements, model);
    records_.push_back(leaves_like(model, model));
    for (std::size_t i = 1; i < elements.size(); ++i)
      records_.push_back(leaves_like(model, project(projection, elements[i])));
    ranking_.key_size = records_[0].size();
  }

  /// The position of the first.
  template <class Result, class P>
  auto first_position() && {
    if (records_.empty()) return secret_form<P>(Result{}, anchor_);
    for (std::size_t i = 0; i < records_.size(); ++i) append_number(records_[i], i, word_type<Result>);
    return Access::construct<SecretForm<Result, P>>(first_record(std::move(records_), ranking_).back());
  }

  template <class P>
  auto first() && {
    const auto model = append_elements<P>();
    return with_leaves(model, first_record(std::move(records_), ranking_));
  }

  /// The one with so many before it.
  template <class P>
  auto at(std::size_t rank, bool keys_are_elements) && {
    if (!keys_are_elements) append_positions();
    const auto model = append_elements<P>();
    return with_leaves(model, record_of_rank(std::move(records_), ranking_.key_size, rank));
  }

  /// The first `count`.
  template <class P>
  auto first(std::size_t count, bool keys_are_elements) && {
    using Secret = decltype(append_elements<P>());
    if (records_.empty()) return std::vector<Secret>();
    if (!keys_are_elements) append_positions();
    const Secret model = append_elements<P>();
    return map_list(first_records(std::move(records_), ranking_, count),
                    [&](const Handles& record) { return with_leaves(model, record); });
  }

 private:
  void append_number(Handles& record, std::size_t number, WordType type) const {
    record.push_back({anchor_, clear_operand(WideInteger::of(number), type).value});
  }

  /// Unless equal keys mean equal elements, the positions join the keys to keep ties in order.
  void append_positions() {
    const std::size_t last = records_.size() - 1;
    const WordType type = WordType::of({std::max(index_bits(last + 1), 1U), false});
    for (std::size_t i = 0; i <= last; ++i) append_number(records_[i], ranking_.descending ? last - i : i, type);
    ++ranking_.key_size;
  }

  /// Returns the model of an element.
  template <class P>
  auto append_elements() {
    auto model = secret_form<P>(elements_->front(), anchor_);
    for (std::size_t i = 0; i < records_.size(); ++i) append_leaves(records_[i], model, (*elements_)[i]);
    return model;
  }

  const std::vector<Element>* elements_;
  SharedRuntime anchor_;
  Ranking ranking_;
  std::vector<Handles> records_;
};

template <class R, class Projection>
using SortedSet = typename SecretsIn<R, Projected<Projection, R>>::Set;

template <class Result, class R, class Projection>
auto extreme_position(const char* what, const R& range, const Projection& projection, bool largest) {
  const auto program = [&](const auto& all) {
    require_position<Result>(what, all.size());
    return KeyedElements(all, projection, largest).template first_position<Result, SortedSet<R, Projection>>();
  };
  return as_one_program(program, elements_in(range));
}

inline void require_elements(const char* what, std::size_t count) {
  if (count == 0) throw SizeError(std::string(what) + ": the range is empty, so it has no such element");
}

template <class R, class Projection>
auto extreme_element(const char* what, const R& range, const Projection& projection, bool largest) {
  const auto program = [&](const auto& all) {
    require_elements(what, all.size());
    return KeyedElements(all, projection, largest).template first<SortedSet<R, Projection>>();
  };
  return as_one_program(program, elements_in(range));
}

template <class Element, class Projection>
auto first_elements(const std::vector<Element>& elements, std::size_t count, const Projection& projection,
                    bool largest) {
  return KeyedElements(elements, projection, largest)
      .template first<SortedSet<std::vector<Element>, Projection>>(count, std::same_as<Projection, std::identity>);
}

template <class Element, class Compare, class Projection>
auto sorted_elements(const std::vector<Element>& elements, const Compare& compare, const Projection& projection) {
  using Secret = decltype(secret_form<void>(elements[0], {}));
  if (elements.empty()) return std::vector<Secret>();
  const Secret model = secret_form<void>(elements[0], {});
  const auto element_of = [&](const Handles& record) { return with_leaves(model, record); };
  const auto overtakes = [&](const Handles& earlier, const Handles& later) -> Handle {
    const auto flag =
        std::invoke(compare, project(projection, element_of(later)), project(projection, element_of(earlier)));
    static_assert(SecretFlag<Base<std::remove_cvref_t<decltype(flag)>>>, "the comparison must give an encrypted bool");
    return Access::handle(flag);
  };
  return map_list(
      sorted_records(map_list(elements, [&](const Element& own) { return leaves_like(model, own); }), overtakes),
      element_of);
}

}  // namespace detail

/// The element of the least key, or of the largest. Throws `SizeError` on an empty range.
template <class R, class Projection = std::identity>
  requires detail::Sortable<R, Projection>
auto min(const R& range, const Projection& projection = {}) {
  return detail::extreme_element("min", range, projection, false);
}
template <class R, class Projection = std::identity>
  requires detail::Sortable<R, Projection>
auto max(const R& range, const Projection& projection = {}) {
  return detail::extreme_element("max", range, projection, true);
}

/// The position of the element of the least key, or of the largest. An empty range gives its length, 0.
template <detail::ClearInteger Result = std::uint32_t, class R, class Projection = std::identity>
  requires detail::Sortable<R, Projection>
auto argmin(const R& range, const Projection& projection = {}) {
  return detail::extreme_position<Result>("argmin", range, projection, false);
}
template <detail::ClearInteger Result = std::uint32_t, class R, class Projection = std::identity>
  requires detail::Sortable<R, Projection>
auto argmax(const R& range, const Projection& projection = {}) {
  return detail::extreme_position<Result>("argmax", range, projection, true);
}

/// Sorts encrypted elements in place, so that no key compares as before an earlier one. `compare` is `std::less`,
/// `std::greater`, or a callable on two keys that gives an encrypted bool. With such a callable, elements whose keys
/// are equivalent may change places. If it throws, they are as they were.
template <class R, class Compare, class Projection = std::identity>
  requires detail::Sortable<std::remove_cvref_t<R>, Projection> && std::ranges::forward_range<R> &&
           detail::ComparesKeys<Compare, detail::Projected<Projection, std::remove_cvref_t<R>>>
void sort(R&& range, const Compare& compare,
          const Projection& projection = {}) {  // NOLINT(*-missing-std-forward): a view may be a temporary
  using namespace detail;
  static_assert(SecretsIn<std::remove_cvref_t<R>>::all,
                "sort changes its elements, so they must be encrypted: top_k takes clear ones");
  const auto program = [&](const auto& all) {
    if constexpr (standard_order<Compare> != 0) {
      return first_elements(all, all.size(), projection, standard_order<Compare> < 0);
    } else {
      return sorted_elements(all, compare, projection);
    }
  };
  auto sorted = as_one_program(program, elements_in(range));
  std::move(sorted.begin(), sorted.end(), std::ranges::begin(range));
}

/// By rising keys.
template <class R, class Projection = std::identity>
  requires(detail::standard_order<Projection> == 0) && detail::Sortable<std::remove_cvref_t<R>, Projection> &&
          std::ranges::forward_range<R>
void sort(R&& range, const Projection& projection = {}) {
  tfhepp2::sort(std::forward<R>(range), std::less<>{}, projection);
}

/// A vector of the `count` elements of the largest keys, the largest first. If there are fewer, it has them all.
template <class R, class Projection = std::identity>
  requires detail::Sortable<R, Projection>
auto top_k(const R& range, std::size_t count, const Projection& projection = {}) {
  using namespace detail;
  return as_one_program([&](const auto& all) { return first_elements(all, count, projection, true); },
                        elements_in(range));
}

/// The element that sorting would put in the middle, or the lower of the two. Throws `SizeError` on an empty range.
template <class R, class Projection = std::identity>
  requires detail::Sortable<R, Projection>
auto median(const R& range, const Projection& projection = {}) {
  using namespace detail;
  const auto program = [&](const auto& all) {
    require_elements("median", all.size());
    return KeyedElements(all, projection, false)
        .template at<SortedSet<R, Projection>>((all.size() - 1) / 2, std::same_as<Projection, std::identity>);
  };
  return as_one_program(program, elements_in(range));
}

/// `min(max(value, low), high)` for an encrypted integer or coded value. The bounds are encrypted or clear. Throws
/// `RangeError` on a clear bound that `max` or `min` would refuse.
template <class A, class Low, class High>
  requires detail::SecretInteger<A> || detail::SecretCoded<A>
auto clamp(const A& value, const Low& low, const High& high) {
  const auto program = [](const auto& x, const auto& least, const auto& most) { return min(max(x, least), most); };
  return detail::as_one_program(program, value, low, high);
}
// The standard library's would otherwise be the better match for three operands of one type.
template <class A>
  requires detail::SecretInteger<A> || detail::SecretCoded<A>
auto clamp(const A& value, const A& low, const A& high) {
  return clamp<A, A, A>(value, low, high);
}

}  // namespace tfhepp2
