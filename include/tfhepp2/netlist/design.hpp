#pragma once

// What a reader makes of a file.

#include <cstddef>
#include <string>
#include <vector>

#include "tfhepp2/lower/gates/logic.hpp"

namespace tfhepp2 {

/// A named input or output of a `Netlist`.
struct Port {
  std::string name;
  /// For each of its bits, the least significant first, the place among all inputs or outputs in the file's order.
  std::vector<std::size_t> positions;

  friend bool operator==(const Port&, const Port&) = default;
};

namespace detail {

/// The inputs of the logic are the file's and then the latches. Its outputs are the file's and then their next values.
struct Design {
  Logic logic;
  std::vector<Port> inputs = {};
  std::vector<Port> outputs = {};
  std::vector<bool> initial = {};  ///< by latch
  std::string unordered = {};      ///< a port whose least significant bit may be at either end, if there is one

  [[nodiscard]] std::size_t input_bits() const { return logic.first_gate() - 1 - initial.size(); }
  [[nodiscard]] std::size_t output_bits() const { return logic.outputs.size() - initial.size(); }
};

}  // namespace detail

}  // namespace tfhepp2
