#pragma once

// Sums and tables on single blocks as nodes, on any parameter set.
//
// A sum takes no bootstrap until its noise would pass the set's `max_norm`; then the noisier operand is refreshed
// first. A sum may run into the padding bit, which a bootstrap clears before the next table.

#include <cstddef>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/graph/graph.hpp"
#include "tfhepp2/runtime/value.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2::detail {

/// A block of a `Small<bits>` with nothing above those bits, and the noise of one bootstrap.
TFHEPP2_COMPILED Wire reduced_block(Graph& graph, const Wire& block, unsigned bits);

/// The same for a value, unless it is such a block already.
TFHEPP2_COMPILED Handle reduced_small(const Handle& value, unsigned bits);

/// a + b or a - b, modulo 2^bits.
TFHEPP2_COMPILED Handle add_small(const Handle& a, const Handle& b, unsigned bits, bool subtract);

/// `write_batch` for tables.
TFHEPP2_COMPILED void write_block_tables(const SharedRuntime& runtime, std::size_t count,
                                         FunctionRef<const Handle&(std::size_t)> in,
                                         FunctionRef<Handle&(std::size_t)> out,
                                         FunctionRef<const BlockTable&(std::size_t)> table);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/small_nodes.inl"
#endif
