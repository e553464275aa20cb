#pragma once

// A table over the blocks of integers, whatever their types.

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail {

/// The widest input that the tree method takes, with the default server key, and the widest of all.
inline constexpr unsigned tree_table_bits = 8;
inline constexpr unsigned widest_table_bits = 16;

struct WideTable {
  /// The bits of each input block. Together, the first block's lowest, they are the index of an entry.
  std::vector<unsigned> block_bits;
  /// A clear table has, for each output, its digit at each index.
  std::vector<std::vector<std::uint8_t>> planes = {};
  /// An encrypted one has the test vectors of a tree's first digit, or one packed table.
  std::vector<SharedTable> hidden = {};

  [[nodiscard]] unsigned bits() const { return std::accumulate(block_bits.begin(), block_bits.end(), 0U); }

  /// A tree reads two blocks at a time.
  [[nodiscard]] std::vector<unsigned> radices() const {
    std::vector<unsigned> result(divide_up(block_bits.size(), 2), 1);
    for (std::size_t i = 0; i < block_bits.size(); ++i) result[i / 2] <<= block_bits[i];
    return result;
  }

  /// Throws `RangeError` if a set is too noisy for the method that must be able to apply it.
  TFHEPP2_COMPILED void require_quiet(const Model& model) const;

  [[nodiscard]] TFHEPP2_COMPILED Attributes attributes() &&;

  friend bool operator==(const WideTable&, const WideTable&) = default;
};

namespace op {

/// Its data is a `WideTable`.
extern const Definition wide_table;

}  // namespace op
}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/lower/tables/wide_table.inl"
#endif
