#pragma once

// Overloads for the ordinary mistakes, so that each gets one message in place of a list of every candidate. They are as
// general as can be, so that a program's own overload for such operands is the better match.

#include <concepts>
#include <iosfwd>
#include <type_traits>

#include "tfhepp2/scheme/ciphertext.hpp"

namespace tfhepp2 {

template <class T, class P>
class Encrypted;
template <class T>
class Symbol;

namespace detail {

/// What an operand is. `Bound` is the type that it should have had, and `Flag` what comparing that gives.
template <class A>
struct OperandKind {
  static constexpr bool unbound = false;
  static constexpr bool computable = false;
};
template <class T>
struct OperandKind<Symbol<T>> {
  static constexpr bool unbound = false;
  static constexpr bool computable = true;
  using Bound = Symbol<T>;
  using Flag = Symbol<bool>;
};
template <class T, class P>
struct OperandKind<Encrypted<T, P>> : OperandKind<Symbol<T>> {
  using Bound = Encrypted<T, P>;
  using Flag = Encrypted<bool, P>;
};
template <class T, class P>
struct OperandKind<Ciphertext<T, P>> : OperandKind<Encrypted<T, P>> {
  static constexpr bool unbound = true;
  static constexpr bool computable = false;
};
template <class T, class P>
struct OperandKind<SeededCiphertext<T, P>> : OperandKind<Ciphertext<T, P>> {};

template <class A>
concept Unbound = OperandKind<A>::unbound;
template <class A>
concept AnyCiphertext = Unbound<A> || OperandKind<A>::computable;
template <class A>
concept AnyOperand = AnyCiphertext<A> || std::floating_point<A> || (numeral_shape<A>.bits > 0);

/// Operands of which one was never bound, or is a floating-point number beside an encrypted value.
template <class... Operands>
concept Mistaken = (AnyOperand<Operands> && ...) && (AnyCiphertext<Operands> || ...) &&
                   ((Unbound<Operands> || std::floating_point<Operands>) || ...);

template <class A, class B>
concept TwoFlags = std::same_as<A, B> && std::same_as<A, typename OperandKind<A>::Flag>;

template <class A, class B>
using FirstCiphertext = OperandKind<std::conditional_t<AnyCiphertext<A>, A, B>>;

/// The message. It stands for the `Result` that was meant, so that no further errors follow.
template <class Result, class... Operands>
auto refuse_operands() {
  if constexpr ((Unbound<Operands> || ...)) {
    static_assert(always_false<Result>, "a Ciphertext is plain data: compute on evaluator.bind(ciphertext)");
  } else if constexpr ((std::floating_point<Operands> || ...)) {
    static_assert(always_false<Result>,
                  "encrypted values do not mix with floating-point numbers: use integers, as in x / 2 or x * 3 / 4");
  } else {
    static_assert(always_false<Result>, "arithmetic on two encrypted bools needs a width: convert one with cast<T>()");
  }
  return static_cast<Result (*)()>(nullptr);
}

/// Its name is the message. A test framework asks whether a type can be printed, and must get no for an answer, which a
/// `static_assert` cannot give.
struct CannotPrintAnEncryptedValueDecryptItOrSaveIt {
  // NOLINTNEXTLINE(*-explicit-*)
  template <AnyCiphertext A>
  CannotPrintAnEncryptedValueDecryptItOrSaveIt(const A&) = delete;  // decrypt it, or save it
};

}  // namespace detail

/// @cond

std::ostream& operator<<(std::ostream& out, detail::CannotPrintAnEncryptedValueDecryptItOrSaveIt value);

// The result of a comparison would otherwise convert to a bool as well.
template <class P>
std::ostream& operator<<(std::ostream& out, const Encrypted<bool, P>&& /*value*/) {
  static_assert(detail::always_false<P>, "an encrypted value cannot be printed: decrypt it, or save it");
  return out;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TFHEPP2_REFUSE(name, Result, ...)                                                     \
  template <class A, class B>                                                                 \
    requires(__VA_ARGS__)                                                                     \
  auto name(const A& /*a*/, const B& /*b*/) {                                                 \
    return detail::refuse_operands<typename detail::FirstCiphertext<A, B>::Result, A, B>()(); \
  }
#define TFHEPP2_REFUSE_BOTH(op, ...)              \
  TFHEPP2_REFUSE(operator op, Bound, __VA_ARGS__) \
  TFHEPP2_REFUSE(operator op##=, Bound, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

TFHEPP2_REFUSE_BOTH(+, detail::Mistaken<A, B> || detail::TwoFlags<A, B>)
TFHEPP2_REFUSE_BOTH(-, detail::Mistaken<A, B> || detail::TwoFlags<A, B>)
TFHEPP2_REFUSE_BOTH(*, detail::Mistaken<A, B> || detail::TwoFlags<A, B>)
TFHEPP2_REFUSE_BOTH(/, detail::Mistaken<A, B>)
TFHEPP2_REFUSE_BOTH(%, detail::Mistaken<A, B>)
TFHEPP2_REFUSE_BOTH(&, detail::Mistaken<A, B>)
TFHEPP2_REFUSE_BOTH(|, detail::Mistaken<A, B>)
TFHEPP2_REFUSE_BOTH(^, detail::Mistaken<A, B>)
TFHEPP2_REFUSE_BOTH(<<, detail::Mistaken<A, B>)
TFHEPP2_REFUSE_BOTH(>>, detail::Mistaken<A, B>)
TFHEPP2_REFUSE(operator<, Flag, detail::Mistaken<A, B>)
TFHEPP2_REFUSE(operator<=, Flag, detail::Mistaken<A, B>)
TFHEPP2_REFUSE(operator>, Flag, detail::Mistaken<A, B>)
TFHEPP2_REFUSE(operator>=, Flag, detail::Mistaken<A, B>)
TFHEPP2_REFUSE(operator&&, Flag, detail::Mistaken<A, B>)
TFHEPP2_REFUSE(operator||, Flag, detail::Mistaken<A, B>)
// Two ciphertexts compare as data.
TFHEPP2_REFUSE(operator==, Flag, detail::Mistaken<A, B> && !(detail::Unbound<A> && detail::Unbound<B>))
TFHEPP2_REFUSE(operator!=, Flag, detail::Mistaken<A, B> && !(detail::Unbound<A> && detail::Unbound<B>))
TFHEPP2_REFUSE(min, Bound, detail::Mistaken<A, B>)
TFHEPP2_REFUSE(max, Bound, detail::Mistaken<A, B>)

#undef TFHEPP2_REFUSE_BOTH
#undef TFHEPP2_REFUSE

template <class C, class A, class B>
  requires detail::Mistaken<C, A, B>
auto select(const C& /*condition*/, const A& /*if_true*/, const B& /*if_false*/) {
  using Value = std::conditional_t<detail::AnyCiphertext<A>, A, std::conditional_t<detail::AnyCiphertext<B>, B, C>>;
  return detail::refuse_operands<typename detail::OperandKind<Value>::Bound, C, A, B>()();
}

template <detail::Unbound A, class Function>
auto lookup(const A& /*in*/, const Function& /*function*/) {
  return detail::refuse_operands<typename detail::OperandKind<A>::Bound, A>()();
}

/// @endcond

}  // namespace tfhepp2
