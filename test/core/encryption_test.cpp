#include <array>
#include <cmath>
#include <optional>
#include <type_traits>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/core/trgsw.hpp"
#include "tfhepp2/params/noise.hpp"

namespace {

using namespace tfhepp2;
using secret::Gaussian;
using secret::Ternary;
using test::Lwe;
using test::Ring;
using test::U128;
using test::U16;
using test::U32;
using test::U64;

/// The phase by its definition.
template <class R>
PolynomialOf<R> schoolbook_phase(std::span<const typename R::Torus> sample, const TrlweKey<R>& key) {
  PolynomialOf<R> product;
  for (std::size_t first = 0; first < R::rank * R::degree; first += R::degree) {
    test::add_schoolbook_product(product.words().data(), key.extracted().coefficients().subspan(first, R::degree),
                                 &sample[first]);
  }
  return PolynomialOf<R>::from_words(sample.last(R::degree)) - product;
}

template <class P>
NoiseMeter fresh_noise() {
  using T = typename P::Torus;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  const auto key = TlweKey<P>::generate(random);
  NoiseMeter noise;
  while (noise.count() < test::least_errors) {
    const auto message = inputs.word<T>();
    const auto sample = encrypt(message, key, random);
    U128 by_definition = sample.body();
    for (std::size_t i = 0; i < P::dimension; ++i)
      by_definition -= sample.mask()[i] * static_cast<U128>(key.coefficients()[i]);
    if (static_cast<T>(by_definition) != phase(sample, key)) FAIL("the phase is not b - <a, s>");
    noise.add(phase(sample, key), message);
  }
  return noise;
}

TEMPLATE_TEST_CASE("TLWE encryption has the modelled noise", "", (Lwe<U16, 101, -13>), (Lwe<U32, 630, -15>),
                   (Lwe<U32, 1, -32, Ternary>), (Lwe<U64, 33, -40, Gaussian<>>), (Lwe<U128, 64, -100, Ternary>)) {
  const auto noise = fresh_noise<TestType>();
  CHECK_NOISE(noise, noise::fresh<TestType>);
}

TEST_CASE("the noise check fails on noise that is missing, too small or too large") {
  constexpr double predicted = noise::fresh<Lwe<U32, 8, -15>>;
  CHECK(test::beside(fresh_noise<Lwe<U32, 8, -15>>(), predicted).matches());
  CHECK_FALSE(test::beside(fresh_noise<Lwe<U32, 8, test::noiseless>>(), predicted).matches());
  CHECK_FALSE(test::beside(fresh_noise<Lwe<U32, 8, -15>>(), predicted * 1.3).matches());
  CHECK_FALSE(test::beside(fresh_noise<Lwe<U32, 8, -15>>(), predicted / 1.3).matches());
}

TEST_CASE("a linear map multiplies the variance by its squared norm") {
  using P = Lwe<U64, 16, -30>;
  auto random = test::seeded_random(2);
  const auto key = TlweKey<P>::generate(random);
  NoiseMeter noise;
  while (noise.count() < test::least_errors) {
    const auto sum =
        3 * encrypt(U64{1} << 58U, key, random) - encrypt(U64{1} << 57U, key, random) * 4 + Tlwe<P>::trivial(77);
    noise.add(phase(sum, key), (U64{1} << 58U) + 77);
  }
  CHECK_NOISE(noise, noise_model::linear(noise::fresh<P>, 5));
}

TEST_CASE("masks are uniform in every bit, and never repeat") {
  using P = Lwe<U128, 100, -100>;
  auto random = test::seeded_random(3);
  const auto key = TlweKey<P>::generate(random);
  std::array<int, 128> ones{};
  std::vector<U128> words;
  for (int i = 0; i < 100; ++i) {
    const auto sample = encrypt_zero(key, random);
    words.insert(words.end(), sample.mask().begin(), sample.mask().end());
  }
  for (const U128 word : words) {
    for (unsigned bit = 0; bit < 128; ++bit) ones[bit] += static_cast<int>(word >> bit & 1U);
  }
  for (const int count : ones) CHECK(std::abs(count - 5000) < 250);
  std::sort(words.begin(), words.end());
  CHECK((std::adjacent_find(words.begin(), words.end()) == words.end()));
}

TEMPLATE_TEST_CASE("TRLWE encryption has the modelled noise, and extraction adds none", "", (Ring<U32, 256, 1, -20>),
                   (Ring<U32, 256, 4, -29, Gaussian<>>), (Ring<U64, 256, 3, -61, Ternary>), (Ring<U64, 2048, 1, -50>),
                   (Ring<U128, 256, 1, -125, Gaussian<800>>), (Ring<U128, 256, 3, -60, Ternary>)) {
  using R = TestType;
  auto random = test::seeded_random(4);
  test::Inputs inputs(4);
  const auto key = TrlweKey<R>::generate(random);
  NoiseMeter noise;
  while (noise.count() < test::least_errors) {
    const auto message = inputs.uniform<PolynomialOf<R>>();
    auto sample = encrypt(message, key, random);
    const auto noisy = phase(sample, key);
    REQUIRE(noisy == schoolbook_phase<R>(sample.words(), key));
    noise.add(noisy, message);
    for (const std::size_t index : {std::size_t{0}, R::degree - 1, std::size_t{inputs.below(R::degree)}}) {
      Tlwe<Extracted<R>> extracted;
      sample_extract(extracted, sample, index);
      REQUIRE((phase(extracted, key.extracted()) == noisy[index]));
    }
    const unsigned exponent = inputs.below(2 * R::degree);
    multiply_by_monomial(sample, exponent);
    REQUIRE(phase(sample + Trlwe<R>::trivial(message), key) == test::rotated(noisy, exponent) + message);
  }
  CHECK_NOISE(noise, noise::fresh<R>);
  Tlwe<Extracted<R>> extracted;
  CHECK_THROWS_AS(sample_extract(extracted, Trlwe<R>{}, R::degree), RangeError);
}

TEMPLATE_TEST_CASE("the rows of a TRLev and a TRGSW hold the gadget's multiples", "", (Ring<U32, 256, 1, -20>),
                   (Ring<U64, 256, 3, -61, Ternary>), (Ring<U128, 256, 1, -125, Gaussian<6400>>)) {
  using R = TestType;
  using G = Gadget<3, 10>;
  using T = typename R::Torus;
  auto random = test::seeded_random(5);
  const auto key = TrlweKey<R>::generate(random);
  const std::vector<std::int32_t> message{3, 0, -1, 7};
  const auto trlev = encrypt_trlev<G>(message, key, random);
  const auto trgsw = encrypt_trgsw<G>(message, key, random);
  NoiseMeter noise;
  for (std::size_t level = 0; level < G::levels; ++level) {
    PolynomialOf<R> scaled;
    for (std::size_t i = 0; i < message.size(); ++i)
      scaled[i] = static_cast<T>(message[i]) << (8 * sizeof(T) - 3 * (level + 1));
    noise.add(phase(trlev, level, key), scaled);
    noise.add(phase(trgsw, R::rank * G::levels + level, key), scaled);
    for (std::size_t u = 0; u < R::rank; ++u) {
      const auto secret = key.extracted().coefficients().subspan(u * R::degree, R::degree);
      noise.add(phase(trgsw, u * G::levels + level, key), -test::schoolbook_product(secret, scaled));
    }
  }
  CHECK_NOISE(noise, noise::fresh<R>);
  CHECK_THROWS_AS(trlev.row(G::levels), RangeError);
  CHECK_THROWS_AS(encrypt_trgsw<G>(std::vector<std::int32_t>(R::degree + 1), key, random), SizeError);
}

TEST_CASE("secrets are move-only and wiped") {
  using R = Ring<U32, 256, 1, -20>;
  STATIC_REQUIRE(!std::is_copy_constructible_v<TlweKey<Extracted<R>>>);
  STATIC_REQUIRE(!std::is_copy_constructible_v<TrlweKey<R>>);
  auto random = test::seeded_random(6);
  std::optional key(TrlweKey<R>::generate(random));
  const auto secret = key->extracted().coefficients();
  REQUIRE(std::count(secret.begin(), secret.end(), 1) > 0);
  CHECK(test::released_as_zeros(secret.data(), secret.size_bytes(), [&] { key.reset(); }));
}

TEST_CASE("a key from elsewhere is checked") {
  using Key = TlweKey<Lwe<U32, 3, -20>>;
  CHECK(phase(Tlwe<Lwe<U32, 3, -20>>::from_words(std::array{10U, 20U, 30U, 100U}),
              Key::from_coefficients(std::array{1, 0, 1})) == 60);
  CHECK_THROWS_AS(Key::from_coefficients(std::array{1, 0}), SizeError);
  CHECK_THROWS_AS(Key::from_coefficients(std::array{1, 0, 2}), RangeError);
  CHECK_THROWS_AS(Key::from_coefficients(std::array{-1, 0, 1}), RangeError);
}

}  // namespace
