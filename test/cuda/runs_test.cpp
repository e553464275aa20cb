// Evaluators with a device, on the test driver.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/cuda_driver.hpp"
#include "support/nodes.hpp"
#include "support/process.hpp"
#include "support/session.hpp"
#include "tfhepp2/graph/moves.hpp"

namespace {

using namespace tfhepp2;
using detail::Access;
using test::contains;
using test::message_of;
using test::Session;
using test::TestDriver;
using test::Tiny;
using Nibble = Encrypted<Small<4>, Tiny>;

constexpr std::size_t sample_bytes = detail::bytes_of<Tlwe<RestingLwe<Tiny>>>;

TestDriver tiny_driver(const TestDriver::Card& card = {}) { return {test::emulated_kernels<Tiny>(), card}; }

/// Chains of rotations, which no pass can shorten. Chain i starts at i % 4, and each rotation keeps that value.
class Chains {
 public:
  Chains(Session<>& s, std::size_t count, std::size_t length) : session_(&s) {
    const auto write = [length](detail::Builder& builder, std::span<const detail::Wire> in) {
      detail::Wire wire = in[0];
      for (std::size_t i = 0; i < length; ++i) wire = builder.refresh(wire, detail::ordinary_unit);
      return detail::LeanVector{wire};
    };
    for (std::size_t i = 0; i < count; ++i) {
      const auto start = s.in(UInt<2>(i % 4));
      ends_.push_back(test::record_nodes(Access::handle(start), 1, write));
    }
  }

  [[nodiscard]] bool are_right() const {
    for (std::size_t i = 0; i < ends_.size(); ++i) {
      const auto sample = detail::to_sample<Tiny>(settled_blocks(ends_[i])[0]);
      if (decode<4>(phase(sample, session_->client.resting_key())) != i % 4) return false;
    }
    return true;
  }

