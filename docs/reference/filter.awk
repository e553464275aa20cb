# Prepares a header for Doxygen. Line numbers stay as they are.

# The plain comment that opens a header describes that file.
FNR == 2 { next }
FNR == 3 { opening = /^\/\/ /; print opening ? "/// @file" : "" }
opening && /^\/\// { print "/" $0; next }
{ opening = 0 }

# Private friends and kernels are no part of the reference.
/^ *friend (class )?(detail::)?[A-Z][A-Za-z]*(<.*>)?;$/ || /^#include ".*\.inl"/ { print ""; next }
{ print }
