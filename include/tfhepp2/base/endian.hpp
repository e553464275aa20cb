#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

namespace tfhepp2::detail {

/// Converts words between this machine's byte order and the little-endian order of files and random streams.
template <class T, std::size_t Extent>
void swap_if_big_endian(std::span<T, Extent> words) {
  if constexpr (std::endian::native == std::endian::big) {
    for (T& word : words) {
      const auto bytes = std::as_writable_bytes(std::span<T, 1>(&word, 1));
      std::reverse(bytes.begin(), bytes.end());
    }
  }
}

}  // namespace tfhepp2::detail
