// Every rank runs these cases in step, so none of them may stop one rank early.

#include <tfhepp2/interop/mpi.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <numeric>
#include <ranges>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Tiny;

const Cluster& world() {
  static const Cluster cluster;
  return cluster;
}

template <class T>
std::vector<T> at_root(const std::vector<T>& values) {
  return world().is_root() ? values : std::vector<T>{};
}

TEST_CASE("the root's server key computes on every rank, for empty, uneven and even batches") {
  const Cluster& cluster = world();
  CHECK(cluster.size() > 1);
  const auto client = ClientKey<Tiny>::generate();  // each rank has another
  int made = 0;
  const Evaluator evaluator(cluster.broadcast([&] { return ++made, client.server_key(); }), {.threads = 1});
  CHECK(made == (cluster.is_root() ? 1 : 0));
  CHECK((evaluator.key_id() == client.key_id()) == cluster.is_root());

  for (const int count : {0, 1, 6, 7}) {
    std::vector<std::pair<SeededCiphertext<std::uint8_t, Tiny>, int>> jobs;
    std::vector<std::pair<int, int>> expected;
    for (int i = 0; i < count; ++i) {
      jobs.emplace_back(client.encrypt_seeded(static_cast<std::uint8_t>(10 + i)), i);
      expected.emplace_back((10 + i) * i, i % cluster.size());
    }
    std::vector<std::pair<int, int>> found;
    for (const auto& [product, rank] : cluster.map(
             jobs, [&](const auto& job) { return std::pair(evaluator.bind(job.first) * job.second, cluster.rank()); }))
      found.emplace_back(client.decrypt(product), rank);
    CHECK(found == at_root(expected));
  }
}

TEST_CASE("clear values of every kind travel, large and empty ones too") {
  std::vector<std::uint32_t> large(700'000);
  std::iota(large.begin(), large.end(), 0U);
  const std::tuple mixed{large, std::string("text"), std::array{1.5, -2.0}, UInt<100>(7), Small<3>(5), Keys::aes};
  CHECK((world().broadcast([&]() -> const auto& { return mixed; }) == mixed));
  const std::vector<std::vector<std::uint32_t>> lists{{}, large, {3}, large};
  CHECK((world().map(lists, [](auto list) { return list; }) == at_root(lists)));
  CHECK(world().map(std::vector<std::tuple<>>(4), [](auto) { return 1; }) == at_root<int>({1, 1, 1, 1}));
}

TEST_CASE("pairs and arrays keep their kind, and other ranges become vectors") {
  test::Session s;
  const auto bits =
      world().broadcast([&] { return std::pair(std::array{s.in(true), s.in(false)}, std::map<int, int>{{1, 2}}); });
  CHECK(s.client.decrypt(bits.first) == std::vector{true, false});
  CHECK(bits.second.at(0).second == 2);
  const auto odd = std::views::iota(0, 6) | std::views::filter([](int x) { return x % 2 == 1; });
  CHECK(world().broadcast([&]() -> const auto& { return odd; }) == std::vector{1, 3, 5});
  CHECK(world().map(odd, [](int x) { return -x; }) == at_root<int>({-1, -3, -5}));
}

TEST_CASE("a call inside a call is refused, where it could hang") {
  const Cluster& cluster = world();
  const auto nested = [&] {
    return cluster.is_root() ? throw RangeError("first") : cluster.broadcast([] { return 1; });
  };
  CHECK(test::message_of<RankError>([&] { cluster.run(nested); }) == "on rank 0: first");
  CHECK(test::contains(test::message_of<RankError>([&] { cluster.run([&] { cluster.run([] {}); }); }), "may not call"));
}

// These three start MPI themselves, so cluster_programs.sh runs each in a program of its own.
TEST_CASE("a rank that leaves on its own", "[.alone]") {
  const auto leave = [] {
    const Cluster cluster;
    if (cluster.is_root()) throw RangeError("the root left");
    cluster.run([] {});
  };
  FAIL(test::message_of<RangeError>(leave));
}

TEST_CASE("ranks that leave together end MPI", "[.together]") {
  CHECK_THROWS_AS(Cluster().run([] { throw RangeError("all left"); }), RankError);
  CHECK_THROWS_AS(Cluster(), MpiError);
}

TEST_CASE("a program that may have one thread only gets one by default", "[.single]") {
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SINGLE, &granted);
  const std::size_t before = default_threads();
  auto cluster = std::make_unique<Cluster>();
  cluster = std::make_unique<Cluster>();  // their lives overlap
  CHECK(cluster->run(default_threads) == (granted == MPI_THREAD_SINGLE ? 1 : before));
  cluster.reset();
  CHECK(default_threads() == before);
  MPI_Finalize();
}

