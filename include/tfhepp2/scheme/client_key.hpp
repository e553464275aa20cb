#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/random/random.hpp"
#include "tfhepp2/scheme/array_ciphertext.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"
#include "tfhepp2/scheme/key_generation.hpp"
#include "tfhepp2/scheme/linear.hpp"
#include "tfhepp2/scheme/public_key.hpp"
#include "tfhepp2/scheme/stored_list.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2 {

template <class T, class P>
class Encrypted;

/// The client's secret: one master seed, from which each key derives under its own label, or adopted keys. Move-only,
/// and wiped when it dies. Threads may share it.
///
/// Operations draw fresh entropy from the system unless they are given a generator, and throw `EntropyError` if they
/// get none.
template <class P>
class ClientKey {
  static_assert(
      security_bits<P> > 0 || detail::AllowsLowSecurity<P>,
      "the security of this parameter set is unknown: a noise deviation is below 3.19 units of its word, a "
      "key lies outside the range of the security model, or its masks are not cryptographic. A set for experiments "
      "can say allow_low_security");
  static_assert(security_bits<P> == 0 || security_bits<P> >= 128 || detail::AllowsLowSecurity<P>,
                "this parameter set has under 128 bits of security; describe<P>() shows which key is weak. A set for "
                "experiments can say allow_low_security");
  static_assert(
      detail::allows_failure<P>(log2_failure<P>),
      "a bootstrap of this parameter set fails more often than 2^-64; describe<P>() shows its noise budget. A "
      "set for experiments can say allow_high_failure");

  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using Secrets = detail::ClientSecrets<P>;

 public:
  static ClientKey generate(Random& random) {
    return ClientKey({detail::Entropy::draw_seed(random), /*simulated=*/false});
  }
  static ClientKey generate() {
    Random system;
    while (true) {
      ClientKey key = generate(system);
      if (!detail::HasLadders<P> || key.secrets_.suits_ladders()) return key;
    }
  }

  /// Adopts secrets from elsewhere; see `TlweKey::from_coefficients`. The identifier, and any further secrets that the
  /// set has, derive from a hash of them, so equal secrets give the same key.
  static ClientKey from_secrets(TlweKey<Lwe> lwe_key, TrlweKey<Ring> ring_key) {
    detail::SecretSeed master(detail::digest_of(lwe_key, ring_key));
    return ClientKey({std::move(master), std::move(lwe_key), std::move(ring_key)});
  }

  /// A key with which the same program runs in the clear, with the results and the rotation counts of the real run. It
  /// has no secrets, its server key holds nothing, and its values take a few bytes. **It hides nothing**, so `save`
  /// refuses all that belongs to it with `SimulationError`, but for `{.simulated = true}`. So does whatever asks it for
  /// secrets or samples.
  static ClientKey simulated() {
    Random system;
    return ClientKey({detail::Entropy::draw_seed(system), /*simulated=*/true});
  }

  [[nodiscard]] const KeyId& key_id() const { return secrets_.key_id; }
  [[nodiscard]] const TlweKey<Lwe>& lwe_key() const { return real().lwe_key; }
  [[nodiscard]] const TrlweKey<Ring>& ring_key() const { return real().ring_key; }

  /// The key that the blocks of a `Ciphertext` are under.
  [[nodiscard]] const TlweKey<RestingLwe<P>>& resting_key() const { return real().resting_key(); }

  /// A new server key, with these `keys`. All server keys of one client key work on the same ciphertexts.
  /// Throws `RangeError` if the set has no such keys.
  [[nodiscard]] ServerKey<P> server_key(Keys keys, Random& random, std::size_t threads = default_threads()) const {
    return detail::make_server_key(secrets_, keys, random, threads);
  }
  [[nodiscard]] ServerKey<P> server_key(Keys keys) const {
    Random system;
    return server_key(keys, system);
  }
  [[nodiscard]] ServerKey<P> server_key(Random& random, std::size_t threads = default_threads()) const {
    return detail::make_server_key(secrets_, random, threads);
  }
  [[nodiscard]] ServerKey<P> server_key() const {
    Random system;
    return server_key(system);
  }

