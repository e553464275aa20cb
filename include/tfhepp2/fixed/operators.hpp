#pragma once

// Arithmetic on encrypted `Fixed` numbers; docs/fixed.md has the rounding rules. An operand is an `Encrypted`, a
// `Symbol`, or a clear number: a `double`, an integer or a `Fixed`. NaN and infinity throw `RangeError`.

#include <array>
#include <concepts>
#include <utility>

#include "tfhepp2/container/structure.hpp"
#include "tfhepp2/fixed/fixed_nodes.hpp"

namespace tfhepp2 {

namespace detail {

template <class A>
concept SecretFixed = is_fixed<ValueOf<A>>;

template <class A, class B>
concept FixedOperands = (SecretFixed<A> && (SecretFixed<B> || ClearNumber<B>)) || (ClearNumber<A> && SecretFixed<B>);

/// The same blocks as a value of another type. A temporary gives its value up, so that sums can be fused.
template <class T, class A>
auto retyped(A value) {
  return result_like<T, A>(std::move(Access::handle(value)));
}

template <SecretFixed A>
auto raw_of(A value) {
  return retyped<typename ValueOf<A>::Raw>(std::move(value));
}

/// Throws `RangeError` if the number that was scaled by 2^scale is absurdly large.
inline void require_moderate(const WideInteger& scaled, unsigned scale) {
  if (scaled.magnitude().shape().bits > 64 + scale)
    throw RangeError("a clear operand of a Fixed must be below 2^64 in size");
}

/// Holds any such operand: a sign, 64 bits, and a scale of at most twice 63 fraction bits.
using ScaledOperand = Int<200>;

inline ScaledOperand scaled_operand(const WideInteger& scaled, unsigned scale) {
  require_moderate(scaled, scale);
  return wrap_to<ScaledOperand>(scaled);
}

/// An operand of a sum of the type T.
template <class T, class A>
auto summand(A operand) {
  if constexpr (IsSecret<A>) {
    return raw_of(std::move(operand));
  } else {
    return T::Raw::wrap(scaled_operand(Dyadic::of(operand).nearest(T::fraction_bits), T::fraction_bits));
  }
}

/// One of fixed_nodes.hpp, for a result of the type T.
template <class T, class... Operands>
auto apply_fixed(Operation operation, int bits, const Operands&... operands) {
  const IntegerOperand last{nullptr, {16, true}, false, WideInteger::of(bits)};
  auto results = apply_operation(std::array{number_of(operands, one_bit)..., last}, numeral_shape<T>,
                                 {&value_type<T>, 1}, operation);
  return result_like<T, Operands...>(std::move(results[0]));
}

/// A clear factor is taken to so many places that its rounding changes a product by at most 1/8 of a unit.
template <class T>
inline constexpr unsigned factor_bits = (T::integer_bits + T::fraction_bits + 2) / 2 * 2;

/// x times `factor` / 2^factor_bits. A whole factor takes no rounding, and its product joins the sums around it.
template <class A>
A times_clear(const A& x, WideInteger factor) {
  using T = ValueOf<A>;
  unsigned bits = factor_bits<T>;
  require_moderate(factor, bits);
  for (; bits > 0 && factor.bits(0, 2) == 0; bits -= 2) factor = factor.shifted(-2);
  if (bits == 0) return retyped<T>(raw_of(x) * wrap_to<typename T::Raw>(factor));
  return apply_fixed<T>(fixed_product, static_cast<int>(bits), x, wrap_to<ScaledOperand>(factor));
}

/// Compares exactly. If a clear number lies between two of the type, being equal to the lower is being below it.
template <class A, class B>
auto compare_fixed(const A& a, const B& b, Outcomes outcomes) {
  if constexpr (!IsSecret<A>) {
    return compare_fixed(b, a, outcomes.mirrored());
  } else {
    using T = typename Common<A, B>::Type;
    std::array operands{number_of(a, {}), number_of(a, {})};
    if constexpr (IsSecret<B>) {
      operands[1] = number_of(b, {});
    } else {
      const WideInteger lower = Dyadic::of(b).floor(T::fraction_bits);
      if (lower != Dyadic::of(b).ceiling(T::fraction_bits)) outcomes.equal = outcomes.below;
      operands[1] = {nullptr, lower.wrapped(numeral_shape<T>) == lower ? numeral_shape<T> : lower.shape(), false,
                     lower};
    }
    return result_like<bool, A, B>(apply_comparison(operands, outcomes));
  }
}

/// An operand of `min` or `max`. Throws `RangeError` on a clear one that does not fit.
template <class T, class A>
auto bound_of(const A& operand) {
  if constexpr (IsSecret<A>) {
    return raw_of(operand);
  } else {
    return T(operand).raw();
  }
}

}  // namespace detail

// An operand is taken by value, so one that is moved in lets its sum join this one.
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator+(A a, B b) {
  using T = typename detail::Common<A, B>::Type;
  return detail::retyped<T>(detail::summand<T>(std::move(a)) + detail::summand<T>(std::move(b)));
}

template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator-(A a, B b) {
  using T = typename detail::Common<A, B>::Type;
  return detail::retyped<T>(detail::summand<T>(std::move(a)) - detail::summand<T>(std::move(b)));
}

/// One of the two numbers next to the exact product, and that itself if the type has it.
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator*(const A& a, const B& b) {
  using namespace detail;
  using T = typename Common<A, B>::Type;
  if constexpr (!IsSecret<A>) {
    return b * a;
  } else if constexpr (!IsSecret<B>) {
    return times_clear(a, Dyadic::of(b).nearest(factor_bits<T>));
  } else {
    return apply_fixed<T>(fixed_product, T::fraction_bits, a, b);
  }
}

/// By an encrypted divisor it rounds towards zero, and a divisor of zero gives the largest number below zero. By a
/// clear one it rounds as a product does, and zero throws `RangeError`.
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator/(const A& a, const B& b) {
  using namespace detail;
  using T = typename Common<A, B>::Type;
  if constexpr (!IsSecret<B>) {
    return times_clear(a, Dyadic::of(b).reciprocal(factor_bits<T>));
  } else if constexpr (!IsSecret<A>) {
    constexpr unsigned scale = 2 * T::fraction_bits;
    const Dyadic number = Dyadic::of(a);
    return apply_fixed<T>(
        fixed_quotient, 0,
        scaled_operand(number.mantissa.negative() ? number.ceiling(scale) : number.floor(scale), scale), b);
  } else {
    return apply_fixed<T>(fixed_quotient, T::fraction_bits, a, b);
  }
}

template <detail::SecretFixed A, class B>
  requires detail::FixedOperands<A, B>
A& operator+=(A& a, const B& b) {
  return a = a + b;
}
template <detail::SecretFixed A, class B>
  requires detail::FixedOperands<A, B>
A& operator-=(A& a, const B& b) {
  return a = a - b;
}
template <detail::SecretFixed A, class B>
  requires detail::FixedOperands<A, B>
A& operator*=(A& a, const B& b) {
  return a = a * b;
}
template <detail::SecretFixed A, class B>
  requires detail::FixedOperands<A, B>
A& operator/=(A& a, const B& b) {
  return a = a / b;
}

template <detail::SecretFixed A>
A operator+(const A& a) {
  return detail::retyped<detail::ValueOf<A>>(+detail::raw_of(a));
}
template <detail::SecretFixed A>
A operator-(const A& a) {
  return detail::retyped<detail::ValueOf<A>>(-detail::raw_of(a));
}

template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator==(const A& a, const B& b) {
  return detail::compare_fixed(a, b, detail::if_equal);
}
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator!=(const A& a, const B& b) {
  return detail::compare_fixed(a, b, detail::if_unequal);
}
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator<(const A& a, const B& b) {
  return detail::compare_fixed(a, b, detail::if_below);
}
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator<=(const A& a, const B& b) {
  return detail::compare_fixed(a, b, detail::if_at_most);
}
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator>(const A& a, const B& b) {
  return detail::compare_fixed(a, b, detail::if_above);
}
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto operator>=(const A& a, const B& b) {
  return detail::compare_fixed(a, b, detail::if_at_least);
}

template <class A, class B>
  requires detail::FixedOperands<A, B>
auto min(const A& a, const B& b) {
  using T = typename detail::Common<A, B>::Type;
  return detail::retyped<T>(min(detail::bound_of<T>(a), detail::bound_of<T>(b)));
}
template <class A, class B>
  requires detail::FixedOperands<A, B>
auto max(const A& a, const B& b) {
  using T = typename detail::Common<A, B>::Type;
  return detail::retyped<T>(max(detail::bound_of<T>(a), detail::bound_of<T>(b)));
}

// The standard library's would otherwise be the better match for two operands of one type.
template <detail::SecretFixed A>
auto min(const A& a, const A& b) {
  return min<A, A>(a, b);
}
template <detail::SecretFixed A>
auto max(const A& a, const A& b) {
  return max<A, A>(a, b);
}

/// The sum of a range, with one propagation of the carries. `Result` may have more integer bits than the elements.
/// Throws `SizeError` if there are none.
template <class Result = void, detail::OperandRange R>
  requires detail::SecretFixed<detail::ElementOf<R>>
auto sum(const R& values) {
  using namespace detail;
  using Element = ValueOf<ElementOf<R>>;
  using T = typename FirstNotVoid<Result, Element>::Type;
  static_assert(is_fixed<T> && value_type<T>.fraction_bits == Element::fraction_bits,
                "a sum is a Fixed with the fraction bits of its terms");
  return retyped<T>(sum<typename T::Raw>(map_list(values, [](const auto& value) { return raw_of(value); })));
}

/// Converts to or from a `Fixed`, and wraps. To fewer fraction bits it rounds to the nearest, and a tie goes up. To an
/// integer it rounds towards zero, and to a `bool` it compares with zero, as `static_cast` does with a `double`.
template <class To, detail::IsSecret A>
  requires(detail::SecretFixed<A> || (detail::is_fixed<To> && detail::SecretIntegral<A>))
auto cast(const A& value) {
  using namespace detail;
  static_assert(is_fixed<To> || Integral<To>, "a Fixed converts to a Fixed, bool, Small<Bits> or an integer type");
  constexpr auto dropped =
      static_cast<int>(value_type<ValueOf<A>>.fraction_bits) - static_cast<int>(value_type<To>.fraction_bits);
  if constexpr (std::same_as<To, bool>) {
    return value != 0;
  } else {
    return apply_fixed<To>(is_fixed<To> ? fixed_nearest : fixed_truncated, dropped, value);
  }
}

}  // namespace tfhepp2
