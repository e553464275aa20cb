// Programs on digits alone that go through ladders, with `Keys::quiet` and without, against native C++.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sha256.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/requests.hpp"

namespace {

using namespace tfhepp2;
using test::real_and_simulated;
using test::Requests;
using P = params::insecure::TinyStandard;
using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

/// Runs a program that must take the quiet key, and checks its clean digits.
template <class Value, class Clear>
void check_quiet(const Requests& s, const Value& value, const Clear& expected) {
  const Cost cost = s.evaluator.cost();
  CHECK(cost.keys == Keys::quiet);
  CHECK(s.cost([&] { s.evaluator.run(); }) == cost.rotations);
  CHECK(s.client.decrypt(value) == expected);
}

TEST_CASE("products of computed values take the quiet key") {
  Requests s(real_and_simulated(), Keys::quiet);
  for (const auto& [a, b] : {std::pair{UINT32_MAX, UINT32_MAX}, {0x9e3779b9U, 0x7f4a7c15U}, {0x88888888U, 0x77777777U}})
    check_quiet(s, s.in(a)*s.in(b), a * b);
  const auto wide = s.draw<U64>(3);
  check_quiet(s, s.in(wide[0]) * s.in(wide[1]) + s.in(wide[2]), wide[0] * wide[1] + wide[2]);
  check_quiet(s, s.in(Int<29>(-10'001)) * s.in(Int<29>(7'777)), Int<29>(-10'001 * 7'777));
  check_quiet(s, cast<std::int64_t>(s.in(INT32_MIN)) * cast<std::int64_t>(s.in(-77)), std::int64_t{INT32_MIN} * -77);

  // A product is a factor again, and so is a sum whose carries are pending.
  const auto x = s.draw<U32>(4);
  check_quiet(s, (s.in(x[0]) * s.in(x[1])) * (s.in(x[2]) + s.in(x[3])), x[0] * x[1] * (x[2] + x[3]));
}

TEST_CASE("tables and searches of computed values take the quiet key") {
  Requests s(real_and_simulated(), Keys::quiet);
  auto list = s.draw<U32>(2000);
  check_quiet(s, element_at(list, s.in(U16{1777})), list[1777]);
  check_quiet(s, element_at(list, s.in(U16{2000})), 0U);
  list.resize(200);
  check_quiet(s, find(list, s.in(list[123])), std::pair{123U, true});
}

TEST_CASE("a search in a long computed text is read in parts") {
  Requests s(real_and_simulated(), Keys::quiet);
  const std::string clear = "The Quick Brown Fox Jumps Over The Lazy Dog And Runs Far Away No";
  const auto text = s.in(Text<64>(clear));
  for (const char* pattern : {"The Quic", "k Brown", " Away No", "o", "", "Away Now", "Lazy Cat"})
    check_quiet(s, contains(text, s.in(Text<8>(pattern))), clear.find(pattern) != std::string::npos);
}

TEST_CASE("a later result of a sort does not come from the digits of the first") {
  Requests s(test::simulated, Keys::quiet);
  const auto zero = s.in(Int<5>{0});
  const auto one = s.in(Int<5>{1});
  const auto is_found = contains(std::vector{zero}, s.in(Int<5>{0}));
  const auto middle = median(std::vector{one, one, one});
  const auto place = argmin<UInt<3>>(std::vector{zero, middle, middle});
  const auto rest = evaluate([](const auto& x, const auto& y) { return max(x, y) - min(x, y) - x; }, zero, middle);
  CHECK(s.out(rest) == Int<5>{1});
  CHECK(s.out(is_found));
  CHECK(s.out(place) == UInt<3>{0});
}

TEST_CASE("rounds of SHA-256 take the quiet key") {
  Requests s(real_and_simulated(), Keys::quiet);
  const auto state = s.draw<U32>(8);
  const auto block = s.draw<U32>(16);
  const auto hidden = [&](const auto& words) {
    return s.evaluator.bind(s.client.encrypt(words, {.digits_alone = true}));
  };
  check_quiet(s, bench::sha256_block(hidden(state), hidden(block), 3), bench::sha256_block(state, block, 3));
}

TEST_CASE("the benchmark's SHA-256 gives the digest of FIPS 180-4 for abc") {
  std::vector<U32> block(16);
  block[0] = 0x61626380;
  block[15] = 24;
  CHECK(bench::sha256_block(bench::root_fractions(2, 8), block) == std::vector<U32>{0xba7816bf, 0x8f01cfea, 0x414140de,
                                                                                    0x5dae2223, 0xb00361a3, 0x96177a9c,
                                                                                    0xb410ff61, 0xf20015ad});
}

TEST_CASE("the rotations of computed products, on the real set") {
  const auto rotations = [](Keys keys, const auto& a, const auto& program) {
    test::Session<params::FastIntegers> s(test::simulated, {.threads = 1}, keys);
    const auto x = s.in(a);
    const auto y = s.in(a);
    return s.cost([&] { CHECK(s.out(program(x, y)) == program(a, a)); });
  };
  const auto product = [](const auto& x, const auto& y) { return x * y; };
  const auto scaled = [](const auto& x, const auto& /*unused*/) { return x * U64{0x2545f4914f6cdd1d}; };
  // A quarter of a rotation a bit for the selectors, a half for the ladder, and one for reading.
  CHECK(rotations(Keys::quiet, U32{0x9e3779b9}, product) == 8 + 16 + 32);
  CHECK(rotations(Keys::quiet, U64{0x9e3779b97f4a7c15}, product) == 16 + 32 + 64);
  CHECK(rotations(Keys::none, U64{0x9e3779b97f4a7c15}, scaled) == 32 + 64);
}

TEST_CASE("the quiet key joins the others, travels with them, and is refused by a set that has none") {
  auto random = test::seeded_random(1);
  const auto client = ClientKey<P>::generate(random);
  const auto key = test::from_bytes<ServerKey<P>>(test::bytes_of(client.server_key(Keys::quiet | Keys::large_tables)));
  CHECK(key.keys() == (Keys::quiet | Keys::large_tables));
  const Evaluator server(key, {.deferred = true});
  const auto x = server.bind(client.encrypt(std::array{60'000U, 70'000U}, {.digits_alone = true}));
  const auto product = x[0] * x[1];
  CHECK(server.cost().keys == Keys::quiet);
  CHECK(client.decrypt(product) == 60'000U * 70'000U);

  CHECK_THROWS_AS(ClientKey<test::Tiny>::generate().server_key(Keys::quiet), RangeError);
  STATIC_REQUIRE(detail::HasQuiet<params::Standard> && detail::HasQuiet<params::FastIntegers>);
}

}  // namespace
