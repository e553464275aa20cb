#pragma once

// Arithmetic on the encrypted durations and time points of std::chrono. Each operation takes the operands that the
// standard library's does, of which one may be clear, and gives its type. A result that does not fit wraps.

#include <array>
#include <bit>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <ratio>
#include <type_traits>
#include <utility>

#include "tfhepp2/integer/coded.hpp"

namespace tfhepp2 {

namespace detail {

template <class A, class B>
concept TimeOperands = Time<TypeOf<A>> && Time<TypeOf<B>> && (IsSecret<A> || IsSecret<B>);

/// How many ticks of the second type one of the first has.
template <class From, class To>
using TickRatio = std::ratio_divide<typename From::period, typename To::period>;

template <class A>
auto ticks_of(const A& time) {
  if constexpr (IsSecret<A>) {
    return raw_of(time);
  } else if constexpr (Duration<A>) {
    return time.count();
  } else {
    return time.time_since_epoch().count();
  }
}

/// a + sign b. Their ticks are multiples of that of the result.
template <class Result, class A, class B>
auto add_times(const A& a, const B& b, int sign) {
  const Summands summands{{.x = 0, .factor = WideInteger::of(TickRatio<TypeOf<A>, Result>::num)},
                          {.x = 1, .factor = WideInteger::of(sign * TickRatio<TypeOf<B>, Result>::num)}};
  return apply<Result>(op::sum, sum_attributes(summands), ticks_of(a), ticks_of(b));
}

/// An encrypted time times a factor, in a type that holds that.
template <std::intmax_t Factor, class A>
auto scaled_ticks(const A& time) {
  constexpr auto more = static_cast<unsigned>(std::bit_width(static_cast<std::uintmax_t>(Factor - 1)));
  return apply<Int<numeral_shape<ValueOf<A>>.bits + more>>(op::sum, a_times_b(), time, Factor);
}

template <class A, class B>
  requires(TimeOperands<A, B> && std::totally_ordered_with<TypeOf<A>, TypeOf<B>>)
struct Comparison<A, B> {
  static auto of(const A& a, const B& b, const Outcomes& outcomes) {
    using Ratio = TickRatio<TypeOf<B>, TypeOf<A>>;
    if constexpr (!IsSecret<A>) {
      return Comparison<B, A>::of(b, a, outcomes.mirrored());
    } else if constexpr (!IsSecret<B>) {
      return compare_with_fraction(a, exact(ticks_of(b)) * exact(Ratio::num), exact(Ratio::den), outcomes);
    } else {
      return as_one_program([&] {
        return apply<bool>(op::compare, {outcomes.number()}, scaled_ticks<Ratio::den>(a), scaled_ticks<Ratio::num>(b));
      });
    }
  }
};

}  // namespace detail

template <class A, class B>
  requires detail::TimeOperands<A, B> && requires(detail::TypeOf<A> a, detail::TypeOf<B> b) { a + b; }
auto operator+(const A& a, const B& b) {
  return detail::add_times<decltype(detail::TypeOf<A>{} + detail::TypeOf<B>{})>(a, b, 1);
}

template <class A, class B>
  requires detail::TimeOperands<A, B> && requires(detail::TypeOf<A> a, detail::TypeOf<B> b) { a - b; }
auto operator-(const A& a, const B& b) {
  return detail::add_times<decltype(detail::TypeOf<A>{} - detail::TypeOf<B>{})>(a, b, -1);
}

/// A duration times an integer or a flag, or over an integer, keeps its type. A quotient goes towards zero, and a
/// divisor of zero gives -1 tick.
template <class A, class B>
  requires(detail::Duration<detail::TypeOf<A>> && detail::Integral<detail::TypeOf<B>> &&
           (detail::IsSecret<A> || detail::IsSecret<B>))
auto operator*(const A& a, const B& b) {
  return detail::apply<detail::TypeOf<A>>(detail::op::sum, detail::a_times_b(), detail::ticks_of(a), b);
}
template <class A, class B>
  requires(detail::Integral<detail::TypeOf<A>> && detail::Duration<detail::TypeOf<B>> &&
           (detail::IsSecret<A> || detail::IsSecret<B>))
auto operator*(const A& a, const B& b) {
  return b * a;
}
template <class A, class B>
  requires(detail::Duration<detail::TypeOf<A>> && detail::AnyInteger<B> && (detail::IsSecret<A> || detail::IsSecret<B>))
auto operator/(const A& a, const B& b) {
  return detail::apply<detail::TypeOf<A>>(detail::op::quotient, {}, detail::ticks_of(a), b);
}

/// Between a duration and the count of its ticks, as an integer.
template <class To, detail::IsSecret A>
  requires((detail::Duration<To> && detail::SecretInteger<A>) ||
           (detail::ClearInteger<To> && detail::Duration<detail::ValueOf<A>>))
auto cast(const A& value) {
  return detail::apply<To>(detail::op::slice, {}, value);
}

/// To other ticks. A duration goes towards zero, as by `duration_cast`, and a time point down, as by `floor`.
template <detail::Time To, detail::IsSecret A>
  requires(detail::Time<detail::ValueOf<A>> && detail::Duration<To> == detail::Duration<detail::ValueOf<A>>)
auto cast(const A& time) {
  using namespace detail;
  using Ratio = TickRatio<ValueOf<A>, To>;
  if constexpr (!Duration<To>) {
    static_assert(std::same_as<typename To::clock, typename ValueOf<A>::clock>,
                  "these time points are of different clocks");
  }
  return as_one_program([&] {
    const auto ticks = scaled_ticks<Ratio::num>(time);
    if constexpr (Duration<To> || Ratio::den == 1) {
      return apply<To>(op::quotient, {}, ticks, Ratio::den);
    } else {
      // Below zero, rounding down is the complement of the quotient of the complement.
      using Size = UInt<numeral_shape<ValueOf<std::remove_const_t<decltype(ticks)>>>.bits - 1>;
      const auto size = apply<RawOf<To>>(op::quotient, {}, cast<Size>(select(ticks < 0, ~ticks, ticks)), Ratio::den);
      return retyped<To>(select(ticks < 0, ~size, size));
    }
  });
}

}  // namespace tfhepp2
