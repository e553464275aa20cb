#pragma once

// Choices among values of any structure: pairs, tuples, arrays, ranges and structs, nested, down to leaves of any type.
// All their blocks move together. A clear part must fit in the type beside it, or the operation throws `RangeError` or
// `SizeError`. Ranges beside each other must have one length, or it throws `SizeError`.

#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/container/structure.hpp"

namespace tfhepp2 {

namespace detail {

/// What the operations on single integers and flags do not move.
template <class A>
concept Compound =
    HasParts<A> || List<A> || is_small<TypeOf<Base<A>>> || Coded<TypeOf<Base<A>>> || is_text<TypeOf<Base<A>>>;

/// The one of two values whose types a result takes, in its secret form. A clear `double` takes any other's.
template <class P, class A, class B>
auto model_among(const A& a, const B& b, const SharedRuntime& anchor) {
  if constexpr (SecretsIn<A>::all || (!SecretsIn<B>::all && Compound<A> && !(std::floating_point<A> && Compound<B>))) {
    return secret_form<P>(a, anchor);
  } else {
    return secret_form<P>(b, anchor);
  }
}

template <class... Leaves>
constexpr bool has_floating(TypeList<Leaves...> /*leaves*/) {
  return (std::floating_point<TypeOf<Base<Leaves>>> || ...);
}

/// Whether two values of any structure are equal. At least one is secret. Floating-point numbers are not equal just
/// when their bits are, so what has any is compared part by part.
template <class A, class B>
auto equal_values(const A& a, const B& b) {
  constexpr bool by_bits = !has_floating(LeafTypes<A>{}) && !has_floating(LeafTypes<B>{});
  if constexpr (!HasParts<A> && !HasParts<B> && (!List<A> || !List<B>) && !is_small<ValueOf<A>> &&
                !is_small<ValueOf<B>>) {
    return a == b;
  } else if constexpr (HasParts<A> && HasParts<B> && !(SecretsIn<A>::all && SecretsIn<B>::all && by_bits)) {
    // A clear part keeps its exact value, as it does alone, even if the type beside it cannot hold that.
    constexpr std::size_t count = std::tuple_size_v<PartsOf<A>>;
    static_assert(std::tuple_size_v<PartsOf<B>> == count, "the values differ in the number of their parts");
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (equal_values(std::get<I>(parts_of(a)), std::get<I>(parts_of(b))) && ...);
    }(std::make_index_sequence<count>{});
  } else if constexpr (!by_bits) {
    const auto first = map_list(a, std::identity{});
    const auto second = map_list(b, std::identity{});
    require_size("a range beside another", second.size(), first.size());
    auto all = secret_form<typename SecretsIn<A, B>::Set>(true, anchor_of(a, b));
    for (std::size_t i = 0; i < first.size(); ++i) all = all && equal_values(first[i], second[i]);
    return all;
  } else {
    using P = typename SecretsIn<A, B>::Set;
    const SharedRuntime anchor = anchor_of(a, b);
    const auto model = model_among<P>(a, b, anchor);
    const Handles first = leaves_like(model, a);
    const Handles second = leaves_like(model, b);
    if (first.empty()) return secret_form<P>(true, anchor);
    return Access::construct<SecretForm<bool, P>>(compare_leaves(first, second, if_equal));
  }
}

/// `element_at` for a clear range, whose elements have a fixed size.
template <class T, class I>
auto clear_element_at(const std::vector<T>& elements, const I& index) {
  using P = SetOf<I>;
  static_assert(is_checked<T, P>);
  constexpr std::size_t digits = total_over_leaves<T>([](const ValueType& type) { return type.shape().digits(); });
  ClearDigits rows({2 * digits, false});
  for (std::size_t row = 0; row < reachable(elements.size(), numeral_shape<ValueOf<I>>); ++row) {
    for_each_leaf(elements[row], [&]<class L>(const L& leaf) {
      for (unsigned i = 0; i < numeral_shape<L>.digits(); ++i)
        rows.push_digit(is_small<L> ? message_of(leaf, 0) >> 2 * i & 3U : message_of(leaf, i));
    });
  }
  const Handles leaves =
      record(op::clear_element, {&Access::handle(index), 1}, map_list(value_types<T>(), std::mem_fn(&ValueType::word)),
             std::move(rows).attributes());
  return with_leaves(blank<SecretForm<T, P>>(), leaves);
}

/// A value with constants of zero for its leaves, and with ranges that are empty.
template <class A>
A zero_like(const SharedRuntime& anchor) {
  A zero = blank<A>();
  for_each_leaf(zero, [&]<class L>(L& leaf) { Access::handle(leaf) = handle_as<ValueOf<L>>(ValueOf<L>{}, anchor); });
  return zero;
}

/// `element_at` for a vector of anything.
template <class E, class I>
auto any_element_at(const std::vector<E>& elements, const I& index) {
  if constexpr (SecretsIn<E>::any) {
    using P = typename SecretsIn<E, I>::Set;
    const SharedRuntime anchor = anchor_of(index, elements);
    using Secret = decltype(secret_form<P>(elements[0], anchor));
    if (elements.empty()) return zero_like<Secret>(anchor);
    const Secret model = secret_form<P>(elements[0], anchor);
    std::vector<Handles> records;
    for (const E& element : elements) records.push_back(leaves_like(model, element));
    return with_leaves(model, leaves_at(records, Access::handle(index)));
  } else {
    return clear_element_at(elements, index);
  }
}

/// The elements of a range, which may then be read more than once.
template <List R>
auto elements_in(const R& range) {
  return map_list(range, [](const auto& element) {
    if constexpr (is_pair<std::ranges::range_value_t<R>>) {
      return std::make_pair(element.first, element.second);  // the key of a map is constant
    } else {
      return element;
    }
  });
}

}  // namespace detail

