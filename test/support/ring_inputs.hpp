#pragma once

// Many ring keys, for the tests of the key switches into and within a ring.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/session.hpp"
#include "tfhepp2/core/serializers.hpp"

namespace test {

template <class R>
struct RingKeys {
  RingKeys(std::uint8_t seed, tfhepp2::Simd path) : random(seeded_random(seed)), inputs(seed), simd(path) {}

  /// Every key goes through a file on its way.
  template <class Key, class... Arguments>
  Key make(const Arguments&... arguments) {
    using Seeded = typename Key::Seeded;
    return Key(from_bytes<Seeded>(bytes_of(Seeded::generate(arguments..., random, workspace))), workspace, simd);
  }

  template <class Sample>
  std::vector<Sample> uniform(std::size_t count) {
    std::vector<Sample> samples(count);
    for (Sample& sample : samples) sample = inputs.uniform<Sample>();
    return samples;
  }

  tfhepp2::Random random;
  Inputs inputs;
  tfhepp2::Simd simd;
  tfhepp2::Workspace workspace{1};
  tfhepp2::TrlweKey<R> ring = tfhepp2::TrlweKey<R>::generate(random);
};

/// Calls `run(keys)` under `count` keys, on each path in turn.
template <class R, class Run>
void for_each_key(std::uint8_t count, const Run& run) {
  const auto paths = supported_paths();
  for (std::uint8_t seed = 0; seed < count; ++seed) {
    RingKeys<R> keys(seed, paths[seed % paths.size()]);
    run(keys);
  }
}

template <class R, class Gadget>
struct RingCase {
  using Ring = R;
  using G = Gadget;
};

}  // namespace test
