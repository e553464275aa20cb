#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/scheme/ring_lists.hpp"

namespace tfhepp2 {

namespace detail {

/// The values of one call of `Evaluator::store`. It never changes, so lists share it.
template <class T, class P>
struct StoredPart {
  RoundedSlots<typename P::Ring> slots;
  bool is_ready;  ///< see `ReadyRounding`

  static constexpr std::size_t slots_each(bool ready) { return ready ? blocks_of<T> : packed_slots<T>; }
  [[nodiscard]] std::size_t size() const { return slots.size() / slots_each(is_ready); }
};

template <class T, class P>
struct StoredValue {
  std::shared_ptr<const StoredPart<T, P>> part;
  std::size_t index;

  /// One of its slots.
  auto operator()(std::size_t slot) const {
    return part->slots.extract(index * part->slots_each(part->is_ready) + slot);
  }
};

/// Appends all values of a part.
template <class T, class P>
void append_part(std::vector<StoredValue<T, P>>& values, StoredPart<T, P> own) {
  const auto part = std::make_shared<const StoredPart<T, P>>(std::move(own));
  for (std::size_t i = 0; i < part->size(); ++i) values.push_back({part, i});
}

/// Throws `RangeError` unless a list of some size has so many values from `first` on.
inline void require_values(const char* what, std::size_t first, std::size_t count, std::size_t size) {
  if (count <= size && first <= size - count) return;
  throw RangeError(std::string(what) + ": a list of " + std::to_string(size) + " values does not have " +
                   std::to_string(count) + " from the index " + std::to_string(first) + " on");
}

}  // namespace detail

/// Values that `Evaluator::store` made small. `Evaluator::bind` makes them computable again, and the client can decrypt
/// them.
///
/// A list takes the values of another as they are, so changing it needs no key, and leaves its other values untouched.
/// Copies share their samples, and are independent. A change throws `KeyMismatchError` on values of another key, and
/// whatever it throws, the list is as it was.
template <class T, class P>
class StoredList {
  static_assert(detail::rests_in_ring<P> && detail::ValueTraits<T, P>::blocks > 0);

 public:
  /// It has no key until it is appended to.
  StoredList() = default;

  /// Throws `EmptyError` if it has none.
  [[nodiscard]] const KeyId& key_id() const {
    if (!*key_id_) throw EmptyError("an empty StoredList was used; get one from Evaluator::store");
    return **key_id_;
  }
  [[nodiscard]] std::size_t size() const { return contents_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  void append(StoredList values) {
    if (*key_id_) detail::require_same_key(values.key_id(), key_id());
    const KeyId id = values.key_id();
    contents_.insert(contents_.end(), values.contents_.begin(), values.contents_.end());
    *key_id_ = id;
  }

  /// Replaces the values at these indices. Throws `SizeError` unless there is one for each, and `RangeError` on one
  /// that is outside the list.
  /// The old values are in no file that is saved from then on.
  void set(const std::vector<std::size_t>& indices, StoredList values) {
    detail::require_same_key(values.key_id(), key_id());
    detail::require_size("StoredList::set: the values", values.size(), indices.size());
    for (const std::size_t index : indices) detail::require_values("StoredList::set", index, 1, size());
    for (std::size_t i = 0; i < indices.size(); ++i) contents_[indices[i]] = std::move(values.contents_[i]);
  }

  /// Without this, `{3}` would be taken as the `first` of any number of values.
  void set(std::initializer_list<std::size_t> indices, StoredList values) {
    set(std::vector(indices), std::move(values));
  }

  /// Replaces as many values as are given, from `first` on.
  void set(std::size_t first, const StoredList& values) {
    set(detail::map_indices(values.size(), [&](std::size_t i) { return first + i; }), values);
  }

 private:
  friend detail::Access;
  friend detail::Serializer<StoredList>;
  using Part = detail::StoredPart<T, P>;

  StoredList(const KeyId& key_id, Part part) : key_id_(key_id) { append_part(contents_, std::move(part)); }

  [[nodiscard]] std::vector<T> decrypt_under(const TrlweKey<typename P::Ring>& key) const {
    std::map<const Part*, std::vector<T>> parts;
    return detail::map_list(contents_, [&](const auto& value) -> T {
      std::vector<T>& own = parts[value.part.get()];
      if (own.empty())
        own = (value.part->is_ready ? detail::unpack_values<T, P, 1>
                                    : detail::unpack_values<T, P, 2>)(value.part->slots, key);
      return own[value.index];
    });
  }

  detail::Owned<std::optional<KeyId>> key_id_;
  std::vector<detail::StoredValue<T, P>> contents_;
};

/// A list that is just one part which is not ready is its slots. Any other starts with a zero in place of their bits.
/// Then come its parts, and for each value its place among all of theirs, unless those are just its values.
/// The slots of values that were replaced are erased.
template <class T, class P>
struct detail::Serializer<StoredList<T, P>> : SetSerializer<ObjectType::stored_list, P> {
  using Part = StoredPart<T, P>;

