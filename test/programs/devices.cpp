// The only source of the tester that includes the CUDA back end.

#include <tfhepp2/params/sets/fast_integers.hpp>
#include <tfhepp2/params/sets/insecure/tiny.hpp>
#include <tfhepp2/params/sets/integers.hpp>

#include "program.hpp"
#include "support/cuda_driver.hpp"

namespace programs {

const tfhepp2::Device* device_of(Accelerator accelerator) {
  using namespace tfhepp2::params;
  if (accelerator == Accelerator::none) return nullptr;
  if (accelerator == Accelerator::cuda) return tfhepp2::cuda_device();
  static test::TestDriver driver(test::emulated_kernels<insecure::TinyStandard, Integers, FastIntegers>());
  return driver.device();
}

}  // namespace programs
