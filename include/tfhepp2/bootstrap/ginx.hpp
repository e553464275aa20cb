#pragma once

// The rotations that take one CMUX for each term of a key coefficient.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/monomial_steps.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/core/external_product.hpp"

namespace tfhepp2 {
namespace detail {

/// A key coefficient s is the sum of x_u u over the numbers u of `Tag`, each x_u being a bit. The key encrypts those
/// bits, and a step is ACC += TRGSW(x_u) * ((X^(u a) - 1) ACC).
template <class Tag, Compensation C, class P>
struct CmuxRotation {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;
  static constexpr std::size_t terms = Tag::key_numbers.size();

  static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret) {
    constexpr std::int32_t least = least_coefficient(lwe_shape<Lwe>.secret);
    constexpr std::int32_t most = most_coefficient(lwe_shape<Lwe>.secret);
    constexpr auto subsets = std::span(subset_sums<Tag>).subspan(widest_sum + least, most - least + 1);
    static_assert(*std::min_element(subsets.begin(), subsets.end()) >= 0,
                  "some value of the LWE secret is no sum of the numbers of its rotation::Ginx");
    const std::int32_t place = secret.coefficients()[index / terms] - least;
    for (std::size_t i = 0; i < subsets.size(); ++i)
      message[0] |= is_zero(place - static_cast<std::int32_t>(i)) & subsets[i] >> index % terms;
  }

  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace) {
    using Word = AccumulatorWord<P>;
    ExternalMultiplier<Ring, G, Word> multiplier(key[0].simd(), C, workspace);
    with_accumulator_words<Word>(accumulators, workspace, [&](Word* words) {
      // Key rows outside and ciphertexts inside: the batch reads the key from memory once.
      for (std::size_t i = 0; i < key.size(); ++i) {
        for (std::size_t c = 0; c < in.size(); ++c) {
          const std::size_t exponent =
              in[c].mask()[i / terms] * static_cast<std::size_t>(Tag::key_numbers[i % terms]) % (2 * Ring::degree);
          if (exponent == 0) continue;
          step(words + c * multiplier.size, exponent, key[i], upcoming_after(key[i], 1, c, in.size()), multiplier);
        }
      }
    });
  }

 private:
  template <class Word, class Multiplier>
  static void step(Word* words, std::size_t exponent, const FourierTrgsw<Ring, G>& bit, Upcoming upcoming,
                   Multiplier& multiplier) {
    if constexpr (!compensates<Ring>(C) &&
                  requires { multiplier.engine().add_rotated_product(words, exponent, matrix_of(bit), upcoming); }) {
      multiplier.engine().add_rotated_product(words, exponent, matrix_of(bit), upcoming);
    } else {
      std::fill_n(multiplier.operand().data(), multiplier.size, Word{});
      add_rotation_difference<Ring::degree>(multiplier.operand(), words, exponent);
      multiplier.add_to(words, bit, upcoming);
    }
  }
};

}  // namespace detail

template <Compensation C, class P>
struct RotationStrategy<rotation::Cggi<C>, P> : detail::CmuxRotation<rotation::Ginx<1>, C, P> {
  static_assert(lwe_shape<typename P::Lwe>.secret.is_binary(), "rotation::Cggi needs a binary LWE secret");
};

template <int... U, class P>
struct RotationStrategy<rotation::Ginx<U...>, P> : detail::CmuxRotation<rotation::Ginx<U...>, Compensation::none, P> {};

/// A step is ACC += (X^a - 1) (TRGSW(s = 1) * ACC) + (X^-a - 1) (TRGSW(s = -1) * ACC).
template <class P>
struct RotationStrategy<rotation::Ternary, P> : detail::CmuxRotation<rotation::Ginx<1, -1>, Compensation::none, P> {
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;

  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     std::span<const SwitchedTlwe<typename P::Lwe, Ring::degree>> in, Workspace& workspace) {
    const auto write = [&](std::span<std::size_t> exponents, std::size_t step, std::size_t c) {
      exponents[0] = in[c].mask()[step] % (2 * Ring::degree);
      exponents[1] = -exponents[0] % (2 * Ring::degree);
    };
    detail::rotate_by_monomials<P, 2>(accumulators, key, write, workspace);
  }
};

}  // namespace tfhepp2
