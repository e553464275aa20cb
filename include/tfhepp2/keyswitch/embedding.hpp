#pragma once

// How a parameter set moves its bootstraps' outputs into ring samples.

#include "tfhepp2/keyswitch/key_switch.hpp"
#include "tfhepp2/keyswitch/trace.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2 {
namespace detail {

template <class P>
constexpr auto embedding_key() {
  using Ring = typename P::Ring;
  if constexpr (HasTrace<P>) {
    return std::type_identity<TraceKey<Ring, typename P::TraceGadget>>{};
  } else {
    static_assert(
        requires { typename P::RingSwitchGadget; },
        "this variant moves LWE samples into the ring, so the set needs a TraceGadget or a RingSwitchGadget");
    return std::type_identity<KeySwitchKey<Extracted<Ring>, Ring, typename P::RingSwitchGadget>>{};
  }
}

}  // namespace detail

/// A `TraceKey` if the set has a `TraceGadget`, and otherwise a `KeySwitchKey` with its `RingSwitchGadget`.
/// Either is built from `EmbeddingKey<P>::Seeded::generate(ring_key, random, workspace)`.
template <class P>
using EmbeddingKey = typename decltype(detail::embedding_key<P>())::type;

}  // namespace tfhepp2
