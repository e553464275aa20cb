#include <array>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

TEST_CASE("threads share a deferred evaluator and its pending values", "[threads]") {
  Session s(1, {.threads = 1, .deferred = GENERATE(false, true)});
  const Session other(1, {.threads = 1, .deferred = true});
  const auto in = [](const Session<>& own, unsigned value) {
    return own.evaluator.bind(own.client.encrypt(UInt<4>::wrap(value)));
  };
  const auto shared = in(s, 3) + in(s, 4);
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (unsigned thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        auto total = shared;
        for (unsigned round = 1; round <= 10; ++round) {
          // The two evaluators wait for each other's programs, in both orders.
          total = thread % 2 == 0 ? total + (in(other, thread) + shared) : (in(other, thread) + shared) + total;
          if (round % 2 == 0 && s.out(total) == (7 + round * (7 + thread)) % 16) ++right;
        }
      });
    }
  }
  CHECK(right == 8 * 5);
}

}  // namespace
