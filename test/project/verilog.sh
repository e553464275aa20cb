#!/usr/bin/env bash
# usage: verilog.sh PAGE PROGRAM
# Saves the Verilog block of a page under the name that its first line gives, runs the page's Yosys command, and then
# the program that was made of its C++ blocks.
set -euo pipefail

block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" "$2" | grep -v '^```'; }

verilog=$(block verilog "$1")
name=${verilog%%$'\n'*}
echo "$verilog" >"${name#// }"
bash -ec "$(block sh "$1")"
exec "$2"
