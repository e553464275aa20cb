#pragma once

// The server's side of a request: it binds the bits of an upload, and packs ladders for the way back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/runtime/packing.hpp"

namespace tfhepp2::detail {

inline LeanVector<SampleRef> pages_of(const Upload& upload) {
  LeanVector<SampleRef> pages;
  for (const std::vector<std::byte>& page : upload.pages())
    std::ranges::copy(page, pages.push_back(std::make_shared<Sample>(Sort::page, page.size()))->bytes.begin());
  return pages;
}

/// The values of a ciphertext, with the other forms if it has them.
template <class T, class P>
auto bind_blocks(const SharedRuntime& runtime, const Ciphertext<T, P>& ciphertext) {
  const Upload* upload = Access::contents(ciphertext).get();
  const LeanVector<SampleRef> pages = upload != nullptr ? pages_of(*upload) : LeanVector<SampleRef>{};
  std::size_t leaf = 0;
  return from_leaves<T, P>([&](const ValueType& type, std::size_t first) {
    Handle handle = make_settled(runtime, type.word(), [&](std::size_t i) {
      return Block{adopt_block(backend_of(*runtime), ciphertext, first + i), static_cast<int>(type.largest(i)),
                   type.norm()};
    });
    if (upload != nullptr) handle.value->upload = paged(pages, upload->layout()[leaf++], P::Ring::degree);
    return handle;
  });
}

/// The values of an upload, each pending until a run needs its digits.
template <class T, class P>
auto bind_upload(const SharedRuntime& runtime, const Upload& upload) {
  const LeanVector<SampleRef> samples = pages_of(upload);
  const Handles pages = map_list(samples, [&](const SampleRef& sample) {
    return make_settled(runtime, WordType::of_samples(1), [&](std::size_t) { return whole_block(sample); });
  });
  std::size_t next = 0;
  const auto leaf = [&](const ValueType& type, std::size_t) {
    const BitField field = upload.layout()[next++];
    SharedPaged own = paged(samples, field, P::Ring::degree);
    Handle value = record(op::from_bits, std::span(pages).subspan(field.page(P::Ring::degree), own->pages.size()),
                          type.word(), field_attributes(own->field));
    value.value->upload = std::move(own);
    spare(value);  // a request may need few values of a long list
    return value;
  };
  return as_one_program(
      [&] { return map_indices(upload.layout().rows(), [&](std::size_t) { return from_leaves<T, P>(leaf); }); });
}

/// The leaves of a layout as ladders, masked, flooded and rounded; or nothing if they are better computed as digits.
///
/// A page also holds other inputs, the neighbours of a table's entry and the upper half of a product. Only the body's
/// words under the rungs leave, and without its word a coefficient has no phase.
template <class P>
std::optional<RoundedSlots<typename P::Ring>> pack_ladders(const SharedRuntime& runtime, const Handles& leaves,
                                                           const BitLayout& layout) {
  using Ring = typename P::Ring;
  constexpr std::size_t degree = Ring::degree;
  const Backend& backend = backend_of(*runtime_of(leaves, runtime));
  const std::optional<Reply> reply = run_reply(leaves, layout);
  if (!reply) return std::nullopt;
  require_zeros_within<P>(backend, public_zero_variance<P>);

  std::vector<Trlwe<Ring>> whole;
  std::vector<Trlwe<Ring>> kept(reply->pages.size());
  for (const SampleRef& page : reply->pages) {
    mask_list<P>(backend, whole.emplace_back(read_sample<Trlwe<Ring>>(backend, page.get())));
    std::ranges::copy(whole.back().mask(), kept[whole.size() - 1].mask().begin());
  }
  Random random;
  const double* room = reply->rooms.data();
  for (const BitField& piece : layout.pieces()) {
    std::vector<std::uint64_t> flooding(piece.bits);
    if (!backend.simulated()) flood(std::span(flooding), *room++, random);
    for (std::size_t k = 0; k < piece.bits; ++k) {
      const std::size_t place = piece.coefficient(degree, k);
      kept[piece.page(degree)].body()[place] = whole[piece.page(degree)].body()[place] + flooding[k];
    }
  }
  RoundedSlots<Ring> slots(LadderKeys<Ring>::rounding.bits);
  for (std::size_t page = 0; page < kept.size(); ++page) slots.append(kept[page], reply_slots(layout, degree, page));
  return slots;
}

template <class T, class P>
PackedList<T, P> pack_values(const SharedRuntime& runtime, const Handles& leaves) {
  const KeyId& key_id = backend_of(*runtime).key_id;
  if constexpr (HasLadders<P>) {
    const std::vector<ValueType> types = value_types<T>();
    const std::size_t rows = leaves.size() / types.size();
    if (auto slots = pack_ladders<P>(runtime, leaves, layout_of(types, rows)))
      return Access::construct<PackedList<T, P>>(key_id, std::move(*slots), rows);
  }
  return Access::construct<PackedList<T, P>>(
      key_id, pack_leaves<P>(runtime, leaves, SlotNoise::readable, PackedRounding<P>::value));
}

/// What `pack_values` would take.
template <class T>
Cost packing_cost(const SharedRuntime& runtime, Handles leaves, FunctionRef<Timing()> calibrate) {
  const Deferral deferral(are_settled(leaves));
  leaves = at_rest(std::move(leaves));
  const std::vector<ValueType> types = value_types<T>();
  if (const auto cost = reply_cost(leaves, layout_of(types, leaves.size() / types.size()), calibrate)) return *cost;
  const Handle lists = lists_of(runtime, leaves, SlotNoise::readable);
  return pending_cost(runtime, Demand::any, std::nullopt, calibrate);
}

}  // namespace tfhepp2::detail
