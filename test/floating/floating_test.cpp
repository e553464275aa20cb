// Against the hardware, bit for bit.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <ios>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/pass_check.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using P = params::insecure::TinyStandard;
using Session = test::Session<P>;
using std::sqrt;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// IEEE 754 leaves the bits of a NaN open.
template <class T>
bool is_same(T a, T b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<Bits<T>>(a) == std::bit_cast<Bits<T>>(b);
}

template <class T>
std::vector<T> edges() {
  using L = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T size : {T{0}, L::denorm_min(), 3 * L::denorm_min(), L::min() - L::denorm_min(), L::min(),
                       L::epsilon() / 4, L::epsilon() / 2, T{0.5}, 1 - L::epsilon() / 2, T{1}, 1 + L::epsilon(), T{3},
                       L::max(), L::infinity(), L::quiet_NaN()})
    values.insert(values.end(), {size, -size});
  return values;
}

/// Ties and long carries need runs of equal bits, and cancelling needs near exponents. A product or a quotient is
/// subnormal if the exponents add up to about 0, or differ by about the bias.
template <class T>
std::pair<T, T> draw_pair(test::Inputs& inputs) {
  constexpr unsigned fraction = std::numeric_limits<T>::digits - 1;
  constexpr unsigned bias = std::numeric_limits<T>::max_exponent - 1;
  const auto number = [&](unsigned field) {
    constexpr Bits<T> ones = (Bits<T>{1} << fraction) - 1;
    Bits<T> low = inputs.word<Bits<T>>() & ones;
    if (inputs.bit())
      low = (low >> inputs.below(fraction) << inputs.below(fraction) ^ (inputs.bit() ? ones : 0)) & ones;
    const T size = std::bit_cast<T>(Bits<T>{field % (2 * bias + 2)} << fraction | low);
    return inputs.bit() ? size : -size;
  };
  const unsigned first = inputs.below(4) == 0 ? inputs.below(3) : inputs.below(2 * bias + 2);
  const unsigned near = inputs.below(inputs.bit() ? 3 : fraction + 6);
  const std::array seconds{
      first + near,      first - near, bias - first - near, first + bias + near, 3 * bias - first - near,
      inputs.below(4096)};
  const T a = number(first);
  return {a, number(seconds[inputs.below(seconds.size())])};
}

/// Runs the program that an operation records on the interpreter, which the random programs hold the lowerings to.
template <class T, class Operation>
void check_program(const Operation& operation) {
  test::Session<> s(test::simulated);
  detail::Program program;
  detail::Access::runtime(s.evaluator)->observer = [&](const char* pass, const auto& before, const auto& after) {
    test::check_pass(pass, before, after);
    program = after;
  };
  static_cast<void>(operation(s.in(T{1}), s.in(T{1})));
  const auto check = [&](T a, T b) {
    using Form = detail::RawForm<T>;
    const auto input = [&](int number) { return detail::exact(Form::raw(number == 0 ? a : b)); };
    const T result = Form::value(detail::wrap_to<typename Form::Raw>(interpret(program, input)[0]));
    if (!is_same(result, operation(a, b))) FAIL(std::hexfloat << a << " and " << b << " give " << result);
  };
  for (const T a : edges<T>()) {
    for (const T b : edges<T>()) check(a, b);
  }
  test::Inputs inputs(1);
  for (int left = std::getenv("TFHEPP2_FULL_TESTS") != nullptr ? 1'000'000 : 10'000; left > 0; --left) {
    const auto [a, b] = draw_pair<T>(inputs);
    check(a, b);
  }
  CHECK(program.outputs.size() == 1);
}

TEMPLATE_TEST_CASE("the four operations and the root round as the hardware does", "", float, double) {
  check_program<TestType>(std::plus<>{});
  check_program<TestType>(std::multiplies<>{});
  check_program<TestType>(std::divides<>{});
  check_program<TestType>([](const auto& a, const auto& /*b*/) { return sqrt(a); });
}

TEMPLATE_TEST_CASE("they do so on samples, in every way", "", float, double) {
  using T = TestType;
  test::Inputs inputs(2);
  for (std::uint8_t way = 0; way < 5; ++way) {
    Session s(way % 2 == 0 ? test::simulated : way, {.threads = 1, .deferred = way > 1},
              way == 4 ? Keys::quiet : Keys::none);
    const auto in = [&](T x) {
      return s.evaluator.bind(s.client.encrypt(x, s.random, {.digits_alone = way % 3 == 1}));
    };
    for (int round = 0; round < (way % 2 == 0 ? 6 : 1); ++round) {
      const auto [a, b] = draw_pair<T>(inputs);
      INFO(+way << ": " << std::hexfloat << a << " and " << b);
      const auto results = s.client.decrypt(
          s.evaluator.pack(std::array{in(a) + in(b), in(a)-b, in(a)*in(b), a / in(b), sqrt(in(a)), 3 * in(b)}));
      CHECK(std::ranges::equal(results, std::array{a + b, a - b, a * b, a / b, sqrt(a), 3 * b}, is_same<T>));
    }
  }
}

