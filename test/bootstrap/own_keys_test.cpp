// Rotations that own further keys, such as the one by automorphisms, and those keys.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "support/by_halves.hpp"
#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/schoolbook.hpp"
#include "support/session.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using test::U32;
using test::U64;

template <std::size_t Modulus, unsigned Window>
struct ByAutomorphisms
    : test::Set<test::Lwe<U32, 40, -22, secret::Ternary>, test::Ring<U64, 256, 1, -45, secret::Ternary>, Gadget<23, 1>,
                Gadget<4, 5>, Blocks<1>, rotation::Automorphism<Window>> {
  static constexpr std::size_t switched_modulus = Modulus;
};

TEMPLATE_TEST_CASE("a rotation by automorphisms turns every coefficient, with the modelled noise", "",
                   (ByAutomorphisms<256, 10>), (ByAutomorphisms<256, 1>), (ByAutomorphisms<128, 4>),
                   (ByAutomorphisms<32, 3>)) {
  using P = TestType;
  using Ring = typename P::Ring;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace workspace;
  const auto trial = [&](NoiseMeter& errors, const auto& lwe_key, const auto& ring_key) {
    const auto stored = test::bytes_of(SeededRotationKey<P>::generate(lwe_key, ring_key, random, workspace));
    const RotationKey<P> key(test::from_bytes<SeededRotationKey<P>>(stored), workspace);
    for (int i = 0; i < 4; ++i) {
      RotationInput<P> in;
      modulus_switch<rotation_shape<P>.theta>(in, inputs.uniform<Tlwe<typename P::Lwe>>());
      auto accumulator = inputs.uniform<Trlwe<Ring>>();
      const auto expected = test::rotated(phase(accumulator, ring_key), (512 - phase(in, lwe_key)) % 512);
      blind_rotate<P>(accumulator, key, in, workspace);
      errors.add(phase(accumulator, ring_key), expected);
    }
  };
  const NoiseReport report = measure_noise<typename P::Lwe, Ring>(60, noise::blind_rotation<P>, random, trial);
  CHECK_REPORT_WITHIN(0.05, test::least_close_errors, report);
}

TEST_CASE("its count of automorphisms follows the window") {
  // A window of 1 takes every step of Horner's rule, which is N automorphisms.
  RotationShape shape = rotation_shape<ByAutomorphisms<256, 10>>;
  shape.lwe.dimension = 458;
  shape.ring.degree = 1024;
  CHECK(rotation::Automorphism<10>::automorphisms(shape) == Approx(375).margin(3));
  CHECK(rotation::Automorphism<1>::automorphisms(shape) == Approx(1024));
}

TEST_CASE("the sizes of a key count what its strategy owns") {
  using P = ByAutomorphisms<256, 10>;
  using Key = SeededRotationKey<P>;
  auto random = test::seeded_random(2);
  Workspace workspace;
  const auto key =
      Key::generate(TlweKey<P::Lwe>::generate(random), TrlweKey<P::Ring>::generate(random), random, workspace);
  constexpr std::size_t bodies = std::size_t{2 * 41 + 11} * 256 * 8;
  CHECK(test::bytes_of(key).size() - bodies < 400);  // the header, the seeds and the exponents
  CHECK(Key::stored_bytes - bodies < 400);
  CHECK(RotationKey<P>::memory_bytes == 2 * bodies);
  CHECK(cost_model::rotation_of<P>.stored_bytes == Approx(bodies));
  CHECK(cost_model::rotation_of<P>.memory_bytes == Approx(2 * bodies));
}

TEST_CASE("an evaluator computes by automorphisms, and tells what that costs, on the simulator too") {
  using P = ByAutomorphisms<256, 10>;
  test::Session<P> s;
  for (unsigned bits = 0; bits < 4; ++bits) CHECK(s.out(nand(s.in(bits % 2 == 1), s.in(bits >= 2))) == (bits != 3));
  const auto client = ClientKey<P>::simulated();
  const Evaluator<P> simulator(client.server_key(), {.deferred = true});
  const auto a = simulator.bind(client.encrypt(true));
  const auto result = nand(a, simulator.bind(client.encrypt(false)));
  CHECK(simulator.cost().seconds > 0);
  CHECK(client.decrypt(result));
}

TEST_CASE("it refuses an input that is switched too finely") {
  using P = ByAutomorphisms<128, 4>;
  Workspace workspace;
  const RotationKey<P> key(SeededRotationKey<P>(Seed{}), workspace);
  RotationInput<P> in;
  in.words()[7] = 2;
  Trlwe<P::Ring> accumulator;
  CHECK_THROWS_AS(blind_rotate<P>(accumulator, key, in, workspace), RangeError);
}

