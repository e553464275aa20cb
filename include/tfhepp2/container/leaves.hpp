#pragma once

// The operations on records and on ranges of them, whatever their types. A record is the list of its leaves. Each
// throws as `apply_operation` does.

#include <cstddef>
#include <span>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/integer/apply.hpp"

namespace tfhepp2::detail {

struct Leaf {
  Handle handle;
  ValueType type;

  [[nodiscard]] IntegerOperand number() const { return IntegerOperand::of(handle, type); }
};

using Leaves = LeanVector<Leaf>;

/// A constant with the runtime and the scope of `other`. Its digits are counted from the least significant.
TFHEPP2_COMPILED Leaf constant_leaf(const Handle& other, ValueType type, FunctionRef<unsigned(std::size_t)> digit);

/// `condition ? a : b`. All blocks move together. On a set for gates, each leaf takes a MUX.
TFHEPP2_COMPILED Leaves select_leaves(const Handle& condition, const Leaves& a, const Leaves& b);
TFHEPP2_COMPILED void swap_leaves(const Handle& condition, Leaves& a, Leaves& b);

/// The first leaf in which they differ decides. There is at least one.
TFHEPP2_COMPILED Handle compare_leaves(std::span<const Leaf> a, std::span<const Leaf> b, const Outcomes& outcomes);

/// The record that the index names, or zeros. There is at least one, and all have leaves of the same types.
TFHEPP2_COMPILED Leaves leaves_at(std::span<const Leaves> records, const IntegerOperand& index);

/// Whether any of some flags is set, on any set. There is at least one.
TFHEPP2_COMPILED Handle any_flag(const Leaves& flags);

/// `first_set` for some flags, of which there is at least one. The position has this type.
TFHEPP2_COMPILED LeanVector<Handle> first_flag(const Leaves& flags, ValueType type);

/// The order of records that start with the leaves of their keys.
struct Ranking {
  std::size_t key_size;
  bool descending = false;
};

/// The record that comes first, and among equals the earliest. There is at least one.
TFHEPP2_COMPILED Leaves first_record(LeanVector<Leaves> records, const Ranking& ranking);

/// The first `count` records, in order. Equal keys may change places.
TFHEPP2_COMPILED LeanVector<Leaves> first_records(LeanVector<Leaves> records, const Ranking& ranking,
                                                  std::size_t count);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/container/leaves.inl"
#endif
