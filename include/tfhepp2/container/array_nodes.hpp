#pragma once

// The operations of `Array`, whatever its types. Each throws as `apply_operation` does, and `MissingKeyError` unless
// the evaluator has the keys of the circuit set.

#include <cstddef>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/array_shape.hpp"
#include "tfhepp2/integer/integer_operand.hpp"
#include "tfhepp2/runtime/backend.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// The blocks of its value are ring samples, or zero.
struct ArrayState {
  ValueType type;
  const Kernels* kernels = nullptr;
  std::size_t size = 0;
  double wear = 0;
  Handle handle = {};
};

/// Throws as `ArrayShape::require_sound` does. `empty` has the type and the kernels.
TFHEPP2_COMPILED ArrayState pack_array(ArrayState empty, std::span<const IntegerOperand> values);
TFHEPP2_COMPILED LeanVector<Handle> unpack_array(const ArrayState& array);

TFHEPP2_COMPILED Handle read_array(const ArrayState& array, const IntegerOperand& index);
TFHEPP2_COMPILED ArrayState write_array(ArrayState array, const IntegerOperand& index, const IntegerOperand& value);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/container/array_nodes.inl"
#endif