  static void write(Writer& writer, const StoredList<T, P>& list) {
    std::vector<const Part*> parts;
    std::map<const Part*, std::uint64_t> starts;
    std::vector<std::uint64_t> places;
    std::uint64_t count = 0;
    for (const auto& [part, index] : list.contents_) {
      const auto [found, is_new] = starts.try_emplace(part.get(), count);
      if (is_new) count += parts.emplace_back(part.get())->size();
      places.push_back(found->second + index);
    }
    write_type<T>(writer);
    const bool is_in_order =
        places.size() == count && std::ranges::adjacent_find(places, std::greater_equal<>{}) == places.end();
    if (parts.size() == 1 && !parts[0]->is_ready && is_in_order) return parts[0]->slots.write(writer);
    writer.number(std::uint8_t{0});
    writer.number(std::uint64_t{parts.size()});
    std::vector<bool> is_listed(static_cast<std::size_t>(count));
    for (const std::uint64_t place : places) is_listed[static_cast<std::size_t>(place)] = true;
    for (const Part* part : parts) {
      auto slots = part->slots;
      const auto start = static_cast<std::size_t>(starts[part]);
      for (std::size_t slot = 0; slot < slots.size(); ++slot) {
        if (!is_listed[start + slot / Part::slots_each(part->is_ready)]) slots.erase(slot);
      }
      writer.number(std::uint8_t{part->is_ready});
      slots.write(writer);
    }
    if (is_in_order) return;
    writer.words(std::span(places));
  }

  static StoredList<T, P> read(Reader& reader) {
    require_type<T>(reader);
    StoredList<T, P> list;
    *list.key_id_ = reader.key_id();
    if (const unsigned bits = reader.number<std::uint8_t>(); bits > 0) {
      read_part(list.contents_, reader, false, bits);
      return list;
    }
    std::vector<StoredValue<T, P>> all;
    for (auto parts = reader.number<std::uint64_t>(); parts > 0; --parts) {
      const auto form = reader.number<std::uint8_t>();
      if (form > (takes_integers<P> && ReadyRounding<P>::fits ? 1 : 0))
        throw CorruptFileError("a part of a stored list has a form that its set does not have");
      read_part(all, reader, form == 1, reader.number<std::uint8_t>());
    }
    if (reader.at_end()) list.contents_ = std::exchange(all, {});
    while (!reader.at_end()) {
      const auto place = reader.number<std::uint64_t>();
      if (place >= all.size()) throw CorruptFileError("a value of a stored list is in none of its parts");
      reader.allow_expansion(sizeof(StoredValue<T, P>));
      list.contents_.push_back(all[static_cast<std::size_t>(place)]);
    }
    return list;
  }

 private:
  static void read_part(std::vector<StoredValue<T, P>>& values, Reader& reader, bool is_ready, unsigned bits) {
    Part part{{reader, Part::slots_each(is_ready), (is_ready ? ReadyRounding<P>::value : StoredRounding<P>::value).bits,
               bits},
              is_ready};
    reader.allow_expansion(part.size() * sizeof(StoredValue<T, P>));
    append_part(values, std::move(part));
  }
};

}  // namespace tfhepp2
