#pragma once

// What a definition says of how its operation is written with ladders, and what all who ask that share.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/ir/program.hpp"
#include "tfhepp2/lower/ladders/ladders.hpp"

namespace tfhepp2::detail {

class LadderWriter;

/// The bits that an operation without rules may read.
inline constexpr std::size_t most_tabulated_bits = 10;

/// How result `which` of an operation is written without rotations. One that has no rules is a table, if it has a
/// meaning and reads few bits.
struct LadderRules {
  Flags (*bits)(LadderWriter&, const Op&, std::size_t which) = nullptr;
  /// The ladder of the result times a clear factor. Without this, or if it gives `none`, the ladder comes from the
  /// bits.
  Ladder (*ladder)(LadderWriter&, const Op&, std::size_t which, const WideInteger& factor) = nullptr;
  /// For a value of an upload: the selector of all its bits, or `none` if that is of no use.
  std::uint32_t (*word)(LadderWriter&, const Op&) = nullptr;
  /// Whether that ladder is made of the ladder of operand i. Without this, the bits of all are read.
  bool (*carries)(const Op&, std::size_t i) = nullptr;
  bool adds = false;        ///< whether its bits are far more costly than its ladder
  bool only_moves = false;  ///< whether it takes next to no rotations on digits either
  /// Without this, they hold for all operands.
  bool (*applies)(const Program&, const Op&) = nullptr;
};

/// Null if the operation has none for its operands.
inline const LadderRules* rules_of(const Program& program, const Op& op) {
  const LadderRules* rules = op.definition->ladders;
  return rules == nullptr || rules->applies == nullptr || rules->applies(program, op) ? rules : nullptr;
}

/// Where the bits and the ladder of a word come from.
enum class Origin : std::uint8_t {
  maker,   ///< the rules of its operation
  digits,  ///< its digits, each by a conversion of its own
  bits     ///< the bits from its digits, and the ladder from those
};

/// About the rotations that an operation takes on digits.
inline double digit_work(const Op& op) {
  const LadderRules* rules = op.definition->ladders;
  return op.operands.empty() || (rules != nullptr && rules->only_moves) ? 0 : static_cast<double>(size_of(op));
}

/// The bits of a word with this bound that may be set.
inline std::size_t bits_within(WordType type, std::uint64_t bound) {
  return bound == unbounded ? type.bits
                            : std::min<std::size_t>(type.bits, static_cast<std::size_t>(std::bit_width(bound)));
}

}  // namespace tfhepp2::detail
