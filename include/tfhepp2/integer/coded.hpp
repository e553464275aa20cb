#pragma once

// The operations that coded types take from their raw forms; see scheme/raw_forms.hpp. Enums have no others.

#include <array>
#include <concepts>
#include <type_traits>
#include <utility>

#include "tfhepp2/integer/ranges.hpp"

namespace tfhepp2 {

namespace detail {

template <class A>
concept SecretCoded = Coded<ValueOf<A>>;

/// The same word as a value of another type.
template <class T, class A>
auto retyped(const A& value) {
  return result_like<T, A>(Access::handle(value));
}

/// A clear operand first becomes a T, which throws `RangeError` if it does not fit.
template <class T, class A>
auto raw_as(const A& operand) {
  if constexpr (IsSecret<A>) {
    return retyped<RawOf<T>>(operand);
  } else {
    return RawForm<T>::raw(operand);
  }
}

template <SecretCoded A>
auto raw_of(const A& value) {
  return raw_as<ValueOf<A>>(value);
}

/// An encrypted value that is ordered just as its raw form is, beside another or a clear one that converts to its type.
template <class A, class B>
concept OrderedBeside =
    SecretCoded<A> && !SecretFloating<A> && (SecretCoded<B> || std::convertible_to<const B&, ValueOf<A>>);
template <class A, class B>
concept OrderedOperands = OrderedBeside<A, B> || OrderedBeside<B, A>;

/// The others have rules of their own for a clear operand that lies between two of their values.
template <class A, class B>
  requires(OrderedOperands<A, B> && !Quantity<FirstValue<A, B>> && !Time<FirstValue<A, B>>)
struct Comparison<A, B> {
  static auto of(const A& a, const B& b, const Outcomes& outcomes) {
    using T = CommonType<A, B>;
    return apply<bool>(op::compare, {outcomes.number()}, raw_as<T>(a), raw_as<T>(b));
  }
};

/// Compares a raw form with a clear number that is `lower` or, unless it `is_exact`, lies between that and the next.
/// Then being equal to the lower is being below it.
template <class A>
auto compare_with_clear(const A& value, const WideInteger& lower, bool is_exact, Outcomes outcomes) {
  if (!is_exact) outcomes.equal = outcomes.below;
  const std::array in{Access::handle(value), exact_operand(lower, numeral_shape<ValueOf<A>>)};
  return result_like<bool, A>(record(op::compare, in, flag_type, {outcomes.number()}));
}

/// Compares a raw form with a clear fraction, whose denominator is positive.
template <class A>
auto compare_with_fraction(const A& value, const WideInteger& numerator, const WideInteger& denominator,
                           const Outcomes& outcomes) {
  const WideInteger quotient = numerator / denominator;
  const bool is_exact = quotient * denominator == numerator;
  return compare_with_clear(value, quotient - WideInteger::of(numerator.negative() && !is_exact ? 1 : 0), is_exact,
                            outcomes);
}

/// Whether a sum of values of one type may have the other: both are integers, or differ only in their widths.
template <class Term, class Sum>
inline constexpr bool adds_up_to = [] {
  ValueType widened = value_type<Term>;
  widened.bits = value_type<Sum>.bits;
  return ClearInteger<Term> ? ClearInteger<Sum> : Quantity<Term> && widened == value_type<Sum>;
}();

}  // namespace detail

template <class A, class B>
  requires detail::OrderedOperands<A, B>
auto min(const A& a, const B& b) {
  using T = detail::CommonType<A, B>;
  return detail::retyped<T>(min(detail::raw_as<T>(a), detail::raw_as<T>(b)));
}
template <class A, class B>
  requires detail::OrderedOperands<A, B>
auto max(const A& a, const B& b) {
  using T = detail::CommonType<A, B>;
  return detail::retyped<T>(max(detail::raw_as<T>(a), detail::raw_as<T>(b)));
}

// The standard library's would otherwise be the better match for two operands of one type.
template <detail::SecretCoded A>
auto min(const A& a, const A& b) {
  return min<A, A>(a, b);
}
template <detail::SecretCoded A>
auto max(const A& a, const A& b) {
  return max<A, A>(a, b);
}

/// The sum of a range of `Fixed`, `Decimal` or durations, with one propagation of the carries. `Result` may be wider
/// than the elements, and has their fraction bits, places or tick. Throws `SizeError` if there are none.
template <class Result = void, detail::OperandRange R>
  requires detail::Quantity<detail::ValueOf<detail::ElementOf<R>>>
auto sum(const R& values) {
  using namespace detail;
  using Element = ValueOf<ElementOf<R>>;
  using T = typename FirstNotVoid<Result, Element>::Type;
  static_assert(adds_up_to<Element, T>, "a sum has the kind of its terms, and their fraction bits, places or tick");
  return retyped<T>(sum<RawOf<T>>(map_list(values, [](const auto& value) { return raw_of(value); })));
}

/// Converts between an enum and an integer type, as `static_cast` does.
template <class To, detail::IsSecret A>
  requires((std::is_enum_v<To> && detail::SecretIntegral<A>) ||
           (detail::Integral<To> && std::is_enum_v<detail::ValueOf<A>>))
auto cast(const A& value) {
  if constexpr (std::is_enum_v<To>) {
    return detail::retyped<To>(cast<detail::RawOf<To>>(value));
  } else {
    return cast<To>(detail::raw_of(value));
  }
}

#define TFHEPP2_COMPOUND(op)                            \
  template <detail::SecretCoded A, class B>             \
    requires requires(A& a, const B& b) { a = a op b; } \
  A& operator op##=(A & a, const B & b) {               \
    return a = a op b;                                  \
  }
TFHEPP2_COMPOUND(+)
TFHEPP2_COMPOUND(-)
TFHEPP2_COMPOUND(*)
TFHEPP2_COMPOUND(/)
#undef TFHEPP2_COMPOUND

}  // namespace tfhepp2
