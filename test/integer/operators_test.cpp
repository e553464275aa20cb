// The operators on real ciphertexts, against native integers.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

template <class T>
T wrapped(Int128 value) {
  return static_cast<T>(value);
}

/// One step of a random program, on encrypted or exact clear values.
template <class T, class A, class B>
auto encrypted_step(unsigned operation, const A& a, const B& b) {
  switch (operation) {
    case 0: return a + b;
    case 1: return a - b;
    case 2: return a * b;
    case 3: return a / b;
    case 4: return a % b;
    case 5: return a & b;
    case 6: return a | b;
    case 7: return a ^ b;
    case 8: return a << (b & 15);
    case 9: return a >> (b & 15);
    case 10: return min(a, b);
    case 11: return max(a, b);
    case 12: return select(a <= b, b, a);
    default: return cast<T>(a != b) + cast<T>(a > b);
  }
}

Int128 clear_step(unsigned operation, Int128 a, Int128 b) {
  const std::array<Int128, 14> results{a + b,
                                       a - b,
                                       a * b,
                                       b == 0 ? -1 : a / b,
                                       b == 0 ? a : a % b,
                                       a & b,
                                       a | b,
                                       a ^ b,
                                       a * (1 << (b & 15)),
                                       a >> (b & 15),
                                       std::min(a, b),
                                       std::max(a, b),
                                       std::max(a, b),
                                       (a != b ? 1 : 0) + (a > b ? 1 : 0)};
  return results.at(operation);
}

TEMPLATE_TEST_CASE("random programs equal native arithmetic", "[quick]", std::uint8_t, std::int16_t) {
  using T = TestType;
  Session s(1, {.threads = 2});
  test::Inputs inputs(sizeof(T));
  std::vector<T> clear(6);
  std::vector<Encrypted<T, Tiny>> values(clear.size(), s.evaluator.constant(T{}));
  for (unsigned step = 0; step < 210; ++step) {
    const unsigned fresh = inputs.below(clear.size());
    if (step % 2 == 0) clear[fresh] = inputs.word<T>();
    if (step % 2 == 0) values[fresh] = step % 10 == 0 ? s.evaluator.constant(clear[fresh]) : s.in(clear[fresh]);
    const unsigned a = inputs.below(clear.size());
    const unsigned b = inputs.below(clear.size());
    const int other = static_cast<int>(inputs.below(700)) - 300;
    const unsigned operation = step % 14;
    const unsigned form = step / 14 % 3;
    values[a] = form == 0   ? encrypted_step<T>(operation, values[a], values[b])
                : form == 1 ? encrypted_step<T>(operation, values[a], other)
                            : encrypted_step<T>(operation, other, values[b]);
    clear[a] = wrapped<T>(clear_step(operation, form == 2 ? other : clear[a], form == 1 ? other : clear[b]));
    INFO("step " << step);
    REQUIRE(s.out(values[a]) == clear[a]);
  }
}

TEMPLATE_TEST_CASE("every operation is right on every pair of 5-bit values", "", UInt<5>, Int<5>) {
  using T = TestType;
  Session s(2, {.threads = 2});
  std::array<std::vector<Encrypted<T, Tiny>>, 2> operands;
  for (int i = 0; i < 1024; ++i) {
    operands[0].push_back(s.in(T::wrap(i / 32)));
    operands[1].push_back(s.in(T::wrap(i)));
  }
  const auto check = [&](const auto& encrypted, const auto& clear) {
    const auto results = elementwise(encrypted, operands[0], operands[1]);
    for (std::size_t i = 0; i < results.size(); ++i) {
      REQUIRE(s.out(results[i]) == T::wrap(clear(static_cast<int>(T::wrap(i / 32)), static_cast<int>(T::wrap(i)))));
    }
  };
  for (unsigned operation = 0; operation < 14; ++operation) {
    check([&](const auto& a, const auto& b) { return encrypted_step<T>(operation, a, b); },
          [&](int a, int b) { return clear_step(operation, a, b); });
  }
  check(
      [](const auto& a, const auto& b) { return rotl(a, b) + popcount(b) - rotr(countl_zero(a), 5) * countr_zero(b); },
      [](int a, int b) {
        const auto x = static_cast<unsigned>(a) % 32;
        const auto y = static_cast<unsigned>(b) % 32;
        return static_cast<int>(x * 33 << (b + 20) % 5 >> 5U) + std::popcount(y) -
               (std::countl_zero(x) - 27) * std::countr_zero(y + 32);
      });
}