TEST_CASE("an exception on one rank reaches all, and the cluster goes on") {
  const Cluster& cluster = world();
  const std::vector jobs{0, 1, 2, 3, 4, 5};
  for (const int bad : jobs) {
    int rank = -1;
    bool nested = false;
    try {
      static_cast<void>(cluster.map(jobs, [&](int job) { return job == bad ? throw RangeError("no good") : job; }));
    } catch (const RankError& error) {
      rank = error.rank();
      CHECK(error.what() == "on rank " + std::to_string(rank) + ": no good");
      nested = test::message_of<RangeError>([&] { std::rethrow_if_nested(error); }) == "no good";
    }
    CHECK(rank == bad % cluster.size());
    CHECK(nested == (rank == cluster.rank()));
  }
  const auto message = [](const auto& call) { return test::message_of<RankError>(call); };
  CHECK(test::contains(message([&] { return cluster.broadcast([] { return load<ServerKey<Tiny>>("absent.key"); }); }),
                       "on rank 0: cannot open"));
  CHECK(test::contains(
      message([&] { return cluster.map(std::vector<Ciphertext<bool, Tiny>>(2), [](const auto&) { return 0; }); }),
      "on rank 0: an empty Ciphertext"));
  CHECK(test::contains(message([&] { return cluster.map(jobs, [](int) { return Encrypted<bool, Tiny>{}; }); }),
                       "on rank 0: an empty Encrypted"));
  CHECK(message([&] { cluster.run([&] { return cluster.is_root() ? 0 : throw 7; }); }) ==
        "on rank 1: an exception that is no std::exception");
  CHECK(message([&] { cluster.run([] { throw std::runtime_error(std::string(5000, 'x')); }); }).size() < 1100);
  CHECK(test::contains(message([&] {
                         if (cluster.is_root()) return static_cast<void>(cluster.broadcast([] { return 1.0; }));
                         static_cast<void>(cluster.broadcast([] { return 1; }));
                       }),
                       "disagree"));
  CHECK(cluster.map(jobs, [](int job) { return job * job; }) == at_root<int>({0, 1, 4, 9, 16, 25}));
}

TEST_CASE("a cluster takes any communicator, down to one rank") {
  static_cast<void>(world());
  const Cluster alone(MPI_COMM_SELF);
  CHECK(alone.map(std::array{1, 2}, [&](int job) { return job + alone.size(); }) == std::vector{2, 3});
  CHECK_THROWS_AS(Cluster(MPI_COMM_NULL), MpiError);
}

TEST_CASE("a communicator that joins two groups, or cannot be copied, is refused") {
  const int side = world().is_root() ? 0 : 1;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, side, 0, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, 1 - side, 0, &both);
  CHECK(test::contains(test::message_of<MpiError>([&] { Cluster{both}; }), "intercommunicator"));

  int attribute = 0;
  const auto refuse_copy = [](MPI_Comm, int, void*, void*, void*, int*) -> int { return MPI_ERR_OTHER; };
  MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &attribute, nullptr);
  MPI_Comm_set_attr(group, attribute, nullptr);
  CHECK_THROWS_AS(Cluster(group), MpiError);

  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(group, &handler);
  CHECK(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Comm_free(&both);
  MPI_Comm_free(&group);
}

TEST_CASE("only the thread that started MPI may use a cluster") {
  const Cluster& cluster = world();
  std::array<std::string, 2> messages;
  std::thread([&] {
    messages = {test::message_of<MpiError>([&] { cluster.run([] {}); }), test::message_of<MpiError>([] { Cluster{}; })};
  }).join();
  for (const auto& message : messages) CHECK(test::contains(message, "only the thread that started MPI"));
}

