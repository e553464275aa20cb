// The two bootstraps whose output is a TRGSW.

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "support/variants.hpp"
#include "tfhepp2/bootstrap/circuit_bootstrap.hpp"
#include "tfhepp2/bootstrap/trgsw_bootstrap.hpp"

namespace {

using namespace tfhepp2;
using test::On128;
using test::On64;
using test::Traced;

/// The error of every coefficient of a TRGSW of a bit.
template <class Ring, class G>
void add_rows(NoiseMeter& noise, const Trgsw<Ring, G>& sample, unsigned bit, const TrlweKey<Ring>& key) {
  using Torus = typename Ring::Torus;
  for (std::size_t row = 0; row < sample.row_count; ++row) {
    const auto weight = static_cast<Torus>(Torus{bit} << (8 * sizeof(Torus) - G::base_bits * (row % G::levels + 1)));
    PolynomialOf<Ring> expected;
    expected[0] = weight;
    for (std::size_t i = 0; row < Ring::rank * G::levels && i < Ring::degree; ++i) {
      expected[i] = weight * static_cast<Torus>(-key.extracted().coefficients()[row / G::levels * Ring::degree + i]);
    }
    noise.add(phase(sample, row, key), expected);
  }
}

template <class P, TableLayout Layout, unsigned Bits>
void check_circuit_bootstrap() {
  using Ring = typename P::Ring;
  test::Inputs inputs(1);
  NoiseMeter rows;
  const auto selected = test::measure<P>(
      2,
      [&](auto& keys, const auto& bits, auto& measured) {
        std::vector<Selector<P>> out(bits.size());
        circuit_bootstrap<Layout, Bits>(out, keys.server.rotation, test::make_key<EmbeddingKey<P>>(keys),
                                        test::make_key<MaskRowKey<P>>(keys), test::encrypt_all(keys, bits, Bits + 1),
                                        keys.workspace);
        for (std::size_t i = 0; i < out.size(); ++i) {
          add_rows(rows, out[i], bits[i], keys.ring);
          const std::array operands{inputs.uniform<Trlwe<Ring>>(), inputs.uniform<Trlwe<Ring>>()};
          Trlwe<Ring> chosen;
          cmux(chosen, FourierSelector<P>(out[i]), operands[1], operands[0], keys.workspace);
          REQUIRE(std::abs(to_real(phase(chosen - operands[bits[i]], keys.ring)[0])) < 1.0 / 32);
          measured.add(phase(chosen, keys.ring), phase(operands[bits[i]], keys.ring));
        }
      },
      64);
  CHECK_NOISE(rows, noise::circuit_bootstrap<P>);
  CHECK_NOISE(selected, noise::selected_cmux<P>(0.5).total());
}

TEMPLATE_TEST_CASE("a circuit bootstrap gives a selector with the modelled noise", "", On64,
                   Traced AND_IN_FULL(On128)) {
  check_circuit_bootstrap<TestType, TableLayout::separate, 1>();
  check_circuit_bootstrap<TestType, TableLayout::interleaved, 0>();
}

TEST_CASE("a circuit bootstrap takes any predicate of a message") {
  test::BareKeys<Traced> keys(1);
  std::vector<Selector<Traced>> out(4);
  const auto prime = [](std::size_t /*item*/, unsigned m) { return m >= 2; };
  circuit_bootstrap<TableLayout::blocks, 2>(out, keys.server.rotation, test::make_key<EmbeddingKey<Traced>>(keys),
                                            test::make_key<MaskRowKey<Traced>>(keys),
                                            test::encrypt_all(keys, {0, 1, 2, 3}, 3), keys.workspace, prime);
  for (unsigned m = 0; m < 4; ++m) CHECK(decode<6>(phase(out[m], 4, keys.ring)[0]) == m / 2);
}

TEMPLATE_TEST_CASE("a TRGSW bootstrap applies many encrypted tables", "", On64, Traced AND_IN_FULL(On128)) {
  using P = TestType;
  using Ring = typename P::Ring;
  using G = typename P::TrgswGadget;
  const auto entry = [](std::size_t j, unsigned m) { return (j + j / 4 * m) % 4; };
  const auto noise = test::measure<P>(
      4,
      [&](auto& keys, const auto& messages, auto& measured) {
        std::vector<Trlwe<Ring>> tables;
        for (std::size_t j = 0; j < 16; ++j) {
          const auto vector =
              make_test_vector<Ring, 2>([&](unsigned m) { return encode<typename Ring::Torus, 2>(entry(j, m)); });
          tables.push_back(encrypt(vector, keys.ring, keys.random));
        }
        std::vector<Trgsw<Ring, G>> monomials(messages.size());
        trgsw_bootstrap<G>(monomials, keys.server.rotation, test::encrypt_all(keys, messages, 3), keys.workspace);
        test::Outputs<P> out(tables.size());
        for (std::size_t i = 0; i < messages.size(); ++i) {
          trgsw_lookup(out, FourierTrgsw<Ring, G>(monomials[i]), tables, keys.workspace);
          for (std::size_t j = 0; j < out.size(); ++j)
            test::record(measured, keys, out[j], static_cast<double>(entry(j, messages[i])) / 8);
        }
      },
      16);
  CHECK_NOISE(noise, noise::trgsw_lookup<P, G>);
}

TEST_CASE("the bound for products of Gaussians holds, where the Gaussian one does not") {
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  constexpr int trials = 400'000;
  double beyond = 0;
  for (int i = 0; i < trials; ++i) {
    double sum = normal(engine);
    for (int term = 0; term < 3; ++term) sum += normal(engine) * normal(engine);
    beyond += std::abs(sum) > 10 ? 1 : 0;
  }
  const double counted = std::log2(beyond / trials);
  CHECK(counted > noise_model::log2_failure(4, 10) + 5);
  CHECK(counted < noise_model::log2_failure(1, 3, 3, 10));
  CHECK(counted > noise_model::log2_failure(1, 3, 3, 10) - 6);
}

}  // namespace
