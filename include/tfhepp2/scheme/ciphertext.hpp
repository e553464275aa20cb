#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/core/seeded_tlwes.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/io/header.hpp"
#include "tfhepp2/scheme/access.hpp"
#include "tfhepp2/scheme/ladder_keys.hpp"
#include "tfhepp2/scheme/phases.hpp"
#include "tfhepp2/scheme/uploads.hpp"

namespace tfhepp2 {

/// An encrypted T as plain data, for files and the wire. `Evaluator::bind` makes it computable.
/// A default-constructed one is empty, and using it throws `EmptyError`.
template <class T, class P>
class Ciphertext {
 public:
  using Sample = Tlwe<RestingLwe<P>>;
  static constexpr std::size_t block_count = detail::ValueTraits<T, P>::blocks;

  Ciphertext() = default;

  /// Adopts samples from elsewhere. The caller vouches that each holds `encode<Torus, table_bits<P>>` of a value of T,
  /// or of an integer's digit in base 4, the least significant first, with no more noise than a bootstrap leaves.
  /// docs/reference/file-format.md has the blocks of the other types. Throws `SizeError` unless there are
  /// `block_count`.
  Ciphertext(const KeyId& key_id, std::vector<Sample> blocks) : key_id_(key_id), blocks_(std::move(blocks)) {
    detail::require_size("the blocks of a ciphertext", blocks_->size(), block_count);
    if (!detail::is_simulated(key_id)) return;
    // The secrets of a simulated key are zero, so the bodies say all.
    for (const Sample& block : std::exchange(*blocks_, {}))
      phases_->push_back(detail::nearest_phase(block.body(), detail::unit_of(detail::room_bits<T, P>)));
  }

  [[nodiscard]] bool empty() const noexcept {
    return blocks_.get() == nullptr || (blocks_.get()->empty() && phases_.get()->empty());
  }
  [[nodiscard]] const KeyId& key_id() const { return filled().key_id_; }
  /// Throws `SimulationError` on the simulator.
  [[nodiscard]] std::span<const Sample> blocks() const {
    detail::require_real(key_id(), "has no samples");
    return *blocks_;
  }

  /// Whether two ciphertexts have the same blocks, not whether they hold the same value.
  friend bool operator==(const Ciphertext& a, const Ciphertext& b) {
    if (a.empty() || b.empty()) return a.empty() == b.empty();
    return a.key_id_ == b.key_id_ && *a.blocks_ == *b.blocks_ && *a.phases_ == *b.phases_;
  }

 private:
  friend detail::Access;

  Ciphertext(std::vector<detail::Phase> phases, const KeyId& key_id) : key_id_(key_id), phases_(std::move(phases)) {}

  [[nodiscard]] const Ciphertext& filled() const {
    if (empty()) throw EmptyError("an empty Ciphertext was used");
    return *this;
  }

  KeyId key_id_{};
  detail::Owned<std::vector<Sample>> blocks_;
  detail::Owned<std::vector<detail::Phase>> phases_;  ///< in their place, on the simulator
  std::shared_ptr<const detail::Upload> contents_;    ///< its other forms, if it is fresh
};

/// A fresh encryption whose masks are a 32-byte seed, from `ClientKey::encrypt_seeded`. Its file also loads as a
/// `Ciphertext`.
template <class T, class P>
class SeededCiphertext {
 public:
  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] Ciphertext<T, P> expand() const { return {key_id_, blocks_.expand()}; }

 private:
  friend detail::Access;
  friend detail::Serializer<SeededCiphertext>;

  SeededCiphertext(const KeyId& key_id, detail::SeededTlwes<RestingLwe<P>> blocks)
      : key_id_(key_id), blocks_(std::move(blocks)) {}

  KeyId key_id_;
  detail::SeededTlwes<RestingLwe<P>> blocks_;
};

