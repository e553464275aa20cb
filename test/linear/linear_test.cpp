#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;
using test::Tiny;

template <class T>
std::vector<T> random_values(std::size_t count, std::uint64_t seed) {
  test::Inputs inputs(seed);
  return detail::map_indices(count, [&](std::size_t) { return inputs.word<T>(); });
}

template <class A, class B>
std::int64_t inner(const A& a, const B& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), std::int64_t{0}, std::plus{},
                            [](std::int64_t x, std::int64_t y) { return x * y; });
}

TEST_CASE("sums and clear factors are exact, and take no bootstrap", "[linear]") {
  for (const std::uint8_t seed : {std::uint8_t{1}, simulated}) {
    Session s(seed, {.threads = 1, .deferred = seed == 1});
    const auto clear = random_values<std::int8_t>(30, 1);
    const std::vector weights{random_values<std::int8_t>(30, 2), random_values<std::int8_t>(30, 3)};
    const auto x = detail::map_list(clear, [&](std::int8_t value) { return s.in(Linear<24>(value)); });
    auto total = s.evaluator.constant(Linear<24>(-7));
    for (std::size_t i = 0; i < x.size(); ++i) total += weights[0][i] * x[i];
    CHECK(s.out(total) == inner(clear, weights[0]) - 7);
    CHECK(s.out(matrix_product(weights, x)[1]) == inner(clear, weights[1]));
    CHECK(s.out(5 - (sum(x) - x[0]) * 3U + -x[1] - 2) ==
          3 - 3 * std::accumulate(clear.begin() + 1, clear.end(), 0) - clear[1]);
    CHECK(s.out(cast<Linear<9>>(x[0] - x[1])) == clear[0] - clear[1]);
    CHECK((total.error() == 0 && s.evaluator.bootstrap_count() == 0));

    const auto ends = s.in(Linear<32>(INT32_MIN));
    CHECK((s.out(ends) == INT32_MIN && s.out(-1 - ends) == INT32_MAX));
  }
}

TEST_CASE("what could overflow or drown throws, and names the width", "[linear]") {
  Session s;
  const auto x = s.in(Linear<12>(3, -5, 100));
  CHECK(((x * -20).low() == -2000 && (x * -20).high() == 100));
  CHECK(test::contains(test::message_of<RangeError>([&] { return x * 21; }), "from -105 to 2100 need 13 bits"));
  CHECK(test::contains(test::message_of<RangeError>([&] { return cast<Linear<7>>(x); }), "need 8 bits"));
  CHECK_THROWS_AS(x * INT64_MIN, RangeError);
  CHECK_THROWS_AS(x - INT64_MIN, RangeError);
  CHECK_THROWS_AS(x + UINT64_MAX, RangeError);
  CHECK_THROWS_AS(Linear<12>(2048), RangeError);
  CHECK_THROWS_AS(Linear<12>(101, -5, 100), RangeError);
  CHECK_THROWS_AS(Linear<12>(0, 0, 2048), RangeError);
  CHECK_THROWS_AS(dot(std::vector{x}, std::vector{1, 2}), SizeError);
  CHECK_THROWS_AS(x + decltype(x){}, EmptyError);
  CHECK_THROWS_AS(x + Session(2).in(Linear<12>(0, 0, 1)), KeyMismatchError);
  // A deviation of 2^-50, times 2^20, strays by 2^-26.
  CHECK(test::contains(test::message_of<RangeError>([&] { return s.in(Linear<32>(1, 0, 1)) * (1 << 20); }),
                       "exact in at most 23 bits"));
  CHECK(s.out(s.in(Linear<23>(1, 0, 1)) * (1 << 20)) == 1 << 20);
}

TEST_CASE("a file has the range of a fresh Linear, and nothing of a computation", "[linear]") {
  using Stored = Ciphertext<Linear<16>, Tiny>;
  Session s;
  const auto x = s.evaluator.bind(test::from_bytes<Stored>(test::bytes_of(s.client.encrypt(Linear<16>(-3, -9, 4)))));
  CHECK((x.low() == -9 && x.high() == 4));
  const std::string doubled = test::bytes_of(2 * x);
  CHECK(doubled.substr(64, 36) == test::bytes_of(77 * x + 5).substr(64, 36));
  const auto again = s.evaluator.bind(test::from_bytes<Stored>(doubled));
  CHECK((s.out(again) == -6 && again.error() == 0 && again.high() == 32767));
  CHECK(s.out(lookup(again, [](std::int64_t v) { return v < 10000; })));
  CHECK_THROWS_AS((test::from_bytes<Ciphertext<Linear<17>, Tiny>>(doubled)), WrongTypeError);
  CHECK_THROWS_AS((test::from_bytes<Ciphertext<LinearVector<16>, Tiny>>(doubled)), WrongTypeError);
  CHECK_THROWS_AS(Session(2).client.decrypt(again), KeyMismatchError);
}

