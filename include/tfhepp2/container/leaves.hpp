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

/// The one with so many before it, by rising keys.
TFHEPP2_COMPILED Handles record_of_rank(std::vector<Handles> records, std::size_t key_size, std::size_t rank);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/container/leaves.inl"
#endif
