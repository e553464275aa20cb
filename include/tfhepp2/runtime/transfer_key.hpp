#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/keyswitch/ring_key_switch.hpp"
#include "tfhepp2/runtime/evaluator.hpp"
#include "tfhepp2/scheme/client_key.hpp"

namespace tfhepp2 {

/// Whether a `TransferKey` may lead into a set of fewer bits of security. Whoever breaks that set then has the old
/// secret too, so all that was ever under the old key is left with the lower level.
enum class Downgrade : std::uint8_t { refuse, allow };

/// Lets a server move values from one client key to another, of the same set or of one with the same ring shape and
/// encoding. It is the old ring secret, encrypted under the new one. So whoever makes it must hold both client keys,
/// and **whoever holds it and the new client key can read all that was ever under the old one**.
template <class From, class To = From>
class TransferKey {
  static_assert(detail::rests_in_ring<From> && detail::rests_in_ring<To>);
  static_assert(table_bits<From> == table_bits<To>, "a TransferKey needs two sets whose tables have the same bits");
  /// Files depend on it. `fits` checks that it is quiet enough for the two sets.
  using SwitchGadget = Gadget<10, 3>;
  using Key = RingKeySwitchKey<typename From::Ring, typename To::Ring, SwitchGadget>;
  using Sample = Tlwe<RestingLwe<From>>;

 public:
  /// Throws `SimulationError` on a simulated key. Security counts in whole bits, and an unknown level as none.
  template <Downgrade D = Downgrade::refuse>
  static TransferKey generate(const ClientKey<From>& from, const ClientKey<To>& to, Random& random) {
    static_assert(D == Downgrade::allow || static_cast<int>(security_bits<To>) >= static_cast<int>(security_bits<From>),
                  "this TransferKey would put the old secret under a set of fewer bits of security, and so weaken all "
                  "that the old key has encrypted. To accept that, call generate<Downgrade::allow>");
    Workspace workspace;
    return {from.key_id(), to.key_id(), Key::Seeded::generate(from.ring_key(), to.ring_key(), random, workspace)};
  }
  template <Downgrade D = Downgrade::refuse>
  static TransferKey generate(const ClientKey<From>& from, const ClientKey<To>& to) {
    Random system;
    return generate<D>(from, to, system);
  }

  /// The identifier of the new key.
  [[nodiscard]] const KeyId& key_id() const { return to_; }
  /// The identifier of the old key, by which a server with several transfer keys finds the one for a ciphertext.
  [[nodiscard]] const KeyId& source_id() const { return from_; }

  /// Binds a ciphertext of the old key to an evaluator of the new one, for a bootstrap to each block. The old server
  /// key is not needed. Throws `KeyMismatchError` if either is of another key.
  template <class T>
  [[nodiscard]] auto bind(const Evaluator<To>& server, const Ciphertext<T, From>& ciphertext) const {
    return bind_all<T>(server, std::span(&ciphertext, 1)).front();
  }
  template <class T>
  [[nodiscard]] auto bind(const Evaluator<To>& server, const std::vector<Ciphertext<T, From>>& ciphertexts) const {
    return bind_all<T>(server, ciphertexts);
  }
  template <class T>
  [[nodiscard]] auto bind(const Evaluator<To>& server, const CompactList<T, From>& list) const {
    detail::require_same_key(list.key_id(), from_);
    return bind_all<T>(server, detail::map_indices(list.size(), [&](std::size_t i) { return list.expand(i); }));
  }
  template <class T>
  [[nodiscard]] auto bind(const Evaluator<To>& server, const StoredList<T, From>& list) const {
    static_assert(fits(noise::stored_list<From>),
                  "a stored list of the old set is too noisy for the new one: bind it there first");
    detail::require_same_key(list.key_id(), from_);
    detail::require_same_key(server.key_id(), to_);
    const auto bind_value = [&](const detail::StoredValue<T, From>& value) {
      return (value.part->is_ready ? bind_slots<T, 1>(server, 1, value) : bind_slots<T, 2>(server, 1, value)).front();
    };
    return detail::as_one_program([&] { return detail::map_list(detail::Access::contents(list), bind_value); });
  }

 private:
  friend detail::Serializer<TransferKey>;

  TransferKey(const KeyId& from, const KeyId& to, typename Key::Seeded key)
      : from_(from), to_(to), key_(std::move(key)) {}

  /// Whether a table of the new set can read a sample of this variance, once it is switched.
  static constexpr bool fits(double variance) {
    return variance + noise::ring_key_switch<typename From::Ring, typename To::Ring, SwitchGadget> <=
           noise_model::linear(noise::bootstrap<To>, set_shape<To>.encoding.max_norm);
  }

  template <class T>
  [[nodiscard]] auto bind_all(const Evaluator<To>& server, std::span<const Ciphertext<T, From>> ciphertexts) const {
    // A flag may have the variance of two bootstraps.
    static_assert(fits(2 * noise::bootstrap<From>), "a ciphertext of the old set is too noisy for the new one");
    constexpr std::size_t each = detail::ValueTraits<T, To>::blocks;
    for (const auto& ciphertext : ciphertexts) detail::shared_key(ciphertext.key_id(), from_);
    return bind_slots<T, 1>(server, ciphertexts.size(),
                            [&](std::size_t i) { return ciphertexts[i / each].blocks()[i % each]; });
  }

  template <class T, std::size_t Shared>
  [[nodiscard]] auto bind_slots(const Evaluator<To>& server, std::size_t count,
                                detail::FunctionRef<Sample(std::size_t)> slot) const {
    detail::require_same_key(server.key_id(), to_);
    using namespace detail;
    const auto run = [key = expanded(server.simd())](const Backend& backend, const Work& work, Workspace& own) {
      Tlwe<RestingLwe<To>> switched;
      for (std::size_t i = 0; i < work.size(); ++i) {
        key_switch(switched, *key, read_sample<Sample>(backend, &work.source(i, 0)), own);
        store_words(*work.output(i), switched);
      }
    };
    const Attributes switches =
        kernel_attributes({.kind = Kind::kernel}, {kernel_table({run}, pack_price(0) / 6)}, true);
    return values_from_slots<T, To, Shared>(Access::runtime(server), count, slot, switches);
  }

  /// For the path of the last call, which copies of this key share.
  [[nodiscard]] std::shared_ptr<const Key> expanded(Simd simd) const {
    const auto last = (*expanded_)->lock();
    if (!*last || (*last)->simd() != simd) {
      Workspace workspace;
      *last = std::make_shared<const Key>(key_, workspace, simd);
    }
    return *last;
  }

  using Expanded = detail::Exclusive<std::shared_ptr<const Key>>;

  KeyId from_;
  KeyId to_;
  typename Key::Seeded key_;
  detail::Owned<std::shared_ptr<Expanded>> expanded_{std::make_shared<Expanded>()};
};

template <class From, class To>
struct detail::Serializer<TransferKey<From, To>> : SetSerializer<ObjectType::transfer_key, To> {
  static void write(Writer& writer, const TransferKey<From, To>& key) {
    writer.words(std::span(set_identity<From>()));
    writer.words(std::span(key.from_));
    write_part(writer, key.key_);
  }

  static TransferKey<From, To> read(Reader& reader) {
    Fingerprint set{};
    KeyId from{};
    reader.words(std::span(set));
    if (set != set_identity<From>()) throw WrongParametersError("the transfer key leads from another parameter set");
    reader.words(std::span(from));
    return {from, reader.key_id(), read_part<typename TransferKey<From, To>::Key::Seeded>(reader)};
  }
};

}  // namespace tfhepp2
