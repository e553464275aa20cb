#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/params/concepts.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2 {

/// The torus point B^-(level + 1) that digit `level` of the gadget G stands for. Throws `RangeError` past the last.
template <class G, TorusElement T>
constexpr T gadget_weight(std::size_t level) {
  constexpr GadgetShape gadget = detail::GadgetTraits<G, T>::value;
  if (level >= gadget.levels) detail::require_index("gadget level", level, gadget.levels);
  if constexpr (detail::IsModular<T>) {
    return detail::Arithmetic<T>::from_integer(
        Int128{1} << detail::ModularGadget<T, gadget.base_bits, gadget.levels>::shift(level));
  } else {
    return detail::Arithmetic<T>::from_fraction(1, gadget.base_bits * static_cast<unsigned>(level + 1));
  }
}

/// The signed digits of an element modulo a prime, the most significant first. Their weights are powers of two, down to
/// 1 if the gadget has the bits.
template <class G, detail::IsModular T>
std::array<std::int64_t, G::levels> decompose(T element) {
  using Layout = detail::ModularGadget<T, detail::GadgetTraits<G, T>::value.base_bits, G::levels>;
  const std::int64_t shifted = detail::Arithmetic<T>::centered(element) + Layout::offset;
  std::array<std::int64_t, G::levels> digits{shifted >> Layout::shift(0)};
  for (std::size_t level = 1; level < G::levels; ++level)
    digits[level] = (shifted >> Layout::shift(level) & (2 * Layout::half_base - 1)) - Layout::half_base;
  return digits;
}

/// The signed digits of `word`, the most significant first, each in [-B/2, B/2]. Their sum by `gadget_weight` is a
/// multiple of the last weight that is nearest to `word`. The SIMD kernels compute the same digits.
template <class G, TorusWord T>
std::array<detail::SignedOf<T>, G::levels> decompose(T word) {
  constexpr GadgetShape gadget = detail::GadgetTraits<G, T>::value;
  const detail::portable::Digits<T, gadget.base_bits, gadget.levels> digits(word);
  std::array<detail::SignedOf<T>, G::levels> result{};
  for (unsigned level = 0; level < gadget.levels; ++level)
    result[level] = detail::Arithmetic<T>::centered(digits[level]);
  return result;
}

namespace detail {

/// Writes `convert(digit)` for the digit polynomials of each polynomial in `words`, level after level.
template <class G, std::size_t N, class Out, class T, class Convert>
void decompose_polynomials(Out* out, std::span<const T> words, const Convert& convert) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto digits = decompose<G>(words[i]);
    for (std::size_t level = 0; level < G::levels; ++level) {
      out[(i / N * G::levels + level) * N + i % N] = convert(digits[level]);
    }
  }
}

/// What the decomposition drops from `word`: a small signed number.
template <class G, class T>
T decomposition_remainder(T word) {
  const auto digits = decompose<G>(word);
  TFHEPP2_UNROLL
  for (std::size_t level = 0; level < G::levels; ++level) {
    word = Arithmetic<T>::subtract(word,
                                   Arithmetic<T>::multiply(static_cast<T>(digits[level]), gadget_weight<G, T>(level)));
  }
  return word;
}

/// The sum of signed words over `Divisor`: the mean of their product with a secret whose coefficients are 1 that
/// rarely. Dividing a sum that had wrapped would be wrong, so the terms are divided first and their rests counted
/// apart.
template <class T, unsigned Divisor = 2>
class MeanSum {
 public:
  void add(T word) {
    // Shifted by a multiple of the divisor, so that the quotient of a negative word is rounded down as well.
    constexpr T shift = static_cast<T>(T{1} << (bits_of<T> - 1)) / Divisor;
    const auto shifted = static_cast<T>(word + shift * Divisor);
    quotients_ = static_cast<T>(quotients_ + shifted / Divisor - shift);
    rests_ += static_cast<std::size_t>(shifted % Divisor);
  }
  [[nodiscard]] T value() const { return static_cast<T>(quotients_ + rests_ / Divisor); }

 private:
  T quotients_ = 0;
  std::size_t rests_ = 0;
};

/// The `MeanSum` of the words of a sample of the LWE or ring struct P.
template <class P>
using MeanUnder = MeanSum<typename P::Torus, SampleTraits<P>::Secret::shape.block + 1>;

/// Whether compensation has anything to do under the secret of the LWE or ring struct P.
template <class P>
constexpr bool compensates(Compensation compensation) {
  return compensation == Compensation::mean && SampleTraits<P>::Secret::shape.is_binary();
}

/// Mean compensation for a ring sample with `Rank` masks, about to be decomposed under a binary secret. With U the sum
/// of the masks' remainders, the expected error is U (1 + X + ... + X^(N-1)) / 2. Its coefficient t is the prefix sum
/// of U up to t, less half the total, and is taken off the body. `remainders` is scratch for N words.
template <class G, std::size_t N, std::size_t Rank, class T>
void compensate_body(T* __restrict sample, T* __restrict remainders) {
  std::fill_n(remainders, N, T{0});
  for (std::size_t p = 0; p < Rank; ++p) {
    for (std::size_t i = 0; i < N; ++i) remainders[i] += decomposition_remainder<G>(sample[p * N + i]);
  }
  MeanSum<T> half;
  for (std::size_t i = 0; i < N; ++i) half.add(remainders[i]);
  T expected = Arithmetic<T>::negate(half.value());
  for (std::size_t i = 0; i < N; ++i) {
    expected += remainders[i];
    sample[Rank * N + i] -= expected;
  }
}

}  // namespace detail
}  // namespace tfhepp2
