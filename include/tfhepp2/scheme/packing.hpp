#pragma once

// The way back: results are packed into ring samples by the trace, and those are switched to a small modulus.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/io/list.hpp"
#include "tfhepp2/scheme/encrypted.hpp"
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

template <class T, class P, class Values>
PackedList<T, P> pack_values(const BlockEngine<P>& engine, const Values& values) {
  using Ring = typename P::Ring;
  using Sample = Tlwe<RestingLwe<P>>;
  constexpr std::size_t n = Ring::degree;
  RoundedSlots<Ring> slots(PackedRounding<P>::value.bits);
  const auto& key = engine.trace_key();
  std::vector<Sample> pending;
  const auto flush = [&] {
    std::vector<Trlwe<Ring>> packed(divide_up(pending.size(), n));
    const auto group = [&](std::size_t i) {
      return std::span(pending).subspan(i * n, std::min(n, pending.size() - i * n));
    };
    engine.with_workspace(0, [&](Workspace& workspace) {
      for_each_item(packed.size(), workspace,
                    [&](std::size_t i, Workspace& own) { pack(packed[i], key, group(i), own); });
    });
    for (std::size_t i = 0; i < packed.size(); ++i) slots.append(packed[i], group(i).size());
    pending.clear();
  };
  for (const Encrypted<T, P>& value : elements_of(values)) {
    require_same_key(value.key_id(), engine.key_id());
    const Ciphertext<T, P> ciphertext = value.ciphertext();
    const auto blocks = ciphertext.blocks();
    for (std::size_t i = 0; i < blocks.size(); i += 2) {
      pending.push_back(blocks[i]);
      if (i + 1 < blocks.size()) pending.back().add_scaled(blocks[i + 1], 4);
      if (pending.size() == engine.threads() * n) flush();
    }
  }
  flush();
  return Access::construct<PackedList<T, P>>(engine.key_id(), std::move(slots));
}

template <class T, class P>
std::vector<T> unpack_values(const PackedList<T, P>& list, const TrlweKey<typename P::Ring>& key) {
  constexpr std::size_t each = packed_slots<T, P>;
  std::vector<T> values;
  values.reserve(list.size());
  SecretBuffer<std::uint64_t> messages(each);
  std::size_t count = 0;
  Access::slots(list).for_each_phase(key, [&](auto phase) {
    messages.data()[count++ % each] = decode<table_bits<P>>(phase);
    if (count % each != 0) return;
    values.push_back(
        ValueTraits<T, P>::from_messages([&](std::size_t i) { return messages.data()[i / 2] >> 2 * (i % 2); }));
  });
  return values;
}

}  // namespace tfhepp2::detail
