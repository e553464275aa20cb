#pragma once

// Lists. Results are packed into ring samples by the trace, and those are switched to a small modulus. A stored list is
// quiet enough for a bootstrap to read it again.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfhepp2/io/list.hpp"
#include "tfhepp2/runtime/operands.hpp"
#include "tfhepp2/scheme/stored_list.hpp"

namespace tfhepp2::detail {

template <class Value>
struct EncryptedValue {
  static_assert(always_false<Value>,
                "only Encrypted values are packed: bind a Ciphertext first, and flatten a list of lists");
};
template <class T, class P>
struct EncryptedValue<Encrypted<T, P>> {
  static_assert(!AnyLinear<T>, "a Linear is not packed, stored or squashed: save it as it is, or use a LinearVector");
  using Type = T;
};

template <class Value>
using ClearForm = typename EncryptedValue<std::remove_cvref_t<Value>>::Type;

template <class A, class B>
struct EncryptedValue<std::pair<A, B>> {
  using Type = std::pair<ClearForm<A>, ClearForm<B>>;
};
template <class... Parts>
struct EncryptedValue<std::tuple<Parts...>> {
  using Type = std::tuple<ClearForm<Parts>...>;
};
template <class T, std::size_t Size>
struct EncryptedValue<std::array<T, Size>> {
  using Type = std::array<ClearForm<T>, Size>;
};

/// The slots of each of some leaves.
inline Handles slots_of(const SharedRuntime& runtime, const Handles& leaves, SlotNoise noise) {
  return map_list(leaves, [&](const Handle& leaf) {
    const WordType slots = WordType::of_samples(divide_up(type_of(leaf).blocks(), blocks_per_slot(noise)));
    return record(op::to_slots, {&leaf, 1}, {&slots, 1}, {static_cast<int>(noise)}, runtime)[0];
  });
}

inline std::size_t count_slots(const Handles& leaves, SlotNoise noise) {
  std::size_t count = 0;
  for (const Handle& leaf : leaves) count += divide_up(type_of(leaf).blocks(), blocks_per_slot(noise));
  return count;
}

/// The slots of some leaves in ring samples. Nothing holds the slots, or a run would keep each.
inline Handle lists_of(const SharedRuntime& runtime, const Handles& leaves, SlotNoise noise) {
  const WordType type = WordType::of_samples(divide_up(count_slots(leaves, noise), backend_of(*runtime).model.degree));
  return record(op::pack, slots_of(runtime, leaves, noise), {&type, 1}, {}, runtime)[0];
}

/// The slots of some leaves in ring samples, masked and then rounded. The rounding takes all the room that the noise
/// leaves, and so is their flooding.
template <class P>
RoundedSlots<typename P::Ring> pack_leaves(const SharedRuntime& runtime, const Handles& leaves, SlotNoise noise,
                                           const Rounding& rounding) {
  using Ring = typename P::Ring;
  const Backend& backend = backend_of(*runtime);
  backend.require_trace();
  require_zeros_within<P>(backend, rounding.variance / passing_ratio);
  Deferral deferral(are_settled(leaves));
  const Handle lists = lists_of(runtime, leaves, noise);
  deferral.finish();
  std::size_t count = count_slots(leaves, noise);
  RoundedSlots<Ring> slots(rounding.bits);
  for (const Block& block : settled_blocks(lists)) {
    auto sample = read_sample<Trlwe<Ring>>(backend, block.sample.get());
    mask_list<P>(backend, sample);
    slots.append(sample, std::min<std::size_t>(count, Ring::degree));
    count -= std::min<std::size_t>(count, Ring::degree);
  }
  return slots;
}

/// Values are stored ready as long as that takes one ring sample, whose mask is most of its size either way.
template <class T, class P, class Values>
StoredList<T, P> store_values(const SharedRuntime& runtime, const Values& values) {
  const Handles leaves = resting_leaves(values);
  const bool is_ready =
      takes_integers<P> && ReadyRounding<P>::fits && count_slots(leaves, SlotNoise::ready) <= P::Ring::degree;
  // In a set without integers every slot is one block, and so has no more noise than a flag already.
  constexpr SlotNoise noise =
      StoredRounding<P>::refreshes && takes_integers<P> ? SlotNoise::refreshed : SlotNoise::quiet;
  auto slots = is_ready ? pack_leaves<P>(runtime, leaves, SlotNoise::ready, ReadyRounding<P>::value)
                        : pack_leaves<P>(runtime, leaves, noise, StoredRounding<P>::value);
  return Access::construct<StoredList<T, P>>(backend_of(*runtime).key_id, StoredPart<T, P>{std::move(slots), is_ready});
}

/// So many values, from samples with as much noise as the set's tables take. `slot(i)` gives each in turn, and holds
/// `Shared` blocks: 1 as in a `Ciphertext`, or 2 as in a packed list. With `first`, they go through that kernel.
template <class T, class P, std::size_t Shared, class Slot>
auto values_from_slots(const SharedRuntime& runtime, std::size_t count, const Slot& slot,
                       const Attributes& first = {}) {
  static_assert(!is_addend<T>, "an Addend cannot be bootstrapped into a list: cast it to its integer type first");
  const Backend& backend = backend_of(*runtime);
  std::size_t next = 0;
  const auto block = [&](std::size_t) {
    constexpr int largest = (1 << table_bits<P>)-1;
    return Block{adopt(backend, Sort::block, slot(next++), backend.model.unit()), largest, backend.model.max_norm};
  };
  const auto leaf = [&](const ValueType& type, std::size_t) {
    const WordType word = WordType::of_samples(divide_up(type.blocks(), Shared));
    Handle slots = make_settled(runtime, word, block);
    if (first.data) slots = record(op::kernel, {&slots, 1}, word, first);
    Handle value = record(op::from_slots, {&slots, 1}, type.word(), {static_cast<int>(Shared)});
    spare(value);  // a request may need few values of a long list
    return value;
  };
  return as_one_program([&] { return map_indices(count, [&](std::size_t) { return from_leaves<T, P>(leaf); }); });
}

/// Throws `RangeError` unless the list has so many values from `first` on.
template <class T, class P>
auto bind_stored(const SharedRuntime& runtime, const StoredList<T, P>& list, std::size_t first, std::size_t count) {
  const Backend& backend = backend_of(*runtime);
  require_same_key(list.key_id(), backend.key_id);
  require_values("bind", first, count, list.size());
  const auto bind = [&](const StoredValue<T, P>& value) {
    if (!value.part->is_ready) return values_from_slots<T, P, 2>(runtime, 1, value).front();
    return from_leaves<T, P>([&](const ValueType& type, std::size_t block) {
      return make_settled(runtime, type.word(), [&](std::size_t i) {
        return Block{adopt(backend, Sort::block, value(block + i), backend.model.unit()),
                     static_cast<int>(type.largest(i)), 1};
      });
    });
  };
  return as_one_program([&] { return map_list(std::span(Access::contents(list)).subspan(first, count), bind); });
}

}  // namespace tfhepp2::detail
