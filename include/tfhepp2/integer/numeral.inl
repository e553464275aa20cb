#pragma once

// The definitions of numeral.hpp, which is included first.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "tfhepp2/graph/builder.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED Numeral joined(Numerals parts) {
  Numeral whole;
  for (const Numeral& part : parts) whole.digits.append(part.digits.begin(), part.digits.end());
  whole.shape.bits = 2 * static_cast<unsigned>(whole.digits.size());
  return whole;
}

TFHEPP2_RARE TFHEPP2_COMPILED Numeral clean_digits(Builder& builder, Numeral x) {
  for (Wire& digit : x.digits) digit = builder.clean(digit);
  return x;
}

TFHEPP2_RARE TFHEPP2_COMPILED Wire is_negative(Builder& builder, const Numeral& x) {
  return builder.lookup(x.digits.back(), [&](int value) { return x.worth(x.digits.size() - 1, value) < 0; });
}

TFHEPP2_RARE TFHEPP2_COMPILED Numeral slice(Builder& builder, const Numeral& x, std::int64_t first,
                                            IntegerShape shape) {
  LeanVector<Wire> digits = x.digits;
  Wire fill;
  if (x.shape.is_signed && first + shape.bits > x.shape.bits) {
    const auto top = [&](int value) { return x.worth(digits.size() - 1, value); };
    const auto both = builder.lookups(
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
                                ? builder.lookup(at(from), [&](int value) { return value & mask; })
                                : builder.lookup(at(from + 1), at(from), [&](int upper, int lower) {
                                    return (4 * upper + lower) >> 1 & mask;
                                  }));
  }
  return result;
}

TFHEPP2_RARE TFHEPP2_COMPILED Numeral resize(Builder& builder, const Numeral& x, IntegerShape shape) {
  return x.shape.bits == shape.bits ? Numeral{x.digits, shape} : slice(builder, x, 0, shape);
}

TFHEPP2_RARE TFHEPP2_COMPILED Numeral bitwise(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape,
                                              FunctionRef<int(int, int)> function) {
  Numeral result = resize(builder, a, shape);
  const Numeral other = resize(builder, b, shape);
  for (std::size_t i = 0; i < shape.digits(); ++i)
    result.digits[i] = builder.lookup(result.digits[i], other.digits[i], function);
  return result;
}

TFHEPP2_RARE TFHEPP2_COMPILED Numeral complement(Numeral x) {
  for (std::size_t i = 0; i < x.digits.size(); ++i) x.digits[i] = -1 * x.digits[i] + ((1 << x.shape.digit_bits(i)) - 1);
  return x;
}

}  // namespace tfhepp2::detail
