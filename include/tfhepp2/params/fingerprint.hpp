#pragma once

// Which numbers of a parameter struct a file is bound to: all that give its words their meaning. The back end,
// `key_words` and compensation only choose how a machine computes, so files pass between sets that differ in those.

#include "tfhepp2/io/header.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::detail {

template <class P>
void add_sample_params(Fingerprinter& hash, const LweShape& shape) {
  using Torus = typename P::Torus;
  hash.numbers(shape.dimension, bits_of<Torus>, shape.secret.kind, shape.secret.variance, shape.noise_kind);
  if (shape.secret.capped) hash.text("capped");
  if constexpr (IsModular<Torus>) hash.numbers(std::uint64_t{Torus::modulus} >> 32U, Torus::modulus & UINT32_MAX);
  if constexpr (HasBound<P>) {
    hash.numbers(P::noise_bound);
  } else {
    hash.numbers(P::noise_stddev);
  }
}

/// A plain number among the parts of a fingerprint.
template <std::size_t Value>
struct Number {
  static constexpr std::size_t fingerprint_number = Value;
};

template <class P>
void add_params(Fingerprinter& hash) {
  if constexpr (requires { P::fingerprint_number; }) {
    hash.numbers(P::fingerprint_number);
  } else if constexpr (RotationParams<P>) {
    add_params<typename P::Lwe>(hash);
    add_params<typename P::Ring>(hash);
    add_params<typename P::RotationGadget>(hash);
    using Strategy = typename RotationTraits<P>::Strategy;
    hash.text(Strategy::key_format).numbers(rotation_shape<P>.unfolding, rotation_shape<P>.theta);
    if constexpr (requires { requires P::shares_ring_key; }) hash.text("shared");
    if constexpr (requires { Strategy::key_numbers; }) {
      for (const auto number : Strategy::key_numbers) hash.numbers(number);
    }
  } else if constexpr (RingParams<P>) {
    add_sample_params<P>(hash.numbers(P::degree), ring_shape<P>.lwe);
  } else if constexpr (LweParams<P>) {
    add_sample_params<P>(hash, lwe_shape<P>);
  } else {
    constexpr GadgetShape gadget = GadgetTraits<P, Uint128>::value;
    hash.numbers(gadget.base_bits, gadget.levels, gadget.key_rows, gadget.masks);
  }
}

/// The fingerprint of a list of LWE, ring, gadget and rotation structs.
template <class... Parts>
[[gnu::cold]] Fingerprint fingerprint_of() {
  Fingerprinter hash;
  (add_params<Parts>(hash), ...);
  return hash.finish();
}

template <class P>
[[gnu::cold]] Fingerprint set_fingerprint() {
  constexpr SetShape set = set_shape<P>;
  Fingerprinter hash;
  add_params<P>(hash);
  add_params<typename P::KeySwitchGadget>(hash);
  return hash.numbers(set.encoding.message_bits, set.encoding.carry_bits, set.encoding.max_norm, set.order).finish();
}

}  // namespace tfhepp2::detail
