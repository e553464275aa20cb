#pragma once

#include <cstddef>

#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

/// What plans and schedules know of a device that takes the set's own rotations off the host's threads. The figures
/// are not measured at run time, so that a plan does not differ from run to run.
struct Offload {
  std::size_t width = 0;  ///< its processors, each of which rotates by itself; 0 if there is no device
  std::size_t batch = 0;  ///< the rotations that keep them all at their best
  std::size_t lanes = 0;  ///< the batches that may be on their way at once, each with a thread of the host
  double speed = 1;       ///< of one processor, in threads of the host
  double host_price = 1;  ///< the rotations that it does while the threads of the host together do one

  [[nodiscard]] bool takes(const Node& node) const {
    return width > 0 && node.kind <= Kind::rotate && !node.needs_circuit_set();
  }

  /// How many rotate side by side, on a host of so many threads.
  [[nodiscard]] std::size_t workers(std::size_t threads) const { return width > 0 ? width : threads; }
};

}  // namespace tfhepp2::detail
