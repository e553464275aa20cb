#include "tfhepp2/random/samplers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "tfhepp2/params/noise.hpp"

namespace {

using namespace tfhepp2;
using test::Lwe;
using test::U128;
using test::U16;
using test::U32;
using test::U64;

constexpr std::size_t samples = 200'000;

template <class T, int Log2Bound>
struct Bounded {
  using Torus = T;
  static constexpr std::size_t dimension = 1;
  static constexpr double noise_bound = detail::exp2(Log2Bound);
};

template <class P>
std::vector<typename P::Torus> draw_noise() {
  std::vector<typename P::Torus> words(samples);
  detail::Stream stream(Seed{1}, 0);
  detail::add_noise<P>(std::span(words), stream);
  return words;
}

/// Whether `count` hits are within five deviations of what `probability` predicts.
bool as_expected(double count, double probability) {
  return std::abs(count - probability * samples) <= 5 * std::sqrt(samples * probability * (1 - probability)) + 1;
}

TEST_CASE("the fixed-point normal sampler equals Box and Muller's formula") {
  test::Inputs inputs(1);
  long double worst = 0;
  for (unsigned i = 0; i < 50'000; ++i) {
    const std::array uniform{inputs.word<U64>() >> (i % 64), inputs.word<U64>(), inputs.word<U64>()};
    const long double u =
        std::ldexp(static_cast<long double>(uniform[1] | U64{1} << 63U), -64 - std::countl_zero(uniform[0] | 1U));
    const long double radius = std::sqrt(-2 * std::log(u));
    const long double angle = std::ldexp(static_cast<long double>(uniform[2]), -66) * std::numbers::pi_v<long double>;
    std::array expected{radius * std::cos(angle), radius * std::sin(angle)};
    if ((uniform[2] & 1U) != 0) std::swap(expected[0], expected[1]);
    const auto actual = detail::normal_pair(uniform.data());
    for (unsigned j = 0; j < 2; ++j) {
      const long double sign = (uniform[2] >> (j + 1) & 1U) != 0 ? -1 : 1;
      worst = std::max(worst, std::abs(std::ldexp(static_cast<long double>(actual[j]), -59) - sign * expected[j]));
    }
  }
  CHECK(worst < 0x1p-44);
}

TEMPLATE_TEST_CASE("Gaussian noise has its variance, its shape and no serial correlation", "", (Lwe<U16, 1, -9>),
                   (Lwe<U32, 1, -20>), (Lwe<U64, 1, -50>), (Lwe<U64, 1, -15>), (Lwe<U128, 1, -110>),
                   (Lwe<U128, 1, -50>), (Lwe<U128, 1, -10>)) {
  const auto words = draw_noise<TestType>();
  NoiseMeter noise;
  double neighbours = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    noise.add(to_real(words[i]));
    neighbours += to_real(words[i]) * to_real(words[(i + 1) % samples]) / noise::fresh<TestType>;
  }
  CHECK(noise.variance() / noise::fresh<TestType> == Approx(1).epsilon(5 * std::sqrt(2.0 / samples)));
  CHECK(std::abs(neighbours) < 5 * std::sqrt(samples));
  for (const double z : {-4.0, -3.0, -2.0, -1.0, -0.3, 0.3, 1.0, 2.0, 3.0, 4.0}) {
    const auto beyond =
        std::ranges::count_if(words, [&](auto word) { return to_real(word) > z * TestType::noise_stddev; });
    CHECK(as_expected(static_cast<double>(beyond), std::erfc(z / std::numbers::sqrt2) / 2));
  }
}

TEMPLATE_TEST_CASE("noise fills every low bit of a wide word", "", (Lwe<U64, 1, -4>), (Lwe<U64, 1, -22>),
                   (Lwe<U64, 1, -24>), (Lwe<U128, 1, -4>), (Lwe<U128, 1, -50>), (Bounded<U64, -3>), (Bounded<U128, -3>),
                   (Bounded<U128, -66>)) {
  const auto words = draw_noise<TestType>();
  for (unsigned bit = 0; bit + 1 < 8 * sizeof(words[0]) + std::log2(lwe_shape<TestType>.noise_stddev); ++bit) {
    const auto set = std::ranges::count_if(words, [&](auto word) { return (word >> bit & 1U) != 0; });
    const auto equal =
        std::ranges::count_if(words, [&](auto word) { return ((word >> bit ^ word >> (bit + 1)) & 1U) == 0; });
    CAPTURE(bit);
    CHECK(as_expected(static_cast<double>(set), 0.5));
    CHECK(as_expected(static_cast<double>(equal), 0.5));
  }
}

TEST_CASE("narrow Gaussian noise is the rounded normal distribution") {
  std::map<int, double> counts;
  for (const U32 word : draw_noise<Lwe<U32, 1, -30>>()) ++counts[static_cast<int>(word)];
  for (int value = -20; value <= 20; ++value) {
    const auto above = [](double x) { return std::erfc(x / 4 / std::numbers::sqrt2) / 2; };
    CHECK(as_expected(counts[value], above(value - 0.5) - above(value + 0.5)));
  }
}

