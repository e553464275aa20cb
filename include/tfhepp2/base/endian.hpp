#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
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

template <class T>
void put_little_endian(std::uint8_t* to, T value) {
  for (std::size_t i = 0; i < sizeof(T); ++i) to[i] = static_cast<std::uint8_t>(value >> (8 * i));
}

template <class T>
T get_little_endian(const std::uint8_t* from) {
  T value = 0;
  for (std::size_t i = 0; i < sizeof(T); ++i) value |= static_cast<T>(static_cast<T>(from[i]) << (8 * i));
  return value;
}

}  // namespace tfhepp2::detail
