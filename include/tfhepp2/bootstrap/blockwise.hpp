#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/monomial_steps.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/core/external_product.hpp"

namespace tfhepp2 {

/// K_j encrypts coefficient j of the secret. At most one of a block is 1, so a step is
/// ACC += sum over the j of the block of (X^a_j - 1) (K_j * ACC).
///
/// If it is extended, `Parts` accumulators hold the coefficients r, r + Parts, ... of one polynomial in Y, with
/// Y^Parts = X. They all start as the given one, so that each of its coefficients stands `Parts` times in a row, and
/// the first is kept. A phase of p fine steps has then turned it by floor(p / Parts) coefficients.
template <unsigned Parts, class P>
struct RotationStrategy<rotation::Blockwise<Parts>, P> {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;
  using Input = SwitchedTlwe<Lwe, Parts * Ring::degree>;

  static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret) {
    message[0] = secret.coefficients()[index];
  }

  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     std::span<const Input> in, Workspace& workspace) {
    if constexpr (Parts == 1) {
      const auto write = [&](std::span<std::size_t> exponents, std::size_t step, std::size_t c) {
        std::copy_n(in[c].mask().data() + step * block, block, exponents.begin());
      };
      detail::rotate_by_monomials<P, block>(accumulators, key, write, workspace);
    } else {
      constexpr std::size_t run = detail::rotation_run / Parts;
      for (std::size_t first = 0; first < in.size(); first += run) {
        const auto own = in.subspan(first, std::min(run, in.size() - first));
        const auto parts = workspace.borrow<Trlwe<Ring>>(Parts * own.size());
        for (std::size_t i = 0; i < parts.size(); ++i) {
          parts[i] = accumulators[first + i / Parts];
          // `blind_rotate` has turned them by the whole coefficients of the body.
          if (i % Parts + own[i / Parts].body() % Parts >= Parts) multiply_by_monomial(parts[i], -1);
        }
        rotate_parts(parts, key, own, workspace);
        for (std::size_t c = 0; c < own.size(); ++c) accumulators[first + c] = parts[Parts * c];
      }
    }
  }

 private:
  using Word = detail::AccumulatorWord<P>;
  using Multiplier = detail::ExternalMultiplier<Ring, G, Word>;
  static constexpr std::size_t block = rotation_shape<P>.unfolding;
  using Exponents = std::array<std::size_t, block>;

  static void rotate_parts(std::span<Trlwe<Ring>> parts, std::span<const FourierTrgsw<Ring, G>> key,
                           std::span<const Input> in, Workspace& workspace) {
    Multiplier multiplier(key[0].simd(), Compensation::none, workspace);
    detail::with_accumulator_words<Word>(parts, workspace, [&](Word* words) {
      for (std::size_t first = 0; first < key.size(); first += block) {
        for (std::size_t c = 0; c < in.size(); ++c) {
          Exponents exponents{};
          std::copy_n(in[c].mask().data() + first, block, exponents.begin());
          if (exponents == Exponents{}) continue;
          step(multiplier, words + c * Parts * Multiplier::size, exponents, key.subspan(first, block),
               upcoming_after(key[first], block, c, in.size()), workspace);
        }
      }
    });
  }

  static void step(Multiplier& multiplier, Word* words, const Exponents& exponents,
                   std::span<const FourierTrgsw<Ring, G>> bits, detail::Upcoming upcoming, Workspace& workspace) {
    constexpr std::size_t size = Multiplier::size;
    if constexpr (requires {
                    multiplier.engine().template add_extended_product<block, Parts>(
                        words, exponents.data(), matrix_of(bits[0]), upcoming, workspace);
                  }) {
      multiplier.engine().template add_extended_product<block, Parts>(words, exponents.data(), matrix_of(bits[0]),
                                                                      upcoming, workspace);
    } else {
      using A = detail::Arithmetic<Word>;
      const auto before = workspace.borrow<Word>(Parts * size);
      const auto product = workspace.borrow<Word>(size);
      std::copy_n(words, before.size(), before.data());
      for (std::size_t i = 0; i < block * Parts; ++i) {
        const std::size_t from = i % Parts;
        const std::size_t to = from + exponents[i / Parts];  // as a power of Y
        multiplier.multiply(product.data(), bits[i / Parts], before.data() + from * size);
        detail::add_scaled(std::span(words + from * size, size), product.data(), A::from_integer(-1));
        detail::add_rotated<Ring::degree>(std::span(words + to % Parts * size, size), product.data(), to / Parts,
                                          A::from_integer(1));
      }
    }
  }
};

}  // namespace tfhepp2
