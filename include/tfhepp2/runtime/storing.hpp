#pragma once

// Stored lists: packed as results are, but quiet enough for a bootstrap to read them again.

#include <cmath>
#include <cstddef>
#include <vector>

#include "tfhepp2/runtime/operands.hpp"
#include "tfhepp2/runtime/packing.hpp"
#include "tfhepp2/runtime/slot_nodes.hpp"

namespace tfhepp2::detail {

template <class T, class P, class Values>
StoredList<T, P> store_values(const SharedRuntime& runtime, const Values& values) {
  const Backend& backend = backend_of(*runtime);
  const auto pack = [&](const auto& quiet) {
    return Access::construct<StoredList<T, P>>(backend.key_id,
                                               pack_values<P>(backend, quiet, StoredRounding<P>::value));
  };
  // A refresh brings a slot down to the noise of a flag, which is what the rounding then counts on. In a set without
  // integers every slot is one block, and so has no more than that already.
  if constexpr (StoredRounding<P>::refreshes && takes_integers<P>) {
    backend.require_trace();
    return pack(map_list(refresh_slots(runtime, resting_leaves(values)),
                         [](const Handle& slot) { return Access::construct<Encrypted<Small<4>, P>>(slot); }));
  } else {
    return pack(values);
  }
}

/// So many values, from samples with as much noise as the set's tables take. `slot(i)` gives each in turn, and
/// holds `Shared` blocks: 1 as in a `Ciphertext`, or 2 as in a packed list.
template <class T, class P, std::size_t Shared>
auto values_from_slots(const SharedRuntime& runtime, std::size_t count,
                       FunctionRef<Tlwe<RestingLwe<P>>(std::size_t)> slot) {
  static_assert(!is_addend<T>, "an Addend cannot be bootstrapped into a list: cast it to its integer type first");
  const Backend& backend = backend_of(*runtime);
  const Handle slots =
      make_settled(runtime, count * (Shared == 1 ? blocks_of<T> : packed_slots<T>), [&](std::size_t i) {
        constexpr int largest = (1 << table_bits<P>)-1;
        return Block{adopt(backend, Sort::block, slot(i), backend.model.unit()), largest, backend.model.max_norm};
      });
  const std::vector<Handle> leaves = read_slots(slots, value_types<T>(), Shared);
  auto next = leaves.begin();
  return map_indices(
      count, [&](std::size_t) { return from_leaves<T, P>([&](const ValueType&, std::size_t) { return *next++; }); });
}

template <class T, class P>
auto bind_stored(const SharedRuntime& runtime, const StoredList<T, P>& list, std::size_t first, std::size_t count) {
  require_same_key(list.key_id(), backend_of(*runtime).key_id);
  return values_from_slots<T, P, 2>(
      runtime, count, [&](std::size_t i) { return Access::slots(list).extract(first * packed_slots<T> + i); });
}

}  // namespace tfhepp2::detail
