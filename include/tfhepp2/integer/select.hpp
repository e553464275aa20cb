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
  const std::array in{Access::handle(condition), fitted_handle<T>(if_true), fitted_handle<T>(if_false)};
  return result_like<T, C, A, B>(record(op::select, in, word_type<T>));
}

/// `condition ? if_true : if_false` on a clear condition, for values of any type of which at least one is encrypted. It
/// takes no bootstrap. A clear value must fit whether it is chosen or not.
template <std::convertible_to<bool> C, class A, class B>
  requires(!detail::IsSecret<C> && (detail::IsSecret<A> || detail::IsSecret<B>) && detail::UsableOperand<A> &&
           detail::UsableOperand<B>)
auto select(const C& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  using T = typename Common<A, B>::Type;
  const SharedRuntime& runtime = first_runtime(if_true, if_false);
  const std::array both{fitted_handle<T>(if_true, runtime), fitted_handle<T>(if_false, runtime)};
  runtime_of(both);
  return result_like<T, A, B>(both[static_cast<bool>(condition) ? 0 : 1]);
}

/// Exchanges two integers if the condition holds. If it throws, both are as they were.
template <class C, detail::SecretInteger A>
  requires std::same_as<detail::ValueOf<C>, bool>
void swap_if(const C& condition, A& a, A& b) {
  using namespace detail;
  using T = ValueOf<A>;
  const std::array in{Access::handle(condition), Access::handle(b), Access::handle(a)};
  std::tie(a, b) = record_pair<T, T, C, A>(op::select, in, {1});
}

}  // namespace tfhepp2
