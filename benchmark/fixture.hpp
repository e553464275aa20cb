#pragma once

// Keys and inputs for the benchmarks on bare samples.

#include <benchmark/benchmark.h>

#include <tfhepp2/tfhepp2.hpp>

#include <cmath>
#include <functional>
#include <string>

#include "harness.hpp"

namespace bench {

using namespace tfhepp2;

template <class P>
struct Fixture {
  using Ring = typename P::Ring;
  using Output = Tlwe<Extracted<Ring>>;

  explicit Fixture(Simd path) : simd(path) {}

  /// Key generation uses every thread. What is timed uses one.
  template <class Key, class... Secrets>
  Key make(const Secrets&... secrets) {
    Workspace all(default_threads());
    return Key(Key::Seeded::generate(secrets..., random, all), all, simd);
  }

  RotationKey<P> rotation_key() { return make<RotationKey<P>>(lwe, ring); }

  /// An input of a rotation, with this phase.
  Tlwe<typename P::Lwe> input(double turns) { return encrypt(to_torus<typename P::Lwe::Torus>(turns), lwe, random); }

  Output extracted(double turns) { return encrypt(to_torus<typename Ring::Torus>(turns), ring.extracted(), random); }

  static void expect(benchmark::State& state, double found, double turns, double margin = 1.0 / 32) {
    check(state, std::abs(std::remainder(found - turns, 1.0)) <= margin);
  }
  void expect(benchmark::State& state, const Output& sample, double turns) const {
    expect(state, to_real(phase(sample, ring.extracted())), turns);
  }
  void expect(benchmark::State& state, const Trlwe<Ring>& sample, double turns) const {
    expect(state, to_real(phase(sample, ring)[0]), turns);
  }

  /// Checks that a selector encrypts `bit`, by a CMUX.
  template <class Sample>
  void expect_selector(benchmark::State& state, const Sample& selector, bool bit) {
    PolynomialOf<Ring> quarter;
    quarter[0] = to_torus<typename Ring::Torus>(0.25);
    Trlwe<Ring> chosen;
    cmux(chosen, FourierTrgsw(selector), encrypt(quarter, ring, random), encrypt_zero(ring, random), workspace);
    expect(state, chosen, bit ? 0.25 : 0);
  }

  Simd simd;
  Random random;
  Workspace workspace;
  TlweKey<typename P::Lwe> lwe = TlweKey<typename P::Lwe>::generate(random);
  TrlweKey<Ring> ring = TrlweKey<Ring>::generate(random);
};

/// Times `body` after one call that warms the workspace.
template <class Body>
void time(benchmark::State& state, const Body& body) {
  body();
  for ([[maybe_unused]] auto iteration : state) body();
}

using OnPath = void (*)(benchmark::State&, Simd);

/// Registers a benchmark with a fixed count of iterations, so that it makes its keys once only.
inline void add_timed(const std::string& name, int iterations, const std::function<void(benchmark::State&)>& function) {
  benchmark::RegisterBenchmark(name.c_str(), function)
      ->Iterations(tiny ? 1 : iterations)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

/// The same for a function of the SIMD path, on the default one.
inline void add_row(const std::string& name, OnPath function, int iterations) {
  add_timed(name, iterations, [function](benchmark::State& state) { function(state, default_simd()); });
}

/// The same on the AVX2 and the AVX-512 path, as far as the CPU has them.
inline void add_vector_rows(const std::string& name, OnPath function, int iterations) {
  for (const Simd simd : {Simd::avx2, Simd::avx512}) {
    if (!is_supported(simd)) continue;
    add_timed(name + "/" + std::string(to_string(simd)), iterations,
              [=](benchmark::State& state) { function(state, simd); });
  }
}

}  // namespace bench
