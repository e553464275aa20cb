#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

TEST_CASE("the cost has the rotations of the run, its depth and its failure, and asking changes nothing") {
  using P = params::Integers;
  Session<P> s(test::simulated, {.threads = 1, .deferred = true});
  CHECK(s.evaluator.cost().seconds == 0);
  const auto a = s.in(3U);
  auto total = a + s.in(4U);
  const Cost cost = s.evaluator.cost();
  CHECK(cost.rotations == 16);
  CHECK(cost.depth == 16);
  CHECK(cost.log2_failure == Approx(log2_failure<P> + 4));
  CHECK(cost.seconds > 0);
  // The sixteen digits, and one carry on its way to the last.
  CHECK(cost.bytes == 17 * 2049 * 8);
  total += a;
  total += a;
  CHECK(s.evaluator.cost().rotations == 30);
  CHECK(s.cost([&] { CHECK(s.out(total) == 13); }) == 30);
}

TEST_CASE("the failure of a reply counts its slots beside the rotations") {
  using P = params::Integers;
  Session<P> s(test::simulated, {.threads = 1, .deferred = true});
  const auto a = s.in(3U);
  CHECK(s.evaluator.cost(a).log2_failure == Approx(log2_failure<P> + std::log2(8)));
  CHECK(s.evaluator.cost(a + s.in(4U)).log2_failure == Approx(log2_failure<P> + std::log2(16 + 8)));
}

TEST_CASE("a cost prints readably") {
  const auto text = [](const Cost& cost) { return (std::ostringstream() << cost).str(); };
  CHECK(text({}) == "no rotations");
  CHECK(text({1, 1, 0.0047, 16392, -129.7}) == "1 rotation, 1 deep, 4.7 ms, 16 KB, fails with probability 2^-129");
  CHECK(text({1234567, 1200, 3210, 2'500'000'000, -109.2}) ==
        "1,234,567 rotations, 1,200 deep, 54 min, 2.5 GB, fails with probability 2^-109");
}

TEST_CASE("a wide program holds what is live, not its widest layer") {
  Session s(1, {.threads = 2, .deferred = true});
  const auto limit = s.in(std::uint16_t{1000});
  const auto x = s.in(std::uint16_t{77});
  auto count = s.evaluator.constant(std::uint16_t{0});
  for (std::uint16_t i = 0; i < 2000; ++i) count += (x + i) < limit;
  // The widest layer has 16,000 samples.
  const std::uint64_t sample = 257 * 8;
  CHECK(s.evaluator.cost().bytes < 4000 * sample);
  CHECK(s.out(count) == 1000 - 77);
}

TEST_CASE("so does a loop over an accumulator, though each rotation gives several of its digits") {
  Session s(test::simulated, {.threads = 2, .deferred = true}, Keys::large_tables);
  const auto x = s.in(1234U);
  auto total = s.evaluator.constant(0U);
  unsigned expected = 0;
  for (unsigned i = 0; i < 2000; ++i) {
    total ^= max(s.in(i), x);
    expected ^= std::max(i, 1234U);
  }
  // Digit by digit, seven outputs of each turn would wait.
  const std::uint64_t sample = 257 * 8;
  CHECK(s.evaluator.cost().bytes < 4000 * sample);
  CHECK(s.out(total) == expected);
}

TEST_CASE("a program that alone holds too many inputs runs by itself, and its cost still has that part") {
  Session<params::Integers> s(test::simulated, {.deferred = true});
  auto total = s.evaluator.constant(0U);
  // Each takes 262 KB for real.
  for (unsigned i = 0; i < 4000; ++i) total += s.in(i);
  CHECK(s.evaluator.bootstrap_count() == 0);
  for (unsigned i = 4000; i < 5500; ++i) total += s.in(i);
  const Cost cost = s.evaluator.cost();
  CHECK(cost.already_run > 0);
  CHECK(cost.already_run == s.evaluator.bootstrap_count());
  CHECK(s.out(total) == 5500 * 5499 / 2);
  CHECK(cost.rotations == s.evaluator.bootstrap_count());
  CHECK(s.evaluator.cost().rotations == 0);
}

TEST_CASE("a program of several stages is priced before any of it runs") {
  Session<params::FastIntegers> s(test::simulated, {.threads = 1, .deferred = true});
  const auto factor = s.in(std::uint64_t{0x9e3779b97f4a7c15});
  auto power = factor;
  std::uint64_t expected = 0x9e3779b97f4a7c15;
  for (int i = 0; i < 1600; ++i) {
    power *= factor;
    expected *= 0x9e3779b97f4a7c15;
  }
  const Cost cost = s.evaluator.cost();
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK(s.cost([&] { CHECK(s.out(power) == expected); }) == cost.rotations);
}

TEST_CASE("the cost can be asked for other threads, and has the keys that are first used") {
  Session<params::Integers> s(test::simulated, {.threads = 1, .deferred = true}, Keys::large_tables);
  const auto seconds = [&](std::size_t threads, double byte) {
    const auto timing = [&] { return detail::Timing{1.6, 1, byte}; };
    return pending_cost(detail::Access::runtime(s.evaluator), detail::Demand::stopped, threads, timing);
  };
  const auto sum = s.in(1U) + s.in(2U);
  CHECK(seconds(64, 1).depth < seconds(1, 1).depth);
  CHECK(seconds(64, 1).seconds < seconds(1, 1).seconds);
  CHECK(seconds(1, 1).seconds < 100);
  CHECK_THROWS_AS(s.evaluator.cost(0), RangeError);
  const auto look_up = [&] { return lookup(s.in(UInt<10>(5)), [](UInt<10> x) { return x == 5; }); };
  const auto first = look_up();
  CHECK(seconds(1, 1).seconds > 1e6);
  CHECK(s.out(first));
  const auto second = look_up();
  CHECK(seconds(1, 1).seconds < 100);
}

TEST_CASE("an eager operation that is stopped goes on when it is repeated") {
  Session s;
  const auto a = s.in(123456U);
  const auto b = s.in(789U);
  const std::uint64_t whole = s.cost([&] { static_cast<void>(a / b); });
  s.evaluator.watch({[](std::uint64_t done, std::uint64_t) {
    if (done > 400) throw CancelledError("enough");
  }});
  const std::uint64_t in_parts = s.cost([&] {
    CHECK_THROWS_AS(a / b, CancelledError);
    s.evaluator.watch({});
    CHECK(s.out(a / b) == 156);
  });
  CHECK(in_parts == whole);
}

TEST_CASE("the progress bar redraws one line, once the run has taken a while") {
  std::ostringstream out;
  ProgressBar bar("sorting", out);
  bar(0, 200);
  CHECK(out.str().empty());
  std::this_thread::sleep_for(std::chrono::milliseconds(110));
  bar(100, 200);
  bar(200, 200);
  const std::string text = out.str();
  CHECK(text.starts_with("\rsorting [###############---------------] 50%, "));
  CHECK(test::contains(text, " left\rsorting [##############################] 100%, "));
  CHECK(text.find('\n') == text.size() - 1);
}

}  // namespace
