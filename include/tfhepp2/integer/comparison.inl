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

TFHEPP2_RARE TFHEPP2_COMPILED Numeral extreme(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape,
                                              bool larger) {
  // Both extremes, of both orders, ask the same question and move the same digits.
  if (b.precedes(a)) return extreme(builder, b, a, shape, larger);
  const Wire below = compare(builder, a, b, {8, 0, 0});
  return select_by_eight(builder, below, resize(builder, a, shape), resize(builder, b, shape), larger);
}

TFHEPP2_RARE TFHEPP2_COMPILED Numeral element_at(Builder& builder, std::span<const Numeral> array, const Numeral& index,
                                                 IntegerShape shape) {
  LeanVector<LeanVector<Wire>> terms(shape.digits());
  // At most one term of a digit is not zero, so they add up until their noise forbids it.
  const auto add = [&](LeanVector<Wire>& sums, Wire term) {
    for (std::size_t level = 0;; ++level) {
      if (level == sums.size()) sums.push_back({});
      if (const Wire sum = (sums[level] + term).within(0, 3); builder.noise(sum) <= 20)
        return static_cast<void>(sums[level] = sum);
      term = builder.clean(std::exchange(sums[level], term));
    }
  };
  for (std::size_t j = 0; j < array.size(); ++j) {
    const auto number = WideInteger::of(j);
    if (number.wrapped(index.shape) != number) break;
    const Wire hit = compare(builder, index, Numeral::constant(number, index.shape), {0, 1, 0});
    for (std::size_t i = 0; i < shape.digits(); ++i)
      add(terms[i], builder.lookup(hit, array[j].digits[i], [](int bit, int digit) { return bit * digit; }));
  }
  Numeral result{{}, shape};
  for (std::size_t i = 0; i < shape.digits(); ++i) {
    Wire sum;
    for (const Wire& part : terms[i]) sum = builder.clean((sum + part).within(0, (1 << shape.digit_bits(i)) - 1));
    result.digits.push_back(sum);
  }
  return result;
}

}  // namespace tfhepp2::detail
