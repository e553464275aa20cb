// What works on whole polynomials: ring key switches, automorphisms, the trace, the scheme switch and products.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/ring_inputs.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/keyswitch/key_switch.hpp"
#include "tfhepp2/keyswitch/ring_key_switch.hpp"
#include "tfhepp2/keyswitch/scheme_switch.hpp"
#include "tfhepp2/keyswitch/tlwe_product.hpp"
#include "tfhepp2/keyswitch/trace.hpp"

namespace {

using namespace tfhepp2;
using test::Ring;
using test::RingCase;
using test::U128;
using test::U32;
using test::U64;

using On32 = RingCase<Ring<U32, 256, 1, -29>, Gadget<7, 3>>;
using On64 = RingCase<Ring<U64, 256, 2, -50, secret::Ternary>, Gadget<15, 2>>;
using On128 = RingCase<test::ByLimbs<Ring<U128, 256, 1, -95>>, Gadget<45, 1>>;

TEMPLATE_TEST_CASE("a ring key switch changes the key and the rank, for ring and LWE samples", "", On32,
                   On64 AND_IN_FULL(On128)) {
  using To = typename TestType::Ring;
  using G = typename TestType::G;
  using From = Ring<typename To::Torus, 256, 2, -20>;
  NoiseMeter ring;
  NoiseMeter lwe;
  test::for_each_key<To>(40, [&](auto& keys) {
    const auto from = TrlweKey<From>::generate(keys.random);
    const auto key = keys.template make<RingKeySwitchKey<From, To, G>>(from, keys.ring);
    const auto in = keys.template uniform<Trlwe<From>>(20);
    std::vector<Trlwe<To>> out(in.size());
    key_switch(out, key, in, keys.workspace);
    for (std::size_t i = 0; i < in.size(); ++i) ring.add(phase(out[i], keys.ring), phase(in[i], from));

    const auto samples = keys.template uniform<Tlwe<Extracted<From>>>(128);
    std::vector<Tlwe<Extracted<To>>> switched(samples.size());
    key_switch(switched, key, samples, keys.workspace);
    for (std::size_t i = 0; i < samples.size(); ++i)
      lwe.add(phase(switched[i], keys.ring.extracted()), phase(samples[i], from.extracted()));
  });
  CHECK_NOISE(ring, noise::ring_key_switch<From, To, G>);
  CHECK_NOISE(lwe, noise::ring_key_switch<From, To, G>);
}

TEMPLATE_TEST_CASE("an automorphism substitutes a power of X, and a scheme switch multiplies by the secret", "", On32,
                   On64 AND_IN_FULL(On128)) {
  using R = typename TestType::Ring;
  using G = typename TestType::G;
  NoiseMeter substituted;
  NoiseMeter switched;
  test::for_each_key<R>(120, [&](auto& keys) {
    const auto in = keys.template uniform<Trlwe<R>>(20);
    auto out = in;
    automorphism(out, keys.template make<AutomorphismKey<R, G, 301>>(keys.ring), out, keys.workspace);
    for (std::size_t i = 0; i < in.size(); ++i) {
      const auto before = phase(in[i], keys.ring);
      PolynomialOf<R> expected;
      for (std::size_t t = 0; t < 256; ++t) expected[t * 301 % 256] = t * 301 % 512 < 256 ? before[t] : 0 - before[t];
      substituted.add(phase(out[i], keys.ring), expected);
    }
    out = in;
    scheme_switch(out, keys.template make<SchemeSwitchKey<R, G>>(keys.ring), R::rank - 1, out, keys.workspace);
    const auto secret = keys.ring.extracted().coefficients().last(R::degree);
    for (std::size_t i = 0; i < in.size(); ++i)
      switched.add(phase(out[i], keys.ring), -test::schoolbook_product(secret, phase(in[i], keys.ring)));
  });
  CHECK_NOISE(substituted, noise::automorphism<R, G>);
  CHECK_NOISE(switched, noise::scheme_switch<R, G>);
}

TEMPLATE_TEST_CASE("the trace converts one LWE sample or many, with no factor N", "", On32, On64 AND_IN_FULL(On128)) {
  using R = typename TestType::Ring;
  using Key = TraceKey<R, typename TestType::G>;
  NoiseMeter messages;
  NoiseMeter everywhere;
  test::for_each_key<R>(20, [&](auto& keys) {
    const auto key = keys.template make<Key>(keys.ring);
    for (const std::size_t group : {1U, 3U, 16U, 256U}) {
      const auto in = keys.template uniform<Tlwe<Extracted<R>>>(group < 16 ? 12 : group);
      std::vector<Trlwe<R>> out(in.size() / group);
      group == 1 ? key_switch(out, key, in, keys.workspace) : pack(out, key, in, keys.workspace);
      for (std::size_t i = 0; i < out.size(); ++i) {
        auto error = phase(out[i], keys.ring);
        for (std::size_t z = 0; z < group; ++z) {
          messages.add(error[z * 256 / std::bit_ceil(group)] -= phase(in[i * group + z], keys.ring.extracted()), {});
        }
        if (group == 1) everywhere.add(error, {});
      }
    }
  });
  CHECK_NOISE(messages, Key::added_noise.at_message());
  CHECK_NOISE(everywhere, Key::added_noise.mean(R::degree));
}

template <class Case, class Backend>
void check_tensor_product() {
  using R = typename Case::Ring;
  using G = typename Case::G;
  using Torus = typename R::Torus;
  NoiseMeter noise;
  test::for_each_key<R>(120, [&](auto& keys) {
    const auto key = keys.template make<RelinearizationKey<R, G>>(keys.ring);
    std::array<std::vector<Trlwe<R>>, 2> operands;
    std::vector<PolynomialOf<R>> expected;
    for (int i = 0; i < 12; ++i) {
      auto clear = keys.template uniform<PolynomialOf<R>>(2);
      const auto encoded = [](PolynomialOf<R> p) {  // the low two bits
        for (Torus& word : p.words()) word <<= 8 * sizeof(Torus) - 2;
        return p;
      };
      for (std::size_t side = 0; side < 2; ++side)
        operands[side].push_back(encrypt(encoded(clear[side]), keys.ring, keys.random));
      expected.push_back(encoded(test::schoolbook_product(clear[0].words(), clear[1])));
    }
    tensor_product<2, Backend>(operands[0], key, operands[0], operands[1], keys.workspace);
    for (std::size_t i = 0; i < expected.size(); ++i) noise.add(phase(operands[0][i], keys.ring), expected[i]);
  });
  constexpr noise_model::RingNoise fresh{noise::fresh<R>};
  CHECK_NOISE(noise, noise::tensor_product<2, R, G, Backend>(fresh, fresh));
}

TEMPLATE_TEST_CASE("a tensor product multiplies polynomials, by FFT and by Karatsuba", "", On32, On64,
                   (RingCase<Ring<U64, 256, 1, -60>, Gadget<9, 6>>)) {
  check_tensor_product<TestType, backend::Fft>();
  check_tensor_product<TestType, backend::Karatsuba>();
}

TEST_CASE("on the 128-bit torus, the precision of its own products decides the noise of a tensor product") {
  check_tensor_product<RingCase<Ring<U128, 256, 1, -120, secret::Ternary>, Gadget<40, 2>>, backend::Fft>();
  check_tensor_product<RingCase<Ring<U128, 256, 1, -120>, Gadget<40, 2>>, backend::Limbs>();
}

TEST_CASE("a tensor product by limbs has Karatsuba's very words, even for the largest factors") {
  using R = On64::Ring;
  test::for_each_key<R>(4, [&](auto& keys) {
    const auto key = keys.template make<RelinearizationKey<R, On64::G>>(keys.ring);
    auto a = keys.template uniform<Trlwe<R>>(4);
    auto b = keys.template uniform<Trlwe<R>>(4);
    // Every digit of 22 bits is at its least, and so is the top limb.
    std::ranges::fill(a[0].words(), 0x7ffff7ffffe00000);
    std::ranges::fill(b[0].words(), U64{1} << 63U);
    std::ranges::fill(a[1].words(), 0x5555555555555555);
    std::ranges::fill(b[1].words(), 0x5555555555555555);
    auto expected = a;
    tensor_product<2, backend::Karatsuba>(expected, key, a, b, keys.workspace);
    tensor_product<2, backend::Limbs>(a, key, a, b, keys.workspace);
    CHECK((a == expected));
  });
}

template <class Case, class Embedding>
void check_tlwe_product(std::uint8_t key_count) {
  using R = typename Case::Ring;
  using G = typename Case::G;
  using Torus = typename R::Torus;
  NoiseMeter noise;
  test::for_each_key<R>(key_count, [&](auto& keys) {
    std::vector<Tlwe<Extracted<R>>> a;
    std::vector<Tlwe<Extracted<R>>> b;
    for (unsigned i = 0; i < 128; ++i) {
      a.push_back(encrypt(to_torus<Torus>(i % 8 / 8.0), keys.ring.extracted(), keys.random));
      b.push_back(encrypt(to_torus<Torus>((i >> 3U) / 8.0), keys.ring.extracted(), keys.random));
    }
    tlwe_product<3>(b, keys.template make<Embedding>(keys.ring),
                    keys.template make<RelinearizationKey<R, G>>(keys.ring), a, b, keys.workspace);
    for (unsigned i = 0; i < 128; ++i)
      noise.add(phase(b[i], keys.ring.extracted()), to_torus<Torus>(i % 8 * (i >> 3U) / 8.0));
  });
  CHECK_NOISE(noise, noise::tlwe_product<3, Embedding, R, G>(noise::fresh<R>, noise::fresh<R>));
}

TEST_CASE("LWE samples multiply, on every pair of messages") {
  check_tlwe_product<On64, TraceKey<On64::Ring, On64::G>>(40);
  check_tlwe_product<On128, KeySwitchKey<Extracted<On128::Ring>, On128::Ring, On128::G>>(40);
}

}  // namespace
