#pragma once

// The operations on encrypted integers. docs/integers.md has their semantics: each works on the exact values of its
// operands, and wraps the result to the encrypted type. An operand is an `Encrypted`, a `Symbol` or a clear integer.

#include <type_traits>
#include <utility>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/boolean/gates.hpp"
#include "tfhepp2/integer/apply_typed.hpp"
#include "tfhepp2/integer/integer_nodes.hpp"
#include "tfhepp2/integer/small.hpp"

namespace tfhepp2 {

// In a deferred program, an operand that is given as an rvalue may be left empty, as after a move. A clear one is taken
// as a constant, to which a bit-field binds too. So each of +, - and * has three overloads.
template <class A, class B>
  requires detail::SecretWithSecret<A, B>
auto operator+(A&& a, B&& b) {
  return detail::apply_arithmetic(std::forward<A>(a), std::forward<B>(b), detail::a_plus_b);
}
template <class A, class B>
  requires detail::SecretWithClear<A, B>
auto operator+(A&& a, const B& b) {
  return detail::apply_arithmetic(std::forward<A>(a), b, detail::a_plus_b);
}
template <class A, class B>
  requires detail::ClearWithSecret<A, B>
auto operator+(const A& a, B&& b) {
  return detail::apply_arithmetic(a, std::forward<B>(b), detail::a_plus_b);
}

template <class A, class B>
  requires detail::SecretWithSecret<A, B>
auto operator-(A&& a, B&& b) {
  return detail::apply_arithmetic(std::forward<A>(a), std::forward<B>(b), detail::a_minus_b);
}
template <class A, class B>
  requires detail::SecretWithClear<A, B>
auto operator-(A&& a, const B& b) {
  return detail::apply_arithmetic(std::forward<A>(a), b, detail::a_minus_b);
}
template <class A, class B>
  requires detail::ClearWithSecret<A, B>
auto operator-(const A& a, B&& b) {
  return detail::apply_arithmetic(a, std::forward<B>(b), detail::a_minus_b);
}

template <class A, class B>
  requires detail::SecretWithSecret<A, B>
auto operator*(A&& a, B&& b) {
  return detail::apply_arithmetic(std::forward<A>(a), std::forward<B>(b), detail::a_times_b);
}
template <class A, class B>
  requires detail::SecretWithClear<A, B>
auto operator*(A&& a, const B& b) {
  return detail::apply_arithmetic(std::forward<A>(a), b, detail::a_times_b);
}
template <class A, class B>
  requires detail::ClearWithSecret<A, B>
auto operator*(const A& a, B&& b) {
  return detail::apply_arithmetic(a, std::forward<B>(b), detail::a_times_b);
}

template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator/(const A& a, const B& b) {
  return detail::apply_binary(detail::integer_quotient, a, b);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator%(const A& a, const B& b) {
  return detail::apply_binary(detail::integer_remainder, a, b);
}

/// The quotient and the remainder, for the price of one.
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto divmod(const A& a, const B& b) {
  using T = typename detail::Common<A, B>::Type;
  return detail::apply_numerals<T, T, T>(detail::integer_divmod, a, b);
}

template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator&(const A& a, const B& b) {
  return detail::apply_binary(detail::integer_and, a, b);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator|(const A& a, const B& b) {
  return detail::apply_binary(detail::integer_or, a, b);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator^(const A& a, const B& b) {
  return detail::apply_binary(detail::integer_xor, a, b);
}

/// Throws `RangeError` on a clear operand below the encrypted type's range, since that would be the result.
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto min(const A& a, const B& b) {
  return detail::apply_extreme</*Larger=*/false>(detail::integer_min, a, b);
}
/// Throws `RangeError` on a clear operand above the encrypted type's range, since that would be the result.
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto max(const A& a, const B& b) {
  return detail::apply_extreme</*Larger=*/true>(detail::integer_max, a, b);
}

// The standard library's min and max would otherwise be the better match for two operands of one type.
template <detail::SecretInteger A>
auto min(const A& a, const A& b) {
  return min<A, A>(a, b);
}
template <detail::SecretInteger A>
auto max(const A& a, const A& b) {
  return max<A, A>(a, b);
}

template <class A, class B>
  requires detail::ShiftOperands<A, B>
auto operator<<(const A& a, const B& b) {
  return detail::apply_shift</*Rotates=*/false>(detail::integer_shift_left, a, b);
}
template <class A, class B>
  requires detail::ShiftOperands<A, B>
auto operator>>(const A& a, const B& b) {
  return detail::apply_shift</*Rotates=*/false>(detail::integer_shift_right, a, b);
}
template <class A, class B>
  requires detail::ShiftOperands<A, B>
auto rotl(const A& a, const B& b) {
  return detail::apply_shift</*Rotates=*/true>(detail::integer_rotate_left, a, b);
}
template <class A, class B>
  requires detail::ShiftOperands<A, B>
auto rotr(const A& a, const B& b) {
  return detail::apply_shift</*Rotates=*/true>(detail::integer_rotate_right, a, b);
}

// Each gives the wrapped result, and whether it differs from the exact one.
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto overflowing_add(const A& a, const B& b) {
  return detail::apply_overflowing(detail::integer_overflowing_add, a, b);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto overflowing_sub(const A& a, const B& b) {
  return detail::apply_overflowing(detail::integer_overflowing_sub, a, b);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto overflowing_mul(const A& a, const B& b) {
  return detail::apply_overflowing(detail::integer_overflowing_mul, a, b);
}

/// The whole product, in a type of twice the width: a native one for native types up to 64 bits.
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto widening_mul(const A& a, const B& b) {
  using T = typename detail::Common<A, B>::Type;
  return detail::apply_numerals<T, typename detail::Doubled<T>::Type>(detail::integer_widening_mul, a, b);
}

template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator==(const A& a, const B& b) {
  return detail::compare_integers(a, b, detail::if_equal);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator!=(const A& a, const B& b) {
  return detail::compare_integers(a, b, detail::if_unequal);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator<(const A& a, const B& b) {
  return detail::compare_integers(a, b, detail::if_below);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator<=(const A& a, const B& b) {
  return detail::compare_integers(a, b, detail::if_at_most);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator>(const A& a, const B& b) {
  return detail::compare_integers(a, b, detail::if_above);
}
template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto operator>=(const A& a, const B& b) {
  return detail::compare_integers(a, b, detail::if_at_least);
}

template <detail::SecretInteger A>
A operator+(const A& a) {
  return detail::apply_unary(detail::integer_identity, a);
}
template <detail::SecretInteger A>
A operator-(const A& a) {
  return detail::apply_unary(detail::integer_negation, a);
}
template <detail::SecretInteger A>
A operator~(const A& a) {
  return detail::apply_unary(detail::integer_complement, a);
}
template <detail::SecretInteger A>
A abs(const A& a) {
  return detail::apply_unary(detail::integer_abs, a);
}
template <detail::SecretInteger A>
A popcount(const A& a) {
  return detail::apply_unary(detail::integer_popcount, a);
}
template <detail::SecretInteger A>
A countl_zero(const A& a) {
  return detail::apply_unary(detail::integer_leading_zeros, a);
}
template <detail::SecretInteger A>
A countr_zero(const A& a) {
  return detail::apply_unary(detail::integer_trailing_zeros, a);
}

template <detail::SecretInteger A, class B>
  requires detail::ArithmeticOperands<A, B>
A& operator+=(A& a, const B& b) {
  return a = a + b;
}
template <detail::SecretInteger A, class B>
  requires detail::ArithmeticOperands<A, B>
A& operator-=(A& a, const B& b) {
  return a = a - b;
}
template <detail::SecretInteger A, class B>
  requires detail::ArithmeticOperands<A, B>
A& operator*=(A& a, const B& b) {
  return a = a * b;
}
template <detail::SecretInteger A, class B>
  requires detail::IntegerOperands<A, B>
A& operator/=(A& a, const B& b) {
  return a = a / b;
}
template <detail::SecretInteger A, class B>
  requires detail::IntegerOperands<A, B>
A& operator%=(A& a, const B& b) {
  return a = a % b;
}
template <detail::SecretInteger A, class B>
  requires detail::IntegerOperands<A, B>
A& operator&=(A& a, const B& b) {
  return a = a & b;
}
template <detail::SecretInteger A, class B>
  requires detail::IntegerOperands<A, B>
A& operator|=(A& a, const B& b) {
  return a = a | b;
}
template <detail::SecretInteger A, class B>
  requires detail::IntegerOperands<A, B>
A& operator^=(A& a, const B& b) {
  return a = a ^ b;
}
template <detail::SecretInteger A, class B>
  requires detail::ShiftOperands<A, B>
A& operator<<=(A& a, const B& b) {
  return a = a << b;
}
template <detail::SecretInteger A, class B>
  requires detail::ShiftOperands<A, B>
A& operator>>=(A& a, const B& b) {
  return a = a >> b;
}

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
  requires((detail::SecretIntegral<A> || detail::is_addend<detail::ValueOf<A>>) && !detail::is_fixed<To> &&
           !detail::is_text<To> && !detail::is_linear<To>)
auto cast(const A& value) {
  using namespace detail;
  static_assert(Integral<To> || is_addend<To>,
                "cast converts to bool, Small<Bits> or an integer type, or to a Fixed, a Linear or an Addend");
  return apply_numerals<To, To>(std::is_same_v<To, bool> ? integer_is_nonzero : integer_resized, value);
}

}  // namespace tfhepp2
