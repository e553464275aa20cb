#pragma once

#include <array>
#include <optional>

#include "tfhepp2/base/math.hpp"

namespace tfhepp2::detail {

/// A function of three words of one even width, which works bit by bit once each has moved by a clear distance.
struct BitFunction {
  struct Move {
    int right = 0;       ///< less than the width either way
    bool wraps = false;  ///< otherwise zeros come in

    /// The bit that lands at a place. It is negative for a zero that came in.
    [[nodiscard]] int source(int place, int width) const {
      return wraps ? floor_modulo(place + right, width) : place + right < width ? place + right : -1;
    }

    friend bool operator==(const Move&, const Move&) = default;
  };

  unsigned truth = 0;  ///< its bit x + 2y + 4z is the result for the bits x, y and z
  std::array<Move, 3> moves = {};
  bool is_counted = false;  ///< whether it is written by counting bits, and not by masks

  static constexpr unsigned truth_of_operand(unsigned i) { return std::array{0xaaU, 0xccU, 0xf0U}[i]; }

  [[nodiscard]] unsigned operator()(unsigned x, unsigned y, unsigned z) const {
    return truth >> (x + 2 * y + 4 * z) & 1U;
  }

  /// Whether it depends only on how many of the bits are set.
  [[nodiscard]] bool is_symmetric() const {
    const BitFunction& f = *this;
    return f(1, 0, 0) == f(0, 1, 0) && f(0, 1, 0) == f(0, 0, 1) && f(0, 1, 1) == f(1, 0, 1) && f(1, 0, 1) == f(1, 1, 0);
  }

  /// The function of the next two operands that is left when operand i has a value. Its bit x + 2y is the result.
  [[nodiscard]] unsigned given(unsigned i, unsigned value) const {
    unsigned rest = 0;
    for (unsigned row = 0; row < 4; ++row)
      rest |= (truth >> (value << i | row % 2 << (i + 1) % 3 | row / 2 << (i + 2) % 3) & 1U) << row;
    return rest;
  }

  /// An operand whose bit can only set the result, or only clear it.
  [[nodiscard]] std::optional<unsigned> masking_operand() const {
    for (unsigned i = 0; i < 3; ++i) {
      const unsigned both = given(i, 0) & given(i, 1);
      if (both == given(i, 0) || both == given(i, 1)) return i;
    }
    return std::nullopt;
  }

  friend bool operator==(const BitFunction&, const BitFunction&) = default;
};

}  // namespace tfhepp2::detail
