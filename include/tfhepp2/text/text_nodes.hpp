#pragma once

// Operations on padded texts, each a numeral whose first byte is the most significant. A text ends at its first zero
// byte, and only zeros follow. Each is an `Operation`, and any operand may be a constant.

#include "tfhepp2/integer/apply.hpp"

namespace tfhepp2::detail {

/// The text with so much more padding that it has this shape.
TFHEPP2_COMPILED LeanVector<Numeral> pad_text(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> text_length(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> text_to_lower(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> text_to_upper(Builder& builder, Numerals in, IntegerShape shape);

/// These take a text and a pattern.
TFHEPP2_COMPILED LeanVector<Numeral> text_starts_with(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> text_ends_with(Builder& builder, Numerals in, IntegerShape shape);
TFHEPP2_COMPILED LeanVector<Numeral> text_contains(Builder& builder, Numerals in, IntegerShape shape);
/// The third operand is the position that means none. It gives a position and a flag.
TFHEPP2_COMPILED LeanVector<Numeral> text_find(Builder& builder, Numerals in, IntegerShape shape);
/// The third operand is the escape byte, or zero. A pattern that ends in that matches nothing.
TFHEPP2_COMPILED LeanVector<Numeral> text_like(Builder& builder, Numerals in, IntegerShape shape);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/text/text_nodes.inl"
#endif