TEST_CASE("bounded noise is uniform, with half weight on its ends") {
  using P = Bounded<U32, -30>;
  std::map<int, double> counts;
  NoiseMeter noise;
  for (const U32 word : draw_noise<P>()) {
    ++counts[static_cast<int>(word)];
    noise.add(to_real(word));
  }
  CHECK(counts.size() == 9);
  for (int value = -4; value <= 4; ++value)
    CHECK(as_expected(counts[value], std::abs(value) == 4 ? 1.0 / 16 : 1.0 / 8));
  CHECK(noise.variance() / noise::fresh<P> == Approx(1).epsilon(0.01));
}

template <class Secret, class Probability>
void check_secret(const Probability& probability) {
  std::vector<std::int32_t> coefficients(samples);
  detail::Stream stream(Seed{2}, 0);
  detail::sample_secret<Secret>(coefficients, stream);
  std::map<int, double> counts;
  for (const std::int32_t value : coefficients) ++counts[value];
  for (int value = -80; value <= 80; ++value) {
    CAPTURE(value);
    CHECK(as_expected(counts[value], probability(value)));
  }
}

TEST_CASE("secrets follow their distributions") {
  check_secret<secret::Binary>([](int value) { return value == 0 || value == 1 ? 0.5 : 0; });
  check_secret<secret::Ternary>([](int value) { return std::abs(value) <= 1 ? 1.0 / 3 : 0; });
  const auto gaussian = [](double sigma) {
    return [sigma](int x) { return std::exp(-x * x / (2 * sigma * sigma)) / sigma / std::sqrt(2 * std::numbers::pi); };
  };
  check_secret<secret::Gaussian<>>(gaussian(3.19));
  check_secret<secret::Gaussian<80>>(gaussian(0.8));
  check_secret<secret::Gaussian<800>>(gaussian(8));
  check_secret<secret::Gaussian<2263>>(gaussian(22.63));
}

TEST_CASE("a block is zero or a unit vector, each as often, whatever the block before it is") {
  std::vector<std::int32_t> coefficients(8 * samples);
  detail::Stream stream(Seed{3}, 0);
  detail::sample_secret<secret::BlockBinary<4>>(coefficients, stream);
  std::map<int, double> pairs;
  for (std::size_t first = 0; first < coefficients.size(); first += 8) {
    int bits = 0;
    for (std::size_t i = 0; i < 8; ++i) bits += coefficients[first + i] << i;
    ++pairs[bits];
  }
  CHECK(pairs.size() == 25);
  for (const int low : {0, 1, 2, 4, 8}) {
    for (const int high : {0, 1, 2, 4, 8}) CHECK(as_expected(pairs[low + 16 * high], 1.0 / 25));
  }
}

/// The weights are binomial, with `trials` and `share`, up to the cap. It cuts off what the security figure pays for.
template <class P>
void check_weights(int trials, double share, std::size_t cap) {
  constexpr int keys = 20'000;
  auto random = test::seeded_random(4);
  std::map<std::size_t, double> counts;
  for (int i = 0; i < keys; ++i) ++counts[test::weight_of(TlweKey<P>::generate(random))];
  CHECK(counts.rbegin()->first == cap);
  std::vector<double> binomial{std::pow(1 - share, trials)};
  for (int k = 1; std::cmp_less_equal(k, cap); ++k)
    binomial.push_back(binomial.back() * (trials - k + 1) / k * share / (1 - share));
  const double kept = std::accumulate(binomial.begin(), binomial.end(), 0.0);
  CHECK(kept > 0.97);
  for (std::size_t weight = 0; weight <= cap; ++weight) {
    const double expected = keys * binomial[weight] / kept;
    CHECK(std::abs(counts[weight] - expected) <= 5 * std::sqrt(expected) + 2);
  }
}

TEST_CASE("a capped secret loses its heaviest keys, and no others") {
  check_weights<Lwe<U32, 888, -20, secret::BlockBinary<4>>>(222, 0.8, 189);
  check_weights<Lwe<U32, 256, -20, secret::Capped<secret::Binary>>>(256, 0.5, 144);
  check_weights<Lwe<U32, 288, -20, secret::Capped<secret::Ternary>>>(288, 2.0 / 3, 208);
}

TEST_CASE("a key from elsewhere must keep to the blocks and the cap") {
  using Key = TlweKey<Lwe<U32, 888, -20, secret::BlockBinary<4>>>;
  std::vector<std::int32_t> coefficients(888);
  for (std::size_t block = 0; block < 189; ++block) coefficients[4 * block + block % 4] = 1;
  CHECK(test::weight_of(Key::from_coefficients(coefficients)) == 189);
  coefficients.back() = 1;
  CHECK_THROWS_AS(Key::from_coefficients(coefficients), RangeError);
  std::ranges::fill(coefficients, 0);
  coefficients[4] = coefficients[7] = 1;
  CHECK_THROWS_AS(Key::from_coefficients(coefficients), RangeError);
}

}  // namespace
