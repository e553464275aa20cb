#pragma once

// An encrypted index or key against a clear list. With the optional keys, each takes a decision diagram where that is
// cheaper. Their nodes go straight into the program, since a recipe would be as large as the list.

#include <cstddef>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/integer_operand.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

struct ClearList {
  std::size_t size;
  FunctionRef<WideInteger(std::size_t)> entry;
};

/// The entry that the index names, as a value of this type, or zero. Both throw as `apply_operation` does.
TFHEPP2_COMPILED Handle read_clear(const ClearList& list, const IntegerOperand& index, ValueType type);

/// The position of the first entry that equals the key, or the size, as a value of this type; and whether there is one.
TFHEPP2_COMPILED LeanVector<Handle> find_in_clear(const ClearList& list, const IntegerOperand& key, ValueType type);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/clear_lists.inl"
#endif
