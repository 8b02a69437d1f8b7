#!/usr/bin/env bash
# Splits a sweep over local processes of Open MPI, and checks that they merge into what one process gives.
# Usage: mpirun.sh PATH_OF_GCS
set -euo pipefail
gcs=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

echo 'program { compute uniform(1, 2) * 1s; barrier }' >a.gcs
sweep=("$gcs" sweep a.gcs -n '2..32*2' --model 'flow,tcp' --seeds 4)
"${sweep[@]}" --json >whole.json
mpirun --allow-run-as-root --oversubscribe --host localhost:3 -n 3 "${sweep[@]}" --shard auto
"$gcs" merge a.{0,1,2}-of-3.jsonl --json | cmp - whole.json
