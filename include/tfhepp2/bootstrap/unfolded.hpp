#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/monomial_steps.hpp"

namespace tfhepp2 {

/// Each group of `Bits` key bits has a TRGSW K_p for every pattern p from 1 up, which encrypts whether the group equals
/// p, the group's first bit being the lowest of p. A step is ACC += sum over p of (X^<a, p> - 1) (K_p * ACC).
template <unsigned Bits, Compensation C, class P>
struct RotationStrategy<rotation::Unfolded<Bits, C>, P> {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;
  static_assert(lwe_shape<Lwe>.secret.is_binary(), "rotation::Unfolded needs a binary LWE secret");

  static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret) {
    const std::size_t first = index / patterns * Bits;
    const std::size_t pattern = index % patterns + 1;
    message[0] = 1;
    for (std::size_t bit = 0; bit < Bits && first + bit < Lwe::dimension; ++bit) {
      message[0] &= secret.coefficients()[first + bit] ^ static_cast<std::int32_t>(~pattern >> bit & 1U);
    }
  }

  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace) {
    const auto write = [&](std::span<std::size_t> exponents, std::size_t step, std::size_t c) {
      const auto mask = in[c].mask().subspan(step * Bits);
      for (std::size_t p = 1; p <= exponents.size(); ++p) {  // <a, p>, from that of p without its lowest bit
        const std::size_t rest = p & (p - 1);
        exponents[p - 1] = (rest == 0 ? 0 : exponents[rest - 1]) + mask[static_cast<std::size_t>(std::countr_zero(p))];
      }
    };
    detail::rotate_by_monomials<P, patterns, C>(accumulators, key, write, workspace);
  }

 private:
  static constexpr std::size_t patterns = (std::size_t{1} << Bits) - 1;
};

}  // namespace tfhepp2
