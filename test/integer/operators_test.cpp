// The operators against native integers, on the simulator where no sample or file matters.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

TEMPLATE_TEST_CASE("every operation is right on every pair of 5-bit values", "", UInt<5>, Int<5>) {
  using T = TestType;
  Session s(test::simulated);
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
  const auto check_alike = [&](const auto& operation) { check(operation, operation); };
  check_alike(std::plus<>{});
  check_alike(std::minus<>{});
  check_alike(std::multiplies<>{});
  check_alike(std::bit_and<>{});
  check_alike(std::bit_or<>{});
  check_alike(std::bit_xor<>{});
  check_alike([](const auto& a, const auto& b) { return a << (b & 15); });
  check_alike([](const auto& a, const auto& b) { return a >> (b & 15); });
  check(std::divides<>{}, [](int a, int b) { return b == 0 ? -1 : a / b; });
  check(std::modulus<>{}, [](int a, int b) { return b == 0 ? a : a % b; });
  check([](const auto& a, const auto& b) { return min(a, b); }, std::ranges::min);
  check([](const auto& a, const auto& b) { return max(a, b); }, std::ranges::max);
  check([](const auto& a, const auto& b) { return select(a <= b, b, a); }, std::ranges::max);
  check([](const auto& a, const auto& b) { return cast<T>(a != b) + cast<T>(a > b); },
        [](int a, int b) { return (a != b ? 1 : 0) + (a > b ? 1 : 0); });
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
  Session s(test::simulated);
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
  Session s(test::simulated);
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
  const auto rows = matrix_product<std::int32_t>(matrix, 3, values);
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
  CHECK_THROWS_AS(matrix_product(std::span(matrix).first(61), 1, values), SizeError);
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

template <class T, class Value>
inline constexpr bool holds = std::is_same_v<Value, Encrypted<T, Tiny>>;

TEST_CASE("a clear value keeps its bits when an encrypted amount shifts or rotates it") {
  Session s(test::simulated);
  const auto by = [&](unsigned amount) { return s.in(static_cast<std::uint8_t>(amount)); };
  CHECK(s.out(std::uint32_t{1} << by(20)) == 1048576);
  CHECK(s.out(std::uint32_t{100000} >> by(1)) == 50000);
  CHECK(s.out(rotl(std::uint32_t{0x80000001}, by(1))) == 3);
  CHECK(s.out(rotr(std::uint32_t{0x100}, by(4))) == 16);
  CHECK(s.out(std::int64_t{-100000} >> by(3)) == -12500);
  CHECK(s.out(rotl(std::uint8_t{0x81}, s.in(1U))) == 3);
  STATIC_REQUIRE(holds<std::uint8_t, decltype(rotl(std::uint8_t{}, s.in(1U)))>);
  STATIC_REQUIRE(holds<UInt<9>, decltype(UInt<9>{} << by(0))>);

  // An amount that is as wide gives its type, and so does any amount to a plain int.
  STATIC_REQUIRE(holds<unsigned, decltype(std::uint8_t{} << s.in(1U))>);
  STATIC_REQUIRE(holds<std::int8_t, decltype(std::uint8_t{} << s.in(std::int8_t{}))>);
  CHECK(s.out(by(0x2c) & (1 << by(3))) == 8);
  CHECK(s.out(rotr(1, by(1))) == 128);
  CHECK(test::message_of<RangeError>([&] { 100000 >> by(1); }) == "100000 does not fit in UInt<8>");
  CHECK_THROWS_AS(rotl(-1, by(1)), RangeError);
  CHECK_THROWS_AS(evaluate([](const auto& k) { return 256 << k; }, by(1)), RangeError);
}

TEST_CASE("a flag counts as 0 or 1 in sums, products and shifts") {
  Session s;
  const auto x = s.in(std::int16_t{-1234});
  for (const bool set : {false, true}) {
    const int one = set ? 1 : 0;
    const auto flag = select(s.in(true), s.in(set), s.in(!set));  // the noisiest that a flag gets
    CHECK(s.cost([&] { CHECK(s.out(x * flag) == -1234 * one); }) == 8);
    CHECK(s.out(flag * x) == -1234 * one);
    CHECK(s.out(flag * 3) == 3 * one);
    CHECK(s.out(x >> flag) == -1234 >> one);
    CHECK(s.out(5 << flag) == 5 << one);
    CHECK(s.out(flag - x) == one + 1234);
    CHECK(s.out(x * set) == -1234 * one);
    auto total = x;
    CHECK(s.out(total += flag) == one - 1234);
    CHECK(s.out(total *= flag) == (one - 1234) * one);
  }
  STATIC_REQUIRE(holds<std::int16_t, decltype(s.in(true) * x)>);
  STATIC_REQUIRE(holds<unsigned, decltype(s.in(true) * 3U)>);
  CHECK(s.out(x << s.in(Small<3>(2))) == -4936);

  test::Inputs inputs(1);
  std::vector<bool> clear(300);
  std::generate(clear.begin(), clear.end(), [&] { return inputs.below(10) > 0; });
  const auto flags = s.evaluator.bind(s.client.encrypt(clear, s.random));
  const auto count = static_cast<std::uint32_t>(std::count(clear.begin(), clear.end(), true));
  REQUIRE(count > 255);
  CHECK(s.out(sum(flags)) == count);
  CHECK(s.out(sum<std::uint8_t>(flags)) == count % 256);
  const std::array two{s.in(false), s.in(true)};
  CHECK(s.out(dot(two, std::array{x + 1, x})) == -1234);
  CHECK(s.out(dot(two, std::array{5, -70000})) == -70000);
  constexpr std::int64_t large = -(std::int64_t{1} << 40);
  const std::array<std::int64_t, 2> row{3, large};
  CHECK(s.out(dot(two, row)) == large);
  CHECK(s.out(matrix_product(std::array{row, row}, two)[1]) == large);
  CHECK(s.out(matrix_product(row, 1, two)[0]) == large);
}

TEST_CASE("a clear condition selects among values of any type, for nothing") {
  Session s(test::simulated);
  Session other(2);
  const auto x = s.in(7U);
  const auto y = s.in(9U);
  const std::vector<bool> conditions{true, false};
  CHECK(s.cost([&] {
    CHECK(s.out(select(true, x, y)) == 7);
    CHECK(s.out(select(conditions[1], x, y)) == 9);
    CHECK(s.out(select(0, x, 4)) == 4);
    CHECK(s.out(select(false, true, s.in(false))) == false);
    CHECK(s.out(select(true, Small<3>(6), s.in(Small<3>(1)))) == 6);
    CHECK(s.out(evaluate([](const auto& a, bool first) { return select(first, 3, a); }, x, false)) == 7);
  }) == 0);
  CHECK_THROWS_AS(select(true, x, other.in(1U)), KeyMismatchError);
  CHECK_THROWS_AS(select(true, s.in(true), other.in(true)), KeyMismatchError);
  CHECK_THROWS_AS(select(true, s.in(true), Encrypted<bool, Tiny>{}), EmptyError);
}

TEST_CASE("a clear operand that could be the result must fit") {
  Session s(test::simulated);
  const auto x = s.in(std::uint8_t{7});
  const auto y = s.in(std::int8_t{-7});
  const auto no = s.in(false);
  CHECK(test::message_of<RangeError>([&] { select(no, 300, x); }) == "300 does not fit in UInt<8>");
  CHECK_THROWS_AS(select(no, x, -1), RangeError);
  CHECK_THROWS_AS(select(no, 5U, -1), RangeError);
  CHECK_THROWS_AS(select(no, s.in(Small<3>(1)), 8), RangeError);
  CHECK_THROWS_AS(select(false, 128, y), RangeError);
  CHECK_THROWS_AS(select(true, 2, no), RangeError);
  CHECK_THROWS_AS(select(true, 256, s.in(Addend<std::uint8_t>{1})), RangeError);
  CHECK(s.out(select(no, x, 255)) == 255);
  CHECK(s.out(select(true, -128, y)) == -128);
  CHECK(s.out(select(true, 1, no)));

  CHECK_THROWS_AS(min(x, -1), RangeError);
  CHECK_THROWS_AS(min(-129, y), RangeError);
  CHECK_THROWS_AS(max(256, x), RangeError);
  CHECK_THROWS_AS(max(y, 128U), RangeError);
  CHECK_THROWS_AS(clamp(x, 256, 400), RangeError);
  CHECK_THROWS_AS(clamp(x, -9, -1), RangeError);
  CHECK(s.client.decrypt(std::array{min(x, 256), max(-1, x), clamp(x, -9, 400), max(x, 255)}) ==
        std::vector<std::uint8_t>{7, 7, 7, 255});
  CHECK(s.client.decrypt(std::array{min(128, y), max(y, -129), min(y, -128)}) ==
        std::vector<std::int8_t>{-7, -7, -128});
}

TEST_CASE("pairs and tuples decrypt part by part") {
  Session s(test::simulated);
  const auto x = s.in(47U);
  CHECK(s.client.decrypt(divmod(x, 10)) == std::pair{4U, 7U});
  const std::tuple nested{x.ciphertext(), std::pair{s.in(true), std::vector{x, x + 1}}};
  CHECK(s.client.decrypt(nested) == std::tuple{47U, std::pair{true, std::vector{47U, 48U}}});
}

TEST_CASE("a matrix with a shape refuses a vector of another length") {
  Session s(test::simulated);
  const auto vector = s.evaluator.bind(s.client.encrypt(std::array{1, 10, 100}));
  const std::array flat{1, 2, 3, 4, 5, 6};
  const std::vector expected{321, 654};
  CHECK(s.client.decrypt(matrix_product(flat, 2, vector)) == expected);
  CHECK(s.client.decrypt(matrix_product(std::vector<std::vector<int>>{{1, 2, 3}, {4, 5, 6}}, vector)) == expected);
  CHECK(test::message_of<SizeError>([&] { matrix_product(flat, 3, vector); }) ==
        "matrix_product: 6 entries do not make 3 rows of 3, the length of the vector");
  CHECK_THROWS_AS(matrix_product(std::vector<std::vector<int>>{{1, 2}, {3, 4}, {5, 6}}, vector), SizeError);
  CHECK_THROWS_AS(matrix_product(flat, 0, std::span(vector).first(0)), SizeError);
}

TEST_CASE("a clear operand may be a bit-field") {
  struct Row {
    unsigned weight : 4;
  };
  Row row{3};
  Session s(test::simulated);
  CHECK(s.out(row.weight - s.in(7U) * row.weight + row.weight) == 6U - 21U);
}

}  // namespace
