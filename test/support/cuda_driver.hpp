#pragma once

// A driver and an NVRTC for the CUDA back end that run the emulation, and fail on request. As a real one does, it runs
// nothing that was queued before it has to. It aborts on any call that a real one would take badly.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cuda_emulation.hpp"

namespace test {

/// There is one at a time. It must outlive its evaluators.
class TestDriver {
 public:
  struct Card {
    std::uint32_t processors = 2;
    std::uint32_t shared_bytes = emulated_shared_bytes;
    int version = 13'000;
  };

  /// What a test may read and set while no run is under way.
  struct Controls {
    ThreadOrder order = ThreadOrder::rising;
    std::size_t memory = SIZE_MAX;  ///< of the device
    /// So many allocations, copies and launches succeed, and then one fails.
    std::size_t calls_left = SIZE_MAX;
    bool faults = false;  ///< whether that one takes the device with it

    std::size_t held_bytes = 0;  ///< on the device
    std::size_t uploaded_bytes = 0;
    std::size_t downloaded_bytes = 0;
    std::size_t launches = 0;
    std::size_t compilations = 0;
  };

  Controls controls;

  TestDriver(EmulatedKernels kernels, const Card& card) : kernels_(std::move(kernels)), card_(card) {
    require(std::exchange(current, this) == nullptr, "there is one test driver at a time");
  }
  explicit TestDriver(EmulatedKernels kernels) : TestDriver(std::move(kernels), {}) {}
  TestDriver(const TestDriver&) = delete;
  TestDriver& operator=(const TestDriver&) = delete;
  ~TestDriver() {
    require(is_lost_ || (blocks_.empty() && streams_ == 0), "all memory and all streams are given back");
    current = nullptr;
  }

  /// Opens it on the first call.
  const tfhepp2::Device* device(int ordinal = 0) {
    if (!device_) device_.emplace(driver(), nvrtc, ordinal);
    return &*device_;
  }

 private:
  using Opaque = cuda::Opaque;
  using Queue = std::vector<std::function<void()>>;

  enum Result : std::uint8_t { success, out_of_memory, no_such_device, failed_launch, fault };

  struct Block {
    std::vector<cuda::kernels::Complex> bytes;  ///< for their alignment
    std::size_t size;
    bool is_pinned;
  };

  static inline TestDriver* current = nullptr;
  static inline thread_local int contexts = 0;

  static void require(bool holds, const char* rule) {
    if (holds) return;
    std::cerr << "The test driver's rule is broken: " << rule << '\n';
    std::abort();
  }

  /// Calls `body(driver)` under the lock, unless this call is to fail.
  template <class Body>
  static int attempt(Result failure, const Body& body) {
    TestDriver& self = *current;
    const std::scoped_lock lock(self.mutex_);
    if (self.is_lost_) return fault;
    require(contexts > 0, "the thread has a context");
    if (self.controls.calls_left-- != 0) return body(self);
    self.is_lost_ = self.controls.faults;
    return self.is_lost_ ? fault : failure;
  }

  static int allocate(std::uint64_t& address, std::size_t size, bool is_pinned) {
    return attempt(out_of_memory, [&](TestDriver& self) {
      if (!is_pinned && self.controls.held_bytes + size > self.controls.memory) return out_of_memory;
      Block block{std::vector<cuda::kernels::Complex>(tfhepp2::detail::divide_up(size, 16)), size, is_pinned};
      std::memset(static_cast<void*>(block.bytes.data()), 0xff, size);
      address = reinterpret_cast<std::uintptr_t>(block.bytes.data());
      self.blocks_.emplace(address, std::move(block));
      self.controls.held_bytes += is_pinned ? 0 : size;
      return success;
    });
  }

  static int free(std::uint64_t address, bool is_pinned) {
    const std::scoped_lock lock(current->mutex_);
    const auto block = current->blocks_.extract(address);
    require(block && block.mapped().is_pinned == is_pinned, "only what was allocated is freed");
    current->controls.held_bytes -= is_pinned ? 0 : block.mapped().size;
    return success;
  }

  /// The bytes at an address of the device.
  std::byte* find(std::uint64_t address, std::size_t size) {
    auto block = blocks_.upper_bound(address);
    require(block != blocks_.begin(), "a copy starts in memory of the device");
    --block;
    require(!block->second.is_pinned && address + size <= block->first + block->second.size,
            "a copy lies in memory of the device");
    return reinterpret_cast<std::byte*>(block->second.bytes.data()) + (address - block->first);
  }

  static void queue_copy(Opaque stream, void* to, const void* from, std::size_t size) {
    static_cast<Queue*>(stream)->emplace_back([=] { std::memcpy(to, from, size); });
  }

  static int wait(Opaque stream) {
    const Queue queue = std::exchange(*static_cast<Queue*>(stream), {});
    if (const std::scoped_lock lock(current->mutex_); current->is_lost_) return fault;
    for (const auto& command : queue) command();
    return success;
  }

  static int launch(Opaque function, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned threads, unsigned /*y*/,
                    unsigned /*z*/, unsigned shared_bytes, Opaque stream, void** arguments, void** /*extra*/) {
    return attempt(failed_launch, [&](TestDriver& self) {
      const auto& kernel = *static_cast<const EmulatedKernel*>(function);
      require(blocks > 0 && threads == kernel.needs.threads && threads <= 1024, "a launch has the kernel's threads");
      require(shared_bytes == kernel.needs.shared_bytes && shared_bytes <= self.card_.shared_bytes,
              "and its shared memory");
      static_cast<Queue*>(stream)->push_back(kernel.launch(arguments[0], blocks, self.controls.order));
      ++self.controls.launches;
      return success;
    });
  }

