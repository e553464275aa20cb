#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/container/records.hpp"
#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/runtime/random_words.hpp"

namespace tfhepp2 {

/// Puts encrypted elements of any structure into a random order that the server cannot know. The seed is as for
/// `Evaluator::random`. If it throws, they are as they were.
///
/// It sorts them by random keys of 2 log2(n) + 40 bits. Two of those are equal less than once in 2^41, so the order is
/// that near to uniform.
template <std::ranges::forward_range R>
  requires detail::SecretsIn<std::remove_cvref_t<R>>::all
void shuffle(R&& range, std::string_view seed) {  // NOLINT(*-missing-std-forward): a view may be a temporary
  using namespace detail;
  using P = typename SecretsIn<std::remove_cvref_t<R>>::Set;
  static_assert(!std::is_void_v<P>, "shuffle needs Encrypted values, and not symbols");
  const auto all = elements_in(range);
  if (all.size() < 2) return;
  auto shuffled = as_one_program([&] {
    const SharedRuntime anchor = anchor_of(all);
    if (backend_of(*anchor).is_keyless)
      throw EmptyError("shuffle needs values of an evaluator, and these constants have none");
    const Handles keys = random_words<P>(anchor, "shuffle " + std::string(seed),
                                         ValueType::of({2 * index_bits(all.size()) + 40, false}), all.size());
    auto records = map_indices(all.size(), [&](std::size_t i) {
      Handles record{keys[i]};
      append_leaves(record, all[0], all[i]);
      return record;
    });
    return map_list(first_records(std::move(records), {1}, all.size()),
                    [&](const Handles& record) { return with_leaves(all[0], record); });
  });
  std::move(shuffled.begin(), shuffled.end(), std::ranges::begin(range));
}

}  // namespace tfhepp2
