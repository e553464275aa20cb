#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/scheme/access.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"
#include "tfhepp2/scheme/optional_keys.hpp"

namespace tfhepp2 {

/// What a server needs to compute, in its small, seeded form: for storage and the wire. `Evaluator` expands it.
template <class P>
class ServerKey {
 public:
  /// A key that is put together from a bootstrap key alone does all but tables on integers and packed lists.
  ServerKey(const KeyId& key_id, SeededBootstrapKey<P> bootstrap_key)
      : ServerKey(key_id, std::move(bootstrap_key), {}) {}

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  /// Throws `SimulationError` on a simulated key, and `MissingKeyError` on one of `Keys::requests`.
  [[nodiscard]] const SeededBootstrapKey<P>& bootstrap_key() const {
    detail::require_real(key_id_, "has no bootstrap key");
    if (!bootstrap_key_) throw MissingKeyError("a server key of Keys::requests has no bootstrap key");
    return *bootstrap_key_;
  }
  [[nodiscard]] Keys keys() const { return bootstrap_key_ ? further_.keys() : other_keys_; }

 private:
  friend detail::Access;
  friend detail::Serializer<ServerKey>;

  ServerKey(const KeyId& key_id, SeededBootstrapKey<P> bootstrap_key, detail::SeededFurtherKeys<P> further)
      : key_id_(key_id), bootstrap_key_(std::move(bootstrap_key)), further_(std::move(further)) {}

  /// A simulated key, or one that has no bootstrap key.
  ServerKey(const KeyId& key_id, Keys keys) : key_id_(key_id), other_keys_(keys) {}

  KeyId key_id_;
  std::optional<SeededBootstrapKey<P>> bootstrap_key_;
  Keys other_keys_ = Keys::none;  ///< what it has or stands for, without a bootstrap key
  detail::SeededFurtherKeys<P> further_;
};

template <class P>
struct detail::Serializer<ServerKey<P>> : SetSerializer<ObjectType::server_key, P> {
  using Rotation = typename SeededBootstrapKey<P>::Rotation;
  using KeySwitch = typename SeededBootstrapKey<P>::KeySwitch;

  // These tags are in files: never change or reuse one.
  enum Tag : std::uint8_t {
    rotation_tag = 1,
    key_switch_tag,
    trace_tag,
    circuit_tag,
    loop_tag,
    zeros_tag,
    circuit_zeros_tag,
    ladders_tag,
    quiet_tag
  };

  static void write(Writer& writer, const ServerKey<P>& key);

  static ServerKey<P> read(Reader& reader);

 private:
  static void require_first(bool repeated) {
    if (repeated) throw CorruptFileError("the server key repeats a section");
  }

  template <class Key>
  static bool read_once(Reader& reader, std::optional<Key>& key) {
    require_first(key.has_value());
    key.emplace(read_part<Key>(reader));
    return true;
  }

  /// Returns whether the set has such a key.
  template <class Key>
  TFHEPP2_RARE static bool read_once(Reader& reader, std::shared_ptr<const Key>& key) {
    require_first(key != nullptr);
    if constexpr (requires { key->back; }) {  // `CircuitKeys::Seeded`, whose section has five parts
      key = shared(Key{read_part<decltype(Key::rotation)>(reader), read_part<decltype(Key::embedding)>(reader),
                       read_part<decltype(Key::mask_rows)>(reader), read_part<decltype(Key::into)>(reader),
                       read_part<decltype(Key::back)>(reader)});
    } else if constexpr (requires { key->trace; }) {  // `LadderKeys::Seeded`
      key = shared(Key{read_part<decltype(Key::trace)>(reader), read_part<decltype(Key::mask_rows)>(reader),
                       read_part<decltype(Key::zero)>(reader)});
    } else if constexpr (!std::is_same_v<Key, NoKey>) {
      key = shared(read_part<Key>(reader));
    }
    return key != nullptr;
  }
};

template <class P>
void detail::Serializer<ServerKey<P>>::write(Writer& writer, const ServerKey<P>& key) {
  if (is_simulated(key.key_id())) return writer.number(static_cast<std::uint8_t>(key.keys()));
  const auto section = [&](Tag tag, const auto&... parts) {
    writer.section(tag, [&](Writer& to) { (write_part(to, parts), ...); });
  };
  if (key.keys() != Keys::requests) {
    section(rotation_tag, key.bootstrap_key().rotation);
    section(key_switch_tag, key.bootstrap_key().key_switch);
  }
  [[maybe_unused]] const auto& [trace, circuit, loop, zeros, circuit_zeros, ladders, quiet] = key.further_;
  if constexpr (HasTrace<P>) {
    if (trace) section(trace_tag, *trace);
  }
  if constexpr (HasCircuitSet<P>) {
    if (circuit)
      section(circuit_tag, circuit->rotation, circuit->embedding, circuit->mask_rows, circuit->into, circuit->back);
    if (loop) section(loop_tag, *loop);
    if (circuit_zeros) section(circuit_zeros_tag, *circuit_zeros);
  }
  if (zeros) section(zeros_tag, *zeros);
  if constexpr (HasLadders<P>) {
    if (ladders) section(ladders_tag, ladders->trace, ladders->mask_rows, ladders->zero);
  }
  if constexpr (HasQuiet<P>) {
    if (quiet) section(quiet_tag, *quiet);
  }
}

template <class P>
TFHEPP2_RARE ServerKey<P> detail::Serializer<ServerKey<P>>::read(Reader& reader) {
  if (is_simulated(reader.key_id())) {
    const auto bits = reader.number<std::uint8_t>();
    const auto keys = static_cast<Keys>(bits);
    if (bits > 15) throw CorruptFileError("a simulated server key has keys of an unknown kind");
    if ((contains(keys, Keys::large_tables) && !HasCircuitSet<P>) || (contains(keys, Keys::quiet) && !HasQuiet<P>))
      throw CorruptFileError("a simulated server key has keys that its set lacks");
    return {reader.key_id(), keys};
  }
  std::optional<Rotation> rotation;
  std::optional<KeySwitch> key_switch;
  SeededFurtherKeys<P> further;
  reader.sections([&](std::uint32_t tag) {
    switch (tag) {
      case rotation_tag: return read_once(reader, rotation);
      case key_switch_tag: return read_once(reader, key_switch);
      case trace_tag: return read_once(reader, further.trace);
      case circuit_tag: return read_once(reader, further.circuit);
      case loop_tag: return read_once(reader, further.loop);
      case zeros_tag: return read_once(reader, further.zeros);
      case circuit_zeros_tag: return read_once(reader, further.circuit_zeros);
      case ladders_tag: return read_once(reader, further.ladders);
      case quiet_tag: return read_once(reader, further.quiet);
      default: return false;  // of a later release
    }
  });
  if (!rotation && !key_switch && further.ladders && further.zeros && !further.trace && further.keys() == Keys::none) {
    ServerKey<P> key(reader.key_id(), Keys::requests);
    key.further_ = std::move(further);
    return key;
  }
  if (!rotation || !key_switch || (further.quiet && !further.ladders))
    throw CorruptFileError("the server key lacks a section that it needs");
  return {reader.key_id(), {std::move(*rotation), std::move(*key_switch)}, std::move(further)};
}

}  // namespace tfhepp2
