#pragma once

// Boolean gates on any parameter set. A bit is a block of value 0 or 1. A gate scales its inputs so that they lie a
// quarter turn apart, adds them to a constant, and bootstraps the sign of the sum.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/scheme/encrypted.hpp"

namespace tfhepp2 {

/// The gates of two inputs.
enum class Gate : std::uint8_t { and_, nand, or_, nor, xor_, xnor };

namespace detail {

/// The output is 1 where `eighths / 8 + sum of quarters[i] * input[i] / 4` lies in (0, 1/2).
struct Threshold {
  std::int64_t eighths;
  std::array<std::int64_t, 3> quarters;
};

/// In the order of `Gate`.
inline constexpr std::array<Threshold, 6> gate_thresholds{
    {{-3, {1, 1}}, {3, {-1, -1}}, {-1, {1, 1}}, {1, {-1, -1}}, {-2, {2, 2}}, {2, {-2, -2}}}};

template <class P>
struct GateBatch {
  using Bit = Encrypted<bool, P>;
  using Bits = std::span<const Bit>;

  static void gate(const SharedEngine<P>& engine, std::span<Bit> out, std::span<const Gate> gates, Bits a, Bits b) {
    const auto gate_of = per_item("the gates of a batch", gates, out.size());
    for (const Gate gate : gates) require_index("gate number", static_cast<std::size_t>(gate), gate_thresholds.size());
    run<1>(engine, out, std::array{a, b}, [&](std::size_t item, std::size_t /*term*/) {
      return gate_thresholds[static_cast<std::size_t>(gate_of(item))];
    });
  }

  static void majority(const SharedEngine<P>& engine, std::span<Bit> out, Bits a, Bits b, Bits c) {
    run<1>(engine, out, std::array{a, b, c}, [](std::size_t, std::size_t) { return Threshold{-3, {1, 1, 1}}; });
  }

  /// (c and a) + (not c and b): at most one term is 1, so the sum needs no third bootstrap.
  static void mux(const SharedEngine<P>& engine, std::span<Bit> out, Bits c, Bits a, Bits b) {
    run<2>(engine, out, std::array{c, a, b}, [](std::size_t /*item*/, std::size_t term) {
      return term == 0 ? Threshold{-3, {1, 1, 0}} : Threshold{-1, {-1, 0, 1}};
    });
  }

  static void negate(const SharedEngine<P>& engine, std::span<Bit> out, Bits in) {
    require_operand("negate", engine, out, in);
    for (std::size_t i = 0; i < out.size(); ++i) {
      const Block<P>& block = Access::block(in[i]);
      Access::assign(out[i], engine, block.sample, 1, block.norm);
      (Access::mutable_block(out[i]).sample *= -1).add_to_phase(BlockEngine<P>::fraction(1, table_bits<P> + 1));
    }
  }

