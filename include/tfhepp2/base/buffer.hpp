#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/base/os.hpp"

namespace tfhepp2::detail {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// Zeroes memory in a way that the optimiser may not drop.
inline void wipe(void* memory, std::size_t bytes) noexcept {
  std::memset(memory, 0, bytes);
  __asm__ volatile("" : : "r"(memory) : "memory");
}

/// A fixed number of value-initialised elements on the heap, aligned to a cache line. A large buffer asks for huge
/// pages, since keys are streamed whole. A `Secret` buffer is move-only and wiped before it is freed.
/// Reaching into a buffer that was moved from throws `EmptyError`.
template <class T, bool Secret = false>
class Buffer {
 public:
  [[gnu::noinline]] explicit Buffer(std::size_t size) : Buffer(size, allocate(size)) {
    std::uninitialized_value_construct_n(data_, size);
    size_ = size;
  }
  [[gnu::noinline]] Buffer(const Buffer& other)
    requires(!Secret)
      : Buffer(other.size_, other.data_ != nullptr ? allocate(other.size_) : nullptr) {
    std::uninitialized_copy_n(other.data_, other.size_, data_);
    size_ = other.size_;
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(const Buffer& other)
    requires(!Secret)
  {
    if (this == &other) return *this;
    if (data_ != nullptr && other.data_ != nullptr && size_ == other.size_) {
      std::copy_n(other.data_, size_, data_);
    } else {
      Buffer(other).swap(*this);
    }
    return *this;
  }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_ == nullptr) return;
    std::destroy_n(data_, size_);
    if constexpr (Secret) wipe(data_, size_ * sizeof(T));
    ::operator delete(data_, alignment_);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] T* data() { return checked(); }
  [[nodiscard]] const T* data() const { return checked(); }
  [[nodiscard]] std::span<T> span() { return {checked(), size_}; }
  [[nodiscard]] std::span<const T> span() const { return {checked(), size_}; }

 private:
  // Delegating to this constructor lets the destructor free the memory if an element's constructor throws.
  Buffer(std::size_t size, T* memory) noexcept : data_(memory), alignment_(alignment_for(size)) {}

  static std::align_val_t alignment_for(std::size_t size) noexcept {
    return std::align_val_t{size * sizeof(T) >= 2 * huge_page ? huge_page : cache_line};
  }

  static T* allocate(std::size_t size) {
    if (size > PTRDIFF_MAX / sizeof(T)) throw std::bad_array_new_length();
    void* memory = ::operator new(size * sizeof(T), alignment_for(size));
    if (alignment_for(size) == std::align_val_t{huge_page}) os::prefer_huge_pages(memory, size * sizeof(T));
    return static_cast<T*>(memory);
  }

  [[nodiscard]] T* checked() const {
    if (data_ == nullptr) fail_moved();
    return data_;
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(alignment_, other.alignment_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::align_val_t alignment_{cache_line};
};

template <class T>
using SecretBuffer = Buffer<T, true>;

}  // namespace tfhepp2::detail
