#pragma once

// Choices between single integers by a flag. container/records.hpp has those between anything else.

#include <array>
#include <concepts>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfhepp2/integer/operators.hpp"

namespace tfhepp2 {

/// `condition ? if_true : if_false`, for integers. If both are clear, the result has their common type. Throws
/// `RangeError` on a clear one that does not fit in the result.
template <class C, class A, class B>
  requires std::same_as<detail::ValueOf<C>, bool> &&
           (detail::IntegerOperands<A, B> || (detail::ClearInteger<A> && detail::ClearInteger<B>))
auto select(const C& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  // NOLINTNEXTLINE(*-type-traits): only the chosen branch has a type
  using T = typename std::conditional_t<IntegerOperands<A, B>, std::type_identity<typename Common<A, B>::Type>,
                                        std::common_type<A, B>>::type;
  const auto number = []<class X>(const X& operand) {
    if constexpr (IsSecret<X>) {
      return number_of(operand, {});
    } else {
      return number_of(fitted<T>(operand), integer_shape<T>);
    }
  };
  const std::array operands{number_of(condition, {}), number(if_true), number(if_false)};
  return result_like<T, C, A, B>(std::move(apply_selection(operands, {&value_type<T>, 1}, false)[0]));
}

/// The same on a clear condition, for values of any type of which at least one is encrypted. It takes no bootstrap. A
/// clear value must fit whether it is chosen or not.
template <std::convertible_to<bool> C, class A, class B>
  requires(!detail::IsSecret<C> && (detail::IsSecret<A> || detail::IsSecret<B>) && detail::UsableOperand<A> &&
           detail::UsableOperand<B>)
auto select(const C& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  using T = typename Common<A, B>::Type;
  const Handle& first = first_secret(if_true, if_false);
  const auto handle_of = [&]<class X>(const X& operand) {
    if constexpr (IsSecret<X>) {
      return Access::handle(operand);
    } else {
      return handle_beside<T>(first, fitted<T>(operand));
    }
  };
  std::array both{handle_of(if_true), handle_of(if_false)};
  shared_key(backend_of(both[0]).key_id, backend_of(both[1]).key_id);
  const bool chosen = static_cast<bool>(condition);
  Handle& result = both[chosen ? 0 : 1];
  if (!result.scope) result.scope = both[chosen ? 1 : 0].scope;
  return result_like<T, A, B>(std::move(result));
}

/// Exchanges two integers if the condition holds. If it throws, both are as they were.
template <class C, detail::SecretInteger A>
  requires std::same_as<detail::ValueOf<C>, bool>
void swap_if(const C& condition, A& a, A& b) {
  using namespace detail;
  using T = ValueOf<A>;
  const LeanVector<Handle> both = apply_selection(
      std::array{number_of(condition, {}), number_of(b, {}), number_of(a, {})}, {&value_type<T>, 1}, true);
  a = result_like<T, C, A>(both[0]);
  b = result_like<T, C, A>(both[1]);
}

}  // namespace tfhepp2
