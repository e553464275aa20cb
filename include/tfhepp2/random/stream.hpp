#pragma once

#include "tfhepp2/base/cryptopp.hpp"

#include <cryptopp/aes.h>
#include <cryptopp/modes.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/random/seed.hpp"

namespace tfhepp2::detail {

/// The AES-256-CTR key stream under `seed`, read as little-endian words. The counter block starts as `index` in 8
/// big-endian bytes and 8 zero bytes, so each row of a key has its own stream and rows can be made in any order.
class Stream {
 public:
  Stream(const Seed& seed, std::uint64_t index) {
    std::array<std::uint8_t, 16> counter{};
    for (std::size_t i = 0; i < 8; ++i) counter[7 - i] = static_cast<std::uint8_t>(index >> (8 * i));
    cipher_.SetKeyWithIV(seed.data(), seed.size(), counter.data(), counter.size());
  }
  // A copy of the cipher would point into the original's key schedule.
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Ask for many words at a time: each call has a fixed cost.
  template <class T, std::size_t Extent>
  void fill(std::span<T, Extent> words) {
    // Encrypting zeros in place gives the same bytes, but Crypto++ 8.6 then leaves them in a block that it frees.
    cipher_.GenerateBlock(reinterpret_cast<std::uint8_t*>(words.data()), words.size_bytes());
    swap_if_big_endian(words);
  }

 private:
  CryptoPP::CTR_Mode<CryptoPP::AES>::Encryption cipher_;
};

}  // namespace tfhepp2::detail
