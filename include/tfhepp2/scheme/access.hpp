#pragma once

#include <utility>

#include "tfhepp2/io/header.hpp"
#include "tfhepp2/random/random.hpp"

namespace tfhepp2::detail {

/// The library's way into its public types, which name it as their friend. It has one function for each private member
/// that other code needs, so this file lists all that the friendship grants. Each is a template only because the types
/// that its comment names are defined later.
struct Access {
  /// Calls a private constructor, of any of them.
  template <class T, class... Arguments>
  static T construct(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

  // Secrets: only what makes keys, encrypts or decrypts may call these.

  /// Of a `ClientKey`. Unlike its own `ring_key`, this also gives the zeros of a simulated key.
  template <class Key>
  static const auto& ring_key(const Key& client_key) {
    return client_key.secrets_.ring_key;
  }

  /// The `CircuitSecrets` of a `ClientKey`.
  template <class Key>
  static auto circuit_secrets(const Key& client_key) {
    return client_key.secrets_.circuit_secrets();
  }

  /// Encrypts a `Table`, on one block or on several.
  template <class AnyTable, class Key>
  static auto encrypt(const AnyTable& table, const Key& client_key, Random& random) {
    return table.encrypt_under(client_key, random);
  }

  /// Decrypts an `ArrayCiphertext`, a `StoredList`, or the `Ciphertext` of a `Linear` or a `LinearVector`.
  template <class RingSamples, class Key>
  static auto decrypt(const RingSamples& ciphertext, const Key& ring_key) {
    return ciphertext.decrypt_under(ring_key);
  }

  /// Decrypts an `Encrypted` from ladders, if that is faster than from digits.
  template <class AnyEncrypted, class Key>
  static auto decrypt_ladders(const AnyEncrypted& value, const KeyId& key_id, const Key& ring_key) {
    return value.decrypt_ladders(key_id, ring_key);
  }

  // These only read.

  /// The seeded samples of an `EncryptedAesKey`.
  template <class Key>
  static const auto& bits(const Key& aes_key) {
    return aes_key.bits_;
  }

  /// A `Table` or an `EncryptedTable` as a graph takes it.
  template <class AnyTable>
  static const auto& nodes(const AnyTable& table) {
    return *table.nodes_;
  }

  /// The `RoundedSlots` of a `CompactList` or a `PackedList`.
  template <class RingList>
  static const auto& slots(const RingList& list) {
    return *list.slots_;
  }

  /// What a simulated `Ciphertext` has in place of blocks.
  template <class AnyCiphertext>
  static const auto& phases(const AnyCiphertext& ciphertext) {
    return *ciphertext.phases_;
  }

  /// An `Encrypted` or an `Array` as plain data that is only good for decryption. It is not masked, and a block may
  /// exceed its type's bounds.
  template <class AnyEncrypted>
  static auto unreduced(const AnyEncrypted& value, const KeyId& key_id) {
    return value.unreduced(key_id);
  }

  /// The `SharedRuntime` of an `Evaluator`. Throws `EmptyError` if that was moved from.
  template <class AnyEvaluator>
  static const auto& runtime(const AnyEvaluator& evaluator) {
    return evaluator.runtime();
  }

  // These can also write, unless their argument is const.

  /// The `SeededFurtherKeys` of a `ServerKey`.
  template <class Key>
  static auto& further_keys(Key& server_key) {
    return server_key.further_;
  }

  /// The `Handle` of an `Encrypted` or a `Symbol`.
  template <class Secret>
  static auto& handle(Secret& value) {
    return value.handle_;
  }

  /// The data of an encrypted `Linear` or `LinearVector`, a `ModelDescription`, a `ModelInput`, a list, or a type of
  /// threshold/, and the `Upload` of a `Ciphertext`. That of a `KeyShare` is a secret.
  template <class Owner>
  static auto& contents(Owner& owner) {
    return owner.contents_;
  }
};

}  // namespace tfhepp2::detail
