#pragma once

// The operations on flags and integers, with their attributes. lower/definitions/ has what each means and how it is
// lowered. All work on the exact values of operands of any types, and wrap their results.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2 {

/// The gates of two inputs.
enum class Gate : std::uint8_t { and_, nand, or_, nor, xor_, xnor };

namespace detail {

/// The gates of `Gate`, in its order, and the others.
enum class AnyGate : std::uint8_t { and_, nand, or_, nor, xor_, xnor, majority, mux, negate };

/// Gates in a row. Bit i is operand i, and after the operands come the results of the gates.
struct GateList {
  struct Entry {
    AnyGate gate;
    std::array<std::uint32_t, 3> in;

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  LeanVector<Entry> gates;
  LeanVector<std::uint32_t> outputs;

  friend bool operator==(const GateList&, const GateList&) = default;
};

/// An operand times a clear factor, or the product of two times 1 or -1. It names them by their places.
struct Summand {
  std::size_t x = 0;
  std::size_t y = SIZE_MAX;
  WideInteger factor = WideInteger::of(1);

  [[nodiscard]] bool is_product() const { return y != SIZE_MAX; }
  [[nodiscard]] bool is_unit() const { return factor == WideInteger::of(1) || factor == WideInteger::of(-1); }

  friend bool operator==(const Summand&, const Summand&) = default;
};

using Summands = LeanVector<Summand>;

inline Attributes sum_attributes(Summands summands) {
  Measures measures{.bytes = sizeof(Summand) * summands.size()};
  for (const Summand& summand : summands)
    measures.hash = hash_in(hash_in(measures.hash, summand.x + (summand.y << 16U)), summand.factor.word(0));
  return {.data = attach(std::move(summands), measures)};
}

/// The attributes of the plain sum of so many operands.
inline Attributes total_attributes(std::size_t count) {
  Summands summands;
  for (std::size_t i = 0; i < count; ++i) summands.push_back({.x = i});
  return sum_attributes(std::move(summands));
}

/// What a comparison gives when its first operand is below, equal to and above the second.
struct Outcomes {
  int below, equal, above;

  /// The outcomes of the comparison with its operands exchanged.
  [[nodiscard]] constexpr Outcomes mirrored() const { return {above, equal, below}; }

  /// Outcomes of 0 and 1 as the number of an operation, and back.
  [[nodiscard]] constexpr int number() const { return 4 * below + 2 * equal + above; }
  static constexpr Outcomes of(int number) { return {number / 4, number / 2 % 2, number % 2}; }
};

// Operations that give a flag.
inline constexpr Outcomes if_equal{0, 1, 0};
inline constexpr Outcomes if_unequal{1, 0, 1};
inline constexpr Outcomes if_below{1, 0, 0};
inline constexpr Outcomes if_at_most{1, 1, 0};
inline constexpr Outcomes if_above{0, 0, 1};
inline constexpr Outcomes if_at_least{0, 1, 1};

/// A function of few digits. Digit i of the operands, end to end, lies below `radices[i]`, and the first runs fastest.
struct WordTable {
  LeanVector<unsigned> radices;
  LeanVector<std::uint64_t> entries;

  friend bool operator==(const WordTable&, const WordTable&) = default;
};

namespace op {

/// Its number is an `AnyGate`.
extern const Definition gate;
/// Its data is a `GateList`.
extern const Definition gates;

/// Its data is `Summands`.
extern const Definition sum;
/// They truncate. A divisor of zero gives a quotient with all bits set, and the dividend as the remainder.
extern const Definition quotient;
extern const Definition remainder;
extern const Definition divmod;
/// Each gives its result, and whether that differs from the exact one.
extern const Definition overflowing_add;
extern const Definition overflowing_sub;
extern const Definition overflowing_mul;
extern const Definition abs;
/// The square root of its operand times 2^number, rounded down. That of a negative one is zero.
extern const Definition root;

/// The bits of its operand from its number on, which from 0 is a cast. Below bit 0 they are zero.
extern const Definition slice;
extern const Definition complement;
extern const Definition bit_and;
extern const Definition bit_or;
extern const Definition bit_xor;
/// Its data is a `BitFunction`.
extern const Definition bit_function;
/// With the number 1 these move left, and with 0 right.
extern const Definition shift;
extern const Definition rotate;
extern const Definition popcount;
/// With the number 1 it counts from the top, and with 0 from the bottom.
extern const Definition count_zeros;

/// The first half of the operands against the second, where the first pair that differs decides. Its number is that of
/// its `Outcomes`.
extern const Definition compare;
/// The first operand against each of the others, which are constants. Its data is a `LeanVector<int>` of such numbers.
extern const Definition compare_each;
/// For an unsigned number of at most 8 bits, a digit that is at least 2 if that is at least the operation's number.
extern const Definition byte_rank;
/// Whether any operand is not zero.
extern const Definition any;
/// The position of the first flag that is set, or else their count; and whether there is one.
extern const Definition first_set;
/// With the number 1 it gives the larger of two, and with 0 the less.
extern const Definition extreme;

/// A flag, the values for true, and those for false. With the number 1, those that were not chosen follow the results.
extern const Definition select;
/// Records of as many leaves as it has results, end to end, and an index. Outside them it gives zeros.
extern const Definition element_at;
/// Its data is a `WordTable`. With the number 1 its entries go by the sum of the operands, which is below 16.
extern const Definition digit_table;

/// A clear matrix times the operands. Its data is a `std::vector<WideInteger>` of the rows, end to end.
extern const Definition matrix_product;
/// The row of its `ClearDigits` that the operand names, or zeros.
extern const Definition clear_element;
/// The first such row that equals the operand, or else their count; and whether there is one. See `ClearSearch`.
extern const Definition clear_position;
/// A step in finding the key of some rank. It takes that rank, a flag for each key that is still a candidate, and the
/// next digit of each, which is first XORed with the operation's number. It gives the rank and the flags for the next.
extern const Definition keep_candidates;

}  // namespace op
}  // namespace detail
}  // namespace tfhepp2
