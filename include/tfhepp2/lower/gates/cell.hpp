#pragma once

#include <cstdint>
#include <vector>

#include "tfhepp2/lower/gates/cuts.hpp"

namespace tfhepp2::detail {

/// One step of a mapped circuit: one or two gates as functions of the same leaves.
struct Cell {
  struct Result {
    std::uint32_t node = none;
    Truth truth = 0;
    Weights weights = {};  ///< of a rotation for it alone
    /// Whether it must be an ordinary bit. One that is only XORed stands at half a turn, where its noise counts least.
    bool is_bit = false;
  };

  CutLeaves leaves = {};
  bool is_free = false;  ///< if so, it is the XOR of its leaves or the negation of that, and is only XORed
  Result first = {};
  Result second = {};
  Weights joint = {};  ///< of a rotation for both
};

/// Each cell comes after those of its leaves.
using Cells = std::vector<Cell>;

}  // namespace tfhepp2::detail
