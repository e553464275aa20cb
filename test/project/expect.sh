# shellcheck shell=bash
# Sourced by the tests of programs. They run in a temporary folder.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# expect STATUS PATTERN COMMAND...: the command ends with STATUS, and its output, as one line, matches PATTERN.
expect() {
  local wanted=$1 pattern=$2 status=0 output
  shift 2
  output=$("$@" 2>&1) || status=$?
  ((status == wanted)) && [[ ${output//$'\n'/ } =~ $pattern ]] && return
  printf '%s\nwas to end with %s and match "%s". It ended with %s:\n%s\n' "$*" "$wanted" "$pattern" "$status" "$output"
  exit 1
}
