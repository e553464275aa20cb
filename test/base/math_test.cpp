#include "tfhepp2/base/math.hpp"

#include <cmath>
#include <cstdint>
#include <limits>

#include "support/catch.hpp"
#include "tfhepp2/base/torus.hpp"

namespace {

using namespace tfhepp2;

TEST_CASE("the constexpr functions agree with the C library") {
  for (int step = -2000; step <= 2000; ++step) {
    const double x = 0.137 * step;
    CHECK(detail::exp2(x) == Approx(std::exp2(x)).epsilon(1e-13));
    CHECK(detail::log2(std::exp2(x)) == Approx(x).margin(1e-12));
    CHECK(detail::sqrt(std::exp2(x)) == Approx(std::exp2(x / 2)).epsilon(1e-13));
  }
  for (int step = 0; step < 2500; ++step) {
    const double x = 0.01 * step;
    CHECK(detail::log2_erfc(x) == Approx(std::log2(std::erfc(x))).margin(1e-6));
  }
  STATIC_REQUIRE(detail::exp2(-64) == 0x1p-64);
  STATIC_REQUIRE(detail::log2(2048) == 11);
  STATIC_REQUIRE(detail::log2_erfc(100) < -14000);
}

TEMPLATE_TEST_CASE("torus words stand for reals modulo 1", "", std::uint16_t, std::uint32_t, std::uint64_t, Uint128) {
  constexpr TestType half = TestType{1} << (8 * sizeof(TestType) - 1);
  CHECK((to_torus<TestType>(0.5) == half));
  CHECK((to_torus<TestType>(-0.5) == half));
  CHECK((to_torus<TestType>(7.25) == half / 2));
  CHECK((to_torus<TestType>(1e300) == 0));
  CHECK(to_real(static_cast<TestType>(half + half / 2)) == -0.25);
  CHECK(to_real(to_torus<TestType>(-0.3)) == Approx(-0.3).margin(1e-5));
  CHECK_THROWS_AS(to_torus<TestType>(std::numeric_limits<double>::infinity()), RangeError);
  CHECK_THROWS_AS(to_torus<TestType>(std::numeric_limits<double>::quiet_NaN()), RangeError);
}

TEST_CASE("narrowing a word rounds to nearest, with ties to even") {
  for (std::uint32_t high : {0U, 1U, 2U, 0x7fffU, 0xfffeU, 0xffffU}) {
    for (std::uint32_t low : {0U, 1U, 0x7fffU, 0x8000U, 0x8001U, 0xffffU}) {
      const auto nearest = static_cast<std::uint32_t>(std::nearbyint(high + low / 65536.0));
      CHECK(detail::rescale<std::uint16_t>(high << 16U | low) == nearest % 65536);
    }
  }
  CHECK(detail::rescale<std::uint64_t>(std::uint32_t{5}) == std::uint64_t{5} << 32U);
}

}  // namespace
