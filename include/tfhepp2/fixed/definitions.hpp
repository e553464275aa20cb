#pragma once

// Fixed-point numbers are signed integers that count units in the last place. The number of each of these operations is
// a count of fraction bits. A result that does not fit in its type wraps, unless it says otherwise.

#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail {

/// Functions are fitted in `double`, so their results have at most this many bits.
inline constexpr unsigned most_fitted_bits = 44;

namespace op {

/// a b / 2^bits, with an error of at most 3/4.
extern const Definition fixed_product;
/// a 2^bits / b, rounded towards zero.
extern const Definition fixed_quotient;
/// x / 2^bits: to the nearest, where a tie goes up; and towards zero.
extern const Definition fixed_nearest;
extern const Definition fixed_truncated;

/// These are fitted. They have an error below 1, and saturate.
extern const Definition fixed_exp;
extern const Definition fixed_log;
extern const Definition fixed_sigmoid;
extern const Definition fixed_tanh;

}  // namespace op
}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/fixed/definitions.inl"
#endif
