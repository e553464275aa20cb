#pragma once

// Adopts the keys of TFHE-rs's core layer, from the 64-bit words that its containers hold; see docs/services.md. It
// needs nothing of that library. The set must have the dimensions, the gadgets and the noise that the keys were made
// with.

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/io/list.hpp"

namespace tfhepp2 {

/// `bootstrap_key` is the words of an `LweBootstrapKey<Vec<u64>>`, and `keyswitch_key` those of an
/// `LweKeyswitchKey<Vec<u64>>`. Throws `SizeError` on other lengths.
template <class P>
SeededBootstrapKey<P> bootstrap_key_from_tfhe_rs(std::span<const std::uint64_t> bootstrap_key,
                                                 std::span<const std::uint64_t> keyswitch_key) {
  using Ring = typename P::Ring;
  using Key = SeededBootstrapKey<P>;
  static_assert(
      std::is_same_v<typename Ring::Torus, std::uint64_t> &&
          std::is_same_v<typename detail::RotationTraits<P>::Strategy, rotation::Cggi<>>,
      "keys of TFHE-rs need a ring on the 64-bit torus and the default rotation, as params::paper::TfheRsIntegers has");
  constexpr std::size_t levels = P::RotationGadget::levels;
  constexpr std::size_t parts = Ring::rank + 1;
  constexpr std::size_t ring_words = Trlwe<Ring>::word_count;
  detail::require_size("the words of the bootstrap key", bootstrap_key.size(), Key::Rotation::row_count * ring_words);
  // There the level comes before the polynomial, and the least significant level is the first.
  const auto rotation = detail::map_indices(bootstrap_key.size(), [&](std::size_t i) {
    const std::size_t row = i / ring_words;
    const std::size_t sample = row / (parts * levels);
    const std::size_t part = row / levels % parts;
    const std::size_t their_level = levels - 1 - row % levels;
    const std::size_t their_row = (sample * levels + their_level) * parts + part;
    return bootstrap_key[their_row * ring_words + i % ring_words];
  });

  constexpr std::size_t switch_levels = P::KeySwitchGadget::levels;
  constexpr std::size_t lwe_words = P::Lwe::dimension + 1;
  detail::require_size("the words of the key-switching key", keyswitch_key.size(),
                       Key::KeySwitch::row_count * lwe_words);
  const auto key_switch = detail::map_indices(keyswitch_key.size(), [&](std::size_t i) {
    const std::size_t row = i / lwe_words;
    const std::size_t theirs = row - row % switch_levels + switch_levels - 1 - row % switch_levels;
    return detail::rescale<typename P::Lwe::Torus>(keyswitch_key[theirs * lwe_words + i % lwe_words]);
  });
  return {Key::Rotation::from_words(rotation), Key::KeySwitch::from_words(key_switch)};
}

}  // namespace tfhepp2