  /// A new public key, with which anyone can encrypt for this client.
  [[nodiscard]] PublicKey<P> public_key(Random& random) const {
    return detail::Access::construct<PublicKey<P>>(key_id(), secrets_.ring_key, detail::Entropy::draw(random));
  }

  [[nodiscard]] PublicKey<P> public_key() const {
    Random system;
    return public_key(system);
  }

  /// Encrypts a value into a `Ciphertext`, or a `Table` into an `EncryptedTable`. A range of those gives a vector, and
  /// a pair or a tuple gives one of its kind.
  template <class T>
  [[nodiscard]] auto encrypt(const T& value, Random& random, const EncryptOptions& options = {}) const {
    if constexpr (detail::ListOrTuple<T>) {
      detail::refuse_string<T>();
      return detail::map_each(value, [&](const auto& part) { return this->encrypt(part, random, options); });
    } else if constexpr (detail::AnyLinear<T>) {
      return detail::Access::construct<Ciphertext<T, P>>(key_id(), value, secrets_.ring_key, random);
    } else if constexpr (detail::is_table<T>) {
      return detail::Access::encrypt(value, *this, random);
    } else {
      Ciphertext<T, P> ciphertext = digits_of(value, random);
      if constexpr (detail::HasLadders<P>) {
        if (!options.digits_alone) detail::Access::contents(ciphertext) = upload_of(std::span(&value, 1), random);
      }
      return ciphertext;
    }
  }

  template <class T>
  [[nodiscard]] auto encrypt(const T& value, const EncryptOptions& options = {}) const {
    Random system;
    return encrypt(value, system, options);
  }

  /// Encrypts a value into a `SeededCiphertext`, which is small on the wire. Ranges, pairs and tuples are as for
  /// `encrypt`.
  template <class T>
  [[nodiscard]] auto encrypt_seeded(const T& value, Random& random) const {
    if constexpr (detail::ListOrTuple<T>) {
      detail::refuse_string<T>();
      return detail::map_each(value, [&](const auto& part) { return this->encrypt_seeded(part, random); });
    } else {
      const auto point = [&](std::size_t i) { return detail::block_point<P>(value, i); };
      return detail::Access::construct<SeededCiphertext<T, P>>(
          key_id(),
          detail::SeededTlwes<RestingLwe<P>>(detail::ValueTraits<T, P>::blocks, point, secrets_.resting_key(), random));
    }
  }

  template <class T>
  [[nodiscard]] auto encrypt_seeded(const T& value) const {
    Random system;
    return encrypt_seeded(value, system);
  }

  /// Encrypts a range of values, or just one, into a list for a request. On a set such as `params::Standard` that takes
  /// 20 bytes a bit, and a server can answer with no bootstrap. On any other, and for digits alone, it is the list of a
  /// `PublicKey`.
  template <class Values>
  [[nodiscard]] auto encrypt_compact(const Values& values, Random& random, const EncryptOptions& options = {}) const {
    using namespace detail;
    if constexpr (!HasLadders<P>) {
      return public_key(random).encrypt_compact(values, random);
    } else if constexpr (!List<Values>) {
      return encrypt_compact(std::span(&values, 1), random, options);
    } else {
      if (options.digits_alone) return public_key(random).encrypt_compact(values, random, options);
      refuse_string<Values>();
      using T = std::ranges::range_value_t<Values>;
      static_assert(ValueTraits<T, P>::blocks > 0);
      return Access::construct<CompactList<T, P>>(key_id(), upload_of(values, random));
    }
  }
  template <class Values>
  [[nodiscard]] auto encrypt_compact(const Values& values, const EncryptOptions& options = {}) const {
    Random system;
    return encrypt_compact(values, system, options);
  }

