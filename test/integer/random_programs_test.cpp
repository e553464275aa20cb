// Seeded random programs against native arithmetic, eager and deferred, simulated and encrypted.

#include <array>
#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "support/steps.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

/// Runs a program of mixed operations on a few registers, and returns the rotations that it took. Each result that is
/// read is checked. A deferred program is also asked its cost, and stopped, at random places.
template <class T, class P = Tiny>
std::uint64_t run_program(std::uint64_t seed, unsigned steps, std::uint8_t key, bool deferred, bool disturbed = false) {
  INFO("seed " << seed << (deferred ? ", deferred" : ", eager") << ", key " << +key);
  Session<P> s(key, {.threads = 2, .deferred = deferred}, seed % 2 == 0 ? Keys::none : Keys::large_tables);
  test::Inputs inputs(seed);
  test::Inputs disturbances(seed + 1);
  std::array<T, 5> clear{};
  std::array<Encrypted<T, P>, 5> values;
  for (std::size_t i = 0; i < clear.size(); ++i) values[i] = s.in(clear[i] = inputs.word<T>());
  for (unsigned step = 0; step < steps; ++step) {
    const auto [to, a, b, c] = std::array{inputs.below(5), inputs.below(5), inputs.below(5), inputs.below(5)};
    // Half the operations are sums and products, so that there are chains to fuse.
    const unsigned operation = inputs.below(inputs.bit() ? 3 : test::step_count);
    const auto other = static_cast<T>(static_cast<int>(inputs.below(700)) - 300);
    const auto set = [&](const Encrypted<T, P>& value, Int128 exact) {
      values[to] = value;
      clear[to] = static_cast<T>(exact);
    };
    switch (inputs.below(15)) {
      case 0: set(inputs.bit() ? s.in(other) : s.evaluator.constant(other), other); break;
      case 1: REQUIRE(s.out(values[a]) == clear[a]); break;
      case 2:
        set(select((values[a] < values[b]) ^ (values[c] > other), values[c], values[a]),
            (clear[a] < clear[b]) != (clear[c] > other) ? clear[c] : clear[a]);
        break;
      case 3:
        set(lookup(cast<UInt<6>>(values[a]), [](UInt<6> v) { return static_cast<T>(static_cast<int>(v) * 37); }),
            Int128{clear[a] & 63} * 37);
        break;
      case 4: set(cast<T>(cast<Small<4>>(values[a]) - cast<Small<4>>(values[b])), (clear[a] - clear[b]) & 15); break;
      case 5:
        set(test::encrypted_step<T>(operation, values[a], other), test::clear_step(operation, clear[a], other));
        break;
      case 6:
        set(test::encrypted_step<T>(operation, other, values[b]), test::clear_step(operation, other, clear[b]));
        break;
      case 7:
        swap_if(values[c] < other, values[a], values[(a + 1) % 5]);
        if (clear[c] < other) std::swap(clear[a], clear[(a + 1) % 5]);
        break;
      case 8: set(element_at(values, values[a] & 7), (clear[a] & 7) < 5 ? clear[clear[a] & 7] : 0); break;
      case 9: {  // enough comparisons for a diagram to pay
        auto count = s.evaluator.constant(T{0});
        int expected = 0;
        for (int bound = other; bound < other + 200; bound += 9) {
          count += values[a] <= bound;
          expected += clear[a] <= bound ? 1 : 0;
        }
        set(count, expected);
        break;
      }
      default:
        set(test::encrypted_step<T>(operation, values[a], values[b]), test::clear_step(operation, clear[a], clear[b]));
    }
    if (!disturbed || disturbances.below(6) != 0) continue;
    const std::uint64_t limit = disturbances.below(s.evaluator.cost().rotations + 1);
    std::stop_source source;
    const auto progress = [&](std::uint64_t done, std::uint64_t /*all*/) { done >= limit&& source.request_stop(); };
    const std::string outcome =
        test::message_of<CancelledError>([&] { s.evaluator.run({progress, source.get_token()}); });
    REQUIRE((test::contains(outcome, "stopped") || s.evaluator.cost().rotations == 0));
  }
  REQUIRE(s.client.decrypt(values) == std::vector(clear.begin(), clear.end()));
  return s.evaluator.bootstrap_count();
}

TEMPLATE_TEST_CASE("random programs equal native arithmetic on the simulator", "", std::uint8_t, std::int16_t) {
  std::uint64_t eager = 0;
  std::uint64_t deferred = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    eager += run_program<TestType>(seed, 120, test::simulated, false);
    deferred += run_program<TestType>(seed, 120, test::simulated, true);
    run_program<TestType>(seed, 120, test::simulated, true, true);
  }
  CHECK(deferred < eager);
}

TEMPLATE_TEST_CASE("encrypted, the same programs have the simulator's results and counts", "[quick]", std::uint8_t,
                   std::int16_t) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    for (const bool deferred : {false, true})
      CHECK(run_program<TestType>(seed, 120, 1, deferred) ==
            run_program<TestType>(seed, 120, test::simulated, deferred));
    run_program<TestType>(seed, 120, 1, true, true);
  }
}

TEST_CASE("on the fast set, whose larger norm gives other plans, they are right too") {
  using P = params::FastIntegers;
  for (std::uint64_t seed = 0; seed < 100; ++seed)
    run_program<std::int16_t, P>(seed, 120, test::simulated, seed % 4 < 2);
  CHECK(run_program<std::int16_t, P>(1, 40, 1, true) == run_program<std::int16_t, P>(1, 40, test::simulated, true));
}

}  // namespace