/// `condition ? if_true : if_false`. The result has the structure of the first of the two that is wholly encrypted.
template <class C, class A, class B>
  requires((detail::SecretFlag<detail::Base<C>> ||
            (std::same_as<C, bool> && detail::SecretsIn<A, B>::any && !detail::UsableOperand<A>)) &&
           (detail::Compound<A> || detail::Compound<B>))
auto select(const C& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  const SharedRuntime anchor = anchor_of(condition, if_true, if_false);
  const auto model = model_among<typename SecretsIn<C, A, B>::Set>(if_true, if_false, anchor);
  const Handles a = leaves_like(model, if_true);
  const Handles b = leaves_like(model, if_false);
  if constexpr (std::same_as<C, bool>) {
    return with_leaves(model, condition ? a : b);
  } else {
    return with_leaves(model, choose_leaves(Access::handle(condition), a, b, false)[0]);
  }
}

/// Exchanges two encrypted values if the condition holds. If it throws, both are as they were.
template <class C, class A>
  requires(detail::SecretFlag<detail::Base<C>> && !detail::SecretInteger<A> && detail::SecretsIn<A>::all)
void swap_if(const C& condition, A& a, A& b) {
  using namespace detail;
  const auto model = secret_form<void>(a, anchor_of(condition, a, b));
  const auto [first, second] =
      choose_leaves(Access::handle(condition), leaves_like(model, b), leaves_like(model, a), true);
  replace_leaves(a, first);
  replace_leaves(b, second);
}

/// `range[index]` for encrypted or clear values of any structure, or zeros if the index is outside the range.
template <detail::List R, class I>
  requires(detail::SecretInteger<detail::Base<I>> && !detail::IntegerRange<R> && !detail::ClearRange<R> &&
           !detail::operand::RangeAmong<R, detail::operand::unbound>)
auto element_at(const R& range, const I& index) {
  return detail::any_element_at(detail::elements_in(range), static_cast<const detail::Base<I>&>(index));
}

/// Whether all members are equal. The other struct is encrypted or clear.
template <detail::Record T, class P, class Other>
  requires std::same_as<Other, T> || std::same_as<Other, Encrypted<T, P>>
auto operator==(const Encrypted<T, P>& a, const Other& b) {
  return detail::as_one_program([&] { return detail::equal_values(a, b); });
}
template <detail::Record T, class P, class Other>
  requires std::same_as<Other, T> || std::same_as<Other, Encrypted<T, P>>
auto operator!=(const Encrypted<T, P>& a, const Other& b) {
  return !(a == b);
}
template <detail::Record T, class P>
auto operator==(const T& a, const Encrypted<T, P>& b) {
  return b == a;
}
template <detail::Record T, class P>
auto operator!=(const T& a, const Encrypted<T, P>& b) {
  return b != a;
}

}  // namespace tfhepp2
