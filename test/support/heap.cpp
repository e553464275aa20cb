#include "heap.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

// NOLINTBEGIN(*-no-malloc, *-avoid-non-const-global-variables)
namespace {

std::atomic<std::size_t> allocations{0};
std::atomic<std::size_t> releases{0};
std::atomic<std::size_t> largest{0};
std::atomic<std::ptrdiff_t> most_kept{0};
std::atomic<std::size_t> first_refused{0};
std::atomic<std::size_t> refusals{0};
std::atomic<const void*> watched{nullptr};
std::atomic<std::size_t> watched_size{0};
std::atomic<bool> watched_was_zero{false};

void* allocate(std::size_t size, std::size_t alignment) noexcept {
  const std::size_t number = allocations.fetch_add(1, std::memory_order_relaxed);
  if (number - first_refused.load(std::memory_order_relaxed) < refusals.load(std::memory_order_relaxed)) return nullptr;
  const auto kept = static_cast<std::ptrdiff_t>(number + 1 - releases.load(std::memory_order_relaxed));
  if (kept > most_kept.load(std::memory_order_relaxed)) most_kept.store(kept, std::memory_order_relaxed);
  if (size > largest.load(std::memory_order_relaxed)) largest.store(size, std::memory_order_relaxed);
  alignment = std::max(alignment, alignof(std::max_align_t));
#ifdef _WIN32
  return ::_aligned_malloc(std::max<std::size_t>(size, 1), alignment);
#else
  void* memory = nullptr;
  return ::posix_memalign(&memory, alignment, std::max<std::size_t>(size, 1)) == 0 ? memory : nullptr;
#endif
}

void* or_throw(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void release(void* memory) noexcept {
  if (memory == nullptr) return;
  releases.fetch_add(1, std::memory_order_relaxed);
  if (memory == watched.load(std::memory_order_relaxed)) {
    const auto* bytes = static_cast<const char*>(memory);
    watched_was_zero = std::all_of(bytes, bytes + watched_size, [](char byte) { return byte == 0; });
    watched = nullptr;
  }
#ifdef _WIN32
  ::_aligned_free(memory);
#else
  std::free(memory);
#endif
}

}  // namespace

void* operator new(std::size_t size) { return or_throw(allocate(size, 1)); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return allocate(size, 1); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return or_throw(allocate(size, static_cast<std::size_t>(alignment)));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept { release(memory); }
// NOLINTEND(*-no-malloc, *-avoid-non-const-global-variables)

namespace test {

HeapUse heap_use(const std::function<void()>& body) {
  allocations = 0;
  releases = 0;
  largest = 0;
  most_kept = 0;
  body();
  return {allocations, largest, static_cast<std::ptrdiff_t>(allocations - releases), most_kept};
}

bool with_failing_allocations(std::size_t granted, std::size_t refused, const std::function<void()>& body) {
  allocations = 0;
  first_refused = granted;
  refusals = refused;
  try {
    body();
  } catch (...) {
    refusals = 0;
    throw;
  }
  refusals = 0;
  return refused > 0 && allocations > granted;
}

bool released_as_zeros(const void* memory, std::size_t size, const std::function<void()>& body) {
  watched_was_zero = false;
  watched_size = size;
  watched = memory;
  body();
  watched = nullptr;
  return watched_was_zero;
}

}  // namespace test