 private:
  Session<>* session_;
  std::vector<detail::Handle> ends_;
};

TEST_CASE("programs on a device give what native C++ does") {
  TestDriver driver = tiny_driver();
  const EvaluatorOptions options{
      .threads = GENERATE(1U, 4U), .deferred = GENERATE(false, true), .device = driver.device()};
  Session s(1, options, Keys::large_tables);
  const std::size_t launches = driver.controls.launches;
  const auto a = s.in(std::uint16_t{51'234});
  const auto b = s.in(std::uint16_t{777});
  CHECK(s.out(select(a > b, a * b, a - b) / 7) == static_cast<std::uint16_t>(51'234 * 777) / 7);
  CHECK(s.out(!(s.in(true) & s.in(false))));

  // The host does the selectors of this one, between rotations on the device.
  std::vector<std::uint16_t> squares(1000);
  for (std::size_t i = 0; i < squares.size(); ++i) squares[i] = static_cast<std::uint16_t>(i * i);
  CHECK(s.out(element_at(squares, b + 1) + a) == static_cast<std::uint16_t>(778 * 778 + 51'234));

  const Table<Small<4>, Small<4>, Tiny> table([](unsigned x) { return Small<4>::wrap(5 * x); });
  Nibble out;
  s.evaluator.lookup(out, s.in(Small<4>(7)), s.client.encrypt(table));
  CHECK(s.out(out) == Small<4>(3));
  CHECK(driver.controls.launches > launches);
}

TEST_CASE("a device rotates packed vectors, and gives many tables from one rotation") {
  TestDriver driver = tiny_driver();
  Session s(1, {.threads = 2, .deferred = true, .device = driver.device()});
  const auto write = [](detail::Builder& builder, std::span<const detail::Wire> digits) {
    using namespace detail;
    Graph& graph = builder.graph();
    TableData tables{.outputs = 2, .unit = ordinary_unit};
    for (int m = 0; m < 32; ++m) tables.entries.push_back((m < 16 ? m + 1 : m % 3) % 4 * ordinary_unit);
    const Node node{.kind = Kind::multi_value, .table = graph.number(share(tables)), .outputs = 2};
    const std::uint32_t first = graph.add(node, digits.subspan(1, 1));
    const Wire index = Wire::of(first, 0, 3, ordinary_unit);
    LeanVector<Wire> wires = move_blocks(
        builder, index, 2, [&](std::size_t i, int value) { return digits[4 * i + static_cast<std::size_t>(value)]; });
    wires.push_back(Wire::of(first + 1, 0, 3, ordinary_unit));
    return wires;
  };
  // Digit 1 is 1. So the index is 2, which chooses the digits 2 and 6, and the second table gives 17 % 3.
  const auto number = s.in(std::uint16_t{0b00'01'00'00'00'11'01'00});
  const detail::Handle results = test::record_nodes(Access::handle(number), 3, write);
  std::vector<std::uint64_t> found;
  for (const detail::Block& block : settled_blocks(results))
    found.push_back(decode<4>(phase(detail::to_sample<Tiny>(block), s.client.resting_key())));
  CHECK(found == std::vector<std::uint64_t>{3, 1, 2});
}

TEST_CASE("samples stay on the device between steps, and its memory is used again") {
  TestDriver driver = tiny_driver();
  Session s(1, {.threads = 1, .deferred = true, .device = driver.device()});
  const TestDriver::Controls before = driver.controls;
  CHECK(Chains(s, 8, 40).are_right());
  CHECK(driver.controls.downloaded_bytes - before.downloaded_bytes == 8 * sample_bytes);
  // A step is told in under 256 bytes, which is an eighth of a sample.
  CHECK(driver.controls.uploaded_bytes - before.uploaded_bytes < 8 * sample_bytes + 8 * 40 * 256);
  CHECK(driver.controls.launches - before.launches == 3 * 40);

  const std::size_t held = driver.controls.held_bytes;
  CHECK(Chains(s, 8, 300).are_right());
  CHECK(driver.controls.held_bytes == held);
}

TEST_CASE("progress counts up to the cost in batches of the device") {
  TestDriver driver = tiny_driver({.processors = 10});
  const std::uint8_t seed = GENERATE(std::uint8_t{1}, test::simulated);
  Session s(seed, {.threads = GENERATE(1U, 3U), .deferred = true, .device = driver.device()});
  const Chains chains(s, 80, 3);
  const Cost cost = s.evaluator.cost();
  CHECK(cost.rotations == 240);
  CHECK(cost.depth == 3);
  CHECK(cost.seconds > 0);
  std::vector<std::uint64_t> seen;
  s.evaluator.run({.progress = [&](std::uint64_t done, std::uint64_t /*all*/) { seen.push_back(done); }});
  CHECK(seen == std::vector<std::uint64_t>{0, 40, 80, 120, 160, 200, 240});
  CHECK(s.evaluator.bootstrap_count() == 240);
}

TEST_CASE("a stopped run keeps what the device has computed") {
  TestDriver driver = tiny_driver();
  Session s(1, {.threads = GENERATE(1U, 3U), .deferred = true, .device = driver.device()});
  const Chains chains(s, 30, 5);
  CHECK_THROWS_AS(s.evaluator.run(test::stopping_at(70)), CancelledError);
  CHECK(s.evaluator.bootstrap_count() < 150);
  CHECK(s.evaluator.cost().rotations == 150 - s.evaluator.bootstrap_count());
  CHECK(chains.are_right());
  CHECK(s.evaluator.bootstrap_count() == 150);
}

TEST_CASE("whichever call of the driver fails, the run throws and the next one finishes") {
  const bool faults = GENERATE(false, true);
  const std::size_t threads = GENERATE(1U, 3U);
  std::size_t calls = 0;
  for (bool has_failed = true; has_failed; ++calls) {
    TestDriver driver = tiny_driver();
    Session s(1, {.threads = threads, .deferred = true, .device = driver.device()});
    const Chains chains(s, 12, 3);
    driver.controls.calls_left = calls;
    driver.controls.faults = faults;
    const std::string message = message_of<DeviceError>([&] { s.evaluator.run(); });
    has_failed = driver.controls.calls_left > calls;
    driver.controls.calls_left = SIZE_MAX;
    INFO("call " << calls << ": " << message);
    REQUIRE(contains(message, "nothing was thrown") != has_failed);
    REQUIRE(chains.are_right());
    if (!faults) REQUIRE(s.evaluator.bootstrap_count() == 36);
  }
  CHECK(calls > 20);
}

TEST_CASE("a long eager batch in place is applied once, whether it is watched, stopped or fails") {
  TestDriver driver = tiny_driver();
  Session s(1, {.threads = 3, .device = driver.device()});
  std::vector<Encrypted<bool, Tiny>> bits = s.evaluator.bind(s.client.encrypt(std::vector(100, true), s.random));
  const auto negate = [&] { s.evaluator.gate(bits, Gate::nand, bits, bits); };
  negate();
  CHECK(s.client.decrypt(bits) == std::vector(100, false));
  CHECK(s.evaluator.bootstrap_count() == 100);

  driver.controls.calls_left = 30;
  CHECK_THROWS_AS(negate(), DeviceError);
  negate();
  CHECK(s.client.decrypt(bits) == std::vector(100, true));

  s.evaluator.watch(test::stopping_at(20));
  CHECK_THROWS_AS(negate(), CancelledError);
  s.evaluator.watch({});
  negate();
  CHECK(s.client.decrypt(bits) == std::vector(100, false));

  auto with_empty = bits;
  with_empty.back() = {};
  CHECK_THROWS_AS(s.evaluator.gate(bits, Gate::nand, bits, with_empty), EmptyError);
  CHECK(s.client.decrypt(bits) == std::vector(100, false));
}

TEST_CASE("a device that is lost says so once, and its evaluators go on without it") {
  TestDriver driver = tiny_driver();
  Session s(1, {.threads = 2, .device = driver.device()});
  const auto x = s.in(std::uint8_t{200});
  const auto computed = x + 1;
  driver.controls = {.calls_left = 2, .faults = true};
  CHECK(contains(message_of<DeviceError>([&] { return computed * x; }), "The emulation is lost"));
  CHECK(s.out(computed * x) == static_cast<std::uint8_t>(201 * 200));
  CHECK(contains(message_of<DeviceError>([&] { Session(1, {.device = driver.device()}); }), "is lost"));
}

TEST_CASE("a run that loses samples with its device starts again, since some digits depend on their noise") {
  for (std::size_t calls = 20; calls < 250; calls += 23) {
    TestDriver driver = tiny_driver();
    Session s(1, {.threads = 1, .deferred = true, .device = driver.device()});
    const auto product = s.in(std::uint64_t{0xfedc'ba98'7654'3210}) * s.in(std::uint64_t{0x9e37'79b9'7f4a'7c15});
    const std::uint64_t rotations = s.evaluator.cost().rotations;
    driver.controls = {.calls_left = calls, .faults = true};
    CHECK_THROWS_AS(s.evaluator.run(), DeviceError);
    CHECK(s.evaluator.bootstrap_count() > 0);
    CHECK(s.evaluator.cost().rotations == rotations);
    CHECK(s.out(product) == std::uint64_t{0xfedc'ba98'7654'3210} * 0x9e37'79b9'7f4a'7c15);
  }
}

TEST_CASE("a device that is out of memory throws, and goes on when it has some") {
  TestDriver driver = tiny_driver();
  driver.controls.memory = 100'000;
  CHECK(contains(message_of<DeviceError>([&] { Session(1, {.device = driver.device()}); }), "out of memory"));
  CHECK(driver.controls.held_bytes == 0);

  driver.controls.memory = SIZE_MAX;
  Session s(1, {.threads = 2, .deferred = true, .device = driver.device()});
  const Chains chains(s, 12, 3);
  driver.controls.memory = driver.controls.held_bytes;
  CHECK(contains(message_of<DeviceError>([&] { s.evaluator.run(); }), "on the device: out of memory"));
  driver.controls.memory = SIZE_MAX;
  CHECK(chains.are_right());
}

TEST_CASE("threads and requests share a device, which compiles each kernel once") {
  TestDriver driver = tiny_driver();
  Session s(1, {.threads = 2, .device = driver.device()});
  const std::size_t compilations = driver.controls.compilations;
  const Session other(2, {.device = driver.device()});
  CHECK(driver.controls.compilations == compilations);

  const auto in = s.client.encrypt(std::uint8_t{11}, s.random, {.digits_alone = true});
  std::vector<int> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  const std::size_t launches = driver.controls.launches;
  for (std::size_t i = 0; i < results.size(); ++i) {
    threads.emplace_back([&, i] {
      const Evaluator<Tiny> request(s.evaluator, {.deferred = true});
      const auto x = request.bind(in);
      results[i] = s.client.decrypt(x * x + static_cast<std::uint8_t>(i));
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(results == std::vector{121, 122, 123, 124});
  CHECK(driver.controls.launches > launches);
  CHECK_THROWS_AS(Evaluator<Tiny>(Session().evaluator, {.device = driver.device()}), DeviceError);
}

TEST_CASE("a forked child computes on the host") {
  TestDriver driver = tiny_driver();
  Session s(1, {.threads = 1, .device = driver.device()});
  const auto x = s.in(std::uint8_t{9});
  CHECK(s.out(x * x) == 81);
  const std::size_t launches = driver.controls.launches;
  const auto in_child = [&] {
    const int cube = s.out(x * x * x);
    return std::to_string(cube) + " with launches: " + std::to_string(driver.controls.launches - launches);
  };
  CHECK(test::in_child_process(in_child) == "217 with launches: 0");
}

TEST_CASE("a plan for a device takes more rotations for fewer layers, and spares the host") {
  TestDriver driver = tiny_driver({.processors = 132});
  const auto cost_on = [](const Device* device, const auto& program) {
    Session s(test::simulated, {.threads = 1, .deferred = true, .device = device}, Keys::large_tables);
    const auto result = program(s);
    return s.evaluator.cost();
  };
  const auto add = [](Session<>& s) { return s.in(std::uint64_t{1}) + s.in(std::uint64_t{2}); };
  CHECK(3 * cost_on(driver.device(), add).depth < cost_on(nullptr, add).depth);

  std::vector<std::uint16_t> list(256);
  std::iota(list.begin(), list.end(), std::uint16_t{0});
  for (std::uint16_t& element : list) element = static_cast<std::uint16_t>(element * element * 977U);
  const auto read = [&](Session<>& s) {
    return element_at(s.evaluator.bind(s.client.encrypt(list)), s.in(std::uint8_t{2}));
  };
  CHECK(cost_on(driver.device(), read).rotations > cost_on(nullptr, read).rotations);
}

}  // namespace
