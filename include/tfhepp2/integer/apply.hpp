#pragma once

// The operations on integers whose clear operands or results need a rule of their own.

#include <array>
#include <concepts>
#include <type_traits>
#include <utility>

#include "tfhepp2/integer/type_rules.hpp"
#include "tfhepp2/lower/integers.hpp"

namespace tfhepp2::detail {

/// A clear value as a T. Throws `RangeError` or `SizeError` if it does not fit.
template <class T, class A>
T fitted(const A& value) {
  if constexpr (std::same_as<T, A>) {
    return value;
  } else if constexpr (ClearInteger<T> && ClearInteger<A>) {
    return narrow_to<T>(exact(value));
  } else if constexpr (ClearInteger<T>) {
    return fitted<T>(static_cast<unsigned>(value));
  } else if constexpr (std::same_as<T, bool>) {
    return fitted<UInt<1>>(value) == 1;
  } else if constexpr (is_addend<T>) {
    return {fitted<decltype(T::value)>(value)};
  } else {
    return T(value);
  }
}

/// The handle of an operand that must fit in T.
template <class T, class A>
Handle fitted_handle(const A& operand, const SharedRuntime& runtime = {}) {
  if constexpr (IsSecret<Base<A>>) {
    return Access::handle(operand);
  } else {
    return handle_as<T>(fitted<T>(operand), runtime);
  }
}

template <class A, class B>
using CommonType = typename Common<A, B>::Type;

/// For a result of the type that the operands share, and a second one of the type U.
template <class U, class A, class B>
auto apply_twofold(const Definition& definition, const A& a, const B& b) {
  constexpr IntegerShape shape = numeral_shape<CommonType<A, B>>;
  return record_pair<CommonType<A, B>, U, A, B>(definition, std::array{number_of(a, shape), number_of(b, shape)});
}

/// The larger of two, or the less. A clear operand past that end of the type would be the result, so it throws
/// `RangeError`. One past the other end is never chosen.
template <bool Larger, class A, class B>
auto apply_extreme(const A& a, const B& b) {
  const auto check = []<class X>(const X& operand) {
    if constexpr (!IsSecret<X>) {
      if (exact(operand).negative() != Larger) fitted<CommonType<A, B>>(operand);
    }
  };
  check(a);
  check(b);
  return apply<CommonType<A, B>>(op::extreme, {Larger ? 1 : 0}, a, b);
}

/// Throws `RangeError` on a plain `int` that does not fit in the type that it takes from its amount.
template <bool Rotates, class A, class B>
auto apply_shift(bool left, const A& value, const B& amount) {
  using T = ShiftResult<A, B, Rotates>;
  if constexpr (std::same_as<A, int>) narrow_to<T>(exact(value));
  return apply<T>(Rotates ? op::rotate : op::shift, {left ? 1 : 0}, value, amount);
}

/// The attributes of a sum with few operands, which are made once.
template <int First, int Second, bool IsProduct = false>
const Attributes& cached_sum() {
  static const Attributes attributes = [] {
    Summands summands{{.x = 0, .y = IsProduct ? 1 : SIZE_MAX, .factor = WideInteger::of(First)}};
    if (Second != 0) summands.push_back({.x = 1, .factor = WideInteger::of(Second)});
    return sum_attributes(std::move(summands));
  }();
  return attributes;
}

inline constexpr auto a_plus_b = cached_sum<1, 1>;
inline constexpr auto a_minus_b = cached_sum<1, -1>;
inline constexpr auto a_times_b = cached_sum<1, 0, true>;
inline constexpr auto minus_a = cached_sum<-1, 0>;

/// What the six comparisons do on two operands, if they take them: `of(a, b, outcomes)`.
template <class A, class B>
struct Comparison {
  using Missing = void;
};

template <class A, class B>
concept Comparable = !requires { typename Comparison<A, B>::Missing; };

template <class A, class B>
  requires IntegerOperands<A, B>
struct Comparison<A, B> {
  static auto of(const A& a, const B& b, const Outcomes& outcomes) {
    constexpr IntegerShape shape = numeral_shape<CommonType<A, B>>;
    const std::array in{number_of(a, shape), number_of(b, shape)};
    return result_like<bool, A, B>(record(op::compare, in, flag_type, {outcomes.number()}));
  }
};

/// What `+` and `-` do on two operands, if they take them, and `*` on integers: `of(a, b, attributes)`.
template <class A, class B>
struct Addition {
  using Missing = void;
};

template <class A, class B>
  requires ArithmeticOperands<A, B>
struct Addition<A, B> {
  static auto of(const A& a, const B& b, const Attributes& attributes) {
    return apply<typename ArithmeticResult<A, B>::Type>(op::sum, attributes, a, b);
  }
};

template <class A, class B>
concept Addable = !requires { typename Addition<std::remove_cvref_t<A>, std::remove_cvref_t<B>>::Missing; };
template <class A, class B>
concept Multipliable = ArithmeticOperands<std::remove_cvref_t<A>, std::remove_cvref_t<B>>;

template <class A, class B>
auto apply_sum(A&& a, B&& b, const Attributes& attributes) {  // NOLINT(*-missing-std-forward)
  auto sum = Addition<std::remove_cvref_t<A>, std::remove_cvref_t<B>>::of(a, b, attributes);
  spare_temporary<A>(a);
  spare_temporary<B>(b);
  return sum;
}

}  // namespace tfhepp2::detail
