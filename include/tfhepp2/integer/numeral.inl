#pragma once

// The definitions of numeral.hpp, which is included first.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tfhepp2::detail {

TFHEPP2_COMPILED Wire is_negative(Circuit& circuit, const Numeral& x) {
  return circuit.lookup(x.digits.back(), [&](int value) { return x.worth(x.digits.size() - 1, value) < 0; });
}

TFHEPP2_COMPILED Numeral slice(Circuit& circuit, const Numeral& x, std::int64_t first, IntegerShape shape) {
  std::vector<Wire> digits = x.digits;
  Wire fill;
  if (x.shape.is_signed && first + shape.bits > x.shape.bits) {
    const auto top = [&](int value) { return x.worth(digits.size() - 1, value); };
    const auto both = circuit.lookups(
        digits.back(), [&](int value) { return top(value) & 3; }, [&](int value) { return top(value) >> 2 & 3; });
    digits.back() = both[0];
    fill = both[1];
  }
  const auto count = static_cast<std::int64_t>(digits.size());
  const auto at = [&](std::int64_t i) {
    return i < 0 ? Wire{} : i < count ? digits[static_cast<std::size_t>(i)] : fill;
  };
  Numeral result{{}, shape};
  for (std::size_t i = 0; i < shape.digits(); ++i) {
    const std::int64_t from = (first >> 1) + static_cast<std::int64_t>(i);
    const int mask = (1 << shape.digit_bits(i)) - 1;
    result.digits.push_back(first % 2 == 0 || from >= count
                                ? circuit.lookup(at(from), [&](int value) { return value & mask; })
                                : circuit.lookup(at(from + 1), at(from), [&](int upper, int lower) {
                                    return (4 * upper + lower) >> 1 & mask;
                                  }));
  }
  return result;
}

TFHEPP2_COMPILED Numeral resize(Circuit& circuit, const Numeral& x, IntegerShape shape) {
  return x.shape.bits == shape.bits ? Numeral{x.digits, shape} : slice(circuit, x, 0, shape);
}

TFHEPP2_COMPILED Numeral bitwise(Circuit& circuit, const Numeral& a, const Numeral& b, IntegerShape shape,
                                 FunctionRef<int(int, int)> function) {
  Numeral result = resize(circuit, a, shape);
  const Numeral other = resize(circuit, b, shape);
  for (std::size_t i = 0; i < shape.digits(); ++i)
    result.digits[i] = circuit.lookup(result.digits[i], other.digits[i], function);
  return result;
}

TFHEPP2_COMPILED void output(Circuit& circuit, const Numeral& x, double norm) {
  for (const Wire& digit : x.digits) circuit.output(digit, norm);
}

TFHEPP2_COMPILED Numeral complement(Numeral x) {
  for (std::size_t i = 0; i < x.digits.size(); ++i) x.digits[i] = -1 * x.digits[i] + ((1 << x.shape.digit_bits(i)) - 1);
  return x;
}

TFHEPP2_COMPILED Numeral select(Circuit& circuit, const Wire& condition, const Numeral& a, const Numeral& b) {
  if (condition.is_constant()) return condition.low != 0 ? a : b;
  const Wire eights = circuit.lookup(condition, [](int value) { return 8 * value; });
  Numeral result = b;
  for (std::size_t i = 0; i < b.digits.size(); ++i) {
    const bool from_a = a.digits[i].is_constant();
    const Wire& base = from_a ? a.digits[i] : b.digits[i];
    const Wire step = (from_a ? b.digits[i] : a.digits[i]) - base;
    const auto change = [&](int value) {
      return (value >= 8) == from_a ? 0 : std::min(value % 8 + step.low, step.high);
    };
    const Wire sum = base + circuit.lookup(eights + (step + -step.low), change);
    result.digits[i] = circuit.clean(sum.within(0, std::max(a.digits[i].high, b.digits[i].high)));
  }
  return result;
}

}  // namespace tfhepp2::detail
