#pragma once

// The noise model and the security model, applied to parameter structs at compile time.

#include <algorithm>
#include <cstddef>

#include "tfhepp2/params/concepts.hpp"
#include "tfhepp2/params/noise_model.hpp"
#include "tfhepp2/params/security.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2 {

/// Variances of the phase, in squared fractions of the torus. All but `fresh` and `bootstrap` add to the input's.
namespace noise {

template <class P>
inline constexpr double fresh = noise_model::fresh(detail::key_shape<P>());

/// With `Theta`, for rounding to multiples of 2^Theta steps.
template <class Lwe, std::size_t N, Compensation C = Compensation::mean, unsigned Theta = 0>
inline constexpr double modulus_switch = noise_model::modulus_switch(lwe_shape<Lwe>, N >> Theta, C);

/// For a ring as `To`, on the constant coefficient.
template <class From, class To, class G, Compensation C = Compensation::mean>
inline constexpr double key_switch =
    noise_model::key_switch(lwe_shape<From>, detail::key_shape<To>(), detail::SwitchGadgetTraits<G, From, To>::value, C)
        .total();

/// For a fresh TRGSW of 1, -1 or a monomial; one of 0 adds less.
template <class Ring, class G, Compensation C = Compensation::none>
inline constexpr double external_product =
    noise_model::external_product(ring_shape<Ring>, detail::RingGadgetTraits<G, Ring>::value, 1, fresh<Ring>, C)
        .total();

template <class P>
inline constexpr double blind_rotation = detail::RotationTraits<P>::Strategy::variance(rotation_shape<P>);

template <class P>
inline constexpr noise_model::Budget budget = noise_model::budget(set_shape<P>, blind_rotation<P>);

/// The output of a bootstrap with a clear table.
template <class P>
inline constexpr double bootstrap = budget<P>.output();

}  // namespace noise

/// log2 of the probability that one of the set's tables fails, on an input whose noise has the given 2-norm.
template <class P>
constexpr double log2_table_failure(double norm = set_shape<P>.encoding.max_norm) {
  return noise_model::log2_table_failure(noise::budget<P>, table_bits<P>, norm);
}

/// The same for any gate on any inputs, equal or opposite ones included.
template <class P>
inline constexpr double log2_gate_failure = noise_model::log2_gate_failure(noise::budget<P>, table_bits<P>);

/// The same for any bootstrap that `Evaluator` and `Encrypted` perform.
template <class P>
inline constexpr double log2_failure = noise_model::log2_set_failure(noise::budget<P>, set_shape<P>.encoding);

namespace detail {

template <class G>
concept HasWeakMasks = requires { requires G::masks == Masks::insecure_xoroshiro; };

/// A second set, on which the first does its circuit bootstraps.
template <class P>
concept HasCircuitSet = requires { typename P::CircuitSet; };

template <class P>
constexpr double set_security() {
  if (requires { requires HasWeakMasks<typename P::KeySwitchGadget>; }) return 0;
  if (requires { requires HasWeakMasks<typename P::RingSwitchGadget>; }) return 0;
  const double own = std::min(security::bits(rotation_shape<P>.lwe), security::bits(rotation_shape<P>.ring.lwe));
  if constexpr (HasCircuitSet<P>) return std::min(own, set_security<typename P::CircuitSet>());
  return own;
}

}  // namespace detail

/// A lower estimate of the security of the set's weakest key, in bits, or 0 if the model does not know.
template <class P>
inline constexpr double security_bits = detail::set_security<P>();

}  // namespace tfhepp2
