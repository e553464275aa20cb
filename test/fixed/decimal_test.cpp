#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using Money = Decimal<9, 2>;
using Rate = Decimal<5, 4>;
using Session = test::Session<params::insecure::TinyStandard>;

TEST_CASE("a clear Decimal parses, prints and adds exactly") {
  STATIC_REQUIRE(Money("-12.5").raw() == -1250);
  STATIC_REQUIRE(Money(3) + Money(".25") == Rate("3.25"));
  CHECK(Money(0.1).str() == "0.10");
  CHECK(Money(-0.005).str() == "-0.01");
  CHECK(Money(1.005).str() == "1.01");  // the double is just below that
  CHECK(Money(0.1 + 0.2) == 0.3);
  CHECK(Decimal<24, 0>(1e23).str() == "1" + std::string(23, '0'));
  CHECK(Decimal<12, 1>(-1.1e10F).str() == "-11000000000.0");
  CHECK(Money("+7.100").str() == "7.10");
  CHECK(Money(std::numeric_limits<double>::denorm_min()) == 0);
  CHECK(Decimal<38, 0>(std::string(38, '9')).str() == std::string(38, '9'));
  CHECK(static_cast<double>(Money("1234567.89")) == 1234567.89);
  for (const char* text : {"", ".", "-", "1,50", "1.2.3", "1e3", " 1", "1.005", "10000000", "--1"})
    CHECK_THROWS_AS(Money(text), RangeError);
  CHECK_THROWS_AS(Money(std::numeric_limits<double>::quiet_NaN()), RangeError);
  CHECK_THROWS_AS(Money(-std::numeric_limits<double>::max()), RangeError);
  CHECK_THROWS_AS(Money("9999999.99") + 0.01, RangeError);
}

TEST_CASE("a thousand times 0.10 is 100.00") {
  Session s(test::simulated, {.threads = 1, .deferred = true});
  auto total = s.evaluator.constant(Money());
  for (const auto& dime : s.evaluator.bind(s.client.encrypt_compact(std::vector<Money>(1000, 0.10)))) total += dime;
  CHECK(s.out(total).str() == "100.00");
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK(s.out(s.in(Money(0.10)) * 1000).str() == "100.00");
}

/// To the nearest cent, where a tie goes away from zero.
Money cents(std::int64_t numerator, std::int64_t denominator = 1) {
  const std::int64_t size = (2 * std::abs(numerator) + std::abs(denominator)) / (2 * std::abs(denominator));
  return Money::from_raw(Money::Raw::wrap((numerator < 0) == (denominator < 0) ? size : -size));
}

TEST_CASE("products, quotients and casts of a Decimal round half away from zero") {
  test::Inputs inputs(1);
  Session simulated(test::simulated);
  Session real(1, {.threads = 1, .deferred = true});
  for (int round = 0; round < 60; ++round) {
    Session& s = round < 2 ? real : simulated;
    const std::int64_t a = (inputs.word<std::int32_t>() >> (9 + inputs.below(23))) * (inputs.bit() ? 1 : 50);
    const std::int64_t b = inputs.bit() ? inputs.word<std::int16_t>() | 1 : (inputs.bit() ? 5000 : -20000);
    CAPTURE(a, b);
    const auto x = s.in(cents(a));
    const auto rate = s.in(Rate::from_raw(Rate::Raw(b)));
    const auto count = s.in(static_cast<std::int16_t>(b));
    CHECK(s.out(x * rate) == cents(a * b, 10'000));
    CHECK(s.out(x / rate) == cents(a * 10'000, b));
    CHECK(s.out(count * x) == cents(a * b));
    CHECK(s.out(Money(2.5) * count) == cents(250 * b));
    CHECK(s.out(x / count) == cents(a, b));
    CHECK(s.out(0.075 * x) == cents(a * 75, 1000));
    CHECK(s.out(x / -4) == cents(a, -4));
    CHECK(s.out(2 - abs(x) + -x) == cents(200 - std::abs(a) - a));
    CHECK(s.out(cast<Money>(rate)) == cents(b, 100));
    CHECK(s.out(cast<Decimal<12, 3>>(x)) == cents(a));
    CHECK(s.out(cast<Money>(count)) == b);
    CHECK(s.out(cast<int>(x)) == a / 100);
    CHECK(s.out(max(x, 0.5)) == cents(a < 50 ? 50 : a));
    const auto near = Decimal<12, 3>::from_raw(Decimal<12, 3>::Raw(10 * a + inputs.below(3) - 1));
    CHECK(s.client.decrypt(std::vector{x < near, x == near, near <= x}) ==
          std::vector{cents(a) < near, cents(a) == near, near <= cents(a)});
  }
  CHECK(real.out(real.in(Money(5)) / real.in(Money())) == -0.01);
  CHECK_THROWS_AS(real.in(Money(5)) / 0.0, RangeError);
  CHECK(test::contains(test::message_of<WrongTypeError>([&] {
                         return from_bytes<Ciphertext<Decimal<9, 3>, params::insecure::TinyStandard>>(
                             to_bytes(real.in(Money())));
                       }),
                       "expected an encrypted Decimal<9, 3>, found Decimal<9, 2>"));
}

}  // namespace
