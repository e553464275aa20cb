// The parts of a bootstrap, on each SIMD path and on FFTW.

#include <benchmark/benchmark.h>
#include <tfhepp2/poly/fftw.hpp>
#include <tfhepp2/tfhepp2.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace {

using namespace tfhepp2;
using P = params::paper::TfheRsIntegers;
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
  for ([[maybe_unused]] auto iteration : state) {
    engine.add_product(words.data() + N, words.data(), factor.data(), {});
    benchmark::ClobberMemory();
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
  if (decode<4>(phase(out, key)[0]) != 5) state.SkipWithError("wrong result");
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
  if (decode<4>(phase(out.back(), to)) != 5) state.SkipWithError("wrong result");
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
  add_each_path(name, product<backend::Fft, N>);
  add(name + "/fftw", product<backend::Fftw, N>);
  add(name + "/karatsuba", product<backend::Karatsuba, N>);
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
