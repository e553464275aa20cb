#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;

template <class F>
constexpr unsigned bits_in = F::integer_bits + F::fraction_bits;

template <class F>
F from_raw(std::int64_t raw) {
  return F::from_raw(F::Raw::wrap(raw));
}

template <class F>
std::int64_t raw_of(const F& x) {
  return static_cast<std::int64_t>(x.raw());
}

/// The distance of two numbers in units of the last place, where the type wraps.
template <class F>
long double wrapped_error(const F& actual, long double exact) {
  return std::abs(std::remainder(static_cast<long double>(raw_of(actual)) - std::ldexp(exact, F::fraction_bits),
                                 std::ldexp(1.0L, bits_in<F>)));
}

/// The same where it saturates.
template <class F>
double saturated_error(const F& actual, double exact) {
  const double limit = std::ldexp(1.0, bits_in<F> - 1);
  return std::abs(static_cast<double>(raw_of(actual)) -
                  std::clamp(std::ldexp(exact, F::fraction_bits), -limit, limit - 1));
}

template <class S, class F>
void check_functions(S& s, const F& x) {
  const double value = x;
  CAPTURE(value, F::integer_bits, F::fraction_bits);
  const auto secret = s.in(x);
  REQUIRE(wrapped_error(s.out(abs(secret)), std::abs(value)) == 0);
  REQUIRE(wrapped_error(s.out(-secret), -value) == 0);
  REQUIRE(s.out(floor(secret)) == std::floor(value));
  REQUIRE(raw_of(s.out(sqrt(secret))) ==
          static_cast<std::int64_t>(std::sqrt(std::ldexp(std::max<long double>(value, 0), 2 * F::fraction_bits))));
  REQUIRE(saturated_error(s.out(exp(secret)), std::exp(value)) < 1);
  REQUIRE(saturated_error(s.out(log(secret)), value > 0 ? std::log(value) : -1e30) < 1);
  REQUIRE(saturated_error(s.out(sigmoid(secret)), 1 / (1 + std::exp(-value))) < 1);
  REQUIRE(saturated_error(s.out(tanh(secret)), std::tanh(value)) < 1);
  REQUIRE(s.out(cast<std::int32_t>(secret)) == static_cast<std::int32_t>(value));
  REQUIRE(s.out(cast<bool>(secret)) == (value != 0));
  REQUIRE(s.out(cast<Fixed<40, 1>>(secret)) == std::floor(2 * value + 0.5) / 2);
  REQUIRE(s.out(cast<Fixed<F::integer_bits + 1, F::fraction_bits + 3>>(secret)) == value);
}

template <class S, class F>
void check_operators(S& s, const F& x, const F& y) {
  const long double a = x;
  const long double b = y;
  CAPTURE(a, b, F::integer_bits, F::fraction_bits);
  const auto first = s.in(x);
  const auto second = s.in(y);
  REQUIRE(wrapped_error(s.out(first + second), a + b) == 0);
  REQUIRE(wrapped_error(s.out(first - second), a - b) == 0);
  REQUIRE(wrapped_error(s.out(first * second), a * b) <= 0.75);
  REQUIRE(s.out(first / second) ==
          from_raw<F>(raw_of(y) == 0 ? -1 : raw_of(x) * (std::int64_t{1} << F::fraction_bits) / raw_of(y)));
  REQUIRE(s.client.decrypt(std::array{first == second, (first < second), first >= second}) ==
          std::vector{a == b, (a < b), a >= b});
  REQUIRE(s.client.decrypt(std::pair{min(first, second), max(first, second)}) ==
          std::pair{std::min(x, y), std::max(x, y)});
}

template <class S, class F>
void check_clear_operand(S& s, const F& x, double c) {
  const long double a = x;
  CAPTURE(a, c, F::integer_bits, F::fraction_bits);
  const auto secret = s.in(x);
  REQUIRE(wrapped_error(s.out(secret + c), a + c) <= 0.5);
  REQUIRE(wrapped_error(s.out(c - secret), c - a) <= 0.5);
  REQUIRE(wrapped_error(s.out(c * secret), a * c) <= 0.875);
  REQUIRE(wrapped_error(s.out(secret / c), a / c) <= 0.875);
  if (a != 0) REQUIRE(wrapped_error(s.out(c / secret), c / a) < 1);
  REQUIRE(s.client.decrypt(std::array{secret == c, secret != c, (secret < c), secret <= c, (c < secret),
                                      c <= secret}) == std::vector{a == c, a != c, (a < c), a <= c, (c < a), c <= a});
}

constexpr std::array clear_operands{0.1, -0.75, 3.0, -1234.567, 0.003};

/// Of every size, since few uniform ones are small.
template <class F>
F random_fixed(test::Inputs& inputs) {
  return from_raw<F>(inputs.word<std::int64_t>() >> (63 - inputs.word<std::uint32_t>() % bits_in<F>));
}

template <class F, class S>
void check_each(S& s, std::int64_t stride) {
  test::Inputs inputs(1);
  for (std::int64_t raw = 0; raw >> bits_in<F> == 0; raw += stride) {
    const F x = from_raw<F>(raw);
    check_functions(s, x);
    check_operators(s, x, random_fixed<F>(inputs));
    check_clear_operand(s, x, clear_operands[inputs.word<std::uint32_t>() % clear_operands.size()]);
  }
}

