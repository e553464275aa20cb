#pragma once

// An ensemble of trees on integers, and its nodes in a graph.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail {

struct Forest {
  /// A split leads to its second child if the rank of its feature is at least its number, and else to its first.
  struct Branch {
    std::uint32_t first_child = 0;  ///< zero in a leaf, whose number is its value
    std::uint32_t feature = 0;
    std::uint32_t number = 0;
  };

  struct Tree {
    std::vector<Branch> nodes = {};  ///< each before its children
    std::size_t output = 0;
  };

  std::vector<std::uint32_t> largest_ranks;  ///< by feature
  std::vector<Tree> trees;
  std::vector<std::int64_t> bases;  ///< by output; none is negative

  /// The scores in the clear.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<std::int64_t> sums(std::span<const std::int64_t> ranks) const;
};

namespace op {

/// The scores as integers of 64 bits, from the digits of all ranks, end to end. Its data is a shared `Forest`.
extern const Definition forest;

}  // namespace op
}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/tree_nodes.inl"
#endif
