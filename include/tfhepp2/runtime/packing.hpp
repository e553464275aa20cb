#pragma once

// The way back: results are packed into ring samples by the trace, and those are switched to a small modulus.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/io/list.hpp"
#include "tfhepp2/runtime/cpu_backend.hpp"
#include "tfhepp2/runtime/encrypted.hpp"
#include "tfhepp2/scheme/ring_lists.hpp"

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

/// Calls `visit(slot)` for each slot of some values: a block, plus four times the next of its leaf if there is one. On
/// the simulator, whose secrets are zero, a slot has no mask.
template <class P, class Values, class Visit>
void for_each_slot(const Backend& backend, const Values& values, const Visit& visit) {
  using Slot = Tlwe<RestingLwe<P>>;
  for_each_leaf(values, [&]<class T>(const Encrypted<T, P>& leaf) {
    const auto ciphertext = ciphertext_of<T, P>(std::array{resting_handle(leaf)}, backend.key_id);
    const auto block = [&](std::size_t i) {
      return backend.simulated() ? Slot::trivial(to_torus<typename Slot::Torus>(Access::phases(ciphertext)[i]))
                                 : ciphertext.blocks()[i];
    };
    for (std::size_t i = 0; i < blocks_of<T>; i += 2) {
      Slot slot = block(i);
      if (i + 1 < blocks_of<T>) slot.add_scaled(block(i + 1), 4);
      visit(std::move(slot));
    }
  });
}

template <class P>
void pack_slots(Trlwe<typename P::Ring>& out, const Backend& backend, std::span<const Tlwe<RestingLwe<P>>> slots,
                Workspace& workspace) {
  if (!backend.simulated()) return pack(out, CpuBackend<P>::of(backend).trace_key(), slots, workspace);
  for (std::size_t i = 0; i < slots.size(); ++i)
    out.body()[i * RoundedSlots<typename P::Ring>::stride(slots.size())] = slots[i].body();
}

/// In words of so many bits.
template <class P, class Values>
RoundedSlots<typename P::Ring> pack_values(const Backend& backend, const Values& values, unsigned bits) {
  using Ring = typename P::Ring;
  using Slot = Tlwe<RestingLwe<P>>;
  constexpr std::size_t n = Ring::degree;
  backend.require_trace();
  if (!backend.simulated()) static_cast<void>(CpuBackend<P>::of(backend).trace_key());  // expands it, on all threads
  RoundedSlots<Ring> slots(bits);
  std::vector<Slot> pending;
  const auto flush = [&] {
    std::vector<Trlwe<Ring>> packed(divide_up(pending.size(), n));
    const auto group = [&](std::size_t i) {
      return std::span(pending).subspan(i * n, std::min(n, pending.size() - i * n));
    };
    backend.pool().with_workspace([&](Workspace& workspace) {
      for_each_item(packed.size(), workspace,
                    [&](std::size_t i, Workspace& own) { pack_slots<P>(packed[i], backend, group(i), own); });
    });
    for (std::size_t i = 0; i < packed.size(); ++i) slots.append(packed[i], group(i).size());
    pending.clear();
  };
  for_each_slot<P>(backend, values, [&](Slot slot) {
    pending.push_back(std::move(slot));
    if (pending.size() == backend.threads * n) flush();
  });
  flush();
  return slots;
}

}  // namespace tfhepp2::detail
