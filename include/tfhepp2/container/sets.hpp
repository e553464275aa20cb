#pragma once

// Operations on ranges that find equal keys by sorting, and so make about n (log2 n)^2 / 4 comparisons for n elements.
// The length of a result cannot depend on a secret, so those that leave elements out put zeros at the end, and count
// the others.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "tfhepp2/container/sort.hpp"

namespace tfhepp2 {

namespace detail {

/// Each of some values as the leaves of a model.
template <class Secret, class Values, class Projection = std::identity>
std::vector<Handles> records_like(const Secret& model, const Values& values, const Projection& projection = {}) {
  return map_list(values, [&](const auto& value) { return leaves_like(model, project(projection, value)); });
}

template <class P, class Secret>
auto values_and_count(const Secret& model, const KeptRecords& kept) {
  return std::pair{map_list(kept.records, [&](const Handles& record) { return with_leaves(model, record); }),
                   Access::construct<SecretForm<std::uint32_t, P>>(kept.count)};
}

template <class P, class Secret>
auto no_values() {
  return std::pair{std::vector<Secret>(), secret_form<P>(std::uint32_t{}, keyless_runtime<P>())};
}

}  // namespace detail

/// Each encrypted value once, in rising order, and how many those are. The vector is as long as the range.
template <detail::List R>
  requires detail::Sortable<R, std::identity>
auto distinct(const R& range) {
  using namespace detail;
  using P = SortedSet<R, std::identity>;
  const auto program = [&](const auto& all) {
    using Secret = decltype(secret_form<P>(all[0], {}));
    if (all.empty()) return no_values<P, Secret>();
    const Secret model = secret_form<P>(all[0], {});
    return values_and_count<P>(model, distinct_records(records_like(model, all)));
  };
  return as_one_program(program, elements_in(range));
}

/// Each value that is in both ranges once, in rising order, and how many those are. The second range may be clear. The
/// vector is as long as the shorter one.
template <detail::List A, detail::List B>
  requires detail::Sortable<A, std::identity>
auto set_intersection(const A& a, const B& b) {
  using namespace detail;
  using P = SortedSet<A, std::identity>;
  const auto program = [&](const auto& first, const auto& second) {
    using Secret = decltype(secret_form<P>(first[0], {}));
    if (first.empty() || second.empty()) return no_values<P, Secret>();
    const Secret model = secret_form<P>(first[0], {});
    return values_and_count<P>(model, common_records(records_like(model, first), records_like(model, second)));
  };
  return as_one_program(program, elements_in(a), elements_in(b));
}

/// What `find_element(right, key, right_key)` gives for the key of each row on the left: the first row on the right
/// with an equal key, or else zeros; and whether there is one. The right range may be clear.
template <detail::List Left, detail::List Right, class LeftKey, class RightKey>
  requires detail::Sortable<Left, LeftKey> && detail::Projects<RightKey, std::ranges::range_value_t<Right>>
auto join(const Left& left, const Right& right, const LeftKey& left_key, const RightKey& right_key) {
  using namespace detail;
  using P = SortedSet<Left, LeftKey>;
  const auto program = [&](const auto& wanted, const auto& rows) {
    using Secret = decltype(secret_form<P>(rows[0], {}));
    using Match = std::pair<Secret, SecretForm<bool, P>>;
    if (wanted.empty()) return std::vector<Match>();
    const auto key = secret_form<P>(project(left_key, wanted[0]), {});
    const SharedRuntime anchor = anchor_of(key, rows);
    auto model = zero_like<Match>(anchor);
    if (rows.empty()) return std::vector(wanted.size(), model);
    model.first = secret_form<P>(rows[0], anchor);
    return map_list(matching_records(records_like(key, wanted, left_key), records_like(key, rows, right_key),
                                     records_like(model.first, rows)),
                    [&](const Handles& record) { return with_leaves(model, record); });
  };
  return as_one_program(program, elements_in(left), elements_in(right));
}

}  // namespace tfhepp2
