// Table 4 and Figures 7 and 8 of Micciancio and Polyakov, "Bootstrapping in FHEW-like Cryptosystems".

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "bootstraps.hpp"
#include "fixture.hpp"

namespace bench {
namespace {

using namespace params::paper;

using TinyPrime = Fhew<FhewRow{8, 256, 256, 27, 14, 128, 7, 32}>;

template <class Set>
void add_gate(const std::string& name) {
  using P = Sized<Set, TinyPrime>;
  add_timed(name, 60, [](benchmark::State& state) {
    time_nand<P>(state, 1, 1);
    state.counters["key_mb"] = RotationKey<P>::memory_bytes / 1e6;
  });
}

template <class P>
void switch_key(benchmark::State& state) {
  Fixture<P> f(default_simd());
  const auto key = f.template make<typename BootstrapKey<P>::KeySwitch>(f.ring.extracted(), f.lwe);
  // Each input reads other rows, so a few would stay in the cache.
  std::vector<typename Fixture<P>::Output> in;
  std::generate_n(std::back_inserter(in), 64, [&] { return f.extracted(0.25); });
  Tlwe<typename P::Lwe> out;
  std::size_t next = 0;
  time(state, [&] { key_switch(out, key, in[next++ % in.size()], f.workspace); });
  f.expect(state, to_real(phase(out, f.lwe)), 0.25, 1.0 / 8);
}

/// STD128 with another LWE secret. Only its speed is of interest. A wide secret needs a finer modulus switch and a
/// quieter key switch than that set has, so the gate is left out and the rotation alone is timed, on a noiseless phase.
template <class S, class Strategy>
struct WithSecret : Sized<Std128, TinyPrime> {
  struct Lwe : Sized<Std128, TinyPrime>::Lwe {
    using Secret = S;
  };
  using Rotation = Strategy;
};

template <class S, class Strategy>
void add_rotation(const std::string& name) {
  add_timed("figure/" + name, 30, [](benchmark::State& state) {
    using P = WithSecret<S, Strategy>;
    Fixture<P> f(default_simd());
    const auto key = f.rotation_key();
    std::vector<RotationInput<P>> in(8);
    for (auto& sample : in) {
      modulus_switch<1>(sample, f.input(0));
      sample.words().back() =
          static_cast<std::uint16_t>((sample.body() - phase(sample, f.lwe)) % (2 * P::Ring::degree));
    }
    PolynomialOf<typename P::Ring> quarter;
    quarter[0] = to_torus<typename P::Ring::Torus>(0.25);
    Trlwe<typename P::Ring> accumulator;
    std::size_t next = 0;
    time(state, [&] {
      blind_rotate<P>(accumulator = accumulator.trivial(quarter), key, in[next++ % in.size()], f.workspace);
    });
    f.expect(state, accumulator, 0.25);
    state.counters["key_mb"] = RotationKey<P>::memory_bytes / 1e6;
  });
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_gate<Std128>("compare/fhew-ginx");
  add_gate<ByAp<Std128>>("compare/fhew-ap");
  add_gate<ByGinx<Std128>>("fhew/STD128/ginx");
  add_gate<Std128Opt>("fhew/STD128_OPT/ternary");
  add_gate<ByAp<Std128Opt>>("fhew/STD128_OPT/ap");
  add_gate<ByGinx<Std128Opt>>("fhew/STD128_OPT/ginx");
  add_gate<Std128Ap>("fhew/STD128_AP/ap");
  add_gate<Std128ApOpt>("fhew/STD128_APOPT/ap");
  add_gate<Std128QOpt>("fhew/STD128Q_OPT/ternary");
  add_gate<params::PrimeGates>("set/PrimeGates");
  add_gate<params::GaussianGates>("set/GaussianGates");
  add_timed("fhew/STD128/key-switch", 2000, switch_key<Sized<Std128, TinyPrime>>);
  add_timed("fhew/STD128_OPT/key-switch", 2000, switch_key<Sized<Std128Opt, TinyPrime>>);

  using rotation::Ap, rotation::Ginx;
  using Gaussian = secret::Gaussian<>;
  add_rotation<secret::Binary, Ginx<1>>("GINX, binary");
  add_rotation<secret::Ternary, Ginx<1, -1>>("GINX, ternary");
  add_rotation<secret::Ternary, rotation::Ternary>("GINX, ternary shortcut");
  add_rotation<Gaussian, Ginx<1, 2, 4, 8, 16, -32>>("GINX, Gaussian of 3.19");
  // The deviation is sqrt(512). The paper bounds it by twelve deviations, which takes ten terms.
  using Wide = secret::Gaussian<2263>;
  add_rotation<Wide, Ginx<1, 2, 4, 8, 16, 32, 64, 128, 256, -512>>("GINX, Gaussian of sqrt(n)");
  add_rotation<Gaussian, Ap<2>>("AP base 2, any secret");
  add_rotation<Wide, Ap<32>>("AP base 32, any secret");
  add_rotation<secret::Binary, rotation::Automorphism<>>("Automorphisms, binary");
  add_rotation<secret::Ternary, rotation::Automorphism<>>("Automorphisms, ternary");
  add_rotation<Gaussian, rotation::Automorphism<>>("Automorphisms, Gaussian of 3.19");
  return true;
}();

}  // namespace
}  // namespace bench
