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
