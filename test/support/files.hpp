#pragma once

// Files with chosen faults, built from docs/reference/file-format.md and not from the library's writer.

#include <cryptopp/sha.h>

#include <cstdint>
#include <string>

namespace test {

inline constexpr std::size_t header_size = 64;
inline constexpr std::size_t checksum_size = 32;

inline std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (std::size_t i = 0; i < size; ++i) bytes.push_back(static_cast<char>(value >> (8 * i)));
  return bytes;
}

inline std::string sha256(const std::string& bytes) {
  std::string digest(32, 0);
  CryptoPP::SHA256().CalculateDigest(reinterpret_cast<std::uint8_t*>(digest.data()),
                                     reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  return digest;
}

/// Makes both checksums right again.
inline std::string resealed(std::string file) {
  file.replace(56, 8, sha256(file.substr(0, 56)).substr(0, 8));
  file.resize(file.size() - checksum_size);
  return file + sha256(file);
}

inline std::string with_number(std::string file, std::size_t offset, std::uint64_t value, std::size_t size) {
  return resealed(file.replace(offset, size, little_endian(value, size)));
}

inline std::string payload_of(const std::string& file) {
  return file.substr(header_size, file.size() - header_size - checksum_size);
}

inline std::string with_payload(const std::string& file, const std::string& payload) {
  return with_number(file.substr(0, header_size) + payload + std::string(checksum_size, 0), 48, payload.size(), 8);
}

/// The sections of a payload that have at most this tag.
inline std::string sections_up_to(const std::string& payload, unsigned tag) {
  std::string kept;
  for (std::size_t at = 0, size = 0; at < payload.size(); at += 12 + size) {
    size = 0;
    for (std::size_t i = 12; i-- > 4;) size = size << 8U | static_cast<unsigned char>(payload.at(at + i));
    if (static_cast<unsigned char>(payload[at]) <= tag) kept += payload.substr(at, 12 + size);
  }
  return kept;
}

}  // namespace test
