#pragma once

// The definitions of comparison.hpp, which is included first.

#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace tfhepp2::detail {

TFHEPP2_COMPILED Wire decide(Circuit& circuit, std::span<const Wire> differences, const Outcomes& outcomes) {
  if (differences.empty()) return Wire::constant(outcomes.equal);
  const auto higher = differences.subspan(1);
  const Wire middle = decide(circuit, higher.first(higher.size() / 2), {-4, 0, 4});
  const Wire top = decide(circuit, higher.subspan(higher.size() / 2), {-8, 0, 8});
  return circuit.lookup(differences[0] + middle + top, [&](int sum) {
    return sum < 0 ? outcomes.below : sum == 0 ? outcomes.equal : outcomes.above;
  });
}

TFHEPP2_COMPILED Wire compare(Circuit& circuit, const Numeral& a, const Numeral& b, const Outcomes& outcomes) {
  const IntegerShape shape = common_shape(a.shape, b.shape);
  std::array numerals{resize(circuit, a, shape), resize(circuit, b, shape)};
  for (Numeral& numeral : numerals) {
    if (outcomes.below == outcomes.above) break;  // equality needs no signs
    numeral.digits.back() =
        circuit.lookup(numeral.digits.back(), [&](int value) { return numeral.worth(shape.digits() - 1, value); });
  }
  std::vector<Wire> differences;
  for (std::size_t i = 0; i < shape.digits(); ++i) {
    Wire difference = numerals[0].digits[i] - numerals[1].digits[i];
    if (difference.terms.empty()) difference = Wire::constant(difference.cells / ordinary_unit);
    if (difference.low > 0 || difference.high < 0) differences.clear();
    if (difference.low != 0 || difference.high != 0) differences.push_back(difference);
  }
  return decide(circuit, differences, outcomes);
}

TFHEPP2_COMPILED Wire is_nonzero(Circuit& circuit, const Numeral& x) {
  // Digits cannot cancel, so several are read at once.
  std::vector<Wire> rest = x.digits;
  for (;;) {
    std::vector<Wire> sums(1);
    for (const Wire& wire : rest) {
      if (circuit.readable(sums.back() + wire)) {
        sums.back() = sums.back() + wire;
      } else {
        sums.push_back(wire);
      }
    }
    for (Wire& sum : sums) sum = circuit.lookup(sum, [](int value) { return value != 0; });
    if (sums.size() == 1) return sums[0];
    rest = std::move(sums);
  }
}

TFHEPP2_COMPILED Numeral extreme(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape,
                                 bool larger) {
  const Wire first = compare(circuit, a, b, larger ? Outcomes{0, 0, 1} : Outcomes{1, 0, 0});
  return select(circuit, first, resize(circuit, a, shape), resize(circuit, b, shape));
}

TFHEPP2_COMPILED Numeral element_at(Circuit& circuit, std::span<const Numeral> array, const Numeral& index,
                                    IntegerShape shape) {
  std::vector<std::vector<Wire>> terms(shape.digits(), {Wire{}});
  // At most one term of a digit is not zero, so they add up until their noise forbids it.
  const auto add = [&](std::vector<Wire>& sums, Wire term) {
    for (std::size_t level = 0;; ++level) {
      if (level == sums.size()) sums.emplace_back();
      if (const Wire sum = (sums[level] + term).within(0, 3); circuit.noise(sum) <= 20)
        return static_cast<void>(sums[level] = sum);
      term = circuit.clean(std::exchange(sums[level], term));
    }
  };
  for (std::size_t j = 0; j < array.size(); ++j) {
    const auto number = WideInteger::of(j);
    if (number.wrapped(index.shape) != number) break;
    const Wire hit = compare(circuit, index, Numeral::constant(number, index.shape), {0, 1, 0});
    for (std::size_t i = 0; i < shape.digits(); ++i)
      add(terms[i], circuit.lookup(hit, array[j].digits[i], [](int bit, int digit) { return bit * digit; }));
  }
  Numeral result{{}, shape};
  for (std::size_t i = 0; i < shape.digits(); ++i) {
    Wire sum;
    for (const Wire& part : terms[i]) sum = circuit.clean((sum + part).within(0, (1 << shape.digit_bits(i)) - 1));
    result.digits.push_back(sum);
  }
  return result;
}

}  // namespace tfhepp2::detail
