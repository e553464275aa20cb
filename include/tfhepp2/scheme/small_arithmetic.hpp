#pragma once

// Addition and subtraction of `Small` values, modulo 2^Bits. They take no bootstrap until the noise of a sum would pass
// the set's `max_norm`; then the noisier operand is refreshed first.

#include <algorithm>
#include <concepts>
#include <cstdint>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/scheme/encrypted.hpp"
#include "tfhepp2/scheme/lookup.hpp"

namespace tfhepp2 {
namespace detail {

template <unsigned Bits, class P>
Encrypted<Small<Bits>, P> add_small(Encrypted<Small<Bits>, P> a, Encrypted<Small<Bits>, P> b, bool subtract) {
  constexpr double max_norm = set_shape<P>.encoding.max_norm;
  static_assert(max_norm >= 3, "adding Small values needs an encoding whose max_norm is at least 3");
  require_same_key(a.key_id(), b.key_id());
  const DefaultFloatingPoint environment;
  // a - b is a + (K - b), for a multiple K of 2^Bits that b cannot exceed.
  const auto added = [&] {
    return subtract ? round_up(Access::block(b).largest, 1U << Bits) : Access::block(b).largest;
  };
  const auto overflows = [&] { return (Access::block(a).largest + added()) >> table_bits<P> != 0; };
  // Clearing the padding bit of a sum that overflows adds one bootstrap's noise before the next table sees it.
  while (Access::block(a).norm + Access::block(b).norm + (overflows() ? 1 : 0) > max_norm) {
    auto& noisier = Access::block(a).norm >= Access::block(b).norm ? a : b;
    noisier = lookup(noisier, [](Small<Bits> value) { return value; });
  }
  Block<P>& sum = Access::mutable_block(a);
  sum.sample.add_scaled(Access::block(b).sample, subtract ? -1 : 1);
  if (subtract)
    sum.sample.add_to_phase(BlockEngine<P>::fraction(static_cast<std::int64_t>(added()), table_bits<P> + 1));
  sum.largest = std::min<std::uint64_t>(sum.largest + added(), (2U << table_bits<P>)-1);
  sum.norm += Access::block(b).norm;
  return a;
}

/// What may stand beside an `Encrypted<Small<Bits>, P>`: another, a clear `Small<Bits>`, or an integer that fits.
template <class T, unsigned Bits, class P>
concept SmallOperand = std::same_as<T, Encrypted<Small<Bits>, P>> || std::same_as<T, Small<Bits>> || std::integral<T>;

/// An operand, clear or not, as a value of the other's type.
template <class T, class P, class Operand>
Encrypted<T, P> beside(const Encrypted<T, P>& other, const Operand& operand) {
  if constexpr (std::same_as<Operand, Encrypted<T, P>>) {
    return operand;
  } else {
    return make_constant(Access::engine(other), static_cast<T>(operand));
  }
}

}  // namespace detail

/// A clear integer operand that does not fit in `Bits` bits throws `RangeError`.
template <unsigned Bits, class P, detail::SmallOperand<Bits, P> B>
Encrypted<Small<Bits>, P> operator+(const Encrypted<Small<Bits>, P>& a, const B& b) {
  return detail::add_small(a, detail::beside(a, b), false);
}

template <unsigned Bits, class P, detail::SmallOperand<Bits, P> B>
Encrypted<Small<Bits>, P> operator-(const Encrypted<Small<Bits>, P>& a, const B& b) {
  return detail::add_small(a, detail::beside(a, b), true);
}

template <unsigned Bits, class P, class A>
  requires std::same_as<A, Small<Bits>> || std::integral<A>
Encrypted<Small<Bits>, P> operator+(const A& a, const Encrypted<Small<Bits>, P>& b) {
  return b + a;
}

template <unsigned Bits, class P, class A>
  requires std::same_as<A, Small<Bits>> || std::integral<A>
Encrypted<Small<Bits>, P> operator-(const A& a, const Encrypted<Small<Bits>, P>& b) {
  return detail::beside(b, a) - b;
}

template <unsigned Bits, class P, detail::SmallOperand<Bits, P> B>
Encrypted<Small<Bits>, P>& operator+=(Encrypted<Small<Bits>, P>& a, const B& b) {
  return a = a + b;
}

template <unsigned Bits, class P, detail::SmallOperand<Bits, P> B>
Encrypted<Small<Bits>, P>& operator-=(Encrypted<Small<Bits>, P>& a, const B& b) {
  return a = a - b;
}

}  // namespace tfhepp2
