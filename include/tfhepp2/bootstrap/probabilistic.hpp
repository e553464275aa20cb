#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "tfhepp2/bootstrap/ginx.hpp"
#include "tfhepp2/random/stream.hpp"

namespace tfhepp2 {

namespace detail {

/// Digits of `word`, the most significant first, that each have mean zero over uniform `coins`, as has the remainder.
///
/// The method takes the lowest digit y as y - B with probability y / B, and carries. Adding a uniform digit r to y
/// carries just that often, and leaves y + r or y + r - B. So the digits are those of `word + coins` less those of
/// `coins`.
template <class G, TorusWord T>
std::array<std::int32_t, G::levels> probabilistic_digits(T word, T coins) {
  std::array<std::int32_t, G::levels> digits{};
  for (unsigned level = 0; level < G::levels; ++level) {
    const auto digit = [&](T whole) {
      return static_cast<std::int32_t>(whole >> (bits_of<T> - G::base_bits * (level + 1)) & ((1U << G::base_bits) - 1));
    };
    digits[level] = digit(word + coins) - digit(coins);
  }
  return digits;
}

}  // namespace detail

template <class P>
struct RotationStrategy<rotation::Probabilistic, P> : RotationStrategy<rotation::Cggi<>, P> {
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;
  static_assert(std::is_same_v<typename detail::RingTraits<Ring>::Backend, backend::Fft>,
                "rotation::Probabilistic needs backend::Fft");

  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     std::span<const SwitchedTlwe<typename P::Lwe, Ring::degree>> in, Workspace& workspace) {
    using Torus = typename Ring::Torus;
    constexpr std::size_t n = Ring::degree;
    constexpr std::size_t size = Trlwe<Ring>::word_count;
    typename FourierTrgsw<Ring, G>::Multiplier engine(key[0].simd(), workspace);
    const auto change = workspace.borrow<Torus>(size);
    const auto coins = workspace.borrow<Torus>(size);
    const auto digits = workspace.borrow<std::int32_t>(size * G::levels);
    for (std::size_t c = 0; c < in.size(); ++c) {
      // The coins need not be secret. They follow from the input, so that a rotation can be repeated.
      const auto input = in[c].words();
      const std::string_view label(reinterpret_cast<const char*>(input.data()), input.size_bytes());
      detail::Stream stream(detail::SecretSeed().derive(label).bytes(), 0);
      Torus* const words = accumulators[c].words().data();
      for (std::size_t bit = 0; bit < key.size(); ++bit) {
        std::fill(change.begin(), change.end(), Torus{});
        detail::add_rotation_difference<n>(change.first(size), words, input[bit] % (2 * n));
        stream.fill(coins.first(size));
        for (std::size_t i = 0; i < size; ++i) {
          const auto own = detail::probabilistic_digits<G>(change[i], coins[i]);
          for (std::size_t level = 0; level < G::levels; ++level)
            digits[(i / n * G::levels + level) * n + i % n] = own[level];
        }
        engine.add_digit_product(words, digits.data(), matrix_of(key[bit]));
      }
    }
  }
};

}  // namespace tfhepp2
