#include "support/full_size.hpp"

namespace {

using namespace tfhepp2;

TEMPLATE_TEST_CASE("a default set works at full size", "", params::Gates, params::Integers, params::FastGates,
                   params::FastIntegers) {
  test::check_full_size<TestType>();
}

TEMPLATE_TEST_CASE("a default set has its modelled noise at full size", "", params::Gates, params::Integers,
                   params::FastGates, params::FastIntegers) {
  const auto noise = test::bootstrap_noise<TestType>(2, 2500);
  CHECK_NOISE(noise, noise::bootstrap<TestType>);
}

}  // namespace
