#pragma once

// A named set at its real size.

#include <vector>

#include "catch.hpp"
#include "process.hpp"
#include "session.hpp"

namespace test {

/// Sends a key and every message through files, a table and a gate, on every path, all on a small stack.
template <class P>
void check_full_size(const std::vector<tfhepp2::Simd>& paths = supported_paths(), unsigned stride = 1) {
  using namespace tfhepp2;
  using Value = Small<table_bits<P>>;
  const auto function = [](unsigned x) { return Value::wrap(5 * x + 3); };
  std::vector<unsigned> expected;
  std::vector<unsigned> actual;
  on_small_stack([&] {
    auto random = seeded_random(1);
    const auto client = ClientKey<P>::generate(random);
    const auto key = from_bytes<ServerKey<P>>(bytes_of(client.server_key(random)));
    for (const Simd simd : paths) {
      const Evaluator<P> evaluator(key, {.simd = simd});
      std::vector<Encrypted<Value, P>> values;
      for (unsigned m = 0; m <= Value::max; m += stride) {
        values.push_back(evaluator.bind(client.encrypt(Value(m), random)));
        expected.push_back(function(m));
      }
      evaluator.lookup(values, values, Table<Value, Value, P>(function));
      for (const auto& value : values) actual.push_back(client.decrypt(value));
      const auto odd = lookup(values[0], [](unsigned x) { return x % 2 == 1; });
      actual.push_back(client.decrypt(nand(odd, !odd)) ? 1 : 0);
      expected.push_back(1);
    }
  });
  CHECK(actual == expected);
}

/// The noise of `count` bootstraps of uniform samples under each of `keys` keys.
template <class P>
tfhepp2::NoiseMeter bootstrap_noise(std::uint8_t keys, std::size_t count,
                                    tfhepp2::Simd simd = tfhepp2::default_simd()) {
  using namespace tfhepp2;
  using Sample = Tlwe<RestingLwe<P>>;
  tfhepp2::NoiseMeter noise;
  Inputs inputs(1);
  Workspace workspace(default_threads());
  const auto table =
      make_test_vector<typename P::Ring, 1>([](unsigned /*m*/) { return to_torus<typename P::Ring::Torus>(0.25); });
  for (std::uint8_t seed = 0; seed < keys; ++seed) {
    Session<P> s(seed, {.simd = simd});
    std::vector<Sample> samples(count);
    for (Sample& sample : samples) sample = inputs.uniform<Sample>();
    bootstrap<P>(samples, s.evaluator.bootstrap_key(), samples, table, workspace);
    for (const Sample& sample : samples) noise.add(std::abs(to_real(phase(sample, s.client.resting_key()))) - 0.25);
  }
  return noise;
}

}  // namespace test
