#pragma once

// The 64-byte header of every file; docs/reference/file-format.md is the reference.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/io/fingerprinter.hpp"
#include "tfhepp2/io/key_id.hpp"

namespace tfhepp2 {

/// The version of the file format that this library writes.
inline constexpr std::uint32_t format_version = 1;

namespace detail {

/// These numbers are in files: never change or reuse one.
enum class ObjectType : std::uint32_t {  // NOLINT(performance-enum-size): the width of its field
  client_key = 1,
  server_key = 2,
  ciphertext = 3,
  encrypted_table = 4,
  aes_key = 5,
  seeded_ciphertext = 6,
  list = 7,
  public_key = 8,
  compact_list = 9,
  packed_list = 10,
  array = 11,
  tuple = 12,
  linear = 13,
  model_description = 14,
  model_input = 15,
  tlwe = 16,
  trlwe = 17,
  trlev = 18,
  trgsw = 19,
  tlwe_key = 20,
  trlwe_key = 21,
  key_switch_key = 22,
  rotation_key = 23,
  private_key_switch_key = 24,
  ring_key_switch_key = 25,
  automorphism_key = 26,
  trace_key = 27,
  relinearization_key = 28,
  scheme_switch_key = 29,
  base_aware_key = 30,
  bootstrap_key = 31,
  stored_list = 32,
  transfer_key = 33,
  key_share = 34,
  squashing_key = 35,
  squashed_list = 36,
  partial_decryption = 37,
  automorphism_keys = 38,
  trlev_key = 39,
};

/// The types that `save_secret` alone writes, and that no save replaces unasked.
constexpr bool is_secret(ObjectType type) {
  return type == ObjectType::client_key || type == ObjectType::tlwe_key || type == ObjectType::trlwe_key ||
         type == ObjectType::key_share;
}

[[gnu::cold]] inline std::string type_name(ObjectType type) {
  switch (type) {
    case ObjectType::client_key: return "a client key";
    case ObjectType::server_key: return "a server key";
    case ObjectType::ciphertext: return "a ciphertext";
    case ObjectType::encrypted_table: return "an encrypted table";
    case ObjectType::aes_key: return "an encrypted AES key";
    case ObjectType::seeded_ciphertext: return "a seeded ciphertext";
    case ObjectType::list: return "a list";
    case ObjectType::public_key: return "a public key";
    case ObjectType::compact_list: return "a compact list";
    case ObjectType::packed_list: return "a packed list";
    case ObjectType::array: return "an array";
    case ObjectType::tuple: return "a pair or a tuple";
    case ObjectType::linear: return "a Linear or a LinearVector";
    case ObjectType::model_description: return "a model description";
    case ObjectType::model_input: return "a model input";
    case ObjectType::tlwe: return "a TLWE sample";
    case ObjectType::trlwe: return "a TRLWE sample";
    case ObjectType::trlev: return "a TRLev sample";
    case ObjectType::trgsw: return "a TRGSW sample";
    case ObjectType::tlwe_key: return "a TLWE secret";
    case ObjectType::trlwe_key: return "a TRLWE secret";
    case ObjectType::key_switch_key: return "a key-switching key";
    case ObjectType::rotation_key: return "a rotation key";
    case ObjectType::bootstrap_key: return "a bootstrap key";
    case ObjectType::private_key_switch_key: return "a private key-switching key";
    case ObjectType::ring_key_switch_key: return "a ring key-switching key";
    case ObjectType::automorphism_key: return "an automorphism key";
    case ObjectType::trace_key: return "a trace key";
    case ObjectType::relinearization_key: return "a relinearisation key";
    case ObjectType::scheme_switch_key: return "a scheme-switching key";
    case ObjectType::base_aware_key: return "a base-aware packing key";
    case ObjectType::stored_list: return "a stored list";
    case ObjectType::transfer_key: return "a transfer key";
    case ObjectType::key_share: return "a key share";
    case ObjectType::squashing_key: return "a squashing key";
    case ObjectType::squashed_list: return "a squashed list";
    case ObjectType::partial_decryption: return "a partial decryption";
    case ObjectType::automorphism_keys: return "a set of automorphism keys";
    case ObjectType::trlev_key: return "a key of TRLev samples";
  }
  return "an object of the unknown type " + std::to_string(static_cast<std::uint32_t>(type));
}

struct Header {
  using Bytes = std::array<std::uint8_t, 64>;
  static constexpr std::array<std::uint8_t, 8> magic{'t', 'f', 'h', 'e', 'p', 'p', '2', 0};
  static constexpr std::size_t checked_size = 56;

  ObjectType type{};  // NOLINT(*-enum-default-initialization): zero names no type
  Fingerprint fingerprint{};
  KeyId key_id{};
  std::uint64_t payload_size = 0;

  static Checksum checksum_of(std::span<const std::uint8_t> bytes) {
    return sha256([&](Sink sink) { sink(bytes.first(checked_size)); });
  }

  [[nodiscard, gnu::cold]] Bytes encode() const {
    Bytes bytes{};
    std::copy(magic.begin(), magic.end(), bytes.begin());
    put_little_endian(&bytes[8], format_version);
    put_little_endian(&bytes[12], static_cast<std::uint32_t>(type));
    std::copy(fingerprint.begin(), fingerprint.end(), &bytes[16]);
    std::copy(key_id.begin(), key_id.end(), &bytes[32]);
    put_little_endian(&bytes[48], payload_size);
    std::copy_n(checksum_of(bytes).begin(), 8, &bytes[checked_size]);
    return bytes;
  }

  /// `bytes` is what the input had of a header, which may be too little.
  [[gnu::cold]] static Header decode(std::span<const std::uint8_t> bytes) {
    const auto start = bytes.first(std::min(magic.size(), bytes.size()));
    if (!std::equal(start.begin(), start.end(), magic.begin())) {
      throw CorruptFileError("not a tfhepp2 file");
    }
    if (bytes.size() < sizeof(Bytes)) throw TruncatedFileError("the data ends inside the header");
    // Only the magic and the version keep their places in every version, so the version is judged first.
    if (const auto version = get_little_endian<std::uint32_t>(&bytes[8]); version != format_version) {
      throw VersionError("the file has format version " + std::to_string(version) +
                         ", and this library reads version " + std::to_string(format_version));
    }
    if (!std::equal(bytes.begin() + checked_size, bytes.end(), checksum_of(bytes).begin())) {
      throw CorruptFileError("the header is damaged: its checksum is wrong");
    }
    Header header;
    header.type = static_cast<ObjectType>(get_little_endian<std::uint32_t>(&bytes[12]));
    std::copy_n(&bytes[16], header.fingerprint.size(), header.fingerprint.begin());
    std::copy_n(&bytes[32], header.key_id.size(), header.key_id.begin());
    header.payload_size = get_little_endian<std::uint64_t>(&bytes[48]);
    return header;
  }
};

}  // namespace detail
}  // namespace tfhepp2
