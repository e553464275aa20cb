// The kernels, as their emulation runs them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/cuda_driver.hpp"
#include "support/cuda_probe.hpp"
#include "support/cuda_sets.hpp"

namespace {

using namespace tfhepp2;
using test::SmallBlockwise;
using test::SmallCmux;
using test::SmallCoarse;
using test::SmallExtended;
using test::SmallUnfolded;

TEMPLATE_TEST_CASE("the kernels give the same bits in any order of their threads", "", SmallCmux, SmallUnfolded,
                   SmallBlockwise, SmallExtended, SmallCoarse) {
  test::TestDriver driver(test::emulated_kernels<TestType>(), {.processors = 4});
  test::DeviceProbe<TestType> probe(*driver.device(), 1);
  const auto in = probe.encrypt_some(19);
  const auto words = [&](std::size_t batch) {
    std::vector<std::uint64_t> all;
    for (const auto& block : probe.apply(probe.ramp(2), in, batch))
      all.insert(all.end(), block.words().begin(), block.words().end());
    return all;
  };
  for (const std::size_t batch : {1U, 5U, 19U}) {  // which take blocks of one, two and four inputs
    driver.controls.order = test::ThreadOrder::rising;
    const std::vector<std::uint64_t> expected = words(batch);
    for (const auto order : {test::ThreadOrder::falling, test::ThreadOrder::shuffled}) {
      driver.controls.order = order;
      CHECK((words(batch) == expected));
    }
  }
}

TEMPLATE_TEST_CASE("the kernels' rotations have the noise of the model", "[noise]", SmallCmux, SmallUnfolded,
                   SmallBlockwise, SmallExtended, SmallCoarse) {
  test::TestDriver driver(test::emulated_kernels<TestType>());
  const std::size_t batch = GENERATE(1U, 4U, 7U);
  NoiseMeter noise;
  for (std::uint8_t seed = 0; seed < 25; ++seed)
    test::DeviceProbe<TestType>(*driver.device(), seed).measure_rotations(noise, 14, batch, 16);
  CHECK_NOISE(noise, noise::blind_rotation<TestType>);
}

TEMPLATE_TEST_CASE("the kernels' switches have the noise of the model", "[noise]", SmallCmux, SmallBlockwise,
                   SmallExtended, SmallCoarse) {
  test::TestDriver driver(test::emulated_kernels<TestType>());
  NoiseMeter noise;
  for (std::uint8_t seed = 0; seed < 25; ++seed)
    test::DeviceProbe<TestType>(*driver.device(), seed).measure_switches(noise, 200);
  CHECK_NOISE(noise, test::DeviceProbe<TestType>::switches);
}

TEST_CASE("at the size of FastIntegers, the transforms err no more than the model allows", "[noise]") {
  using P = params::FastIntegers;
  test::TestDriver driver(test::emulated_kernels<P>());
  test::DeviceProbe<P> probe(*driver.device(), 1);
  for (const std::size_t batch : {1U, 6U}) {
    NoiseMeter noise;
    probe.measure_rotations(noise, 6, batch, 2048);  // the secret has no mean, so all coefficients are independent
    CHECK_NOISE(noise, noise::blind_rotation<P>);
    CHECK(noise.variance() < 1.03 * noise::blind_rotation<P>);  // chance moves it by 1.3%
  }
}

}  // namespace
