// Every row of Table 3 of Guimaraes, Borin and Aranha, "MOSFHET", on that paper's set.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "fixture.hpp"

namespace bench {
namespace {

struct TinyVariants : params::insecure::TinyGates {
  using RotationGadget = Gadget<15, 2>;
  using Encoding = Blocks<2>;
  using RingSwitchGadget = Gadget<15, 2, KeyWords::compressed>;
  using CircuitGadget = Gadget<7, 2>;
  using TrgswGadget = CircuitGadget;
  using PubMuxGadget = Gadget<1, 2>;
  using RelinearizationGadget = RotationGadget;
};

using P = Sized<params::paper::Mosfhet, TinyVariants>;
using Ring = P::Ring;
using F = Fixture<P>;

unsigned successor(unsigned m) { return (m + 1) % 4; }

PolynomialOf<Ring> test_vector() {
  return make_test_vector<Ring, 2>([](unsigned m) { return encode<std::uint64_t, 2>(successor(m)); });
}

template <unsigned Bits>
struct UnfoldedBy : P {
  using Rotation = rotation::Unfolded<Bits>;
};

template <class Set, std::size_t Batch = 1>
void functional(benchmark::State& state, Simd simd) {
  Fixture<Set> f(simd);
  const auto key = f.rotation_key();
  const std::vector in(Batch, f.input(0.25));
  const auto table = test_vector();
  std::vector<F::Output> out(Batch);
  time(state, [&] { functional_bootstrap(out, key, in, table, f.workspace); });
  f.expect(state, out.back(), 0.375);
}

template <bool Setup>
void trgsw(benchmark::State& state, Simd simd) {
  F f(simd);
  const auto key = f.rotation_key();
  const auto in = f.input(0.25);
  const auto table = encrypt(test_vector(), f.ring, f.random);
  Trgsw<Ring, P::TrgswGadget> rows;
  F::Output out;
  const auto rotate = [&] {
    trgsw_bootstrap<P::TrgswGadget>(rows, key, in, f.workspace);
    return FourierTrgsw(rows, simd);
  };
  auto monomial = rotate();
  const auto apply = [&] { trgsw_lookup(out, monomial, table, f.workspace); };
  Setup ? time(state, [&] { monomial = rotate(); }) : time(state, apply);
  apply();
  f.expect(state, out, 0.375);
}

template <bool Setup>
void multi_value(benchmark::State& state, Simd simd) {
  F f(simd);
  const auto key = f.rotation_key();
  const auto in = f.input(0.25);
  const FactoredTable<Ring, 2> table(successor);
  Trlwe<Ring> accumulator;
  F::Output out;
  const auto rotate = [&] { multi_value_rotate(accumulator, key, in, encode<std::uint64_t, 2>(1), f.workspace); };
  const auto apply = [&] { multi_value_extract(out, accumulator, table); };
  rotate();
  Setup ? time(state, rotate) : time(state, apply);
  apply();
  f.expect(state, out, 0.375);
}

template <class Key>
void to_ring(benchmark::State& state, Simd simd) {
  F f(simd);
  const auto key = f.make<Key>(f.ring);
  const auto in = f.extracted(0.25);
  Trlwe<Ring> out;
  time(state, [&] { key_switch(out, key, in, f.workspace); });
  f.expect(state, out, 0.25);
  state.counters["key_mb"] = Key::memory_bytes / 1e6;
}

template <auto... Options>
using TableKey = KeySwitchKey<Extracted<Ring>, Ring, Gadget<4, 8, Options...>>;

void to_lwe(benchmark::State& state, Simd simd) {
  F f(simd);
  const auto key = f.make<BootstrapKey<P>::KeySwitch>(f.ring.extracted(), f.lwe);
  // Each input reads other rows, so one input alone would stay in the cache.
  std::vector<F::Output> in;
  std::generate_n(std::back_inserter(in), 8, [&] { return f.extracted(0.25); });
  Tlwe<P::Lwe> out;
  std::size_t next = 0;
  time(state, [&] { key_switch(out, key, in[next++ % in.size()], f.workspace); });
  F::expect(state, to_real(phase(out, f.lwe)), 0.25);
}

struct Refined : P {
  using TraceGadget = P::RotationGadget;
  using SchemeSwitchGadget = P::RotationGadget;
};

template <TableLayout Layout, class Set = P>
void circuit(benchmark::State& state, Simd simd) {
  Fixture<Set> f(simd);
  const auto key = f.rotation_key();
  const auto embedding = f.template make<EmbeddingKey<Set>>(f.ring);
  const auto mask_rows = f.template make<MaskRowKey<Set>>(f.ring);
  const auto in = f.input(0.25);
  Selector<Set> out;
  time(state, [&] { circuit_bootstrap<Layout>(out, key, embedding, mask_rows, in, f.workspace); });
  f.expect_selector(state, out, true);
}

template <class Set, class G, class Backend>
void tensor(benchmark::State& state, Simd simd) {
  using R = typename Set::Ring;
  Fixture<Set> f(simd);
  const auto key = f.template make<RelinearizationKey<R, G>>(f.ring);
  PolynomialOf<R> three;
  three[0] = encode_unpadded<typename R::Torus, 2>(3);
  const auto a = encrypt(three, f.ring, f.random);
  const auto b = encrypt(three, f.ring, f.random);
  Trlwe<R> out;
  time(state, [&] { tensor_product<2, Backend>(out, key, a, b, f.workspace); });
  f.expect(state, out, 0.25);
}

template <TableLayout Layout, bool Tensor>
void full_domain(benchmark::State& state, Simd simd) {
  F f(simd);
  const auto key = f.rotation_key();
  const auto embedding = f.make<EmbeddingKey<P>>(f.ring);
  const auto relinearization = f.make<RelinearizationKey<Ring, P::RelinearizationGadget>>(f.ring);
  const FullDomainTable<P> table(successor);
  const auto in = f.input(0.5);
  F::Output out;
  time(state, [&] {
    Tensor ? tensor_full_domain_bootstrap<Layout>(out, key, embedding, relinearization, in, table, f.workspace)
           : pub_mux_full_domain_bootstrap<Layout>(out, key, embedding, in, table, f.workspace);
  });
  f.expect(state, out, 0.75);
}

void chaining(benchmark::State& state, Simd simd) {
  F f(simd);
  const auto key = f.make<BootstrapKey<P>>(f.lwe, f.ring);
  const FullDomainTable<P> table(successor);
  const auto in = f.input(0.5);
  F::Output out;
  time(state, [&] { chaining_full_domain_bootstrap(out, key, in, table, f.workspace); });
  f.expect(state, out, 0.75);
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  using enum TableLayout;
  add_row("compare/mosfhet-bootstrap", functional<P>, 50);
  add_row("compare/mosfhet-circuit", circuit<interleaved>, 10);
  add_row("compare/mosfhet-full-domain", chaining, 25);

  add_vector_rows("mosfhet/bootstrap", functional<P>, 50);
  add_vector_rows("mosfhet/trgsw-setup", trgsw<true>, 8);
  add_vector_rows("mosfhet/trgsw-per-table", trgsw<false>, 5000);
  add_vector_rows("mosfhet/multi-value-setup", multi_value<true>, 50);
  add_vector_rows("mosfhet/multi-value-per-table", multi_value<false>, 20000);
  add_vector_rows("mosfhet/ring-switch", to_ring<TableKey<>>, 10);
  add_vector_rows("mosfhet/ring-switch-aes", to_ring<TableKey<KeyWords::compressed>>, 10);
  add_vector_rows("mosfhet/ring-switch-shake256", to_ring<TableKey<KeyWords::compressed, Masks::shake256>>, 1);
  add_vector_rows("mosfhet/ring-switch-xoroshiro", to_ring<TableKey<KeyWords::compressed, Masks::insecure_xoroshiro>>,
                  10);
  add_vector_rows("mosfhet/lwe-switch", to_lwe, 100);
  add_vector_rows("mosfhet/ring-switch-cdks", to_ring<EmbeddingKey<Refined>>, 1000);
  add_vector_rows("mosfhet/circuit", circuit<separate>, 5);
  add_vector_rows("mosfhet/circuit-many-lut", circuit<interleaved>, 5);
  add_vector_rows("mosfhet/circuit-refined", circuit<interleaved, Refined>, 30);
  add_vector_rows("mosfhet/tensor-karatsuba", tensor<P, P::RelinearizationGadget, backend::Karatsuba>, 100);
  add_vector_rows("mosfhet/tensor-limbs", tensor<P, P::RelinearizationGadget, backend::Limbs>, 1000);
  add_vector_rows("mosfhet/tensor-fft-64", tensor<P, P::RelinearizationGadget, backend::Fft>, 5000);
  add_vector_rows(
      "mosfhet/tensor-fft-32",
      tensor<Sized<params::paper::TfheLibrary, P>, Sized<Gadget<8, 3>, P::RelinearizationGadget>, backend::Fft>, 5000);
  add_vector_rows("mosfhet/pub-mux", full_domain<separate, false>, 5);
  add_vector_rows("mosfhet/pub-mux-many-lut", full_domain<interleaved, false>, 5);
  add_vector_rows("mosfhet/tensor-full-domain", full_domain<separate, true>, 5);
  add_vector_rows("mosfhet/tensor-full-domain-many-lut", full_domain<interleaved, true>, 5);
  add_vector_rows("mosfhet/chaining", chaining, 25);
  add_vector_rows("mosfhet/unfolded-2", functional<UnfoldedBy<2>>, 30);
  add_vector_rows("mosfhet/unfolded-4", functional<UnfoldedBy<4>>, 10);
  add_vector_rows("mosfhet/unfolded-8", functional<UnfoldedBy<8>>, 2);
  add_vector_rows("mosfhet/bootstrap-x16", functional<P, 16>, 4);
  add_vector_rows("mosfhet/unfolded-2-x16", functional<UnfoldedBy<2>, 16>, 4);
  add_vector_rows("mosfhet/unfolded-4-x16", functional<UnfoldedBy<4>, 16>, 2);
  return true;
}();

}  // namespace
}  // namespace bench