TEST_CASE("a strategy of one's own sees both secrets, and rotates by keys of its own design") {
  using P = test::ByHalves;
  using Ring = P::Ring;
  auto random = test::seeded_random(5);
  Workspace workspace;
  const auto lwe_key = TlweKey<P::Lwe>::generate(random);
  const auto ring_key = TrlweKey<Ring>::generate(random);
  const auto stored = test::bytes_of(SeededRotationKey<P>::generate(lwe_key, ring_key, random, workspace));
  const RotationKey<P> key(test::from_bytes<SeededRotationKey<P>>(stored), workspace);
  const auto flip = make_test_vector<Ring, 2>([](unsigned m) { return encode<U64, 2>(3 - m); });
  Tlwe<Extracted<Ring>> out;
  for (unsigned m = 0; m < 4; ++m) {
    functional_bootstrap(out, key, encrypt(encode<U32, 2>(m), lwe_key, random), flip, workspace);
    CHECK(decode<2>(phase(out, ring_key.extracted())) == 3 - m);
  }
  // Its one TRGSW sample holds the ring secret.
  PolynomialOf<Ring> step;
  step[0] = encode<U64, 2>(1);
  auto product = Trlwe<Ring>::trivial(step);
  external_product(product, key.samples()[0], product, workspace);
  const auto found = phase(product, ring_key);
  for (std::size_t i = 0; i < 256; ++i)
    CHECK(std::cmp_equal(decode<2>(found[i]), ring_key.extracted().coefficients()[i]));
}

TEST_CASE("automorphism keys take their exponents at run time, and keep them in a file") {
  using R = test::Ring<U64, 256, 2, -45, secret::Ternary>;
  using G = Gadget<15, 2>;
  using Steps = AutomorphismKeys<R, G, 3>;
  const std::array<std::int64_t, 3> exponents{3, -1, 1001};
  auto random = test::seeded_random(3);
  test::Inputs inputs(3);
  Workspace workspace;
  const auto trial = [&](NoiseMeter& errors, const TrlweKey<R>& secret) {
    const auto stored = test::bytes_of(Steps::Seeded::generate(secret, exponents, random, workspace));
    const Steps keys(test::from_bytes<Steps::Seeded>(stored), workspace);
    auto sample = inputs.uniform<Trlwe<R>>();
    for (const std::int64_t exponent : {3, 511, 489}) {
      auto expected = phase(sample, secret);
      substitute(expected, expected, exponent, workspace);
      automorphism(sample, keys, exponent, sample, workspace);
      errors.add(phase(sample, secret), expected);
    }
    CHECK_THROWS_AS(automorphism(sample, keys, 5, sample, workspace), MissingKeyError);
    CHECK_THROWS_AS(automorphism(sample, keys, 2, sample, workspace), RangeError);
  };
  CHECK_REPORT(measure_noise<R>(20, noise::automorphism<R, G>, random, trial));

  const auto secret = TrlweKey<R>::generate(random);
  CHECK_THROWS_AS(Steps::Seeded::generate(secret, std::span(exponents).first(2), random, workspace), SizeError);
  CHECK_THROWS_AS(Steps::Seeded::generate(secret, std::array<std::int64_t, 3>{1, 2, 3}, random, workspace), RangeError);
  // Those of a key that was never generated are zero.
  CHECK_THROWS_AS(test::from_bytes<Steps::Seeded>(test::bytes_of(Steps::Seeded(Seed{}))), CorruptFileError);
}

TEST_CASE("a TRLev key and an automorphism without a key make one with a key") {
  using R = test::Ring<U64, 256, 1, -45, secret::Ternary>;
  using G = Gadget<15, 2>;
  using Key = TrlevKey<R, G, 2>;
  auto random = test::seeded_random(4);
  test::Inputs inputs(4);
  Workspace workspace;
  const auto trial = [&](NoiseMeter& errors, const TrlweKey<R>& secret) {
    const auto write = [&](std::span<std::int32_t> message, std::size_t index) {  // the second is -S(X^3)
      for (std::size_t i = 0; index == 1 && i < 256; ++i)
        message[3 * i % 256] = (3 * i % 512 < 256 ? -1 : 1) * secret.extracted().coefficients()[i];
    };
    const auto stored = test::bytes_of(Key::Seeded::generate(secret, write, random, workspace));
    const Key key(test::from_bytes<Key::Seeded>(stored), workspace);
    auto sample = inputs.uniform<Trlwe<R>>();
    auto expected = phase(sample, secret);
    substitute(expected, expected, 3, workspace);
    substitute(sample, sample, 3, workspace);
    Trlwe<R> switched;
    gadget_product(switched, key[1], PolynomialOf<R>::from_words(sample.mask()), workspace);
    errors.add(phase(switched, secret) + PolynomialOf<R>::from_words(sample.body()), expected);
    CHECK_THROWS_AS(key[2], RangeError);
  };
  CHECK_REPORT(measure_noise<R>(40, noise::automorphism<R, G>, random, trial));
}

}  // namespace
