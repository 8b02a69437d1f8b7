#!/usr/bin/env bash
# Checks what needs a terminal or a shell: colours, NO_COLOR, and completion in bash.
# Usage: terminal.sh PATH_OF_GCS
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
export TERM=xterm XDG_STATE_HOME=$folder
unset CLICOLOR CLICOLOR_FORCE

fail() {
  echo "$1" >&2
  exit 1
}

# Runs the command $1 on a terminal, and types $2 if it asks for input.
on_terminal() {
  rm -f screen
  {
    if [ -n "$2" ]; then
      for _ in {1..100}; do grep -qs 'gcs> ' screen || sleep 0.1; done
      printf '%b' "$2"
    fi
  } | timeout 60 script --quiet --flush --command "$1" screen >/dev/null || true
}

# Runs the command $1, types $2, and expects the text $3.
colours_only_if_allowed() {
  local colour=$'\e\\[[0-9;]*m'
  NO_COLOR='' on_terminal "$1" "$2"
  grep -q "$colour" screen || fail "$1 has no colours"
  NO_COLOR=1 on_terminal "$1" "$2"
  grep -qF "$3" screen || fail "$1 does not print $3"
  if grep -q "$colour" screen; then fail "$1 has colours under NO_COLOR"; fi
}

echo 'program { print(rnak) }' >slip.gcs
colours_only_if_allowed 'gcs check slip.gcs' '' 'unknown name'
colours_only_if_allowed 'gcs run --help' '' 'Example'
colours_only_if_allowed 'gcs run slip.gcs -n 0' '' 'invalid value'
colours_only_if_allowed 'gcs repl' 'let x = 21 * 2; x\r:quit\r' '42'

# Expects that bash completes the words after $1 to $1.
completes() {
  COMP_WORDS=(gcs "${@:2}")
  COMP_CWORD=$(($# - 1))
  "$completer" gcs "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  [ "${COMPREPLY[*]}" = "$1" ] || fail "gcs ${*:2} completes to ${COMPREPLY[*]}"
}

# shellcheck source=/dev/null
source <(gcs completions bash)
completer=$(complete -p gcs | sed 's/.*-F \([^ ]*\).*/\1/')
completes sweep sw
completes --eager-limit run slip.gcs --ea
completes tcp run --model t
completes ping_pong example pi
completes 'key_search kmeans' example k
# With no answer, bash offers files.
completes '' run ''