namespace detail {

/// For the objects that belong to a whole parameter set.
template <ObjectType Type, class P>
struct SetSerializer : SerializerBase<Type> {
  static Fingerprint fingerprint() { return set_fingerprint<P>(); }
};

inline void write_value_type(Writer& writer, const ValueType& type) {
  writer.number(static_cast<std::uint8_t>(type.kind));
  writer.number(static_cast<std::uint16_t>(type.bits));
  if (type.has_fraction()) writer.number(static_cast<std::uint8_t>(type.fraction_bits));
  if (type.has_tick()) writer.words(std::span(type.tick));
}

inline void require_value_type(Reader& reader, const ValueType& expected) {
  ValueType found{static_cast<ValueKind>(reader.number<std::uint8_t>()), reader.number<std::uint16_t>()};
  if (found.has_fraction()) found.fraction_bits = reader.number<std::uint8_t>();
  if (found.has_tick()) reader.words(std::span(found.tick));
  if (found != expected) throw WrongTypeError("expected an encrypted " + expected.name() + ", found " + found.name());
}

/// What a file says of the type T. A record has the number of its leaves, and then their types.
template <class T>
std::vector<ValueType> stored_types() {
  std::vector<ValueType> types = value_types<T>();
  if constexpr (Composite<T>) {
    constexpr std::size_t leaves = total_over_leaves<T>([](const ValueType& /*type*/) { return std::size_t{1}; });
    static_assert(leaves <= UINT16_MAX, "a record has at most 65,535 values in all");
    types.insert(types.begin(), {ValueKind::record, leaves});
  }
  return types;
}

template <class T>
void write_type(Writer& writer) {
  for (const ValueType& type : stored_types<T>()) write_value_type(writer, type);
}

template <class T>
void require_type(Reader& reader) {
  for (const ValueType& type : stored_types<T>()) require_value_type(reader, type);
}

template <class T, class P>
struct Serializer<SeededCiphertext<T, P>> : SetSerializer<ObjectType::seeded_ciphertext, P> {
  static void write(Writer& writer, const SeededCiphertext<T, P>& ciphertext) {
    write_type<T>(writer);
    ciphertext.blocks_.write(writer);
  }

  static SeededCiphertext<T, P> read(Reader& reader) {
    require_type<T>(reader);
    return {reader.key_id(), {ValueTraits<T, P>::blocks, reader}};
  }
};

template <class T, class P>
struct Serializer<Ciphertext<T, P>> : SetSerializer<ObjectType::ciphertext, P> {
  using Traits = ValueTraits<T, P>;
  using Sample = typename Ciphertext<T, P>::Sample;
  using Seeded = SeededCiphertext<T, P>;
  static constexpr std::uint64_t expanded_bytes =
      std::uint64_t{Traits::blocks} * Sample::word_count * sizeof(typename Sample::Torus);
  /// The largest message and the largest squared norm of any block. They are the type's, whatever the computation was.
  /// A flag may be the sum of two bootstraps; see `ValueType::norm`.
  static std::array<std::uint32_t, 2> bounds() {
    std::array<std::uint32_t, 2> most{};
    for (const ValueType& type : value_types<T>())
      most = {std::max(most[0], type.largest(0)), std::max(most[1], type.kind == ValueKind::boolean ? 2U : 1U)};
    return most;
  }

  static void write_head(Writer& writer) {
    write_type<T>(writer);
    for (const std::uint32_t bound : bounds()) writer.number(bound);
  }

  /// For a writer that only counts. The size of a result is the type's, so no ciphertext need be built.
  static void count(Writer& writer) {
    write_head(writer);
    writer.count(expanded_bytes);
  }

  static void write(Writer& writer, const Ciphertext<T, P>& ciphertext) {
    write_head(writer);
    if (is_simulated(ciphertext.key_id())) {
      for (const Phase phase : Access::phases(ciphertext))
        Serializer<Sample>::write(writer, Sample::trivial(to_torus<typename Sample::Torus>(phase)));
    } else {
      for (const Sample& block : ciphertext.blocks()) Serializer<Sample>::write(writer, block);
    }
    if (const auto& upload = Access::contents(ciphertext)) upload->write(writer);
  }

  static Ciphertext<T, P> read(Reader& reader) {
    require_type<T>(reader);
    for (const std::uint32_t bound : bounds()) {
      if (reader.number<std::uint32_t>() > bound)
        throw CorruptFileError("the ciphertext declares more range or noise than its type allows");
    }
    std::vector<Sample> blocks;
    blocks.reserve(Traits::blocks);
    for (std::size_t i = 0; i < Traits::blocks; ++i) blocks.push_back(Serializer<Sample>::read(reader));
    Ciphertext<T, P> ciphertext(reader.key_id(), std::move(blocks));
    if constexpr (HasLadders<P>) {
      if (reader.at_end()) return ciphertext;
      Access::contents(ciphertext) = std::make_shared<const Upload>(value_types<T>(), P::Ring::degree, reader);
      if (Access::contents(ciphertext)->layout().rows() != 1) throw CorruptFileError("a ciphertext holds one value");
    }
    return ciphertext;
  }
};

}  // namespace detail
}  // namespace tfhepp2