  /// Encrypts a range of integers or bools into an `ArrayCiphertext`. Throws `SizeError` on more than 2^24.
  template <std::ranges::sized_range Values>
  [[nodiscard]] auto encrypt_array(const Values& values, Random& random) const {
    using Result = ArrayCiphertext<std::ranges::range_value_t<Values>, P>;
    return detail::Access::construct<Result>(key_id(), values, secrets_.circuit_secrets().ring, random);
  }

  template <std::ranges::sized_range Values>
  [[nodiscard]] auto encrypt_array(const Values& values) const {
    Random system;
    return encrypt_array(values, system);
  }

  /// The result is an exact function of the inputs. Throws `ApproximateError` on a value that is not,
  /// `KeyMismatchError` on a ciphertext of another key, and `EmptyError` on an empty one.
  template <class T>
  [[nodiscard]] T decrypt(const Ciphertext<T, P>& ciphertext) const {
    detail::shared_key(ciphertext.key_id(), key_id());
    const bool has_phases = secrets_.is_simulated() && ciphertext.key_id() == key_id();
    return detail::from_messages<T>([&](std::size_t i) -> std::uint64_t {
      if (!has_phases) return decode<detail::room_bits<T, P>>(phase(ciphertext.blocks()[i], secrets_.resting_key()));
      return static_cast<std::uint64_t>(detail::Access::phases(ciphertext)[i] /
                                        detail::unit_of(detail::room_bits<T, P>));
    });
  }
  template <detail::AnyLinear T>
  [[nodiscard]] T decrypt(const Ciphertext<T, P>& ciphertext) const {
    detail::require_same_key(ciphertext.key_id(), key_id());
    if (ciphertext.is_approximate()) {
      throw ApproximateError(
          "this value is approximate: its error depends on the secret key, which others can compute if they see "
          "enough such results. decrypt_approximate reads it, for a result that is never shown to anyone");
    }
    return decrypt_approximate(ciphertext);
  }
  /// If the value is pending, all that is pending runs. On fresh inputs that may take no bootstrap, and then leaves
  /// the digits pending.
  template <class T>
  [[nodiscard]] T decrypt(const Encrypted<T, P>& value) const {
    if constexpr (detail::HasLadders<P> && !detail::AnyLinear<T>) {
      if (auto result = detail::Access::decrypt_ladders(value, key_id(), secrets_.ring_key)) return std::move(*result);
    }
    return decrypt(detail::Access::unreduced(value, key_id()));
  }
  template <class T>
  [[nodiscard]] T decrypt(const SeededCiphertext<T, P>& ciphertext) const {
    return decrypt(ciphertext.expand());
  }

  /// Decrypts each value of a list, or each part of a pair or a tuple, such as `divmod` and `evaluate` give.
  template <detail::ListOrTuple Values>
  [[nodiscard]] auto decrypt(const Values& values) const {
    return detail::map_each(values, [&](const auto& value) { return this->decrypt(value); });
  }
  template <class T>
  [[nodiscard]] std::vector<T> decrypt(const CompactList<T, P>& list) const {
    detail::require_same_key(list.key_id(), key_id());
    return detail::map_indices(list.size(), [&](std::size_t i) { return decrypt(list.expand(i)); });
  }
  template <class T>
  [[nodiscard]] std::vector<T> decrypt(const PackedList<T, P>& list) const {
    detail::require_same_key(list.key_id(), key_id());
    if constexpr (detail::HasLadders<P>) {
      if (detail::Access::contents(list))
        return detail::read_reply<T>(detail::Access::slots(list), list.size(), secrets_.ring_key);
    }
    return detail::unpack_values<T, P>(detail::Access::slots(list), secrets_.ring_key);
  }
  template <class T>
  [[nodiscard]] std::vector<T> decrypt(const StoredList<T, P>& list) const {
    detail::require_same_key(list.key_id(), key_id());
    return detail::Access::decrypt(list, secrets_.ring_key);
  }
  template <class T>
  [[nodiscard]] std::vector<T> decrypt(const ArrayCiphertext<T, P>& array) const {
    detail::require_same_key(array.key_id(), key_id());
    return detail::Access::decrypt(array, secrets_.circuit_secrets().ring);
  }
  template <class T>
  [[nodiscard]] std::vector<T> decrypt(const Array<T, P>& array) const {
    detail::require_same_key(array.key_id(), key_id());
    return decrypt(detail::Access::unreduced(array, key_id()));
  }

