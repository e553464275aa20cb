#pragma once

// Addition and subtraction of `Small` values, modulo 2^Bits.

#include <array>
#include <concepts>
#include <type_traits>

#include "tfhepp2/runtime/operands.hpp"

namespace tfhepp2 {
namespace detail {

/// A secret `Small`, and another of its type, secret or clear, or an integer.
template <class A, class B>
concept SmallBeside =
    is_small<ValueOf<A>> && (std::same_as<ValueOf<B>, ValueOf<A>> || std::same_as<B, ValueOf<A>> || std::integral<B>) &&
    OneSet<A, B>;

template <class A, class B>
concept SmallOperands = SmallBeside<Base<A>, Base<B>> || SmallBeside<Base<B>, Base<A>>;

template <class A, class B>
auto sum_of_small(const A& a, const B& b, bool subtract) {
  using T = typename FirstNotVoid<ValueOf<Base<A>>, ValueOf<Base<B>>>::Type;
  using P = SetOf<Base<A>, Base<B>>;
  if constexpr (!std::is_void_v<P>)
    static_assert(set_shape<P>.encoding.max_norm >= 3,
                  "adding Small values needs an encoding whose max_norm is at least 3");
  const std::array in{handle_as<T>(a), handle_as<T>(b)};
  return result_like<T, Base<A>, Base<B>>(record(op::small_sum, in, word_type<T>, {subtract ? 1 : 0}));
}

}  // namespace detail

/// A clear integer operand that does not fit in `Bits` bits throws `RangeError`.
template <class A, class B>
  requires detail::SmallOperands<A, B>
auto operator+(const A& a, const B& b) {
  return detail::sum_of_small(a, b, false);
}

template <class A, class B>
  requires detail::SmallOperands<A, B>
auto operator-(const A& a, const B& b) {
  return detail::sum_of_small(a, b, true);
}

template <class A, class B>
  requires detail::SmallBeside<detail::Base<A>, detail::Base<B>>
detail::Base<A>& operator+=(A& a, const B& b) {
  return static_cast<detail::Base<A>&>(a) = a + b;
}

template <class A, class B>
  requires detail::SmallBeside<detail::Base<A>, detail::Base<B>>
detail::Base<A>& operator-=(A& a, const B& b) {
  return static_cast<detail::Base<A>&>(a) = a - b;
}

}  // namespace tfhepp2
