#pragma once

#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/integer/numeral.hpp"

namespace tfhepp2::detail {

/// What a comparison gives when its first operand is below, equal to and above the second.
struct Outcomes {
  int below, equal, above;

  /// Those of the same comparison with its operands exchanged.
  [[nodiscard]] constexpr Outcomes mirrored() const { return {above, equal, below}; }
};

// Those that give a flag.
inline constexpr Outcomes if_equal{0, 1, 0};
inline constexpr Outcomes if_unequal{1, 0, 1};
inline constexpr Outcomes if_below{1, 0, 0};
inline constexpr Outcomes if_at_most{1, 1, 0};
inline constexpr Outcomes if_above{0, 0, 1};
inline constexpr Outcomes if_at_least{0, 1, 1};

/// The outcome that the last non-zero one of `differences`, each in [-3, 3], decides. One bootstrap reads a difference
/// and the signs of two groups of higher ones, so the work is at most one bootstrap each, in a logarithmic number of
/// layers.
TFHEPP2_COMPILED Wire decide(Builder& builder, std::span<const Wire> differences, const Outcomes& outcomes);

/// Compares the exact values of numerals of any shapes. Lists of one length are ordered by the first pair that differs.
TFHEPP2_COMPILED Wire compare(Builder& builder, Numerals a, Numerals b, const Outcomes& outcomes);
inline Wire compare(Builder& builder, const Numeral& a, const Numeral& b, const Outcomes& outcomes) {
  return compare(builder, Numerals(&a, 1), Numerals(&b, 1), outcomes);
}

/// Its digits are never negative, and may be larger than 3. The last rotation gives either result for no more.
TFHEPP2_COMPILED Wire is_nonzero(Builder& builder, const Numeral& x, int if_so = 1, int if_zero = 0);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/comparison.inl"
#endif
