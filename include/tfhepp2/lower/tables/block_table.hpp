#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "tfhepp2/graph/node.hpp"
#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail {

/// A table on one block, as a graph takes it.
struct BlockTable {
  SharedTable node;
  int largest = 0;  ///< of its entries

  /// The number of entries is a power of two. A block may hold more than their bits, which count for nothing.
  static BlockTable of(const std::vector<unsigned>& entries, unsigned table_bits) {
    TableData table{.shift = unit_of(table_bits) / 2};
    for (std::size_t m = 0; m >> table_bits == 0; ++m)
      table.entries.push_back(static_cast<Phase>(entries[m % entries.size()]) * unit_of(table_bits));
    return {share(std::move(table)), static_cast<int>(*std::max_element(entries.begin(), entries.end()))};
  }

  [[nodiscard]] Attributes attributes() const {
    return {.data = attach(*this, {.hash = node->hash(), .bytes = node->bytes()})};
  }

  friend bool operator==(const BlockTable& a, const BlockTable& b) { return is_same_table(a.node, b.node); }
};

}  // namespace tfhepp2::detail
