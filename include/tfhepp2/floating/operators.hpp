#pragma once

// The operations on an encrypted `float` or `double`. Each gives the very bits that IEEE 754 does when it rounds to the
// nearest, but for those of a NaN. A clear operand is converted as C++ would.

#include <concepts>
#include <ranges>
#include <type_traits>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/floating/ieee.hpp"

namespace tfhepp2 {

namespace detail {

template <class A, class B>
concept FloatingBeside = SecretFloating<A> && (SecretFloating<B> || std::floating_point<B> || NativeInteger<B>);
template <class A, class B>
concept FloatingOperands = FloatingBeside<A, B> || FloatingBeside<B, A>;

template <class T, class A>
Symbol<T> floating_operand(const A& operand, const SharedRuntime& runtime) {
  static_assert(!std::floating_point<A> || sizeof(A) <= sizeof(T),
                "C++ would compute this in the wider type of the clear operand: write a float as 0.5F, or cast the "
                "encrypted value");
  const DefaultFloatingPoint environment;
  return Access::construct<Symbol<T>>(handle_as<T>(operand, runtime));
}

/// `function` of the symbols of some operands, whose type is T, as one program.
template <class T, class Function, class... Operands>
auto apply_floating(const Function& function, const Operands&... operands) {
  const SharedRuntime& runtime = first_runtime(operands...);
  const auto result = as_one_program([&] { return function(floating_operand<T>(operands, runtime)...); });
  return result_like<ValueOf<std::remove_const_t<decltype(result)>>, Operands...>(Access::handle(result));
}

template <class A, class B>
  requires FloatingOperands<A, B>
struct Comparison<A, B> {
  static auto of(const A& a, const B& b, const Outcomes& outcomes) {
    return apply_floating<CommonType<A, B>>([&](const auto& x, const auto& y) { return ieee::compare(x, y, outcomes); },
                                            a, b);
  }
};

}  // namespace detail

/// It takes no bootstrap.
template <detail::SecretFloating A>
A operator-(const A& a) {
  return detail::retyped<detail::ValueOf<A>>(~detail::raw_of(a));
}
template <detail::SecretFloating A>
A operator+(const A& a) {
  return a;
}

#define TFHEPP2_FLOATING(name, ...)                                                                          \
  template <class A, class B>                                                                                \
    requires detail::FloatingOperands<A, B>                                                                  \
  auto name(const A& a, const B& b) {                                                                        \
    using namespace detail;                                                                                  \
    return apply_floating<CommonType<A, B>>([](const auto& x, const auto& y) { return __VA_ARGS__; }, a, b); \
  }
TFHEPP2_FLOATING(operator+, ieee::sum(x, y))
TFHEPP2_FLOATING(operator-, ieee::sum(x, -y))
TFHEPP2_FLOATING(operator*, ieee::product(x, y))
TFHEPP2_FLOATING(operator/, ieee::quotient(x, y))
/// As the standard library's, these give the first operand unless the other compares as less, or as larger.
TFHEPP2_FLOATING(min, retyped<CommonType<A, B>>(select(y < x, raw_of(y), raw_of(x))))
TFHEPP2_FLOATING(max, retyped<CommonType<A, B>>(select(x < y, raw_of(y), raw_of(x))))
#undef TFHEPP2_FLOATING

#define TFHEPP2_FLOATING(name, ...)                                              \
  template <detail::SecretFloating A>                                            \
  auto name(const A& a) {                                                        \
    using namespace detail;                                                      \
    using T = ValueOf<A>;                                                        \
    return apply_floating<T>([](const Symbol<T>& x) { return __VA_ARGS__; }, a); \
  }
TFHEPP2_FLOATING(sqrt, ieee::root(x))
TFHEPP2_FLOATING(abs, retyped<T>(cast<RawOf<T>>(ieee::Parts<T>::of(x).magnitude)))
TFHEPP2_FLOATING(isnan, ieee::Parts<T>::of(x).is_nan())
TFHEPP2_FLOATING(isfinite, !ieee::Parts<T>::of(x).is_special())
#undef TFHEPP2_FLOATING

/// Adds from the first element on, as `std::accumulate` does. Throws `SizeError` if there are none.
template <class Result = void, detail::OperandRange R>
  requires detail::SecretFloating<detail::ElementOf<R>>
auto sum(const R& values) {
  using namespace detail;
  using T = typename FirstNotVoid<Result, ValueOf<ElementOf<R>>>::Type;
  static_assert(std::floating_point<T>, "a sum of floating-point numbers is a float or a double");
  if (length_of(values) == 0) throw SizeError("sum: the range is empty");
  return as_one_program([&] {
    auto total = cast<T>(*std::ranges::begin(values));
    for (const auto& value : values | std::views::drop(1)) total += cast<T>(value);
    return total;
  });
}

/// Converts to or from a `float` or a `double`. To an integer it rounds towards zero, and to a `Fixed` to the nearest,
/// with ties away from zero. A number that does not fit gives the nearer end of the type, and NaN gives 0.
template <class To, detail::IsSecret A>
  requires(detail::SecretFloating<A> ||
           (std::floating_point<To> && (detail::SecretIntegral<A> || detail::SecretFixed<A>)))
auto cast(const A& value) {
  using namespace detail;
  using From = ValueOf<A>;
  const auto convert = [](const Symbol<From>& x) {
    if constexpr (std::same_as<To, From>) {
      return x;
    } else if constexpr (std::same_as<To, bool>) {
      return !ieee::Parts<From>::of(x).is_zero();
    } else if constexpr (integer_shape<To>.bits > 1024 || integer_shape<From>.bits > 1024) {
      // Rounding takes a word of twice the width.
      static_assert(always_false<To>, "a float or a double converts to and from integers of at most 1,024 bits");
      return blank<Symbol<To>>();
    } else if constexpr (ClearInteger<To>) {
      return ieee::to_integer<To, 0, false>(x);
    } else if constexpr (is_fixed<To>) {
      return retyped<To>(ieee::to_integer<RawOf<To>, To::fraction_bits, true>(x));
    } else if constexpr (SecretFloating<A>) {
      static_assert(std::floating_point<To>,
                    "a float or a double converts to the other, a Fixed, bool or an integer type");
      return ieee::resized<To>(x);
    } else {
      constexpr IntegerShape shape = numeral_shape<From>;
      return ieee::from_integer<To, value_type<From>.fraction_bits>(
          apply<FixedInt<shape.bits, shape.is_signed>>(op::slice, {}, x));
    }
  };
  return apply_floating<From>(convert, value);
}

}  // namespace tfhepp2
