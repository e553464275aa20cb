#pragma once

// From the operands of an integer operation to numerals in a graph, and from its numerals to values.

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/comparison.hpp"
#include "tfhepp2/integer/integer_operand.hpp"
#include "tfhepp2/integer/numeral.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// Writes an operation on its operands' exact values, with this shape for its type. It may depend on nothing else.
using Operation = LeanVector<Numeral> (*)(Builder&, Numerals, IntegerShape);

/// Records an operation, which gives a numeral for each of `results`. Throws as `Recording` does, and `RangeError` on a
/// set that takes no integers.
TFHEPP2_COMPILED LeanVector<Handle> apply_operation(std::span<const IntegerOperand> operands, IntegerShape shape,
                                                    std::span<const ValueType> results, Operation operation);

/// The same for one that has data of its own, whose recipe is therefore not kept.
TFHEPP2_COMPILED LeanVector<Handle> apply_once(std::span<const IntegerOperand> operands,
                                               std::span<const ValueType> results,
                                               FunctionRef<LeanVector<Numeral>(Builder&, Numerals)> operation);

/// The same for a comparison of the first half of the operands with the second. Against a constant it may offer a
/// diagram; see choose_diagrams.hpp.
TFHEPP2_COMPILED Handle apply_comparison(std::span<const IntegerOperand> operands, const Outcomes& outcomes);

/// The same for a choice by a flag, which is the first operand. The values for true follow, and then those for false,
/// all of the shapes of `types`. With `both`, those that were not chosen follow the results.
TFHEPP2_COMPILED LeanVector<Handle> apply_selection(std::span<const IntegerOperand> operands,
                                                    std::span<const ValueType> types, bool both);

/// The same for a sum, whose summands name the operands. It may later become part of a longer one; see fuse_sums.hpp.
TFHEPP2_COMPILED Handle apply_sum(std::span<const IntegerOperand> operands, std::span<const Summand> summands,
                                  IntegerShape shape);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/apply.inl"
#endif
