#pragma once

// The operations on records and on ranges of them, whatever their types. A record is the list of its leaves. Each
// throws as `record` does.

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "tfhepp2/lower/integers.hpp"
#include "tfhepp2/runtime/record.hpp"

namespace tfhepp2::detail {

/// `condition ? a : b` and, with `both`, the other record after it. All blocks move together. On a set for gates, each
/// leaf takes a MUX.
TFHEPP2_COMPILED std::array<Handles, 2> choose_leaves(const Handle& condition, const Handles& a, const Handles& b,
                                                      bool both);

/// The first leaf in which they differ decides. There is at least one.
TFHEPP2_COMPILED Handle compare_leaves(std::span<const Handle> a, std::span<const Handle> b, const Outcomes& outcomes);

/// The record that the index names, or zeros. There is at least one, and all have leaves of the same types.
TFHEPP2_COMPILED Handles leaves_at(std::span<const Handles> records, const Handle& index);

/// Whether any of some flags is set, on any set. There is at least one.
TFHEPP2_COMPILED Handle any_flag(std::span<const Handle> flags);

/// The order of records that start with the leaves of their keys.
struct Ranking {
  std::size_t key_size;
  bool descending = false;
};

/// The record that comes first, and among equals the earliest. There is at least one.
TFHEPP2_COMPILED Handles first_record(std::vector<Handles> records, const Ranking& ranking);

/// The first `count` records, in order. Equal keys may change places.
TFHEPP2_COMPILED std::vector<Handles> first_records(std::vector<Handles> records, const Ranking& ranking,
                                                    std::size_t count);

/// Whether the later of two records must go before the earlier.
using Overtakes = FunctionRef<Handle(const Handles& earlier, const Handles& later)>;

/// All of them in that order. There is at least one, and equal ones may change places.
TFHEPP2_COMPILED std::vector<Handles> sorted_records(std::vector<Handles> records, Overtakes overtakes);

/// The one with so many before it, by rising keys.
TFHEPP2_COMPILED Handles record_of_rank(std::vector<Handles> records, std::size_t key_size, std::size_t rank);

// The queries. Each list has at least one entry.

/// A value for each group, of the numbers whose keys name it. Without numbers, the sums count the keys.
TFHEPP2_COMPILED Handles group_sums(const Handles& keys, const Handles& numbers, std::size_t groups, WordType type);
TFHEPP2_COMPILED Handles group_means(const Handles& keys, const Handles& numbers, std::size_t groups, WordType type);
TFHEPP2_COMPILED Handles group_variances(const Handles& keys, const Handles& numbers, std::size_t groups,
                                         WordType type);

/// Some records and then zeros, with the number of the former in 32 bits.
struct KeptRecords {
  std::vector<Handles> records;
  Handle count;
};

TFHEPP2_COMPILED KeptRecords distinct_records(std::vector<Handles> records);
TFHEPP2_COMPILED KeptRecords common_records(std::vector<Handles> a, std::vector<Handles> b);
/// For each wanted key, a record that ends in the first row with that key, or zeros, and in whether there is one.
TFHEPP2_COMPILED std::vector<Handles> matching_records(std::vector<Handles> wanted, std::vector<Handles> keys,
                                                       const std::vector<Handles>& rows);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/container/leaves.inl"
#include "tfhepp2/container/queries.inl"
#endif
