#pragma once

// Clear tables whose index is flags, and so takes no rotation.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/ir/interpreter.hpp"
#include "tfhepp2/lower/ladders/chooser.hpp"

namespace tfhepp2::detail {

/// A clear list, and the flags that spell a place in it.
struct ClearTable {
  Flags index;
  LeanVector<WideInteger> entries = {};
};

/// Result `which` of an operation for each value of the `index`, which has all its operands' bits that are no
/// constants. `bits` and `bounds` go by word.
TFHEPP2_RARE inline ClearTable tabulate(const Op& op, std::size_t which, Flags index, std::span<const Flags> bits,
                                        Bounds bounds) {
  ClearTable table{std::move(index)};
  ClearResults operands(op.operands.size());
  for (std::size_t place = 0; place >> table.index.size() == 0; ++place) {
    bool is_possible = true;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const WordId word = op.operands[i];
      LeanVector<std::uint64_t, 4> words(divide_up(bits[word].size(), 64));
      for (std::size_t j = 0; j < bits[word].size(); ++j) {
        const Flag bit = bits[word][j];
        const std::size_t own =
            bit < 2 ? 0 : place >> (std::ranges::find(table.index, bit & ~1U) - table.index.begin());
        words[j / 64] |= std::uint64_t{(own ^ bit) & 1U} << j % 64;
      }
      operands[i] = {words, op.operand_type(i).shape()};
      is_possible = is_possible && words[0] <= bounds[word];
    }
    table.entries.push_back(is_possible ? interpret(op, operands)[which] : WideInteger{});
  }
  return table;
}

/// So many bits of the entry that an index names, or zero.
TFHEPP2_RARE inline Flags bits_of_entry(FlagGraph& flags, const ClearTable& table, unsigned count) {
  Flags result;
  for (unsigned bit = 0; bit < count; ++bit) {
    Flags column;
    for (const WideInteger& entry : table.entries) column.push_back(entry.bit(bit));
    result.push_back(pick(std::move(column), table.index, [&](auto... in) { return flags.choose(in...); }));
  }
  return result;
}

/// The ladder of the entry that an index names, or zero.
///
/// A stride of entries share a polynomial, in which the low bits of the index turn the right one to the front. This
/// is the vertical packing of Chillotti et al., "TFHE: Fast Fully Homomorphic Encryption over the Torus".
TFHEPP2_RARE inline Ladder ladder_of_entry(LadderChooser& chooser, const ClearTable& table, std::size_t rungs,
                                           std::size_t stride) {
  const std::size_t turning = std::min<std::size_t>(exact_log2(stride), index_bits(table.entries.size()));
  LeanVector<Ladder> polynomials;
  for (std::span<const WideInteger> rest = table.entries; !rest.empty();) {
    const std::size_t count = std::min(std::size_t{1} << turning, rest.size());
    polynomials.push_back(chooser.ladders.clear(rest.first(count), rungs, stride, 1));
    rest = rest.subspan(count);
  }
  Ladder result = pick(std::move(polynomials), std::span(table.index).subspan(turning),
                       [&](auto... in) { return chooser.choose(in...); });
  for (std::size_t i = 0; i < turning; ++i)
    result = chooser.choose(table.index[i], chooser.ladders.sum({{.ladder = result, .exponent = -(1 << i)}}), result);
  return result;
}

}  // namespace tfhepp2::detail
