#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using params::insecure::TinyGates;
using test::Session;
using test::Tiny;
using Bit = Encrypted<bool, Tiny>;

struct RotatesFirst : TinyGates {
  static constexpr Order order = Order::rotation_first;
};

constexpr std::array all_gates{Gate::and_, Gate::nand, Gate::or_, Gate::nor, Gate::xor_, Gate::xnor};

bool clear_gate(Gate gate, bool a, bool b) {
  return std::array{a && b, !(a && b), a || b, !(a || b), a != b, a == b}[static_cast<std::size_t>(gate)];
}

TEMPLATE_TEST_CASE("every gate has its truth table", "[quick]", Tiny, TinyGates, RotatesFirst) {
  Session<TestType> s;
  for (unsigned row = 0; row < 8; ++row) {
    const bool a = (row & 1U) != 0;
    const bool b = (row & 2U) != 0;
    const bool c = (row & 4U) != 0;
    const auto check = [&](const auto& x, const auto& y) {
      const std::array results{x & y, nand(x, y), x | y, nor(x, y), x ^ y, xnor(x, y)};
      for (std::size_t i = 0; i < results.size(); ++i) CHECK(s.out(results[i]) == clear_gate(all_gates[i], a, b));
      CHECK(std::array{s.out(x && y), s.out(x || y), s.out(x == y), s.out(x != y)} ==
            std::array{a && b, a || b, a == b, a != b});
    };
    CHECK(s.cost([&] { check(s.in(a), s.in(b)); }) == 10);
    CHECK(s.cost([&] { check(s.in(a), b); }) == 0);
    CHECK(s.cost([&] { check(a, s.in(b)); }) == 0);
    check(s.evaluator.constant(a), s.evaluator.constant(b));
    CHECK(s.out(!s.in(a)) == !a);
    CHECK(s.out(~s.in(a)) == !a);
    CHECK(s.out(select(s.in(c), s.in(a), s.in(b))) == (c ? a : b));
    CHECK(s.out(majority(s.in(a), s.in(b), s.in(c))) == (std::popcount(row) >= 2));
    auto x = s.in(a);
    CHECK(s.out(((x &= s.in(b)) |= s.in(c)) ^= true) == !((a && b) || c));
  }
}

TEMPLATE_TEST_CASE("random circuits equal the clear ones, with any aliasing", "", Tiny, TinyGates, RotatesFirst) {
  Session<TestType> s;
  test::Inputs inputs(1);
  std::array<bool, 4> clear{};
  std::array<Encrypted<bool, TestType>, 4> wires;
  for (int step = 0; step < 3000; ++step) {
    const auto [to, a, b, c] = std::array{inputs.below(4), inputs.below(4), inputs.below(4), inputs.below(4)};
    const unsigned operation = inputs.below(12);
    if (step < 4 || operation > 9) {
      const unsigned wire = step < 4 ? static_cast<unsigned>(step) : to;
      clear[wire] = inputs.bit();
      wires[wire] = inputs.bit() ? s.in(clear[wire]) : s.evaluator.constant(clear[wire]);
      continue;
    }
    if (operation < 6) {
      s.evaluator.gate(wires[to], all_gates[operation], wires[a], wires[b]);
      clear[to] = clear_gate(all_gates[operation], clear[a], clear[b]);
    } else if (operation == 6) {
      s.evaluator.negate(wires[to], wires[a]);
      clear[to] = !clear[a];
    } else if (operation == 7) {
      s.evaluator.majority(wires[to], wires[a], wires[b], wires[c]);
      clear[to] = clear[a] == clear[b] ? clear[a] : clear[c];
    } else {
      s.evaluator.select(wires[to], wires[c], wires[a], wires[b]);
      clear[to] = clear[c] ? clear[a] : clear[b];
    }
    REQUIRE(s.out(wires[to]) == clear[to]);
  }
}