TEST_CASE("every pair of 3-bit values goes through a whole expression, element by element") {
  using T = Int<3>;
  Session s(2, {.threads = 2});
  std::vector<Encrypted<T, Tiny>> a;
  std::vector<Encrypted<T, Tiny>> b;
  for (int i = 0; i < 64; ++i) {
    a.push_back(s.in(T(i / 8 - 4)));
    b.push_back(s.in(T(i % 8 - 4)));
  }
  const auto results = elementwise(
      [](const auto& x, const auto& y, const auto& flag, int offset) {
        return std::tuple{select((x < y && flag) || x == offset, x * y, abs(x) / y), overflowing_sub(x, y).second,
                          widening_mul(x, y)};
      },
      a, b, s.in(true), 2);
  for (std::size_t i = 0; i < 64; ++i) {
    const int x = static_cast<int>(i / 8) - 4;
    const int y = static_cast<int>(i % 8) - 4;
    const int quotient = y == 0 ? -1 : static_cast<int>(T::wrap(std::abs(x))) / y;
    REQUIRE(s.out(std::get<0>(results[i])) == T::wrap(x < y || x == 2 ? x * y : quotient));
    REQUIRE(s.out(std::get<1>(results[i])) == (x - y < -4 || x - y > 3));
    REQUIRE(s.out(std::get<2>(results[i])) == Int<6>(x * y));
  }
  CHECK_THROWS_AS(elementwise(std::plus<>{}, a, std::span(b).first(3)), SizeError);
  CHECK(elementwise(std::negate<>{}, std::span(a).first(0)).empty());
}

TEST_CASE("the documented edge cases hold", "[quick]") {
  Session s;
  const auto seven = s.in(std::int8_t{-7});
  const auto least = s.in(std::int8_t{-128});
  const auto zero = s.in(std::int8_t{0});
  CHECK(s.out(seven / 2) == -3);
  CHECK(s.out(seven % 2) == -1);
  CHECK(s.out(seven / zero) == -1);
  CHECK(s.out(seven % zero) == -7);
  CHECK(s.out(least / s.in(std::int8_t{-1})) == -128);
  CHECK(s.out(seven >> s.in(std::uint32_t{1000})) == -1);
  CHECK(s.out(seven << 8) == 0);
  CHECK(s.out(seven < std::uint64_t{1}));
  CHECK(s.out(s.in(std::uint8_t{255}) > -1));
  const auto byte = [&](unsigned value) { return s.in(static_cast<std::uint8_t>(value)); };
  CHECK(s.out((byte(249) % byte(248)) * (byte(251) % byte(250))) == 1);

  auto x = byte(13);
  x *= x;
  CHECK(s.out(x++) == 169);
  CHECK(s.out(select(x > 3, x, x)) == 170);
  CHECK(s.out(std::pair{rotl(x, 3), 0}.first) == 0x55);
  CHECK(s.out(popcount(x) + countl_zero(~x) * 16 + countr_zero(-x) * 64) == 4 + 16 + 64);
  CHECK(s.out(divmod(x, byte(12)).second) == 2);
  CHECK(s.out(overflowing_add(x, 86).second));
  CHECK(s.out(overflowing_mul(x, 2).first) == 84);
  CHECK(s.out(select(x > 3, 5U, 6U)) == 5U);
  x -= x;
  CHECK(s.out(--x) == 255);
}

TEST_CASE("casts go between integers, bits and small numbers") {
  Session s;
  const auto x = s.in(std::int8_t{-75});
  CHECK(s.out(cast<std::uint32_t>(x)) == 4294967221U);
  CHECK(s.out(cast<UInt<3>>(x)) == 5);
  CHECK(s.out(cast<Small<4>>(x)) == 5);
  CHECK(s.out(cast<bool>(x) & s.in(true)));
  CHECK(s.out(cast<std::int16_t>(select(s.in(false), s.in(false), s.in(true))) * -3) == -3);
  CHECK(s.out(cast<std::uint8_t>(s.in(Small<4>(13)) + s.in(Small<4>(7)))) == 4);
  CHECK(s.out(cast<std::uint8_t>(s.in(Small<2>(3)) + s.in(Small<2>(3)))) == 2);
  CHECK(s.cost([&] { static_cast<void>(cast<std::uint64_t>(~(cast<std::uint8_t>(x) << 2))); }) == 0);
}

