// The parts of a bootstrap, on each SIMD path and on FFTW.

#include <benchmark/benchmark.h>
#include <tfhepp2/poly/fftw.hpp>
#include <tfhepp2/tfhepp2.hpp>

#include <cstddef>
#include <cstdlib>
#include <string>
#include <vector>

#include "harness.hpp"

namespace {

using namespace tfhepp2;
using bench::check;
using P = bench::Sized<params::paper::TfheRsIntegers>;
using G = P::RotationGadget;

template <class B>
struct RingOn : P::Ring {
  using Backend = B;
};

/// One negacyclic product: decomposition, forward transform, multiplication by a transformed factor, and the way back.
template <class Backend, std::size_t N>
void product(benchmark::State& state, Simd simd) {
  using Engine = detail::Engine<Backend, std::uint32_t, N, Gadget<10, 1>, 1, 1>;
  Workspace workspace;
  Engine engine(simd, workspace);
  detail::Buffer<std::uint32_t> words(2 * N);
  detail::Stream({}, 0).fill(words.span());
  detail::Buffer<typename Engine::Element> factor(Engine::size);
  engine.set_entry(factor.data(), 0, 0, words.data() + N);
  detail::Buffer<std::uint32_t> sum(N);
  for ([[maybe_unused]] auto iteration : state) engine.add_product(sum.data(), words.data(), factor.data(), {});
  // Some coefficients by the schoolbook. Each product may round one by a unit.
  for (std::size_t k = 0; k < N; k += N / 8 - 1) {
    std::uint32_t exact = 0;
    for (std::size_t i = 0; i < N; ++i) {
      const auto digit = static_cast<std::uint32_t>(decompose<Gadget<10, 1>>(words.data()[i])[0]);
      exact += (i <= k ? digit : -digit) * words.data()[N + (k - i) % N];
    }
    const auto error =
        static_cast<std::int32_t>(sum.data()[k] - exact * static_cast<std::uint32_t>(state.iterations()));
    check(state, std::abs(std::int64_t{error}) <= state.iterations());
  }
}

template <class Backend>
void external(benchmark::State& state, Simd simd) {
  using Ring = RingOn<Backend>;
  Random random;
  Workspace workspace;
  const auto key = TrlweKey<Ring>::generate(random);
  const FourierTrgsw<Ring, G> one(encrypt_trgsw<G>(1, key, random), simd);
  PolynomialOf<Ring> message;
  message[0] = encode<std::uint64_t, 4>(5);
  const auto in = encrypt(message, key, random);
  Trlwe<Ring> out;
  external_product(out, one, in, workspace);
  for ([[maybe_unused]] auto iteration : state) external_product(out, one, in, workspace);
  check(state, decode<4>(phase(out, key)[0]) == 5);
}

/// Back to back, so part of the key stays in the last-level cache; inside a bootstrap it comes from memory.
template <std::size_t Batch>
void switch_key(benchmark::State& state, Simd simd) {
  using From = Extracted<P::Ring>;
  Random random;
  Workspace workspace;
  const auto from = TlweKey<From>::generate(random);
  const auto to = TlweKey<P::Lwe>::generate(random);
  const KeySwitchKey key(SeededKeySwitchKey<From, P::Lwe, P::KeySwitchGadget>::generate(from, to, random, workspace),
                         workspace, simd);
  const std::vector in(Batch, encrypt(encode<std::uint64_t, 4>(5), from, random));
  std::vector<Tlwe<P::Lwe>> out(Batch);
  for ([[maybe_unused]] auto iteration : state) key_switch(out, key, in, workspace);
  check(state, decode<4>(phase(out.back(), to)) == 5);
}

using Function = void (*)(benchmark::State&, Simd);

void add(const std::string& name, Function function, Simd simd = Simd::portable) {
  benchmark::RegisterBenchmark(name.c_str(), function, simd)->Unit(benchmark::kMicrosecond);
}

void add_each_path(const std::string& name, Function function) {
  for (const Simd simd : all_simd_paths) {
    if (is_supported(simd)) add(name + "/" + std::string(to_string(simd)), function, simd);
  }
}

template <std::size_t N>
void add_products() {
  const std::string name = "product/" + std::to_string(N);
  constexpr std::size_t n = bench::tiny ? 256 : N;
  add_each_path(name, product<backend::Fft, n>);
  add(name + "/fftw", product<backend::Fftw, n>);
  add(name + "/karatsuba", product<backend::Karatsuba, n>);
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_products<512>();
  add_products<2048>();
  add_products<16384>();
  add_each_path("external_product", external<backend::Fft>);
  add("external_product/fftw", external<backend::Fftw>);
  add_each_path("key_switch", switch_key<1>);
  add_each_path("key_switch-x32", switch_key<32>);
  return true;
}();

}  // namespace
