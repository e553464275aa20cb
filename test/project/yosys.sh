#!/usr/bin/env bash
# usage: yosys.sh PAGE PROGRAM
# Runs the page's Yosys command on each design of designs.v, and then the program, which checks the netlists.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
command=$(awk '/^```/ { is_shell = $0 == "```sh"; next } is_shell' "$1")
command=${command/read_verilog meter.v/read_verilog -sv designs.v}
# shellcheck source=test/project/expect.sh
source "$here/expect.sh"
cp "$here/designs.v" .

for top in flags memories ranges nested machine checked two_clocks; do
  bash -ec "${command//meter/$top}"
  aiger=${command/write_blif meter.blif/setattr -mod -unset keep_hierarchy; flatten; aigmap; write_aiger -symbols meter.aig}
  bash -ec "${aiger//meter/$top}"
done
yosys -q -p 'read_verilog -sv designs.v; synth -top checked; aigmap; write_aiger -ascii -symbols asserting.aag'
"$2" --warn NoAssertions
