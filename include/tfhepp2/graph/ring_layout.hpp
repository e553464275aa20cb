#pragma once

// Where the elements of a list stand in the coefficients of ring samples.

#include <algorithm>
#include <bit>
#include <cstddef>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/graph/wire.hpp"

namespace tfhepp2::detail {

inline constexpr Phase quarter_turn = turn / 4;

/// How far a coefficient may stray that holds a bit at half a turn, or a digit at quarter turns.
inline constexpr Phase bit_margin = turn / 4;
inline constexpr Phase digit_margin = turn / 8;

/// The quarter turns at which a digit stands: 0, 1, 3 and 2. In this order, half a turn further on is 3 less the digit,
/// so one test vector reads all four without a padding bit. The map is its own inverse.
constexpr unsigned gray_place(unsigned digit) { return digit ^ digit >> 1U; }

/// A polynomial has `each` elements of `width` coefficients. Coefficient z of element e is number z * each + e, which
/// is where packing spreads them to, times X^e.
struct RingLayout {
  /// The degree is at least the number of coefficients.
  constexpr RingLayout(std::size_t degree, std::size_t coefficients)
      : width(std::bit_ceil(coefficients)), each(degree / width) {}

  [[nodiscard]] constexpr unsigned place_bits() const { return exact_log2(each); }
  /// Even no elements take one.
  [[nodiscard]] constexpr std::size_t polynomials(std::size_t size) const {
    return std::max<std::size_t>(divide_up(size, each), 1);
  }
  [[nodiscard]] constexpr std::size_t place(std::size_t element, std::size_t coefficient) const {
    return coefficient * each + element % each;
  }

  std::size_t width;
  std::size_t each;
};

/// The bits that name an element among so many.
constexpr unsigned index_bits(std::size_t size) {
  return size < 2 ? 0 : static_cast<unsigned>(std::bit_width(size - 1));
}

}  // namespace tfhepp2::detail
