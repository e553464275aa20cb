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

/// Calls `visit(ciphertext)` for each leaf, under the back end's key.
template <class P, class Values, class Visit>
void for_each_resting(const Backend& backend, const Values& values, const Visit& visit) {
  for_each_leaf(values, [&]<class T>(const Encrypted<T, P>& leaf) {
    visit(ciphertext_of<T, P>(std::array{resting_handle(leaf)}, backend.key_id));
  });
}

/// The simulator's secrets are zero, so its ring samples need no masks.
template <class T, class P, class Values>
PackedList<T, P> pack_simulated(const Backend& backend, const Values& values) {
  using Ring = typename P::Ring;
  std::vector<Phase> phases;
  for_each_resting<P>(backend, values, [&](const auto& ciphertext) {
    const std::vector<Phase>& blocks = Access::phases(ciphertext);
    for (std::size_t i = 0; i < blocks.size(); i += 2)
      phases.push_back(blocks[i] + (i + 1 < blocks.size() ? 4 * blocks[i + 1] : 0));
  });
  RoundedSlots<Ring> slots(PackedRounding<P>::value.bits);
  Trlwe<Ring> sample;
  for (std::size_t first = 0; first < phases.size(); first += Ring::degree) {
    const std::size_t count = std::min(Ring::degree, phases.size() - first);
    for (std::size_t i = 0; i < count; ++i)
      sample.body()[i * slots.stride(count)] = to_torus<typename Ring::Torus>(phases[first + i]);
    slots.append(sample, count);
  }
  return Access::construct<PackedList<T, P>>(backend.key_id, std::move(slots));
}

template <class T, class P, class Values>
PackedList<T, P> pack_values(const Backend& backend, const Values& values) {
  backend.require_trace();
  if (backend.simulated()) return pack_simulated<T, P>(backend, values);
  using Ring = typename P::Ring;
  using Slot = Tlwe<RestingLwe<P>>;
  constexpr std::size_t n = Ring::degree;
  RoundedSlots<Ring> slots(PackedRounding<P>::value.bits);
  const auto& key = CpuBackend<P>::of(backend).trace_key();
  std::vector<Slot> pending;
  const auto flush = [&] {
    std::vector<Trlwe<Ring>> packed(divide_up(pending.size(), n));
    const auto group = [&](std::size_t i) {
      return std::span(pending).subspan(i * n, std::min(n, pending.size() - i * n));
    };
    backend.pool().with_workspace([&](Workspace& workspace) {
      for_each_item(packed.size(), workspace,
                    [&](std::size_t i, Workspace& own) { pack(packed[i], key, group(i), own); });
    });
    for (std::size_t i = 0; i < packed.size(); ++i) slots.append(packed[i], group(i).size());
    pending.clear();
  };
  for_each_resting<P>(backend, values, [&](const auto& ciphertext) {
    const auto blocks = ciphertext.blocks();
    for (std::size_t i = 0; i < blocks.size(); i += 2) {
      pending.push_back(blocks[i]);
      if (i + 1 < blocks.size()) pending.back().add_scaled(blocks[i + 1], 4);
      if (pending.size() == backend.threads * n) flush();
    }
  });
  flush();
  return Access::construct<PackedList<T, P>>(backend.key_id, std::move(slots));
}

}  // namespace tfhepp2::detail
