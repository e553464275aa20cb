#pragma once

// Which operands the operations on integers take, and the types of their results.

#include <array>
#include <concepts>
#include <type_traits>

#include "tfhepp2/runtime/operands.hpp"

namespace tfhepp2::detail {

template <class A>
concept SecretInteger = ClearInteger<ValueOf<A>>;

template <class A>
concept SecretFixed = is_fixed<ValueOf<A>>;
template <class A>
concept SecretFloating = std::floating_point<ValueOf<A>>;
template <class A>
concept SecretNumber = SecretInteger<A> || Quantity<ValueOf<A>>;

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

template <class A>
concept ForwardedSecret = IsSecret<std::remove_cvref_t<A>>;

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

/// The type of twice the width.
template <class T>
struct Doubled {
  static_assert(integer_shape<T>.bits <= 1024, "a widening product has at most 2,048 bits");
  using Type = FixedInt<2 * integer_shape<T>.bits, integer_shape<T>.is_signed>;
};
template <NativeInteger T>
  requires(sizeof(T) <= 8)
struct Doubled<T> {
  using Signed = SignedOf<std::array<T, 2>>;
  // Without extensions `std::make_unsigned` refuses 128 bits, even in the branch that is not taken.
  using Unsigned = std::conditional_t<sizeof(T) == 8, Uint128,
                                      std::make_unsigned_t<std::conditional_t<sizeof(T) == 8, int, Signed>>>;
  using Type = std::conditional_t<integer_shape<T>.is_signed, Signed, Unsigned>;
};

}  // namespace tfhepp2::detail