template <class P>
void check_conversions(Session<P>& s, int stride) {
  for (int value = -300; value <= 700; value += stride) {
    const auto x = s.in(Linear<28>(value, -300, 700));
    REQUIRE(s.out(cast<std::int16_t>(x)) == value);
    REQUIRE(s.out(cast<UInt<3>>(x * 12345 + 1)) == UInt<3>::wrap(value * 12345 + 1));
    const auto small = Int<5>::wrap(value);
    REQUIRE(s.out(3 * cast<Linear<6>>(s.in(value % 2 == 0)) - 2) == (value % 2 == 0 ? 1 : -2));
    REQUIRE(s.out(cast<Int<7>>(cast<Linear<7>>(s.in(small)) + 40)) == static_cast<int>(small) + 40);
    const auto rough = approximate<Linear<26>>(s.in(static_cast<std::int16_t>(40 * value)));
    REQUIRE(std::abs(static_cast<double>(s.client.decrypt_approximate(rough) - 40 * value)) <= rough.error());
  }
}

TEST_CASE("a Linear converts from and to blocks", "[linear]") {
  Session<params::Integers> clear(simulated);
  Session<params::Integers> deferred(simulated, {.threads = 1, .deferred = true});
  Session<params::Integers> real;
  check_conversions(clear, 1);
  check_conversions(deferred, 37);
  check_conversions(real, 500);
  for (const int value : random_values<int>(200, 1))
    REQUIRE(clear.out(cast<int>(clear.in(Linear<32>(value)))) == value);
  // A computed value from a file has all the noise that an exact one may.
  const auto loaded = real.evaluator.bind((real.in(Linear<32>(INT32_MIN + 77)) + 0).ciphertext());
  CHECK(real.out(cast<std::int64_t>(loaded)) == INT32_MIN + 77);
  CHECK_THROWS_AS(cast<Linear<12>>(clear.in(std::int8_t{1})), RangeError);
  CHECK_THROWS_AS(approximate<Linear<8>>(clear.in(std::uint8_t{1})), RangeError);
  CHECK_THROWS_AS(cast<int>(approximate<Linear<12>>(clear.in(std::int8_t{1}))), RangeError);
}

TEST_CASE("a table on a Linear is exact under every key, also beside its thresholds", "[linear]") {
  const auto is_high = [](std::int64_t v) { return v > 20000; };
  const auto band = [](std::int64_t v) { return Small<4>::wrap(v == 12345 ? 15 : (v + 6368) / 1500 * 7 % 13); };
  const auto sign = [](std::int64_t v) { return v < 0 ? -3 : v == 0 ? 0 : 2; };
  for (const int seed : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, int{simulated}}) {
    Session s(static_cast<std::uint8_t>(seed), {.threads = 1, .deferred = seed % 2 == 0});
    for (const int value : {-6368, -4869, -4868, -1, 0, 1, 12344, 12345, 12346, 20000, 20001, 36007}) {
      CAPTURE(seed, value);
      const auto x = s.in(Linear<20>(value, -6368, 36007));
      REQUIRE(s.out(lookup(x, is_high)) == is_high(value));
      REQUIRE(s.out(lookup(s.evaluator.bind(x.ciphertext()), is_high)) == is_high(value));
      REQUIRE(s.out(lookup(x, band)) == band(value));
      REQUIRE(s.out(lookup<Linear<4>>(x, sign) + 1) == sign(value) + 1);
      REQUIRE(s.out(lookup(x, [](std::int64_t) { return true; })));
    }
  }
}