TEST_CASE("a batch gives each item its own gate") {
  Session s(1, {.threads = GENERATE(1U, 3U)});
  std::vector<Gate> gates;
  std::array<std::vector<Bit>, 3> in;
  for (unsigned i = 0; i < 104; ++i) {
    gates.push_back(all_gates[i / 8 % 6]);
    for (unsigned j = 0; j < 3; ++j) in[j].push_back(s.in((i >> j & 1U) != 0));
  }
  std::array<std::vector<Bit>, 4> out;
  out.fill(std::vector<Bit>(gates.size()));
  const auto evaluate = [&] {
    s.evaluator.gate(out[0], gates, in[0], in[1]);
    s.evaluator.select(out[1], in[2], in[1], in[0]);
    s.evaluator.majority(out[2], in[0], in[1], in[2]);
    s.evaluator.negate(out[3], in[0]);
  };
  CHECK(s.cost(evaluate) == 4 * gates.size());
  for (unsigned i = 0; i < gates.size(); ++i) {
    const bool a = (i & 1U) != 0;
    const bool b = (i & 2U) != 0;
    CHECK(s.out(out[0][i]) == clear_gate(gates[i], a, b));
    CHECK(s.out(out[1][i]) == ((i & 4U) != 0 ? b : a));
    CHECK(s.out(out[2][i]) == (std::popcount(i % 8) >= 2));
    CHECK(s.out(out[3][i]) == !a);
  }
}

TEST_CASE("a bad batch throws and writes nothing") {
  Session s;
  Session stranger(2);
  std::vector<Bit> out(50, s.in(true));
  const std::vector good(50, s.in(false));
  auto bad = good;
  CHECK_THROWS_AS(s.evaluator.gate(out, Gate::and_, good, std::span(good).first(49)), SizeError);
  CHECK_THROWS_AS(s.evaluator.gate(out, all_gates, good, good), SizeError);
  CHECK_THROWS_AS(s.evaluator.gate(out, static_cast<Gate>(6), good, good), RangeError);
  CHECK_THROWS_AS(s.evaluator.negate(std::span(out).first(9), std::span(out).subspan(1, 9)), SizeError);
  bad.back() = Bit{};
  CHECK_THROWS_AS(s.evaluator.select(out, good, good, bad), EmptyError);
  CHECK_THROWS_AS(bad.back() & true, EmptyError);
  bad.back() = stranger.in(false);
  CHECK_THROWS_AS(s.evaluator.majority(out, good, bad, good), KeyMismatchError);
  CHECK_THROWS_AS(good[0] ^ bad.back(), KeyMismatchError);
  for (const Bit& bit : out) CHECK(s.out(bit));
  s.evaluator.gate(std::span(out).first(0), Gate::nand, std::span(good).first(0), std::span(good).first(0));
  CHECK(s.evaluator.bootstrap_count() == 0);
}

/// So noisy a rotation that gates fail, and most of all where their operands' noises are one and the same.
struct Weak : TinyGates {
  struct Ring : TinyGates::Ring {
    static constexpr double noise_stddev = 0x1.0p-33;
  };
  static constexpr bool allow_high_failure = true;
};

TEST_CASE("the gate failure rate bounds gates on equal and opposite operands", "[counted]") {
  constexpr int rounds = 40;
  constexpr int trials = 100;
  std::array<double, 4> failures{};
  for (std::uint8_t seed = 0; seed < rounds; ++seed) {
    Session<Weak> s(seed);
    for (int trial = 0; trial < trials; ++trial) {
      const auto x = select(s.in(true), s.in(true), s.in(false));
      const std::array wrong{s.out(x ^ x), !s.out(x & x), !s.out(x | !x), !s.out(majority(x, x, x))};
      for (std::size_t i = 0; i < wrong.size(); ++i) failures[i] += wrong[i] ? 1 : 0;
    }
  }
  const double bound = std::exp2(log2_gate_failure<Weak>) * rounds * trials;
  CAPTURE(failures, bound);
  for (const double count : failures) CHECK(count < bound + 4 * std::sqrt(bound));
  // The sum of three true bits is an eighth from the edge on one side only, so it meets half the bound.
  CHECK(failures[3] > 0.35 * bound);
  CHECK(bound > 300);
}

}  // namespace
