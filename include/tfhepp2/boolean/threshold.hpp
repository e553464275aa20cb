#pragma once

// Gates as nodes, on any parameter set. A bit is a block of value 0 or 1. A gate scales its inputs so that they lie a
// quarter turn apart, adds them to a constant, and bootstraps the sign of the sum.

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/graph/wire.hpp"
#include "tfhepp2/runtime/value.hpp"

namespace tfhepp2 {

/// The gates of two inputs.
enum class Gate : std::uint8_t { and_, nand, or_, nor, xor_, xnor };

namespace detail {

/// Those of `Gate`, in its order, and the others.
enum class AnyGate : std::uint8_t { and_, nand, or_, nor, xor_, xnor, majority, mux, negate };

/// `write_batch` for gates of so many inputs.
TFHEPP2_COMPILED void write_gates(const SharedRuntime& runtime, std::size_t count, std::size_t arity,
                                  FunctionRef<const Handle&(std::size_t)> in, FunctionRef<Handle&(std::size_t)> out,
                                  FunctionRef<AnyGate(std::size_t)> gate);

/// A batch of one, on the runtime of its inputs.
TFHEPP2_COMPILED Handle write_gate(AnyGate gate, std::span<const Handle> in);

}  // namespace detail
}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/boolean/threshold.inl"
#endif
