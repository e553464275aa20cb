#pragma once

// The noise model and the security model, applied to parameter structs at compile time.

#include <algorithm>
#include <cstddef>
#include <type_traits>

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

/// The budget under a heavy key, whose rotation is three deviations noisier than the mean. Programs are planned by it.
template <class P>
inline constexpr noise_model::Budget heavy_budget =
    noise_model::budget(set_shape<P>, blind_rotation<P> * (1 + detail::heavy_key_deviations *
                                                                   noise_model::rotation_deviation(rotation_shape<P>)));

/// The output of a bootstrap with a clear table.
template <class P>
inline constexpr double bootstrap = budget<P>.output();

}  // namespace noise

/// log2 of the probability that one of the set's tables fails, on an input whose noise has the given 2-norm.
template <class P>
constexpr double log2_table_failure(double norm = set_shape<P>.encoding.max_norm) {
  return noise_model::log2_table_failure(noise::budget<P>, table_bits<P>, norm);
}

/// log2 of the probability that a gate fails, on any inputs, equal or opposite ones included.
template <class P>
inline constexpr double log2_gate_failure = noise_model::log2_gate_failure(noise::budget<P>, table_bits<P>);

/// log2 of the probability that the worst bootstrap of `Evaluator` and `Encrypted` fails.
template <class P>
inline constexpr double log2_failure = noise_model::log2_set_failure(noise::budget<P>, set_shape<P>.encoding);

namespace detail {

template <class G>
concept HasWeakMasks = requires { requires G::masks == Masks::insecure_xoroshiro; };

template <class P>
concept UsesWeakMasks = HasWeakMasks<typename P::KeySwitchGadget> || HasWeakMasks<typename P::RingSwitchGadget>;

template <class P>
concept AllowsLowSecurity = requires { requires P::allow_low_security; };

template <class P>
concept AllowsHighFailure = requires { requires P::allow_high_failure; };

/// Whether a set accepts an operation that fails at this rate.
template <class P>
constexpr bool allows_failure(double log2_rate) {
  return log2_rate <= -64 || AllowsHighFailure<P>;
}

/// A second set, on which the first does its circuit bootstraps.
template <class P>
concept HasCircuitSet = SetParams<typename P::CircuitSet> && GadgetParams<typename P::CircuitSet::CircuitGadget>;

/// Whether the `CircuitSet` works under the ring key of P. It then has only an LWE key of its own.
template <class P>
concept SharesRingKey = requires { requires P::CircuitSet::shares_ring_key; };

template <class P>
inline constexpr bool checked_circuit_set = [] {
  static_assert(
      !SharesRingKey<P> || requires { requires std::is_same_v<typename P::Ring, typename P::CircuitSet::Ring>; },
      "a CircuitSet that shares_ring_key must have the very Ring of the set that names it");
  static_assert(
      HasCircuitSet<P> || !requires { requires !std::is_void_v<typename P::CircuitSet>; },
      "a CircuitSet must be a whole set with a CircuitGadget, such as params::Circuit, or void for none");
  return true;
}();

/// The bits of security of a set's own two keys.
template <class P>
constexpr double own_security() {
  if (UsesWeakMasks<P>) return 0;
  return std::min(security::bits(rotation_shape<P>.lwe), security::bits(rotation_shape<P>.ring.lwe));
}

template <class P>
constexpr double set_security() {
  static_assert(checked_circuit_set<P>);
  if constexpr (HasCircuitSet<P>) return std::min(own_security<P>(), own_security<typename P::CircuitSet>());
  return own_security<P>();
}

}  // namespace detail

/// A lower estimate of the security of the set's weakest key, in bits, or 0 if the model does not know.
template <class P>
inline constexpr double security_bits = detail::set_security<P>();

}  // namespace tfhepp2