/// The root's client, and an evaluator of its key on every rank.
struct Shared {
  explicit Shared(Keys on_last_rank = Keys::aes)
      : evaluator(client.server_key(world().rank() + 1 == world().size() ? on_last_rank : Keys::aes),
                  {.threads = 1, .deferred = true}) {}

  [[nodiscard]] Encrypted<std::uint16_t, Tiny> in(unsigned value) const {
    return evaluator.bind(client.encrypt(static_cast<std::uint16_t>(value)));
  }

  Random random = test::seeded_random(1);
  ClientKey<Tiny> client = ClientKey<Tiny>::generate(random);
  Evaluator<Tiny> evaluator;
};

TEST_CASE("a program's batches are spread over the ranks, with nodes of every kind") {
  const Shared s;
  world().spread(s.evaluator, [&] {
    const auto hidden = s.client.encrypt(Table<std::uint8_t, std::uint8_t, Tiny>([](unsigned v) { return v / 3; }));
    const Aes aes(s.evaluator, encrypt_aes_key(s.client, AesBlock{9}));
    std::vector<Encrypted<std::uint8_t, Tiny>> bytes;
    std::vector<std::uint8_t> expected;
    for (unsigned i = 0; i < 64; ++i) {
      const auto cube = lookup(cast<std::uint8_t>(s.in(i)*s.in(i + 1)),
                               [](std::uint8_t v) { return static_cast<std::uint8_t>(v * v * v); });
      bytes.push_back(lookup(cube, hidden));
      expected.push_back(static_cast<std::uint8_t>(i * (i + 1) * i * (i + 1) * i * (i + 1) % 256 / 3));
    }
    Array array(aes.decrypt(aes.encrypt(bytes)));
    array.set(s.in(5), array.get(s.in(9)));
    expected[5] = expected[9];
    bytes = array.values();
    const std::uint64_t rotations = s.evaluator.cost().rotations;
    CHECK(s.client.decrypt(bytes) == expected);
    CHECK(s.evaluator.bootstrap_count() == rotations);
  });
  CHECK(s.evaluator.bootstrap_count() > 0);
}

TEST_CASE("a slow rank takes fewer batches, and a stopped run resumes") {
  const Shared s;
  if (world().rank() == 1)
    s.evaluator.watch(
        {[](std::uint64_t, std::uint64_t) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }});
  world().spread(s.evaluator, [&] {
    const auto products =
        detail::map_indices(100, [&](std::size_t i) { return s.in(static_cast<unsigned>(i)) * s.in(300); });
    const std::uint64_t rotations = s.evaluator.cost().rotations;
    CHECK_THROWS_AS(s.evaluator.run({[](std::uint64_t done, std::uint64_t) {
      if (done > 500) throw CancelledError("enough");
    }}),
                    CancelledError);
    CHECK(s.client.decrypt(products[99]) == 29700);
    CHECK(s.evaluator.bootstrap_count() == rotations);
  });
  // The root's count has those of all ranks.
  const std::uint64_t all = world().broadcast([&] { return s.evaluator.bootstrap_count(); });
  CHECK((world().rank() != 1 || 2 * s.evaluator.bootstrap_count() < all / static_cast<std::uint64_t>(world().size())));
}

TEST_CASE("a rank that cannot compute a batch is named on all, and the root loses nothing") {
  const Shared s(Keys::none);
  std::vector<Encrypted<bool, Tiny>> flags;
  const auto program = [&] {
    const Table<std::uint16_t, bool, Tiny> table([](unsigned v) { return v % 7 == 0; });
    for (unsigned i = 0; i < 100; ++i) flags.push_back(lookup(s.in(7 * i), table));
    s.evaluator.run();
  };
  const std::string message = test::message_of<RankError>([&] { world().spread(s.evaluator, program); });
  CHECK(message.starts_with("on rank " + std::to_string(world().size() - 1) +
                            ": this program needs a server key made by"));
  CHECK(s.client.decrypt(flags) == at_root(std::vector(100, true)));

  CHECK(test::message_of<RankError>([&] { world().spread(s.evaluator, [] { throw RangeError("mine"); }); }) ==
        "on rank 0: mine");
  const Evaluator own(ClientKey<Tiny>::generate().server_key(), {.threads = 1});
  CHECK(test::contains(test::message_of<RankError>([&] { world().spread(own, [] {}); }),
                       "on rank 1: objects that were made under different"));
}

