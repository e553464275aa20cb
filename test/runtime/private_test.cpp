// What the holder of the key sees of a sanitized result, and what anyone sees of random values.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;

/// The errors of the blocks of a value, before it is masked.
template <class T, class P>
std::vector<double> errors_of(const Session<P>& s, const Encrypted<T, P>& value) {
  const auto ciphertext = detail::Access::unreduced(value, s.client.key_id());
  return detail::map_list(ciphertext.blocks(), [&](const auto& block) {
    return std::remainder(to_real(phase(block, s.client.resting_key())), 1.0 / 32);
  });
}

/// The statistic of Kolmogorov and Smirnov for two samples of one size, times the root of half that size. For one
/// distribution it passes 2.7 once in a million times.
double distance(std::vector<double> a, std::vector<double> b) {
  std::ranges::sort(a);
  std::ranges::sort(b);
  double most = 0;
  for (auto x = a.begin(); x != a.end(); ++x)
    most =
        std::max(most, std::abs(static_cast<double>((x - a.begin()) - (std::ranges::lower_bound(b, *x) - b.begin()))));
  return most / std::sqrt(2.0 * static_cast<double>(a.size()));
}

TEST_CASE("three programs with one result have the same noise once they are sanitized, and not before") {
  Session s(1, {.threads = 2});
  const auto x = s.in(std::uint64_t{0x1b1b1b1b1b1b1b1b});
  const std::array results{x, s.evaluator.constant(s.out(x)), x + s.in(std::uint64_t{0})};
  std::array<std::vector<double>, 3> before;
  std::array<std::vector<double>, 3> after;
  for (std::size_t i = 0; i < results.size(); ++i) {
    while (after[i].size() < test::least_errors) {
      const auto clean = s.evaluator.sanitize(results[i]);
      REQUIRE(s.out(clean) == s.out(x));
      for (const double error : errors_of(s, results[i])) before[i].push_back(error);
      for (const double error : errors_of(s, clean)) after[i].push_back(error);
    }
    CHECK(std::set(after[i].begin(), after[i].end()).size() > after[i].size() / 2);  // the FFT rounds some alike
  }
  for (const std::size_t other : {0U, 1U}) {
    CHECK(distance(before[other], before[2]) > 10);
    CHECK(distance(after[other], after[2]) < 2.7);
  }
}

TEST_CASE("the flooding is uniform over its whole width, down to the last bit") {
  Random random = test::seeded_random(1);
  std::vector<double> drawn;
  std::vector<double> even;
  double odd = 0;
  for (int i = 0; i < 20'000; ++i) {
    const auto word = detail::washing_noise<std::uint64_t>(random);
    drawn.push_back(to_real(word));
    even.push_back(detail::washing_width * (i / 10'000.0 - 1));
    odd += static_cast<double>(word % 2);
  }
  CHECK(distance(drawn, even) < 2);
  CHECK((std::ranges::min(drawn) >= -detail::washing_width && std::ranges::max(drawn) < detail::washing_width));
  CHECK(std::abs(odd - 10'000) < 5 * std::sqrt(5000));
}

TEST_CASE("sanitizing takes any structure, and the same work whatever the program") {
  Session<params::FastIntegers> s(test::simulated, {.threads = 1, .deferred = true});
  const auto x = s.in(7U);
  const auto twice = s.evaluator.sanitize(std::pair{x, x});
  const int rounds = detail::washing_rounds<params::FastIntegers>(32);
  CHECK(32 * std::pow(detail::washing_miss<params::FastIntegers>, rounds) <= 0x1p-41);
  CHECK(s.evaluator.cost().rotations == 16 + 32 * static_cast<std::uint64_t>(rounds));
  CHECK(s.client.decrypt(s.evaluator.pack(twice))[0] == std::pair{7U, 7U});

  Session real;
  const auto parts = real.evaluator.sanitize(
      std::tuple{real.in(Small<4>(9)) + real.in(Small<4>(12)), !real.in(false), std::vector{real.in(Int<3>(-3))}});
  CHECK(real.client.decrypt(parts) == std::tuple{Small<4>(5), true, std::vector{Int<3>(-3)}});
  CHECK_THROWS_AS(real.evaluator.sanitize(Session(2).in(1)), KeyMismatchError);
}

/// Pearson's statistic over its mean, for draws from so many equally likely outcomes.
template <class T>
double unevenness(const std::vector<T>& draws, std::size_t outcomes) {
  std::map<T, double> counts;
  for (const T& draw : draws) ++counts[draw];
  REQUIRE(counts.size() == outcomes);
  const double mean = static_cast<double>(draws.size()) / static_cast<double>(outcomes);
  double sum = 0;
  for (const auto& [draw, count] : counts) sum += (count - mean) * (count - mean) / mean;
  return sum / static_cast<double>(outcomes - 1);
}

TEST_CASE("random values are uniform, and depend on the seed and on the secret") {
  for (const std::uint8_t key : {std::uint8_t{1}, test::simulated}) {
    Session s(key);
    CHECK(unevenness(s.client.decrypt(s.evaluator.random<Int<5>>("dice", 3000)), 32) < 2.5);
    CHECK(unevenness(s.client.decrypt(s.evaluator.random<Small<4>>("dice", 2000)), 16) < 3.5);
    CHECK(unevenness(s.client.decrypt(s.evaluator.random<bool>("dice", 2000)), 2) < 20);
  }
  const auto draw = [](std::uint8_t key, const char* seed) {
    const Session s(key);
    return s.out(s.evaluator.random<std::uint64_t>(seed));
  };
  CHECK(std::set{draw(1, "a"), draw(1, "a"), draw(1, "b"), draw(2, "a")}.size() == 3);
}

TEST_CASE("a shuffle gives each order as often, and keeps the elements whole") {
  Session s(test::simulated);
  const auto orders = detail::map_indices(600, [&](std::size_t i) {
    auto cards = s.evaluator.bind(s.client.encrypt(std::vector{UInt<2>(0), UInt<2>(1), UInt<2>(2)}));
    shuffle(cards, "deal " + std::to_string(i));
    return s.client.decrypt(cards);
  });
  CHECK(unevenness(orders, 6) < 6);

  Session real;
  const auto clear = detail::map_indices(9, [](std::size_t i) { return std::pair{UInt<4>(i), i % 2 == 0}; });
  auto rows = real.evaluator.bind(real.client.encrypt(clear));
  shuffle(rows, "");
  CHECK((real.client.decrypt(rows) != clear && std::ranges::is_permutation(real.client.decrypt(rows), clear)));
}

}  // namespace