TEST_CASE("the widest types work, and pass through files") {
  Session s;
  const auto big = UInt<256>::from_words({1, 2, ~0ULL, 1ULL << 63U});
  const auto bytes = test::bytes_of(s.in(big) + UInt<256>::from_words({~0ULL, 0, 1, 0}));
  CHECK(s.client.decrypt(test::from_bytes<Ciphertext<UInt<256>, Tiny>>(bytes)).words() ==
        UInt<256>::Words{0, 3, 0, (1ULL << 63U) + 1});
  CHECK(test::contains(test::message_of<WrongTypeError>([&] { test::from_bytes<Ciphertext<Int<256>, Tiny>>(bytes); }),
                       "expected an encrypted Int<256>, found UInt<256>"));
  CHECK((s.out(widening_mul(s.in(~std::uint64_t{0}), 3)) == 3 * Uint128{~0ULL}));
  CHECK((s.out(s.in(Int128{-5}) >> 1) == -3));

  CHECK(test::message_of<RangeError>([] { Int<4>(8); }) == "8 does not fit in Int<4>");
  CHECK(UInt<5>::wrap(-1) == 31);
  CHECK(Int<200>(-3) < UInt<2>(0));
  CHECK(detail::exact(Int<130>::from_words({0, 0, 2})).to_string() == "-680564733841876926926749214863536422912");
}

TEST_CASE("sums, dot products and indexing work on ranges") {
  Session s(3, {.threads = 2});
  test::Inputs inputs(3);
  std::vector<Encrypted<std::int8_t, Tiny>> values;
  std::vector<int> clear;
  std::vector<int> matrix(3 * 60);
  for (int& weight : matrix) weight = static_cast<int>(inputs.below(2000)) - 1000;
  values.reserve(60);
  for (int i = 0; i < 60; ++i)
    values.push_back(s.in(static_cast<std::int8_t>(clear.emplace_back(static_cast<int>(inputs.below(256)) - 128))));
  const int total = std::accumulate(clear.begin(), clear.end(), 0);
  CHECK(s.out(sum(values)) == static_cast<std::int8_t>(total));
  CHECK(s.out(sum<std::int16_t>(values)) == total);
  CHECK(s.out(dot<Int<21>>(values, values)) == std::inner_product(clear.begin(), clear.end(), clear.begin(), 0));
  const auto rows = matrix_product<std::int32_t>(matrix, values);
  for (std::size_t r = 0; r < 3; ++r)
    CHECK(s.out(rows.at(r)) == std::inner_product(clear.begin(), clear.end(), &matrix[60 * r], 0));
  CHECK(s.out(dot(values, clear)) ==
        static_cast<std::int8_t>(std::inner_product(clear.begin(), clear.end(), clear.begin(), 0)));
  for (const int index : {0, 37, 59, 60, -1}) {
    const bool inside = index >= 0 && index < 60;
    CHECK(s.out(element_at(values, s.in(static_cast<std::int8_t>(index)))) ==
          (inside ? clear[static_cast<std::size_t>(index)] : 0));
    CHECK(s.out(element_at(clear, s.in(static_cast<std::int8_t>(index)))) ==
          (inside ? clear[static_cast<std::size_t>(index)] : 0));
  }
  CHECK_THROWS_AS(sum(std::span(values).first(0)), SizeError);
  CHECK_THROWS_AS(dot(values, matrix), SizeError);
  CHECK_THROWS_AS(matrix_product(std::span(matrix).first(61), values), SizeError);
}

TEST_CASE("integer operations refuse empty and foreign operands") {
  Session s(1);
  Session other(2);
  const auto x = s.in(5U);
  CHECK_THROWS_AS(x + other.in(5U), KeyMismatchError);
  CHECK_THROWS_AS(select(other.in(true), x, x), KeyMismatchError);
  CHECK_THROWS_AS((x * Encrypted<unsigned, Tiny>{}), EmptyError);
  CHECK(s.cost([&] { static_cast<void>(x + x); }) == 16);
}

}  // namespace
