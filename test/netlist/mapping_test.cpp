#include <tfhepp2/lower/gates/cell_writer.hpp>
#include <tfhepp2/lower/gates/mapper.hpp>
#include <tfhepp2/netlist/read.hpp>
#include <tfhepp2/tfhepp2.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "sample_netlists.hpp"
#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;
using Bits = std::vector<bool>;

Bits random_bits(std::mt19937_64& random, std::size_t count) {
  return detail::map_indices(count, [&](std::size_t) { return random() % 2 == 0; });
}

/// Returns the rotations. Of the inputs, so many in a hundred are constants, and as many repeat the first.
template <class P>
std::uint64_t check_run(Session<P>& s, const Netlist& netlist, const sample::Circuit& circuit, std::mt19937_64& random,
                        unsigned percent_special = 0) {
  Bits bits = random_bits(random, circuit.inputs);
  auto inputs = s.evaluator.bind(s.client.encrypt(bits, s.random));
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (random() % 100 < percent_special) inputs[i] = s.evaluator.constant(bool{bits[i]});
    if (random() % 100 >= percent_special) continue;
    inputs[i] = select(inputs[i], inputs[0], inputs[0] & inputs[0]);
    bits[i] = bits[0];
  }
  return s.cost([&] { REQUIRE(s.client.decrypt(netlist.evaluate(s.evaluator, inputs)) == circuit.evaluate(bits)); });
}

template <class P>
std::uint64_t rotations_of(const sample::Circuit& circuit, std::uint8_t seed = simulated) {
  std::mt19937_64 random(1);
  Session<P> s(seed, {.threads = 2});
  return check_run(s, Netlist::parse(circuit.bristol()), circuit, random);
}

template <class P>
void check_random_circuits(std::uint8_t seed, std::size_t rounds) {
  std::mt19937_64 random(1);
  for (std::size_t round = 0; round < rounds; ++round) {
    Session<P> s(seed, {.threads = 1, .deferred = round % 2 == 1});
    const sample::Circuit circuit =
        sample::random_circuit(random, 3 + round % 20, 250, 5 + 7 * (round % 7), 22 * static_cast<unsigned>(round % 5));
    const Netlist netlist = Netlist::parse(circuit.bristol());
    for (const unsigned percent_special : {0U, 0U, 0U, 0U, 20U, 50U, 100U})
      check_run(s, netlist, circuit, random, percent_special);
  }
}

TEST_CASE("a mapped circuit equals its gates, on every kind of set", "[netlist]") {
  check_random_circuits<params::Gates>(simulated, 35);
  check_random_circuits<params::Integers>(simulated, 35);
  check_random_circuits<params::FastIntegers>(simulated, 35);
  check_random_circuits<params::Table3>(simulated, 10);
  check_random_circuits<params::insecure::TinyGates>(1, 5);
  check_random_circuits<test::Tiny>(1, 5);
}

TEST_CASE("circuits on four inputs, whose gates often are equal or constant, are right on all of them", "[netlist]") {
  std::mt19937_64 random(1);
  const Session<params::FastIntegers> s(simulated);
  for (int round = 0; round < 150; ++round) {
    sample::Circuit circuit = sample::random_circuit(random, 4, 120, 1000, 30);
    for (std::size_t wire = 5; wire < circuit.wires(); wire += 3) circuit.outputs.push_back(wire);
    const Netlist netlist = Netlist::parse(circuit.bristol());
    for (unsigned number = 0; number < 16; ++number) {
      const Bits bits = detail::map_indices(4, [&](std::size_t i) { return (number >> i & 1U) != 0; });
      REQUIRE(s.client.decrypt(netlist.evaluate(s.evaluator, s.evaluator.bind(s.client.encrypt(bits)))) ==
              circuit.evaluate(bits));
    }
  }
  // The first two outputs are one function, and the others a pair whose joint table is that function again.
  const Netlist twice = Netlist::parse(
      ".inputs a b c d e\n.outputs p q x y\n.names a b c p\n110 1\n001 1\n.names c b a q\n011 1\n100 1\n"
      ".names d e x\n11 1\n.names d e y\n00 1");
  const auto zero = s.evaluator.bind(s.client.encrypt(Bits(5)));
  CHECK(s.client.decrypt(twice.evaluate(s.evaluator, {zero[0], zero[1], zero[2], zero[3], zero[4]})) ==
        Bits{false, false, false, true});
}