template <class F, class S>
void check_random(S& s, int rounds) {
  test::Inputs inputs(2);
  const std::int64_t limit = std::int64_t{1} << (bits_in<F> - 1);
  const std::array edges{std::int64_t{0}, std::int64_t{1}, std::int64_t{-1}, limit - 1, -limit};
  for (int round = 0; round < rounds; ++round) {
    const auto i = static_cast<std::size_t>(round);
    const F x = i < edges.size() ? from_raw<F>(edges[i]) : random_fixed<F>(inputs);
    check_functions(s, x);
    check_operators(s, x, i < edges.size() ? from_raw<F>(edges[edges.size() - 1 - i]) : random_fixed<F>(inputs));
    check_clear_operand(s, x, clear_operands[i % clear_operands.size()]);
  }
}

TEST_CASE("every Fixed of 16 bits keeps the bounds", "[fixed]") {
  Session<params::Integers> s(simulated);
  check_each<Fixed<8, 8>>(s, std::getenv("TFHEPP2_FULL_TESTS") != nullptr ? 1 : 97);  // NOLINT(concurrency-mt-unsafe)
  check_random<Fixed<8, 8>>(s, 300);
}

TEST_CASE("Fixed of 32 bits and of odd shapes keeps them at random", "[fixed]") {
  Session<params::Integers> s(simulated);
  check_random<Fixed<16, 16>>(s, 200);
  check_random<Fixed<3, 29>>(s, 50);
  check_each<Fixed<1, 6>>(s, 1);
  check_each<Fixed<5, 0>>(s, 1);
}

TEST_CASE("Fixed keeps them deferred, without moves, and on real samples", "[fixed]") {
  Session<params::FastIntegers> deferred(simulated, {.threads = 1, .deferred = true});
  Session<params::Torus128> plain(simulated);
  Session real;
  check_random<Fixed<8, 8>>(deferred, 40);
  check_random<Fixed<8, 8>>(plain, 20);
  check_random<Fixed<8, 8>>(real, 7);
}

TEST_CASE("a product does not depend on how it is run, and skips what it drops", "[fixed]") {
  using F = Fixed<3, 29>;
  Session<params::Integers> eager(simulated, {.threads = 64});
  Session<params::Integers> deferred(simulated, {.threads = 1, .deferred = true});
  test::Inputs inputs(3);
  for (int round = 0; round < 100; ++round) {
    const F x = from_raw<F>(inputs.word<std::int64_t>());
    const F y = from_raw<F>(inputs.word<std::int64_t>());
    REQUIRE(eager.out(eager.in(x)*eager.in(y)) == deferred.out(deferred.evaluator.constant(x) * deferred.in(y)));
  }
  const auto whole = deferred.cost([&] { CHECK(deferred.out(widening_mul(deferred.in(1), deferred.in(1))) == 1); });
  CHECK(deferred.cost([&] { CHECK(deferred.out(deferred.in(F(1))*deferred.in(F(1))) == 1); }) < whole * 9 / 10);
}

TEST_CASE("sums of Fixed are fused, and may be wider", "[fixed]") {
  using F = Fixed<8, 8>;
  Session<params::Integers> s(simulated, {.threads = 1, .deferred = true});
  const auto values = s.evaluator.bind(s.client.encrypt(std::vector<F>(12, 100.25)));
  auto total = s.evaluator.constant(F{});
  for (const auto& value : values) total += value;
  const auto by_loop = s.cost([&] { CHECK(s.out(total) == 1203 - 1280); });
  CHECK(by_loop == s.cost([&] { CHECK(s.out(sum(values)) == 1203 - 1280); }));
  CHECK(s.out(sum<Fixed<12, 8>>(values) / values.size()) == 100.25);
  CHECK(s.out(cast<F>(s.in(std::int8_t{-3}))) == -3);
  CHECK(s.out(clamp(values[0], -1, 7.5)) == 7.5);
  CHECK(s.out(select(values[0] > 100.2, 0.5, values[1])) == 0.5);
}

TEST_CASE("a double becomes the nearest Fixed, or throws", "[fixed]") {
  using F = Fixed<4, 2>;
  static_assert(F(1.125) == 1.25 && F(-1.125) == -1 && F(-8) == -8 && F(1e-300) == 0 && F(7.87) == 7.75);
  static_assert(Fixed<64, 0>(INT64_MAX).raw() == INT64_MAX && Fixed<1, 63>(-1).raw() == INT64_MIN);
  Session s;
  const auto x = s.in(F(1));
  for (const double bad : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    CHECK_THROWS_AS(F(bad), RangeError);
    CHECK_THROWS_AS(x < bad, RangeError);
    CHECK_THROWS_AS(x * bad, RangeError);
  }
  for (const double outside : {7.875, -8.2, 1e300}) {
    CHECK_THROWS_AS(F(outside), RangeError);
    CHECK_THROWS_AS(max(x, outside), RangeError);
  }
  CHECK_THROWS_AS(x / 0.0, RangeError);
  CHECK_THROWS_AS(x / 1e-300, RangeError);
  CHECK_THROWS_AS(x + 1e300, RangeError);
  CHECK(s.client.decrypt(std::array{x < 1e300, x < -1e300}) == std::vector{true, false});
  CHECK(s.out(x / 1e300) == 0);
  CHECK(s.client.decrypt(s.evaluator.pack(s.evaluator.bind(s.client.public_key().encrypt_compact(F(-2.75))))) ==
        std::vector<F>{-2.75});
}

}  // namespace
