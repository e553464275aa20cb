#pragma once

// What the failure rates of the bootstrap variants have in common. Each is that of reading the variant's own output
// again: after the set's key switch, in another call of the same variant.

#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/params/ring_noise.hpp"

namespace tfhepp2 {
namespace noise {

/// The accumulator that a blind rotation of a clear table leaves.
template <class P>
inline constexpr noise_model::RingNoise accumulator = noise_model::accumulator(rotation_shape<P>, blind_rotation<P>);

/// What the set's key switch and a modulus switch to multiples of 2^Theta steps add before a rotation.
template <class P, unsigned Theta = 0>
inline constexpr double switches =
    budget<P>.key_switch + modulus_switch<typename P::Lwe, P::Ring::degree, set_shape<P>.compensation,
                                          std::max(Theta, rotation_shape<P>.theta)>;

}  // namespace noise

namespace detail {

/// Half the distance between messages of `bits` bits under a padding bit.
constexpr double padded_margin(unsigned bits) { return exp2(-2.0 - bits); }

}  // namespace detail
}  // namespace tfhepp2
