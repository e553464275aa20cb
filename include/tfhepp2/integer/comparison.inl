#pragma once

// The definitions of comparison.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/graph/builder.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED Wire decide(Builder& builder, std::span<const Wire> differences,
                                          const Outcomes& outcomes) {
  if (differences.empty()) return Wire::constant(outcomes.equal);
  const auto outcome = [&](int sum) { return sum < 0 ? outcomes.below : sum == 0 ? outcomes.equal : outcomes.above; };
  // Against a constant a difference has four values, so one bootstrap reads two. Groups of 3k + 2 end in such pairs
  // only.
  const bool narrow =
      std::all_of(differences.begin(), differences.end(), [](const Wire& d) { return d.degree() <= 3; });
  if (narrow && differences.size() == 2 && builder.readable(Builder::joined(differences[1], differences[0])))
    return builder.lookup(differences[1], differences[0],
                          [&](int upper, int lower) { return outcome(4 * upper + lower); });
  const auto higher = differences.subspan(1);
  const std::size_t half = narrow && higher.size() >= 2 ? (higher.size() - 1) / 6 * 3 + 2 : higher.size() / 2;
  const Wire middle = decide(builder, higher.first(half), {-4, 0, 4});
  const Wire top = decide(builder, higher.subspan(half), {-8, 0, 8});
  return builder.lookup(differences[0] + middle + top, outcome);
}

TFHEPP2_RARE TFHEPP2_COMPILED Wire compare(Builder& builder, const Numeral& a, const Numeral& b,
                                           const Outcomes& outcomes) {
  if (b.precedes(a)) return compare(builder, b, a, {outcomes.above, outcomes.equal, outcomes.below});
  if (const auto clear = b.clear(); clear && clear->wrapped(a.shape) != *clear)
    return Wire::constant(clear->negative() ? outcomes.above : outcomes.below);
  const IntegerShape shape = common_shape(a.shape, b.shape);
  std::array numerals{resize(builder, a, shape), resize(builder, b, shape)};
  for (Numeral& numeral : numerals) {
    if (!shape.is_signed || outcomes.below == outcomes.above) break;  // equality needs no signs
    numeral.digits.back() =
        builder.lookup(numeral.digits.back(), [&](int value) { return numeral.worth(shape.digits() - 1, value); });
  }
  LeanVector<Wire> differences;
  for (std::size_t i = 0; i < shape.digits(); ++i) {
    const Wire difference = numerals[0].digits[i] - numerals[1].digits[i];
    if (difference.low > 0 || difference.high < 0) differences.clear();
    if (difference.low != 0 || difference.high != 0) differences.push_back(difference);
  }
  return decide(builder, differences, outcomes);
}

TFHEPP2_RARE TFHEPP2_COMPILED Wire is_nonzero(Builder& builder, const Numeral& x) {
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
    for (Wire& sum : sums) sum = builder.lookup(sum, [](int value) { return value != 0; });
    if (sums.size() == 1) return sums[0];
    rest = std::move(sums);
  }
}

}  // namespace tfhepp2::detail
