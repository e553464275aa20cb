#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/session.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

std::uint8_t mixed(std::uint8_t v) {
  return static_cast<std::uint8_t>(std::rotl(static_cast<std::uint8_t>(v * v), 3) ^ v * 167);
}

TEST_CASE("an 8-bit table is right on every input with the default key, and its results are clean", "[quick]") {
  Session s(1, {.threads = 2});
  std::vector<Encrypted<std::uint8_t, Tiny>> values;
  values.reserve(256);
  for (unsigned v = 0; v < 256; ++v) values.push_back(s.in(static_cast<std::uint8_t>(v)));
  const Table<std::uint8_t, std::uint8_t, Tiny> table(mixed);
  CHECK(s.cost([&] { s.evaluator.lookup(values, values, table); }) == 256 * 9);
  for (unsigned v = 0; v < 256; ++v) REQUIRE(s.out(values[v]) == mixed(static_cast<std::uint8_t>(v)));
  CHECK(s.out(lookup(values[7] * values[9], table)) == mixed(static_cast<std::uint8_t>(mixed(7) * mixed(9))));
}

TEST_CASE("a table takes any callable or array, signed and odd widths, and two arguments") {
  Session s;
  const auto x = s.in(Int<7>(-50));
  CHECK(s.out(lookup(x, [](Int<7> v) { return static_cast<int>(v) * static_cast<int>(v) * static_cast<int>(v); })) ==
        -125000);
  CHECK(s.out(lookup(x, [](Int<7> v) { return v < -49; }) & s.in(true)));
  CHECK(s.cost([&] { CHECK(s.out(lookup(x, [](Int<7>) { return 'a'; })) == 'a'); }) == 0);
  const std::array<std::int16_t, 8> primes{2, 3, 5, 7, 11, 13, 17, -19};
  CHECK(s.out(lookup(s.in(UInt<3>(7)), primes)) == -19);
  const auto divisor = [](UInt<3> a, Int<5> b) {
    return static_cast<std::uint8_t>(std::gcd(static_cast<int>(a), static_cast<int>(b)));
  };
  CHECK(s.out(lookup(s.in(UInt<3>(6)), s.in(Int<5>(-15)), divisor)) == 3);

  CHECK_THROWS_AS(lookup(x, primes), SizeError);
  CHECK(test::message_of<RangeError>([] { Table<std::uint8_t, Int<8>, Tiny>([](unsigned v) { return v; }); }) ==
        "the table's entry 128 does not fit in Int<8>");
  Session other(2);
  CHECK_THROWS_AS(lookup(s.in(UInt<3>(6)), other.in(Int<5>(1)), divisor), KeyMismatchError);
}

TEST_CASE("tables of up to 16 bits need their keys, which pass through a file") {
  Session s;
  const auto function = [](std::uint16_t v) { return static_cast<std::uint16_t>(v * 40503U >> 7U); };
  const Table<std::uint16_t, std::uint16_t, Tiny> table(function);
  CHECK(test::contains(test::message_of<MissingKeyError>([&] { lookup(s.in(std::uint16_t{1}), table); }),
                       "Keys::large_tables"));

  const auto key = test::from_bytes<ServerKey<Tiny>>(test::bytes_of(s.client.server_key(Keys::large_tables, s.random)));
  CHECK(key.keys() == Keys::large_tables);
  s.evaluator = Evaluator<Tiny>(key, {.threads = 2});
  test::Inputs inputs(1);
  std::vector<std::uint16_t> clear{0, 65535};
  std::generate_n(std::back_inserter(clear), 17, [&] { return inputs.word<std::uint16_t>(); });
  std::vector<Encrypted<std::uint16_t, Tiny>> values(clear.size());
  std::transform(clear.begin(), clear.end(), values.begin(), [&](std::uint16_t v) { return s.in(v); });
  CHECK(s.cost([&] { s.evaluator.lookup(values, values, table); }) == 32 * clear.size());
  for (std::size_t i = 0; i < clear.size(); ++i) REQUIRE(s.out(values[i]) == function(clear[i]));
  CHECK(s.out(lookup(s.in(Int<9>(-200)), s.in(UInt<3>(5)), [](Int<9> a, UInt<3> b) {
    return static_cast<int>(a) / static_cast<int>(UInt<4>::wrap(static_cast<int>(b) + 1));
  })) == -33);

  // With many outputs, the circuit bootstrap is the cheaper method for 8 bits too.
  const auto wide = [](std::uint8_t v) { return std::uint64_t{mixed(v)} * 0x9e3779b97f4a7c15 ^ v; };
  CHECK(s.cost([&] { CHECK(s.out(lookup(s.in(std::uint8_t{77}), wide)) == wide(77)); }) == 12 + 32);

  using Plain = params::insecure::TinyGates;
  CHECK_THROWS_AS(ClientKey<Plain>::generate().server_key(Keys::large_tables), RangeError);
}

TEMPLATE_TEST_CASE("an encrypted table passes through a file, and only its own key's server applies it", "", UInt<4>,
                   UInt<7>, UInt<11>) {
  Session s;
  s.evaluator = Evaluator<Tiny>(s.client.server_key(Keys::large_tables, s.random));
  const auto function = [](TestType v) { return Int<5>::wrap(static_cast<int>(v) * 11 / 3); };
  using Hidden = EncryptedTable<TestType, Int<5>, Tiny>;
  const auto table =
      test::from_bytes<Hidden>(test::bytes_of(s.client.encrypt(Table<TestType, Int<5>, Tiny>(function), s.random)));
  for (const int v : {0, 5, 100, 1234, -1})
    CHECK(s.out(lookup(s.in(TestType::wrap(v)), table)) == function(TestType::wrap(v)));
  Session other(2);
  CHECK_THROWS_AS(lookup(other.in(TestType{}), table), KeyMismatchError);
}

TEST_CASE("a long batch of trees keeps few spare samples") {
  Session s(test::simulated);
  const Table<std::uint8_t, std::uint8_t, Tiny> table(mixed);
  const auto in = s.evaluator.bind(s.client.encrypt(std::vector<std::uint8_t>(2000, 7)));
  auto out = in;
  // Each tree makes some 70 samples, of which four are results.
  CHECK(test::heap_use([&] { s.evaluator.lookup(out, in, table); }).kept < 2000 * 30);
  CHECK(s.out(out.back()) == static_cast<std::uint8_t>(mixed(7)));
}

}  // namespace
