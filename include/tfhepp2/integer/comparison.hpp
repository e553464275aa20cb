#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/integer/numeral.hpp"

namespace tfhepp2::detail {

/// What a comparison gives when its first operand is below, equal to and above the second.
struct Outcomes {
  int below, equal, above;
};

/// The outcome that the last non-zero one of `differences`, each in [-3, 3], decides. One bootstrap reads a difference
/// and the signs of two groups of higher ones, so the work is at most one bootstrap each, in a logarithmic number of
/// layers.
TFHEPP2_COMPILED Wire decide(Builder& builder, std::span<const Wire> differences, const Outcomes& outcomes);

/// Compares the exact values of numerals of any shapes.
TFHEPP2_COMPILED Wire compare(Builder& builder, const Numeral& a, const Numeral& b, const Outcomes& outcomes);

TFHEPP2_COMPILED Wire is_nonzero(Builder& builder, const Numeral& x);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/comparison.inl"
#endif
