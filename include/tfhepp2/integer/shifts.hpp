#pragma once

// Shifts, rotations and bit counts.

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/integer/numeral.hpp"

namespace tfhepp2::detail {

/// x times or divided by 2^amount, rounded down. A negative amount counts as more than the width.
TFHEPP2_COMPILED Numeral shift(Builder& builder, const Numeral& x, const Numeral& amount, IntegerShape shape,
                               bool left);

/// Rotates by the exact amount modulo the width, so a negative one turns the other way.
TFHEPP2_COMPILED Numeral rotate(Builder& builder, const Numeral& value, const Numeral& amount, IntegerShape shape,
                                bool left);

TFHEPP2_COMPILED Numeral count_ones(Builder& builder, const Numeral& x);

/// The zeros before the first one, from the top or from the bottom.
TFHEPP2_COMPILED Numeral count_zeros(Builder& builder, const Numeral& x, bool leading);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/shifts.inl"
#endif
