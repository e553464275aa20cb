#pragma once

// From the name of a kernel's class to machine code.

#include <array>
#include <cstddef>
#include <string>

#include "tfhepp2/cuda/api.hpp"
#include "tfhepp2/cuda/kernels/key_switch.hpp"
#include "tfhepp2/cuda/kernels/rotation.hpp"

namespace tfhepp2::detail::cuda {

/// One instance of a kernel.
struct KernelName {
  std::string type;   ///< as C++, in the namespace of kernels
  const char* entry;  ///< what a profiler calls it
  kernels::Needs needs;
};

inline std::string program_text(const KernelName& kernel) {
  using namespace kernels;
  std::string text;
  for (const auto part : {device_intrinsics, shape_text, fft_text, key_switch_text, products_text, rotation_text})
    (text += part) += '\n';
  return text + "using Kernel = " + kernel.type + ";\n" +
         "static_assert(sizeof(Kernel::Shared) <= Kernel::needs.shared_bytes);\n"
         "extern \"C\" __global__ void __launch_bounds__(Kernel::needs.threads, 1) " +
         kernel.entry + "(const __grid_constant__ Kernel::Arguments arguments) { run_on_device<Kernel>(arguments); }\n";
}

struct Compiled {
  std::string image;  ///< a cubin, since a driver refuses the PTX of a newer compiler
  std::string log;    ///< with the registers that it takes, and what it spills
};

/// For a compute capability such as 90. Throws `DeviceError`, with the compiler's messages.
inline Compiled compile(const Nvrtc& nvrtc, const KernelName& kernel, int capability) {
  struct Program {
    const Nvrtc* nvrtc;
    Opaque handle = nullptr;

    ~Program() {
      if (handle != nullptr) nvrtc->destroy(&handle);
    }
  } program{&nvrtc};
  Compiled compiled;
  const auto check = [&](int result) {
    if (result != 0)
      throw DeviceError("NVRTC could not compile " + kernel.type + ": " + nvrtc.error_text(result) + "\n" +
                        compiled.log);
  };
  const auto read = [&](std::string& out, auto size_of, auto get) {
    std::size_t size = 0;
    check(size_of(program.handle, &size));
    out.resize(size);
    check(get(program.handle, out.data()));
  };
  check(nvrtc.create(&program.handle, program_text(kernel).c_str(), kernel.entry, 0, nullptr, nullptr));
  const std::string architecture = "-arch=sm_" + std::to_string(capability);
  const std::array options{architecture.c_str(), "-std=c++20", "-default-device", "-fmad=false", "-Xptxas=-v"};
  const int result = nvrtc.compile(program.handle, options.size(), options.data());
  read(compiled.log, nvrtc.log_size, nvrtc.log);
  if (compiled.log.ends_with('\0')) compiled.log.pop_back();
  check(result);
  read(compiled.image, nvrtc.image_size, nvrtc.image);
  return compiled;
}

}  // namespace tfhepp2::detail::cuda
