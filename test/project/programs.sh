#!/usr/bin/env bash
# usage: programs.sh EXAMPLE_FOLDER SOURCE_FOLDER
# Runs the example programs as a user would.
set -euo pipefail

PATH=$1:$PATH
source_folder=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# expect STATUS PATTERN COMMAND...: the command ends with STATUS, and its output, as one line, matches PATTERN.
expect() {
  local wanted=$1 pattern=$2 status=0 output
  shift 2
  output=$("$@" 2>&1) || status=$?
  ((status == wanted)) && [[ ${output//$'\n'/ } =~ $pattern ]] && return
  printf '%s\nwas to end with %s and match "%s". It ended with %s:\n%s\n' "$*" "$wanted" "$pattern" "$status" "$output"
  exit 1
}

expect 2 "X must be a whole number from 0 to 15, not '19'" demo_client encrypt client.key . 1 0 19 7
expect 1 "cannot open .*server.key" demo_server .
expect 0 "server key is 41 MB" demo_client encrypt client.key . 1 0 13 7
expect 1 "TFHEPP2_SIMD is 'sse'" env TFHEPP2_SIMD=sse demo_server .
expect 0 "evaluated" env TFHEPP2_SIMD=portable demo_server .
expect 0 "AND b = 0 .*NAND b = 1 .* OR b = 1 .*XOR b = 1 .*: b\) = 1 .*16 = 4 .*16 = 1 .*path: portable .*per bootstrap" \
  demo_client decrypt client.key .

expect 0 "usage: find_parameters" find_parameters --help
expect 2 "--message-bits is required" find_parameters
expect 2 "there is no option '--mesage-bits'" find_parameters --mesage-bits 2
expect 2 "--message-bits must be a whole number .* not 'two'" find_parameters --message-bits two
expect 2 "--norm must be a number .* not ''" find_parameters --message-bits 2 --norm
expect 2 "--torus must be one of 32, 64, 128" find_parameters --message-bits 2 --torus 48
expect 1 "no set with a ring degree up to 16384" find_parameters --message-bits 12
expect 1 "at most 192 bits" find_parameters --message-bits 1 --security 500
expect 0 "allow_low_security = true.*allow_high_failure = true" find_parameters --message-bits 1 --security 112 --failure 1e-9

expect 0 "LWE.Parameters\(n=630, q=2\*\*32" describe_sets paper::TfheLibrary
expect 2 "there is no set 'Integer'; there are Gates Integers" describe_sets Integer
describe_sets --table | diff "$source_folder/docs/sets.md" -
fit_security "$source_folder/docs/data/security_estimates.csv" --check >/dev/null

expect 0 "functional: 1 .*tensor: 1" custom_rotation

one='1\.0[0-9]e-06'
expect 0 "Baseline +0 +$one +$one +2\.1.e-06 .*Rerandomised +15 +$one +[0-9.]+e-08 +$one .*compensation +0 +$one +0\.00e\+00 +$one .*Hybrid" \
  mean_compensation --noise-only
