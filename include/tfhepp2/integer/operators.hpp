#pragma once

// The operations on encrypted integers. docs/integers.md has their semantics: each works on the exact values of its
// operands, and wraps the result to the encrypted type. An operand is an `Encrypted`, a `Symbol` or a clear integer.

#include <array>
#include <concepts>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/comparison.hpp"
#include "tfhepp2/integer/evaluate.hpp"
#include "tfhepp2/integer/shifts.hpp"
#include "tfhepp2/scheme/small_arithmetic.hpp"

namespace tfhepp2 {
namespace detail {

template <class A>
using ValueOf = typename Argument<A>::Value;

template <class A>
concept SecretInteger = ClearInteger<ValueOf<A>>;

template <class A, class B>
concept IntegerOperands =
    (SecretInteger<A> && (SecretInteger<B> || ClearInteger<B>)) || (ClearInteger<A> && SecretInteger<B>);

template <class A>
concept SecretFlag = std::same_as<ValueOf<A>, bool>;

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
concept ShiftOperands =
    (SecretInteger<A> && (IsSecret<B> || ClearInteger<B> || std::same_as<B, bool>)) || (ClearInteger<A> && IsSecret<B>);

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
Numeral operand_numeral(const A& operand, IntegerShape beside) {
  if constexpr (IsSecret<A>) {
    return detail::Access::numeral(operand);
  } else if constexpr (std::is_same_v<A, bool> || is_small<A>) {
    return Numeral::constant(WideInteger::of(static_cast<unsigned>(operand)), numeral_shape<A>);
  } else {
    const WideInteger value = exact(operand);
    return Numeral::constant(value, value.wrapped(beside) == value ? beside : value.shape());
  }
}

/// Applies `operation(circuit, numerals..., shape)`, `shape` being that of T. It gives a numeral for each of `Results`.
template <class T, class... Results, class Operation, class... Operands>
auto apply_numerals(const Operation& operation, const Operands&... operands) {
  if constexpr ((IsEncrypted<Operands> || ...)) {
    static_assert(((IsEncrypted<Operands> || !IsSecret<Operands>) && ...),
                  "a Symbol does not mix with an Encrypted: pass that to evaluate() or elementwise() as an argument");
    return evaluate([&](const auto&... symbols) { return apply_numerals<T, Results...>(operation, symbols...); },
                    operands...);
  } else {
    Trace trace;
    const auto find = [&]<class A>(const A& operand) {
      if constexpr (IsSecret<A>) trace = trace_of(operand, trace);
    };
    (find(operands), ...);
    auto numerals = operation(**trace, operand_numeral(operands, numeral_shape<T>)..., numeral_shape<T>);
    if constexpr (sizeof...(Results) == 1) {
      return Access::construct<Symbol<Results...>>(trace, std::move(numerals));
    } else {
      return std::apply(
          [&](const auto&... numeral) { return std::pair{Access::construct<Symbol<Results>>(trace, numeral)...}; },
          numerals);
    }
  }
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
inline std::array<Numeral, 2> reported(Circuit& circuit, const Numeral& exact, IntegerShape shape) {
  const Numeral wrapped = resize(circuit, exact, shape);
  return {wrapped, Numeral::bit(compare(circuit, exact, wrapped, {1, 0, 1}))};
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

// `c` is the circuit, `x` and `y` are the operands, and `s` is the shape of T.
#define TFHEPP2_BINARY(name, Operands, value, results, first, ...)                                                   \
  template <class A, class B>                                                                                        \
    requires detail::Operands<A, B>                                                                                  \
  auto name(const A& a, const B& b) {                                                                                \
    using T = TFHEPP2_EXPAND value;                                                                                  \
    using namespace detail;                                                                                          \
    return apply_numerals<T, TFHEPP2_EXPAND results>(                                                                \
        [](Circuit& c, const Numeral& x, const Numeral& y, [[maybe_unused]] IntegerShape s) { return __VA_ARGS__; }, \
        first, b);                                                                                                   \
  }
#define TFHEPP2_EXPAND(...) __VA_ARGS__
#define TFHEPP2_SAME(name, results, ...) \
  TFHEPP2_BINARY(name, IntegerOperands, (typename detail::Common<A, B>::Type), results, a, __VA_ARGS__)
#define TFHEPP2_ARITHMETIC(name, ...) \
  TFHEPP2_BINARY(name, ArithmeticOperands, (typename detail::ArithmeticResult<A, B>::Type), (T), a, __VA_ARGS__)
#define TFHEPP2_SHIFT(name, rotates, ...) \
  TFHEPP2_BINARY(name, ShiftOperands, (detail::ShiftResult<A, B, rotates>), (T), shifted_value<T>(a), __VA_ARGS__)

TFHEPP2_ARITHMETIC(operator+, add(c, x, y, s, 1))
TFHEPP2_ARITHMETIC(operator-, add(c, x, y, s, -1))
TFHEPP2_ARITHMETIC(operator*, detail::multiply(c, x, y, s))
TFHEPP2_SAME(operator/, (T), divide(c, x, y, s).quotient)
TFHEPP2_SAME(operator%, (T), divide(c, x, y, s).remainder)
TFHEPP2_SAME(operator&, (T), bitwise(c, x, y, s, std::bit_and<>{}))
TFHEPP2_SAME(operator|, (T), bitwise(c, x, y, s, std::bit_or<>{}))
TFHEPP2_SAME(operator^, (T), bitwise(c, x, y, s, std::bit_xor<>{}))
TFHEPP2_SAME(operator==, (bool), Numeral::bit(compare(c, x, y, {0, 1, 0})))
TFHEPP2_SAME(operator!=, (bool), Numeral::bit(compare(c, x, y, {1, 0, 1})))
TFHEPP2_SAME(operator<, (bool), Numeral::bit(compare(c, x, y, {1, 0, 0})))
TFHEPP2_SAME(operator<=, (bool), Numeral::bit(compare(c, x, y, {1, 1, 0})))
TFHEPP2_SAME(operator>, (bool), Numeral::bit(compare(c, x, y, {0, 0, 1})))
TFHEPP2_SAME(operator>=, (bool), Numeral::bit(compare(c, x, y, {0, 1, 1})))
TFHEPP2_SAME(min, (T), extreme(c, x, y, s, false))
TFHEPP2_SAME(max, (T), extreme(c, x, y, s, true))

TFHEPP2_SHIFT(operator<<, false, shift(c, x, y, s, true))
TFHEPP2_SHIFT(operator>>, false, shift(c, x, y, s, false))
TFHEPP2_SHIFT(rotl, true, detail::rotate(c, x, y, s, true))
TFHEPP2_SHIFT(rotr, true, detail::rotate(c, x, y, s, false))

/// The quotient and the remainder, for the price of one.
TFHEPP2_SAME(divmod, (T, T), [&](const Division& d) { return std::array{d.quotient, d.remainder}; }(divide(c, x, y, s)))

// Each gives the wrapped result, and whether it differs from the exact one.
TFHEPP2_SAME(overflowing_add, (T, bool), reported(c, add(c, x, y, sum_shape(x.shape, y.shape, false), 1), s))
TFHEPP2_SAME(overflowing_sub, (T, bool), reported(c, add(c, x, y, sum_shape(x.shape, y.shape, true), -1), s))
TFHEPP2_SAME(overflowing_mul, (T, bool), reported(c, detail::multiply(c, x, y, product_shape(x.shape, y.shape)), s))

/// The whole product, in a type of twice the width: a native one for native types up to 64 bits.
TFHEPP2_SAME(widening_mul, (typename Doubled<T>::Type), detail::multiply(c, x, y, {2 * s.bits, s.is_signed}))

#undef TFHEPP2_SHIFT
#undef TFHEPP2_ARITHMETIC
#undef TFHEPP2_SAME
#undef TFHEPP2_EXPAND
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

#define TFHEPP2_UNARY(name, ...)                                                                     \
  template <detail::SecretInteger A>                                                                 \
  A name(const A& a) {                                                                               \
    using namespace detail;                                                                          \
    return apply_numerals<ValueOf<A>, ValueOf<A>>(                                                   \
        []([[maybe_unused]] Circuit& c, const Numeral& x, IntegerShape) { return __VA_ARGS__; }, a); \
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
template <class To, detail::IsSecret A>
auto cast(const A& value) {
  using namespace detail;
  static_assert(numeral_shape<To>.bits > 0, "cast converts to bool, Small<Bits> or an integer type");
  return apply_numerals<To, To>(
      [](Circuit& c, const Numeral& x, IntegerShape s) {
        return std::is_same_v<To, bool> ? Numeral::bit(is_nonzero(c, x)) : resize(c, x, s);
      },
      value);
}

/// `condition ? if_true : if_false`, for integers. If both are clear, the result has their common type.
template <class C, class A, class B>
  requires std::same_as<detail::ValueOf<C>, bool> &&
           (detail::IntegerOperands<A, B> || (detail::ClearInteger<A> && detail::ClearInteger<B>))
auto select(const C& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  // NOLINTNEXTLINE(*-type-traits): only the chosen branch has a type
  using T = typename std::conditional_t<IntegerOperands<A, B>, std::type_identity<typename Common<A, B>::Type>,
                                        std::common_type<A, B>>::type;
  return apply_numerals<T, T>(
      [](Circuit& c, const Numeral& bit, const Numeral& x, const Numeral& y, IntegerShape s) {
        return detail::select(c, bit.digits[0], resize(c, x, s), resize(c, y, s));
      },
      condition, if_true, if_false);
}

/// The same on a clear condition, for values of any type of which at least one is encrypted. It takes no bootstrap.
template <std::convertible_to<bool> C, class A, class B>
  requires(!detail::IsSecret<C> && (detail::IsSecret<A> || detail::IsSecret<B>) && detail::UsableOperand<A> &&
           detail::UsableOperand<B>)
auto select(const C& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  using T = typename Common<A, B>::Type;
  const auto chosen = static_cast<bool>(condition);
  if constexpr (!ClearInteger<T> && (IsEncrypted<A> || IsEncrypted<B>)) {  // these work on any set
    const auto& secret = std::get<IsEncrypted<A> ? 0 : 1>(std::tie(if_true, if_false));
    std::array both{beside(secret, if_true), beside(secret, if_false)};
    require_same_key(both[0].key_id(), both[1].key_id());
    return std::move(both[chosen ? 0 : 1]);
  } else {
    return apply_numerals<T, T>(
        [&](Circuit& c, const Numeral& x, const Numeral& y, IntegerShape s) { return resize(c, chosen ? x : y, s); },
        if_true, if_false);
  }
}

// The gates, inside `evaluate` and `elementwise`.
#define TFHEPP2_SYMBOL_GATE(name, function)                                                                  \
  template <class A, class B>                                                                                \
    requires(std::same_as<A, Symbol<bool>> && (std::same_as<B, A> || std::same_as<B, bool>)) ||              \
            (std::same_as<A, bool> && std::same_as<B, Symbol<bool>>)                                         \
  Symbol<bool> name(const A& a, const B& b) {                                                                \
    using namespace detail;                                                                                  \
    return apply_numerals<bool, bool>([](Circuit& c, const Numeral& x, const Numeral& y,                     \
                                         IntegerShape s) { return bitwise(c, x, y, s, std::function<>{}); }, \
                                      a, b);                                                                 \
  }
TFHEPP2_SYMBOL_GATE(operator&, bit_and)
TFHEPP2_SYMBOL_GATE(operator&&, bit_and)
TFHEPP2_SYMBOL_GATE(operator|, bit_or)
TFHEPP2_SYMBOL_GATE(operator||, bit_or)
TFHEPP2_SYMBOL_GATE(operator^, bit_xor)
TFHEPP2_SYMBOL_GATE(operator!=, bit_xor)
TFHEPP2_SYMBOL_GATE(operator==, equal_to)
#undef TFHEPP2_SYMBOL_GATE

inline Symbol<bool> operator!(const Symbol<bool>& a) {
  return detail::Access::construct<Symbol<bool>>(detail::trace_of(a), detail::complement(detail::Access::numeral(a)));
}

inline Symbol<bool> select(const Symbol<bool>& condition, const Symbol<bool>& if_true, const Symbol<bool>& if_false) {
  return (condition & if_true) | (if_false & !condition);
}

}  // namespace tfhepp2