 private:
  template <std::size_t Terms, std::size_t Inputs, class Thresholds>
  static void run(const SharedEngine<P>& engine, std::span<Bit> out, const std::array<Bits, Inputs>& inputs,
                  const Thresholds& threshold_of) {
    for (const Bits in : inputs) require_operand("a batch of gates", engine, out, in);
    const auto prepare = [&](auto& sum, std::size_t item, std::size_t term) {
      const Threshold threshold = threshold_of(item, term);
      sum.set_zero();
      sum.add_to_phase(BlockEngine<P>::fraction(threshold.eighths, 3));
      for (std::size_t i = 0; i < Inputs; ++i) {
        sum.add_scaled(Access::block(inputs[i][item]).sample, threshold.quarters[i] * (1 << (table_bits<P> - 1)));
      }
    };
    engine->template threshold<Terms>(out.size(), prepare, [&](std::size_t item, auto terms) {
      if constexpr (Terms == 2) terms[0] += terms[1];
      Access::assign(out[item], engine, terms[0], 1, Terms == 2 ? ValueTraits<bool, P>::norm : 1);
    });
  }
};

template <class P>
Encrypted<bool, P> apply_gate(Gate gate, const Encrypted<bool, P>& a, const Encrypted<bool, P>& b) {
  Encrypted<bool, P> out;
  GateBatch<P>::gate(Access::engine(a), {&out, 1}, {&gate, 1}, {&a, 1}, {&b, 1});
  return out;
}

}  // namespace detail

/// Takes no bootstrap.
template <class P>
Encrypted<bool, P> operator!(const Encrypted<bool, P>& a) {
  Encrypted<bool, P> out;
  detail::GateBatch<P>::negate(detail::Access::engine(a), {&out, 1}, {&a, 1});
  return out;
}

template <class P>
Encrypted<bool, P> operator~(const Encrypted<bool, P>& a) {
  return !a;
}

namespace detail {

/// With a clear operand, a gate is a constant, a copy or a negation.
template <class P>
Encrypted<bool, P> apply_gate(Gate gate, const Encrypted<bool, P>& a, bool b) {
  const Threshold& threshold = gate_thresholds[static_cast<std::size_t>(gate)];
  const auto output = [&](int bit) {
    return (threshold.eighths + 2 * threshold.quarters[0] * (bit + (b ? 1 : 0)) + 8) % 8 < 4;
  };
  if (output(0) == output(1)) return make_constant(Access::engine(a), output(0));
  Access::engine(a);
  return output(1) ? a : !a;
}

template <class P>
Encrypted<bool, P> apply_gate(Gate gate, bool a, const Encrypted<bool, P>& b) {
  return apply_gate(gate, b, a);
}

template <class T>
inline constexpr bool is_encrypted_bit = false;
template <class P>
inline constexpr bool is_encrypted_bit<Encrypted<bool, P>> = true;

/// Two encrypted bits of one set, or an encrypted and a clear one.
template <class A, class B>
concept GateOperands = (is_encrypted_bit<A> && (std::same_as<A, B> || std::same_as<B, bool>)) ||
                       (is_encrypted_bit<B> && std::same_as<A, bool>);

}  // namespace detail

// Each takes one bootstrap, or none if an operand is clear. && and || evaluate both sides.
#define TFHEPP2_GATE(name, gate)                 \
  template <class A, class B>                    \
    requires detail::GateOperands<A, B>          \
  auto name(const A& a, const B& b) {            \
    return detail::apply_gate(Gate::gate, a, b); \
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

template <class P, class B>
  requires detail::GateOperands<Encrypted<bool, P>, B>
Encrypted<bool, P>& operator&=(Encrypted<bool, P>& a, const B& b) {
  return a = a & b;
}

template <class P, class B>
  requires detail::GateOperands<Encrypted<bool, P>, B>
Encrypted<bool, P>& operator|=(Encrypted<bool, P>& a, const B& b) {
  return a = a | b;
}

template <class P, class B>
  requires detail::GateOperands<Encrypted<bool, P>, B>
Encrypted<bool, P>& operator^=(Encrypted<bool, P>& a, const B& b) {
  return a = a ^ b;
}

/// Whether at least two of the three are true. Takes one bootstrap.
template <class P>
Encrypted<bool, P> majority(const Encrypted<bool, P>& a, const Encrypted<bool, P>& b, const Encrypted<bool, P>& c) {
  Encrypted<bool, P> out;
  detail::GateBatch<P>::majority(detail::Access::engine(a), {&out, 1}, {&a, 1}, {&b, 1}, {&c, 1});
  return out;
}

/// The MUX gate: `condition ? if_true : if_false`. Takes two bootstraps, as one batch.
template <class P>
Encrypted<bool, P> select(const Encrypted<bool, P>& condition, const Encrypted<bool, P>& if_true,
                          const Encrypted<bool, P>& if_false) {
  Encrypted<bool, P> out;
  detail::GateBatch<P>::mux(detail::Access::engine(condition), {&out, 1}, {&condition, 1}, {&if_true, 1},
                            {&if_false, 1});
  return out;
}

}  // namespace tfhepp2
