#pragma once

#include <algorithm>

#include "tfhepp2/scheme/optional_keys.hpp"

namespace tfhepp2::noise {

/// The variance of a bit that the S-box looks up. The first of its eight CMUXes chooses between clear polynomials,
/// which adds next to nothing. Four of them make a bit of the next state.
template <class P>
inline constexpr double aes_lookup = 7 * selected_cmux<typename P::CircuitSet>(0.5).total();

/// log2 of the probability that the worst bootstrap of `Aes<P>` fails. It counts all eight CMUXes, each at its worst.
template <class P>
inline constexpr double log2_aes_failure = [] {
  using C = typename P::CircuitSet;
  using Keys = detail::CircuitKeys<P>;
  constexpr double round_key =
      32 * 32 * Keys::entry_variance;  // an inverse round key's bit is a sum of fewer refreshed ones
  return std::max({log2_cmux_failure<C>(32, round_key + switches<C, Keys::theta>, 0.25), Keys::log2_into_failure,
                   Keys::log2_back_failure(16), log2_failure<P>});
}();

}  // namespace tfhepp2::noise