TEST_CASE("comparisons know both zeros, and NaN") {
  test::Session<> s(test::simulated, {.threads = 1, .deferred = true});
  for (const float a : edges<float>()) {
    const auto x = s.in(a);
    CHECK(s.client.decrypt(std::pair{isnan(x), isfinite(x)}) == std::pair{std::isnan(a), std::isfinite(a)});
    CHECK((is_same(s.out(abs(x)), std::abs(a)) && is_same(s.out(-x), -a)));
    for (const float b : edges<float>()) {
      const auto y = s.in(b);
      INFO(a << " and " << b);
      CHECK(s.client.decrypt(std::vector{x == y, x != b, x<y, a <= y, x> y, x >= y}) ==
            std::vector{a == b, a != b, a<b, a <= b, a> b, a >= b});
      CHECK((is_same(s.out(min(x, y)), std::min(a, b)) && is_same(s.out(max(x, b)), std::max(a, b))));
    }
  }
}

template <class To>
To saturated(double x) {
  using L = std::numeric_limits<To>;
  if (std::isnan(x)) return 0;
  return x <= static_cast<double>(L::min())   ? L::min()
         : x >= static_cast<double>(L::max()) ? L::max()
                                              : static_cast<To>(x);
}

TEST_CASE("casts round as the hardware's do, and saturate") {
  test::Session<> s(test::simulated, {.threads = 1, .deferred = true});
  test::Inputs inputs(3);
  std::vector<double> numbers = edges<double>();
  for (const float edge : edges<float>())
    numbers.insert(numbers.end(), {edge, edge * 0.5, edge * (1 + 0x1p-24), edge * 127.0, edge * 0x1p64});
  for (int i = 0; i < 200; ++i) {
    const auto whole = inputs.word<std::int64_t>() >> inputs.below(64) << inputs.below(40);
    INFO(whole);
    CHECK(s.out(cast<float>(s.in(whole))) == static_cast<float>(whole));
    CHECK(s.out(cast<double>(s.in(static_cast<std::uint64_t>(whole)))) ==
          static_cast<double>(static_cast<std::uint64_t>(whole)));
    CHECK(s.out(cast<float>(s.in(Fixed<3, 4>::from_raw(Int<7>::wrap(whole))))) ==
          static_cast<float>(static_cast<int>(Int<7>::wrap(whole))) / 16);
    numbers.push_back(
        std::ldexp(static_cast<double>(whole), 70 - static_cast<int>(inputs.below(i % 2 == 0 ? 140 : 280))));
  }
  for (const double a : numbers) {
    INFO(std::hexfloat << a);
    const auto b = static_cast<float>(a);
    CHECK(is_same(s.out(cast<float>(s.in(a))), b));
    CHECK(is_same(s.out(cast<double>(s.in(b))), static_cast<double>(b)));
    CHECK(s.out(cast<std::int8_t>(s.in(b))) == saturated<std::int8_t>(b));
    CHECK(s.out(cast<std::uint64_t>(s.in(a))) == saturated<std::uint64_t>(a));
    CHECK(s.out(cast<Fixed<12, 4>>(s.in(b))).raw() == saturated<std::int16_t>(std::round(16.0 * b)));
    CHECK(s.out(cast<bool>(s.in(b))) == (b != 0));
  }
  CHECK(s.out(cast<float>(s.in(true))) == 1);
  CHECK(s.out(cast<double>(s.in(UInt<1024>(3) << 1022))) == 0x3p1022);
  CHECK(s.out(cast<float>(s.in(UInt<200>(1) << 130))) == std::numeric_limits<float>::infinity());
}

struct Reading {
  float level = 0;
  std::array<float, 2> place{};

  friend bool operator==(const Reading&, const Reading&) = default;
};
TFHEPP2_RECORD(Reading, level, place);

TEST_CASE("they are chosen, sorted, summed, stored and members of records") {
  Session s(1);
  const std::vector<float> clear{2.5F, -1e30F, 1e-40F, -0.25F, 1e30F};
  auto values = s.evaluator.bind(s.client.public_key().encrypt_compact(clear));
  CHECK(s.out(sum(values)) == std::accumulate(clear.begin(), clear.end(), 0.0F));
  CHECK(s.out(select(values[0] > 2, values[3], 7.0F)) == -0.25F);
  CHECK(s.out(clamp(values[1], -3, 0.5F)) == -3);
  sort(values);
  CHECK(s.client.decrypt(s.evaluator.bind(s.evaluator.store(values))) ==
        std::vector{-1e30F, -0.25F, 1e-40F, 2.5F, 1e30F});

  const auto reading = s.evaluator.bind(s.client.encrypt_seeded(Reading{-0.0F, {1, 0}}));
  CHECK(s.out(reading == s.in(Reading{0, {1, -0.0F}})));
  const auto broken = s.in(Reading{1, {1, std::numeric_limits<float>::quiet_NaN()}});
  CHECK(!s.out(broken == broken));
  CHECK(test::contains(
      test::message_of<WrongTypeError>([&] { return from_bytes<Ciphertext<std::int32_t, P>>(to_bytes(values[0])); }),
      "found float"));
}

}  // namespace
