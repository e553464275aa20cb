#pragma once

// Operations on padded texts, each an integer whose first byte is the most significant. A text ends at its first zero
// byte, and only zeros follow.

#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail::op {

extern const Definition text_length;
/// With the number 1 to lower case, and with 0 to upper.
extern const Definition change_case;

/// These take a text and a pattern.
extern const Definition starts_with;
extern const Definition ends_with;
/// With a number above 0, it looks only at that part of the starts; see `starts_of`.
extern const Definition contains;
/// It gives a position, or else its number; and a flag.
extern const Definition find;
/// Its number is the escape byte, or zero. A pattern that ends in that matches nothing.
extern const Definition like;

}  // namespace tfhepp2::detail::op

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/text/definitions.inl"
#endif
