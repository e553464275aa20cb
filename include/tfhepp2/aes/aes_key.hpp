#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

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
  using Lwe = detail::ExtractedOf<typename P::CircuitSet>;
  using Torus = typename Lwe::Torus;

 public:
  EncryptedAesKey(const ClientKey<P>& client, const AesBlock& key, KeySchedule schedule, Random& random)
      : key_id_(client.key_id()) {
    const auto bytes = detail::aes::expand_key(key);
    const auto secrets = circuit_secrets(client);
    const auto entropy = detail::Entropy::draw(random);
    seed_ = entropy.mask;
    Tlwe<Lwe> sample;
    for (std::size_t i = 0; i < bit_count(schedule); ++i) {
      detail::encrypt_row(sample, detail::Arithmetic<Torus>::from_fraction(bytes.data()[i / 8] >> i % 8 & 1, 1),
                          secrets.ring.extracted(), entropy, i);
      bodies_.push_back(sample.body());
    }
  }

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }

  /// Each bit as a sample at the phase 0 or 1/2, the lowest bit of a byte first.
  friend std::vector<Tlwe<Lwe>> expanded_bits(const EncryptedAesKey& key) {
    if (key.bodies_.empty()) throw EmptyError("an AES key was used after it was moved from");
    std::vector<Tlwe<Lwe>> bits(key.bodies_.size());
    for (std::size_t i = 0; i < bits.size(); ++i) {
      detail::expand_mask<Masks::aes>(bits[i].mask(), key.seed_, i);
      bits[i].body() = key.bodies_[i];
    }
    return bits;
  }

 private:
  friend detail::Serializer<EncryptedAesKey>;

  static constexpr std::size_t bit_count(KeySchedule schedule) {
    return schedule == KeySchedule::client ? 8 * detail::aes::schedule_bytes : 128;
  }

  explicit EncryptedAesKey(const KeyId& key_id) : key_id_(key_id) {}

  KeyId key_id_;
  Seed seed_{};
  std::vector<Torus> bodies_;
};

/// Encrypts an AES-128 key for the server, with fresh entropy. The caller should wipe `key` afterwards.
template <class P>
EncryptedAesKey<P> encrypt_aes_key(const ClientKey<P>& client, const AesBlock& key,
                                   KeySchedule schedule = KeySchedule::client) {
  Random system;
  return {client, key, schedule, system};
}

template <class P>
struct detail::Serializer<EncryptedAesKey<P>>
    : SerializerBase<ObjectType::aes_key, false, P, typename P::CircuitSet::Ring> {
  using Key = EncryptedAesKey<P>;

  static void write(Writer& writer, const Key& key) {
    if (key.bodies_.empty()) throw EmptyError("an AES key was used after it was moved from");
    writer.number(static_cast<std::uint32_t>(key.bodies_.size()));
    writer.words(std::span(key.seed_));
    writer.words(std::span(key.bodies_));
  }

  static Key read(Reader& reader) {
    const auto count = reader.number<std::uint32_t>();
    if (count != Key::bit_count(KeySchedule::client) && count != Key::bit_count(KeySchedule::server)) {
      throw CorruptFileError("an AES key has 128 or 1408 bits, not " + std::to_string(count));
    }
    Key key(reader.key_id());
    key.bodies_.resize(count);
    reader.words(std::span(key.seed_));
    reader.words(std::span(key.bodies_));
    return key;
  }
};

}  // namespace tfhepp2
