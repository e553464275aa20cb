#pragma once

// The operations on encrypted integers. docs/values.md has their semantics: each works on the exact values of its
// operands, and wraps the result to the encrypted type. An operand is an `Encrypted`, a `Symbol` or a clear integer.
// Other types join the sums and the comparisons by an `Addition` and a `Comparison` of their own.

#include <type_traits>
#include <utility>

#include "tfhepp2/boolean/gates.hpp"
#include "tfhepp2/integer/apply.hpp"
#include "tfhepp2/integer/small.hpp"

namespace tfhepp2 {

// A temporary lives until the end of its expression, so these tell the program that it need not compute one. A clear
// operand is taken as a constant, to which a bit-field binds too.
#define TFHEPP2_ARITHMETIC(name, Operands, attributes)                                      \
  template <detail::ForwardedSecret A, detail::ForwardedSecret B>                           \
    requires detail::Operands<A, B>                                                         \
  auto name(A&& a, B&& b) {                                                                 \
    return detail::apply_sum(std::forward<A>(a), std::forward<B>(b), detail::attributes()); \
  }                                                                                         \
  template <detail::ForwardedSecret A, class B>                                             \
    requires(!detail::IsSecret<B> && detail::Operands<A, B>)                                \
  auto name(A&& a, const B& b) {                                                            \
    return detail::apply_sum(std::forward<A>(a), b, detail::attributes());                  \
  }                                                                                         \
  template <class A, detail::ForwardedSecret B>                                             \
    requires(!detail::IsSecret<A> && detail::Operands<A, B>)                                \
  auto name(const A& a, B&& b) {                                                            \
    return detail::apply_sum(a, std::forward<B>(b), detail::attributes());                  \
  }
TFHEPP2_ARITHMETIC(operator+, Addable, a_plus_b)
TFHEPP2_ARITHMETIC(operator-, Addable, a_minus_b)
TFHEPP2_ARITHMETIC(operator*, Multipliable, a_times_b)
#undef TFHEPP2_ARITHMETIC

#define TFHEPP2_BINARY(name, Operands, ...) \
  template <class A, class B>               \
    requires detail::Operands<A, B>         \
  auto name(const A& a, const B& b) {       \
    using namespace detail;                 \
    return __VA_ARGS__;                     \
  }
TFHEPP2_BINARY(operator/, IntegerOperands, apply<CommonType<A, B>>(op::quotient, {}, a, b))
TFHEPP2_BINARY(operator%, IntegerOperands, apply<CommonType<A, B>>(op::remainder, {}, a, b))
/// The quotient and the remainder, for the price of one.
TFHEPP2_BINARY(divmod, IntegerOperands, apply_twofold<CommonType<A, B>>(op::divmod, a, b))

TFHEPP2_BINARY(operator&, IntegerOperands, apply<CommonType<A, B>>(op::bit_and, {}, a, b))
TFHEPP2_BINARY(operator|, IntegerOperands, apply<CommonType<A, B>>(op::bit_or, {}, a, b))
TFHEPP2_BINARY(operator^, IntegerOperands, apply<CommonType<A, B>>(op::bit_xor, {}, a, b))

/// Throws `RangeError` on a clear operand below the encrypted type's range, since that would be the result.
TFHEPP2_BINARY(min, IntegerOperands, apply_extreme</*Larger=*/false>(a, b))
/// Throws `RangeError` on a clear operand above the encrypted type's range, since that would be the result.
TFHEPP2_BINARY(max, IntegerOperands, apply_extreme</*Larger=*/true>(a, b))

TFHEPP2_BINARY(operator<<, ShiftOperands, apply_shift</*Rotates=*/false>(true, a, b))
TFHEPP2_BINARY(operator>>, ShiftOperands, apply_shift</*Rotates=*/false>(false, a, b))
TFHEPP2_BINARY(rotl, ShiftOperands, apply_shift</*Rotates=*/true>(true, a, b))
TFHEPP2_BINARY(rotr, ShiftOperands, apply_shift</*Rotates=*/true>(false, a, b))

// Each gives the wrapped result, and whether it differs from the exact one.
TFHEPP2_BINARY(overflowing_add, IntegerOperands, apply_twofold<bool>(op::overflowing_add, a, b))
TFHEPP2_BINARY(overflowing_sub, IntegerOperands, apply_twofold<bool>(op::overflowing_sub, a, b))
TFHEPP2_BINARY(overflowing_mul, IntegerOperands, apply_twofold<bool>(op::overflowing_mul, a, b))

/// The whole product, in a type of twice the width: a native one for native types up to 64 bits.
TFHEPP2_BINARY(widening_mul, IntegerOperands,
               apply<typename Doubled<CommonType<A, B>>::Type>(op::sum, a_times_b(), a, b))

TFHEPP2_BINARY(operator==, Comparable, Comparison<A, B>::of(a, b, if_equal))
TFHEPP2_BINARY(operator!=, Comparable, Comparison<A, B>::of(a, b, if_unequal))
TFHEPP2_BINARY(operator<, Comparable, Comparison<A, B>::of(a, b, if_below))
TFHEPP2_BINARY(operator<=, Comparable, Comparison<A, B>::of(a, b, if_at_most))
TFHEPP2_BINARY(operator>, Comparable, Comparison<A, B>::of(a, b, if_above))
TFHEPP2_BINARY(operator>=, Comparable, Comparison<A, B>::of(a, b, if_at_least))
#undef TFHEPP2_BINARY

// The standard library's min and max would otherwise be the better match for two operands of one type.
template <detail::SecretInteger A>
auto min(const A& a, const A& b) {
  return min<A, A>(a, b);
}
template <detail::SecretInteger A>
auto max(const A& a, const A& b) {
  return max<A, A>(a, b);
}

#define TFHEPP2_UNARY(name, Operand, definition, attributes)         \
  template <detail::Operand A>                                       \
  A name(const A& a) {                                               \
    using namespace detail;                                          \
    return detail::apply<ValueOf<A>>(op::definition, attributes, a); \
  }
TFHEPP2_UNARY(operator+, SecretNumber, slice, {})
TFHEPP2_UNARY(operator-, SecretNumber, sum, minus_a())
/// The size of the least number wraps to itself.
TFHEPP2_UNARY(abs, SecretNumber, abs, {})
TFHEPP2_UNARY(operator~, SecretInteger, complement, {})
/// Rounded down. The root of a negative number is zero.
TFHEPP2_UNARY(sqrt, SecretInteger, root, {})
TFHEPP2_UNARY(popcount, SecretInteger, popcount, {})
TFHEPP2_UNARY(countl_zero, SecretInteger, count_zeros, {1})
TFHEPP2_UNARY(countr_zero, SecretInteger, count_zeros, {0})
#undef TFHEPP2_UNARY

#define TFHEPP2_COMPOUND(assignment, op, ...)  \
  template <detail::SecretInteger A, class B>  \
    requires(__VA_ARGS__)                      \
  A& operator assignment(A & a, const B & b) { \
    return a = a op b;                         \
  }
TFHEPP2_COMPOUND(+=, +, detail::Addable<A, B>)
TFHEPP2_COMPOUND(-=, -, detail::Addable<A, B>)
TFHEPP2_COMPOUND(*=, *, detail::Addable<A, B>)
TFHEPP2_COMPOUND(/=, /, detail::IntegerOperands<A, B>)
TFHEPP2_COMPOUND(%=, %, detail::IntegerOperands<A, B>)
TFHEPP2_COMPOUND(&=, &, detail::IntegerOperands<A, B>)
TFHEPP2_COMPOUND(|=, |, detail::IntegerOperands<A, B>)
TFHEPP2_COMPOUND(^=, ^, detail::IntegerOperands<A, B>)
TFHEPP2_COMPOUND(<<=, <<, detail::ShiftOperands<A, B>)
TFHEPP2_COMPOUND(>>=, >>, detail::ShiftOperands<A, B>)
#undef TFHEPP2_COMPOUND

template <detail::SecretInteger A>
A& operator++(A& a) {
  return a += 1;
}
template <detail::SecretInteger A>
A& operator--(A& a) {
  return a -= 1;
}
template <detail::SecretInteger A>
A operator++(A& a, int) {
  return std::exchange(a, a + 1);
}
template <detail::SecretInteger A>
A operator--(A& a, int) {
  return std::exchange(a, a - 1);
}

/// Converts between integer types, `bool` and `Small`, as `static_cast` does between native types.
template <class To, class A>
  requires((detail::SecretIntegral<A> || detail::is_addend<detail::ValueOf<A>>) && !detail::Coded<To> &&
           !detail::is_text<To> && !detail::is_linear<To>)
auto cast(const A& value) {
  using namespace detail;
  static_assert(Integral<To> || is_addend<To>,
                "cast converts to bool, Small<Bits> or an integer type, or to a Fixed, a Linear or an Addend");
  return detail::apply<To>(std::is_same_v<To, bool> ? op::any : op::slice, {}, value);
}

}  // namespace tfhepp2
