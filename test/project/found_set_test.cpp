// found_sets.hpp is the output of find_parameters, for the request in CMakeLists.txt.

#include "support/full_size.hpp"

// clang-format off
#include <found_sets.hpp>
// clang-format on

TEST_CASE("the finder's set meets its request, and works") {
  using namespace tfhepp2;
  STATIC_REQUIRE(security_bits<Found> >= 128);
  STATIC_REQUIRE(log2_failure<Found> <= -80);
  STATIC_REQUIRE(log2_failure<Found> > -128);
  STATIC_REQUIRE((table_bits<Found> == 3 && Found::Encoding::max_norm == 3.5 && sizeof(Found::Ring::Torus) == 4));
  test::check_full_size<Found>({default_simd()});
}

TEST_CASE("the finder's set for blocks of 2 and 2 bits takes integers, tables and lists as it stands") {
  STATIC_REQUIRE(tfhepp2::security_bits<FoundIntegers> >= 128);
  STATIC_REQUIRE(tfhepp2::log2_failure<FoundIntegers> <= -128);
  test::Session<FoundIntegers> s(1, {});
  const auto x = s.evaluator.bind(s.client.public_key().encrypt(std::uint8_t{13}));
  const auto result = lookup(x * x + 30, [](std::uint8_t v) { return static_cast<std::uint8_t>(v * v % 251); });
  CHECK(s.client.decrypt(s.evaluator.pack(result)).at(0) == 199 * 199 % 251);
}
