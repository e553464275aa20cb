#pragma once

// What the failure rates of the bootstrap variants have in common. Each is that of reading the variant's own output
// again: after the set's key switch, in another call of the same variant. A variant refuses a set that does not
// allow its rate.

#include <string>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/params/ring_noise.hpp"

namespace tfhepp2 {
namespace detail {

// Some variants take `RotationParams` that are no whole set. Those have no key switch, and messages of one bit at
// least.

template <class P>
constexpr double key_switch_variance() {
  if constexpr (SetParams<P>) return noise::budget<P>.key_switch;
  return 0;
}

template <class P>
constexpr unsigned message_bits() {
  if constexpr (SetParams<P>) return table_bits<P>;
  return 1;
}

/// What the modulus switch of `rotate_each<Theta>` adds.
template <class P, unsigned Theta>
inline constexpr double modulus_switch_variance =
    noise::modulus_switch<typename P::Lwe, P::Ring::degree * rotation_shape<P>.extension,
                          RotationTraits<P>::compensation, input_theta<P, Theta>>;

}  // namespace detail

namespace noise {

/// The accumulator that a blind rotation of a clear table leaves.
template <class P>
inline constexpr noise_model::RingNoise accumulator = noise_model::accumulator(rotation_shape<P>, blind_rotation<P>);

/// What the set's key switch, if it has one, and a modulus switch to multiples of 2^Theta steps add before a rotation.
template <class P, unsigned Theta = 0>
inline constexpr double switches = detail::key_switch_variance<P>() + detail::modulus_switch_variance<P, Theta>;

}  // namespace noise

namespace detail {

/// log2 of the probability that a rotation misreads a message of `bits` bits, which had this variance before the
/// switches.
template <class P>
constexpr double log2_misreading(double variance, unsigned bits) {
  return noise_model::log2_failure(variance + noise::switches<P>, padded_margin(bits));
}

/// Throws `RangeError` if `log2_rate()` is more than the set allows. For what depends on values, not on types alone.
template <class P, class Rate>
void require_allowed_failure(const char* what, const Rate& log2_rate) {
  const DefaultFloatingPoint environment;
  if (const double rate = log2_rate(); !allows_failure<P>(rate)) {
    throw RangeError(
        std::string(what) + " would fail once in 2^" + std::to_string(static_cast<int>(-rate)) +
        " on this set, which allows 2^-64. Take fewer bits or a quieter set; a set for experiments can say "
        "allow_high_failure");
  }
}

}  // namespace detail
}  // namespace tfhepp2
