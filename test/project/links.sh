#!/usr/bin/env bash
# usage: links.sh SOURCE_FOLDER
# Every relative link of the docs leads to a file, and to one of its headings if it names one.
set -euo pipefail

cd "$1"
status=0
for page in README.md CHANGELOG.md docs/*.md docs/*/*.md; do
  while IFS='#' read -r path heading; do
    target=${path:+$(dirname "$page")/$path}
    target=${target:-$page}
    [[ -e $target ]] && { [[ -z $heading ]] || grep -qixE "#+ ${heading//-/[- ]}" "$target"; } && continue
    echo "$page: nothing is at $path${heading:+#$heading}"
    status=1
  done < <(awk '/^```/ { code = !code } !code' "$page" | grep -oE '\]\([^):]+\)' | tr -d ']()')
done
exit "$status"
