#pragma once

// What a program means on clear values. Passes fold constants and fill tables by it, and are tested against it.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/ir/program.hpp"

namespace tfhepp2::detail {

/// The results of an operation, wrapped to their types. One without a meaning gives a hash of all that it reads, and
/// samples count as zero.
TFHEPP2_RARE inline ClearResults interpret(const Op& op, ClearOperands in) {
  ClearResults results;
  if (op.definition->meaning != nullptr) {
    results = op.definition->meaning(op, in);
  } else {
    std::uint64_t hash = hash_in(static_cast<std::uint32_t>(op.number), op.data != nullptr ? (*op.data)->hash : 1);
    for (const char letter : std::string_view(op.definition->name)) hash = hash_in(hash, std::uint8_t(letter));
    for (const WideInteger& operand : in) hash = hash_in(hash, operand.word(0));
    for (std::size_t i = 0; i < op.results.size(); ++i) results.push_back(WideInteger::of(hash_in(hash, i)));
  }
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] = op.results[i].kind == WordType::samples ? WideInteger{} : results[i].wrapped(op.results[i].shape());
  return results;
}

/// The outputs of a program. `input(number)` is wrapped to the type of that input.
inline LeanVector<WideInteger> interpret(const Program& program, FunctionRef<WideInteger(int)> input) {
  LeanVector<WideInteger> values;
  LeanVector<WideInteger> operands;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Op op = program[i];
    if (op.is(op::input) && op.results[0].kind != WordType::samples) {
      values.push_back(input(op.number).wrapped(op.shape()));
      continue;
    }
    operands.clear();
    for (const WordId word : op.operands) operands.push_back(values[word]);
    for (const WideInteger& result : interpret(op, operands)) values.push_back(result);
  }
  operands.clear();
  for (const WordId word : program.outputs) operands.push_back(values[word]);
  return operands;
}

/// A bound on each word of a program. One that could wrap has only that of its type.
TFHEPP2_RARE inline LeanVector<std::uint64_t> find_bounds(const Program& program) {
  LeanVector<std::uint64_t> bounds;
  LeanVector<std::uint64_t> operands;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Op op = program[i];
    operands.clear();
    for (const WordId word : op.operands) operands.push_back(bounds[word]);
    const std::uint64_t bound = op.definition->bound != nullptr ? op.definition->bound(op, operands) : unbounded;
    for (const WordType& type : op.results) {
      const unsigned bits = type.bits - (type.is_signed ? 1 : 0);
      const std::uint64_t most = bits < 64 ? (std::uint64_t{1} << bits) - 1 : unbounded;
      bounds.push_back(bound <= most ? bound : type.is_signed ? unbounded : most);
    }
  }
  return bounds;
}

}  // namespace tfhepp2::detail
