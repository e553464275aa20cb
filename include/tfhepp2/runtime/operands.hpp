#pragma once

// From the arguments of an operation's template to `record`, and back. Each is an `Encrypted`, a `Symbol` or clear.

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfhepp2/params/sets/integers.hpp"
#include "tfhepp2/runtime/encrypted.hpp"
#include "tfhepp2/scheme/linear.hpp"

namespace tfhepp2::detail {

/// `Value` is the clear type of a secret argument, and `Set` the parameters of an encrypted one.
template <class A>
struct Argument {
  using Value = void;
  using Set = void;
};
template <class T>
struct Argument<Symbol<T>> {
  using Value = T;
  using Set = void;
};
template <class T, class P>
  requires(!Record<T> && !AnyLinear<T>)
struct Argument<Encrypted<T, P>> {
  using Value = T;
  using Set = P;
};

template <class A>
using ValueOf = typename Argument<A>::Value;
template <class A>
concept IsSecret = !std::is_void_v<ValueOf<A>>;
template <class A>
concept SecretFlag = std::same_as<ValueOf<A>, bool>;
template <class A>
concept IsEncrypted = !std::is_void_v<typename Argument<A>::Set>;

/// The `Encrypted` that a program's own class derives from, or else the type itself.
template <class A>
struct BaseOf {
  template <class T, class P>
  static std::type_identity<Encrypted<T, P>> find(const Encrypted<T, P>*);
  static std::type_identity<A> find(...);
  using Type = typename decltype(find(static_cast<A*>(nullptr)))::type;
};
template <class A>
using Base = typename BaseOf<A>::Type;

template <class... Types>
struct FirstNotVoid {
  using Type = void;
};
template <class First, class... Rest>
struct FirstNotVoid<First, Rest...> {
  using Type = std::conditional_t<std::is_void_v<First>, typename FirstNotVoid<Rest...>::Type, First>;
};

template <class... Operands>
using SetOf = typename FirstNotVoid<typename Argument<Operands>::Set...>::Type;

template <class... Operands>
concept OneSet =
    ((!IsEncrypted<Operands> || std::same_as<typename Argument<Operands>::Set, SetOf<Operands...>>) && ...);

/// The result of an operation on these operands: a `Symbol` if any of them is one, and otherwise an `Encrypted`.
template <class T, class... Operands>
auto result_like(Handle handle) {
  static_assert(OneSet<Operands...>, "the operands belong to different parameter sets");
  if constexpr (((IsSecret<Operands> && !IsEncrypted<Operands>) || ...)) {
    return Access::construct<Symbol<T>>(std::move(handle));
  } else {
    return Access::construct<Encrypted<T, SetOf<Operands...>>>(std::move(handle));
  }
}

/// A secret value of any structure with empty leaves. A `Symbol` has no default constructor.
template <class A>
A blank() {
  if constexpr (std::is_default_constructible_v<A>) {
    return {};
  } else if constexpr (IsSecret<A>) {
    return Access::construct<A>(Handle{});
  } else {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return A{blank<std::tuple_element_t<I, A>>()...};
    }(std::make_index_sequence<std::tuple_size_v<A>>{});
  }
}

/// A value in its `SecretForm`, whose leaves are `make(type, first)`, for the number of each one's first block.
template <class T, class P>
SecretForm<T, P> from_leaves(FunctionRef<Handle(const ValueType&, std::size_t)> make) {
  auto result = blank<SecretForm<T, P>>();
  std::size_t first = 0;
  for_each_leaf(result, [&]<class Leaf>(Leaf& leaf) {
    Access::handle(leaf) = make(value_type<ValueOf<Leaf>>, first);
    first += blocks_of<ValueOf<Leaf>>;
  });
  return result;
}

/// A clear leaf, struct, pair, tuple or array as constants.
template <class P, class T>
SecretForm<T, P> constant_form(const SharedRuntime& runtime, const T& value) {
  return from_leaves<T, P>([&](const ValueType& type, std::size_t first) {
    return make_settled(runtime, type.word(),
                        [&](std::size_t i) { return Block{{}, static_cast<int>(message_of(value, first + i)), 0}; });
  });
}

/// The runtime of the constants that belong to no key, such as the count of an empty range. An operation on them and on
/// other values is those values'. On them alone it is simulated, and gives constants again.
template <class P>
const SharedRuntime& keyless_runtime() {
  using Set = typename FirstNotVoid<P, params::Integers>::Type;
  static const SharedRuntime& runtime = make_keyless(model_of<Set>({}), set_identity<Set>());
  return runtime;
}

/// The runtime of the first secret operand. Throws `EmptyError` if that is empty.
template <class First, class... Rest>
const SharedRuntime& first_runtime(const First& first, const Rest&... rest) {
  if constexpr (IsSecret<Base<First>>) {
    return runtime_of({&Access::handle(first), 1});
  } else {
    return first_runtime(rest...);
  }
}

/// The handle of an operand. One that is clear becomes a constant T.
template <class T, class A>
Handle handle_as(const A& operand, const SharedRuntime& runtime = {}) {
  if constexpr (IsSecret<Base<A>>) {
    return Access::handle(operand);
  } else {
    Symbol<T> constant = constant_form<void>(runtime, static_cast<T>(operand));
    return std::move(Access::handle(constant));
  }
}

/// The handle of a clear number with its exact value: in the shape `beside` if it fits, and otherwise in its own.
inline Handle exact_operand(const WideInteger& value, IntegerShape beside) {
  return clear_operand(value, WordType::of(beside.bits > 0 && value.wrapped(beside) == value ? beside : value.shape()));
}

template <class A>
Handle number_of(const A& operand, [[maybe_unused]] IntegerShape beside = {}) {
  if constexpr (IsSecret<Base<A>>) {
    return Access::handle(operand);
  } else if constexpr (std::is_same_v<A, bool> || is_small<A>) {
    return clear_operand(WideInteger::of(static_cast<unsigned>(operand)), WordType::of(numeral_shape<A>));
  } else {
    return exact_operand(exact(operand), beside);
  }
}

/// Records an operation with one result, of the type T, beside which its clear operands stand.
template <class T, class... Operands>
auto apply(const Definition& definition, const Attributes& attributes, const Operands&... operands) {
  const std::array in{number_of(operands, numeral_shape<T>)...};
  return result_like<T, Base<Operands>...>(record(definition, in, word_type<T>, attributes));
}

/// Records one with two results, which are like these operands.
template <class T, class U, class... Operands>
auto record_pair(const Definition& definition, std::span<const Handle> in, const Attributes& attributes = {}) {
  Handles out = record(definition, in, std::array{word_type<T>, word_type<U>}, attributes);
  return std::pair{result_like<T, Operands...>(std::move(out[0])), result_like<U, Operands...>(std::move(out[1]))};
}

/// Says that an operand which was given as an rvalue is likely to die unread.
template <class A>
void spare_temporary([[maybe_unused]] const std::remove_reference_t<A>& operand) {
  if constexpr (IsSecret<A>) spare(Access::handle(operand));  // and so it is neither a reference nor a constant
}

}  // namespace tfhepp2::detail
