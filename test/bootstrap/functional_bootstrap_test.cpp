#include "tfhepp2/bootstrap/functional_bootstrap.hpp"

#include <cmath>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/keys.hpp"
#include "support/params.hpp"
#include "tfhepp2/params/noise.hpp"

namespace {

using namespace tfhepp2;
using test::U32;
using test::U64;

using Ring = test::Ring<U64, 256, 1, -45>;

template <Order O, std::size_t Dimension = 16>
using Set =
    test::Set<test::Lwe<U32, Dimension, -20>, Ring, Gadget<23, 1>, Gadget<4, 4>, Blocks<3>, rotation::Cggi<>, O>;

PolynomialOf<Ring> table_of(unsigned shift) {
  return make_test_vector<Ring, 3>([&](unsigned m) { return encode<U64, 3>((m * m + shift) % 8); });
}

TEMPLATE_TEST_CASE("a bootstrap applies clear and encrypted tables, in either order", "", Set<Order::key_switch_first>,
                   Set<Order::rotation_first>) {
  using P = TestType;
  using Sample = Tlwe<RestingLwe<P>>;
  using T = typename Sample::Torus;
  test::BareKeys<P> keys(1);
  Workspace workspace(GENERATE(1U, 3U));
  std::vector<Sample> in;
  std::vector<PolynomialOf<Ring>> clear;
  std::vector<Trlwe<Ring>> encrypted;
  for (unsigned i = 0; i < 75; ++i) {
    in.push_back(encrypt(encode<T, 3>(i % 8), keys.resting(), keys.random));
    clear.push_back(table_of(i / 8));
    encrypted.push_back(encrypt(clear.back(), keys.ring, keys.random));
  }
  const auto check = [&](const auto& tables, bool one_each) {
    auto out = in;
    bootstrap<P>(out, keys.server, out, tables, workspace);
    for (unsigned i = 0; i < in.size(); ++i) {
      REQUIRE(decode<3>(phase(out[i], keys.resting())) == (i * i + (one_each ? i / 8 : 0)) % 8);
    }
    return out;
  };
  check(encrypted[0], false);
  check(encrypted, true);
  check(clear[0], false);
  const auto batch = check(clear, true);

  Sample single;
  bootstrap(single, keys.server, in[74], clear[74], workspace);
  CHECK(single == batch[74]);
  auto out = in;
  const auto use = test::heap_use([&] { bootstrap<P>(out, keys.server, in, clear, workspace); });
  if (workspace.threads() == 1) CHECK(use.allocations == 0);

  CHECK_THROWS_AS(bootstrap<P>(out, keys.server, in, std::span(clear).first(3), workspace), SizeError);
  CHECK_THROWS_AS(bootstrap<P>(std::span(out).first(3), keys.server, in, clear[0], workspace), SizeError);
  CHECK_THROWS_AS(bootstrap<P>(std::span(out).first(3), keys.server, std::span(out).subspan(1, 3), clear[0], workspace),
                  SizeError);
  CHECK(out == batch);
}

TEST_CASE("each box is centred on its message, and the padding bit negates") {
  using P = Set<Order::key_switch_first>;
  test::BareKeys<P> keys(2);
  const auto table = table_of(1);
  for (unsigned m = 0; m < 16; ++m) {
    for (const U32 offset : {0U - (1U << 27U) + (1U << 12U), 0U, (1U << 27U) - (1U << 12U)}) {
      Tlwe<Extracted<Ring>> out;
      functional_bootstrap(out, keys.server.rotation, Tlwe<P::Lwe>::trivial((m << 28U) + offset), table,
                           keys.workspace);
      const unsigned entry = (m * m + 1) % 8;
      CHECK(decode<3>(phase(out, keys.ring.extracted())) == (m < 8 ? entry : (16 - entry) % 16));
    }
  }
  CHECK_THROWS_AS((encode<U32, 4>(19)), RangeError);
}

TEMPLATE_TEST_CASE("a bootstrap's output has the modelled noise", "", Set<Order::key_switch_first>,
                   Set<Order::rotation_first>) {
  using P = TestType;
  using T = typename RestingLwe<P>::Torus;
  NoiseMeter noise;
  for (std::uint8_t seed = 0; seed < 100; ++seed) {
    test::BareKeys<P> keys(seed);
    for (unsigned m = 0; m < 64; ++m) {
      auto sample = encrypt(encode<T, 3>(m % 8), keys.resting(), keys.random);
      bootstrap(sample, keys.server, sample, table_of(0), keys.workspace);
      noise.add(phase(sample, keys.resting()), encode<T, 3>(m * m % 8));
    }
  }
  CHECK_NOISE(noise, noise::bootstrap<P>);
}

/// Inputs, key switch and modulus switch each bring a fair share of too much noise. The key switch has a base at
/// which the model's digit energy is tight, since a count of failures magnifies any slack in a variance.
template <Compensation C>
struct Weak
    : test::Set<test::Lwe<U32, 48, -15>, test::Ring<U64, 256, 1, -38>, Gadget<23, 1>, Gadget<5, 2>, Blocks<4, 0, 2>> {
  static constexpr Compensation compensation = C;
};

TEMPLATE_TEST_CASE("on a weak set, counted failures match the model", "", Weak<Compensation::mean>,
                   Weak<Compensation::none>) {
  using P = TestType;
  const auto identity = make_test_vector<typename P::Ring, 4>([](unsigned m) { return encode<U64, 4>(m); });
  const auto five = make_test_vector<typename P::Ring, 4>([](unsigned /*m*/) { return encode<U64, 4>(5); });
  constexpr int rounds = 100;
  constexpr int batch = 200;
  int failures = 0;
  for (std::uint8_t seed = 0; seed < rounds; ++seed) {
    test::BareKeys<P> keys(seed);
    std::vector<Tlwe<RestingLwe<P>>> samples(batch);
    for (auto& sample : samples) sample = encrypt(encode<U64, 4>(8), keys.resting(), keys.random);
    bootstrap<P>(samples, keys.server, samples, five, keys.workspace);
    for (auto& sample : samples) sample *= 2;
    bootstrap<P>(samples, keys.server, samples, identity, keys.workspace);
    for (const auto& sample : samples) failures += decode<4>(phase(sample, keys.resting())) != 10 ? 1 : 0;
  }
  const double expected = std::exp2(log2_table_failure<P>()) * rounds * batch;
  CAPTURE(failures, expected, noise::budget<P>.rotation, noise::budget<P>.key_switch, noise::budget<P>.modulus_switch);
  REQUIRE(expected > 300);
  CHECK(std::abs(failures - expected) < 4 * std::sqrt(expected));
}

}  // namespace
