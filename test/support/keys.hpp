#pragma once

// All the keys of a set, for tests of the algorithms on bare samples.

#include <tfhepp2/bootstrap/functional_bootstrap.hpp>

#include <cstdint>

#include "sampling.hpp"

namespace test {

template <class P>
struct BareKeys {
  explicit BareKeys(std::uint8_t seed, tfhepp2::Simd simd = tfhepp2::default_simd())
      : random(seeded_random(seed)),
        server(tfhepp2::SeededBootstrapKey<P>::generate(lwe, ring, random, workspace), workspace, simd) {}

  [[nodiscard]] const auto& resting() const {
    if constexpr (tfhepp2::set_shape<P>.order == tfhepp2::Order::key_switch_first) {
      return ring.extracted();
    } else {
      return lwe;
    }
  }

  tfhepp2::Random random;
  tfhepp2::Workspace workspace;
  tfhepp2::TlweKey<typename P::Lwe> lwe = tfhepp2::TlweKey<typename P::Lwe>::generate(random);
  tfhepp2::TrlweKey<typename P::Ring> ring = tfhepp2::TrlweKey<typename P::Ring>::generate(random);
  tfhepp2::BootstrapKey<P> server;
};

}  // namespace test
