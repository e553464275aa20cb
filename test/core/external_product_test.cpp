#include "tfhepp2/core/external_product.hpp"

#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/params/noise.hpp"

namespace {

using namespace tfhepp2;
using test::noiseless;
using test::Ring;
using test::U128;
using test::U32;
using test::U64;

/// The noise that multiplying by an encrypted monomial adds to uniform samples, over many keys.
template <class R, class G>
NoiseReport product_noise(Simd simd, double model, Compensation compensation = Compensation::none,
                          std::size_t keys = 60) {
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace workspace;
  return measure_noise<R>(keys, model, random, [&](NoiseMeter& noise, const TrlweKey<R>& key) {
    std::vector<std::int32_t> monomial(1 + inputs.below(R::degree));
    monomial.back() = -1;
    const FourierTrgsw<R, G> factor(encrypt_trgsw<G>(monomial, key, random), simd);
    // Under a binary secret, a few low frequencies carry half of the noise, so many products are needed.
    for (int product = 0; product < 10; ++product) {
      auto sample = inputs.uniform<Trlwe<R>>();
      const auto expected = test::rotated(phase(sample, key), monomial.size() - 1 + R::degree);
      external_product(sample, factor, sample, workspace, compensation);
      noise.add(phase(sample, key), expected);
    }
  });
}

template <class R, class G>
void check_term(double noise_model::Terms::* term) {
  constexpr auto terms = noise_model::external_product(ring_shape<R>, {G::base_bits, G::levels, G::key_words}, 1,
                                                       noise::fresh<R>, Compensation::none);
  REQUIRE(terms.*term > 0.9 * terms.total());
  for (const Simd simd : test::supported_paths()) {
    CAPTURE(to_string(simd));
    CHECK_REPORT(product_noise<R, G>(simd, noise::external_product<R, G>));
  }
}

TEST_CASE("the external product's key term is as modelled") {
  check_term<Ring<U32, 256, 1, -22>, Gadget<7, 3>>(&noise_model::Terms::key);
  check_term<Ring<U64, 256, 4, -36, secret::Gaussian<>>, Gadget<23, 1>>(&noise_model::Terms::key);
  check_term<Ring<U128, 256, 1, -100, secret::Ternary>, Gadget<40, 2>>(&noise_model::Terms::key);
}

TEST_CASE("the external product's rounding term is as modelled") {
  check_term<Ring<U32, 256, 1, noiseless>, Gadget<7, 3>>(&noise_model::Terms::rounding);
  check_term<Ring<U64, 256, 4, -60, secret::Gaussian<>>, Gadget<23, 1>>(&noise_model::Terms::rounding);
  check_term<Ring<U128, 256, 1, noiseless, secret::Ternary>, Gadget<40, 2>>(&noise_model::Terms::rounding);
}

TEST_CASE("the external product's floating-point term is as modelled") {
  using R = Ring<U64, 2048, 1, noiseless, secret::Ternary>;
  using G = Gadget<24, 2>;
  constexpr auto terms =
      noise_model::external_product(ring_shape<R>, {G::base_bits, G::levels}, 1, 0, Compensation::none);
  REQUIRE(terms.arithmetic > 0.99 * terms.total());
  for (const Simd simd : test::supported_paths()) {
    CAPTURE(to_string(simd));
    CHECK_REPORT(product_noise<R, G>(simd, (simd == Simd::avx2 ? 0.8 : 1) * terms.total(), Compensation::none, 4));
  }
}

TEST_CASE("mean compensation halves the external product's rounding noise") {
  using R = Ring<U32, 256, 1, noiseless>;
  using G = Gadget<7, 3>;
  const auto plain = product_noise<R, G>(default_simd(), noise::external_product<R, G>, Compensation::none, 200);
  const auto compensated =
      product_noise<R, G>(default_simd(), noise::external_product<R, G, Compensation::mean>, Compensation::mean, 200);
  CHECK_REPORT(compensated);
  CHECK(compensated.errors.variance() / plain.errors.variance() == Approx(0.5).margin(0.04));
}

TEMPLATE_TEST_CASE("CMUX selects, and internal products multiply", "", (Ring<U32, 256, 1, noiseless>),
                   (Ring<U128, 256, 1, -100, secret::Ternary>)) {
  using R = TestType;
  using G = std::conditional_t<sizeof(typename R::Torus) == 4, Gadget<7, 3>, Gadget<40, 2>>;
  using Coarse = Gadget<2, 4>;
  auto random = test::seeded_random(2);
  test::Inputs inputs(2);
  Workspace workspace;
  const auto key = TrlweKey<R>::generate(random);
  const auto near = [](const PolynomialOf<R>& actual, const PolynomialOf<R>& expected) {
    NoiseMeter noise;
    noise.add(actual, expected);
    return noise.variance() < 20 * noise::external_product<R, G>;
  };
  for (const int bit : {0, 1}) {
    const FourierTrgsw<R, G> selector(encrypt_trgsw<G>(bit, key, random));
    const std::array choices{inputs.uniform<Trlwe<R>>(), inputs.uniform<Trlwe<R>>()};
    for (std::size_t output = 0; output < 3; ++output) {
      std::array samples{choices[0], choices[1], Trlwe<R>{}};
      cmux(samples[output], selector, samples[1], samples[0], workspace);
      CHECK(near(phase(samples[output], key), phase(bit == 1 ? choices[1] : choices[0], key)));
    }
    auto same = choices[0];
    cmux(same, selector, same, same, workspace);
    CHECK(same == choices[0]);
  }
  // (2 + X) (1 - X) = 2 - X - X^2
  auto product = encrypt_trgsw<Coarse>(std::array{2, 1}, key, random);
  internal_product(product, FourierTrgsw<R, G>(encrypt_trgsw<G>(std::array{1, -1}, key, random)), product, workspace);
  const auto expected = encrypt_trgsw<Coarse>(std::array{2, -1, -1}, key, random);
  for (std::size_t row = 0; row < product.row_count; ++row)
    CHECK(near(phase(product, row, key), phase(expected, row, key)));
}

TEST_CASE("a trivial TRGSW multiplies under any key, and a monomial turns it") {
  using R = Ring<U32, 256, 1, -22>;
  using G = Gadget<8, 4>;  // it keeps every bit
  test::Inputs inputs(4);
  Workspace workspace;
  auto factor = Trgsw<R, G>::trivial(std::array{2, -1});
  multiply_by_monomial(factor, -1);
  std::vector<std::int32_t> turned(R::degree);  // 2 / X - 1
  turned.front() = -1;
  turned.back() = -2;
  CHECK(factor == Trgsw<R, G>::trivial(turned));
  const auto in = inputs.uniform<Trlwe<R>>();
  const FourierTrgsw<R, G> transformed(factor);
  Trlwe<R> out;
  external_product(out, transformed, in, workspace, transformed);
  auto random = test::seeded_random(4);
  const auto key = TrlweKey<R>::generate(random);
  CHECK(phase(out, key) == test::schoolbook_product(turned, phase(in, key)));

  const auto clear = inputs.uniform<PolynomialOf<R>>();
  gadget_product(out, FourierTrlev<R, G>(Trlev<R, G>::trivial(3)), clear, workspace);
  CHECK(out == Trlwe<R>::trivial(3 * clear));
  CHECK_THROWS_AS((Trgsw<R, G>::trivial(std::vector<std::int32_t>(257))), SizeError);
}

TEST_CASE("a batch of external products equals single ones") {
  using R = Ring<U32, 256, 1, -22>;
  using G = Gadget<7, 3>;
  test::Inputs inputs(3);
  Workspace workspace(3);
  const FourierTrgsw<R, G> factor(inputs.uniform<Trgsw<R, G>>());
  std::vector<Trlwe<R>> batch(7);
  std::vector<Trlwe<R>> singles(7);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch[i] = inputs.uniform<Trlwe<R>>();
    external_product(singles[i], factor, batch[i], workspace);
  }
  external_product(batch, factor, batch, workspace);
  CHECK(batch == singles);
  CHECK_THROWS_AS(external_product(std::span(batch).first(6), factor, batch, workspace), SizeError);
  CHECK_THROWS_AS(external_product(std::span(batch).first(6), factor, std::span(batch).last(6), workspace), SizeError);
  CHECK(batch == singles);
  CHECK_THROWS_AS((FourierTrgsw<R, G>(Trgsw<R, G>{}, static_cast<Simd>(9))), SimdError);
}

}  // namespace
