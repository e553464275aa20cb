#pragma once

// The operations on encrypted integers. docs/integers.md has their semantics: each works on the exact values of its
// operands, and wraps the result to the encrypted type. An operand is an `Encrypted`, a `Symbol` or a clear integer.

#include <array>
#include <concepts>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/boolean/gates.hpp"
#include "tfhepp2/integer/apply.hpp"
#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/comparison.hpp"
#include "tfhepp2/integer/selection.hpp"
#include "tfhepp2/integer/shifts.hpp"
#include "tfhepp2/integer/small.hpp"

namespace tfhepp2 {
namespace detail {

template <class A>
concept SecretInteger = ClearInteger<ValueOf<A>>;

template <class A, class B>
concept IntegerOperands =
    (SecretInteger<A> && (SecretInteger<B> || ClearInteger<B>)) || (ClearInteger<A> && SecretInteger<B>);

template <class A>
concept SecretIntegral = IsSecret<A> && Integral<ValueOf<A>>;

template <class A>
concept UsableOperand = operand::Among<A, operand::clear | operand::secret>;

template <class A>
concept AnyInteger = SecretInteger<A> || ClearInteger<A>;

/// In a sum or a product with an integer, a flag counts as 0 or 1.
template <class A, class B>
concept ArithmeticOperands =
    IntegerOperands<A, B> || (SecretFlag<A> && AnyInteger<B>) || (AnyInteger<A> && SecretFlag<B>) ||
    (SecretInteger<A> && std::same_as<B, bool>) || (std::same_as<A, bool> && SecretInteger<B>);

/// An amount may be of any type.
template <class A, class B>
concept ShiftOperands = (SecretInteger<A> && (SecretIntegral<B> || ClearInteger<B> || std::same_as<B, bool>)) ||
                        (ClearInteger<A> && SecretIntegral<B>);

/// The clear type of the first secret operand.
template <class... Operands>
using FirstValue = typename FirstNotVoid<ValueOf<Operands>...>::Type;

/// The type that operands share.
template <class A, class B>
struct Common {
  static_assert(!IsSecret<A> || !IsSecret<B> || std::is_same_v<ValueOf<A>, ValueOf<B>>,
                "encrypted operands of different types do not mix: convert one with cast<T>()");
  using Type = FirstValue<A, B>;
};

template <class A>
using TypeOf = std::conditional_t<IsSecret<A>, ValueOf<A>, A>;

/// Beside a flag, an integer keeps its type, whether it is clear or not.
template <class A, class B>
struct ArithmeticResult : Common<A, B> {};
template <class A, SecretFlag B>
struct ArithmeticResult<A, B> {
  using Type = TypeOf<A>;
};
template <SecretFlag A, AnyInteger B>
struct ArithmeticResult<A, B> {
  using Type = TypeOf<B>;
};

/// Whether a clear value takes the type of the encrypted amount that moves it. A plain `int` does, as literals are, so
/// that `x & (1 << k)` has one type. Any other does if no bit is lost by it, which holds for a shift in a type as wide.
template <class A, class B, bool Rotates>
concept TakesAmountType =
    ClearInteger<A> && SecretInteger<B> &&
    (std::same_as<A, int> || (!Rotates && integer_shape<ValueOf<B>>.bits >= integer_shape<A>.bits));

template <class A, class B, bool Rotates>
using ShiftResult = std::conditional_t<TakesAmountType<A, B, Rotates>, ValueOf<B>, TypeOf<A>>;

/// Throws `RangeError` on a plain `int` that does not fit in the type T that it takes.
template <class T, class A>
const A& shifted_value(const A& value) {
  if constexpr (std::same_as<A, int>) narrow_to<T>(exact(value));
  return value;  // NOLINT(*-const-ref-from-parameter): it is used within the caller's expression
}

/// A clear operand takes the shape of the secret one if it fits, and otherwise keeps its exact value.
template <class A>
IntegerOperand number_of(const A& operand, IntegerShape beside) {
  if constexpr (IsSecret<A>) {
    return IntegerOperand::of(Access::handle(operand), value_type<ValueOf<A>>);
  } else if constexpr (std::is_same_v<A, bool> || is_small<A>) {
    return {nullptr, numeral_shape<A>, false, WideInteger::of(static_cast<unsigned>(operand))};
  } else {
    const WideInteger value = exact(operand);
    return {nullptr, value.wrapped(beside) == value ? beside : value.shape(), false, value};
  }
}

/// Applies an operation with the shape of T. It gives a numeral for each of `Results`, of which there are one or two.
template <class T, class... Results, class... Operands>
auto apply_numerals(Operation operation, const Operands&... operands) {
  auto handles = apply_operation(std::array{number_of(operands, numeral_shape<T>)...}, numeral_shape<T>,
                                 std::array{value_type<Results>...}, operation);
  if constexpr (sizeof...(Results) == 1) {
    return result_like<Results..., Operands...>(std::move(handles[0]));
  } else {
    std::size_t next = 0;
    return std::pair{result_like<Results, Operands...>(std::move(handles[next++]))...};
  }
}

/// A temporary that is still pending lets go of its value, which the sum can then take in as a part, although the
/// temporary lives until the end of the expression.
template <class A>
void release_temporary([[maybe_unused]] std::remove_reference_t<A>& operand) {
  if constexpr (IsSecret<A>) {  // and so neither a reference nor a constant
    Handle& handle = Access::handle(operand);
    if (handle.value && handle.value->pending) handle = {};
  }
}

/// A sum of `summands`, which name a and b as 0 and 1.
template <class A, class B>
auto apply_arithmetic(A&& a, B&& b, std::span<const Summand> summands) {  // NOLINT(*-missing-std-forward)
  using X = std::remove_cvref_t<A>;
  using Y = std::remove_cvref_t<B>;
  using T = typename ArithmeticResult<X, Y>::Type;
  constexpr IntegerShape shape = integer_shape<T>;
  Handle sum = apply_sum(std::array{number_of<X>(a, shape), number_of<Y>(b, shape)}, summands, shape);
  release_temporary<A>(a);
  release_temporary<B>(b);
  return result_like<T, X, Y>(std::move(sum));
}

/// Shapes that hold every sum or difference, and every product.
constexpr IntegerShape sum_shape(IntegerShape a, IntegerShape b, bool difference) {
  const IntegerShape both = common_shape(a, b);
  return {both.bits + 1, both.is_signed || difference};
}
constexpr IntegerShape product_shape(IntegerShape a, IntegerShape b) {
  return {a.bits + b.bits, a.is_signed || b.is_signed};
}

/// An exact result, wrapped, and whether that changed it.
inline LeanVector<Numeral> reported(Builder& builder, const Numeral& exact, IntegerShape shape) {
  const Numeral wrapped = resize(builder, exact, shape);
  return {wrapped, Numeral::bit(compare(builder, exact, wrapped, if_unequal))};
}

template <class T>
struct Doubled {
  static_assert(integer_shape<T>.bits <= 128, "a widening product has at most 256 bits");
  using Type = FixedInt<2 * integer_shape<T>.bits, integer_shape<T>.is_signed>;
};
template <NativeInteger T>
  requires(sizeof(T) <= 8)
struct Doubled<T> {
  using Signed = SignedOf<std::array<T, 2>>;
  using Unsigned = std::conditional_t<sizeof(T) == 8, Uint128,
                                      std::make_unsigned_t<std::conditional_t<sizeof(T) == 8, int, Signed>>>;
  using Type = std::conditional_t<integer_shape<T>.is_signed, Signed, Unsigned>;
};

}  // namespace detail

// In a deferred program, an operand that is given as an rvalue may be left empty, as after a move. A clear one is taken
// as a constant, to which a bit-field binds too.
#define TFHEPP2_OVERLOAD(name, First, Second, secret_a, secret_b, ...)                                         \
  template <class A, class B>                                                                                  \
    requires(detail::ArithmeticOperands<std::remove_cvref_t<A>, std::remove_cvref_t<B>> &&                     \
             detail::IsSecret<std::remove_cvref_t<A>> == (secret_a) &&                                         \
             detail::IsSecret<std::remove_cvref_t<B>> == (secret_b))                                           \
  auto name(First a, Second b) {                                                                               \
    using detail::Summand;                                                                                     \
    return detail::apply_arithmetic(std::forward<First>(a), std::forward<Second>(b), std::array{__VA_ARGS__}); \
  }
#define TFHEPP2_ARITHMETIC(name, ...)                             \
  TFHEPP2_OVERLOAD(name, A&&, B&&, true, true, __VA_ARGS__)       \
  TFHEPP2_OVERLOAD(name, A&&, const B&, true, false, __VA_ARGS__) \
  TFHEPP2_OVERLOAD(name, const A&, B&&, false, true, __VA_ARGS__)
TFHEPP2_ARITHMETIC(operator+, Summand{.x = 0}, Summand{.x = 1})
TFHEPP2_ARITHMETIC(operator-, Summand{.x = 0}, Summand{.x = 1, .factor = detail::WideInteger::of(-1)})
TFHEPP2_ARITHMETIC(operator*, Summand{.x = 0, .y = 1})
#undef TFHEPP2_ARITHMETIC
#undef TFHEPP2_OVERLOAD

// `c` is the builder, `x` and `y` are the operands, and `s` is the shape of T.
#define TFHEPP2_BINARY(name, Operands, value, results, first, ...)     \
  template <class A, class B>                                          \
    requires detail::Operands<A, B>                                    \
  auto name(const A& a, const B& b) {                                  \
    using T = TFHEPP2_EXPAND value;                                    \
    using namespace detail;                                            \
    return apply_numerals<T, TFHEPP2_EXPAND results>(                  \
        [](Builder& c, Numerals in, [[maybe_unused]] IntegerShape s) { \
          const Numeral& x = in[0];                                    \
          const Numeral& y = in[1];                                    \
          return LeanVector<Numeral>{__VA_ARGS__};                     \
        },                                                             \
        first, b);                                                     \
  }
#define TFHEPP2_EXPAND(...) __VA_ARGS__
#define TFHEPP2_SAME(name, results, ...) \
  TFHEPP2_BINARY(name, IntegerOperands, (typename detail::Common<A, B>::Type), results, a, __VA_ARGS__)
#define TFHEPP2_SHIFT(name, rotates, ...) \
  TFHEPP2_BINARY(name, ShiftOperands, (detail::ShiftResult<A, B, rotates>), (T), shifted_value<T>(a), __VA_ARGS__)

TFHEPP2_SAME(operator/, (T), divide(c, x, y, s).quotient)
TFHEPP2_SAME(operator%, (T), divide(c, x, y, s).remainder)
TFHEPP2_SAME(operator&, (T), bitwise(c, x, y, s, std::bit_and<>{}))
TFHEPP2_SAME(operator|, (T), bitwise(c, x, y, s, std::bit_or<>{}))
TFHEPP2_SAME(operator^, (T), bitwise(c, x, y, s, std::bit_xor<>{}))
TFHEPP2_SAME(min, (T), extreme(c, x, y, s, false))
TFHEPP2_SAME(max, (T), extreme(c, x, y, s, true))

TFHEPP2_SHIFT(operator<<, false, shift(c, x, y, s, true))
TFHEPP2_SHIFT(operator>>, false, shift(c, x, y, s, false))
TFHEPP2_SHIFT(rotl, true, detail::rotate(c, x, y, s, true))
TFHEPP2_SHIFT(rotr, true, detail::rotate(c, x, y, s, false))

/// The quotient and the remainder, for the price of one.
TFHEPP2_SAME(divmod, (T, T), [&](const Division& d) { return LeanVector{d.quotient, d.remainder}; }(divide(c, x, y, s)))

// Each gives the wrapped result, and whether it differs from the exact one.
TFHEPP2_SAME(overflowing_add, (T, bool), reported(c, add(c, x, y, sum_shape(x.shape, y.shape, false), 1), s))
TFHEPP2_SAME(overflowing_sub, (T, bool), reported(c, add(c, x, y, sum_shape(x.shape, y.shape, true), -1), s))
TFHEPP2_SAME(overflowing_mul, (T, bool), reported(c, detail::multiply(c, x, y, product_shape(x.shape, y.shape)), s))

/// The whole product, in a type of twice the width: a native one for native types up to 64 bits.
TFHEPP2_SAME(widening_mul, (typename Doubled<T>::Type), detail::multiply(c, x, y, {2 * s.bits, s.is_signed}))

#undef TFHEPP2_SHIFT
#undef TFHEPP2_SAME
#undef TFHEPP2_EXPAND
#undef TFHEPP2_BINARY

#define TFHEPP2_COMPARISON(name, ...)                                                           \
  template <class A, class B>                                                                   \
    requires detail::IntegerOperands<A, B>                                                      \
  auto name(const A& a, const B& b) {                                                           \
    using namespace detail;                                                                     \
    constexpr IntegerShape shape = numeral_shape<typename Common<A, B>::Type>;                  \
    return result_like<bool, A, B>(                                                             \
        apply_comparison(std::array{number_of(a, shape), number_of(b, shape)}, {__VA_ARGS__})); \
  }
TFHEPP2_COMPARISON(operator==, 0, 1, 0)
TFHEPP2_COMPARISON(operator!=, 1, 0, 1)
TFHEPP2_COMPARISON(operator<, 1, 0, 0)
TFHEPP2_COMPARISON(operator<=, 1, 1, 0)
TFHEPP2_COMPARISON(operator>, 0, 0, 1)
TFHEPP2_COMPARISON(operator>=, 0, 1, 1)
#undef TFHEPP2_COMPARISON

// The standard library's min and max would otherwise be the better match for two operands of one type.
template <detail::SecretInteger A>
auto min(const A& a, const A& b) {
  return min<A, A>(a, b);
}
template <detail::SecretInteger A>
auto max(const A& a, const A& b) {
  return max<A, A>(a, b);
}

#define TFHEPP2_UNARY(name, ...)                                     \
  template <detail::SecretInteger A>                                 \
  A name(const A& a) {                                               \
    using namespace detail;                                          \
    return apply_numerals<ValueOf<A>, ValueOf<A>>(                   \
        []([[maybe_unused]] Builder& c, Numerals in, IntegerShape) { \
          const Numeral& x = in[0];                                  \
          return LeanVector{__VA_ARGS__};                            \
        },                                                           \
        a);                                                          \
  }
TFHEPP2_UNARY(operator+, x)
TFHEPP2_UNARY(operator-, negate_if(c, Wire::constant(1), x))
TFHEPP2_UNARY(operator~, complement(x))
TFHEPP2_UNARY(abs, negate_if(c, is_negative(c, x), x))
TFHEPP2_UNARY(popcount, count_ones(c, x))
TFHEPP2_UNARY(countl_zero, count_zeros(c, x, true))
TFHEPP2_UNARY(countr_zero, count_zeros(c, x, false))
#undef TFHEPP2_UNARY

#define TFHEPP2_COMPOUND(assignment, op, Operands) \
  template <detail::SecretInteger A, class B>      \
    requires detail::Operands<A, B>                \
  A& operator assignment(A & a, const B & b) {     \
    return a = a op b;                             \
  }
TFHEPP2_COMPOUND(+=, +, ArithmeticOperands)
TFHEPP2_COMPOUND(-=, -, ArithmeticOperands)
TFHEPP2_COMPOUND(*=, *, ArithmeticOperands)
TFHEPP2_COMPOUND(/=, /, IntegerOperands)
TFHEPP2_COMPOUND(%=, %, IntegerOperands)
TFHEPP2_COMPOUND(&=, &, IntegerOperands)
TFHEPP2_COMPOUND(|=, |, IntegerOperands)
TFHEPP2_COMPOUND(^=, ^, IntegerOperands)
TFHEPP2_COMPOUND(<<=, <<, ShiftOperands)
TFHEPP2_COMPOUND(>>=, >>, ShiftOperands)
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
  requires((detail::SecretIntegral<A> || detail::is_addend<detail::ValueOf<A>>) && !detail::is_fixed<To> &&
           !detail::is_text<To> && !detail::is_linear<To>)
auto cast(const A& value) {
  using namespace detail;
  static_assert(Integral<To> || is_addend<To>,
                "cast converts to bool, Small<Bits> or an integer type, or to a Fixed, a Linear or an Addend");
  return apply_numerals<To, To>(
      [](Builder& c, Numerals in, IntegerShape s) {
        return LeanVector{std::is_same_v<To, bool> ? Numeral::bit(is_nonzero(c, in[0])) : resize(c, in[0], s)};
      },
      value);
}

}  // namespace tfhepp2
