#pragma once

// The product of two encrypted numerals, as terms of a sum. Each digit of one factor chooses among the multiples of the
// other, four digits to a rotation. Without moves, each pair of digits takes a table.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/lower/digits/columns.hpp"

namespace tfhepp2::detail {

/// So many digits of 0, x, 2x and 3x in this unit, for three rotations each.
///
/// Even x is written anew. The multiples of one digit then come from neighbouring nodes, and so `Graph::noise` can tell
/// that the terms of a column, which were chosen from different digits, are independent.
///
/// `carries` gets, for each digit, what the third rotation passes on to the next.
TFHEPP2_RARE inline LeanVector<std::array<Wire, 4>> small_multiples(Builder& builder, std::span<const Wire> x,
                                                                    std::size_t count, Phase unit,
                                                                    LeanVector<Wire>* carries = nullptr) {
  // A digit in `unit` and an ordinary block from one rotation, as multiples of the finer unit.
  const auto both = [&](const Wire& in, Builder::Function digit, Builder::Function block) {
    const auto wires = builder.lookups(
        in, [&](int value) { return digit(value) * (unit / wide_unit); },
        [&](int value) { return block(value) * (ordinary_unit / wide_unit); }, wide_unit);
    const auto counted = [](const Wire& wire, Phase own) {
      return (wire.is_constant() ? Wire::constant(wire.low, wide_unit) : wire).counted_in(own);
    };
    return std::array{counted(wires[0], unit), counted(wires[1], ordinary_unit)};
  };
  const auto doubled = [](int value) { return 2 * value % 4 + value / 4; };
  LeanVector<std::array<Wire, 4>> multiples;
  Wire high_bit;  // of the digit before, times 4
  Wire carry;
  for (std::size_t i = 0; i < count; ++i) {
    const Wire digit = i < x.size() ? x[i] : Wire{};
    const auto once = both(digit, [](int value) { return value; }, [](int value) { return value / 2 * 4; });
    const auto twice = both(digit + high_bit, doubled, doubled);
    const auto thrice =
        both(digit + twice[1] + carry, [](int value) { return value % 4; }, [](int value) { return value / 4; });
    multiples.push_back({Wire{}, once[0], twice[0], thrice[0]});
    high_bit = once[1];
    carry = thrice[1];
    if (carries != nullptr) carries->push_back(carry);
  }
  return multiples;
}

/// Adds the product of two lists of unsigned digits, but for its terms below a column.
TFHEPP2_RARE inline void add_rows(Builder& builder, Columns& sum, std::span<const Wire> x, std::span<const Wire> y,
                                  int sign, Phase unit, std::size_t first_column) {
  const auto multiples = small_multiples(builder, x, std::min(x.size() + 1, sum.size()), unit);
  for (std::size_t row = 0; row < std::min(y.size(), sum.size()); ++row) {
    // The same four digits in every row, so that the rows share their test vectors.
    for (std::size_t first = 0; first < multiples.size() && row + first < sum.size(); first += 4) {
      const auto candidate = [&](std::size_t i, int factor) {
        return multiples[first + i][static_cast<std::size_t>(factor)];
      };
      const auto terms =
          move_blocks(builder, y[row], std::min<std::size_t>(multiples.size() - first, 4), candidate, unit);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        if (row + first + i >= first_column) sum.add(row + first + i, sign * terms[i]);
      }
    }
  }
}

