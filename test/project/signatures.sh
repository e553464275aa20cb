#!/usr/bin/env bash
# usage: signatures.sh SOURCE_FOLDER
# Every line in a c++ block of docs/reference/api.md is in some header, and every header that the page names exists.
# Lines are compared as tokens, without comments, attributes and TFHEPP2_COMPILED. A final `;` also matches the start of
# a body or of a constructor's initialisers. The class that a declaration stands in is not compared.
set -euo pipefail
export LC_ALL=C

# Prints its input as one line, with a space on both sides of each word and of each other character.
tokens() {
  sed -E 's|//.*||; s/\[\[[^]]*\]\]|TFHEPP2_COMPILED//g; s/[^[:alnum:]_]/ & /g; s/^/ /' | tr -s ' \n' ' '
}

cd "$1"
page=docs/reference/api.md
headers=$(mktemp)
trap 'rm -f "$headers"' EXIT
find include -name '*.hpp' -exec cat {} + | tokens >"$headers"

status=0
count=0
while IFS=: read -r number line; do
  wanted=$(tokens <<<"$line")
  count=$((count + 1))
  grep -qF -e "$wanted" -e "${wanted/%; /\{ }" -e "${wanted/%; /: }" "$headers" && continue
  echo "$page:$number: no header declares $line"
  status=1
done < <(awk '/^```/ { code = $0 == "```c++"; next } code && NF { print NR ":" $0 }' "$page")
((count > 0)) || { echo "$page: there are no declarations" && status=1; }

while IFS=: read -r number header; do
  [[ -e include/tfhepp2/${header#tfhepp2/} ]] && continue
  echo "$page:$number: there is no header $header"
  status=1
done < <(grep -noE '[a-z0-9_/]+\.hpp' "$page")
exit "$status"
