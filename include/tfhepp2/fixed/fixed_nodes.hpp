#pragma once

// Fixed-point numbers as signed numerals that count units in the last place. Each function is an `Operation`, whose
// last operand is a clear number of bits. A result that does not fit in the shape wraps, unless it says otherwise.

#include "tfhepp2/integer/apply.hpp"

namespace tfhepp2::detail {

/// a b / 2^bits, with an error of at most 3/4.
TFHEPP2_COMPILED LeanVector<Numeral> fixed_product(Builder& builder, Numerals in, IntegerShape shape);
/// a 2^bits / b, rounded towards zero.
TFHEPP2_COMPILED LeanVector<Numeral> fixed_quotient(Builder& builder, Numerals in, IntegerShape shape);

/// x / 2^bits: to the nearest, where the bits may be negative and a tie goes up; towards zero; and down, times 2^bits.
TFHEPP2_COMPILED LeanVector<Numeral> fixed_nearest(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> fixed_truncated(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> fixed_floor(Builder& builder, Numerals in, IntegerShape shape);

/// The root of a number with so many fraction bits, rounded down. That of a negative one is zero.
TFHEPP2_COMPILED LeanVector<Numeral> fixed_sqrt(Builder& builder, Numerals in, IntegerShape shape);

/// These have an error below 1, and saturate. They are fitted in `double`, so results have at most this many bits.
inline constexpr unsigned most_fitted_bits = 44;
TFHEPP2_COMPILED LeanVector<Numeral> fixed_exp(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> fixed_log(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> fixed_sigmoid(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> fixed_tanh(Builder& builder, Numerals in, IntegerShape shape);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/fixed/fixed_nodes.inl"
#endif
