#pragma once

// The definitions of digest.hpp, which is included first.

#include <cryptopp/config.h>

#if CRYPTOPP_VERSION < 830
#error "tfhepp2 needs Crypto++ 8.3 or later: earlier releases do not compile as C++20"
#endif

#include <cryptopp/misc.h>
#include <cryptopp/sha.h>
#include <cryptopp/shake.h>

namespace tfhepp2::detail {

TFHEPP2_COMPILED Checksum sha256(FunctionRef<void(Sink)> write) {
  CryptoPP::SHA256 hash;
  write([&](std::span<const std::uint8_t> bytes) { hash.Update(bytes.data(), bytes.size()); });
  Checksum digest{};
  hash.Final(digest.data());
  return digest;
}

TFHEPP2_COMPILED bool same_checksum(const Checksum& a, const Checksum& b) {
  return CryptoPP::VerifyBufsEqual(a.data(), b.data(), a.size());
}

TFHEPP2_COMPILED void shake256(std::span<std::uint8_t> out,
                               std::initializer_list<std::span<const std::uint8_t>> parts) {
  CryptoPP::SHAKE256 hash;
  for (const auto part : parts) hash.Update(part.data(), part.size());
  hash.TruncatedFinal(out.data(), out.size());
}

}  // namespace tfhepp2::detail
