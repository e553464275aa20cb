// Checks on 64-bit values, which must hold where `std::size_t` has 32 bits too.

#include <cstdint>
#include <limits>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "tfhepp2/bootstrap/full_domain_table.hpp"
#include "tfhepp2/bootstrap/multi_value.hpp"

namespace {

using namespace tfhepp2;
using test::U64;

TEST_CASE("a message is checked in all its 64 bits") {
  constexpr U64 large = U64{1} << 40U;
  CHECK_THROWS_AS((encode<U64, 4>(large + 1)), RangeError);
  CHECK_THROWS_AS((encode_unpadded<U64, 4>(large + 1)), RangeError);
  CHECK_THROWS_AS((encode<U64, 40>(large)), RangeError);
  CHECK(decode<40>(encode<U64, 40>(large - 1)) == large - 1);
}

TEST_CASE("a factored table keeps a step of 2^32") {
  using Factored = FactoredTable<test::Ring<U64, 256, 1, -50>, 1>;
  const auto least = [](unsigned /*m*/) { return std::numeric_limits<std::int32_t>::min(); };
  CHECK(Factored(least).variance({.white = 1}) == 0x1p64);
  CHECK_THROWS_AS(Factored(least, Scaling::spread), RangeError);
}

}  // namespace
