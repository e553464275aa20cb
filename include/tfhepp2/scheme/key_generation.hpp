#pragma once

// From the secrets of a client to a `ServerKey`. Its public keys derive under the labels here: never change one.

#include <cstddef>
#include <utility>

#include "tfhepp2/scheme/client_secrets.hpp"
#include "tfhepp2/scheme/server_key.hpp"

namespace tfhepp2::detail {

/// Adds the keys of `Keys::requests`.
template <class P>
void add_small_keys(SeededFurtherKeys<P>& further, const ClientSecrets<P>& client, Random& random,
                    Workspace& workspace) {
  further.zeros = client.zeros_under(client.ring_key, "public key");
  if constexpr (HasLadders<P>) {
    if (client.suits_ladders())
      further.ladders = shared(LadderKeys<typename P::Ring>::Seeded::generate(client.ring_key, random, workspace));
  }
}

/// With no optional keys.
template <class P>
ServerKey<P> make_server_key(const ClientSecrets<P>& client, Random& random, std::size_t threads) {
  Workspace workspace(threads);
  if (client.is_simulated()) return Access::construct<ServerKey<P>>(client.key_id, Keys::none);
  auto bootstrap_key = SeededBootstrapKey<P>::generate(client.lwe_key, client.ring_key, random, workspace);
  SeededFurtherKeys<P> further;
  if constexpr (HasTrace<P>)
    further.trace = shared(TraceOf<P>::Key::Seeded::generate(client.ring_key, random, workspace));
  add_small_keys(further, client, random, workspace);
  return Access::construct<ServerKey<P>>(client.key_id, std::move(bootstrap_key), std::move(further));
}

/// Throws `RangeError` if the set has no such keys.
template <class P>
ServerKey<P> make_server_key(const ClientSecrets<P>& client, Keys keys, Random& random, std::size_t threads) {
  if (keys == Keys::requests && client.suits_ladders()) {
    auto key = Access::construct<ServerKey<P>>(client.key_id, keys);
    Workspace workspace(threads);
    if (!client.is_simulated()) add_small_keys(Access::further_keys(key), client, random, workspace);
    return key;
  }
  if (contains(Keys::none, keys)) return make_server_key(client, random, threads);
  if (contains(keys, Keys::large_tables) && !HasCircuitSet<P>)
    throw RangeError("these optional keys need a set with a CircuitSet, such as params::Integers");
  if (contains(keys, Keys::quiet) && !HasQuiet<P>)
    throw RangeError("Keys::quiet needs a set that answers requests without rotations, such as params::Standard");
  if (client.is_simulated()) return Access::construct<ServerKey<P>>(client.key_id, keys);
  ServerKey<P> key = make_server_key(client, random, threads);
  [[maybe_unused]] auto& further = Access::further_keys(key);
  Workspace workspace(threads);
  if constexpr (HasCircuitSet<P>) {
    if (contains(keys, Keys::large_tables)) {
      const auto own = client.circuit_secrets();
      further.circuit =
          shared(CircuitKeys<P>::Seeded::generate(client.lwe_key, client.ring_key, own, random, workspace));
      further.circuit_zeros = client.zeros_under(own.ring, "circuit public key");
      if (contains(keys, Keys::aes))
        further.loop = shared(CircuitOf<P>::Loop::Seeded::generate(own.ring.extracted(), own.lwe, random, workspace));
    }
  }
  if constexpr (HasQuiet<P>) {
    if (contains(keys, Keys::quiet) && further.ladders)
      further.quiet = shared(QuietKeyOf<P>::Seeded::generate(client.lwe_key, client.ring_key, random, workspace));
  }
  return key;
}

}  // namespace tfhepp2::detail
