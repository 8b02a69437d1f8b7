#!/usr/bin/env bash
# Runs scripts over real MPI:  run.sh GCS_BUILT_WITH_MPI
set -euo pipefail
gcs=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
launch=(timeout 120 mpirun --oversubscribe)
if [ "$(id -u)" = 0 ]; then launch+=(--allow-run-as-root); fi

# expect RANKS STATUS FILE TEXT...: the run ends with that status, and prints each text exactly once.
expect() {
  local ranks=$1 wanted=$2 file=$3 status=0
  shift 3
  "${launch[@]}" -n "$ranks" "$gcs" run "$file" --backend mpi --json >"$scratch/printed" 2>&1 </dev/null || status=$?
  for text in "$@"; do
    if [ "$status" != "$wanted" ] || [ "$(grep -cF -- "$text" "$scratch/printed")" != 1 ]; then
      echo "$file on $ranks ranks: wanted status $wanted and '$text' once, but got status $status and:"
      cat "$file" "$scratch/printed"
      exit 1
    fi
  done
}

# The same for the body of a program, on 3 ranks.
expect_of() {
  echo "program { $2 }" >"$scratch/main.gcs"
  expect 3 "$1" "$scratch/main.gcs" "${@:3}"
}

for ranks in 1 3 6; do
  expect "$ranks" 0 "$here/everything.gcs" '"text":"done"' "\"rank\":{\"count\":$ranks," '"diagnostics":[]'
done
expect 5 0 "$here/../corpus/openmpi/values.gcs" '"diagnostics":[]'
expect 5 0 "$here/large_collectives.gcs" '"text":"done"' '"diagnostics":[]'
expect_of 0 'if rank == 0 { send to 1 size 5MB; send 1 to 2 } else { recv }' '"messages":2,"bytes":5000008,'
expect_of 0 'barrier using "ideal"; let took = timed("nap", fn() { sleep rank * 50ms; metric("r", rank) })
  assert took >= 100ms and allgather(took) == repeat(took, 3)' \
  '"phases":{"nap":{"ranks":3,' '"sum":3.0,"p50":1.0,"p90":1.8,' '"diagnostics":[]'
echo 'program { phase("of {rank}"); metric("m{rank}", rank * 1B) }' >"$scratch/main.gcs"
"${launch[@]}" -n 3 "$gcs" run "$scratch/main.gcs" --backend mpi --samples "$scratch/samples.csv" >/dev/null </dev/null
[ "$(tail -n +2 "$scratch/samples.csv" | cut -d, -f1,2,4- | sort | xargs)" = "m0,0,of 0,0,B m1,1,of 1,1,B m2,2,of 2,2,B" ]
expect_of 0 'if rank == 0 { send to 1 }' 'warning: nobody received 1 message'
expect_of 1 'if rank == 2 { print(1 // (rank - 2)) } else if rank == 1 { recv } else { loop { } }' 'error: division by zero' 'rank 2, at'
expect_of 1 'if rank == 1 { bcast(1) } else { allreduce(1) }' 'error: ranks meet in different collectives'
expect_of 2 'no_such_function()' 'error: '
expect_of 3 'if rank > 0 { recv from 0 }' 'error: deadlock: 2 of 3 ranks cannot go on' '"status":"deadlock"'
expect_of 4 'if rank == 1 { send to 0 size 3GB }' 'error: a message over MPI may have at most'
status=0
"${launch[@]}" -n 1 "$gcs" calibrate >"$scratch/printed" 2>&1 </dev/null || status=$?
[ "$status" = 2 ]
grep -qF 'error: a single rank has no messages' "$scratch/printed"
# On one host, the eager limit is the one that Open MPI was given, less a header of under 200B.
"${launch[@]}" --mca btl self,vader --mca pml ob1 --mca btl_vader_eager_limit 6000 -n 2 \
  "$gcs" calibrate -o "$scratch/host.gcs" </dev/null
grep -qE 'eager_limit: (5[89][0-9][0-9]|6000)B +# measured' "$scratch/host.gcs"
grep -qE 'local_bandwidth: .* # fitted' "$scratch/host.gcs"
grep -qE '^    bandwidth: .* # assumed' "$scratch/host.gcs"
"$gcs" topology "$scratch/host.gcs" -p hosts=3 -p cores=2 | grep -qF '3 hosts'
echo "the MPI backend passes"
