#pragma once

// The noise of the lists that travel as ring samples, and with it the bits that their words keep.

#include <algorithm>
#include <numbers>

#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/params/ring_noise.hpp"

namespace tfhepp2 {

namespace noise_model {

/// An encryption under a public key: the key's noise times the ephemeral secret, the masks' noise times the secret, and
/// the body's own.
constexpr double public_encryption(const RingShape& ring, const LweShape& ephemeral) {
  return (detail::mask_gain(ephemeral) + detail::mask_gain(ring.lwe) + 1) * fresh(ring.lwe);
}
constexpr double public_encryption(const RingShape& ring) { return public_encryption(ring, ring.lwe); }

}  // namespace noise_model

namespace detail {

/// Of a zero that the public key of this set encrypts, before its words are rounded.
template <class P>
inline constexpr double public_zero_variance = noise_model::public_encryption(ring_shape<typename P::Ring>);

/// Samples of some variance, whose words are rounded to the fewest bits that keep them within a limit.
struct Rounding {
  unsigned bits = 1;
  double variance = 0;
  bool fits = false;

  constexpr Rounding(const RingShape& ring, double before, double limit) {
    for (;; ++bits) {
      variance = before + mask_rounding(ring, bits).at_message();
      fits = variance <= limit;
      if (fits || bits >= ring.lwe.modulus_bits) return;
    }
  }
};

template <class P>
inline constexpr bool rests_in_ring = [] {
  static_assert(set_shape<P>.order == Order::key_switch_first && TorusWord<typename P::Ring::Torus>,
                "public keys and packed lists need a set with the key switch first, and a ring on the torus");
  return true;
}();

/// The blocks of one ring sample have correlated noise, which circuits do not expect. At 1/32 of a bootstrap's
/// deviation, a sum of up to 1,024 of them still has no more than as many independent outputs of bootstraps.
template <class P>
struct CompactRounding {
  static_assert(rests_in_ring<P>);
  static constexpr RingShape ring = ring_shape<typename P::Ring>;
  static constexpr Rounding value{ring, public_zero_variance<P>, noise::bootstrap<P> / 1024};
  /// A file with fewer declares more noise than a `Ciphertext` may have.
  static constexpr unsigned least_bits = Rounding{ring, 0, noise::bootstrap<P>}.bits;
  static_assert(value.fits, "encryption under a public key of this set is too noisy, beside its bootstrap");
};

/// The 2-norm of what a slot of a packed list holds: whatever a table of the set could take.
constexpr double packed_norm(const SetShape& set) { return std::max(set.encoding.max_norm, std::numbers::sqrt2); }

/// A slot of a packed list is misread no more often than a table of the set would misread it.
constexpr Rounding packed_rounding(const SetShape& set, const noise_model::Budget& budget, const GadgetShape& trace) {
  return {set.rotation.ring, noise_model::trace(set.rotation.ring, trace).at_message(),
          budget.at_rotation(packed_norm(set)) - noise_model::linear(budget.output(), packed_norm(set))};
}

template <class P>
struct PackedRounding {
  static_assert(rests_in_ring<P>);
  static_assert(HasTrace<P>, "packing a list needs a set with a TraceGadget, such as Gadget<15, 2>");
  static constexpr double input = noise_model::linear(noise::bootstrap<P>, packed_norm(set_shape<P>));
  static constexpr Rounding value = packed_rounding(set_shape<P>, noise::budget<P>, trace_shape<P>);
  static_assert(value.fits, "the TraceGadget of this set is too noisy to pack a list");
};

/// A slot of a stored list goes into a table again, so all its noise must stay within the set's 2-norm.
template <class P>
struct StoredRounding {
  static_assert(rests_in_ring<P>);
  static_assert(HasTrace<P>, "storing a list needs a set with a TraceGadget, such as Gadget<15, 2>");
  static constexpr SetShape set = set_shape<P>;
  /// A slot is a flag, or a block plus four times another, whose noises may be equal. If that would take over half of
  /// the room, it is first bootstrapped.
  static constexpr double slot_norm = set.encoding.table_bits() == 4 ? 5 : std::numbers::sqrt2;
  static constexpr bool refreshes = slot_norm == 5 && 2 * square(slot_norm) > square(set.encoding.max_norm);
  /// A tenth of the room is left for a `TransferKey`.
  static constexpr Rounding value{
      set.rotation.ring,
      noise_model::linear(noise::bootstrap<P>, refreshes ? std::numbers::sqrt2 : slot_norm) +
          noise_model::trace(set.rotation.ring, trace_shape<P>).at_message(),
      0.9 * noise_model::linear(noise::bootstrap<P>, set.encoding.max_norm)};
  static_assert(value.fits, "the 2-norm of this set is too small, or its TraceGadget too noisy, to store a list");
};

/// A *ready* slot is one clean block, which is bound with no bootstrap. Packing and rounding may add to it what
/// `CompactRounding` allows. That includes the zero that masks it, even one that is made from the trace key.
template <class P>
struct ReadyRounding {
  static constexpr RingShape ring = ring_shape<typename P::Ring>;
  static constexpr GadgetShape trace = trace_shape<P>;
  static constexpr Rounding value{ring, noise_model::trace(ring, trace).at_message(), noise::bootstrap<P> / 1024};
  static constexpr double zero = exp2(2.0 * trace.base_bits) * public_zero_variance<P> +
                                 mask_rounding(ring, ring.lwe.modulus_bits - trace.base_bits).at_message();
  static constexpr bool fits = value.fits && 256 * zero <= value.variance;
};

}  // namespace detail

namespace noise {

/// A block that `PublicKey<P>` encrypted.
template <class P>
inline constexpr double public_encryption = detail::CompactRounding<P>::value.variance;

/// What `Evaluator::pack` adds to a slot.
template <class P>
inline constexpr double packed_list = detail::PackedRounding<P>::value.variance;

/// A bound on the whole variance of a slot of a `StoredList`, of either form.
template <class P>
inline constexpr double stored_list = detail::StoredRounding<P>::value.variance;

/// log2 of the probability that the client misreads a slot of a `PackedList`. It is at most `log2_failure<P>`.
template <class P>
inline constexpr double log2_packed_list_failure =
    noise_model::log2_failure(detail::PackedRounding<P>::input + packed_list<P>, detail::padded_margin(table_bits<P>));

}  // namespace noise
}  // namespace tfhepp2
