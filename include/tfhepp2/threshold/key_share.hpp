#pragma once

// The parties' part of threshold decryption.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/threshold/pieces.hpp"
#include "tfhepp2/threshold/squashed_list.hpp"

namespace tfhepp2 {

/// One party's answer for one `SquashedList`. Whoever has enough of them can read the list.
template <class P>
class PartialDecryption {
 public:
  [[nodiscard]] const KeyId& key_id() const { return contents_->key_id; }
  [[nodiscard]] unsigned party() const { return contents_->party; }

 private:
  friend detail::Access;

  explicit PartialDecryption(detail::FloodedPart part) : contents_(std::move(part)) {}

  detail::Owned<detail::FloodedPart> contents_;
};

/// One party's secret. Move-only, and wiped when it dies. Threads may share it.
template <class P>
class KeyShare {
 public:
  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] const Committee& committee() const { return contents_->committee; }
  [[nodiscard]] unsigned party() const { return contents_->party; }

  /// The same list always gives the same answer. **Decrypt only what you have computed yourself, or trust**: a list
  /// with chosen masks reveals the share. Throws `KeyMismatchError` on a list of another deal.
  template <class T>
  [[nodiscard]] PartialDecryption<P> decrypt(const SquashedList<T, P>& list) const {
    using namespace detail;
    require_same_key(list.key_id(), key_id_);
    return Access::construct<PartialDecryption<P>>(FloodedPart{
        key_id_, committee(), party(), digest_of(list), contents_->flooded_products(Access::contents(list)->slots)});
  }

 private:
  friend detail::Access;

  KeyShare(const KeyId& key_id, detail::Pieces pieces) : key_id_(key_id), contents_(std::move(pieces)) {}

  KeyId key_id_;
  detail::Owned<detail::Pieces> contents_;
};

namespace detail {

/// Throws `KeyMismatchError` unless all parts are for this list. They are copied, since a view may make each anew.
template <class T, class P, class Parts>
std::vector<FloodedPart> checked_parts(const SquashedList<T, P>& list, const Parts& parts) {
  const Checksum digest = digest_of(list);
  return map_list(parts, [&](const PartialDecryption<P>& decryption) {
    const FloodedPart& part = *Access::contents(decryption);
    require_same_key(part.key_id, list.key_id());
    if (part.list != digest || part.committee != list.committee())
      throw KeyMismatchError("party " + std::to_string(part.party) + " has decrypted another list");
    return part;
  });
}

}  // namespace detail

/// The values of a list, from a range of the partial decryptions of at least `threshold` parties. It needs no secret.
///
/// Throws `SizeError` on too few, `RangeError` on two of one party, and `KeyMismatchError` on one of another deal or
/// list. Throws `DisagreementError` if two differ on a piece of the key that both hold, or if they add up to no value.
template <class T, class P, detail::List Parts = std::vector<PartialDecryption<P>>>
std::vector<T> combine(const SquashedList<T, P>& list, const Parts& parts) {
  using namespace detail;
  const std::vector<Uint128> phases =
      flooded_phases(list.committee(), Access::contents(list)->slots, checked_parts(list, parts));
  // The largest error of an honest phase: two numbers of flooding for each piece, and the slot's own noise.
  const Uint128 most =
      (Uint128{2 * pieces_of(list.committee()).size()} << flood_bits) + (Uint128{1} << squashed_noise_bits);
  const auto messages = map_list(phases, [&](Uint128 phase) {
    const std::uint64_t message = decode<table_bits<P>>(phase);
    const Uint128 error = phase - encode<Uint128, table_bits<P>>(message);
    const bool is_near = error <= most || Uint128{0} - error <= most;
    if (message >> table_bits<P> != 0 || !is_near)
      throw DisagreementError("the partial decryptions add up to no value: one of them, or the list, is wrong");
    return message;
  });
  return map_indices(list.size(), [&](std::size_t value) {
    return from_messages<T, 2>([&](std::size_t i) { return messages[value * packed_slots<T> + i]; });
  });
}

namespace detail {

template <class P>
struct Serializer<KeyShare<P>> : SetSerializer<ObjectType::key_share, P> {
  static void write(Writer& writer, const KeyShare<P>& share) {
    const Pieces& pieces = *Access::contents(share);
    write_committee(writer, pieces.committee);
    writer.number(static_cast<std::uint8_t>(pieces.party));
    for (const SecretSeed& seed : pieces.seeds) writer.words(std::span(seed.bytes()));
    if (pieces_held(pieces.committee, pieces.party)[0] == 0) writer.words(pieces.first.span());
  }

  static KeyShare<P> read(Reader& reader) {
    Pieces pieces{read_committee(reader)};
    pieces.party = read_party(reader, pieces.committee);
    const std::vector<std::size_t> places = pieces_held(pieces.committee, pieces.party);
    pieces.seeds.resize(places.size());
    for (SecretSeed& seed : pieces.seeds) reader.words(std::span(seed.bytes()));
    if (places[0] == 0) reader.words(pieces.first.span());
    return Access::construct<KeyShare<P>>(reader.key_id(), std::move(pieces));
  }
};

template <class P>
struct Serializer<PartialDecryption<P>> : SetSerializer<ObjectType::partial_decryption, P> {
  static void write(Writer& writer, const PartialDecryption<P>& decryption) {
    const FloodedPart& part = *Access::contents(decryption);
    write_committee(writer, part.committee);
    writer.number(static_cast<std::uint8_t>(part.party));
    writer.words(std::span(part.list));
    writer.words(std::span(part.products));
  }

  static PartialDecryption<P> read(Reader& reader) {
    const Committee committee = read_committee(reader);
    FloodedPart part{reader.key_id(), committee, read_party(reader, committee), {}, {}};
    reader.words(std::span(part.list));
    while (!reader.at_end()) part.products.push_back(reader.number<Uint128>());
    return Access::construct<PartialDecryption<P>>(std::move(part));
  }
};

}  // namespace detail

}  // namespace tfhepp2
