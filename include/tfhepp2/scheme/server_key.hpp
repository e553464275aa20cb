#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"

namespace tfhepp2 {

/// What a server needs to compute, in its small, seeded form: for storage and the wire. `Evaluator` expands it.
template <class P>
class ServerKey {
 public:
  ServerKey(const KeyId& key_id, SeededBootstrapKey<P> bootstrap_key)
      : key_id_(key_id), bootstrap_key_(std::move(bootstrap_key)) {}

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] const SeededBootstrapKey<P>& bootstrap_key() const { return bootstrap_key_; }

 private:
  KeyId key_id_;
  SeededBootstrapKey<P> bootstrap_key_;
};

template <class P>
struct detail::Serializer<ServerKey<P>> : SetSerializer<ObjectType::server_key, false, P> {
  using Rotation = typename SeededBootstrapKey<P>::Rotation;
  using KeySwitch = typename SeededBootstrapKey<P>::KeySwitch;
  // These tags are in files: never change or reuse one.
  static constexpr std::uint32_t rotation_tag = 1;
  static constexpr std::uint32_t key_switch_tag = 2;

  static void write(Writer& writer, const ServerKey<P>& key) {
    writer.section(rotation_tag, [&](Writer& to) { Serializer<Rotation>::write(to, key.bootstrap_key().rotation); });
    writer.section(key_switch_tag,
                   [&](Writer& to) { Serializer<KeySwitch>::write(to, key.bootstrap_key().key_switch); });
  }

  static ServerKey<P> read(Reader& reader) {
    std::optional<Rotation> rotation;
    std::optional<KeySwitch> key_switch;
    const auto read_once = [&]<class Key>(std::optional<Key>& key) {
      if (key) throw CorruptFileError("the server key repeats a section");
      key = Serializer<Key>::read(reader);
      return true;
    };
    reader.sections([&](std::uint32_t tag) {
      return (tag == rotation_tag && read_once(rotation)) || (tag == key_switch_tag && read_once(key_switch));
    });
    if (!rotation || !key_switch) throw CorruptFileError("the server key lacks a section that it needs");
    return {reader.key_id(), {std::move(*rotation), std::move(*key_switch)}};
  }
};

}  // namespace tfhepp2
