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

/// Calls `visit(ciphertext)` for each leaf of some values, within the bounds of its type.
template <class P, class Values, class Visit>
void for_each_ciphertext(const Backend& backend, const Values& values, const Visit& visit) {
  for_each_leaf(values, [&]<class T>(const Encrypted<T, P>& leaf) {
    visit(ciphertext_of<T, P>(std::array{resting_handle(leaf)}, backend.key_id));
  });
}

/// Calls `visit(slot)` for each slot of some real values: a block, plus four times the next of its leaf if there is
/// one.
template <class P, class Values, class Visit>
void for_each_slot(const Backend& backend, const Values& values, const Visit& visit) {
  for_each_ciphertext<P>(backend, values, [&](const auto& ciphertext) {
    const std::span<const Tlwe<RestingLwe<P>>> blocks = ciphertext.blocks();
    for (std::size_t i = 0; i < blocks.size(); i += 2) {
      Tlwe<RestingLwe<P>> slot = blocks[i];
      if (i + 1 < blocks.size()) slot.add_scaled(blocks[i + 1], 4);
      visit(std::move(slot));
    }
  });
}

/// `pack_values` on the simulator. Its secrets are zero, so the phase of each slot goes straight into a body.
template <class P, class Values>
RoundedSlots<typename P::Ring> pack_phases(const Backend& backend, const Values& values, unsigned bits) {
  using Ring = typename P::Ring;
  std::vector<Phase> phases;
  for_each_ciphertext<P>(backend, values, [&](const auto& ciphertext) {
    const std::vector<Phase>& blocks = Access::phases(ciphertext);
    for (std::size_t i = 0; i < blocks.size(); i += 2)
      phases.push_back(reduced(blocks[i] + (i + 1 < blocks.size() ? 4 * blocks[i + 1] : 0)));
  });
  RoundedSlots<Ring> slots(bits);
  for (std::size_t first = 0; first < phases.size(); first += Ring::degree) {
    const std::size_t count = std::min<std::size_t>(Ring::degree, phases.size() - first);
    Trlwe<Ring> sample;
    for (std::size_t i = 0; i < count; ++i)
      sample.body()[i * RoundedSlots<Ring>::stride(count)] = to_torus<typename Ring::Torus>(phases[first + i]);
    slots.append(sample, count);
  }
  return slots;
}

/// The slots of some values in ring samples, masked and then rounded. The rounding takes all the room that the noise
/// leaves, and so is their flooding. Slots wait until they fill a ring sample for each thread, which bounds the memory.
template <class P, class Values>
RoundedSlots<typename P::Ring> pack_values(const Backend& backend, const Values& values, const Rounding& rounding) {
  using Ring = typename P::Ring;
  using Slot = Tlwe<RestingLwe<P>>;
  constexpr std::size_t n = Ring::degree;
  backend.require_trace();
  if (backend.simulated()) return pack_phases<P>(backend, values, rounding.bits);
  const auto& key = CpuBackend<P>::of(backend).trace_key();
  const ZeroSource<Ring>& zeros = CpuBackend<P>::of(backend).zeros();
  const DefaultFloatingPoint environment;
  zeros.require_within(rounding.variance / passing_ratio);
  Random random;
  RoundedSlots<Ring> slots(rounding.bits);
  std::vector<Slot> pending;
  const auto flush = [&] {
    std::vector<Trlwe<Ring>> packed(divide_up(pending.size(), n));
    const auto group = [&](std::size_t i) {
      return std::span<const Slot>(pending).subspan(i * n, std::min(n, pending.size() - i * n));
    };
    backend.pool().with_workspace([&](Workspace& workspace) {
      for_each_item(packed.size(), workspace, [&](std::size_t i, Workspace& own) {
        pack(packed[i], key, group(i), own);
        packed[i] += zeros.draw(random);
      });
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
