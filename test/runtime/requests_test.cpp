// Requests do not touch each other, whatever becomes of one.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#ifdef __unix__
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

TEST_CASE("an evaluator for a request shares the keys, and has its own program, stop and count") {
  Session s(1, {.threads = 2});
  const auto price = s.in(std::uint8_t{7});
  const Evaluator<Tiny> first(s.evaluator, {.deferred = true});
  const Evaluator<Tiny> second(s.evaluator, {.threads = 1, .deferred = true});
  CHECK(&first.bootstrap_key() == &s.evaluator.bootstrap_key());
  CHECK(first.threads() == 2);
  CHECK(second.threads() == 1);
  CHECK_THROWS_AS(Evaluator<Tiny>(s.evaluator, {.threads = 0}), RangeError);

  const auto one = price * first.bind(s.client.encrypt(std::uint8_t{3}));
  const auto two = second.bind(price) + price;
  first.watch({[](std::uint64_t, std::uint64_t) { throw CancelledError("no"); }});
  CHECK_THROWS_AS(s.out(one), CancelledError);
  CHECK(s.out(two) == 14);
  CHECK(first.bootstrap_count() == 0);
  CHECK(second.bootstrap_count() > 0);
  first.watch({});
  CHECK(s.out(one) == 21);
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK_THROWS_AS(first.bind(Session(2).in(true)), KeyMismatchError);
}

TEST_CASE("an evaluator stays usable, whichever allocation fails") {
  Session s(test::simulated, {.threads = 1, .deferred = GENERATE(false, true)});
  const auto a = s.in(std::uint8_t{9});
  const std::size_t refused = GENERATE(1U, 1000U);
  std::size_t failures = 0;
  for (std::size_t allowed = 0; failures == allowed; ++allowed) {
    const auto other = a + 1;  // of another request
    try {
      std::uint8_t result = 0;
      failures += test::with_failing_allocations(allowed, refused, [&] { result = s.out(select(a > 3, a + a, a) - 2); })
                      ? 1
                      : 0;
      REQUIRE(result == 16);
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    REQUIRE(s.out(other + a) == 19);
  }
  CHECK(failures > 20);
}

#ifdef __unix__
TEST_CASE("a child that is forked during a run does not hang") {
  Session s(1, {.threads = 1, .deferred = GENERATE(false, true)});
  const auto a = s.in(std::uint8_t{9});
  std::atomic<int> state = 0;  // 1 while the run waits, and 2 once it may go on
  s.evaluator.watch({[&](std::uint64_t, std::uint64_t) {
    int idle = 0;
    if (state.compare_exchange_strong(idle, 1)) state.notify_all();
    state.wait(1);
  }});
  std::uint8_t square = 0;
  std::thread runner([&] { square = s.out(a * a); });
  state.wait(0);
  const pid_t child = fork();
  state = 2;
  if (child == 0) {
    alarm(60);
    _exit(s.out(a + a) == 18 ? 0 : 1);
  }
  state.notify_all();
  runner.join();
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(square == 81);
}
#endif

TEST_CASE("eager and deferred code are the same code") {
  Session s(test::simulated, {.threads = 1, .deferred = GENERATE(false, true)});
  const auto a = s.in(5U);
  auto sum = a + 1;
  const auto twice = std::move(sum) * 2;
  CHECK(s.out(twice) == 12);
  CHECK(s.out(sum) == 6);  // NOLINT(*-use-after-move)

  Encrypted<unsigned, Tiny> kept;
  const auto outer = [&](const auto& x) {
    kept = x * x;
    return evaluate([&](const auto& y) { return y + x + kept; }, a);
  };
  CHECK(s.out(evaluate(outer, sum)) == 5 + 6 + 36);
  CHECK(s.out(kept - 1) == 35);
}

}  // namespace
