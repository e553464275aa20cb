#!/usr/bin/env bash
# usage: compile_errors.sh COMPILER [FLAG]...
# Compiles each case in compile_errors/ after the preamble there. The first error must be the one that it names.
# An "only error" must also have no other after it, and no list of candidates.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
compile=("$@" -std=c++20 -DTFHEPP2_PRECOMPILED)  # nothing is linked, and each case has less to instantiate

awk -v work="$work" 'BEGIN { out = work "/preamble.hpp" }
  /^\/\/ (only )?error: / { close(out); out = sprintf("%s/%03d.cpp", work, ++count) }
  { print > out }' "$(dirname "$0")"/compile_errors/{preamble,parameters,calls}.txt
# The preamble must compile. Precompiling it also makes each case quick.
"${compile[@]}" -x c++-header "$work/preamble.hpp" -o "$work/preamble.hpp.gch"

status=0
for case in "$work"/*.cpp; do
  heading=$(head -n 1 "$case")
  stop=-Wfatal-errors
  if [[ $heading == '// only '* ]]; then stop=-Wno-fatal-errors; fi
  output=$("${compile[@]}" "$stop" -include "$work/preamble.hpp" -fsyntax-only "$case" 2>&1 || true)
  errors=$(grep 'error: ' <<<"$output" || true)
  if [[ ${errors%%$'\n'*} == *"${heading#*error: }"* ]]; then
    [[ $heading != '// only '* || ($errors != *$'\n'* && $output != *candidate*) ]] && continue
  fi
  printf 'This case:\n%s\ngave: %s\n\n' "$(cat "$case")" "${errors:-no error}"
  status=1
done
exit "$status"
