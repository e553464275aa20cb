#pragma once

// The two ways to write a bitwise function of three words.

#include <array>
#include <cstddef>
#include <functional>

#include "tfhepp2/ir/bit_function.hpp"
#include "tfhepp2/lower/digits/shifts.hpp"

namespace tfhepp2::detail {

/// Digit i of a moved word with its two bits *spread* to 1 and 4. One rotation splits a digit into its upper bit and
/// four times its lower one, and every move of the word shares that.
TFHEPP2_RARE inline Wire spread_digit(Builder& builder, const Numeral& x, const BitFunction::Move& move,
                                      std::size_t i) {
  const auto source = [&](int bit) {
    return move.source(2 * static_cast<int>(i) + bit, static_cast<int>(x.shape.bits));
  };
  const auto digit_with = [&](int place) { return place < 0 ? Wire{} : x.digits[static_cast<std::size_t>(place / 2)]; };
  const auto split = [&](int place) {
    return builder.lookups(
        digit_with(place), [](int value) { return value / 2; }, [](int value) { return value % 2 * 4; });
  };
  return move.right % 2 == 0 ? digit_with(source(0)) + 2 * split(source(0))[0]
                             : split(source(0))[0] + split(source(1))[1];
}

/// For a symmetric function. The sum of three spread digits holds both counts of set bits, so one rotation reads it.
TFHEPP2_RARE inline Numeral by_counting(Builder& builder, Numerals in, const BitFunction& function) {
  const auto of_count = [&](int count) { return static_cast<int>(function(count > 0, count > 1, count > 2)); };
  Numeral result{{}, in[0].shape};
  for (std::size_t i = 0; i < in[0].digits.size(); ++i) {
    std::array<Wire, 3> spread;
    for (std::size_t j = 0; j < 3; ++j) spread[j] = spread_digit(builder, in[j], function.moves[j], i).within(0, 5);
    for (std::size_t j = 0; j < 3 && !builder.readable(spread[0] + spread[1] + spread[2]); ++j)
      spread[j] = builder.clean(spread[j]);
    result.digits.push_back(builder.lookup(spread[0] + spread[1] + spread[2],
                                           [&](int both) { return of_count(both % 4) + 2 * of_count(both / 4); }));
  }
  return result;
}

/// For a function with a masking operand z. It is f(x, y) + (z & g(x, y)), or that with ~z. Each function of two digits
/// is a sum of multiples of 3, x, y and x & y. So a digit takes two rotations.
TFHEPP2_RARE inline Numeral by_masks(Builder& builder, Numerals in, const BitFunction& function) {
  const auto moved = [&](std::size_t i) {
    const auto [right, wraps] = function.moves[i % 3];
    const Numeral& x = in[i % 3];
    return right == 0 ? x : wraps ? rotate_left_by(builder, x, -right) : slice(builder, x, right, x.shape);
  };
  const unsigned masking = function.masking_operand().value_or(0);
  const unsigned if_clear = function.given(masking, 0);
  const unsigned if_set = function.given(masking, 1);
  const Numeral z = (if_clear & if_set) == if_clear ? moved(masking) : complement(moved(masking));
  const Numeral x = moved(masking + 1);
  const Numeral y = moved(masking + 2);
  Numeral result{{}, x.shape};
  for (std::size_t i = 0; i < x.digits.size(); ++i) {
    const Wire both = builder.lookup(x.digits[i], y.digits[i], std::bit_and<>{});
    const auto of = [&](unsigned truth) {
      const auto at = [&](unsigned row) { return static_cast<int>(truth >> row & 1U); };
      const Wire linear = (at(1) - at(0)) * x.digits[i] + (at(2) - at(0)) * y.digits[i] + 3 * at(0);
      return (linear + (at(3) - at(2) - at(1) + at(0)) * both).within(0, 3);
    };
    const Wire masked = builder.lookup(z.digits[i], of(if_clear ^ if_set), std::bit_and<>{});
    result.digits.push_back((of(if_clear & if_set) + masked).within(0, 3));
  }
  return result;
}

}  // namespace tfhepp2::detail
