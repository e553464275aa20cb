#pragma once

// The ring in which results are decrypted by a committee, and the room that it has for flooding (Dahl, Demmler,
// El Kazdadi, Meyre, Orfila, Rotaru, Smart, Tap and Walter, "Noah's Ark: Efficient Threshold-FHE Using Noise
// Flooding").

#include <cstddef>

#include "tfhepp2/params/list_noise.hpp"
#include "tfhepp2/params/noise.hpp"

namespace tfhepp2 {

namespace params {

/// The dimensions and the noise are those of TFHE-rs. The secret is ternary, for which the security model has data at
/// such small noise.
struct SquashingRing {
  using Torus = Uint128;
  using Backend = backend::Limbs;
  using Secret = secret::Ternary;
  static constexpr double noise_bound = 0x1p-98;
  static constexpr std::size_t degree = 2048;
  static constexpr std::size_t rank = 2;
};

}  // namespace params

namespace detail {

using SquashedLwe = Extracted<params::SquashingRing>;
static_assert(security::bits(lwe_shape<SquashedLwe>) >= 128);

/// The rotation from the LWE key of a set into that ring.
template <class P>
struct Squashing {
  using Lwe = typename P::Lwe;
  using Ring = params::SquashingRing;
  using RotationGadget = Gadget<24, 3>;
};

// In units of 2^-128: the noise of a squashed slot stays below 2^70, and each piece of the key adds two numbers that
// are uniform within 2^110, which is 40 bits wider. A slot of four bits and a padding bit has a margin of 2^122,
// which leaves room for 2,047 pieces.
inline constexpr unsigned squashed_noise_bits = 70;
inline constexpr unsigned flood_bits = 110;

template <class P>
inline constexpr bool takes_squashing = [] {
  constexpr SetShape set = set_shape<P>;
  static_assert(rests_in_ring<P> && table_bits<P> <= 4 && set.rotation.lwe.secret.is_binary() &&
                    set.rotation.lwe.modulus_bits >= 14,
                "threshold decryption needs a set with a binary LWE secret and tables of at most 4 bits, such as "
                "params::Integers");
  static_assert(set.rotation.switched_modulus() <= 2 * params::SquashingRing::degree,
                "the squashing ring reads its input less finely than the rotation of this set does");
  static_assert(
      noise_model::log2_failure(noise::blind_rotation<Squashing<P>>, exp2(squashed_noise_bits - 128.0)) <= -128,
      "the LWE key of this set is so long that squashed noise would show through the flooding");
  return true;
}();

}  // namespace detail

namespace noise {

/// A slot of a `SquashedList`.
template <class P>
inline constexpr double squashed = blind_rotation<detail::Squashing<P>>;

/// What each piece of the key adds to a partial decryption.
inline constexpr double flooding = 2 * detail::exp2(2 * (detail::flood_bits - 128.0)) / 3;

}  // namespace noise

}  // namespace tfhepp2
