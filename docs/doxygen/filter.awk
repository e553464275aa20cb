# Prepares a header or the main page for Doxygen. Line numbers stay as they are.

# The other pages of the manual are not built, so a link to one becomes its text.
FILENAME ~ /\.md$/ {
  while (match($0, /\[[^][]*\]\([^)]*\)/)) {
    link = substr($0, RSTART, RLENGTH)
    $0 = substr($0, 1, RSTART - 1) substr(link, 2, index(link, "]") - 2) substr($0, RSTART + RLENGTH)
  }
  sub(/^```c\+\+/, "```cpp")
  print
  next
}

# The plain comment that opens a header describes that file.
FNR == 2 { next }
FNR == 3 { opening = /^\/\/ /; print opening ? "/// @file" : "" }
opening && /^\/\// { print "/" $0; next }
{ opening = 0 }

# Private friends and kernels are no part of the reference.
/^ *friend (class )?(detail::)?[A-Z][A-Za-z]*(<.*>)?;$/ || /^#include ".*\.inl"/ { print ""; next }
{ print }