TEST_CASE("adders and multipliers keep their budgets, and run at full size", "[netlist]") {
  CHECK(rotations_of<params::Gates>(sample::adder(64), 1) <= 130);
  CHECK(rotations_of<params::FastIntegers>(sample::adder(64), 1) == 64);
  CHECK(rotations_of<params::Gates>(sample::multiplier(64)) <= 6500);
  CHECK(rotations_of<params::Integers>(sample::multiplier(64)) <= 2200);
}

/// A linear mix of the wires, and then a few ANDs, as in a cipher.
sample::Circuit mixer(std::size_t width, std::size_t rounds) {
  sample::Circuit circuit{width};
  std::vector<std::size_t>& state = circuit.outputs;
  for (std::size_t i = 0; i < width; ++i) state.push_back(i);
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < width; ++i) state[i] = circuit.add("XOR", state[i], state[(7 * i + 3) % width]);
    state[0] = circuit.add("XOR", state[0], circuit.add("AND", state[1], state[2]));
  }
  return circuit;
}

TEST_CASE("XOR is free while the noise allows", "[netlist]") {
  sample::Circuit parity{4};
  parity.outputs = {parity.add("XOR", parity.add("XOR", 0, 1), parity.add("XOR", 2, 3))};
  CHECK(rotations_of<params::Gates>(parity) == 1);
  CHECK(rotations_of<params::FastIntegers>(mixer(16, 30), 1) < 16 * 30 / 4);
  CHECK(rotations_of<params::Gates>(mixer(16, 30), 1) < 16 * 30 * 3 / 4);
}

/// From the graph alone: each rotation's margin is half the width of an entry of its table.
template <class P>
void check_failure_rates(const sample::Circuit& circuit) {
  using namespace detail;
  const Model model = model_of<P>({});
  const Design design = read_design(circuit.bristol(), "");
  Graph graph(model);
  CellWriter writer(graph, design.logic.size(), map_indices(circuit.inputs, [&](std::size_t) {
                      return Wire::of(graph.input(std::numbers::sqrt2), 0, 1, model.unit());
                    }));
  for (const Cell& cell : Mapper(design.logic, GridLimits(model)).map()) writer.write(cell);
  double worst = -1e9;
  for (const Node& node : graph.nodes()) {
    const double norm = std::sqrt(graph.noise(graph.wire(graph.operands(node)[0])));
    const double margin = 0.25 / static_cast<double>(graph.tables()[node.table]->entries.size());
    worst = std::max(worst, noise_model::log2_failure(noise::budget<P>.at_rotation(norm), margin));
  }
  CHECK(worst <= log2_failure<P> + 1e-3);
  CHECK(worst > 2 * log2_failure<P>);
}

TEST_CASE("no rotation fails more often than its set", "[netlist][noise]") {
  std::mt19937_64 random(1);
  for (const sample::Circuit& circuit : {mixer(40, 100), sample::random_circuit(random, 30, 2000, 60, 50)}) {
    check_failure_rates<params::Gates>(circuit);
    check_failure_rates<params::Integers>(circuit);
    check_failure_rates<params::FastIntegers>(circuit);
  }
}

