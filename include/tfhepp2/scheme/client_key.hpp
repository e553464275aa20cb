#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/random/random.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"
#include "tfhepp2/scheme/encrypted.hpp"
#include "tfhepp2/scheme/server_key.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2 {
namespace detail {

template <class P>
concept AllowsLowSecurity = requires { requires P::allow_low_security; };
template <class P>
concept AllowsHighFailure = requires { requires P::allow_high_failure; };

}  // namespace detail

/// The client's secret: one master seed, from which each key derives under its own label. Move-only, and wiped when it
/// dies. Threads may share it.
///
/// Operations draw fresh entropy from the system unless they are given a generator, and throw `EntropyError` if they
/// get none.
template <class P>
class ClientKey {
  static constexpr SetShape set = set_shape<P>;
  static_assert(
      security_bits<P> > 0 || detail::AllowsLowSecurity<P>,
      "the security of this parameter set is unknown: a noise deviation is below 3.19 units of its word, a "
      "key lies outside the range of the security model, or its masks are not cryptographic. A set for experiments "
      "can say allow_low_security");
  static_assert(security_bits<P> == 0 || security_bits<P> >= 128 || detail::AllowsLowSecurity<P>,
                "this parameter set has under 128 bits of security; describe<P>() shows which key is weak. A set for "
                "experiments can say allow_low_security");
  static_assert(
      log2_failure<P> <= -64 || detail::AllowsHighFailure<P>,
      "a bootstrap of this parameter set fails more often than 2^-64; describe<P>() shows its noise budget. A "
      "set for experiments can say allow_high_failure");

  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;

 public:
  static ClientKey generate(Random& random) { return ClientKey(detail::Entropy::draw_seed(random)); }
  static ClientKey generate() {
    Random system;
    return generate(system);
  }

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] const TlweKey<Lwe>& lwe_key() const { return lwe_key_; }
  [[nodiscard]] const TrlweKey<Ring>& ring_key() const { return ring_key_; }

  /// The key that the blocks of a `Ciphertext` are under.
  [[nodiscard]] const TlweKey<RestingLwe<P>>& resting_key() const {
    if constexpr (set.order == Order::key_switch_first) {
      return ring_key_.extracted();
    } else {
      return lwe_key_;
    }
  }

  /// A new server key. All server keys of one client key work on the same ciphertexts.
  [[nodiscard]] ServerKey<P> server_key(Random& random, std::size_t threads = default_threads()) const {
    Workspace workspace(threads);
    return {key_id_, SeededBootstrapKey<P>::generate(lwe_key_, ring_key_, random, workspace)};
  }
  [[nodiscard]] ServerKey<P> server_key() const {
    Random system;
    return server_key(system);
  }

  template <class T>
  [[nodiscard]] Ciphertext<T, P> encrypt(const T& value, Random& random) const {
    static_assert(detail::ValueTraits<T, P>::blocks == 1);
    const auto message = encode<typename RestingLwe<P>::Torus, table_bits<P>>(static_cast<unsigned>(value));
    return {key_id_, {tfhepp2::encrypt(message, resting_key(), random)}};
  }

  template <class In, class Out>
  [[nodiscard]] EncryptedTable<In, Out, P> encrypt(const Table<In, Out, P>& table, Random& random) const {
    return {key_id_, tfhepp2::encrypt(table.test_vector(), ring_key_, random)};
  }

  template <class T>
  [[nodiscard]] auto encrypt(const T& value_or_table) const {
    Random system;
    return encrypt(value_or_table, system);
  }

  /// Throws `KeyMismatchError` on a ciphertext of another key, and `EmptyError` on an empty one.
  template <class T>
  [[nodiscard]] T decrypt(const Ciphertext<T, P>& ciphertext) const {
    return decrypt_block<T>(ciphertext.key_id(), ciphertext.blocks()[0]);
  }
  template <class T>
  [[nodiscard]] T decrypt(const Encrypted<T, P>& value) const {
    return decrypt_block<T>(value.key_id(), detail::Access::block(value).sample);
  }

 private:
  friend detail::Serializer<ClientKey>;

  // These labels decide the keys that a saved seed opens to: never change one.
  explicit ClientKey(detail::SecretSeed master)
      : master_(std::move(master)),
        lwe_key_(master_.derive("lwe key")),
        ring_key_(TlweKey<Extracted<Ring>>(master_.derive("ring key"))) {
    std::copy_n(master_.derive("key id").bytes().begin(), key_id_.size(), key_id_.begin());
  }

  template <class T>
  [[nodiscard]] T decrypt_block(const KeyId& key_id, const Tlwe<RestingLwe<P>>& block) const {
    detail::require_same_key(key_id, key_id_);
    return detail::ValueTraits<T, P>::from_message(decode<table_bits<P>>(phase(block, resting_key())));
  }

  detail::SecretSeed master_;
  TlweKey<Lwe> lwe_key_;
  TrlweKey<Ring> ring_key_;
  KeyId key_id_{};
};

template <class P>
struct detail::Serializer<ClientKey<P>> : SetSerializer<ObjectType::client_key, true, P> {
  static void write(Writer& writer, const ClientKey<P>& key) { writer.words(std::span(key.master_.bytes())); }

  static ClientKey<P> read(Reader& reader) {
    SecretSeed master;
    reader.words(std::span(master.bytes()));
    ClientKey<P> key(std::move(master));
    if (key.key_id() != reader.key_id()) throw CorruptFileError("the client key does not match its identifier");
    return key;
  }
};

}  // namespace tfhepp2
