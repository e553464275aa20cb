#pragma once

// The functions of NVIDIA's driver and of NVRTC that the library calls, as tables. They are looked up at run time, so a
// program builds with no toolkit, and a test can bring tables of its own.

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail::cuda {

/// A context, module, function, stream or program.
using Opaque = void*;

/// Each returns 0 for success.
struct Driver {
  int (*init)(unsigned flags);
  int (*version)(int* thousands);
  int (*error_text)(int result, const char** text);
  int (*device)(int* device, int ordinal);
  int (*name)(char* text, int size, int device);
  int (*attribute)(int* value, int which, int device);
  int (*retain_context)(Opaque* context, int device);
  int (*push_context)(Opaque context);
  int (*pop_context)(Opaque* context);
  int (*wait_for_context)();
  int (*load_module)(Opaque* module, const void* image);
  int (*function)(Opaque* function, Opaque module, const char* name);
  int (*set_attribute)(Opaque function, int which, int value);
  int (*allocate)(std::uint64_t* address, std::size_t bytes);
  int (*free)(std::uint64_t address);
  int (*allocate_pinned)(void** address, std::size_t bytes);
  int (*free_pinned)(void* address);
  int (*create_stream)(Opaque* stream, unsigned flags);
  int (*destroy_stream)(Opaque stream);
  int (*wait)(Opaque stream);
  int (*upload)(std::uint64_t to, const void* from, std::size_t bytes, Opaque stream);
  int (*download)(void* to, std::uint64_t from, std::size_t bytes, Opaque stream);
  int (*launch)(Opaque function, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                unsigned threads_y, unsigned threads_z, unsigned shared_bytes, Opaque stream, void** arguments,
                void** extra);
};

/// The driver's numbers for the attributes of a device.
enum class Attribute : std::uint8_t {
  processors = 16,
  major = 75,
  minor = 76,
  floats_per_double = 87,
  shared_bytes = 97  ///< that a block may ask for
};

/// The driver's number for the attribute with which a function asks for shared memory.
inline constexpr int function_shared_bytes = 8;
/// The flag of a stream that does not wait for the program's default stream.
inline constexpr unsigned independent_stream = 1;

/// Whether a call failed only because other code of the program is recording a graph.
constexpr bool is_about_capture(int result) { return result >= 900 && result <= 908; }

/// Each `int` that is returned is 0 for success.
struct Nvrtc {
  const char* (*error_text)(int result);
  int (*create)(Opaque* program, const char* text, const char* name, int headers, const char* const* header_texts,
                const char* const* header_names);
  int (*destroy)(Opaque* program);
  int (*compile)(Opaque program, int count, const char* const* options);
  int (*log_size)(Opaque program, std::size_t* size);
  int (*log)(Opaque program, char* text);
  int (*image_size)(Opaque program, std::size_t* size);
  int (*image)(Opaque program, char* bytes);
};

/// It is never closed. Throws `DeviceError` on what it cannot find.
class SharedLibrary {
 public:
  SharedLibrary(const std::string& name, const std::string& advice)
      : name_(name), handle_(::dlopen(name.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw DeviceError("CUDA needs " + name + ", " + advice + " (" + ::dlerror() + ")");
  }

  /// Converts to the pointer that it is assigned to.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {  // NOLINT(*-explicit-*)
      return reinterpret_cast<Function*>(address);
    }
  };

  Symbol operator[](const char* name) const {
    void* const address = ::dlsym(handle_, name);
    if (address == nullptr) throw DeviceError(name_ + " is too old: it lacks " + name);
    return {address};
  }

 private:
  std::string name_;
  void* handle_;
};

inline Driver load_driver(const std::string& name = "libcuda.so.1") {
  const SharedLibrary library(name, "which comes with NVIDIA's driver");
  return {.init = library["cuInit"],
          .version = library["cuDriverGetVersion"],
          .error_text = library["cuGetErrorString"],
          .device = library["cuDeviceGet"],
          .name = library["cuDeviceGetName"],
          .attribute = library["cuDeviceGetAttribute"],
          .retain_context = library["cuDevicePrimaryCtxRetain"],
          .push_context = library["cuCtxPushCurrent_v2"],
          .pop_context = library["cuCtxPopCurrent_v2"],
          .wait_for_context = library["cuCtxSynchronize"],
          .load_module = library["cuModuleLoadData"],
          .function = library["cuModuleGetFunction"],
          .set_attribute = library["cuFuncSetAttribute"],
          .allocate = library["cuMemAlloc_v2"],
          .free = library["cuMemFree_v2"],
          .allocate_pinned = library["cuMemAllocHost_v2"],
          .free_pinned = library["cuMemFreeHost"],
          .create_stream = library["cuStreamCreate"],
          .destroy_stream = library["cuStreamDestroy_v2"],
          .wait = library["cuStreamSynchronize"],
          .upload = library["cuMemcpyHtoDAsync_v2"],
          .download = library["cuMemcpyDtoHAsync_v2"],
          .launch = library["cuLaunchKernel"]};
}

/// A driver runs what the NVRTC of its own major version compiles, or that of an earlier one. Version 12 is the first
/// with C++20.
inline Nvrtc load_nvrtc(int major) {
  const auto open = [](int version) {
    return SharedLibrary("libnvrtc.so." + std::to_string(version),
                         "NVIDIA's run-time compiler, on the library path. The toolkit has it, and so has the Python "
                         "package nvidia-cuda-nvrtc");
  };
  const SharedLibrary library = [&] {
    for (int version = major; version >= 12; --version) {
      try {
        return open(version);
      } catch (const DeviceError&) {  // NOLINT(*-empty-catch): the error to report is that of the driver's own version
      }
    }
    return open(major);
  }();
  return {.error_text = library["nvrtcGetErrorString"],
          .create = library["nvrtcCreateProgram"],
          .destroy = library["nvrtcDestroyProgram"],
          .compile = library["nvrtcCompileProgram"],
          .log_size = library["nvrtcGetProgramLogSize"],
          .log = library["nvrtcGetProgramLog"],
          .image_size = library["nvrtcGetCUBINSize"],
          .image = library["nvrtcGetCUBIN"]};
}

}  // namespace tfhepp2::detail::cuda