  static int attribute(int* value, int which, int /*device*/) {
    switch (static_cast<cuda::Attribute>(which)) {
      case cuda::Attribute::processors: *value = static_cast<int>(current->card_.processors); break;
      case cuda::Attribute::major: *value = 9; break;
      case cuda::Attribute::minor: *value = 0; break;
      case cuda::Attribute::floats_per_double: *value = 2; break;
      case cuda::Attribute::shared_bytes: *value = static_cast<int>(current->card_.shared_bytes); break;
    }
    return success;
  }

  template <class T>
  static int give(T* out, std::type_identity_t<T> value) {
    *out = value;
    return success;
  }

  static cuda::Driver driver() {
    return {.init = [](unsigned) -> int { return success; },
            .version = [](int* version) { return give(version, current->card_.version); },
            .error_text =
                [](int result, const char** text) {
                  constexpr std::array texts{"no error", "out of memory", "invalid device ordinal", "launch failed",
                                             "illegal address"};
                  return give(text, texts.at(static_cast<std::size_t>(result)));
                },
            .device = [](int* device, int ordinal) { return ordinal == 0 ? give(device, 0) : no_such_device; },
            .name = [](char* text, int size, int) -> int {
              std::string_view("The emulation").copy(text, static_cast<std::size_t>(size));
              return success;
            },
            .attribute = attribute,
            .retain_context = [](Opaque* context, int) { return give(context, current); },
            .push_context = [](Opaque) { return give(&contexts, contexts + 1); },
            .pop_context = [](Opaque*) { return give(&contexts, contexts - 1); },
            .wait_for_context = []() -> int {
              const std::scoped_lock lock(current->mutex_);
              return current->is_lost_ ? fault : success;
            },
            .load_module =
                [](Opaque* module, const void* image) {
                  return attempt(out_of_memory, [&](TestDriver& self) {
                    const auto kernel = self.kernels_.find(static_cast<const char*>(image));
                    require(kernel != self.kernels_.end(), "the test has emulated each kernel that is loaded");
                    ++self.controls.compilations;
                    return give(module, &kernel->second);
                  });
                },
            .function = [](Opaque* function, Opaque module, const char*) { return give(function, module); },
            .set_attribute = [](Opaque, int, int) -> int { return success; },
            .allocate = [](std::uint64_t* address, std::size_t size) { return allocate(*address, size, false); },
            .free = [](std::uint64_t address) { return free(address, false); },
            .allocate_pinned =
                [](void** pointer, std::size_t size) {
                  std::uint64_t address = 0;
                  const int result = allocate(address, size, true);
                  *pointer = reinterpret_cast<void*>(address);  // NOLINT(*-int-to-ptr)
                  return result;
                },
            .free_pinned = [](void* pointer) { return free(reinterpret_cast<std::uintptr_t>(pointer), true); },
            .create_stream =
                [](Opaque* stream, unsigned) {
                  return attempt(out_of_memory, [&](TestDriver& self) {
                    ++self.streams_;
                    return give(stream, &self.queues_.emplace_back());
                  });
                },
            .destroy_stream =
                [](Opaque stream) {
                  require(static_cast<Queue*>(stream)->empty(), "a stream is idle when it is destroyed");
                  const std::scoped_lock lock(current->mutex_);
                  return give(&current->streams_, current->streams_ - 1);
                },
            .wait = wait,
            .upload =
                [](std::uint64_t to, const void* from, std::size_t size, Opaque stream) {
                  return attempt(failed_launch, [&](TestDriver& self) {
                    queue_copy(stream, self.find(to, size), from, size);
                    self.controls.uploaded_bytes += size;
                    return success;
                  });
                },
            .download =
                [](void* to, std::uint64_t from, std::size_t size, Opaque stream) {
                  return attempt(failed_launch, [&](TestDriver& self) {
                    queue_copy(stream, to, self.find(from, size), size);
                    self.controls.downloaded_bytes += size;
                    return success;
                  });
                },
            .launch = launch};
  }

  /// A program's image is the type of its kernel.
  static cuda::Nvrtc nvrtc(int /*major*/) {
    return {.error_text = [](int) { return "no error"; },
            .create =
                [](Opaque* program, const char* text, const char*, int, const char* const*, const char* const*) {
                  constexpr std::string_view start = "using Kernel = ";
                  const std::string_view rest =
                      std::strstr(text, start.data()) + start.size();  // NOLINT(*-stringview-data-usage)
                  return give(program, new std::string(rest.substr(0, rest.find(';'))));
                },
            .destroy = [](Opaque* program) -> int {
              delete static_cast<std::string*>(*program);
              return success;
            },
            .compile = [](Opaque, int, const char* const*) -> int { return success; },
            .log_size = [](Opaque, std::size_t* size) { return give(size, 0); },
            .log = [](Opaque, char*) -> int { return success; },
            .image_size = [](Opaque program,
                             std::size_t* size) { return give(size, static_cast<std::string*>(program)->size()); },
            .image = [](Opaque program, char* bytes) -> int {
              std::ranges::copy(*static_cast<std::string*>(program), bytes);
              return success;
            }};
  }

  EmulatedKernels kernels_;
  Card card_;
  std::mutex mutex_;
  std::map<std::uint64_t, Block> blocks_;
  std::list<Queue> queues_;
  std::size_t streams_ = 0;
  bool is_lost_ = false;
  std::optional<cuda::CudaDevice> device_;
};

}  // namespace test
