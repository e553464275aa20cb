// Opening a device, and the kernels that it gets.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/cuda_driver.hpp"
#include "support/cuda_sets.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using detail::untyped_set;
using test::contains;
using test::message_of;
namespace cuda = detail::cuda;

TEST_CASE("what is missing is named") {
  CHECK(contains(message_of<DeviceError>([] { cuda::load_driver("libcuda.so.missing"); }),
                 "needs libcuda.so.missing, which comes with NVIDIA's driver"));
  CHECK(contains(message_of<DeviceError>([] { cuda::load_nvrtc(1); }),
                 "needs libnvrtc.so.1, NVIDIA's run-time compiler"));
  CHECK(contains(message_of<DeviceError>([] { cuda::load_driver("libm.so.6"); }), "lacks cuInit"));
  CHECK(contains(message_of<DeviceError>([] { test::TestDriver({}).device(3); }),
                 "find device 3: invalid device ordinal"));
  CHECK(contains(message_of<DeviceError>([] { test::TestDriver({}, {.version = 11'080}).device(); }), "version 12"));
  CHECK_THROWS_AS(cuda_device(1000), DeviceError);
}

TEST_CASE("a set that has no kernels is refused, with the cause") {
  test::TestDriver driver({});
  const auto refusal = [&](const detail::UntypedSet& set) {
    return message_of<DeviceError>([&] { return driver.device()->offload(set); });
  };
  CHECK(contains(refusal(untyped_set<params::Torus128>), "64-bit torus"));
  CHECK(contains(refusal(untyped_set<params::PrimeGates>), "64-bit torus"));
  CHECK(contains(refusal(untyped_set<params::Table6>), "ring degree"));
  CHECK(contains(refusal(untyped_set<params::GaussianGates>), "its rotation is none of"));

  struct Backwards : test::Set<test::SmallCmux::Lwe, test::SmallCmux::Ring, Gadget<18, 1>, Gadget<2, 5>, Blocks<1>,
                               rotation::Cggi<>, Order::rotation_first> {};
  CHECK(contains(refusal(untyped_set<Backwards>), "rotation_first"));
}

TEST_CASE("a card with less shared memory gets smaller blocks, or none") {
  test::TestDriver driver({}, {.processors = 100, .shared_bytes = 101'376});
  CHECK(driver.device()->offload(untyped_set<params::FastIntegers>).batch == 100);
  CHECK(contains(message_of<DeviceError>([&] { return driver.device()->offload(untyped_set<params::FastTable6>); }),
                 "101376 bytes of shared memory"));
}

TEST_CASE("NVRTC compiles the standard and the fast sets for an H100, and spills next to nothing", "[.][nvrtc]") {
  using namespace params;
  const cuda::Nvrtc nvrtc = cuda::load_nvrtc(13);
  for (const detail::UntypedSet& set :
       {untyped_set<Gates>, untyped_set<Integers>, untyped_set<Standard>, untyped_set<FastGates>,
        untyped_set<FastIntegers>, untyped_set<FastTable5>, untyped_set<FastTable6>}) {
    for (const cuda::KernelName& kernel : cuda::Specialised::of(set, test::emulated_shared_bytes).kernel_names()) {
      const cuda::Compiled compiled = compile(nvrtc, kernel, 90);
      INFO(kernel.type << "\n" << compiled.log);
      CHECK(compiled.image.starts_with("\177ELF"));
      const std::size_t end = compiled.log.find(" bytes stack frame");
      CHECK(std::stoi(compiled.log.substr(compiled.log.rfind(' ', end - 1))) <= 128);
    }
  }
  CHECK(contains(message_of<DeviceError>([&] { compile(nvrtc, {"NoSuchKernel", "none", {}}, 90); }),
                 "\"NoSuchKernel\" is undefined"));
}

}  // namespace
