#!/usr/bin/env bash
# usage: cluster_programs.sh CLUSTER_SUM CLUSTER_TEST
# Runs the example as a user would, and the tests that end their ranks.
set -euo pipefail

mpirun=$(dirname "$0")/mpirun.sh
# shellcheck source=test/project/expect.sh
source "$(dirname "$0")/expect.sh"

expect 1 "the root left" timeout 60 "$mpirun" 2 "$2" '[alone]'
expect 0 "All tests passed" "$mpirun" 3 "$2" '[together]'
expect 0 "All tests passed" "$mpirun" 2 env OMP_NUM_THREADS=3 "$2" '[single]'

key=000102030405060708090a0b0c0d0e0f
printf 'AAAAAAAAAAAAAAAABC' | openssl enc -aes-128-ctr -K "$key" -iv "$key" -out text.aes
expect 0 "^2 of 2 ranks had work, and the bytes add up to $((16 * 65 + 66 + 67))$" "$mpirun" 2 "$1" text.aes "$key" "$key"
expect 1 "on rank 0: .*No such file" "$mpirun" 3 "$1" missing.aes "$key" "$key"
if [[ -v TFHEPP2_FULL_TESTS ]]; then
  expect 0 "^0 of 3 ranks had work, and the bytes add up to 0$" "$mpirun" 3 "$1" "$(mktemp -p .)" "$key" "$key"
fi
