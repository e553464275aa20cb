// Deferred runs: when they happen, and how they are watched, stopped and resumed.

#include <cstddef>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::stopping_at;
using test::Tiny;
using Bit = Encrypted<bool, Tiny>;

/// 300 gates that can run at once, and 300 that wait for them. All give false. The first ones are held, since one table
/// would do for both otherwise.
std::vector<Bit> two_layers(Session<>& s) {
  std::vector<Bit> bits;
  bits.reserve(600);
  for (int i = 0; i < 300; ++i) bits.push_back(s.in(true) & s.in(false));
  for (std::size_t i = 0; i < 300; ++i) bits.push_back(bits[i] & s.in(true));
  return bits;
}

TEST_CASE("a deferred evaluator runs all that is pending when a pending value is read", "[quick]") {
  Session s(1, {.threads = 2, .deferred = true});
  const Bit ready = s.in(true);
  const Bit first = ready & s.in(true);
  const Bit second = ready ^ s.in(true);
  static_cast<void>(ready | s.in(false));
  CHECK(s.out(ready));
  CHECK(s.client.decrypt(s.in(Small<3>(5)).ciphertext()) == Small<3>(5));
  CHECK(s.evaluator.cost().rotations == 2);
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK(s.client.decrypt(test::from_bytes<Ciphertext<bool, Tiny>>(test::bytes_of(first))));
  CHECK(s.evaluator.bootstrap_count() == 2);
  CHECK_FALSE(s.out(second));
  CHECK(s.evaluator.cost().rotations == 0);
}

TEST_CASE("errors of use come from the operation, and leave the program as it was") {
  Session s(1, {.deferred = true});
  const Bit pending = s.in(true) & s.in(true);
  CHECK_THROWS_AS(pending & Bit{}, EmptyError);
  CHECK_THROWS_AS(pending & Session(2).in(true), KeyMismatchError);
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK(s.out(pending));
}

TEST_CASE("a pending value outlives its evaluator, and mixes with those of other evaluators of its key") {
  Session s;
  const auto pending = [&](bool bit) {
    const Evaluator own(s.client.server_key(s.random), {.threads = 1, .deferred = true});
    return own.bind(s.client.encrypt(bit)) & own.bind(s.client.encrypt(true));
  };
  CHECK(s.out((s.in(true) & pending(true)) & (pending(true) ^ pending(false))));
}

TEST_CASE("progress counts up to the cost") {
  Session s(1, {.threads = GENERATE(1U, 3U), .deferred = true});
  const auto bits = two_layers(s);
  std::vector<std::uint64_t> seen;
  std::uint64_t total = 0;
  s.evaluator.run({.progress = [&](std::uint64_t done, std::uint64_t all) {
    seen.push_back(done);
    total = all;
  }});
  CHECK(total == 600);
  CHECK(seen.front() == 0);
  CHECK(seen.back() == 600);
  for (std::size_t i = 1; i < seen.size(); ++i) CHECK(seen[i] - seen[i - 1] - 1 < 32);
}

TEST_CASE("a stop takes effect within a batch, and the next run goes on from there") {
  const std::size_t threads = GENERATE(1U, 3U);
  Session s(1, {.threads = threads, .deferred = true});
  const auto bits = two_layers(s);
  CHECK_THROWS_AS(s.evaluator.run(stopping_at(0)), CancelledError);
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK_THROWS_AS(s.evaluator.run(stopping_at(350)), CancelledError);
  const std::uint64_t done = s.evaluator.bootstrap_count();
  CHECK(done - 350 < 32 * threads);
  CHECK(s.evaluator.cost().rotations == 600 - done);

  const Bit later = bits.front() | bits.back();
  CHECK_THROWS_AS(s.evaluator.run({.progress =
                                       [](std::uint64_t now, std::uint64_t) {
                                         if (now > 0) throw std::logic_error("mine");
                                       }}),
                  std::logic_error);
  CHECK(s.client.decrypt(bits) == std::vector(600, false));
  CHECK_FALSE(s.out(later));
  CHECK(s.evaluator.bootstrap_count() == 601);
}

TEST_CASE("an eager batch that is stopped leaves its outputs pending, even where they were its inputs") {
  Session s;
  std::vector<Bit> bits = s.evaluator.bind(s.client.encrypt(std::vector(100, true), s.random));
  s.evaluator.watch(stopping_at(1));
  CHECK_THROWS_AS(s.evaluator.gate(bits, Gate::nand, bits, bits), CancelledError);
  CHECK_THROWS_AS(s.out(bits.back()), CancelledError);
  CHECK(s.evaluator.cost().rotations == 100 - 32);
  s.evaluator.watch({});
  CHECK(s.client.decrypt(bits) == std::vector(100, false));
  CHECK(s.evaluator.bootstrap_count() == 100);
}

TEST_CASE("a progress function that computes is refused, and hangs nothing") {
  Session s(1, {.threads = GENERATE(1U, 3U), .deferred = true});
  const auto bits = two_layers(s);
  const auto nosy = [&](std::uint64_t done, std::uint64_t) { static_cast<void>(done > 0 && s.out(bits[0])); };
  CHECK(test::contains(test::message_of<Error>([&] { s.evaluator.run({nosy}); }), "progress function"));
  CHECK_FALSE(s.out(bits[0]));
}

}  // namespace
