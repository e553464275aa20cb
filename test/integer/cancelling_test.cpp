// Sums in which a block meets its own negative, so that the two leave a constant.

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;

TEMPLATE_TEST_CASE("products of one value with clear factors may cancel in part", "", params::Integers,
                   params::FastIntegers) {
  Session<TestType> eager(simulated);
  Session<TestType> deferred(simulated, {.threads = 1, .deferred = true});
  CHECK(eager.out(cast<std::int64_t>(eager.in(std::int16_t{32219})) * 3056860323194) == 32219 * 3056860323194);
  test::Inputs inputs(1);
  for (int round = 0; round < 100; ++round) {
    const auto [value, k, m] = std::array{inputs.word<unsigned>(), inputs.word<unsigned>(), inputs.word<unsigned>()};
    const auto x = deferred.in(value);
    REQUIRE(deferred.out(x * k - x * m) == value * (k - m));
  }
}

TEMPLATE_TEST_CASE("a sum ends, however many of its terms cancel", "", params::Integers, params::FastIntegers) {
  Session<TestType> s(simulated, {.threads = 1, .deferred = true});
  const auto x = s.in(0x1b6ce4d2U);
  std::vector<int> weights{3};
  for (std::size_t rounds = 1; rounds <= 40; ++rounds) {
    auto total = s.evaluator.constant(5U);
    for (std::size_t i = 0; i < rounds; ++i) {
      total += x;
      total -= x;
    }
    CHECK(s.out(total) == 5);

    weights.insert(weights.end(), {1, -1});
    CHECK(s.out(dot(std::vector(weights.size(), x), weights)) == 3 * 0x1b6ce4d2U);

    auto steps = s.evaluator.constant(0U);
    auto before = s.in(0U);
    for (unsigned i = 1; i <= rounds; ++i) {
      const auto next = s.in(i * i);
      steps += next - before;
      before = next;
    }
    CHECK(s.out(steps) == rounds * rounds);
  }
}

TEST_CASE("the wide blocks of an addend cancel too") {
  Session<params::Integers> s(1, {.threads = 1, .deferred = true});
  const auto a = s.in(Addend<std::uint8_t>{14});
  const auto b = s.in(Addend<std::uint8_t>{201});
  CHECK(s.out(dot(std::vector{a, a}, std::array{1, -1})) == 0);
  CHECK(s.out(dot(std::vector{a, a, b}, std::array{1, -1, 1})) == 201);
  const auto ordinary = cast<std::uint8_t>(a);
  CHECK(s.out(ordinary - ordinary) == 0);
}

}  // namespace
