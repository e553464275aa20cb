#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "tfhepp2/scheme/ring_lists.hpp"
#include "tfhepp2/threshold/committee.hpp"
#include "tfhepp2/threshold/squashing_ring.hpp"

namespace tfhepp2 {

/// Results that a `Squasher` has made ready for a committee. Each four bits take 66 KB.
template <class T, class P>
class SquashedList {
  static_assert(detail::takes_squashing<P> && detail::ValueTraits<T, P>::blocks > 0);

 public:
  [[nodiscard]] const KeyId& key_id() const { return contents_->key_id; }
  [[nodiscard]] const Committee& committee() const { return contents_->committee; }
  [[nodiscard]] std::size_t size() const { return contents_->slots.size() / detail::packed_slots<T>; }

 private:
  friend detail::Access;

  struct Contents {
    KeyId key_id;
    Committee committee;
    std::vector<Tlwe<detail::SquashedLwe>> slots;
  };

  SquashedList(const KeyId& key_id, const Committee& committee, std::vector<Tlwe<detail::SquashedLwe>> slots)
      : contents_({key_id, committee, std::move(slots)}) {}

  detail::Owned<Contents> contents_;
};

template <class T, class P>
struct detail::Serializer<SquashedList<T, P>> : SetSerializer<ObjectType::squashed_list, P> {
  static void write(Writer& writer, const SquashedList<T, P>& list) {
    write_type<T>(writer);
    write_committee(writer, list.committee());
    for (const auto& slot : Access::contents(list)->slots) writer.words(slot.words());
  }

  static SquashedList<T, P> read(Reader& reader) {
    require_type<T>(reader);
    const Committee committee = read_committee(reader);
    std::vector<Tlwe<SquashedLwe>> slots;
    while (!reader.at_end() || slots.size() % packed_slots<T> != 0)
      slots.push_back(Serializer<Tlwe<SquashedLwe>>::read(reader));
    return Access::construct<SquashedList<T, P>>(reader.key_id(), committee, std::move(slots));
  }
};

}  // namespace tfhepp2