TEST_CASE("a rank may throw anything while it computes a batch") {
  const Shared s;
  if (world().rank() == 1) s.evaluator.watch({[](std::uint64_t, std::uint64_t) { throw 7; }});
  std::vector<Encrypted<std::uint16_t, Tiny>> squares;
  const auto program = [&] {
    for (unsigned i = 0; i < 20; ++i) squares.push_back(s.in(9) * s.in(9));
    s.evaluator.run();
  };
  CHECK(test::message_of<RankError>([&] { world().spread(s.evaluator, program); }) ==
        "on rank 1: an exception that is no std::exception");
  CHECK(s.client.decrypt(squares) == at_root(std::vector<std::uint16_t>(20, 81)));
}

TEST_CASE("whichever allocation fails on whichever rank, all ranks leave spread, and the next one is right") {
  const Cluster& cluster = world();
  const Shared s;
  const int starved = GENERATE(0, 1);
  const std::size_t refused = GENERATE(std::size_t{1}, SIZE_MAX / 2);  // one allocation, or all from it on
  const std::vector inputs{s.client.encrypt(true), s.client.encrypt(false)};
  std::size_t failures = 0;
  for (std::size_t granted = 0;;) {
    CAPTURE(starved, refused, granted);
    std::vector<Encrypted<bool, Tiny>> results;
    if (cluster.is_root()) {
      const auto yes = s.evaluator.bind(inputs[0]);
      const auto no = s.evaluator.bind(inputs[1]);
      for (int i = 0; i < 6; ++i) results.push_back((i == 0 ? yes : results.back()) & yes);
      for (int i = 0; i < 6; ++i) results.push_back(results.at(static_cast<std::size_t>(i)) & no);
    }
    const auto compute = [&] { cluster.spread(s.evaluator, [&] { s.evaluator.run(); }); };
    const std::uint64_t before = s.evaluator.bootstrap_count();
    int threw = 0;
    const bool failed = test::with_failing_allocations(granted, cluster.rank() == starved ? refused : 0, [&] {
      try {
        compute();
      } catch (const RankError& error) {
        threw = error.rank() == starved ? 1 : -1;
      } catch (const std::bad_alloc&) {  // there was no room for the error itself
        threw = cluster.rank() == starved && refused > 1 ? 1 : -1;
      }
    });
    const bool helped = cluster.rank() == 1 && s.evaluator.bootstrap_count() > before;
    std::array totals{threw, failed ? 1 : 0, helped ? 1 : 0};
    MPI_Allreduce(MPI_IN_PLACE, totals.data(), 3, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    const auto [ranks_that_threw, any_failed, any_helped] = totals;
    CHECK((ranks_that_threw == 0 || ranks_that_threw == cluster.size()));
    failures += ranks_that_threw == 0 ? 0 : 1;
    CHECK_NOTHROW(compute());
    std::vector expected(12, false);
    std::fill_n(expected.begin(), 6, true);
    CHECK(s.client.decrypt(results) == at_root(expected));
    // If the root happened to do all the work itself, the same allocation is tried again.
    if (any_failed == 0 && any_helped != 0) break;
    granted += any_failed == 0 ? 0 : 1;
  }
  CHECK(failures > 5);
}

TEST_CASE("ranks that make different calls, or send different types, are told so") {
  const Cluster& cluster = world();
  const auto disagree = [&](const auto& on_root, const auto& on_others) {
    const auto call = [&] { cluster.is_root() ? static_cast<void>(on_root()) : static_cast<void>(on_others()); };
    return test::message_of<RankError>(call).starts_with("on rank 1: the ranks disagree");
  };
  const auto send = [&](auto value) { return [&, value] { return cluster.broadcast([&] { return value; }); }; };
  CHECK(disagree(send(1.0F), send(1)));
  CHECK(disagree(send(1), [&] { cluster.run([] {}); }));
  CHECK(send(5)() == 5);
}

}  // namespace
