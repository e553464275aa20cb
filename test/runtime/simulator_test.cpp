#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

TEMPLATE_TEST_CASE("the simulator runs gates and tables on every kind of set, and takes no memory for keys", "",
                   params::Gates, params::FastTable6, params::PrimeGates, params::Torus128,
                   params::paper::TfheRsGates) {
  using Value = Small<table_bits<TestType>>;
  const auto use = test::heap_use([] {
    Session<TestType> s(test::simulated);
    const auto top = lookup(s.in(Value(Value::max)), [](unsigned v) { return v == Value::max; });
    CHECK(s.out(select(top, nand(top, s.in(false)), s.in(false))));
    CHECK(s.evaluator.bootstrap_count() == 4);
  });
  CHECK(use.largest < 1'000'000);
}

/// Something of every kind, with the rotations that it took.
auto everything(std::uint8_t key, bool deferred) {
  Session s(key, {.threads = 2, .deferred = deferred}, Keys::aes);
  const auto bytes = s.evaluator.bind(s.client.public_key().encrypt_compact(std::array<std::uint8_t, 2>{200, 9}));
  const auto small = s.evaluator.bind(s.client.encrypt_seeded(Small<4>(13)));
  const auto narrow = s.client.encrypt(Table<Small<4>, Small<3>, Tiny>([](unsigned v) { return v / 2; }));
  const auto tree = s.client.encrypt(Table<std::uint8_t, Int<5>, Tiny>([](unsigned v) { return Int<5>::wrap(v / 7); }));
  const auto large =
      s.client.encrypt(Table<UInt<9>, UInt<5>, Tiny>([](UInt<9> v) { return static_cast<int>(v) % 23; }));
  const AesBlock aes_key{1, 2, 3};
  const Aes aes(s.evaluator, encrypt_aes_key(s.client, aes_key, KeySchedule::server));
  const auto stream = aes.transcipher(std::vector<std::uint8_t>(32, 7), AesBlock{4});
  const auto results = std::tuple{lookup(small + small, narrow),
                                  lookup(bytes[0], tree),
                                  lookup(cast<UInt<9>>(bytes[0]) + 100, large),
                                  lookup(bytes[0], bytes[1], [](unsigned a, unsigned b) { return a % (b + 1) == 0; }),
                                  s.evaluator.pack(stream),
                                  aes.decrypt(std::span(stream).first(16)),
                                  (small + 7).ciphertext()};
  const auto clear = s.client.decrypt(results);
  return std::pair{clear, s.evaluator.bootstrap_count()};
}

TEST_CASE("the simulator has the results and the counts of the real run, for every kind of value and table") {
  const bool deferred = GENERATE(false, true);
  const auto real = everything(1, deferred);
  CHECK((everything(test::simulated, deferred) == real));
  CHECK(std::get<0>(real.first) == 5);
  CHECK(std::get<1>(real.first) == -4);
  CHECK(std::get<2>(real.first) == 300 % 23);
}

TEST_CASE("simulated values are small") {
  Session<params::Integers> s(test::simulated);
  CHECK(test::heap_use([&] { CHECK(s.out(s.in(7U)) == 7); }).largest < 1000);

  // 2,400 slots, which is more than a ring sample has. What is kept is a handle for each value.
  const std::vector clear(300, 0x9e3779b9U);
  const auto values = s.evaluator.bind(s.client.encrypt(clear));
  CHECK(test::heap_use([&] { CHECK(s.client.decrypt(s.evaluator.pack(values)) == clear); }).most_kept < 400);
}

TEST_CASE("nothing of the simulator can be saved, or mixed with anything else") {
  Session s(test::simulated);
  const test::TemporaryFolder folder;
  CHECK_THROWS_AS(save(folder / "x", s.in(true) & s.in(true)), SimulationError);
  CHECK_FALSE(std::filesystem::exists(folder / "x"));
  CHECK_THROWS_AS(test::bytes_of(s.client), SimulationError);
  CHECK_THROWS_AS(test::bytes_of(s.client.server_key()), SimulationError);
  CHECK_THROWS_AS(test::bytes_of(s.client.public_key()), SimulationError);
  CHECK_THROWS_AS(test::bytes_of(s.client.encrypt_seeded(std::array{true})), SimulationError);
  CHECK_THROWS_AS(test::bytes_of(s.evaluator.pack(s.in(true))), SimulationError);
  CHECK_THROWS_AS(test::bytes_of(encrypt_aes_key(s.client, AesBlock{})), SimulationError);
  CHECK_THROWS_AS(s.client.encrypt(true).blocks(), SimulationError);
  CHECK_THROWS_AS(s.client.ring_key(), SimulationError);
  CHECK_THROWS_AS(s.client.server_key().bootstrap_key(), SimulationError);
  CHECK_THROWS_AS(s.evaluator.bootstrap_key(), SimulationError);

  CHECK_THROWS_AS(s.in(true) & Session().in(true), KeyMismatchError);
  CHECK_THROWS_AS(s.in(true) & Session(test::simulated).in(true), KeyMismatchError);
  CHECK_THROWS_AS(lookup(s.in(UInt<9>(1)), [](UInt<9> v) { return v == 3; }), MissingKeyError);
}

TEST_CASE("a wire outside its planned range throws") {
  Session s(test::simulated);
  using Digit = Ciphertext<UInt<2>, Tiny>;
  const auto digit = [&](unsigned value) {
    return s.evaluator.bind(Digit(s.client.key_id(), {Digit::Sample::trivial(encode<std::uint64_t, 4>(value))}));
  };
  CHECK(s.out(digit(3) + digit(3)) == 2);
  CHECK(test::contains(test::message_of<RangeError>([&] { digit(3) + digit(4); }), "planned range"));
}

}  // namespace
