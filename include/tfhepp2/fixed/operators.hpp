#pragma once

// Arithmetic on encrypted `Fixed` numbers; docs/values.md has the rounding rules. An operand is an `Encrypted`, a
// `Symbol`, or a clear number: a `double`, an integer or a `Fixed`. NaN and infinity throw `RangeError`.

#include <array>
#include <concepts>
#include <utility>

#include "tfhepp2/container/structure.hpp"
#include "tfhepp2/fixed/definitions.hpp"
#include "tfhepp2/integer/coded.hpp"

namespace tfhepp2 {

namespace detail {

template <class A, class B>
concept FixedOperands = (SecretFixed<A> && (SecretFixed<B> || ClearNumber<B>)) || (ClearNumber<A> && SecretFixed<B>);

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

template <class A, class B>
  requires FixedOperands<A, B>
struct Addition<A, B> {
  using T = CommonType<A, B>;

  template <class X>
  static auto summand(const X& operand) {
    if constexpr (IsSecret<X>) {
      return operand;
    } else {
      return T::Raw::wrap(scaled_operand(Dyadic::of(operand).nearest(T::fraction_bits), T::fraction_bits));
    }
  }

  static auto of(const A& a, const B& b, const Attributes& attributes) {
    return apply<T>(op::sum, attributes, summand(a), summand(b));
  }
};

/// One of definitions.hpp, for a result of the type T. Its clear operands are as narrow as they can be.
template <class T, class... Operands>
auto apply_fixed(const Definition& definition, int bits, const Operands&... operands) {
  return result_like<T, Operands...>(
      record(definition, std::array{number_of(operands, {1, false})...}, word_type<T>, {bits}));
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
  return apply_fixed<T>(op::fixed_product, static_cast<int>(bits), x, wrap_to<ScaledOperand>(factor));
}

/// Compares exactly.
template <class A, class B>
  requires FixedOperands<A, B>
struct Comparison<A, B> {
  static auto of(const A& a, const B& b, const Outcomes& outcomes) {
    using T = CommonType<A, B>;
    if constexpr (!IsSecret<A>) {
      return Comparison<B, A>::of(b, a, outcomes.mirrored());
    } else if constexpr (IsSecret<B>) {
      return apply<bool>(op::compare, {outcomes.number()}, a, b);
    } else {
      const WideInteger lower = Dyadic::of(b).floor(T::fraction_bits);
      return compare_with_clear(a, lower, lower == Dyadic::of(b).ceiling(T::fraction_bits), outcomes);
    }
  }
};

}  // namespace detail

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
    return apply_fixed<T>(op::fixed_product, T::fraction_bits, a, b);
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
        op::fixed_quotient, 0,
        scaled_operand(number.mantissa.negative() ? number.ceiling(scale) : number.floor(scale), scale), b);
  } else {
    return apply_fixed<T>(op::fixed_quotient, T::fraction_bits, a, b);
  }
}

/// Converts to or from a `Fixed`, and wraps. To fewer fraction bits it rounds to the nearest, and a tie goes up. To an
/// integer it rounds towards zero, and to a `bool` it compares with zero, as `static_cast` does with a `double`.
template <class To, detail::IsSecret A>
  requires((detail::SecretFixed<A> && !std::floating_point<To>) || (detail::is_fixed<To> && detail::SecretIntegral<A>))
auto cast(const A& value) {
  using namespace detail;
  static_assert(is_fixed<To> || Integral<To>,
                "a Fixed converts to a Fixed, float, double, bool, Small<Bits> or an integer type");
  constexpr auto dropped =
      static_cast<int>(value_type<ValueOf<A>>.fraction_bits) - static_cast<int>(value_type<To>.fraction_bits);
  if constexpr (std::same_as<To, bool>) {
    return value != 0;
  } else if constexpr (dropped <= 0) {
    return apply_fixed<To>(op::slice, dropped, value);
  } else {
    return apply_fixed<To>(is_fixed<To> ? op::fixed_nearest : op::fixed_truncated, dropped, value);
  }
}

}  // namespace tfhepp2
