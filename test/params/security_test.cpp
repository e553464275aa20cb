#include "tfhepp2/params/security.hpp"

#include <cmath>
#include <cstddef>
#include <fstream>
#include <limits>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace {

using namespace tfhepp2;
using security::bits;
using security::estimator_input;
using security::least_noise;

constexpr SecretShape binary = {SecretKind::binary, 0.5, 0.25};
constexpr SecretShape ternary = {SecretKind::ternary, 0, 2.0 / 3};
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr SecretShape gaussian(double variance) { return {SecretKind::gaussian, 0, variance}; }

constexpr LweShape lwe(std::size_t dimension, double modulus_bits, double log2_noise, SecretShape secret = binary) {
  return {dimension, modulus_bits, detail::exp2(log2_noise), secret};
}

struct Estimate {
  std::string line;
  LweShape shape;
  double bits = 0;
};

std::vector<Estimate> read_estimates() {
  std::ifstream file(TFHEPP2_SOURCE_DIR "/docs/data/security_estimates.csv");
  std::vector<Estimate> estimates;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::istringstream stream(line);
    std::vector<std::string> fields;
    for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
    const LweShape shape = lwe(std::stoul(fields.at(1)), std::stod(fields.at(2)), std::stod(fields.at(4)),
                               fields.at(3) == "binary" ? binary : ternary);
    estimates.push_back({line, shape, std::stod(fields.at(5))});
  }
  REQUIRE(estimates.size() >= 162);
  return estimates;
}

/// Mostly within the fitted range, and beyond each of its edges often enough.
LweShape random_shape(std::mt19937_64& random) {
  const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const double dimension = std::exp2(uniform(8.5, 12.5));
  const double log2_noise = -dimension / uniform(20, 90);
  const double modulus_bits = std::exp2(std::floor(uniform(4, 8)));
  return lwe(static_cast<std::size_t>(dimension), modulus_bits, log2_noise, random() % 2 == 0 ? binary : ternary);
}

}  // namespace

TEST_CASE("security stays below every estimate, and within a bit of those near 128", "[security]") {
  for (const Estimate& estimate : read_estimates()) {
    INFO(estimate.line);
    const double slack = estimate.bits - bits(estimate.shape);
    CHECK(slack > 0.1);
    CHECK(slack < (estimate.bits >= 118 && estimate.bits <= 140 ? 1 : 8));
  }
}

TEST_CASE("more dimension or more noise never lowers security", "[security]") {
  std::mt19937_64 random(1);
  int rises = 0;
  for (int i = 0; i < 20'000; ++i) {
    const LweShape shape = random_shape(random);
    LweShape longer = shape;
    LweShape noisier = shape;
    longer.dimension += i % 2 == 0 ? 1 : random() % 3000;
    noisier.noise_stddev *= i % 2 == 0 ? 1.001 : 1 + static_cast<double>(random() % 1000);
    CAPTURE(i);
    REQUIRE(bits(longer) >= bits(shape));
    REQUIRE(bits(noisier) >= bits(shape));
    if (bits(longer) > bits(shape) && bits(noisier) > bits(shape)) ++rises;
  }
  CHECK(rises > 4000);
}

TEST_CASE("problems easier than the data are unknown", "[security]") {
  SECTION("dimension") {
    CHECK(bits(lwe(450, 32, -8)) > 128);
    for (const std::size_t dimension : {0U, 16U, 300U, 449U}) CHECK(bits(lwe(dimension, 32, -4)) == 0);
  }
  SECTION("level") {
    CHECK(bits(lwe(630, 32, -16.4)) > 108);
    CHECK(bits(lwe(630, 32, -16.6)) == 0);
  }
  SECTION("relative noise") {
    CHECK(bits(lwe(16384, 128, -62)) > 128);
    CHECK(bits(lwe(16384, 128, -62.01)) == 0);
    CHECK(bits(lwe(65536, 128, -120, ternary)) == 0);
  }
  SECTION("noise in units") {
    CHECK(bits({700, 16, 3.19 / 65536, binary}) > 128);
    CHECK(bits({700, 16, 3.18 / 65536, binary}) == 0);
    CHECK(bits({2048, 32, 0.41 * 0x1p-32, binary}) == 0);
  }
  SECTION("modulus") {
    CHECK(bits(lwe(600, 14, -10)) > 128);
    CHECK(bits(lwe(600, 13, -10)) == 0);
  }
  SECTION("secret") {
    CHECK(bits(lwe(1024, 32, -20, {SecretKind::binary, 0.1, 0.09})) == 0);
    CHECK(bits(lwe(1024, 32, -20, {SecretKind::ternary, 0, 0.5})) == 0);
    CHECK(bits(lwe(1024, 32, -20, {SecretKind::ternary, 0, 1})) == 0);
    CHECK(bits(lwe(1024, 32, -20, gaussian(0.66))) == 0);
  }
  SECTION("nonsense") {
    for (const double bad : {0.0, -1.0, not_a_number, infinity}) {
      CHECK(bits({1024, 32, bad, binary}) == 0);
      CHECK(bits({1024, bad, 0x1p-20, binary}) == 0);
    }
    CHECK(bits(lwe(1024, 32, -20, gaussian(not_a_number))) == 0);
  }
}

