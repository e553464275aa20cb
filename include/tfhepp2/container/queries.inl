#pragma once

// The definitions of the queries in leaves.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/io/list.hpp"

namespace tfhepp2::detail {

/// One that holds a number of so many things.
inline WordType count_type(std::size_t most) { return WordType::of({std::max(index_bits(most + 1), 1U), false}); }

/// A constant that belongs to the runtime of a value.
inline Handle constant_beside(const Handle& value, std::size_t number, WordType type) {
  return make_settled(value.runtime, type, [&](std::size_t i) {
    return Block{{}, i < 32 ? static_cast<int>(std::uint64_t{number} >> 2 * i & 3U) : 0, 0};
  });
}

inline Handles zeros_like(const Handles& record) {
  return map_list(record, [](const Handle& leaf) { return constant_beside(leaf, 0, type_of(leaf)); });
}

inline Handle record_summands(const Handles& operands, Summands summands, WordType type) {
  return record(op::sum, operands, type, sum_attributes(std::move(summands)));
}

/// The bits that tell groups apart, and a flag for all above them. So those are looked at once, and not for each group.
inline Handles group_code(const Handle& key, std::size_t groups) {
  const unsigned bits = std::max(index_bits(groups), 1U);
  if (type_of(key).bits <= bits) return {key};
  const Handle high =
      record(op::slice, {&key, 1}, WordType::of({type_of(key).bits - bits, false}), {static_cast<int>(bits)});
  return {record(op::slice, {&key, 1}, WordType::of({bits, false})), record(op::any, {&high, 1}, flag_type)};
}

/// It goes through the rows once, a few at a time. So wherever a long program is cut into stages, little but the sums
/// so far must cross the cut as digits.
TFHEPP2_RARE TFHEPP2_COMPILED Handles group_sums(const Handles& keys, const Handles& numbers, std::size_t groups,
                                                 WordType type) {
  constexpr std::size_t together = 16;
  const Handles zero = numbers.empty() ? Handles{} : zeros_like({numbers[0]});
  Handles sums(groups, constant_beside(keys[0], 0, type));
  for (std::size_t first = 0; first < keys.size(); first += together) {
    const auto codes = map_indices(std::min(together, keys.size() - first),
                                   [&](std::size_t i) { return group_code(keys[first + i], groups); });
    Handles own = zeros_like(codes[0]);
    for (std::size_t group = 0; group < groups; ++group) {
      own[0] = constant_beside(keys[0], group, count_type(group));
      Handles terms{sums[group]};
      for (std::size_t i = 0; i < codes.size(); ++i) {
        const Handle is_member = compare_leaves(codes[i], own, if_equal);
        terms.push_back(numbers.empty() ? is_member
                                        : choose_leaves(is_member, {numbers[first + i]}, zero, false)[0][0]);
      }
      sums[group] = record(op::sum, terms, type, total_attributes(terms.size()));
    }
  }
  return sums;
}

/// The rows in each group, or 1 if it has none.
inline Handles counts_or_ones(const Handles& keys, std::size_t groups) {
  const WordType type = count_type(keys.size());
  return map_list(group_sums(keys, {}, groups, type), [&](const Handle& count) {
    return record(op::extreme, std::array{count, constant_beside(count, 1, type)}, type, {1});
  });
}

/// A sum of n numbers has the bits of n beside their own.
inline Handles whole_sums(const Handles& keys, const Handles& numbers, std::size_t groups) {
  const IntegerShape shape = type_of(numbers[0]).shape();
  return group_sums(keys, numbers, groups, WordType::of({shape.bits + index_bits(keys.size()), shape.is_signed}));
}

/// By a positive divisor, and then cast.
inline Handle quotient_as(const Handle& dividend, const Handle& divisor, WordType type) {
  const IntegerShape shape = type_of(dividend).shape();
  const WordType both = WordType::of({std::max(shape.bits, type_of(divisor).bits + 1), shape.is_signed});
  const auto widened = [&](const Handle& x) { return record(op::slice, {&x, 1}, both); };
  const Handle quotient = record(op::quotient, std::array{widened(dividend), widened(divisor)}, both);
  return record(op::slice, {&quotient, 1}, type);
}

TFHEPP2_RARE TFHEPP2_COMPILED Handles group_means(const Handles& keys, const Handles& numbers, std::size_t groups,
                                                  WordType type) {
  const Handles counts = counts_or_ones(keys, groups);
  const Handles totals = whole_sums(keys, numbers, groups);
  return map_indices(groups, [&](std::size_t i) { return quotient_as(totals[i], counts[i], type); });
}

/// With n numbers of b bits, whose sum is S and whose squares add up to Q, it is (n Q - S^2) / n^2. The dividend lies
/// from 0 to n Q, which is below n^2 2^(2b).
TFHEPP2_RARE TFHEPP2_COMPILED Handles group_variances(const Handles& keys, const Handles& numbers, std::size_t groups,
                                                      WordType type) {
  const auto square_of = [](const Handle& x) {
    return record_summands({x, x}, {{.x = 0, .y = 1}}, WordType::of({2 * type_of(x).bits, false}));
  };
  const Handles counts = counts_or_ones(keys, groups);
  const Handles totals = whole_sums(keys, numbers, groups);
  const Handles squares = whole_sums(keys, map_list(numbers, square_of), groups);
  return map_indices(groups, [&](std::size_t i) {
    const Handle scaled = record_summands({counts[i], squares[i], totals[i], totals[i]},
                                          {{.x = 0, .y = 1}, {.x = 2, .y = 3, .factor = WideInteger::of(-1)}},
                                          WordType::of({2 * type_of(totals[i]).bits, false}));
    return quotient_as(scaled, square_of(counts[i]), type);
  });
}

/// Moves the records whose flags are set to the front, in their order, and returns the first so many.
///
/// Each must move down by the number of others before it. It does so by one bit of that number at a time, from the
/// lowest, and then no two meet: their distances differ by less than their places do. What a record leaves behind has
/// the distance 0, and is overwritten or becomes zeros in the end.
TFHEPP2_RARE inline KeptRecords keep_records(std::vector<Handles> records, const Handles& flags, std::size_t most) {
  const WordType type = count_type(records.size() - 1);
  const Handles no_distance{constant_beside(flags[0], 0, type)};
  Handle dropped = no_distance[0];
  for (std::size_t i = 0; i < records.size(); ++i) {
    records[i].push_back(choose_leaves(flags[i], {dropped}, no_distance, false)[0][0]);
    dropped = record_summands({dropped, constant_beside(flags[0], 1, type), flags[i]},
                              {{.x = 0}, {.x = 1}, {.x = 2, .factor = WideInteger::of(-1)}}, type);
  }
  for (int bit = 0; (records.size() - 1) >> bit != 0; ++bit) {
    for (std::size_t to = 0, from = std::size_t{1} << bit; from < records.size(); ++to, ++from) {
      const Handle own = record(op::slice, {&records[from].back(), 1}, WordType::of({1, false}), {bit});
      const Handle moves = record(op::any, {&own, 1}, flag_type);
      records[to] = choose_leaves(moves, records[from], records[to], false)[0];
      records[from].back() = choose_leaves(moves, no_distance, {records[from].back()}, false)[0][0];
    }
  }
  records.resize(most);
  const Handle count = record(op::sum, flags, WordType::of({32, false}), total_attributes(flags.size()));
  for (std::size_t i = 0; i < most; ++i) {
    records[i].pop_back();
    const Handle place = constant_beside(count, i, type_of(count));
    records[i] =
        choose_leaves(compare_leaves({&place, 1}, {&count, 1}, if_below), records[i], zeros_like(records[i]), false)[0];
  }
  return {std::move(records), count};
}

inline std::vector<Handles> sorted_by_first(std::vector<Handles> records, std::size_t key_size) {
  const std::size_t count = records.size();
  return first_records(std::move(records), {key_size}, count);
}

/// Throws `SizeError` on a value without leaves, such as an empty range.
inline std::size_t leaves_in_key(const Handles& key) {
  if (key.empty()) throw SizeError("a key must hold something");
  return key.size();
}

TFHEPP2_RARE TFHEPP2_COMPILED KeptRecords distinct_records(std::vector<Handles> records) {
  const std::size_t size = leaves_in_key(records[0]);
  records = sorted_by_first(std::move(records), size);
  const Handles is_new = map_indices(records.size(), [&](std::size_t i) {
    return i == 0 ? constant_beside(records[0][0], 1, flag_type)
                  : compare_leaves(records[i - 1], records[i], if_unequal);
  });
  return keep_records(std::move(records), is_new, is_new.size());
}

/// Among equal values those of the first range come first. So a value of both has one place at which they change.
TFHEPP2_RARE TFHEPP2_COMPILED KeptRecords common_records(std::vector<Handles> a, std::vector<Handles> b) {
  const std::size_t size = leaves_in_key(a[0]);
  const std::size_t first = a.size();
  a.insert(a.end(), b.begin(), b.end());
  for (std::size_t i = 0; i < a.size(); ++i) a[i].push_back(constant_beside(a[0][0], i < first ? 0 : 1, flag_type));
  a = sorted_by_first(std::move(a), size + 1);
  const Handles is_common = map_indices(a.size() - 1, [&](std::size_t i) {
    const Handle is_same = compare_leaves(std::span(a[i]).first(size), std::span(a[i + 1]).first(size), if_equal);
    const Handle changes = compare_leaves({&a[i].back(), 1}, {&a[i + 1].back(), 1}, if_unequal);
    return record(op::gate, std::array{is_same, changes}, flag_type, {static_cast<int>(AnyGate::and_)});
  });
  a.pop_back();
  for (Handles& record : a) record.pop_back();
  return keep_records(std::move(a), is_common, std::min(first, b.size()));
}

/// All are sorted by their keys and then by their numbers, which start with the rows. Each takes the row and the flag
/// of the one before if their keys are equal. Sorting by the numbers again brings what is wanted back to its place.
TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handles> matching_records(std::vector<Handles> wanted,
                                                                    std::vector<Handles> keys,
                                                                    const std::vector<Handles>& rows) {
  const std::size_t size = leaves_in_key(wanted[0]);
  const Handle anchor = wanted[0][0];
  keys.insert(keys.end(), wanted.begin(), wanted.end());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i].push_back(constant_beside(anchor, i, count_type(keys.size() - 1)));
    for (const Handle& leaf : i < rows.size() ? rows[i] : zeros_like(rows[0])) keys[i].push_back(leaf);
    keys[i].push_back(constant_beside(anchor, i < rows.size() ? 1 : 0, flag_type));
  }
  const std::vector<Handles> sorted = sorted_by_first(std::move(keys), size + 1);
  std::vector<Handles> numbered;
  Handles match;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto key_of = [&](std::size_t place) { return std::span(sorted[place]).first(size); };
    const Handles own(&sorted[i][size + 1], sorted[i].data() + sorted[i].size());
    match = i == 0 ? own : choose_leaves(compare_leaves(key_of(i - 1), key_of(i), if_equal), match, own, false)[0];
    numbered.push_back(match);
    numbered.back().insert(numbered.back().begin(), sorted[i][size]);
  }
  // Each keeps its number as its first leaf.
  std::vector<Handles> last = first_records(std::move(numbered), {1, true}, wanted.size());
  std::ranges::reverse(last);
  return last;
}

}  // namespace tfhepp2::detail
