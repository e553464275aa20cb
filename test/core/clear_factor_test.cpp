#include "tfhepp2/core/clear_factor.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/schoolbook.hpp"

namespace {

using namespace tfhepp2;

TEMPLATE_TEST_CASE("a clear factor multiplies a phase exactly, up to its largest norm", "", test::U32, test::U64,
                   test::U128) {
  using R = test::Ring<TestType, 256, 1, -25>;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace workspace;
  const auto key = TrlweKey<R>::generate(random);
  std::vector<std::int32_t> mixed(200);
  for (std::int32_t& coefficient : mixed) coefficient = static_cast<std::int32_t>(inputs.below(4000)) - 2000;
  Trlwe<R> extreme;  // every limb is near its least
  std::ranges::fill(
      extreme.words(),
      static_cast<TestType>((test::U128{1} << 88U | test::U128{1} << 66U | 1ULL << 44U | 1U << 22U | 1U) << 21U));
  for (const auto& coefficients : {mixed, std::vector<std::int32_t>(256, 2048)}) {
    auto all = coefficients;
    all.resize(256);
    for (const Simd simd : test::supported_paths()) {
      const ClearFactor<256> factor(coefficients, simd);
      for (auto sample : {inputs.uniform<Trlwe<R>>(), extreme}) {
        const auto expected = test::schoolbook_product(all, phase(sample, key));
        multiply(sample, factor, sample, workspace);
        CHECK(phase(sample, key) == expected);
      }
    }
  }
}

TEST_CASE("a clear factor knows its norm, and refuses one that it could not keep exact") {
  CHECK(ClearFactor<256>(std::array{3, -4}).squared_norm() == 25);
  CHECK_THROWS_AS(ClearFactor<256>(std::array{32768, 1}), RangeError);
  CHECK_THROWS_AS(ClearFactor<256>(std::vector<std::int32_t>(257)), SizeError);
}

}  // namespace
