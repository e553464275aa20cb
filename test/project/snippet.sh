#!/usr/bin/env bash
# usage: snippet.sh COMMAND...
# Runs the program of a page in an empty folder, since a new secret key does not replace that of an earlier run.
set -euo pipefail

# shellcheck source=test/project/expect.sh
source "$(dirname "$0")/expect.sh"
"$@"