TEST_CASE("a long chain needs no deep stack", "[netlist]") {
  sample::Circuit chain{64};
  std::size_t last = 0;
  for (std::size_t i = 0; i < 20'000; ++i) last = chain.add(i % 3 == 0 ? "AND" : "XOR", last, (i + 1) % 64);
  chain.outputs = {last};
  CHECK(rotations_of<params::Gates>(chain) < 14'000);
}

TEST_CASE("ports take integers and flags by name, inside a larger program", "[netlist]") {
  const Netlist adder = Netlist::parse("2 5\n2 2 1\n1 2\n2 1 0 2 3 XOR\n2 1 1 2 4 AND");
  for (const bool deferred : {false, true}) {
    Session s(1, {.threads = 1, .deferred = deferred});
    const auto x = s.in(UInt<2>(1)) + 1;
    const Bus<test::Tiny> out = adder.evaluate(s.evaluator, {{"in0", x}, {"in1", x == 2}}).at("out0");
    CHECK((s.out(out.as<std::uint8_t>() * 3) == 9 && s.out(out.as<std::int8_t>()) == -1 &&
           s.out(out.as<Int<3>>()) == -1));
    CHECK(s.out(Bus(s.in(Int<5>(-11)) * 1).as<std::int16_t>()) == -11);
    const auto inside = [&](const auto& a) {
      return adder.evaluate(s.evaluator, {{"in0", a}, {"in1", a == 2}}).at("out0").template as<UInt<2>>();
    };
    CHECK(s.out(evaluate(inside, x)) == 3);
    CHECK_THROWS_AS(out.as<bool>(), SizeError);
    CHECK_THROWS_AS(adder.evaluate(s.evaluator, {{"in0", x}}), RangeError);
    CHECK_THROWS_AS(adder.evaluate(s.evaluator, {{"in0", x}, {"in1", x}}), SizeError);
    CHECK_THROWS_AS(adder.evaluate(s.evaluator, {{"in0", x}, {"other", x == 1}}), RangeError);
    CHECK_THROWS_AS(adder.evaluate(s.evaluator, {{"in0", x}, {"in1", Session(2).in(true)}}), KeyMismatchError);
    CHECK_THROWS_AS(adder.evaluate(s.evaluator, std::vector<Encrypted<bool, test::Tiny>>(3)), EmptyError);
    CHECK_THROWS_AS(adder.evaluate(s.evaluator, out.bits()), SizeError);
  }
}

TEST_CASE("a sequential netlist steps, and its state is saved between steps", "[netlist]") {
  const Netlist counter = Netlist::load(TFHEPP2_SOURCE_DIR "/test/netlist/samples/counter.blif");
  Session s;
  auto state = counter.initial_state(s.evaluator);
  unsigned expected = 2;
  for (unsigned cycle = 0; cycle < 12; ++cycle) {
    const bool up = cycle % 3 != 0;
    CHECK(s.out(counter.step(s.evaluator, state, {{"up", s.in(up)}}).at("count").as<UInt<2>>()) == expected % 4);
    expected += up ? 1 : 0;
    CHECK_THROWS_AS(counter.step(s.evaluator, state, Signals<test::Tiny>{}), RangeError);
    state = s.evaluator.bind(test::from_bytes<std::vector<Ciphertext<bool, test::Tiny>>>(test::bytes_of(state)));
  }
  CHECK_THROWS_AS(counter.evaluate(s.evaluator, {{"up", s.in(true)}}), SizeError);
}

TEST_CASE("threads share a netlist, and a move leaves none", "[netlist]") {
  const sample::Circuit circuit = sample::multiplier(8);
  Netlist netlist = Netlist::parse(circuit.bristol());
  const Session s;
  const auto inputs = s.evaluator.bind(s.client.encrypt(Bits(16, true)));
  Bits other;
  std::thread thread([&] { other = s.client.decrypt(netlist.evaluate(s.evaluator, inputs)); });
  const Bits own = s.client.decrypt(netlist.evaluate(s.evaluator, inputs));
  thread.join();
  CHECK((own == circuit.evaluate(Bits(16, true)) && other == own));
  const Netlist moved = std::move(netlist);
  CHECK_THROWS_AS(netlist.gates(), EmptyError);  // NOLINT(*-use-after-move)
}

}  // namespace
