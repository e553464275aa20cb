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
  // A key bit has at most the noise of one rotation. One of an inverse round key is a sum of at most the 32 of its
  // column, whose deviations may add.
  constexpr double round_key = 32 * 32 * Keys::entry_variance;
  // A state bit adds to that a lookup under the eight selectors of each of four bytes. It stands at 0 or 1/2, so it may
  // stray by 1/4. A bit of the key schedule has less: one lookup, and four key bits.
  constexpr double state_bit = log2_cmux_failure<C>(4 * 8, round_key + switches<C, Keys::theta>, 0.25);
  // The last round looks a digit up under the selectors of a state byte and a key byte.
  constexpr double output_digit = Keys::log2_back_failure(2 * 8);
  // An input is cleaned and split by the set's own bootstraps, and its bits are then read on their way in.
  return std::max({state_bit, output_digit, Keys::log2_into_failure, log2_failure<P>});
}();

}  // namespace tfhepp2::noise
