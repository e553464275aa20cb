// Integers past the native widths, against those of Crypto++; and the operations that saturate.

#include <cryptopp/integer.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/pass_check.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using Big = CryptoPP::Integer;
using Session = test::Session<params::insecure::TinyStandard>;

std::string text_of(const Big& number) { return CryptoPP::IntToString(number, 10); }

Big draw(test::Inputs& inputs, unsigned bits) {
  Big number;
  for (unsigned i = 0; i < bits; ++i) number.SetBit(i, inputs.bit());
  return number;
}

TEST_CASE("a clear wide integer parses, prints and computes") {
  using U = UInt<2048>;
  STATIC_REQUIRE((UInt<400>("0xFf") << 390 >> 392) * 2 - 6 == 120);
  STATIC_REQUIRE(Int<5>("-16") / -1 == -16);
  test::Inputs inputs(1);
  const Big modulus = Big::Power2(2048);
  for (int round = 0; round < 40; ++round) {
    const Big a = draw(inputs, round % 2 == 0 ? 2048 : 310 + inputs.below(20));
    const Big b = draw(inputs, inputs.below(2048)) + 1;
    const U x(text_of(a));
    const U y("0x" + CryptoPP::IntToString(b, 16));
    CHECK((x + y).str() == text_of((a + b) % modulus));
    CHECK((x - y).str() == text_of((a - b) % modulus));
    CHECK((x * y).str() == text_of(a * b % modulus));
    CHECK((x / y).str() == text_of(a / b));
    CHECK((x % y).str() == text_of(a % b));
    CHECK((x ^ y).str() == text_of(a ^ b));
    CHECK((~x >> 700 << 13).str() == text_of((modulus - 1 - a) >> 700 << 13));
    CHECK((-Int<2048>::wrap(x >> 1) * 3 / 7).str() == (-Int<2048>::wrap((x >> 1) * 3) / 7).str());
    CHECK((x < y) == (a < b));
  }
  for (const char* text : {"", "-", "0x", "12a", "1.0", " 1", "-1", "256"}) CHECK_THROWS_AS(UInt<8>(text), RangeError);
  CHECK_THROWS_AS(U(std::string(5000, '0')), RangeError);
  CHECK_THROWS_AS(U(1) / 0, RangeError);
}

TEST_CASE("an encrypted one computes as well") {
  test::Inputs inputs(2);
  for (const bool is_fresh : {false, true}) {
    Session s(test::simulated, {.threads = 1, .deferred = is_fresh});
    detail::Access::runtime(s.evaluator)->observer = test::check_pass;
    const auto in = [&](const auto& value) {
      return s.evaluator.bind(s.client.encrypt(value, {.digits_alone = !is_fresh}));
    };
    const UInt<2048> a(text_of(draw(inputs, 2048)));
    const UInt<2048> b(text_of(draw(inputs, 2048)));
    CHECK(s.out(in(a)-in(b) + (b >> 9)) == a - b + (b >> 9));
    CHECK(s.out(in(a) >> in(std::uint16_t{1501})) == a >> 1501);
    CHECK(s.out(countl_zero(in(a >> 999 | 1) | (UInt<2048>(1) << 1048))) == 999);
    CHECK(s.out(in(a) < b) == (a < b));
    CHECK(s.client.decrypt(s.evaluator.pack(max(in(a), in(b))))[0] == std::max(a, b));

    const auto c = Int<360>::wrap(a);
    const auto d = Int<360>::wrap(b) >> 20;
    CHECK(s.out(in(c) * (d >> 170) * (d >> 160) + 1) == c * (d >> 170) * (d >> 160) + 1);
    CHECK(s.out(in(c) / d) == c / d);
    CHECK(s.out(in(c)*in(d)) == c * d);
  }
  Session real(1);
  const auto top = UInt<2048>(1) << 2047;
  CHECK(real.out(real.evaluator.bind(real.client.encrypt_seeded(top - 1)) + 1) == top);
}

TEST_CASE("roots round down, and saturating sums stop at the ends of their type") {
  Session s(test::simulated, {.threads = 1, .deferred = true});
  for (int a = -16; a < 16; ++a) {
    const auto x = s.in(Int<5>(a));
    const auto u = s.in(UInt<5>(a + 16));
    CHECK(s.out(sqrt(x)) == static_cast<int>(std::sqrt(std::max(a, 0))));
    CHECK(s.out(saturating_cast<UInt<3>>(x)) == std::clamp(a, 0, 7));
    CHECK(s.out(saturating_cast<Int<4>>(u)) == std::min(a + 16, 7));
    for (int b = -16; b < 16; b += 3) {
      CHECK(s.out(saturating_add(x, s.in(Int<5>(b)))) == std::clamp(a + b, -16, 15));
      CHECK(s.out(saturating_sub(u, s.in(UInt<5>(b + 16)))) == std::max(a - b, 0));
      CHECK(s.out(saturating_sub(7 * b, u)) == std::clamp(7 * b - a - 16, 0, 31));
      CHECK(s.out(saturating_sum(std::vector{x, x, s.in(Int<5>(b))})) == std::clamp(2 * a + b, -16, 15));
    }
  }
  for (const std::uint64_t root : {std::uint64_t{1}, std::uint64_t{94'906'267}, std::uint64_t{UINT32_MAX}})
    CHECK((s.out(sqrt(s.in(root * root))) == root && s.out(sqrt(s.in(root * root - 1))) == root - 1));
}

}  // namespace
