#pragma once

// Tests of four bits against constants. One multi-value bootstrap serves all sixteen constants, so whatever asks about
// the same bits again takes no further rotation. An answer has four times a bootstrap's variance.

#include <algorithm>
#include <cstdint>
#include <span>

#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/fixed_table.hpp"
#include "tfhepp2/lower/digits/selection.hpp"

namespace tfhepp2::detail {

/// `relation(value, constant)`, which lies in [-1, 1], for the value of two digits and a constant below 16. The
/// relation holds no data.
template <class Relation>
Wire test_nibble(Builder& builder, std::span<const Wire> digits, int constant, Relation relation) {
  const Wire nibble = digit_pair(builder, digits);
  int least = 1;
  int most = -1;
  for (int value = nibble.low; value <= nibble.high; ++value) {
    least = std::min<int>(least, relation(value, constant));
    most = std::max<int>(most, relation(value, constant));
  }
  if (least == most) return Wire::constant(least);
  if (!builder.model().moves) return builder.lookup(nibble, [&](int value) { return relation(value, constant); });

  const SharedTable& all = fixed_table(4, [&](Phase unit) {
    TableData table{.outputs = box_count, .unit = unit};
    for (int i = 0; i < 16 * 16; ++i) table.entries.push_back(relation(i % 16, i / 16) * unit);
    return table;
  });
  return Wire::of(builder.multi_value(nibble, all) + static_cast<std::uint32_t>(constant), least, most, ordinary_unit);
}

TFHEPP2_RARE inline Wire nibble_at_least(Builder& builder, std::span<const Wire> digits, int constant) {
  return test_nibble(builder, digits, constant, [](int value, int other) { return value >= other ? 1 : 0; });
}

/// A wire from 0 to 3 that is at least 2 if four digits are at least a constant from 0 to 255. The sign of the upper
/// nibble's difference decides, and at a tie the lower one does.
TFHEPP2_RARE inline Wire byte_at_least(Builder& builder, std::span<const Wire> digits, int constant) {
  const auto sign = [](int value, int other) { return (value > other ? 1 : 0) - (value < other ? 1 : 0); };
  return test_nibble(builder, digits.subspan(2), constant / 16, sign) +
         nibble_at_least(builder, digits, constant % 16) + 1;
}

}  // namespace tfhepp2::detail