TEST_CASE("problems harder than the data get no more than the data vouches for", "[security]") {
  CHECK(bits(lwe(65536, 64, -62)) == bits(lwe(4096, 64, -62)));
  CHECK(bits(lwe(65536, 64, -10)) == bits(lwe(4096, 64, -62)));
  CHECK(bits(lwe(450, 32, 10)) == bits(lwe(450, 32, -4)));
  CHECK(bits(lwe(2048, 64, -20)) == 192);
  CHECK(bits(lwe(1300, 32, -14, ternary)) == bits(lwe(1225, 16, -14.326, ternary)));
  CHECK(bits(lwe(1224, 32, -14, ternary)) < 256);
}

TEST_CASE("wide moduli, Gaussian secrets and bounded noise count as their fitted kin", "[security]") {
  const LweShape fitted = lwe(2048, 64, -50, ternary);
  REQUIRE(bits(fitted) > 128);
  CHECK(bits(lwe(2048, 128, -50, ternary)) == bits(fitted));
  CHECK(bits(lwe(2048, 64, -50, gaussian(2.0 / 3))) == bits(fitted));
  CHECK(bits(lwe(2048, 64, -50, gaussian(10))) == bits(fitted));
  CHECK(bits({2048, 64, 0x1p-50, ternary, NoiseKind::bounded_uniform}) == bits(fitted));
}

TEST_CASE("least_noise is enough, and a little less is not", "[security]") {
  std::mt19937_64 random(2);
  int found = 0;
  int missing = 0;
  for (int i = 0; i < 2000; ++i) {
    LweShape shape = random_shape(random);
    const auto target = static_cast<double>(80 + random() % 177);
    CAPTURE(i, target);
    shape.noise_stddev = least_noise(shape, target);
    if (shape.noise_stddev == 0) {
      ++missing;
      shape.noise_stddev = 0.25;
      REQUIRE(bits(shape) < target);
      continue;
    }
    ++found;
    REQUIRE(bits(shape) >= target);
    REQUIRE(shape.noise_stddev * std::exp2(shape.modulus_bits) >= 3.19);
    shape.noise_stddev *= 1 - 1e-9;
    REQUIRE((bits(shape) < target || shape.noise_stddev * std::exp2(shape.modulus_bits) < 3.19));
  }
  CHECK(found > 1000);
  CHECK(missing > 100);
}

TEST_CASE("least_noise stops at the edges of the data", "[security]") {
  CHECK(least_noise({2048, 32, 0, binary}, 128) == 3.19 * 0x1p-32);
  CHECK(least_noise({4096, 64, 0, binary}, 128) == 0x1p-62);
  CHECK(least_noise({16384, 128, 0, binary}, 128) == 0x1p-62);
  CHECK(least_noise({630, 32, 0, binary}, 0) == least_noise({630, 32, 0, binary}, 100));
  CHECK(least_noise({630, 32, not_a_number, binary}, 128) == least_noise({630, 32, 0.1, binary}, 128));
  CHECK(least_noise({300, 32, 0, binary}, 80) == 0);
  CHECK(least_noise({2048, 64, 0, binary}, 256) == 0);
  CHECK(least_noise({2048, 64, 0, binary}, not_a_number) == 0);
}

TEST_CASE("the security model runs at compile time", "[security]") {
  STATIC_REQUIRE(bits(lwe(630, 32, -15)) > 117);
  STATIC_REQUIRE(bits(lwe(630, 32, -15)) < 118.2);
  constexpr double noise = least_noise({800, 32, 0, binary}, 128);
  STATIC_REQUIRE(bits({800, 32, noise, binary}) >= 128);
  LweShape at_run_time = {800, 32, noise, binary};
  CHECK(bits(at_run_time) >= 128);
  CHECK(std::abs(least_noise(at_run_time, 128) / noise - 1) < 1e-12);
}

