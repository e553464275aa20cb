#pragma once

// Boolean gates on any parameter set. An operand is an `Encrypted<bool, P>`, a `Symbol<bool>` or a clear `bool`.

#include <array>
#include <concepts>
#include <cstddef>
#include <span>

#include "tfhepp2/lower/gates.hpp"
#include "tfhepp2/runtime/operands.hpp"

namespace tfhepp2 {
namespace detail {

/// The gates of an `Evaluator`.
template <class P>
struct GateBatch {
  using Bit = Encrypted<bool, P>;
  using Bits = std::span<const Bit>;

  static void gate(const SharedRuntime& runtime, std::span<Bit> out, std::span<const Gate> gates, Bits a, Bits b) {
    const auto gate_of = per_item("the gates of a batch", gates, out.size());
    constexpr std::size_t gate_count = static_cast<std::size_t>(Gate::xnor) + 1;
    for (const Gate gate : gates) require_index("gate number", static_cast<std::size_t>(gate), gate_count);
    run(runtime, out, std::array{a, b}, [&](std::size_t item) { return static_cast<AnyGate>(gate_of(item)); });
  }

  static void majority(const SharedRuntime& runtime, std::span<Bit> out, Bits a, Bits b, Bits c) {
    run(runtime, out, std::array{a, b, c}, [](std::size_t) { return AnyGate::majority; });
  }

  static void mux(const SharedRuntime& runtime, std::span<Bit> out, Bits c, Bits a, Bits b) {
    run(runtime, out, std::array{c, a, b}, [](std::size_t) { return AnyGate::mux; });
  }

  static void negate(const SharedRuntime& runtime, std::span<Bit> out, Bits in) {
    run(runtime, out, std::array{in}, [](std::size_t) { return AnyGate::negate; });
  }

 private:
  static void run(const SharedRuntime& runtime, std::span<Bit> out, std::span<const Bits> inputs,
                  FunctionRef<AnyGate(std::size_t)> gate) {
    for (const Bits in : inputs) require_matching("a batch of gates", out, in);
    const std::size_t arity = inputs.size();
    record_batch(
        runtime, op::gate, flag_type, out.size(), arity,
        [&](std::size_t i) -> const Handle& { return Access::handle(inputs[i % arity][i / arity]); },
        [&](std::size_t i) -> Handle& { return Access::handle(out[i]); },
        [&](std::size_t i) { return Attributes{static_cast<int>(gate(i))}; });
  }
};

/// Bits of one set, of which at least one is secret.
template <class... Operands>
concept GateOperands = ((SecretFlag<Operands> || std::same_as<Operands, bool>) && ...) &&
                       (SecretFlag<Operands> || ...) && OneSet<Operands...>;

template <class... Operands>
auto apply_gate(AnyGate gate, const Operands&... operands) {
  const std::array in{handle_as<bool>(operands)...};
  return result_like<bool, Base<Operands>...>(record(op::gate, in, flag_type, {static_cast<int>(gate)}));
}

}  // namespace detail

/// Takes no bootstrap.
template <class A>
  requires detail::SecretFlag<detail::Base<A>>
auto operator!(const A& a) {
  return detail::apply_gate(detail::AnyGate::negate, a);
}

template <class A>
  requires detail::SecretFlag<detail::Base<A>>
auto operator~(const A& a) {
  return !a;
}

// Each takes one bootstrap, or none if an operand is clear. && and || evaluate both sides.
#define TFHEPP2_GATE(name, gate)                            \
  template <class A, class B>                               \
    requires detail::GateOperands<A, B>                     \
  auto name(const A& a, const B& b) {                       \
    return detail::apply_gate(detail::AnyGate::gate, a, b); \
  }
TFHEPP2_GATE(operator&, and_)
TFHEPP2_GATE(operator&&, and_)
TFHEPP2_GATE(operator|, or_)
TFHEPP2_GATE(operator||, or_)
TFHEPP2_GATE(operator^, xor_)
TFHEPP2_GATE(operator!=, xor_)
TFHEPP2_GATE(operator==, xnor)
TFHEPP2_GATE(nand, nand)
TFHEPP2_GATE(nor, nor)
TFHEPP2_GATE(xnor, xnor)
#undef TFHEPP2_GATE

#define TFHEPP2_COMPOUND(assignment, op)                                                     \
  template <class A, class B>                                                                \
    requires detail::SecretFlag<detail::Base<A>> && detail::GateOperands<detail::Base<A>, B> \
  detail::Base<A>& operator assignment(A & a, const B & b) {                                 \
    detail::Base<A>& own = a;                                                                \
    return own = own op b;                                                                   \
  }
TFHEPP2_COMPOUND(&=, &)
TFHEPP2_COMPOUND(|=, |)
TFHEPP2_COMPOUND(^=, ^)
#undef TFHEPP2_COMPOUND

/// Whether at least two of the three are true. Takes one bootstrap.
template <class A, class B, class C>
  requires detail::GateOperands<detail::Base<A>, detail::Base<B>, detail::Base<C>>
auto majority(const A& a, const B& b, const C& c) {
  return detail::apply_gate(detail::AnyGate::majority, a, b, c);
}

/// The MUX gate: `condition ? if_true : if_false`. Takes two bootstraps, as one batch, or one beside a clear value.
template <class C, class A, class B>
  requires detail::SecretFlag<detail::Base<C>> &&
           detail::GateOperands<detail::Base<C>, detail::Base<A>, detail::Base<B>>
auto select(const C& condition, const A& if_true, const B& if_false) {
  return detail::apply_gate(detail::AnyGate::mux, condition, if_true, if_false);
}

}  // namespace tfhepp2