TEST_CASE("every threshold of a range is exact, on the sets that users take", "[linear]") {
  const auto check = [](auto& s) {
    for (std::int64_t bound = -70; bound <= 201; bound += 3) {
      for (const std::int64_t value : {std::int64_t{-70}, bound - 1, bound, bound + 1, std::int64_t{200}}) {
        const auto x = s.in(Linear<30>(std::clamp<std::int64_t>(value, -70, 200), -70, 200));
        REQUIRE(s.out(lookup(x, [&](std::int64_t v) { return v >= bound; })) == (s.out(x) >= bound));
      }
    }
  };
  Session<params::Integers> standard(simulated);
  Session<params::FastIntegers> fast(simulated);
  check(standard);
  check(fast);
  const auto x = fast.in(Linear<30>(5, 0, 1 << 24));
  const auto is_odd = [](std::int64_t v) { return v % 2 == 1; };
  CHECK(test::contains(test::message_of<RangeError>([&] { lookup(x, is_odd); }), "2^24 numbers: cast"));
  CHECK(
      test::contains(test::message_of<RangeError>([&] { lookup(fast.in(Linear<30>(5, 0, 33)), is_odd); }), "32 times"));
  CHECK(fast.out(lookup(fast.in(Linear<30>(31, 0, 32)), is_odd)));
  CHECK(test::contains(
      test::message_of<ApproximateError>([&] { lookup<Linear<20>>(fast.in(Linear<30>(5, 0, 7)), is_odd); }),
      "lookup_approximate"));
}

TEST_CASE("the mark of an approximate value passes through every operation and file", "[linear]") {
  using Scores = LinearVector<24>;
  for (const std::uint8_t seed : {std::uint8_t{1}, simulated}) {
    Session s(seed);
    const auto x = s.in(Linear<24>(100, 0, 1000));
    const auto vector = s.in(Scores(std::array{3, -1}, -5, 5));
    const std::vector<std::array<int, 2>> matrix{{7, 2}, {1, 1}};
    CHECK(test::contains(test::message_of<ApproximateError>([&] { matrix_product(matrix, vector); }),
                         "matrix_product_approximate"));
    const auto scores = matrix_product_approximate(matrix, vector);
    const auto rough = lookup_approximate<Linear<24>>(x, [](std::int64_t v) { return v; });
    const std::vector marked{rough,
                             rough + x,
                             0 * rough,
                             5 - rough,
                             sum(std::vector{x, rough}),
                             scores[0],
                             dot(scores, matrix[0]),
                             approximate<Linear<24>>(s.in(true)),
                             s.evaluator.bind(rough.ciphertext())};
    for (const auto& value : marked) {
      CHECK((value.is_approximate() && value.ciphertext().is_approximate()));
      CHECK_THROWS_AS(s.out(value), ApproximateError);
      CHECK_THROWS_AS(s.client.decrypt(value.ciphertext()), ApproximateError);
      CHECK_THROWS_AS(cast<int>(value), ApproximateError);
      CHECK_THROWS_AS(lookup(value, [](std::int64_t v) { return v > 0; }), ApproximateError);
    }
    CHECK_THROWS_AS(s.out(cast<Linear<22>>(rough)), ApproximateError);
    CHECK_THROWS_AS(s.out(scores), ApproximateError);
    CHECK_THROWS_AS(s.out(matrix_product(matrix, scores)), ApproximateError);
    CHECK_THROWS_AS(s.client.decrypt(std::pair{x, marked}), ApproximateError);
    const auto [exact, all] = s.client.decrypt_approximate(std::pair{s.in(7), marked});
    CHECK((exact == 7 && std::abs(static_cast<double>(all[1] - 200)) <= marked[1].error()));
    CHECK(!(x + x).is_approximate());
    if (seed == simulated) continue;
    CHECK_THROWS_AS(
        s.client.decrypt(test::from_bytes<std::vector<Ciphertext<Linear<24>, Tiny>>>(test::bytes_of(marked))),
        ApproximateError);
    CHECK_THROWS_AS(s.out(s.evaluator.bind(test::from_bytes<Ciphertext<Scores, Tiny>>(test::bytes_of(scores)))[1]),
                    ApproximateError);
  }
}

