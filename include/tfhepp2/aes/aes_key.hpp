#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "tfhepp2/aes/cipher.hpp"
#include "tfhepp2/scheme/client_key.hpp"

namespace tfhepp2 {

/// Who expands an AES key into its round keys.
enum class KeySchedule : std::uint8_t {
  client,  ///< 1,408 encrypted bits, 11 KB
  server   ///< 128 encrypted bits, 1 KB; the server spends about one block's time on it
};

/// The bits of an AES-128 key or of its round keys, seeded and encrypted: what a server needs to make an `Aes`.
template <class P>
class EncryptedAesKey {
  static_assert(detail::HasCircuitSet<P>, "AES needs a set with a CircuitSet, such as params::Integers");
  /// Each bit is a sample at the phase 0 or 1/2, the lowest bit of a byte first.
  using Bits = detail::SeededTlwes<detail::ExtractedOf<typename P::CircuitSet>>;

 public:
  [[nodiscard]] const KeyId& key_id() const { return key_id_; }

 private:
  friend detail::Access;
  friend detail::Serializer<EncryptedAesKey>;

  EncryptedAesKey(const KeyId& key_id, Bits bits) : key_id_(key_id), bits_(std::move(bits)) {}

  KeyId key_id_;
  Bits bits_;
};

namespace detail::aes {

constexpr std::size_t key_bits(KeySchedule schedule) {
  return schedule == KeySchedule::client ? 8 * schedule_bytes : 128;
}

}  // namespace detail::aes

/// Encrypts an AES-128 key for the server. The caller should wipe `key` afterwards.
template <class P>
EncryptedAesKey<P> encrypt_aes_key(const ClientKey<P>& client, const AesBlock& key, KeySchedule schedule,
                                   Random& random) {
  using namespace detail;
  using Lwe = ExtractedOf<typename P::CircuitSet>;
  const auto bytes = aes::expand_key(key);
  const auto point = [&](std::size_t i) {
    return Arithmetic<typename Lwe::Torus>::from_fraction(bytes.data()[i / 8] >> i % 8 & 1, 1);
  };
  return Access::construct<EncryptedAesKey<P>>(
      client.key_id(),
      SeededTlwes<Lwe>(aes::key_bits(schedule), point, Access::circuit_secrets(client).ring.extracted(), random));
}

/// Encrypts an AES-128 key with fresh entropy from the system. The caller should wipe `key` afterwards.
template <class P>
EncryptedAesKey<P> encrypt_aes_key(const ClientKey<P>& client, const AesBlock& key,
                                   KeySchedule schedule = KeySchedule::client) {
  Random system;
  return encrypt_aes_key(client, key, schedule, system);
}

template <class P>
struct detail::Serializer<EncryptedAesKey<P>> : SerializerBase<ObjectType::aes_key, P, typename P::CircuitSet::Ring> {
  using Key = EncryptedAesKey<P>;

  static void write(Writer& writer, const Key& key) {
    writer.number(static_cast<std::uint32_t>(key.bits_.size()));
    key.bits_.write(writer);
  }

  static Key read(Reader& reader) {
    const auto count = reader.number<std::uint32_t>();
    if (count != aes::key_bits(KeySchedule::client) && count != aes::key_bits(KeySchedule::server)) {
      throw CorruptFileError("an AES key has 128 or 1408 bits, not " + std::to_string(count));
    }
    return {reader.key_id(), {count, reader}};
  }
};

}  // namespace tfhepp2
