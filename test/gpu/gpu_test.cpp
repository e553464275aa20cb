// What only a real GPU can show. scripts/gpu runs it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <list>
#include <set>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/cuda_driver.hpp"
#include "support/cuda_probe.hpp"
#include "support/cuda_sets.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using namespace params;
using test::SmallBlockwise;
using test::SmallCmux;
using test::SmallCoarse;
using test::SmallExtended;
using test::SmallUnfolded;

/// For each size of block, a batch that leaves its last one partly empty. The emulation does the first two
/// blocks, and the device does all again.
template <class P>
void check_bits() {
  test::TestDriver driver(test::emulated_kernels<P>(), {.processors = 1});
  const test::DeviceProbe<P> emulated(*driver.device(), 1);
  test::DeviceProbe<P> real(*cuda_device(), 1);
  const detail::Offload offload = cuda_device()->offload(detail::untyped_set<P>);
  const auto same = [](const auto& a, const auto& b) { return std::ranges::equal(a.words(), b.words()); };
  for (const std::size_t inputs : std::set<std::size_t>{1, std::min<std::size_t>(2, offload.batch / offload.width),
                                                        offload.batch / offload.width}) {
    const auto in = real.encrypt_some(inputs * offload.width - 1);
    const auto found = real.apply(real.ramp(2), in, in.size());
    const auto expected = emulated.apply(real.ramp(2), std::span(in).first(2 * inputs), inputs);
    CHECK(std::ranges::equal(expected, std::span(found).first(expected.size()), same));
    CHECK(std::ranges::equal(real.apply(real.ramp(2), in, in.size()), found, same));
  }
}

TEMPLATE_TEST_CASE("a device gives the bits of the emulation, on the small sets", "[bits][small]", SmallCmux,
                   SmallUnfolded, SmallBlockwise, SmallExtended, SmallCoarse) {
  check_bits<TestType>();
}

TEMPLATE_TEST_CASE("a device gives the bits of the emulation", "[bits]", Gates, Integers, Standard, FastGates,
                   FastIntegers, FastTable5, FastTable6, Table2, Table5, Nibbles) {
  check_bits<TestType>();
}

TEMPLATE_TEST_CASE("a device has the noise of the model", "[noise]", Gates, Integers, Standard, FastGates, FastIntegers,
                   FastTable5, FastTable6, Table2, Table5, Nibbles) {
  NoiseMeter alone;
  NoiseMeter rotations;
  NoiseMeter switches;
  for (std::uint8_t seed = 0; seed < 8; ++seed) {
    test::DeviceProbe<TestType> probe(*cuda_device(), seed);
    probe.measure_rotations(alone, 2500, 100, 2);
    probe.measure_rotations(rotations, 2500, 1250, 2);
    probe.measure_switches(switches, 5000);
  }
  std::cout << Catch::getResultCapture().getCurrentTestName() << ": rotations alone "
            << alone.variance() / noise::blind_rotation<TestType> << " and in bulk "
            << rotations.variance() / noise::blind_rotation<TestType> << ", switches "
            << switches.variance() / test::DeviceProbe<TestType>::switches << '\n';
  CHECK_NOISE(alone, noise::blind_rotation<TestType>);
  CHECK_NOISE(rotations, noise::blind_rotation<TestType>);
  CHECK_NOISE(switches, test::DeviceProbe<TestType>::switches);
  // The switches decide the failure rate, so they may be no more above it than chance and eight keys explain.
  CHECK(switches.variance() < 1.04 * test::DeviceProbe<TestType>::switches);
}

TEST_CASE("a program runs on a device, is stopped, and goes on", "[program]") {
  test::Session<FastIntegers> s(1, {.deferred = true, .device = cuda_device()});
  const auto product = s.in(std::uint32_t{123'456}) * s.in(std::uint32_t{7'890});
  CHECK_THROWS_AS(s.evaluator.run(test::stopping_at(1)), CancelledError);
  CHECK(s.out(product) == 123'456U * 7'890U);
}

TEST_CASE("a device whose memory is full throws, and loses nothing", "[memory]") {
  namespace cuda = detail::cuda;
  test::Session<FastIntegers> s(1, {.deferred = true, .device = cuda_device()});
  const auto product = s.in(std::uint32_t{123'456}) * s.in(std::uint32_t{7'890});
  const cuda::Context context(cuda::load_driver(), cuda::load_nvrtc, 0);
  std::list<cuda::Memory> ballast;
  for (std::size_t bytes = std::size_t{1} << 36U; bytes >= std::size_t{1} << 22U;) {
    try {
      ballast.emplace_back(context, cuda::Place::device, bytes);
    } catch (const DeviceError&) {
      bytes /= 2;
    }
  }
  CHECK(test::contains(test::message_of<DeviceError>([&] { s.evaluator.run(); }), "out of memory"));
  ballast.clear();
  CHECK(s.out(product) == 123'456U * 7'890U);
}

}  // namespace
