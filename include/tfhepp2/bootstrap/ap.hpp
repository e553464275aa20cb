#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/core/external_product.hpp"

namespace tfhepp2 {

/// For each key coefficient s, each place j and each digit v from 1 up, the key has a TRGSW of X^(p v Base^j s), where
/// p = 2N / q spreads the numbers modulo q over the ring. A step multiplies by the one that a digit of the mask picks.
template <unsigned Base, class P>
struct RotationStrategy<rotation::Ap<Base>, P> {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;

  static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret) {
    std::size_t factor = spread * (index % each % (Base - 1) + 1);
    for (std::size_t place = index % each / (Base - 1); place > 0; --place) factor *= Base;
    const std::size_t exponent = factor * static_cast<std::size_t>(secret.coefficients()[index / each]) % (2 * n);
    write_monomial(message, static_cast<std::int32_t>(exponent));
  }

  /// Throws `RangeError` on an input that was not switched to the set's `switched_modulus`.
  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace) {
    using Word = detail::AccumulatorWord<P>;
    detail::ExternalMultiplier<Ring, G, Word> multiplier(key[0].simd(), Compensation::none, workspace);
    const auto picks = workspace.borrow<std::size_t>(Lwe::dimension * detail::divide_up(each, Base - 1));
    detail::with_accumulator_words<Word>(accumulators, workspace, [&](Word* words) {
      // Each input picks other samples, so a batch has no reading to share.
      for (std::size_t c = 0; c < in.size(); ++c, words += multiplier.size) {
        std::size_t count = 0;
        for (std::size_t i = 0; i < Lwe::dimension; ++i) {
          if (in[c].mask()[i] % spread != 0)
            throw RangeError("rotation::Ap needs an input that is switched to the set's switched_modulus");
          for (std::size_t rest = in[c].mask()[i] % (2 * n) / spread, first = i * each; rest > 0;
               rest /= Base, first += Base - 1) {
            if (rest % Base != 0) picks[count++] = first + rest % Base - 1;
          }
        }
        for (std::size_t i = 0; i < count; ++i) {
          multiplier.multiply(words, key[picks[i]], words,
                              i + 1 < count ? bytes_of_matrix(key[picks[i + 1]]) : detail::Upcoming{});
        }
      }
    });
  }

 private:
  static constexpr std::size_t n = Ring::degree;
  static constexpr std::size_t spread = std::size_t{1} << rotation_shape<P>.theta;
  static constexpr std::size_t each = rotation::Ap<Base>::per_coefficient(2 * n / spread);
};

}  // namespace tfhepp2
