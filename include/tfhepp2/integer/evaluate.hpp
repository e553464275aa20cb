#pragma once

// A function as one deferred program, on one set of operands or element by element.

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfhepp2/io/list.hpp"
#include "tfhepp2/runtime/operands.hpp"

namespace tfhepp2 {

/// A range of clear values of which `elementwise` gives one to each element; see `each`.
template <class Range>
struct Each {
  const Range* range;
};

/// Has `elementwise` give a function one value of a clear range for each element, although it could take the whole
/// range.
template <std::ranges::random_access_range Range>
  requires std::ranges::sized_range<Range>
Each<Range> each(const Range& range) {
  return {&range};
}

namespace detail {

template <class A>
concept IndexedRange = std::ranges::random_access_range<A> && std::ranges::sized_range<A>;
template <class A>
concept EncryptedRange = IndexedRange<A> && IsEncrypted<std::ranges::range_value_t<A>>;
template <class A>
concept OperandRange = IndexedRange<A> && IsSecret<std::ranges::range_value_t<A>>;

template <class A>
struct ElementTypeOf {
  using Type = A;
};
template <OperandRange A>
struct ElementTypeOf<A> {
  using Type = std::ranges::range_value_t<A>;
};
template <class A>
using ElementOf = typename ElementTypeOf<A>::Type;

template <class List>
struct SecretsAmong;
template <class... Leaves>
struct SecretsAmong<TypeList<Leaves...>> {
  static constexpr bool any = (IsSecret<Base<Leaves>> || ...);
  static constexpr bool all = any && (IsSecret<Base<Leaves>> && ...);
  static constexpr bool has_one_set = OneSet<Base<Leaves>...>;
  using Set = SetOf<Base<Leaves>...>;
};

/// What the leaves of some values are, however deep they lie.
template <class... Values>
using SecretsIn = SecretsAmong<decltype((TypeList<>{} + ... + LeafTypes<Values>{}))>;

/// Calls `visit(handle)` for each secret leaf.
template <class A, class Visit>
void for_each_handle(A& value, const Visit& visit) {
  if constexpr (SecretsIn<std::remove_const_t<A>>::any) {
    for_each_leaf(value, [&]<class Leaf>(Leaf& leaf) {
      if constexpr (IsSecret<Base<std::remove_const_t<Leaf>>>) visit(Access::handle(leaf));
    });
  }
}

/// What enters a call: an `Encrypted` of any type, or a range of them.
template <class A>
concept Entering = IsEncrypted<A> || EncryptedRecord<A>;
template <class A>
concept EnteringRange = IndexedRange<A> && Entering<std::ranges::range_value_t<A>>;

template <class... Arguments>
using EnteringSecrets =
    SecretsIn<std::conditional_t<Entering<Arguments> || EnteringRange<Arguments>, Arguments, int>...>;

template <class A>
inline constexpr bool is_each = false;
template <class Range>
inline constexpr bool is_each<Each<Range>> = true;

/// An argument as the function gets it: a `Symbol` for each `Encrypted` but a struct, and anything else as it is.
template <class A>
decltype(auto) to_symbols(const A& argument) {
  if constexpr (IsEncrypted<A>) {
    return Access::construct<Symbol<ValueOf<A>>>(Access::handle(argument));
  } else if constexpr (EnteringRange<A>) {
    return map_list(argument, [&](const auto& element) { return to_symbols(element); });
  } else {
    return (argument);
  }
}

/// What the function returned, with an `Encrypted` for each `Symbol`.
template <class P, class R>
auto from_symbols(const R& result) {
  const auto part = [&](const auto& own) { return from_symbols<P>(own); };
  if constexpr (IsSecret<R>) {
    return result_like<ValueOf<R>, Encrypted<ValueOf<R>, P>, std::conditional_t<IsEncrypted<R>, R, void>>(
        Access::handle(result));
  } else if constexpr (EncryptedRecord<R>) {
    return result;
  } else if constexpr (List<R>) {
    return map_list(result, part);
  } else if constexpr (requires { typename R::second_type; }) {
    return std::make_pair(part(result.first), part(result.second));
  } else if constexpr (requires { sizeof(std::tuple_size<R>); }) {
    return std::apply([&](const auto&... parts) { return std::make_tuple(part(parts)...); }, result);
  } else {
    static_assert(
        always_false<R>,
        "the function must return what it computed from its arguments, or a pair, a tuple or a range of that");
  }
}

/// The set of the encrypted arguments.
template <class... Arguments>
struct CallSet {
  static_assert(EnteringSecrets<Arguments...>::has_one_set, "the operands belong to different parameter sets");
  using Type = typename EnteringSecrets<Arguments...>::Set;
  static_assert(!std::is_void_v<Type>, "at least one operand must be encrypted");
};

/// Whether `elementwise` gives the function one element of an argument. `Split` says so for plain ranges of clear
/// values.
template <class A, bool Split>
concept GoesByElement = EnteringRange<A> || is_each<A> || (Split && IndexedRange<A>);

template <class A>
const auto& range_of(const A& argument) {
  if constexpr (is_each<A>) {
    return *argument.range;
  } else {
    return argument;  // NOLINT(*-const-ref-from-parameter): it is used within the caller's expression
  }
}

/// What the function gets of an argument, for one element.
template <bool Split, class A>
decltype(auto) argument_at(const A& argument, std::size_t index) {
  if constexpr (GoesByElement<A, Split>) {
    using Element = std::ranges::range_value_t<decltype(range_of(argument))>;
    using Given = std::conditional_t<IsEncrypted<Element>, Symbol<ValueOf<Element>>, Element>;
    const Element& element = std::ranges::begin(range_of(argument))[static_cast<std::ptrdiff_t>(index)];
    return Given(to_symbols(element));
  } else {
    return to_symbols(argument);
  }
}

template <bool Split, class A>
using ArgumentAt = decltype(argument_at<Split>(std::declval<const A&>(), 0));

}  // namespace detail

/// `function(arguments...)` as one program, even on an eager evaluator, so that its operations share their work and
/// their batches. Each `Encrypted` arrives as a `Symbol`, a range of them as a vector, and anything else as it is. The
/// function returns a `Symbol`, or pairs, tuples and ranges of them; a range comes out as a vector.
template <class Function, class... Arguments>
auto evaluate(const Function& function, const Arguments&... arguments) {
  using namespace detail;
  using P = typename CallSet<Arguments...>::Type;
  return as_one_program([&] { return from_symbols<P>(std::invoke(function, to_symbols(arguments)...)); });
}

/// `evaluate` for each element of ranges of `Encrypted`, all as one program. Returns a vector. Other arguments go whole
/// to every element, but for `each(range)`, and for clear ranges that the function cannot take whole. Throws
/// `SizeError` if the ranges differ in length.
template <class Function, class... Arguments>
auto elementwise(const Function& function, const Arguments&... arguments) {
  using namespace detail;
  static_assert((EnteringRange<Arguments> || ...), "elementwise needs a range of Encrypted values");
  using P = typename CallSet<Arguments...>::Type;
  constexpr bool split = !std::is_invocable_v<const Function&, ArgumentAt<false, Arguments>...>;
  std::optional<std::size_t> count;
  const auto measure = [&]<class A>(const A& argument) {
    if constexpr (GoesByElement<A, split>) {
      const std::size_t length = length_of(range_of(argument));
      require_size("elementwise", length, count.value_or(length));
      count = length;
    }
  };
  (measure(arguments), ...);
  const auto one = [&](std::size_t index) {
    return from_symbols<P>(std::invoke(function, argument_at<split>(arguments, index)...));
  };
  return as_one_program([&] { return map_indices(count.value_or(0), one); });
}

}  // namespace tfhepp2
