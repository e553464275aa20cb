// The variants that give several outputs for one rotation, and the one that reads a slice.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/variants.hpp"
#include "tfhepp2/bootstrap/many_lut.hpp"
#include "tfhepp2/bootstrap/multi_value.hpp"
#include "tfhepp2/bootstrap/sliced_bootstrap.hpp"

namespace {

using namespace tfhepp2;
using test::On128;
using test::On32;
using test::On64;
using test::Outputs;
using test::record;

constexpr std::array<std::array<unsigned, 4>, 3> tables{{{3, 0, 3, 3}, {1, 2, 0, 3}, {2, 2, 1, 0}}};

TEMPLATE_TEST_CASE("a sliced bootstrap reads its bits alone", "", On32, On64 AND_IN_FULL(On128)) {
  using P = TestType;
  using Torus = typename P::Ring::Torus;
  constexpr Slice slice{.kappa = 2, .bits = 2, .below = 1, .theta = 1};
  const auto vector = make_test_vector<typename P::Ring, 2>([](unsigned m) { return encode<Torus, 2>(tables[1][m]); });
  const auto noise = test::measure<P>(32, [&](auto& keys, const auto& messages, auto& measured) {
    Outputs<P> out(messages.size());
    sliced_bootstrap<slice>(out, keys.server.rotation, test::encrypt_all(keys, messages, 6), vector, keys.workspace);
    for (std::size_t i = 0; i < out.size(); ++i) {
      record(measured, keys, out[i], tables[1][messages[i] / 2 % 4] / (messages[i] / 8 % 2 == 1 ? -8.0 : 8.0));
    }
  });
  CHECK_NOISE(noise, noise::blind_rotation<P>);
}

template <class P, TableLayout Layout>
void check_many_lut(bool encrypted) {
  using Lut = ManyLut<typename P::Ring, 2, 3, Layout>;
  const auto vector =
      Lut::test_vector([](std::size_t j, unsigned m) { return encode<typename Lut::Torus, 2>(tables[j][m]); });
  const auto noise = test::measure<P>(4, [&](auto& keys, const auto& messages, auto& measured) {
    const auto in = test::encrypt_all(keys, messages, 3);
    Outputs<P> out(3 * in.size());
    if (encrypted) {
      many_lut_bootstrap<Lut>(out, keys.server.rotation, in, encrypt(vector, keys.ring, keys.random), keys.workspace);
    } else {
      many_lut_bootstrap<Lut>(out, keys.server.rotation, in, vector, keys.workspace);
    }
    for (std::size_t i = 0; i < out.size(); ++i) record(measured, keys, out[i], tables[i % 3][messages[i / 3]] / 8.0);
    CHECK_THROWS_AS(many_lut_bootstrap<Lut>(out[0], keys.server.rotation, in[0], vector, keys.workspace), SizeError);
  });
  CHECK_NOISE(noise, noise::blind_rotation<P>);
}

TEMPLATE_TEST_CASE("many-LUT gives every table, with an ordinary bootstrap's noise", "", On32,
                   On64 AND_IN_FULL(On128)) {
  check_many_lut<TestType, TableLayout::blocks>(true);
  check_many_lut<TestType, TableLayout::interleaved>(false);
}

TEMPLATE_TEST_CASE_SIG("many-LUT misreads as often as the model says", "", ((TableLayout Layout), Layout),
                       TableLayout::blocks, TableLayout::interleaved) {
  using Lut = ManyLut<On32::Ring, 4, 4, Layout>;
  const auto vector = Lut::test_vector([](std::size_t j, unsigned m) { return encode<test::U32, 6>(4 * m + j); });
  double failures = 0;
  const auto trials = test::measure<On32>(16, [&](auto& keys, const auto& messages, auto& measured) {
    Outputs<On32> out(4 * messages.size());
    many_lut_bootstrap<Lut>(out, keys.server.rotation, test::encrypt_all(keys, messages, 5), vector, keys.workspace);
    for (std::size_t i = 0; i < messages.size(); ++i) {
      failures += decode<6>(phase(out[4 * i + 1], keys.ring.extracted())) != 4 * messages[i] + 1 ? 1 : 0;
      measured.add(0);
    }
  });
  // The body's own rounding decides nothing, since the boxes begin on multiples of the step.
  const double step = std::ldexp(1.0 / 512, Lut::theta);
  const double rate = std::exp2(noise::log2_many_lut_failure<Lut, On32>(-step * step / 12));
  CHECK(failures / static_cast<double>(trials.count()) == Approx(rate).epsilon(0.3));
}

TEMPLATE_TEST_CASE("a multi-value bootstrap gives every table, with the noise of its factor", "", On32,
                   On64 AND_IN_FULL(On128)) {
  using P = TestType;
  using Table = FactoredTable<typename P::Ring, 2>;
  const auto unit = encode<typename P::Ring::Torus, 2>(1);
  std::vector<Table> factored;
  for (const Scaling scaling : {Scaling::multiply, Scaling::spread}) {
    for (const auto& table : tables) factored.emplace_back([&](unsigned m) { return table[m]; }, scaling);
  }
  std::vector<NoiseMeter> noises(factored.size());
  test::measure<P>(4, [&](auto& keys, const auto& messages, auto& /*measured*/) {
    Outputs<P> out(factored.size() * messages.size());
    multi_value_bootstrap(out, keys.server.rotation, test::encrypt_all(keys, messages, 3), factored, unit,
                          keys.workspace);
    for (std::size_t i = 0; i < out.size(); ++i)
      record(noises[i % 6], keys, out[i], tables[i % 3][messages[i / 6]] / 8.0);
  });
  for (std::size_t j = 0; j < factored.size(); ++j) CHECK_NOISE(noises[j], factored[j].variance(noise::accumulator<P>));
}

TEST_CASE("every factored table is right, and spreading keeps the corner case within the linear bound") {
  using P = On32;
  test::BareKeys<P> keys(1);
  std::vector<Trlwe<P::Ring>> accumulators(4);
  multi_value_rotate(accumulators, keys.server.rotation, test::encrypt_all(keys, {0, 1, 2, 3}, 3), 1U << 29U,
                     keys.workspace);
  std::array<double, 2> worst{};
  Tlwe<Extracted<P::Ring>> out;
  for (unsigned code = 0; code < 512; ++code) {
    const auto entry = [&](unsigned m) { return code >> (2 * m) & 3U; };
    const Scaling scaling = code < 256 ? Scaling::multiply : Scaling::spread;
    const FactoredTable<P::Ring, 2> table(entry, scaling);
    worst[code / 256] = std::max(worst[code / 256], table.variance({.white = 1}));
    REQUIRE(table.variance(noise::accumulator<P>) <= noise::multi_value<P>(2, 3, scaling));
    for (unsigned m = 0; m < 4; ++m) {
      multi_value_extract(out, accumulators[m], table);
      REQUIRE(decode<2>(phase(out, keys.ring.extracted())) == entry(m));
    }
  }
  CHECK(worst == std::array<double, 2>{54, 12});  // (B + 2)(q - 1)^2 and B(q - 1)

  CHECK_THROWS_AS((FactoredTable<P::Ring, 2>([](unsigned m) { return 100 * m; }, Scaling::spread)), RangeError);
  CHECK_THROWS_AS((FactoredTable<P::Ring, 2>([](unsigned) { return std::uint64_t{1} << 40U; })), RangeError);
  CHECK_THROWS_AS(multi_value_rotate(accumulators[0], keys.server.rotation, Tlwe<P::Lwe>{}, 3, keys.workspace),
                  RangeError);
}

TEST_CASE("the multi-value extract scales a message, and white noise linearly") {
  using R = On64::Ring;
  auto random = test::seeded_random(1);
  const auto key = TrlweKey<R>::generate(random);
  const auto vector = make_test_vector<R, 2>([](unsigned m) { return encode<test::U64, 4>(m + 1); });
  NoiseMeter noise;
  Tlwe<Extracted<R>> out;
  for (std::size_t i = 0; i < test::least_errors; ++i) {
    scaled_extract(out, encrypt(vector, key, random), 7);
    noise.add(phase(out, key.extracted()), encode<test::U64, 4>(7));
  }
  CHECK_NOISE(noise, 7 * noise::fresh<R>);
  CHECK_THROWS_AS(scaled_extract(out, Trlwe<R>{}, 0), RangeError);
}

}  // namespace
