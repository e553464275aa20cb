#!/usr/bin/env bash
# usage: noise_programs.sh EXAMPLE_FOLDER
# Runs the examples that repeat a paper's measurement of noise.
set -euo pipefail

PATH=$1:$PATH
# shellcheck source=test/project/expect.sh
source "$(dirname "$0")/expect.sh"

expect 0 "STD128, shortcut .* -52 .*STD128_OPT" fhew_noise 8
expect 0 "Table 3.* [0-3] of 65536 were misread.*Figure 4.*by coins.*Figure 3.*Tables 4 to 8" tree_noise 16

one='1\.0[0-9]e-06'
expect 0 "Baseline +0 +$one +$one +2\.1.e-06 .*Rerandomised +15 +$one +[0-9.]+e-08 +$one .*compensation +0 +$one +0\.00e\+00 +$one .*Hybrid" \
  mean_compensation --noise-only
