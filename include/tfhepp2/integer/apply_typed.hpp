#pragma once

// From typed operands to the untyped functions of apply.hpp, and from their handles to typed results.

#include <array>
#include <concepts>
#include <span>
#include <type_traits>
#include <utility>

#include "tfhepp2/integer/apply.hpp"
#include "tfhepp2/integer/type_rules.hpp"

namespace tfhepp2::detail {

/// A clear operand takes the shape of the secret one if it fits, and otherwise keeps its exact value.
template <class A>
IntegerOperand number_of(const A& operand, IntegerShape beside) {
  if constexpr (IsSecret<A>) {
    return IntegerOperand::of(Access::handle(operand), value_type<ValueOf<A>>);
  } else if constexpr (std::is_same_v<A, bool> || is_small<A>) {
    return {nullptr, numeral_shape<A>, false, WideInteger::of(static_cast<unsigned>(operand))};
  } else {
    const WideInteger value = exact(operand);
    return {nullptr, value.wrapped(beside) == value ? beside : value.shape(), false, value};
  }
}

/// A clear value as a T. Throws `RangeError` or `SizeError` if it does not fit.
template <class T, class A>
T fitted(const A& value) {
  if constexpr (std::same_as<T, A>) {
    return value;
  } else if constexpr (ClearInteger<T>) {
    return narrow_to<T>(number_of(value, one_bit).clear);
  } else if constexpr (std::same_as<T, bool>) {
    return fitted<UInt<1>>(value) == 1;
  } else if constexpr (is_addend<T>) {
    return {fitted<decltype(T::value)>(value)};
  } else {
    return T(value);
  }
}

/// Applies an operation with the shape of T. It gives a numeral for each of `Results`, of which there are one or two.
template <class T, class... Results, class... Operands>
auto apply_numerals(Operation operation, const Operands&... operands) {
  auto handles = apply_operation(std::array{number_of(operands, numeral_shape<T>)...}, numeral_shape<T>,
                                 std::array{value_type<Results>...}, operation);
  if constexpr (sizeof...(Results) == 1) {
    return result_like<Results..., Operands...>(std::move(handles[0]));
  } else {
    using Pair = std::pair<Results...>;
    return std::pair{result_like<typename Pair::first_type, Operands...>(std::move(handles[0])),
                     result_like<typename Pair::second_type, Operands...>(std::move(handles[1]))};
  }
}

template <class A>
A apply_unary(Operation operation, const A& a) {
  return apply_numerals<ValueOf<A>, ValueOf<A>>(operation, a);
}

/// For a result of the type that the operands share.
template <class A, class B>
auto apply_binary(Operation operation, const A& a, const B& b) {
  using T = typename Common<A, B>::Type;
  return apply_numerals<T, T>(operation, a, b);
}

/// The larger of two, or the less. A clear operand past that end of the type would be the result, so it throws
/// `RangeError`. One past the other end is never chosen.
template <bool Larger, class A, class B>
auto apply_extreme(Operation operation, const A& a, const B& b) {
  const auto check = []<class X>(const X& operand) {
    if constexpr (!IsSecret<X>) {
      if (exact(operand).negative() != Larger) fitted<typename Common<A, B>::Type>(operand);
    }
  };
  check(a);
  check(b);
  return apply_binary(operation, a, b);
}

/// A result of the type that the operands share, and a flag beside it.
template <class A, class B>
auto apply_overflowing(Operation operation, const A& a, const B& b) {
  using T = typename Common<A, B>::Type;
  return apply_numerals<T, T, bool>(operation, a, b);
}

/// Throws `RangeError` on a plain `int` that does not fit in the type that it takes from its amount.
template <bool Rotates, class A, class B>
auto apply_shift(Operation operation, const A& value, const B& amount) {
  using T = ShiftResult<A, B, Rotates>;
  if constexpr (std::same_as<A, int>) narrow_to<T>(exact(value));
  return apply_numerals<T, T>(operation, value, amount);
}

template <class A, class B>
auto compare_integers(const A& a, const B& b, const Outcomes& outcomes) {
  constexpr IntegerShape shape = numeral_shape<typename Common<A, B>::Type>;
  return result_like<bool, A, B>(apply_comparison(std::array{number_of(a, shape), number_of(b, shape)}, outcomes));
}

/// A temporary that is still pending lets go of its value, which the sum can then take in as a part, although the
/// temporary lives until the end of the expression.
template <class A>
void release_temporary([[maybe_unused]] std::remove_reference_t<A>& operand) {
  if constexpr (IsSecret<A>) {  // and so neither a reference nor a constant
    Handle& handle = Access::handle(operand);
    if (handle.value && handle.value->pending) handle = {};
  }
}

// a + b, a - b and a b as summands, which name a and b as 0 and 1.
inline constexpr std::array a_plus_b{Summand{.x = 0}, Summand{.x = 1}};
inline constexpr std::array a_minus_b{Summand{.x = 0}, Summand{.x = 1, .factor = WideInteger::of(-1)}};
inline constexpr std::array a_times_b{Summand{.x = 0, .y = 1}};

template <class A, class B>
auto apply_arithmetic(A&& a, B&& b, std::span<const Summand> summands) {  // NOLINT(*-missing-std-forward)
  using X = std::remove_cvref_t<A>;
  using Y = std::remove_cvref_t<B>;
  using T = typename ArithmeticResult<X, Y>::Type;
  constexpr IntegerShape shape = integer_shape<T>;
  Handle sum = apply_sum(std::array{number_of<X>(a, shape), number_of<Y>(b, shape)}, summands, shape);
  release_temporary<A>(a);
  release_temporary<B>(b);
  return result_like<T, X, Y>(std::move(sum));
}

}  // namespace tfhepp2::detail
