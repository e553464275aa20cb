#pragma once

// Rotations on an NVIDIA GPU, on Linux; see docs/reference/platforms.md. This builds with no CUDA toolkit. Link
// tfhepp2::cuda.

#include <map>

#include "tfhepp2/cuda/device.hpp"

namespace tfhepp2 {

/// The GPU of this number, for `EvaluatorOptions::device`. The first call opens it, and it stays open until the process
/// ends. Throws `DeviceError`, naming what is missing: the driver, NVRTC or the device.
inline const Device* cuda_device(int ordinal = 0) {
  using namespace detail;
  // NOLINTNEXTLINE(*-owning-memory): static evaluators may need them
  static auto* const opened = new Exclusive<std::map<int, cuda::CudaDevice>>;
  static const cuda::Driver driver = cuda::load_driver();
  return &opened->lock()->try_emplace(ordinal, driver, cuda::load_nvrtc, ordinal).first->second;
}

}  // namespace tfhepp2
