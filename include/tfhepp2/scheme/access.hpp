#pragma once

#include <utility>

#include "tfhepp2/io/header.hpp"
#include "tfhepp2/random/random.hpp"

namespace tfhepp2::detail {

/// The library's way into its public types, which name it as their friend.
struct Access {
  template <class T, class... Arguments>
  static T construct(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

  template <class Key>
  static auto& further_keys(Key& server_key) {
    return server_key.further_;
  }

  /// Unlike `ClientKey::ring_key`, this also gives the zeros of a simulated key.
  template <class Key>
  static const auto& ring_key(const Key& client_key) {
    return client_key.ring_key_;
  }

  template <class Key>
  static auto circuit_secrets(const Key& client_key) {
    return client_key.circuit_secrets();
  }

  template <class Key>
  static const auto& bits(const Key& aes_key) {
    return aes_key.bits_;
  }

  template <class AnyTable, class Key>
  static auto encrypt(const AnyTable& table, const Key& client_key, Random& random) {
    return table.encrypt_under(client_key, random);
  }

  template <class AnyArray, class Key>
  static auto decrypt(const AnyArray& array, const Key& ring_key) {
    return array.decrypt_under(ring_key);
  }

  /// What writes the nodes of a table.
  template <class AnyTable>
  static const auto& nodes(const AnyTable& table) {
    return *table.nodes_;
  }

  template <class AnyTree>
  static const auto& plan(const AnyTree& tree) {
    return *tree.plan_;
  }

  template <class RingList>
  static const auto& slots(const RingList& list) {
    return *list.slots_;
  }

  /// Those of a simulated `Ciphertext`.
  template <class AnyCiphertext>
  static const auto& phases(const AnyCiphertext& ciphertext) {
    return *ciphertext.phases_;
  }

  /// That of an `Encrypted` or a `Symbol`.
  template <class Secret>
  static auto& handle(Secret& value) {
    return value.handle_;
  }

  /// That of an encrypted `Linear` or `LinearVector`, or of a model.
  template <class Owner>
  static auto& contents(Owner& owner) {
    return owner.contents_;
  }

  template <class AnyEncrypted>
  static auto unreduced(const AnyEncrypted& value, const KeyId& key_id) {
    return value.unreduced(key_id);
  }

  template <class AnyEvaluator>
  static const auto& runtime(const AnyEvaluator& evaluator) {
    return evaluator.runtime();
  }
};

}  // namespace tfhepp2::detail
