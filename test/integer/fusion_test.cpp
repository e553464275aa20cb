// What a deferred program saves, counted on the simulator of the default set.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;
using Word = Encrypted<std::uint32_t, params::Integers>;

struct Program : Session<params::Integers> {
  explicit Program(std::size_t count = 2) : Session(test::simulated, {.threads = 1, .deferred = true}) {
    test::Inputs inputs(count);
    for (std::size_t i = 0; i < count; ++i) {
      x.push_back(in(clear.emplace_back(inputs.word<std::uint32_t>())));
      weights.push_back(inputs.word<std::uint32_t>());
    }
  }

  /// The rotations of what `write()` returns, which must decrypt to `expected`. It is read in the same expression.
  template <class Write, class Expected>
  [[nodiscard]] std::uint64_t count(const Write& write, const Expected& expected) const {
    return cost([&] { CHECK(client.decrypt(write()) == expected); });
  }

  std::vector<std::uint32_t> clear;
  std::vector<std::uint32_t> weights;
  std::vector<Word> x;
};

TEST_CASE("sums are fused, even while their temporaries live") {
  const Program p;
  const Word& a = p.x[0];
  const Word& b = p.x[1];
  CHECK(p.cost([&] { CHECK(p.out(a + b + a + b) == 2 * (p.clear[0] + p.clear[1])); }) == 31);
  CHECK(p.count([&] { return a - (b - a) + b; }, 2 * p.clear[0]) <= 31);
}

TEST_CASE("what is written twice is computed once") {
  const Program p;
  const Word& a = p.x[0];
  const Word& b = p.x[1];
  const auto [u, v] = std::pair{p.clear[0], p.clear[1]};
  const std::uint64_t product = p.count([&] { return a * b; }, u * v);
  CHECK(p.count([&] { return std::pair{a * b, b * a}; }, std::pair{u * v, u * v}) == product);
  CHECK(p.count([&] { return a * b + a * b; }, 2 * u * v) == product + 16);
  CHECK(p.count([&] { return std::pair{a / b, a % b}; }, std::pair{u / v, u % v}) ==
        p.count([&] { return divmod(a, b); }, std::pair{u / v, u % v}));
  // One comparison, one move of each digit, and the cleaning of two results.
  CHECK(p.count([&] { return std::pair{min(a, b), max(b, a)}; }, std::pair{std::min(u, v), std::max(u, v)}) ==
        16 + 4 + 32);
  CHECK(p.count([&] { return std::pair{a<b, b> a}; }, std::pair{u < v, u < v}) == 16);
}

TEST_CASE("a loop of += costs no more than sum or dot") {
  const Program p(GENERATE(3U, 64U));
  const auto loop = [&](const auto& term) {
    return [&, term] {
      Word total = p.evaluator.constant(0U);
      for (std::size_t i = 0; i < p.x.size(); ++i) total += term(i);
      return total;
    };
  };
  const std::uint32_t total = std::accumulate(p.clear.begin(), p.clear.end(), 0U);
  CHECK(p.count(loop([&](std::size_t i) { return p.x[i]; }), total) <= p.count([&] { return sum(p.x); }, total));
  const std::uint32_t weighted = std::inner_product(p.clear.begin(), p.clear.end(), p.weights.begin(), 0U);
  CHECK(p.count(loop([&](std::size_t i) { return p.x[i] * p.weights[i]; }), weighted) <=
        p.count([&] { return dot(p.x, p.weights); }, weighted));
  const std::uint32_t squares = std::inner_product(p.clear.begin(), p.clear.end(), p.clear.begin(), 0U);
  CHECK(p.count(loop([&](std::size_t i) { return p.x[i] * p.x[i]; }), squares) <=
        p.count([&] { return dot(p.x, p.x); }, squares));
}

TEST_CASE("a sum that is kept is not added up again by the next") {
  const Program p(50);
  std::vector<std::uint32_t> expected(p.clear.size());
  std::partial_sum(p.clear.begin(), p.clear.end(), expected.begin());
  const auto prefixes = [&] {
    std::vector sums{p.x[0]};
    for (std::size_t i = 1; i < p.x.size(); ++i) sums.push_back(sums.back() + p.x[i]);
    return sums;
  };
  CHECK(p.count(prefixes, expected) == 49 * 16);
}

TEST_CASE("comparisons with many constants share their first rotations") {
  const Program p(200);
  const Word& a = p.x[0];
  std::vector<bool> expected;
  std::uint64_t apart = 0;
  for (const std::uint32_t bound : p.weights) {
    expected.push_back(p.clear[0] > bound);
    apart += p.count([&] { return a > bound; }, p.clear[0] > bound);
  }
  const auto all = [&] { return detail::map_list(p.weights, [&](std::uint32_t bound) { return a > bound; }); };
  CHECK(apart <= 200 * 11);
  CHECK(p.count(all, expected) < 200 * 6);
}

TEST_CASE("a chain of selects is cleaned once, and a value that nothing holds is never computed") {
  const Program p(9);
  const auto least = [&] {
    Word result = p.x[0];
    for (std::size_t i = 1; i < p.x.size(); ++i) result = min(result, p.x[i]);
    return result;
  };
  CHECK(p.count(least, *std::min_element(p.clear.begin(), p.clear.end())) == 8 * (16 + 2) + 16);
  const auto low_byte = [&] {
    const Word unused = p.x[2] / p.x[3];
    return cast<std::uint8_t>(p.x[0] + p.x[1]);
  };
  CHECK(p.count(low_byte, static_cast<std::uint8_t>(p.clear[0] + p.clear[1])) == 4);
}

TEST_CASE("a tall sum stays shallow, so that it runs in batches") {
  Session<params::Integers> s(test::simulated, {.threads = 1, .deferred = true});
  const auto total = sum(s.evaluator.bind(s.client.encrypt(std::vector<std::uint16_t>(256, 255))));
  const Cost cost = s.evaluator.cost();
  CHECK(cost.rotations <= 800);
  CHECK(cost.depth <= 30);
  CHECK(s.out(total) == 256 * 255);
}

TEST_CASE("a cast does not clean the digits that it keeps") {
  const Program p(3);
  const auto through_casts = [&] { return cast<std::uint32_t>(cast<std::uint64_t>(min(p.x[0], p.x[1]))); };
  const std::uint32_t least = std::min({p.clear[0], p.clear[1], p.clear[2]});
  CHECK(p.count([&] { return min(through_casts(), p.x[2]); }, least) ==
        p.count([&] { return min(min(p.x[0], p.x[1]), p.x[2]); }, least));
}

TEST_CASE("nothing recurses on the length of a chain") {
  Session s(test::simulated, {.deferred = true});
  const auto one = s.in(std::uint8_t{1});
  auto fused = one;
  auto flag = s.in(true);
  const auto other = s.in(true);
  std::vector kept{one};
  for (int i = 0; i < 30'000; ++i) {
    fused += one;
    flag ^= other;
    kept.push_back(kept.back() + one);
  }
  CHECK(s.out(kept.back() == fused));
  CHECK(s.out(fused) == 30'001 % 256);
  CHECK(s.out(flag));
}

}  // namespace
