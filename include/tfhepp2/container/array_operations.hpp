#pragma once

// The operations of `Array`, whatever its types. Each throws as `record` does, and `MissingKeyError` unless the
// evaluator has the keys of the circuit set.

#include <cstddef>
#include <span>

#include "tfhepp2/graph/array_shape.hpp"
#include "tfhepp2/runtime/record.hpp"

namespace tfhepp2::detail {

/// All that is clear of an array.
struct ArrayForm {
  WordType element;
  std::size_t size = 0;
  Wear wear = {};

  friend bool operator==(const ArrayForm&, const ArrayForm&) = default;
};

/// The blocks of its value are ring samples, or zero.
struct ArrayState : ArrayForm {
  Handle handle = {};
};

/// Throws as `ArrayShape::require_sound` does.
TFHEPP2_COMPILED ArrayState pack_array(WordType element, std::span<const Handle> values);
TFHEPP2_COMPILED Handles unpack_array(const ArrayState& array);

TFHEPP2_COMPILED Handle read_array(const ArrayState& array, const Handle& index);
TFHEPP2_COMPILED ArrayState write_array(ArrayState array, const Handle& index, const Handle& value);
/// Refreshes so many next elements, or more if the others could bear no more noise.
TFHEPP2_COMPILED ArrayState refresh_array(ArrayState array, std::size_t count);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/container/array_operations.inl"
#endif