  /// As `decrypt`, and also reads a `Linear` or a `LinearVector` that is approximate.
  ///
  /// **Never show such a result, or anything that depends on it, to anyone.** Its error is a linear function of the
  /// secret key, with coefficients that the server knows. A few thousand such numbers give the key by least squares.
  template <class Secret>
  [[nodiscard]] auto decrypt_approximate(const Secret& value) const {
    if constexpr (detail::ListOrTuple<Secret>) {
      return detail::map_each(value, [&](const auto& part) { return this->decrypt_approximate(part); });
    } else {
      return decrypt(value);
    }
  }
  template <detail::AnyLinear T>
  [[nodiscard]] T decrypt_approximate(const Ciphertext<T, P>& ciphertext) const {
    detail::require_same_key(ciphertext.key_id(), key_id());
    return detail::Access::decrypt(ciphertext, secrets_.ring_key);
  }
  template <detail::AnyLinear T>
  [[nodiscard]] T decrypt_approximate(const Encrypted<T, P>& value) const {
    return decrypt_approximate(detail::Access::unreduced(value, key_id()));
  }

 private:
  friend detail::Access;
  friend detail::Serializer<ClientKey>;

  explicit ClientKey(Secrets secrets) : secrets_(std::move(secrets)) {}

  [[nodiscard]] const Secrets& real() const {
    detail::require_real(key_id(), "has no secrets");
    return secrets_;
  }

  template <class T>
  [[nodiscard]] Ciphertext<T, P> digits_of(const T& value, Random& random) const {
    using namespace detail;
    if (!secrets_.is_simulated()) return encrypt_seeded(value, random).expand();
    const auto phase = [&](std::size_t i) {
      return static_cast<Phase>(message_of(value, i)) * unit_of(room_bits<T, P>);
    };
    return Access::construct<Ciphertext<T, P>>(map_indices(ValueTraits<T, P>::blocks, phase), key_id());
  }

  template <class Values>
  [[nodiscard]] std::shared_ptr<const detail::Upload> upload_of(const Values& values, Random& random) const {
    using namespace detail;
    const Entropy entropy = Entropy::draw(random);
    RingCipher<Ring> cipher(secrets_.ring_key);
    const auto encrypt_zero = [&](std::span<std::uint64_t> words, std::size_t i) {
      if (!secrets_.is_simulated()) cipher.encrypt_row(words, entropy, i, [](auto /*plain*/) {});
    };
    return detail::upload_of(values, {Ring::degree, entropy.mask, false, encrypt_zero});
  }

  Secrets secrets_;
};

template <class P>
struct detail::Serializer<ClientKey<P>> : SetSerializer<ObjectType::client_key, P> {
  static void write(Writer& writer, const ClientKey<P>& key) {
    writer.words(std::span(key.secrets_.master.bytes()));
    if (!key.secrets_.is_adopted) return;
    write_part(writer, key.secrets_.lwe_key);
    write_part(writer, key.secrets_.ring_key);
  }

  static ClientKey<P> read(Reader& reader) {
    SecretSeed master;
    reader.words(std::span(master.bytes()));
    const auto adopted = [&] {
      auto lwe_key = read_part<TlweKey<typename P::Lwe>>(reader);
      return ClientKey<P>::from_secrets(std::move(lwe_key), read_part<TrlweKey<typename P::Ring>>(reader));
    };
    ClientKey<P> key = reader.at_end() ? ClientKey<P>({std::move(master), is_simulated(reader.key_id())}) : adopted();
    if (key.key_id() != reader.key_id()) throw CorruptFileError("the client key does not match its identifier");
    return key;
  }
};

}  // namespace tfhepp2
