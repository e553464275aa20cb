#pragma once

// Overloads for the ordinary mistakes, so that each gets one message in place of a list of every candidate.
//
// Their parameters take the operands by conversion, and the conversion of the wrong one is deleted. So a program's own
// overload is the better match, and a `requires` expression still finds the operation absent, which a `static_assert`
// would not allow. None is defined.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <ranges>
#include <type_traits>

#include "tfhepp2/runtime/no_branching.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"

namespace tfhepp2 {

template <class T, class P>
class Encrypted;
template <class T>
class Symbol;

namespace detail::operand {

// The kinds of operand, as bits of a set.
inline constexpr unsigned clear = 1U;
inline constexpr unsigned real = 2U;
inline constexpr unsigned flag = 4U;
inline constexpr unsigned number = 8U;
inline constexpr unsigned unbound = 16U;
inline constexpr unsigned secret = flag | number;
inline constexpr unsigned any = clear | real | secret | unbound;

template <class A>
inline constexpr unsigned kind = std::floating_point<A> ? real : (numeral_shape<A>.bits > 0 ? clear : 0);
template <class T>
inline constexpr unsigned kind<Symbol<T>> = std::same_as<T, bool> ? flag : number;
template <class T, class P>
inline constexpr unsigned kind<Encrypted<T, P>> = Record<T> ? 0 : kind<Symbol<T>>;
template <class T, class P>
inline constexpr unsigned kind<Ciphertext<T, P>> = unbound;
template <class T, class P>
inline constexpr unsigned kind<SeededCiphertext<T, P>> = unbound;

template <class A, unsigned Kinds>
concept Among = (kind<A> & Kinds) != 0;

template <class R, unsigned Kinds>
concept RangeAmong = std::ranges::range<R> && Among<std::ranges::range_value_t<R>, Kinds>;

// NOLINTBEGIN(*-explicit-*, *-c-arrays): converting is their purpose

/// A text that the compiler prints with the type that has it.
template <std::size_t Size>
struct Why {
  constexpr Why(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  char text[Size]{};
};

template <unsigned Kinds>
struct Taken {
  template <Among<Kinds> A>
  Taken(const A& operand);
};

template <Why Message, unsigned Kinds>
struct Refused {
  template <Among<Kinds> A>
  Refused(const A&) = delete;
};

template <Why Message, unsigned Kinds>
struct RefusedRange {
  template <RangeAmong<Kinds> R>
  RefusedRange(const R&) = delete;
};

// NOLINTEND(*-explicit-*, *-c-arrays)

using Unbound = Refused<"a Ciphertext is plain data: compute on evaluator.bind(ciphertext)", unbound>;
using UnboundRange = RefusedRange<"ciphertexts are plain data: compute on evaluator.bind(ciphertexts)", unbound>;
using Real = Refused<
    "these encrypted values do not mix with floating-point numbers: use integers, as in x * 3 / 4, or cast<T>()", real>;
using SecondFlag = Refused<"arithmetic on two encrypted bools needs a width: convert one with cast<T>()", flag>;
using Printed = Refused<"an encrypted value cannot be printed: decrypt it, or save it", secret | unbound>;

using Any = Taken<any>;
using Bound = Taken<any & ~unbound>;
using Secret = Taken<secret>;
using Usable = Taken<clear | secret>;

}  // namespace detail::operand

/// @cond
// NOLINTBEGIN(*-named-parameter, bugprone-macro-parentheses)

std::ostream& operator<<(std::ostream&, detail::operand::Printed);

// The result of a comparison would otherwise convert to a bool as well.
template <std::same_as<bool> T>
std::ostream& operator<<(std::ostream& out, const detail::isolated::NoBranching<T>&&) {
  static_assert(detail::always_false<T>, "an encrypted value cannot be printed: decrypt it, or save it");
  return out;
}

#define TFHEPP2_REFUSE(name)                                   \
  bool name(detail::operand::Unbound, detail::operand::Any);   \
  bool name(detail::operand::Bound, detail::operand::Unbound); \
  bool name(detail::operand::Secret, detail::operand::Real);   \
  bool name(detail::operand::Real, detail::operand::Secret);
// Whatever else no overload takes.
#define TFHEPP2_UNDEFINED(name)                                                                        \
  detail::operand::Refused<#name " is not defined for these types: convert an operand with cast<T>()", \
                           detail::operand::number>
#define TFHEPP2_REFUSE_ALL(name)                               \
  TFHEPP2_REFUSE(name)                                         \
  bool name(TFHEPP2_UNDEFINED(name), detail::operand::Usable); \
  bool name(detail::operand::Taken<detail::operand::clear | detail::operand::flag>, TFHEPP2_UNDEFINED(name));
#define TFHEPP2_REFUSE_UNARY(name)     \
  bool name(detail::operand::Unbound); \
  bool name(TFHEPP2_UNDEFINED(name));
#define TFHEPP2_REFUSE_BOTH(op) TFHEPP2_REFUSE_ALL(operator op) TFHEPP2_REFUSE_ALL(operator op##=)
#define TFHEPP2_REFUSE_ARITHMETIC(op)                                                           \
  TFHEPP2_REFUSE_BOTH(op)                                                                       \
  bool operator op(detail::operand::Taken<detail::operand::flag>, detail::operand::SecondFlag); \
  bool operator op##=(detail::operand::Taken<detail::operand::flag>, detail::operand::SecondFlag);

TFHEPP2_REFUSE_ARITHMETIC(+)
TFHEPP2_REFUSE_ARITHMETIC(-)
TFHEPP2_REFUSE_ARITHMETIC(*)
TFHEPP2_REFUSE_BOTH(/)
TFHEPP2_REFUSE_BOTH(%)
TFHEPP2_REFUSE_BOTH(&)
TFHEPP2_REFUSE_BOTH(|)
TFHEPP2_REFUSE_BOTH(^)
TFHEPP2_REFUSE_BOTH(<<)
TFHEPP2_REFUSE_BOTH(>>)
TFHEPP2_REFUSE_BOTH(<)
TFHEPP2_REFUSE_BOTH(>)
TFHEPP2_REFUSE(operator&&)
TFHEPP2_REFUSE(operator||)
TFHEPP2_REFUSE_ALL(min)
TFHEPP2_REFUSE_ALL(max)
TFHEPP2_REFUSE_ALL(rotl)
TFHEPP2_REFUSE_ALL(rotr)
TFHEPP2_REFUSE_ALL(divmod)
TFHEPP2_REFUSE_ALL(overflowing_add)
TFHEPP2_REFUSE_ALL(overflowing_sub)
TFHEPP2_REFUSE_ALL(overflowing_mul)
TFHEPP2_REFUSE_ALL(widening_mul)
TFHEPP2_REFUSE_ALL(saturating_add)
TFHEPP2_REFUSE_ALL(saturating_sub)
TFHEPP2_REFUSE_UNARY(operator-)
TFHEPP2_REFUSE_UNARY(operator~)
TFHEPP2_REFUSE_UNARY(abs)
TFHEPP2_REFUSE_UNARY(sqrt)
TFHEPP2_REFUSE_UNARY(popcount)
TFHEPP2_REFUSE_UNARY(countl_zero)
TFHEPP2_REFUSE_UNARY(countr_zero)

bool operator==(TFHEPP2_UNDEFINED(operator==), detail::operand::Usable);
bool operator!=(TFHEPP2_UNDEFINED(operator!=), detail::operand::Usable);
template <class To>
bool cast(
    detail::operand::Refused<"there is no cast between these types: go by way of an integer", detail::operand::secret>);

#undef TFHEPP2_REFUSE_ARITHMETIC
#undef TFHEPP2_REFUSE_BOTH
#undef TFHEPP2_REFUSE_UNARY
#undef TFHEPP2_REFUSE_ALL
#undef TFHEPP2_UNDEFINED
#undef TFHEPP2_REFUSE

// Two ciphertexts compare as data.
bool operator==(detail::operand::Unbound, detail::operand::Bound);
bool operator!=(detail::operand::Unbound, detail::operand::Bound);
bool operator==(detail::operand::Bound, detail::operand::Unbound);
bool operator!=(detail::operand::Bound, detail::operand::Unbound);
bool operator==(detail::operand::Secret, detail::operand::Real);
bool operator!=(detail::operand::Secret, detail::operand::Real);
bool operator==(detail::operand::Real, detail::operand::Secret);
bool operator!=(detail::operand::Real, detail::operand::Secret);

bool operator!(detail::operand::Unbound);
bool operator++(detail::operand::Unbound);
bool operator--(detail::operand::Unbound);
bool operator++(detail::operand::Unbound, int);
bool operator--(detail::operand::Unbound, int);
template <class To>
bool cast(detail::operand::Unbound);

bool select(detail::operand::Unbound, detail::operand::Any, detail::operand::Any);
bool select(detail::operand::Bound, detail::operand::Unbound, detail::operand::Any);
bool select(detail::operand::Bound, detail::operand::Bound, detail::operand::Unbound);
bool select(detail::operand::Usable, detail::operand::Real, detail::operand::Bound);
bool select(detail::operand::Usable, detail::operand::Usable, detail::operand::Real);

template <class... Rest>
bool lookup(detail::operand::Unbound, const Rest&...);
template <class Function>
bool lookup(detail::operand::Secret, detail::operand::Unbound, const Function&);

template <class Result = void>
bool sum(detail::operand::UnboundRange);
template <class Result = void, class Weights>
bool dot(detail::operand::UnboundRange, const Weights&);
template <class Result = void, class Matrix>
bool matrix_product(const Matrix&, detail::operand::UnboundRange);
bool element_at(detail::operand::UnboundRange, detail::operand::Any);
template <class Result = void, class List>
bool find(const List&, detail::operand::Unbound);
bool swap_if(detail::operand::Unbound, detail::operand::Any, detail::operand::Any);
bool swap_if(detail::operand::Bound, detail::operand::Unbound, detail::operand::Any);
bool swap_if(detail::operand::Bound, detail::operand::Bound, detail::operand::Unbound);

// NOLINTEND(*-named-parameter, bugprone-macro-parentheses)
/// @endcond

}  // namespace tfhepp2