TEST_CASE("a table on a Linear keeps its stated error, and has its modelled noise", "[linear][noise]") {
  Session s(1, {.threads = 1, .deferred = true});
  test::Inputs inputs(1);
  double squares = 0;
  constexpr int count = 5000;
  for (int i = 0; i < count; ++i) {
    const std::int32_t value = i == 0 ? INT32_MIN : i == 1 ? INT32_MAX : inputs.word<std::int32_t>() / 2;
    const auto x = s.in(Linear<32>(value));
    const auto y = lookup_approximate<Linear<32>>(x, [](std::int64_t v) { return v; });
    const auto error = static_cast<double>(s.client.decrypt_approximate(y) - value);
    REQUIRE(std::abs(error) <= y.error());
    REQUIRE(y.error() < 1.2 * x.lookup_error());
    squares += error * error;
  }
  // The range is a quarter turn, and so cannot be scaled up.
  constexpr auto budget = noise::budget<Tiny>;
  CHECK(std::abs(squares / count * 0x1p-68 / (budget.key_switch + budget.modulus_switch + budget.output()) - 1) < 0.35);

  for (int value = -4; value < 4; ++value) {
    const auto x = s.in(Linear<20>(value, -4, 3));
    CHECK(x.lookup_error() == 0);
    CHECK(s.out(lookup(x, [](std::int64_t v) { return Small<4>::wrap(v * v); })) == Small<4>::wrap(value * value));
    CHECK(s.out(lookup<Linear<5>>(x, [](std::int64_t v) { return std::exp(static_cast<double>(v) / 2); })) ==
          std::llround(std::exp(value / 2.0)));
  }
  CHECK_THROWS_AS(lookup<Linear<4>>(s.in(Linear<20>(0, -4, 8)), [](std::int64_t v) { return v; }), RangeError);
  CHECK_THROWS_AS(
      lookup<Linear<9>>(s.in(Linear<20>(0, -4, 8)), [](std::int64_t v) { return std::sqrt(static_cast<double>(v)); }),
      RangeError);
}

template <unsigned Bits, class P>
double check_product(Session<P>& s, std::size_t size, std::size_t rows) {
  CAPTURE(size, rows);
  const auto clear = random_values<std::int8_t>(size, 1);
  const auto matrix = detail::map_indices(rows, [&](std::size_t row) {
    return detail::map_list(random_values<std::int8_t>(size, row + 2),
                            [](std::int8_t weight) { return Bits > 16 ? weight : weight / 100; });
  });
  const auto vector = s.in(LinearVector<Bits>(clear));
  const auto scores = Bits > 16 ? matrix_product_approximate(matrix, vector) : matrix_product(matrix, vector);
  const std::vector<std::int64_t> actual =
      (Bits > 16 ? s.client.decrypt_approximate(scores) : s.client.decrypt(scores.ciphertext())).values();
  REQUIRE(actual.size() == rows);
  double squares = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto error = static_cast<double>(actual[row] - inner(clear, matrix[row]));
    REQUIRE(std::abs(error) <= scores.error());
    squares += error * error;
  }
  CHECK((Bits > 16 || scores.error() == 0));
  if (rows > 0 && Bits <= 26) CHECK(s.out(dot(vector, matrix[0])) == inner(clear, matrix[0]));
  if (rows > 0)
    CHECK(std::abs(static_cast<double>(s.client.decrypt_approximate(scores[rows - 1]) - inner(clear, matrix.back()))) <=
          scores.error());
  return squares / static_cast<double>(rows);
}

TEST_CASE("a matrix times a packed vector equals the schoolbook product", "[linear]") {
  for (const std::uint8_t seed : {std::uint8_t{1}, simulated}) {
    Session s(seed, {.threads = 2});
    for (const std::size_t size : {1U, 30U, 128U, 256U, 600U}) {
      for (const std::size_t rows : {0U, 1U, 37U, 300U}) {
        check_product<26>(s, size, rows);
        if (size <= 128) check_product<16>(s, size, rows);
      }
    }
    const auto vector = s.in(LinearVector<10>(std::array{1, -2}, -2, 2));
    CHECK(s.out(matrix_product(std::vector<std::array<int, 1>>{{-3}},
                               matrix_product(std::vector<std::array<int, 2>>{{5, 1}}, vector)))
              .values() == std::vector<std::int64_t>{-9});
    CHECK_THROWS_AS(matrix_product(std::vector<std::vector<int>>{{1, 2}, {1}}, vector), SizeError);
    CHECK_THROWS_AS(matrix_product(std::vector<std::vector<int>>{{1000, 1000}}, vector), RangeError);
    CHECK_THROWS_AS(matrix_product(std::vector<std::vector<int>>{{1 << 25, 0}}, vector), RangeError);
    CHECK_THROWS_AS(vector[2], RangeError);
    CHECK(s.out(s.in(LinearVector<8>(std::vector<int>{}))).values().empty());
    CHECK(s.evaluator.bootstrap_count() == 0);
  }
}

TEST_CASE("packed scores have the noise of the trace, and are small", "[linear][noise]") {
  using P = params::Integers;
  Session<P> s;
  const double ratio = check_product<32>(s, 768, 6144) * 0x1p-68 / detail::PackedProduct<P>::rounding.variance;
  CAPTURE(ratio);
  CHECK(std::abs(ratio - 1) < 0.15);
  const auto scores =
      matrix_product(std::vector<std::array<int, 1>>(2048, {3}), s.in(LinearVector<16>(std::array<std::int8_t, 1>{5})));
  CHECK(test::bytes_of(scores).size() < 2048 * 8);
  CHECK(s.client.decrypt(test::from_bytes<Ciphertext<LinearVector<16>, P>>(test::bytes_of(scores))).values()[2047] ==
        15);
}

