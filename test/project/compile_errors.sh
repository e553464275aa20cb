#!/usr/bin/env bash
# usage: compile_errors.sh COMPILER [FLAG]...
# Compiles each case of compile_errors.txt after that file's preamble. The first error must be the one that it names.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
compile=("$@" -std=c++20)

awk -v work="$work" 'BEGIN { out = work "/preamble.hpp" }
  /^\/\/ error: / { close(out); out = sprintf("%s/%03d.cpp", work, ++count) }
  { print > out }' "$(dirname "$0")/compile_errors.txt"
# The preamble must compile. Precompiling it also makes each case quick.
"${compile[@]}" -x c++-header "$work/preamble.hpp" -o "$work/preamble.hpp.gch"

status=0
for case in "$work"/*.cpp; do
  expected=$(sed -n '1s|^// error: ||p' "$case")
  first=$("${compile[@]}" -include "$work/preamble.hpp" -fsyntax-only "$case" 2>&1 | grep -m1 'error' || true)
  [[ $first == *"$expected"* ]] && continue
  printf 'This case:\n%s\ngave: %s\n\n' "$(cat "$case")" "${first:-no error}"
  status=1
done
exit "$status"
