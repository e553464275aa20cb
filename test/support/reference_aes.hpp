#pragma once

// Crypto++'s AES, and the example of FIPS 197, appendix C.1.

#include <cryptopp/aes.h>
#include <cryptopp/modes.h>

#include <cstdint>
#include <vector>

#include "support/sampling.hpp"
#include "tfhepp2/aes/cipher.hpp"

namespace test {

using Bytes = std::vector<std::uint8_t>;

inline constexpr tfhepp2::AesBlock fips_key{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
inline constexpr tfhepp2::AesBlock fips_plain{0x00, 0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77,
                                              0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xff};
inline constexpr tfhepp2::AesBlock fips_cipher{0x69, 0xc4, 0xe0, 0xd8, 0x6a, 0x7b, 0x04, 0x30,
                                               0xd8, 0xcd, 0xb7, 0x80, 0x70, 0xb4, 0xc5, 0x5a};

inline Bytes bytes_in(const tfhepp2::AesBlock& block) { return {block.begin(), block.end()}; }

template <class Range>
Range random_bytes(Inputs& inputs, Range bytes) {
  for (std::uint8_t& byte : bytes) byte = inputs.word<std::uint8_t>();
  return bytes;
}

inline Bytes aes_blocks(const tfhepp2::AesBlock& key, Bytes bytes) {
  CryptoPP::ECB_Mode<CryptoPP::AES>::Encryption(key.data(), key.size()).ProcessString(bytes.data(), bytes.size());
  return bytes;
}

inline Bytes aes_counter_mode(const tfhepp2::AesBlock& key, const tfhepp2::AesBlock& counter, Bytes bytes) {
  CryptoPP::CTR_Mode<CryptoPP::AES>::Encryption(key.data(), key.size(), counter.data())
      .ProcessString(bytes.data(), bytes.size());
  return bytes;
}

}  // namespace test
