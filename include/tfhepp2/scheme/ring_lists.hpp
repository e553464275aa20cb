#pragma once

// Lists of values in the coefficients of ring samples: a few bytes each, for the way to the server and the way back.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/core/rounded_slots.hpp"
#include "tfhepp2/params/list_noise.hpp"
#include "tfhepp2/scheme/access.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"
#include "tfhepp2/scheme/ladder_keys.hpp"
#include "tfhepp2/scheme/replies.hpp"

namespace tfhepp2 {

struct EncryptOptions {
  /// Leaves out the forms with which a server needs few rotations or none, on a set such as `params::Standard`.
  bool digits_alone = false;
};

namespace detail {

/// Values of the type T, each in `Slots` slots.
template <class T, class P, std::size_t Slots>
class RingList {
  static_assert(rests_in_ring<P> && ValueTraits<T, P>::blocks > 0);

 public:
  [[nodiscard]] const KeyId& key_id() const {
    slots_.require();
    return key_id_;
  }
  [[nodiscard]] std::size_t size() const { return slots_.get() == nullptr ? 0 : size_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

 protected:
  friend Access;

  RingList(const KeyId& key_id, RoundedSlots<typename P::Ring> slots)
      : key_id_(key_id), size_(slots.size() / Slots), slots_(std::move(slots)) {}
  /// For a list of another form.
  RingList(const KeyId& key_id, std::size_t size, RoundedSlots<typename P::Ring> slots)
      : key_id_(key_id), size_(size), slots_(std::move(slots)) {}

 private:
  KeyId key_id_;
  std::size_t size_;
  Owned<RoundedSlots<typename P::Ring>> slots_;
};

/// Two digits of an integer share a slot of a packed list, as they would share a block before its carry is taken out.
template <class T>
inline constexpr std::size_t packed_slots =
    total_over_leaves<T>([](const ValueType& type) { return divide_up(type.blocks(), 2); });

}  // namespace detail

/// Values that `encrypt_compact` encrypted, of a `ClientKey` or of a `PublicKey`. `Evaluator::bind` expands them all,
/// with no bootstrap.
template <class T, class P>
class CompactList : public detail::RingList<T, P, detail::ValueTraits<T, P>::blocks> {
 public:
  using CompactList::RingList::RingList;

  /// One value as an ordinary ciphertext. Throws `RangeError` unless `index < size()`.
  [[nodiscard]] Ciphertext<T, P> expand(std::size_t index) const {
    const auto& slots = detail::Access::slots(*this);
    detail::require_index("CompactList::expand: value", index, this->size());
    if constexpr (detail::HasLadders<P>) {
      if (contents_)
        return {this->key_id(), contents_->blocks<typename P::Ring>(index, detail::unit_of(detail::room_bits<T, P>))};
    }
    constexpr std::size_t count = Ciphertext<T, P>::block_count;
    std::vector<Tlwe<RestingLwe<P>>> blocks;
    blocks.reserve(count);
    for (std::size_t i = 0; i < count; ++i) blocks.push_back(slots.extract(index * count + i));
    return {this->key_id(), std::move(blocks)};
  }

 private:
  friend detail::Access;
  using Bits = std::shared_ptr<const detail::Upload>;

  CompactList(const KeyId& key_id, Bits bits)
      : CompactList::RingList(key_id, bits->layout().rows(), detail::RoundedSlots<typename P::Ring>(1)),
        contents_(std::move(bits)) {}

  Bits contents_;  ///< in place of slots, if it has every form
};

/// Results that `Evaluator::pack` made small, for `ClientKey::decrypt`. They are too noisy to compute on.
template <class T, class P>
class PackedList : public detail::RingList<T, P, detail::packed_slots<T>> {
 public:
  using PackedList::RingList::RingList;

 private:
  friend detail::Access;

  PackedList(const KeyId& key_id, detail::RoundedSlots<typename P::Ring> ladders, std::size_t size)
      : PackedList::RingList(key_id, size, std::move(ladders)), contents_(true) {}

  bool contents_ = false;  ///< whether its slots hold ladders
};

namespace detail {

/// Decrypts the values in some slots, each of which holds `Shared` blocks.
template <class T, class P, std::size_t Shared = 2>
std::vector<T> unpack_values(const RoundedSlots<typename P::Ring>& slots, const TrlweKey<typename P::Ring>& key) {
  constexpr std::size_t each = Shared == 2 ? packed_slots<T> : blocks_of<T>;
  std::vector<T> values;
  values.reserve(slots.size() / each);
  SecretBuffer<std::uint64_t> messages(each);
  std::size_t count = 0;
  slots.for_each_phase(key, [&](auto phase) {
    messages.data()[count++ % each] = decode<table_bits<P>>(phase);
    if (count % each != 0) return;
    values.push_back(from_messages<T, Shared>([&](std::size_t i) { return messages.data()[i]; }));
  });
  return values;
}

/// Slots start with the bits of their words. A zero in its place announces the list's other form, which `Own` has.
template <class L, ObjectType Type, class T, class P, std::size_t Slots, unsigned LeastBits>
struct RingListSerializer : SetSerializer<Type, P> {
  using Own = Serializer<L>;

  static void write(Writer& writer, const L& list) {
    write_type<T>(writer);
    const auto& slots = Access::slots(list);
    if constexpr (HasLadders<P>) {
      if (Access::contents(list)) {
        writer.number(std::uint8_t{0});
        return Own::write_other(writer, list);
      }
    }
    slots.write(writer);
  }

  static L read(Reader& reader) {
    require_type<T>(reader);
    const unsigned bits = reader.number<std::uint8_t>();
    if constexpr (HasLadders<P>) {
      if (bits == 0) return Own::read_other(reader);
    }
    return Access::construct<L>(reader.key_id(), RoundedSlots<typename P::Ring>(reader, Slots, LeastBits, bits));
  }
};

template <class T, class P>
struct Serializer<CompactList<T, P>> : RingListSerializer<CompactList<T, P>, ObjectType::compact_list, T, P,
                                                          ValueTraits<T, P>::blocks, CompactRounding<P>::least_bits> {
  static void write_other(Writer& writer, const CompactList<T, P>& list) { Access::contents(list)->write(writer); }

  static CompactList<T, P> read_other(Reader& reader) {
    return Access::construct<CompactList<T, P>>(
        reader.key_id(), std::make_shared<const Upload>(value_types<T>(), P::Ring::degree, reader));
  }
};

template <class T, class P>
struct Serializer<PackedList<T, P>>
    : RingListSerializer<PackedList<T, P>, ObjectType::packed_list, T, P, packed_slots<T>, 1> {
  static void write_other(Writer& writer, const PackedList<T, P>& list) {
    writer.number(std::uint64_t{list.size()});
    Access::slots(list).write(writer);
  }

  static PackedList<T, P> read_other(Reader& reader) {
    constexpr std::size_t degree = P::Ring::degree;
    const BitLayout layout = read_layout(reader, value_types<T>());
    RoundedSlots<typename P::Ring> slots(reader, 1, 1);
    const std::size_t last = layout.pages(degree) - 1;
    if (layout.rows() == 0 || slots.size() != last * degree + reply_slots(layout, degree, last))
      throw CorruptFileError("a packed list does not have the slots of its values");
    return Access::construct<PackedList<T, P>>(reader.key_id(), std::move(slots), layout.rows());
  }
};

}  // namespace detail
}  // namespace tfhepp2
