#pragma once

// The secrets of a `ClientKey`, and how each derives from the master seed. The labels here decide the keys that a saved
// seed opens to: never change one.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/io/header.hpp"
#include "tfhepp2/random/random.hpp"
#include "tfhepp2/scheme/optional_keys.hpp"
#include "tfhepp2/scheme/spectrum.hpp"

namespace tfhepp2::detail {

template <class P>
struct ClientSecrets {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;

  SecretSeed master;
  TlweKey<Lwe> lwe_key;
  TrlweKey<Ring> ring_key;
  KeyId key_id;
  bool is_adopted = false;  ///< whether those two keys were given, and so do not derive from the seed

  ClientSecrets(SecretSeed seed, bool simulated);

  ClientSecrets(SecretSeed seed, TlweKey<Lwe>&& lwe, TrlweKey<Ring>&& ring)
      : master(std::move(seed)),
        lwe_key(std::move(lwe)),
        ring_key(std::move(ring)),
        key_id(derived_id()),
        is_adopted(true) {}

  [[nodiscard]] bool is_simulated() const {
    static_cast<void>(lwe_key.coefficients());  // throws if the key was moved from
    return detail::is_simulated(key_id);
  }

  /// Whether the bounds on the noise of ladders hold for the ring's secret. One that was adopted, that a given
  /// generator drew, or that is of release 1.1 may fail that.
  [[nodiscard]] bool suits_ladders() const {
    if constexpr (HasLadders<P>) {
      return keeps_spectrum(ring_key.extracted().coefficients(), mask_gain(ring_shape<Ring>.lwe));
    } else {
      return false;
    }
  }

  /// The key that the blocks of a `Ciphertext` are under.
  [[nodiscard]] const TlweKey<RestingLwe<P>>& resting_key() const {
    if constexpr (set_shape<P>.order == Order::key_switch_first) {
      return ring_key.extracted();
    } else {
      return lwe_key;
    }
  }

  /// Derived anew for each use, which is rare.
  [[nodiscard]] auto circuit_secrets() const {
    using C = typename P::CircuitSet;
    return CircuitSecrets<C>{secret<typename C::Lwe>("circuit lwe key", is_simulated()),
                             TrlweKey<typename C::Ring>(circuit_ring_secret<ExtractedOf<C>>())};
  }

  /// The public key that goes into a server key. It derives from the master seed, so all server keys have the same.
  /// Another ring gets other noise, even from the same seed.
  template <class AnyRing>
  [[nodiscard]] auto zeros_under(const TrlweKey<AnyRing>& key, const char* label) const {
    const Fingerprint ring = fingerprint_of<AnyRing>();
    const SecretSeed seed = master.derive(label + std::string(ring.begin(), ring.end()));
    return shared(SeededZeros<AnyRing>::generate(key, {seed.derive("mask").bytes(), seed.derive("noise")}));
  }

 private:
  [[nodiscard]] KeyId derived_id() const {
    KeyId id{};
    std::copy_n(master.derive("key id").bytes().begin(), id.size(), id.begin());
    return id;
  }

  /// A simulated key has zeros, so the phase of a sample is its body. That is all the simulator needs to take seeded
  /// ciphertexts, lists and tables as they are.
  template <class Shape>
  [[nodiscard]] TlweKey<Shape> secret(const char* label, bool simulated) const {
    if (simulated) return TlweKey<Shape>::from_coefficients(std::vector<std::int32_t>(Shape::dimension));
    return TlweKey<Shape>(master.derive(label));
  }

  /// A shared secret is derived again, since a key cannot be copied but by `from_coefficients`, which branches on
  /// whether it is valid. An adopted one has no seed.
  template <class Shape>
  [[nodiscard]] TlweKey<Shape> circuit_ring_secret() const {
    if (!SharesRingKey<P>) return secret<Shape>("circuit ring key", is_simulated());
    if (is_adopted) return TlweKey<Shape>::from_coefficients(ring_key.extracted().coefficients());
    return secret<Shape>("ring key", is_simulated());
  }
};

template <class P>
ClientSecrets<P>::ClientSecrets(SecretSeed seed, bool simulated)
    : master(std::move(seed)),
      lwe_key(secret<Lwe>("lwe key", simulated)),
      ring_key(secret<Extracted<Ring>>("ring key", simulated)),
      key_id(derived_id()) {
  if (simulated) std::copy(simulated_prefix.begin(), simulated_prefix.end(), key_id.begin());
}

}  // namespace tfhepp2::detail
