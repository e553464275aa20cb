// Against std::string.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;

TEST_CASE("a text gives its bytes and its parts, and joins another") {
  test::Inputs inputs(1);
  for (std::uint8_t way = 0; way < 24; ++way) {
    test::Session<params::insecure::TinyStandard> s(way < 2 ? way : test::simulated,
                                                    {.threads = 1, .deferred = way % 2 == 0});
    const auto in = [&](const auto& value) {
      return s.evaluator.bind(s.client.encrypt(value, {.digits_alone = way % 3 == 0}));
    };
    const std::string a = std::string("F\xc3\xb6hre").substr(0, inputs.below(7));
    const std::string b = std::string("oak").substr(0, inputs.below(4));
    const auto place = static_cast<std::int8_t>(static_cast<int>(inputs.below(9)) - 1);
    const std::size_t count = inputs.below(8);
    CAPTURE(way, a, b, +place, count);
    const std::string rest = a.substr(std::min(static_cast<std::size_t>(int{place}), a.size()));
    const auto text = in(Text<6>(a));
    CHECK(s.out(text[in(place)]) == rest[0]);
    CHECK(s.out(text[1] == '\xc3') == (a.size() > 1));
    CHECK(s.out(substr(text, in(place))) == rest);
    CHECK(s.out(substr<2>(text, place)) == rest.substr(0, 2));
    CHECK(s.out(substr(text, in(place), in(UInt<3>(count)))) == rest.substr(0, count));
    CHECK(s.out(substr(text, place, std::string::npos)) == rest);
    CHECK(s.out(text + in(Text<3>(b))) == a + b);
    CHECK(s.out(Text<3>(b) + text + "!") == b + a + "!");
    CHECK_THROWS_AS(text[6], RangeError);
  }
}

}  // namespace
