#pragma once

// Whole expressions as one circuit, on one set of operands or element by element.

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/integer/program.hpp"

namespace tfhepp2 {

namespace detail {

/// The circuit that one call of a traced function writes. The call owns it, so a `Symbol` can tell when that has ended.
using Trace = std::shared_ptr<Circuit*>;

}  // namespace detail

/// What the function of `evaluate` or `elementwise` gets in place of an `Encrypted<T, P>`. It has the same operators,
/// which write a circuit down instead of running it. Using it after that call, or after a move, throws `EmptyError`.
template <class T>
class Symbol : public detail::isolated::NoBranching<T> {
 private:
  friend detail::Access;

  Symbol(const detail::Trace& trace, detail::Numeral numeral) : trace_(trace), numeral_(std::move(numeral)) {}

  detail::Owned<std::weak_ptr<detail::Circuit*>> trace_;
  detail::Owned<detail::Numeral> numeral_;
};

namespace detail {

/// What an argument is: `Value` is the clear type of a secret one, and `Set` the parameters of an encrypted one.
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
struct Argument<Encrypted<T, P>> {
  using Value = T;
  using Set = P;
};

template <class A>
concept IsSecret = !std::is_void_v<typename Argument<A>::Value>;
template <class A>
concept IsEncrypted = !std::is_void_v<typename Argument<A>::Set>;
template <class A>
concept EncryptedRange =
    std::ranges::random_access_range<A> && std::ranges::sized_range<A> && IsEncrypted<std::ranges::range_value_t<A>>;

template <class A>
struct ElementOf : Argument<A> {};
template <EncryptedRange A>
struct ElementOf<A> : Argument<std::ranges::range_value_t<A>> {};

/// The trace of a symbol, which must still be running, and be `expected` if that is set.
template <class T>
Trace trace_of(const Symbol<T>& symbol, const Trace& expected = nullptr) {
  Trace trace = Access::trace(symbol).lock();
  if (!trace || (expected && trace != expected))
    throw EmptyError("a Symbol was used outside the call that received it");
  return trace;
}

template <class... Types>
struct FirstNotVoid {
  using Type = void;
};
template <class First, class... Rest>
struct FirstNotVoid<First, Rest...> {
  using Type = std::conditional_t<std::is_void_v<First>, typename FirstNotVoid<Rest...>::Type, First>;
};

/// How the result of a function, a `Symbol` or a pair or tuple of them, becomes the same of `Encrypted` values.
template <class R, class P>
struct Traced {
  static_assert(always_false<R>,
                "the function must return what it computed from its arguments, or a pair or tuple of that");
};

template <class T, class P>
struct Traced<Symbol<T>, P> {
  using Result = Encrypted<T, P>;
  static void write(const Trace& trace, const Symbol<T>& symbol) {
    Program<P>::template write<T>(**trace_of(symbol, trace), Access::numeral(symbol));
  }
  static Result take(Program<P>& program, std::size_t copy) { return program.template take<T>(copy); }
};

template <template <class...> class Tuple, class... T, class P>
struct Traced<Tuple<Symbol<T>...>, P> {
  using Result = Tuple<Encrypted<T, P>...>;
  static void write(const Trace& trace, const Tuple<Symbol<T>...>& symbols) {
    std::apply([&](const Symbol<T>&... each) { (Traced<Symbol<T>, P>::write(trace, each), ...); }, symbols);
  }
  static Result take(Program<P>& program, std::size_t copy) { return {program.template take<T>(copy)...}; }
};

template <class A>
using TracedArgument =
    std::conditional_t<std::is_void_v<typename ElementOf<A>::Set>, A, Symbol<typename ElementOf<A>::Value>>;

/// A program keeps references to its operands.
template <class R>
inline constexpr bool holds_elements = [] {
  static_assert(std::is_lvalue_reference_v<std::ranges::range_reference_t<const R>>,
                "the range must hold its elements: put those of a lazy view into a vector first");
  return true;
}();

/// Adds an argument to a program, and gives the function that makes its `TracedArgument` in a circuit.
template <class P, class A>
auto enter(Program<P>& program, const A& argument) {
  using T = typename ElementOf<A>::Value;
  if constexpr (std::is_void_v<typename ElementOf<A>::Set>) {
    return [kept = &argument](const Trace& /*trace*/) -> const A& { return *kept; };
  } else {
    static_assert(std::is_same_v<typename ElementOf<A>::Set, P>, "the operands belong to different parameter sets");
    const std::size_t number =
        program.template add<T>([kept = &argument]([[maybe_unused]] std::size_t copy) -> const Encrypted<T, P>& {
          if constexpr (EncryptedRange<A>) {
            static_assert(holds_elements<A>);
            return std::ranges::begin(*kept)[static_cast<std::ptrdiff_t>(copy)];
          } else {
            return *kept;
          }
        });
    return [&program, number](const Trace& trace) {
      return Access::construct<Symbol<T>>(trace, program.read(**trace, number));
    };
  }
}

template <class Function, class... Arguments>
auto run_copies(std::size_t copies, const Function& function, const Arguments&... arguments) {
  using P = typename FirstNotVoid<typename ElementOf<Arguments>::Set...>::Type;
  static_assert(!std::is_void_v<P>, "at least one operand must be encrypted");
  using Outputs = Traced<std::remove_cvref_t<std::invoke_result_t<const Function&, TracedArgument<Arguments>...>>, P>;
  std::vector<typename Outputs::Result> results;
  if (copies == 0) return results;
  Program<P> program(copies);
  const std::tuple makers{enter(program, arguments)...};
  program.run([&](Circuit& circuit) {
    const auto trace = std::make_shared<Circuit*>(&circuit);
    std::apply([&](const auto&... make) { Outputs::write(trace, std::invoke(function, make(trace)...)); }, makers);
  });
  results.reserve(copies);
  for (std::size_t copy = 0; copy < copies; ++copy) results.push_back(Outputs::take(program, copy));
  return results;
}

}  // namespace detail

/// `function(arguments...)` as one circuit, so that its independent operations share their batches. Each `Encrypted`
/// arrives as a `Symbol`, and anything else as it is. The function is called several times, to compare circuits, and
/// must do the same each time. It returns a `Symbol`, or a pair or tuple of them.
template <class Function, class... Arguments>
auto evaluate(const Function& function, const Arguments&... arguments) {
  static_assert(!(detail::EncryptedRange<Arguments> || ...), "evaluate takes single values; ranges go to elementwise");
  return std::move(detail::run_copies(1, function, arguments...)[0]);
}

/// The same for each element of ranges of `Encrypted`, with the bootstraps of all elements in common batches. Other
/// arguments go to every element. Returns a vector. Throws `SizeError` if the ranges differ in length.
template <class Function, class... Arguments>
auto elementwise(const Function& function, const Arguments&... arguments) {
  static_assert((detail::EncryptedRange<Arguments> || ...), "elementwise needs a range of Encrypted values");
  std::optional<std::size_t> count;
  const auto measure = [&]<class A>(const A& argument) {
    if constexpr (detail::EncryptedRange<A>) {
      detail::require_size("elementwise", detail::length_of(argument), count.value_or(detail::length_of(argument)));
      count = detail::length_of(argument);
    }
  };
  (measure(arguments), ...);
  return detail::run_copies(count.value_or(0), function, arguments...);
}

}  // namespace tfhepp2
