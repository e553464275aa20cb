#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"

namespace tfhepp2::detail {

/// Its digits are never negative, and may be larger than 3. The last rotation gives either result for no more.
TFHEPP2_RARE inline Wire is_nonzero(Builder& builder, const Numeral& x, int if_so = 1, int if_zero = 0) {
  // Digits cannot cancel, so several are read at once.
  LeanVector<Wire> rest = x.digits;
  for (;;) {
    LeanVector<Wire> sums(1);
    for (const Wire& wire : rest) {
      if (builder.readable(sums.back() + wire)) {
        sums.back() = sums.back() + wire;
      } else {
        sums.push_back(wire);
      }
    }
    if (sums.size() == 1) return builder.lookup(sums[0], [&](int value) { return value != 0 ? if_so : if_zero; });
    for (Wire& sum : sums) sum = builder.lookup(sum, [](int value) { return value != 0; });
    rest = std::move(sums);
  }
}

/// The outcome that the last non-zero one of `differences`, each in [-3, 3], decides. One bootstrap reads a difference
/// and the signs of two groups of higher ones, so the work is at most one bootstrap each, in a logarithmic number of
/// layers.
TFHEPP2_RARE inline Wire decide(Builder& builder, std::span<const Wire> differences, const Outcomes& outcomes) {
  if (differences.empty()) return Wire::constant(outcomes.equal);
  const auto outcome = [&](int sum) { return sum < 0 ? outcomes.below : sum == 0 ? outcomes.equal : outcomes.above; };
  // One bootstrap reads two differences if they have four values each, as against a constant. On a quiet set it reads
  // any two: 4 d1 + d0 lies in [-15, 15] and has their sign, and its values that are 16 apart have opposite signs, as a
  // table needs. Groups of 3k + 2 end in such pairs only.
  const auto pair_at = [&](std::size_t i) { return 4 * differences[i + 1] + differences[i]; };
  const bool narrow =
      std::all_of(differences.begin(), differences.end(), [](const Wire& d) { return d.degree() <= 3; });
  if (narrow && differences.size() == 2 && builder.readable(Builder::joined(differences[1], differences[0])))
    return builder.lookup(differences[1], differences[0],
                          [&](int upper, int lower) { return outcome(4 * upper + lower); });
  bool by_pairs = differences.size() >= 2;
  for (std::size_t i = 0; by_pairs && i + 1 < differences.size(); ++i)
    by_pairs = builder.readable(pair_at(i).wrapping(0, 15));
  if (by_pairs && differences.size() == 2) return builder.lookup(pair_at(0), outcome);
  if (by_pairs && outcomes.below == outcomes.above && differences.size() > 5) {  // then no order need be kept
    Numeral unequal;
    for (std::size_t i = 0; i < differences.size(); i += 2)
      unequal.digits.push_back(
          builder.lookup(i + 1 < differences.size() ? pair_at(i) : differences[i], [](int d) { return d != 0; }));
    return is_nonzero(builder, unequal, outcomes.above, outcomes.equal);
  }
  // The higher differences make two groups, whose signs weigh 4 and 8. Each weight is above all that the lower terms
  // can add up to. Where pairs can be read, the first group is of a size 3k + 2 that is near a half.
  const auto higher = differences.subspan(1);
  const std::size_t half =
      (narrow || by_pairs) && higher.size() >= 2 ? (higher.size() - 1) / 6 * 3 + 2 : higher.size() / 2;
  const Wire middle = decide(builder, higher.first(half), {-4, 0, 4});
  const Wire top = decide(builder, higher.subspan(half), {-8, 0, 8});
  return builder.lookup(differences[0] + middle + top, outcome);
}

/// Appends the differences of the digits of two numerals, which outrank those that are there.
TFHEPP2_RARE inline void append_differences(Builder& builder, LeanVector<Wire>& differences, const Numeral& a,
                                            const Numeral& b, bool are_ordered) {
  const auto append = [&](const Wire& difference) {
    if (difference.low > 0 || difference.high < 0) differences.clear();
    if (difference.low != 0 || difference.high != 0) differences.push_back(difference);
  };
  if (const auto clear = b.clear(); clear && clear->wrapped(a.shape) != *clear)
    return append(Wire::constant(clear->negative() ? 1 : -1));

  const IntegerShape shape = common_shape(a.shape, b.shape);
  std::array numerals{resize(builder, a, shape), resize(builder, b, shape)};
  for (Numeral& numeral : numerals) {
    if (!shape.is_signed || !are_ordered) break;  // equality needs no signs
    numeral.digits.back() =
        builder.lookup(numeral.digits.back(), [&](int value) { return numeral.worth(shape.digits() - 1, value); });
  }
  for (std::size_t i = 0; i < shape.digits(); ++i) append(numerals[0].digits[i] - numerals[1].digits[i]);
}

/// Compares the exact values of numerals of any shapes. Lists of one length are ordered by the first pair that differs.
TFHEPP2_RARE inline Wire compare(Builder& builder, Numerals a, Numerals b, const Outcomes& outcomes) {
  if (!a.empty() && b[0].precedes(a[0])) return compare(builder, b, a, outcomes.mirrored());
  LeanVector<Wire> differences;
  for (std::size_t i = a.size(); i-- > 0;)
    append_differences(builder, differences, a[i], b[i], outcomes.below != outcomes.above);
  // The lowest differences do not count if all their values give the outcome of a tie, as in x < 0.
  const auto counts = [&](const Wire& difference) {
    return (difference.low < 0 && outcomes.below != outcomes.equal) ||
           (difference.high > 0 && outcomes.above != outcomes.equal);
  };
  return decide(builder, {std::ranges::find_if(differences, counts), differences.end()}, outcomes);
}

inline Wire compare(Builder& builder, const Numeral& a, const Numeral& b, const Outcomes& outcomes) {
  return compare(builder, Numerals(&a, 1), Numerals(&b, 1), outcomes);
}

}  // namespace tfhepp2::detail
