#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/core/external_product.hpp"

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
    using Word = detail::AccumulatorWord<P>;
    detail::ExternalMultiplier<Ring, G, Word> multiplier(key[0].simd(), C, workspace);
    detail::with_accumulator_words<Word>(accumulators, workspace, [&](Word* words) {
      std::array<std::size_t, patterns + 1> exponents{};  // <a, p>
      for (std::size_t first = 0; first < key.size(); first += patterns) {
        const auto group = key.subspan(first, std::min(patterns, key.size() - first));
        for (std::size_t c = 0; c < in.size(); ++c) {
          const auto mask = in[c].mask().subspan(first / patterns * Bits);
          for (std::size_t p = 1; p <= group.size(); ++p) {
            exponents[p] = exponents[p & (p - 1)] + mask[static_cast<std::size_t>(std::countr_zero(p))];
          }
          if (exponents[group.size()] == 0) continue;  // the whole group of the mask is zero
          multiplier.template add_monomial_products<patterns>(
              words + c * multiplier.size, std::span(exponents).subspan(1, group.size()), group,
              upcoming_after(group[0], patterns, c, in.size()), workspace);
        }
      }
    });
  }

 private:
  static constexpr std::size_t patterns = (std::size_t{1} << Bits) - 1;
};

}  // namespace tfhepp2
