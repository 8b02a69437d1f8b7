#!/usr/bin/env bash
# Prints the wall time of `gcs exec` beside that of `gcs record`, for the programs of exec.c. See docs/performance.md.
# Usage: exec.sh PATH_OF_GCS ["RANKS PATTERN STEPS MICROSECONDS_OF_WORK BYTES"...]
set -euo pipefail
gcs=$(realpath "$1")
cases=("${@:2}")
[ ${#cases[@]} -gt 0 ] || cases=("4 solver 5000 100 8000" "16 solver 1000 100 8000" "64 solver 200 100 8000"
  "16 bcast 5000 10 8000" "4 halo 500 100 2000000" "4 solver 20000 0 8" "4 timed 5000 100 8000")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
mpicc -O2 -g "$(dirname "$0")/exec.c" -o "$folder/program"

seconds() { # RANKS PROGRAM_ARGUMENTS GCS_ARGUMENTS...
  local TIMEFORMAT=%R arguments
  read -ra arguments <<<"$2"
  rm -rf "$folder/recording"
  { time "$gcs" "${@:3}" -- mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n "$1" \
    "$folder/program" "${arguments[@]}" >/dev/null 2>&1; } 2>&1
}

# The first run builds the recorder.
seconds 1 "halo 1 1 1" exec >/dev/null
echo '| ranks, pattern, steps, work in us, bytes | record | exec | ratio |'
for case in "${cases[@]}"; do
  for ((pass = 0; pass < ${PASSES:-3}; pass++)); do
    recorded=$(seconds "${case%% *}" "${case#* }" record -o "$folder/recording")
    executed=$(seconds "${case%% *}" "${case#* }" exec --topology std:infiniband)
    echo "$recorded $executed"
  done | awk '{ printf "%.1fs | %.1fs | %.2f\n", $1, $2, $2 / $1 }' | sort -n -t '|' -k 3 |
    sed -n "$(((${PASSES:-3} + 1) / 2))s/.*/| $case | & |/p"
done
