#include "support/full_size.hpp"

namespace {

using namespace tfhepp2;
using namespace tfhepp2::params;

TEMPLATE_TEST_CASE("a named set works at full size, with its modelled noise", "", Table2, Table3, Table4, Table5,
                   Table6, FastTable5, FastTable6, Torus128, GaussianGates, paper::TfheLibrary, paper::TfheRsGates,
                   paper::TfheRsIntegers) {
  test::check_full_size<TestType>();
  const auto noise = test::bootstrap_noise<TestType>(2, 2500);
  CHECK_NOISE(noise, noise::bootstrap<TestType>);
}

TEMPLATE_TEST_CASE("a default set has its modelled noise on the portable path", "", Gates, Integers, FastGates,
                   FastIntegers) {
  const auto noise = test::bootstrap_noise<TestType>(2, 2500, Simd::portable);
  CHECK_NOISE(noise, noise::bootstrap<TestType>);
}

}  // namespace
