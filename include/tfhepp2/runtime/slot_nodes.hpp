#pragma once

// The bootstraps between the blocks of values and the slots of a list, each of which holds one or two of them.

#include <cstddef>
#include <span>
#include <vector>

#include "tfhepp2/runtime/handles.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// For each slot of some leaves, one block with at most the noise of a flag.
TFHEPP2_COMPILED std::vector<Handle> refresh_slots(const SharedRuntime& runtime, std::span<const Handle> leaves);

/// The leaves of values of these types, whose blocks lie `shared` to a slot. A table must be able to read each slot.
TFHEPP2_COMPILED std::vector<Handle> read_slots(const Handle& slots, std::span<const ValueType> types,
                                                std::size_t shared);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/runtime/slot_nodes.inl"
#endif
