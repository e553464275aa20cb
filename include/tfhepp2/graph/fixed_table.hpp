#pragma once

#include <array>

#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

/// The table `make(unit)` for the blocks of a set with so many table bits, which is made once for the whole program.
/// The tables never die, so that static destructors can still compute.
template <class Make>
const SharedTable& fixed_table(unsigned table_bits, const Make& make) {
  using Tables = std::array<SharedTable, turn_bits - 1>;
  static const Tables* const tables = [&] {
    auto* all = new Tables;
    for (unsigned bits = 1; bits < all->size(); ++bits) (*all)[bits] = share(make(unit_of(bits)));
    return all;
  }();
  return (*tables)[table_bits];
}

}  // namespace tfhepp2::detail
