#pragma once

// Watches the heap. heap.cpp replaces the global allocation functions in every test program.

#include <cstddef>
#include <functional>

namespace test {

struct HeapUse {
  std::size_t allocations = 0;
  std::size_t largest = 0;
  /// Allocations less releases.
  std::ptrdiff_t kept = 0;
  /// The most that this was at any time.
  std::ptrdiff_t most_kept = 0;
};

/// What all threads allocate while `body` runs.
HeapUse heap_use(const std::function<void()>& body);

/// While `body` runs, the first `granted` allocations of all threads succeed, the next `refused` fail, and the rest
/// succeed. Returns whether any failed.
bool with_failing_allocations(std::size_t granted, std::size_t refused, const std::function<void()>& body);

/// Whether `body` releases the block that starts at `memory`, with its first `size` bytes zero.
bool released_as_zeros(const void* memory, std::size_t size, const std::function<void()>& body);

}  // namespace test