TEST_CASE("a block secret is rated by a smaller binary one with less noise", "[security]") {
  // For blocks of 4, n' = n - 128 (4 / log2 5 - 1) = n - 92.5, and the noise shrinks by 2 * 5^(-5/8) = 0.7314.
  const LweShape blocks{880, 32, 6.467e-6, SecretShape::of_blocks(4)};
  CHECK(bits(blocks) == Approx(bits({787, 32, 0.7314 * 6.467e-6, binary}) - 0.1).margin(0.01));
  CHECK(estimator_input(blocks).starts_with("LWE.Parameters(n=787, q=2**32, Xs=ND.Uniform(0, 1)"));
  // The set of Lee, Min, Seo and Song for blocks of 3, which they rate at 128 bits.
  CHECK(bits(lwe(687, 32, -15, SecretShape::of_blocks(3))) < 120);
  CHECK(bits(lwe(900, 32, -15, SecretShape::of_blocks(5))) == 0);
  // However much noise there is, a search of the 5^150 keys takes their power 0.28.
  CHECK(bits(lwe(600, 32, -6, SecretShape::of_blocks(4))) == Approx(0.28 * 150 * std::log2(5.0) - 0.1));

  for (const unsigned size : {2U, 3U, 4U}) {
    double before = 0;
    for (std::size_t dimension = 720; dimension < 1200; dimension += 12) {
      const double rating = bits(lwe(dimension, 32, -17, SecretShape::of_blocks(size)));
      CHECK(rating >= before);
      CHECK(rating < bits(lwe(dimension, 32, -17)));
      before = rating;
    }
  }
  const auto at = [](int step) { return bits(lwe(1000, 32, -18 + step / 1000.0, SecretShape::of_blocks(4))); };
  for (int step = 0; step < 2000; ++step) REQUIRE(at(step + 1) >= at(step));
}

TEST_CASE("estimator_input writes the problem in integer units", "[security]") {
  CHECK(estimator_input(lwe(630, 32, -15)) ==
        "LWE.Parameters(n=630, q=2**32, Xs=ND.Uniform(0, 1), Xe=ND.DiscreteGaussian(131072))");
  CHECK(estimator_input({512, 14, 3.19 / 16384, ternary}) ==
        "LWE.Parameters(n=512, q=2**14, Xs=ND.Uniform(-1, 1), Xe=ND.DiscreteGaussian(3.19))");
  CHECK(estimator_input(lwe(4096, 128, -28, gaussian(6.25))) ==
        "LWE.Parameters(n=4096, q=2**128, Xs=ND.DiscreteGaussian(2.5), "
        "Xe=ND.DiscreteGaussian(1.2676506002282294e+30))");
  CHECK(estimator_input(lwe(1024, 26.5, -20)).find("q=round(2**26.5),") != std::string::npos);

  const auto bounded = [](double bound) {
    const double stddev = std::sqrt((2 * bound * bound + 1) / 6) * 0x1p-64;
    return estimator_input({918, 64, stddev, binary, NoiseKind::bounded_uniform});
  };
  CHECK(bounded(0x1p45) == "LWE.Parameters(n=918, q=2**64, Xs=ND.Uniform(0, 1), Xe=ND.TUniform(45))");
  CHECK(bounded(1).ends_with("Xe=ND.TUniform(0))"));
  CHECK(bounded(12).ends_with("Xe=ND.Uniform(-11, 11))"));
  CHECK_THROWS_AS(bounded(0), RangeError);
}

TEST_CASE("estimator_input refuses what it cannot describe", "[security]") {
  CHECK_THROWS_AS(estimator_input(lwe(0, 32, -15)), RangeError);
  CHECK_THROWS_AS(estimator_input(lwe(630, 32, -15, {SecretKind::ternary, 0, 0.1})), RangeError);
  for (const double bad : {0.0, -1.0, not_a_number, infinity}) {
    CHECK_THROWS_AS(estimator_input({630, 32, bad, binary}), RangeError);
    CHECK_THROWS_AS(estimator_input({630, bad, 0x1p-15, binary}), RangeError);
    CHECK_THROWS_AS(estimator_input(lwe(630, 32, -15, gaussian(bad))), RangeError);
  }
}
