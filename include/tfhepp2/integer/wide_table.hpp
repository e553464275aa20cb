#pragma once

// A table over the blocks of integers, whatever their types, and the choice of the method that applies it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/lut/tree_plan.hpp"
#include "tfhepp2/runtime/backend.hpp"

namespace tfhepp2::detail {

/// The widest input that the tree method takes, with the default server key, and the widest of all.
inline constexpr unsigned tree_table_bits = 8;
inline constexpr unsigned widest_table_bits = 16;

/// For each output, its digit at each index.
using Planes = std::vector<std::vector<std::uint8_t>>;

/// The bits of each input block. Together, the first block's lowest, they are the index of an entry.
struct TableInputs {
  std::vector<unsigned> block_bits;

  [[nodiscard]] unsigned bits() const { return std::accumulate(block_bits.begin(), block_bits.end(), 0U); }

  /// A tree reads two blocks at a time.
  [[nodiscard]] std::vector<unsigned> radices() const {
    std::vector<unsigned> result(divide_up(block_bits.size(), 2), 1);
    for (std::size_t i = 0; i < block_bits.size(); ++i) result[i / 2] <<= block_bits[i];
    return result;
  }

  /// The planes as a `Tree` takes them.
  [[nodiscard]] auto tree_function(const Planes& planes) const {
    return [&planes, own = radices()](std::span<const unsigned> digits, std::size_t output) {
      std::size_t index = 0;
      for (std::size_t i = digits.size(); i-- > 0;) index = index * own[i] + digits[i];
      return planes[output][index];
    };
  }
};

/// Which methods a set is quiet enough for.
struct TableJudge {
  std::optional<TreePlan> (*plan_tree)(const TableInputs& inputs, const Planes& planes);
  bool (*allows_packing)(unsigned bits);
};

/// All that is particular to a set.
struct TableMethods {
  TableJudge judge;
  const Kernels* circuits;  ///< null if it has no `CircuitSet`
};

class CircuitNodes;
class Recording;

/// Both methods leave each output digit at `coarse_unit`. A last bootstrap makes a clean block of it.
class WideTable {
 public:
  /// A clear table, in every method that takes it. Outputs that are constant, or equal to an earlier one, are not
  /// computed. Throws `RangeError` if the set is too noisy for all methods, as does the other constructor.
  TFHEPP2_COMPILED WideTable(TableInputs inputs, const Planes& planes, const TableJudge& judge);

  /// An encrypted table: a tree with a node's table for each test vector, or one packed table. `largest` bounds each
  /// output.
  TFHEPP2_COMPILED WideTable(TableInputs inputs, std::span<const int> largest, std::optional<TreePlan> tree,
                             std::vector<SharedTable> vectors, SharedTable packed);

  /// Throws `MissingKeyError` unless the back end has the keys of a method, and makes that one ready.
  TFHEPP2_COMPILED void enable(const Backend& backend, const TableMethods& methods) const;

  /// The clean blocks of the result, for the blocks of the arguments.
  [[nodiscard]] TFHEPP2_COMPILED Wires write(const Recording& recording, std::span<const Wire> blocks) const;

 private:
  struct Output {
    std::optional<std::size_t> computed;
    int largest = 0;
  };

  TFHEPP2_COMPILED void finish();
  [[nodiscard]] TFHEPP2_COMPILED bool by_packing(const Backend& backend) const;
  [[nodiscard]] TFHEPP2_COMPILED LeanVector<Wire> write_tree(const CircuitNodes& nodes,
                                                             std::span<const Wire> digits) const;

  TableInputs inputs_;
  std::vector<Output> outputs_;
  std::vector<SharedTable> direct_;  ///< for each computed output, if one rotation reads the whole input
  std::optional<TreePlan> tree_;
  std::vector<SharedTable> vectors_;       ///< of an encrypted tree
  std::vector<SharedTable> multi_values_;  ///< by digit: the clear subtables that it selects from, if any
  std::size_t tree_rotations_ = 0;
  SharedTable packed_;
};

/// `write_batch` for tables of one or two arguments.
TFHEPP2_COMPILED void write_wide_tables(const SharedRuntime& runtime, std::size_t count, std::size_t arity,
                                        FunctionRef<const Handle&(std::size_t)> in,
                                        FunctionRef<Handle&(std::size_t)> out,
                                        FunctionRef<const WideTable&(std::size_t)> table, const TableMethods& methods);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/wide_table.inl"
#endif
