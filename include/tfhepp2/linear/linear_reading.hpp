#pragma once

// Reading a `LinearValue` by rotations: roughly in one, or exactly in several.

#include <cstddef>
#include <cstdint>

#include "tfhepp2/linear/linear_value.hpp"

namespace tfhepp2::detail {

using LinearFunction = FunctionRef<double(std::int64_t)>;

/// A table on a `Reading`, whose entries are values of so many bits. The result is approximate. Throws `RangeError`
/// if an entry is not finite, or does not fit.
TFHEPP2_COMPILED LinearValue approximate_table(const LinearValue& x, LinearFunction function, unsigned bits);

/// An exact table calls its function on each value of the range, and makes one comparison for each change. Beyond these
/// limits, a table on an integer is the better way.
inline constexpr std::int64_t most_table_values = std::int64_t{1} << 24U;
inline constexpr std::size_t most_table_changes = 32;

// The rest is exact, and throws `ApproximateError` on a value that is not.

/// A table whose entries are values of so many bits. Throws `RangeError` past those limits, and if an entry is not
/// finite, does not fit, or would not be exact.
TFHEPP2_COMPILED LinearValue linear_table(const LinearValue& x, LinearFunction function, unsigned bits);
/// A table whose entries are a `bool` or a `Small`. Throws as `linear_table` does.
TFHEPP2_COMPILED Handle linear_block_table(const LinearValue& x, LinearFunction function, WordType type);

/// Whether a value is at least so many of its steps, for a rotation to each three or four bits of its range.
TFHEPP2_COMPILED Handle linear_at_least(const LinearValue& x, std::int64_t steps);

/// The value as an integer, wrapped to a type, for about two rotations a bit of its range.
TFHEPP2_COMPILED Handle linear_to_blocks(const LinearValue& x, WordType type);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/linear/linear_reading.inl"
#endif
