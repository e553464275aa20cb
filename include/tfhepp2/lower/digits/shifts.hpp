#pragma once

// Shifts, rotations and bit counts.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/lower/digits/columns.hpp"
#include "tfhepp2/lower/digits/comparison.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/digits/selection.hpp"

namespace tfhepp2::detail {

/// Four times each bit of x. Two come from one rotation.
TFHEPP2_RARE inline LeanVector<Wire> bits_times_four(Builder& builder, const Numeral& x) {
  LeanVector<Wire> bits;
  for (const Wire& digit : x.digits) {
    for (const Wire& bit :
         builder.lookups(digit, [](int value) { return value % 2 * 4; }, [](int value) { return value / 2 * 4; }))
      bits.push_back(bit);
  }
  bits.resize(x.shape.bits);
  return bits;
}

/// One stage of a barrel shifter without moves. If `four` is 4, the digits move up by `distance` bits, which is even, 1
/// or -1. `outside` is the digit beyond both ends; without it they wrap around. One rotation gives what a digit keeps
/// and what it passes on, so the digits are left with the noise of two.
TFHEPP2_RARE inline void move_digits(Builder& builder, LeanVector<Wire>& digits, const Wire& four, int distance,
                                     const std::optional<Wire>& outside) {
  const auto part = [&](const Wire& digit) {
    const auto kept = [&](int value) {
      return value < 4 ? value : distance == 1 ? 2 * value & 3 : distance == -1 ? (value & 3) / 2 : 0;
    };
    const auto passed = [&](int value) {
      return value < 4 ? 0 : distance == 1 ? (value & 3) / 2 : distance == -1 ? 2 * value & 3 : value & 3;
    };
    return builder.lookups(digit + four, kept, passed);
  };
  LeanVector<std::array<Wire, 2>> parts(digits.size());
  std::transform(digits.begin(), digits.end(), parts.begin(), part);
  const Wire entering = !outside || (outside->is_constant() && outside->low == 0) ? Wire{} : part(*outside)[1];
  const auto count = static_cast<int>(digits.size());
  for (int i = 0; i < count; ++i) {
    const int from = i - (distance % 2 == 0 ? distance / 2 : distance);
    const Wire& arriving = outside && (from < 0 || from >= count)
                               ? entering
                               : parts[static_cast<std::size_t>(floor_modulo(from, count))][1];
    digits[static_cast<std::size_t>(i)] = (parts[static_cast<std::size_t>(i)][0] + arriving).within(0, 3);
  }
}

/// One stage of a barrel shifter in base 4. Digit i becomes the two bits at `2 i - distance(index)`, which `bits_at`
/// gives. Neighbours have most of their candidates in common.
TFHEPP2_RARE inline LeanVector<Wire> move_by(Builder& builder, const Wire& index, std::size_t count,
                                             FunctionRef<int(int)> distance, FunctionRef<Wire(int)> bits_at) {
  return move_blocks(builder, index, count,
                     [&](std::size_t i, int value) { return bits_at(2 * static_cast<int>(i) - distance(value)); });
}

/// For a numeral of an even width, with `fill` above it. Only the first stage needs its digits at odd places too.
TFHEPP2_RARE inline Numeral shift_by_moves(Builder& builder, Numeral x, const Numeral& amount, const Wire& fill,
                                           bool left) {
  const auto width = static_cast<int>(x.shape.bits);
  const Numeral odd = slice(builder, x, -1, {x.shape.bits + 2, false});
  const auto bits_at = [&](int place) {
    if (place < -1 || place >= width) return place < 0 ? Wire{} : fill;
    return (place % 2 == 0 ? x : odd).digits[static_cast<std::size_t>((place + 1) / 2)];
  };
  std::size_t stage = 0;
  for (int step = 1; stage < amount.digits.size() && step < width; ++stage, step *= 4) {
    const auto distance = [&](int value) {
      return (left ? 1 : -1) * (amount.worth(stage, value) < 0 ? width : value * step);
    };
    x.digits = move_by(builder, amount.digits[stage], x.digits.size(), distance, bits_at);
  }
  Numeral filled = x;
  filled.digits.assign(x.digits.size(), fill);
  return select(builder, is_nonzero(builder, {{amount.digits.begin() + stage, amount.digits.end()}, {}}), filled, x);
}

/// x times or divided by 2^amount, rounded down. A negative amount counts as more than the width.
TFHEPP2_RARE inline Numeral shift(Builder& builder, const Numeral& x, const Numeral& amount, IntegerShape shape,
                                  bool left) {
  const IntegerShape exact = left ? shape : common_shape(x.shape, shape);
  const IntegerShape even{exact.bits + exact.bits % 2, exact.is_signed};
  if (const auto clear = amount.clear()) {
    // 2^16 is past the end of any numeral.
    const std::int64_t distance = clear->negative() || clear->shape().bits > 16 ? 1U << 16U : clear->bits(0, 16);
    return slice(builder, x, left ? -distance : distance, shape);
  }
  Numeral result = resize(builder, x, even);
  const Wire fill = left ? Wire{} : slice(builder, x, x.shape.bits + x.shape.bits % 2, {2, false}).digits[0];
  if (builder.moves()) return resize(builder, shift_by_moves(builder, result, amount, fill, left), shape);
  const unsigned stages = std::min(static_cast<unsigned>(std::bit_width(exact.bits - 1)),
                                   amount.shape.bits - (amount.shape.is_signed ? 1 : 0));
  const LeanVector<Wire> bits = bits_times_four(builder, amount);
  for (unsigned stage = 0; stage < stages; ++stage)
    move_digits(builder, result.digits, bits[stage], (left ? 1 : -1) * (1 << stage), fill);

  // The bootstrap that cleans a digit also replaces it if the amount is too large.
  Numeral excess = amount.as_unsigned();
  for (std::size_t i = 0; i < excess.digits.size() && 2 * i < stages; ++i) {
    excess.digits[i] = builder.lookup(excess.digits[i], [&](int value) { return value >> (stages - 2 * i); });
  }
  const Wire verdict = builder.lookup(is_nonzero(builder, excess), fill,
                                      [](int over, int outside) { return over * (outside == 0 ? 4 : 8); });
  for (Wire& digit : result.digits)
    digit = builder.lookup(digit + verdict, [](int value) { return value < 4 ? value : value < 8 ? 0 : 3; });
  return resize(builder, result, shape);
}

TFHEPP2_RARE inline Numeral rotate_left_by(Builder& builder, const Numeral& x, int distance) {
  const auto width = static_cast<int>(x.shape.bits);
  Numeral result{{}, x.shape};
  for (std::size_t i = 0; i < x.digits.size(); ++i) {
    // The places in x of the digit's two bits.
    const auto low = static_cast<std::size_t>(floor_modulo(2 * static_cast<int>(i) - distance, width));
    const std::size_t high = (low + 1) % x.shape.bits;
    const int mask = (1 << x.shape.digit_bits(i)) - 1;
    const auto bits = [&](int upper, int lower) { return (2 * (upper >> high % 2) + (lower >> low % 2 & 1)) & mask; };
    result.digits.push_back(low / 2 == high / 2 || mask == 1
                                ? builder.lookup(x.digits[low / 2], [&](int digit) { return bits(digit, digit); })
                                : builder.lookup(x.digits[high / 2], x.digits[low / 2], bits));
  }
  return result;
}

/// For a numeral of an even width, in which only the first stage can turn by an odd distance.
TFHEPP2_RARE inline Numeral rotate_by_moves(Builder& builder, Numeral x, const Numeral& amount, bool left) {
  const auto width = static_cast<int>(x.shape.bits);
  const Numeral odd = rotate_left_by(builder, x, 1);
  const auto bits_at = [&](int place) {
    return (place % 2 == 0 ? x : odd).digits[static_cast<std::size_t>(floor_modulo(place + 1, width) / 2)];
  };
  int step = left ? 1 : -1;
  for (std::size_t stage = 0; stage < amount.digits.size() && step != 0; ++stage, step = 4 * step % width) {
    const auto distance = [&](int value) { return amount.worth(stage, value) * step; };
    x.digits = move_by(builder, amount.digits[stage], x.digits.size(), distance, bits_at);
  }
  return x;
}

/// Rotates by the exact amount modulo the width, so a negative one turns the other way.
TFHEPP2_RARE inline Numeral rotate(Builder& builder, const Numeral& value, const Numeral& amount, IntegerShape shape,
                                   bool left) {
  Numeral x = resize(builder, value, shape);
  const auto width = static_cast<int>(shape.bits);
  if (width % 2 == 0 && !amount.clear() && builder.moves()) return rotate_by_moves(builder, x, amount, left);
  const LeanVector<Wire> bits = bits_times_four(builder, amount);
  int clear_distance = 0;
  int power = left ? 1 : -1;
  for (std::size_t i = 0; i < bits.size(); ++i, power = 2 * power % width) {
    const int distance = (amount.shape.is_signed && i + 1 == bits.size() ? -power : power) % width;
    if (bits[i].is_constant()) {
      clear_distance += bits[i].low / 4 * distance;
    } else if (distance != 0 && width % 2 == 0) {
      move_digits(builder, x.digits, bits[i], distance, std::nullopt);
    } else if (distance != 0) {
      const Wire bit = builder.lookup(amount.digits[i / 2], [&](int digit) { return digit >> i % 2 & 1; });
      x = clean_digits(builder, select(builder, bit, rotate_left_by(builder, x, floor_modulo(distance, width)), x));
    }
  }
  return rotate_left_by(builder, clean_digits(builder, x), floor_modulo(clear_distance, width));
}

TFHEPP2_RARE inline Numeral count_ones(Builder& builder, const Numeral& x) {
  Columns sum(builder, std::min(static_cast<unsigned>(std::bit_width(x.shape.bits)), x.shape.bits));
  for (std::size_t i = 0; i < x.digits.size(); i += 2) {
    const Wire upper = i + 1 < x.digits.size() ? x.digits[i + 1] : Wire{};
    sum.add(0, builder.lookup(upper, x.digits[i],
                              [](int a, int b) { return std::popcount(static_cast<unsigned>(4 * a + b)); }));
  }
  return resize(builder, std::move(sum).numeral(), x.shape);
}

/// Adds the zeros before the first one of some digits, for about half a rotation each. Each step keeps the half in
/// which that one stands, and gives a bit of the count. Ones follow the last digit, so that there is a first one.
TFHEPP2_RARE inline void add_zeros_by_halves(Builder& builder, Columns& sum, LeanVector<Wire> digits, bool leading) {
  do {
    digits.push_back(Wire::constant(3));
  } while (!std::has_single_bit(digits.size()));
  for (unsigned place = exact_log2(digits.size()); place > 0; --place) {
    const std::size_t half = digits.size() / 2;
    const Numeral first{{digits.begin(), digits.begin() + half}, {2 * static_cast<unsigned>(half), false}};
    const Numeral second{{digits.begin() + half, digits.end()}, first.shape};
    const Wire is_empty = is_nonzero(builder, first, 0, 1);
    sum.add(place / 2, (1 << place % 2) * is_empty);
    digits = select(builder, is_empty, second, first).digits;
  }
  sum.add(0, builder.lookup(digits[0], [&](int digit) { return digit == (leading ? 1 : 2); }));
}

/// The zeros before the first one, from the top or from the bottom.
TFHEPP2_RARE inline Numeral count_zeros(Builder& builder, const Numeral& x, bool leading) {
  const std::size_t count = x.digits.size();
  const auto place = [&](std::size_t i) { return leading ? count - 1 - i : i; };
  Columns sum(builder, std::min(static_cast<unsigned>(std::bit_width(x.shape.bits)), x.shape.bits));
  if (builder.moves()) {
    LeanVector<Wire> digits;
    for (std::size_t i = 0; i < count; ++i) digits.push_back(x.digits[place(i)]);
    // The bit above an odd width is counted from the top, and ends the count from the bottom.
    if (x.shape.bits % 2 == 1 && leading) sum.add(0, Wire::constant(-1));
    if (x.shape.bits % 2 == 1 && !leading) digits.back() = digits.back() + 2;
    add_zeros_by_halves(builder, sum, std::move(digits), leading);
    return resize(builder, std::move(sum).numeral(), x.shape);
  }
  LeanVector<Wire> seen(count);  // whether an earlier digit had a one, as a digit that is not zero
  for (std::size_t i = 1; i < count; ++i) seen[i] = x.digits[place(i - 1)];
  scan(builder, seen, [](int a, int b) { return a + b > 0; });
  for (std::size_t i = 0; i < count; ++i) {
    const auto bits = static_cast<int>(x.shape.digit_bits(place(i)));
    const auto zeros = [&](int digit) { return digit == 0 ? bits : bits == 2 && digit == (leading ? 1 : 2) ? 1 : 0; };
    sum.add(0, builder.lookup(seen[i], x.digits[place(i)],
                              [&](int earlier, int digit) { return earlier != 0 ? 0 : zeros(digit); }));
  }
  return resize(builder, std::move(sum).numeral(), x.shape);
}

}  // namespace tfhepp2::detail