/// Adds the square of a list of unsigned digits, in about half the terms of a product. Digit j times 4^j multiplies
/// itself times 4^j, and twice the number below it. With z = 2x, that is the digits of z below j, and the high bit of
/// digit j - 1 of x at 4^j. A multiple of those digits is those of the multiple of z, and what they carry out: for
/// twice z the high bit of the last, which is the low bit of digit j - 1 of x, and for three times z that and one more.
TFHEPP2_RARE inline void add_square(Builder& builder, Columns& sum, std::span<const Wire> x, int sign, Phase unit) {
  const std::size_t count = std::min(x.size() - 1, sum.size() / 2);
  const Numeral low{{x.data(), x.data() + count}, {2 * static_cast<unsigned>(count), false}};
  LeanVector<Wire> carries;
  const auto multiples = small_multiples(builder, slice(builder, low, -1, low.shape).digits, count, unit, &carries);
  for (std::size_t row = 0; row < std::min(x.size(), sum.size()); ++row) {
    const std::size_t end = std::min({row, count, sum.size() - row});
    for (std::size_t first = 0; first < end; first += 4) {
      const auto candidate = [&](std::size_t i, int factor) {
        return multiples[first + i][static_cast<std::size_t>(factor)];
      };
      const auto terms = move_blocks(builder, x[row], std::min<std::size_t>(count - first, 4), candidate, unit);
      for (std::size_t i = 0; i < terms.size() && first + i < end; ++i) sum.add(row + first + i, sign * terms[i]);
    }
    if (2 * row >= sum.size()) continue;
    const auto own = [](int digit, int below) { return digit * (digit + below / 2) + (digit >= 2 ? below % 2 : 0); };
    const auto thrice = [](int digit, int carry) { return digit == 3 ? carry : 0; };
    sum.add(2 * row, sign * builder.lookup(x[row], row > 0 ? x[row - 1] : Wire{}, own, unit));
    if (row > 0) sum.add(2 * row, sign * builder.lookup(x[row], carries[row - 1], thrice, unit));
  }
}

/// The low digits of x that count as they stand in a sum of so many bits, up to the last that is not zero.
inline std::span<const Wire> unsigned_digits(const Numeral& x, unsigned bits) {
  std::size_t count = x.digits.size() - (x.shape.is_signed && x.shape.bits < bits ? 1 : 0);
  while (count > 0 && x.digits[count - 1] == Wire{}) --count;
  return {x.digits.data(), count};
}

/// Adds `sign` times a product. Below `first_column` it may leave out digits of the multiples of a, of which column j
/// has at most j + 1. Which ones depends on the set alone, so the result does not depend on how it is written.
TFHEPP2_RARE inline void add_product(Builder& builder, Columns& sum, const Numeral& a, const Numeral& b, int sign = 1,
                                     std::size_t first_column = 0) {
  const bool wide =
      a.digits.size() >= 4 && supports_head_start(builder.model()) && builder.choose(Knob::wide_terms, 2, 1) == 1;
  const std::span<const Wire> x = unsigned_digits(a, sum.bits());
  const std::span<const Wire> y = unsigned_digits(b, sum.bits());
  const bool is_cut = first_column > 0 && builder.model().moves;
  const bool by_rows = is_cut || (std::min(x.size(), y.size()) >= 3 && builder.moves());
  if (by_rows && !is_cut && a == b) {
    add_square(builder, sum, x, sign, wide ? wide_unit : ordinary_unit);
  } else if (by_rows) {
    const bool multiplies_x = is_cut || x.size() <= y.size();
    add_rows(builder, sum, multiplies_x ? x : y, multiplies_x ? y : x, sign, wide ? wide_unit : ordinary_unit,
             first_column);
  }
  for (std::size_t i = 0; i < a.digits.size(); ++i) {
    for (std::size_t j = by_rows && i < x.size() ? y.size() : 0; j < b.digits.size() && i + j < sum.size(); ++j) {
      const auto product = [&](int u, int v) { return sign * a.worth(i, u) * b.worth(j, v); };
      if (wide && i + j >= 2 && i + j + 1 < sum.size()) {
        sum.add(i + j, builder.lookup(a.digits[i], b.digits[j], product, wide_unit));
        continue;
      }
      sum.add(i + j, builder.lookup(a.digits[i], b.digits[j], [&](int u, int v) { return product(u, v) & 3; }));
      sum.add(i + j + 1, builder.lookup(a.digits[i], b.digits[j], [&](int u, int v) { return product(u, v) >> 2; }));
    }
  }
}

}  // namespace tfhepp2::detail
