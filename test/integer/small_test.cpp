#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;
using Nibble = Small<4>;
using Value = Encrypted<Nibble, Tiny>;

unsigned scramble(unsigned x) { return (7 * x * x + 3 * x + 5) % 16; }

TEST_CASE("a value that does not fit is refused, not truncated") {
  Session s;
  CHECK(test::message_of<RangeError>([&] { s.in(Nibble(19)); }) == "19 does not fit in Small<4>, which holds 0 to 15");
  CHECK_THROWS_AS(Nibble(-1), RangeError);
  CHECK_THROWS_AS(Nibble(std::uint64_t{1} << 32U), RangeError);
  CHECK(Nibble::wrap(-1) == 15);
  CHECK_THROWS_AS(s.in(Nibble(1)) + 16, RangeError);
  CHECK_THROWS_AS(lookup(s.in(Nibble(1)), [](unsigned x) { return x + 1; }), RangeError);
}

TEST_CASE("a callable is applied to every value, and its result sets the type", "[quick]") {
  Session s;
  for (unsigned m = 0; m < 16; ++m) {
    const auto x = s.in(Nibble(m));
    CHECK(s.out(lookup(x, scramble)) == scramble(m));
    const Encrypted<bool, Tiny> large = lookup(x, [](unsigned v) { return v > 9; });
    CHECK(s.out(large & s.in(true)) == (m > 9));
    const Encrypted<Small<2>, Tiny> high = lookup(x, [](Nibble v) { return Small<2>(v / 4); });
    CHECK(s.out(high) == m / 4);
    CHECK(s.out(lookup(large, [](bool v) { return v ? 13 : 2; })) == (m > 9 ? 13U : 2U));
  }
}

TEST_CASE("a sum that reaches the padding bit still reads its table correctly") {
  Session s;
  for (unsigned a = 0; a < 16; ++a) {
    for (unsigned b = 0; b < 16; ++b) {
      const auto sum = s.in(Nibble(a)) + s.in(Nibble(b));
      REQUIRE(s.out(sum) == (a + b) % 16);
      REQUIRE(s.out(lookup(sum, scramble)) == scramble((a + b) % 16));
      REQUIRE(s.out(lookup(a - s.in(Nibble(b)), scramble)) == scramble((a - b) % 16));
      REQUIRE(s.out(lookup(s.evaluator.bind(sum.ciphertext()), scramble)) == scramble((a + b) % 16));
    }
  }
  const auto small = s.in(Small<2>(3));
  CHECK(s.cost([&] { lookup(small + small + small, [](unsigned v) { return v; }); }) == 1);
  CHECK(s.cost([&] { lookup(s.in(Nibble(13)) + 7, scramble); }) == 2);
}

TEMPLATE_TEST_CASE_SIG("random programs of sums and tables equal native arithmetic", "", ((unsigned Bits), Bits), 1, 3,
                       4) {
  using T = Small<Bits>;
  Session s;
  test::Inputs inputs(Bits);
  std::array<unsigned, 3> clear{};
  std::array<Encrypted<T, Tiny>, 3> values;
  values.fill(s.in(T(0)));
  for (int step = 0; step < 3000; ++step) {
    const auto [to, a, constant] = std::array{inputs.below(3), inputs.below(3), inputs.below(1U << Bits)};
    switch (inputs.below(8)) {
      case 0: values[to] = s.in(T(clear[to] = constant)); break;
      case 1: values[to] += values[a], clear[to] += clear[a]; break;
      case 2: values[to] -= values[a], clear[to] -= clear[a]; break;
      case 3: values[to] = T(constant) + values[a], clear[to] = constant + clear[a]; break;
      case 4: values[to] = values[a] - constant, clear[to] = clear[a] - constant; break;
      case 5: values[to] = constant - values[a], clear[to] = constant - clear[a]; break;
      case 6: values[to] = s.evaluator.bind(values[a].ciphertext()), clear[to] = clear[a]; break;
      default:
        values[to] = lookup(values[a], [](unsigned v) { return T::wrap(scramble(v)); });
        clear[to] = scramble(clear[a]);
    }
    clear[to] %= 1U << Bits;
    REQUIRE(s.out(values[to]) == clear[to]);
  }
}

TEST_CASE("doubling for ever never outruns the noise") {
  Session s;
  auto x = s.in(Nibble(1));
  for (unsigned round = 0, clear = 1; round < 200; ++round) {
    x = x + x + 1;
    clear = (2 * clear + 1) % 16;
    REQUIRE(s.out(x) == clear);
  }
}

TEST_CASE("a batch gives each item its own table, clear or encrypted") {
  using NibbleTable = Table<Nibble, Nibble, Tiny>;
  Session s(1, {.threads = GENERATE(1U, 3U)});
  std::vector<Value> in;
  std::vector<NibbleTable> clear;
  std::vector<EncryptedTable<Nibble, Nibble, Tiny>> hidden;
  for (unsigned i = 0; i < 70; ++i) {
    in.push_back(i % 3 == 0 ? s.in(Nibble::wrap(i - 9)) + 9 : s.in(Nibble::wrap(i)));
    clear.emplace_back([i](unsigned v) { return scramble(v + i / 2); });
    hidden.push_back(s.client.encrypt(clear.back(), s.random));
  }
  const auto check = [&](const auto& tables, bool one_each) {
    auto out = in;
    s.evaluator.lookup(out, out, tables);
    for (unsigned i = 0; i < in.size(); ++i) REQUIRE(s.out(out[i]) == scramble(i + (one_each ? i / 2 : 0)));
  };
  check(clear, true);
  check(hidden, true);
  check(clear[0], false);
  check(hidden[0], false);
  CHECK(s.out(lookup(in[5], hidden[4])) == scramble(7));

  std::vector<Value> out(in.size());
  CHECK_THROWS_AS(s.evaluator.lookup(out, in, std::span(clear).first(2)), SizeError);
  hidden.back() = Session(2).client.encrypt(clear[0]);
  CHECK_THROWS_AS(s.evaluator.lookup(out, in, hidden), KeyMismatchError);
  CHECK(out[0].empty());
}

}  // namespace
