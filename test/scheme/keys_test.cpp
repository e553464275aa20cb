#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;
using test::from_bytes;
using test::Session;
using test::Tiny;

std::string mask_of(const Ciphertext<bool, Tiny>& ciphertext) {
  return std::to_string(ciphertext.blocks()[0].mask()[0]);
}

#ifndef _WIN32
TEST_CASE("one seed gives the same keys at any thread count and on every path", "[fork]") {
  const auto key_bytes = [](std::uint8_t seed, std::size_t threads) {
    auto random = test::seeded_random(seed);
    const auto client = ClientKey<Tiny>::generate(random);
    const std::string server_key = bytes_of(client.server_key(Keys::aes, random, threads));
    return bytes_of(client) + server_key + bytes_of(client.public_key(random));
  };
  CHECK(key_bytes(1, 1) == key_bytes(1, 2));
  CHECK(key_bytes(1, 1) == key_bytes(1, 7));
  CHECK(key_bytes(1, 1) != key_bytes(2, 1));
  for (const Simd simd : test::supported_paths()) {
    CHECK(key_bytes(1, 1) == test::in_child_process([&] {
            ::setenv("TFHEPP2_SIMD", std::string(to_string(simd)).c_str(), 1);
            return key_bytes(1, 1);
          }));
  }
}
#endif

TEST_CASE("two loads of one client key draw different masks") {
  STATIC_REQUIRE(!std::is_copy_constructible_v<ClientKey<Tiny>>);
  const std::string saved = bytes_of(ClientKey<Tiny>::generate());
  const auto first = from_bytes<ClientKey<Tiny>>(saved);
  const auto second = from_bytes<ClientKey<Tiny>>(saved);
  CHECK(first.key_id() == second.key_id());
  CHECK(first.key_id() != ClientKey<Tiny>::generate().key_id());
  CHECK(mask_of(first.encrypt(true)) != mask_of(second.encrypt(true)));
  CHECK(first.server_key().bootstrap_key().rotation.mask_seed() !=
        second.server_key().bootstrap_key().rotation.mask_seed());
  CHECK(second.decrypt(first.encrypt(Small<4>(9))) == 9);
}

TEST_CASE("a circuit set that shares the ring key gets it, from a generated and from an adopted client key") {
  using P = params::FastIntegers;
  const auto shares = [](const ClientKey<P>& client) {
    const auto secrets = detail::Access::circuit_secrets(client);
    return std::ranges::equal(secrets.ring.extracted().coefficients(), client.ring_key().extracted().coefficients());
  };
  auto random = test::seeded_random(1);
  CHECK(shares(ClientKey<P>::generate(random)));
  auto lwe_key = TlweKey<P::Lwe>::generate(random);
  const auto adopted = ClientKey<P>::from_secrets(std::move(lwe_key), TrlweKey<P::Ring>::generate(random));
  CHECK(shares(adopted));
}

#ifndef _WIN32
TEST_CASE("another process, on any path, computes with a saved key", "[fork]") {
  const test::TemporaryFolder folder;
  const auto client = ClientKey<Tiny>::generate();
  save(folder / "server.key", client.server_key());
  save(folder / "x.ct", client.encrypt(Small<4>(6)));
  std::set<std::string> masks;
  for (const Simd simd : test::supported_paths()) {
    masks.insert(test::in_child_process([&] {
      const Evaluator evaluator(load<ServerKey<Tiny>>(folder / "server.key"), {.threads = 1, .simd = simd});
      save(folder / "y.ct",
           evaluator.bind(load<Ciphertext<Small<4>, Tiny>>(folder / "x.ct")) + static_cast<int>(evaluator.simd()));
      return mask_of(client.encrypt(true));
    }));
    CHECK(client.decrypt(load<Ciphertext<Small<4>, Tiny>>(folder / "y.ct")) == 6 + static_cast<unsigned>(simd));
  }
  CHECK(masks.size() == test::supported_paths().size());
}
#endif

