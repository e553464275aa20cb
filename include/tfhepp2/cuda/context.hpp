#pragma once

// One device as the driver sees it, and what is owned on it.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tfhepp2/base/exclusive.hpp"
#include "tfhepp2/cuda/compile.hpp"

namespace tfhepp2::detail::cuda {

/// A kernel that is ready to launch.
struct Function {
  Opaque handle = nullptr;
  kernels::Needs needs = {};
};

/// The device's primary context, which the program's other CUDA code has too. It is never released. Threads may share
/// it.
class Context {
 public:
  /// Makes a context the thread's own until the end of the scope, and then leaves the thread as it was. It is false
  /// if the device is lost.
  class Scope {
   public:
    explicit Scope(const Context& context) noexcept
        : driver_(context.is_usable() && context.driver.push_context(context.handle_) == 0 ? &context.driver
                                                                                           : nullptr) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      Opaque popped = nullptr;
      if (driver_ != nullptr) driver_->pop_context(&popped);
    }

    explicit operator bool() const { return driver_ != nullptr; }

   private:
    const Driver* driver_;
  };

  /// `compiler(major)` gives the NVRTC for a driver of that version. Throws `DeviceError`.
  Context(const Driver& own, Nvrtc (*compiler)(int major), int ordinal) : driver(own) {
    int version = 0;
    check(driver.init(0), "start");
    check(driver.version(&version), "tell its version");
    if (version < 12'000) throw DeviceError("CUDA needs a driver of version 12 or later");
    check(driver.device(&device_, ordinal), "find device " + std::to_string(ordinal));
    nvrtc_ = compiler(version / 1000);
    std::array<char, 256> text{};
    check(driver.name(text.data(), text.size() - 1, device_), "name the device");
    name = text.data();
    capability_ = static_cast<int>(10 * attribute(Attribute::major) + attribute(Attribute::minor));
    if (capability_ < 80) throw DeviceError(name + " is too old: the kernels need compute capability 8.0");
    processors = attribute(Attribute::processors);
    shared_bytes = attribute(Attribute::shared_bytes);
    floats_per_double = attribute(Attribute::floats_per_double);
    check(driver.retain_context(&handle_, device_), "open the device");
  }

  const Driver driver;
  std::string name;
  std::uint32_t processors;
  std::uint32_t shared_bytes;       ///< that a block may have
  std::uint32_t floats_per_double;  ///< the ratio of its rates

  /// Throws `DeviceError` unless the result is a success. After a fault in any kernel of the process, all calls fail,
  /// even one that only waits.
  void check(int result, const std::string& attempt) const {
    if (result == 0) return;
    const std::string message = "CUDA could not " + attempt + ": " + error_text(result);
    if (handle_ == nullptr) throw DeviceError(message);
    if (const Scope scope(*this); scope) {
      const int waited = driver.wait_for_context();
      if (waited == 0 || is_about_capture(waited)) throw DeviceError(message);
    }
    is_lost_ = true;
    throw DeviceError(message + ". " + name + " is lost, and its evaluators go on without it");
  }

  /// A forked child cannot use its parent's device.
  [[nodiscard]] bool is_usable() const { return !is_lost_ && generation_ == process_generation(); }

  /// Compiles each kernel once. Throws `DeviceError`.
  [[nodiscard]] Function function(const KernelName& kernel) const {
    const auto own = entry_of(kernel).lock();
    if (own->handle != nullptr) return *own;
    const Compiled compiled = compile(nvrtc_, kernel, capability_);
    const Scope scope(*this);
    Opaque module = nullptr;
    Opaque handle = nullptr;
    check(driver.load_module(&module, compiled.image.data()), "load a kernel");
    check(driver.function(&handle, module, kernel.entry), "find a kernel");
    check(driver.set_attribute(handle, function_shared_bytes, static_cast<int>(kernel.needs.shared_bytes)),
          "give a kernel its shared memory");
    return *own = {handle, kernel.needs};
  }

 private:
  [[nodiscard]] std::string error_text(int result) const {
    const char* text = nullptr;
    return driver.error_text(result, &text) == 0 ? text : "error " + std::to_string(result);
  }

  [[nodiscard]] std::uint32_t attribute(Attribute which) const {
    int value = 0;
    check(driver.attribute(&value, static_cast<int>(which), device_), "describe the device");
    return static_cast<std::uint32_t>(value);
  }

  [[nodiscard]] Exclusive<Function>& entry_of(const KernelName& kernel) const {
    return (*functions_.lock())[kernel.type];
  }

  Nvrtc nvrtc_{};
  int device_ = 0;
  int capability_ = 0;
  Opaque handle_ = nullptr;
  std::uint32_t generation_ = process_generation();
  mutable std::atomic<bool> is_lost_ = false;
  mutable Exclusive<std::map<std::string, Exclusive<Function>>> functions_;
};

/// Where memory lies. The device copies from and to pinned memory of the host by itself, while it computes.
enum class Place : std::uint8_t { device, pinned };

class Memory {
 public:
  /// Throws `DeviceError` if there is not so much.
  Memory(const Context& context, Place place, std::size_t bytes = 0) : context_(&context), place_(place) {
    reserve(bytes);
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { release(); }

  [[nodiscard]] std::uint64_t address() const { return address_; }
  template <class T>
  [[nodiscard]] T* at(std::size_t offset = 0) const {
    return reinterpret_cast<T*>(address_ + offset);  // NOLINT(*-int-to-ptr)
  }

  /// If it has to grow, it loses what it held, and at least doubles. Throws `DeviceError`, and is then empty.
  void reserve(std::size_t bytes) {
    if (bytes <= size_) return;
    bytes = std::max(bytes, 2 * size_);
    release();
    const Context::Scope scope(*context_);
    const std::string attempt = "allocate " + std::to_string(bytes) + " bytes";
    if (place_ == Place::device) {
      context_->check(context_->driver.allocate(&address_, bytes), attempt + " on the device");
    } else {
      void* pinned = nullptr;
      context_->check(context_->driver.allocate_pinned(&pinned, bytes), attempt + " of pinned memory");
      address_ = reinterpret_cast<std::uintptr_t>(pinned);
    }
    size_ = bytes;
  }

 private:
  void release() noexcept {
    if (std::exchange(size_, 0) == 0) return;
    if (const Context::Scope scope(*context_); scope)
      place_ == Place::device ? context_->driver.free(address_) : context_->driver.free_pinned(at<void>());
  }

  const Context* context_;
  Place place_;
  std::uint64_t address_ = 0;
  std::size_t size_ = 0;
};

/// A queue of work for the device, for one thread at a time. All of it throws `DeviceError`.
class Stream {
 public:
  explicit Stream(const Context& context) : context_(&context) {
    const Context::Scope scope(context);
    context.check(context.driver.create_stream(&handle_, independent_stream), "create a stream");
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (const Context::Scope scope(*context_); scope) context_->driver.destroy_stream(handle_);
  }

  /// Calls `queue()`, which uses the functions below, and waits for the device. It waits even if that throws, so that
  /// the device no longer uses any memory.
  template <class Queue>
  void run(const Queue& queue) {
    const Context::Scope scope(*context_);
    try {
      queue();
    } catch (...) {
      context_->driver.wait(handle_);
      throw;
    }
    context_->check(context_->driver.wait(handle_), "finish its work");
  }

  void upload(std::uint64_t to, const void* from, std::size_t bytes) {
    context_->check(context_->driver.upload(to, from, bytes, handle_), "copy to the device");
  }

  void download(void* to, std::uint64_t from, std::size_t bytes) {
    if (bytes > 0) context_->check(context_->driver.download(to, from, bytes, handle_), "copy from the device");
  }

  template <class Arguments>
  void launch(const Function& function, std::size_t blocks, Arguments arguments) {
    void* pointer = &arguments;
    context_->check(
        context_->driver.launch(function.handle, static_cast<unsigned>(blocks), 1, 1, function.needs.threads, 1, 1,
                                function.needs.shared_bytes, handle_, &pointer, nullptr),
        "launch a kernel");
  }

 private:
  const Context* context_;
  Opaque handle_ = nullptr;
};

}  // namespace tfhepp2::detail::cuda
