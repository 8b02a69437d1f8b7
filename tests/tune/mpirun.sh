#!/usr/bin/env bash
# Checks by Open MPI's message monitoring that it obeys the rules of `gcs tune` where they hold, and nowhere else.
# Usage: mpirun.sh PATH_OF_GCS
set -euo pipefail
gcs=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
mpicc "$here/collective.c" -o collective

fail() {
  echo "error: $*" >&2
  exit 1
}

tune() {
  "$gcs" tune --topology "$here/network.gcs" -o rules.conf "$@" >table 2>warnings || fail "$(<warnings)"
}

# ranks, the program's name and bytes, further options
launch() {
  mpirun --allow-run-as-root --oversubscribe --timeout 60 -n "$1" --mca btl self,vader --mca mpi_yield_when_idle 1 \
    --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename rules.conf "${@:4}" \
    ./collective "$2" "$3"
}

# ranks, collective, bytes. Prints the messages and bytes that each rank sends and receives.
real() {
  rm -f seen.*.prof
  launch "$@" --mca pml ob1,monitoring --mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3 \
    --mca pml_monitoring_filename seen
  awk -v ranks="$1" '
    /^[IE]\t/ && $2 != $3 { for (end = 2; end <= 3; end++) { bytes[$end] += $4; messages[$end] += $6 } }
    END { for (rank = 0; rank < ranks; rank++) printf "%d:%d ", messages[rank], bytes[rank] }' seen.*.prof
}

# The same in gcs, with a `using` as the fourth argument.
simulated() {
  case $2 in
    barrier) echo "program { barrier using \"$4\" }" ;;
    *scatter | alltoall) echo "program { $2(repeat(0, ranks), size: $3B, using: \"$4\") }" ;;
    *) echo "program { $2(0, size: $3B, using: \"$4\") }" ;;
  esac >case.gcs
  "$gcs" run case.gcs -n "$1" --json | python3 -c '
import json, sys
run = json.load(sys.stdin)
links = {link["name"]: link for link in run["links"]}
for rank in range(run["ranks"]):
    print("{messages}:{bytes:.0f}".format(**links[f"cluster[{rank}].link"]), end=" ")'
}

# ranks, collective, bytes, the `using` that has to run, the one that must not
expect() {
  local seen wanted other
  seen=$(real "${@:1:3}")
  wanted=$(simulated "${@:1:4}")
  other=$(simulated "${@:1:3}" "$5")
  [ "$wanted" != "$other" ] || fail "$*: the two algorithms have the same traffic, so this tests nothing"
  [ "$seen" = "$wanted" ] || fail "$*: the ranks' messages and bytes are $seen, not $wanted"
}

# ranks, collective, bytes, the algorithm of the rule from that size on, the network's param
check_threshold() {
  tune -n "$1" --collectives "$2" --sizes "$3" -p "$5"
  expect "$1" "$2" "$3" "openmpi:$4" openmpi
  expect "$1" "$2" $(($3 - 4)) openmpi "openmpi:$4"
}

check_threshold 8 bcast 49152 chain overhead=1ms
check_threshold 8 reduce 384 linear latency=1ms
check_threshold 6 allreduce 384 ring latency=0s
check_threshold 8 gather 384 basic_linear latency=1ms
check_threshold 8 scatter 49152 binomial overhead=1ms
check_threshold 6 allgather 49152 linear latency=1ms
check_threshold 8 alltoall 384 modified_bruck overhead=1ms
check_threshold 8 reduce_scatter 49152 recursive_halving latency=1ms

# One file for all collectives. A barrier has no size, and no rule reaches other numbers of ranks.
tune -n 6 --sizes 384 -p overhead=1ms
expect 6 barrier 0 openmpi:bruck openmpi
expect 6 alltoall 384 openmpi:modified_bruck openmpi
for ranks in 5 7; do expect $ranks alltoall 768 openmpi openmpi:modified_bruck; done

# The warning is true, and --safe helps.
tune -n 6 --sizes 384
grep -q 'does not commute' warnings || fail "no warning of a ring that reorders"
status=0
launch 6 awkward 384 2>/dev/null || status=$?
[ $status = 3 ] || fail "a ring was to give a wrong result, but the status is $status"
for param in latency=0s latency=1ms overhead=1ms; do
  tune -n 6 --sizes 384,49152 -p $param --safe
  [ ! -s warnings ] || fail "$(<warnings)"
  for bytes in 384 49152; do launch 6 awkward $bytes; done
done