TEST_CASE("with the keys of ladders, packed scores of bytes are exact", "[linear][noise]") {
  using P = params::FastIntegers;
  Session<P> s(1, {.threads = 2});
  const auto clear = random_values<std::int8_t>(768, 1);
  const auto matrix =
      detail::map_indices(2048, [](std::size_t row) { return random_values<std::int8_t>(768, row + 2); });
  const auto scores = matrix_product(matrix, s.in(LinearVector<24>(clear)));
  CHECK(s.client.decrypt(scores.ciphertext()).values() ==
        detail::map_list(matrix, [&](const auto& row) { return inner(clear, row); }));
  CHECK_THROWS_AS(matrix_product(matrix, s.in(LinearVector<26>(clear))), ApproximateError);

  const auto& [handle, size, bounds, kept_bits] = detail::Access::contents(scores);
  const auto phases =
      phase(detail::read_sample<Trlwe<P::Ring>>(backend_of(handle), settled_blocks(handle)[0].sample.get()),
            s.client.ring_key());
  NoiseMeter noise;
  for (std::size_t row = 0; row < size; ++row)
    noise.add(to_real(phases[row] - detail::linear_point(inner(clear, matrix[row]), 24)));
  // The bound adds the deviation of the inputs, fully correlated, to that of the trace under the heaviest key.
  CHECK(noise.variance() / detail::square(bounds.deviation) == Approx(0.7).margin(0.3));
}

template <class T, class S>
void check_addends(S& s, std::size_t count) {
  const auto clear = random_values<T>(count, 1);
  const auto weights = random_values<std::int16_t>(count, 2);
  const auto addends = detail::map_list(clear, [](T value) { return Addend{value}; });
  const auto values = s.evaluator.bind(s.client.encrypt(addends));
  CHECK(s.client.decrypt(values) == addends);
  CHECK(s.out(sum(values)) == static_cast<T>(std::accumulate(clear.begin(), clear.end(), std::int64_t{0})));
  CHECK(s.out(sum<std::int32_t>(values)) == std::accumulate(clear.begin(), clear.end(), 0));
  CHECK(s.out(dot(values, weights)) == static_cast<T>(inner(clear, weights)));
  CHECK(s.out(dot<std::int32_t>(s.evaluator.bind(s.client.public_key().encrypt_compact(addends)), weights)) ==
        static_cast<std::int32_t>(inner(clear, weights)));

  // Those that the server made, and one that is a constant.
  auto made = detail::map_list(values, [](const auto& value) { return cast<Addend<T>>(~cast<T>(value) | 1); });
  made.push_back(s.evaluator.constant(Addend<T>{5}));
  const auto changed = detail::map_list(clear, [](T value) { return static_cast<T>(~value | 1); });
  CHECK(s.out(made[0]).value == changed[0]);
  CHECK(s.out(sum(made)) == static_cast<T>(std::accumulate(changed.begin(), changed.end(), 5)));
}

TEST_CASE("addends add up as integers do", "[linear]") {
  for (const std::size_t count : {1U, 90U}) {
    Session real;
    Session<params::Integers> eager(simulated);
    Session<params::FastIntegers> deferred(simulated, {.threads = 1, .deferred = true});
    Session<params::Integers> without(simulated, {.threads = 1, .head_start = false});
    check_addends<std::int8_t>(real, count);
    check_addends<std::uint16_t>(eager, count);
    check_addends<std::int16_t>(deferred, count);
    check_addends<std::uint8_t>(without, count);
  }
}

TEST_CASE("Head Start halves the rotations of SMOOTHIE on addends", "[linear]") {
  const auto clear = random_values<std::uint16_t>(2400, 1);
  const auto weights = random_values<std::uint16_t>(2400, 2);
  const auto rotations = [&](const auto& values, bool head_start) {
    Session<params::Integers> s(simulated, {.threads = 1, .head_start = head_start});
    const auto bound = s.evaluator.bind(s.client.encrypt(values));
    return s.cost([&] { CHECK(s.out(dot(bound, weights)) == static_cast<std::uint16_t>(inner(clear, weights))); });
  };
  CHECK(2 * rotations(detail::map_list(clear, [](std::uint16_t value) { return Addend{value}; }), true) <
        rotations(clear, false));
}

}  // namespace
