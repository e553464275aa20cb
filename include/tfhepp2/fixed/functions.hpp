#pragma once

// Functions of an encrypted `Fixed`. Those from `exp` on give one of the two numbers next to the exact result, or the
// type's least or largest if that is out of range.

#include "tfhepp2/fixed/operators.hpp"

namespace tfhepp2 {

namespace detail {

template <class A>
A apply_function(const Definition& operation, const A& x) {
  return apply_fixed<ValueOf<A>>(operation, ValueOf<A>::fraction_bits, x);
}

/// `Bits` is the most that a result has. A logarithm of 64 bits is below 45 in size, and so has 6 before the point.
/// `sigmoid` and `tanh` keep to the same limit.
template <unsigned Bits, class A>
A apply_fitted(const Definition& operation, const A& x) {
  static_assert(Bits <= most_fitted_bits,
                "exp takes a Fixed of at most 44 bits, and log, sigmoid and tanh one of at most 38 fraction bits");
  return apply_function(operation, x);
}

}  // namespace detail

template <detail::SecretFixed A>
A floor(const A& x) {
  return detail::apply<detail::ValueOf<A>>(detail::op::bit_and, {}, x,
                                           -(Int128{1} << detail::ValueOf<A>::fraction_bits));
}

/// Rounded down. The root of a negative number is zero.
template <detail::SecretFixed A>
A sqrt(const A& x) {
  return detail::apply_function(detail::op::root, x);
}

template <detail::SecretFixed A>
A exp(const A& x) {
  return detail::apply_fitted<detail::numeral_shape<detail::ValueOf<A>>.bits>(detail::op::fixed_exp, x);
}

/// The natural logarithm. That of zero or of a negative number is the type's least.
template <detail::SecretFixed A>
A log(const A& x) {
  return detail::apply_fitted<detail::ValueOf<A>::fraction_bits + 6>(detail::op::fixed_log, x);
}

/// 1 / (1 + e^-x).
template <detail::SecretFixed A>
A sigmoid(const A& x) {
  return detail::apply_fitted<detail::ValueOf<A>::fraction_bits + 6>(detail::op::fixed_sigmoid, x);
}

template <detail::SecretFixed A>
A tanh(const A& x) {
  return detail::apply_fitted<detail::ValueOf<A>::fraction_bits + 6>(detail::op::fixed_tanh, x);
}

}  // namespace tfhepp2
