#pragma once

// AES-128 in the clear, as far as the homomorphic methods need it (FIPS 197). Nothing here branches or indexes on a
// byte.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/bit_mask.hpp"
#include "tfhepp2/base/buffer.hpp"

namespace tfhepp2 {

/// A key, a block or a counter, in the order of its bytes on the wire.
using AesBlock = std::array<std::uint8_t, 16>;

namespace detail::aes {

inline constexpr std::size_t round_count = 10;
inline constexpr std::size_t schedule_bytes = 16 * (round_count + 1);

/// The product in GF(256).
constexpr std::uint8_t times(unsigned a, unsigned b) {
  unsigned product = 0;
  for (unsigned bit = 0; bit < 8; ++bit) {
    product ^= a & static_cast<unsigned>(bit_mask(b >> bit));
    a = a << 1U ^ (0x11bU & static_cast<unsigned>(bit_mask(a >> 7U)));
  }
  return static_cast<std::uint8_t>(product);
}

constexpr std::uint8_t substitute(unsigned byte) {
  std::uint8_t inverse = 1;  // byte^254
  for (unsigned bit = 1; bit < 8; ++bit) inverse = times(inverse, byte = times(byte, byte));
  return static_cast<std::uint8_t>(inverse ^ std::rotl(inverse, 1) ^ std::rotl(inverse, 2) ^ std::rotl(inverse, 3) ^
                                   std::rotl(inverse, 4) ^ 0x63);
}

constexpr std::uint8_t round_constant(std::size_t round) {
  std::uint8_t power = 1;
  for (; round > 1; --round) power = times(power, 2);
  return power;
}

/// The cipher or its inverse, which have one structure. Byte i of a state is row i % 4 of column i / 4.
struct Direction {
  bool inverse;

  [[nodiscard]] std::array<std::uint8_t, 256> box() const {
    std::array<std::uint8_t, 256> table{};
    for (unsigned x = 0; x < 256; ++x)
      table[inverse ? substitute(x) : x] = inverse ? static_cast<std::uint8_t>(x) : substitute(x);
    return table;
  }

  /// Where ShiftRows takes byte i from.
  [[nodiscard]] constexpr std::size_t source(std::size_t i) const { return (i + (inverse ? 12 : 4) * (i % 4)) % 16; }

  /// MixColumns multiplies the byte `distance` rows further down its column by this.
  [[nodiscard]] constexpr unsigned factor(std::size_t distance) const {
    return (inverse ? std::array{14U, 11U, 13U, 9U} : std::array{2U, 3U, 1U, 1U})[distance];
  }
};

/// The byte `distance` rows further down the column of byte i.
constexpr std::size_t below(std::size_t i, std::size_t distance) { return i / 4 * 4 + (i + distance) % 4; }

/// The eleven round keys, end to end.
inline SecretBuffer<std::uint8_t> expand_key(const AesBlock& key) {
  SecretBuffer<std::uint8_t> schedule(schedule_bytes);
  std::uint8_t* bytes = schedule.data();
  std::copy(key.begin(), key.end(), bytes);
  for (std::size_t i = 16; i < schedule_bytes; ++i) {
    const unsigned before = i % 16 < 4 ? substitute(bytes[below(i - 4, 1)]) : bytes[i - 4];
    bytes[i] = static_cast<std::uint8_t>(bytes[i - 16] ^ before ^ (i % 16 == 0 ? round_constant(i / 16) : 0));
  }
  return schedule;
}

/// A counter block plus a number. The carry runs through all 128 bits.
constexpr AesBlock advanced(AesBlock counter, std::uint64_t blocks) {
  unsigned carry = 0;
  for (std::size_t i = 16; i-- > 0; blocks >>= 8U, carry >>= 8U) {
    carry += counter[i] + static_cast<unsigned>(blocks & 255U);
    counter[i] = static_cast<std::uint8_t>(carry);
  }
  return counter;
}

}  // namespace detail::aes
}  // namespace tfhepp2