TEST_CASE("objects of two keys do not mix, and empty ones throw") {
  Session s;
  Session stranger(2);
  CHECK_THROWS_AS(s.evaluator.bind(stranger.client.encrypt(true)), KeyMismatchError);
  CHECK_THROWS_AS(s.client.decrypt(stranger.client.encrypt(true)), KeyMismatchError);
  CHECK_THROWS_AS(s.out(stranger.in(true)), KeyMismatchError);
  CHECK_THROWS_AS(s.in(Small<2>(1)) + stranger.in(Small<2>(1)), KeyMismatchError);
  CHECK_THROWS_AS(s.evaluator.bind(Ciphertext<bool, Tiny>{}), EmptyError);
  CHECK_THROWS_AS(s.out(Encrypted<bool, Tiny>{}), EmptyError);
  CHECK_THROWS_AS(bytes_of(Encrypted<bool, Tiny>{}), EmptyError);
  CHECK_THROWS_AS(Evaluator(s.client.server_key(), {.threads = 0}), RangeError);
  CHECK_THROWS_AS(Evaluator(s.client.server_key(), {.simd = static_cast<Simd>(7)}), SimdError);
  const auto moved = std::move(stranger.client);
  CHECK_THROWS_AS(stranger.client.encrypt(true), EmptyError);
}

TEST_CASE("a value outlives its evaluator, and mixes with those of another evaluator of its key") {
  Session s;
  const auto orphan = Evaluator(s.client.server_key()).bind(s.client.encrypt(true));
  CHECK(s.out(orphan & s.in(true)));
}

TEST_CASE("sixteen threads share two evaluators from a cold start", "[threads]") {
  const std::array<Session<>, 2> sessions{Session(1), Session(2)};
  const auto secret_true = [](const Session<>& s) { return s.evaluator.bind(s.client.encrypt(true)); };
  const std::array shared{secret_true(sessions[0]), secret_true(sessions[1])};
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(16);
  for (unsigned thread = 0; thread < 16; ++thread) {
    threads.emplace_back([&, thread] {
      for (unsigned round = thread; round < thread + 10; ++round) {
        const Session<>& s = sessions[round % 2];
        const auto x = s.evaluator.bind(s.client.encrypt(Small<4>::wrap(round)));
        const auto odd = lookup(x, [](unsigned v) { return v % 3 == 0; }) ^ shared[round % 2];
        if (s.out(odd) == (round % 16 % 3 != 0)) ++right;
      }
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(right == 160);
  CHECK(sessions[0].evaluator.bootstrap_count() + sessions[1].evaluator.bootstrap_count() == 320);
}

TEST_CASE("memory stays flat over a thousand short threads") {
  Session s;
  auto x = s.in(true);
  const auto on_new_thread = [&] { std::thread([&] { x = nand(x, x); }).join(); };
  on_new_thread();
  const auto use = test::heap_use([&] {
    for (int thread = 0; thread < 1000; ++thread) on_new_thread();
  });
  CHECK(use.allocations >= 1000);
  CHECK(use.kept == 0);
  CHECK_FALSE(s.out(x));
}

/// Built before anything else is, so it dies after everything else has.
struct LastToDie {
  std::optional<Session<>> session;

  LastToDie() = default;
  LastToDie(const LastToDie&) = delete;
  LastToDie& operator=(const LastToDie&) = delete;
  ~LastToDie() {  // NOLINT(bugprone-exception-escape): that too fails the test
    if (!session) return;
    const Evaluator fresh(session->client.server_key(), {.threads = 1});
    const auto both = fresh.bind(session->client.encrypt(true)) & (session->in(true) | session->in(false));
    if (!session->out(both)) std::abort();
  }
} last_to_die;  // NOLINT(*-avoid-non-const-global-variables)

TEST_CASE("keys work in static destructors") {
  Session<>& s = last_to_die.session.emplace();
  CHECK(s.out(s.in(true) & s.in(true)));
}

}  // namespace
