#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/core/external_product.hpp"

namespace tfhepp2 {

/// TRGSW i encrypts the key bit s_i, and step i is ACC += TRGSW_i * ((X^a_i - 1) ACC).
template <Compensation C, class P>
struct RotationStrategy<rotation::Cggi<C>, P> {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;
  static_assert(lwe_shape<Lwe>.secret.kind == SecretKind::binary, "rotation::Cggi needs a binary LWE secret");

  static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret) {
    message[0] = secret.coefficients()[index];
  }

  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace) {
    using Word = detail::AccumulatorWord<P>;
    detail::ExternalMultiplier<Ring, G, Word> multiplier(key[0].simd(), C, workspace);
    detail::with_accumulator_words<Word>(accumulators, workspace, [&](Word* words) {
      // Key rows outside and ciphertexts inside: the batch reads the key from memory once.
      for (std::size_t i = 0; i < Lwe::dimension; ++i) {
        for (std::size_t c = 0; c < in.size(); ++c) {
          const std::size_t exponent = in[c].mask()[i] % (2 * Ring::degree);
          if (exponent == 0) continue;
          step(words + c * multiplier.size, exponent, key[i], upcoming_after(key[i], 1, c, in.size()), multiplier);
        }
      }
    });
  }

 private:
  template <class Word, class Multiplier>
  static void step(Word* words, std::size_t exponent, const FourierTrgsw<Ring, G>& bit, detail::Upcoming upcoming,
                   Multiplier& multiplier) {
    if constexpr (!detail::compensates<Ring>(C) &&
                  requires { multiplier.engine().add_rotated_product(words, exponent, matrix_of(bit), upcoming); }) {
      multiplier.engine().add_rotated_product(words, exponent, matrix_of(bit), upcoming);
    } else {
      std::fill_n(multiplier.operand().data(), multiplier.size, Word{});
      detail::add_rotation_difference<Ring::degree>(multiplier.operand(), words, exponent);
      multiplier.add_to(words, bit, upcoming);
    }
  }
};

}  // namespace tfhepp2
