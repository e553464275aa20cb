// AP, GINX and automorphisms, for every kind of secret, on the torus and modulo a prime.

#include <array>
#include <bit>
#include <cstddef>
#include <vector>

#include "support/full_size.hpp"
#include "support/variants.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using rotation::Ap;
using rotation::Ginx;
using test::U32;
using test::U64;

template <unsigned Bits>
struct PrimeRing {
  using Torus = Prime<Bits, 256>;
  using Secret = secret::Ternary;
  static constexpr std::size_t degree = 256;
  static constexpr std::size_t rank = 1;
  static constexpr double noise_stddev = 3.19 / static_cast<double>(Torus::modulus);
};

template <class Secret, class Strategy, class Ring, class G, std::size_t Modulus = 512, std::size_t Dimension = 24>
struct Case : test::Set<test::Lwe<U32, Dimension, -22, Secret>, Ring, G, Gadget<4, 5, KeyRows::per_value>, Blocks<1>,
                        Strategy, Order::rotation_first> {
  static constexpr std::size_t switched_modulus = Modulus;
};

using Small27 = PrimeRing<27>;
using OnTorus = test::Ring<U64, 256, 1, -48>;
using Gaussian = secret::Gaussian<>;
using SixTerms = Ginx<1, 2, 4, 8, 16, -32>;
using secret::Ternary;

TEMPLATE_TEST_CASE("every strategy bootstraps, with the modelled noise", "",
                   (Case<Ternary, rotation::Ternary, Small27, Gadget<7, 4>, 128>),
                   (Case<Gaussian, Ap<3>, Small27, Gadget<7, 4>, 512, 6>),
                   (Case<Gaussian, rotation::Automorphism<>, Small27, Gadget<7, 4>, 256, 6>),
                   (Case<Ternary, Ap<6>, OnTorus, Gadget<23, 1>, 128, 12>),
                   (Case<Gaussian, SixTerms, OnTorus, Gadget<23, 1>, 512, 10>),
                   (Case<Ternary, rotation::Ternary, OnTorus, Gadget<23, 1>>)
                       AND_IN_FULL((Case<secret::Binary, rotation::Cggi<>, Small27, Gadget<7, 4>>),
                                   (Case<secret::Binary, rotation::Unfolded<2>, PrimeRing<37>, Gadget<10, 2>, 512, 48>),
                                   (Case<Ternary, Ginx<1, -2>, Small27, Gadget<7, 4>, 256>),
                                   (Case<Ternary, rotation::Ternary, PrimeRing<37>, Gadget<10, 2>>))) {
  using P = TestType;
  using Torus = typename P::Ring::Torus;
  const auto vector = make_test_vector<typename P::Ring, 1>([](unsigned m) { return to_torus<Torus>(0.3 - 0.41 * m); });
  NoiseMeter switched;
  const auto rotated = test::measure<P>(4, [&](auto& keys, const auto& messages, auto& measured) {
    test::Outputs<P> out(messages.size());
    functional_bootstrap(out, keys.server.rotation, test::encrypt_all(keys, messages, 2), vector, keys.workspace);
    std::vector<Tlwe<typename P::Lwe>> back(out.size());
    key_switch(back, keys.server.key_switch, out, keys.workspace);
    for (std::size_t i = 0; i < out.size(); ++i) {
      const double found = to_real(phase(out[i], keys.ring.extracted()));
      measured.add(found - (0.3 - 0.41 * (messages[i] % 2)) * (messages[i] < 2 ? 1 : -1));
      switched.add(to_real(phase(back[i], keys.lwe)) - found);
    }
  });
  CHECK_NOISE(rotated, noise::blind_rotation<P>);
  CHECK_NOISE(switched, noise::budget<P>.key_switch);
}

TEMPLATE_TEST_CASE("every gate works modulo a prime, through files", "",
                   (Case<Ternary, rotation::Ternary, Small27, Gadget<7, 4>, 128>),
                   (Case<Gaussian, Ap<3>, Small27, Gadget<7, 4>, 512, 6>)) {
  test::check_full_size<TestType>();
  test::Session<TestType> s;
  for (unsigned bits = 0; bits < 8; ++bits) {
    const bool x = (bits & 1U) != 0;
    const bool y = (bits & 2U) != 0;
    const bool z = bits >= 4;
    const auto a = s.in(x);
    const auto b = s.in(y);
    CHECK(std::array{s.out(a & b), s.out(nand(a, b)), s.out(a | b), s.out(nor(a, b)), s.out(a ^ b), s.out(xnor(a, b)),
                     s.out(!a), s.out(majority(a, b, s.in(z)))} ==
          std::array{x && y, !(x && y), x || y, !(x || y), x != y, x == y, !x, std::popcount(bits) >= 2});
  }
}

TEST_CASE("a variant of the bootstrap runs on a ternary secret") {
  using P = Case<Ternary, rotation::Ternary, OnTorus, Gadget<23, 1>>;
  test::BareKeys<P> keys(1);
  test::Outputs<P> out(2);
  chaining_full_domain_bootstrap(out, keys.server, test::encrypt_all(keys, {0, 1}, 1),
                                 FullDomainTable<P>([](unsigned m) { return 1 - m; }), keys.workspace);
  for (unsigned m = 0; m < 2; ++m) CHECK(decode_unpadded<1>(phase(out[m], keys.ring.extracted())) == 1 - m);
}

TEST_CASE("AP refuses an input that is switched too finely") {
  using P = Case<Ternary, Ap<6>, OnTorus, Gadget<23, 1>, 128, 12>;
  test::BareKeys<P> keys(1);
  RotationInput<P> in;
  in.words()[0] = 1;
  Trlwe<OnTorus> accumulator;
  CHECK_THROWS_AS(blind_rotate<P>(accumulator, keys.server.rotation, in, keys.workspace), RangeError);
}

TEST_CASE("the paper's formulas come near its printed failure rates") {
  using namespace params::paper;
  const auto rate = [](const FhewRow& row, bool by_ap) {
    return noise_model::log2_fhew_failure(row, noise_model::fhew_deviation(row, by_ap));
  };
  CHECK(rate(Std128::row, true) == Approx(-52).margin(5));
  CHECK(rate(Std256::row, false) == Approx(-33).margin(3));
  CHECK(rate(Std128Ap::row, false) == Approx(-25).margin(3));
  CHECK(Std192::row.switch_digits() == 4);
  CHECK(Ap<46>::per_coefficient(2048) == 45 + 44);
  CHECK(Ap<32>::per_coefficient(2048) == 31 + 31 + 1);
}

TEST_CASE("the set with Gaussian secrets is sound") {
  CHECK(security_bits<params::GaussianGates> >= 128);
  CHECK(log2_failure<params::GaussianGates> <= -128);
}

TEST_CASE("the sound set modulo a prime works at full size") {
  CHECK(security_bits<params::PrimeGates> >= 128);
  CHECK(log2_failure<params::PrimeGates> <= -128);
  test::check_full_size<params::PrimeGates>();
}

}  // namespace
