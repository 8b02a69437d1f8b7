#!/usr/bin/env bash
# Records real programs on local processes, and replays them.
# Usage: mpi.sh PATH_OF_GCS
# For MPICH: MPICC=mpicc.mpich MPIRUN=mpirun.mpich MPIFORT=mpifort.mpich PYTHON= mpi.sh PATH_OF_GCS
set -Eeuo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/record/setup.sh
source "$here/setup.sh" "$1"

record() { # STATUS FOLDER RANKS PROGRAM...
  expect "$1" record -o "$2" --mpicc "$mpicc" -- "${mpirun[@]}" -n "$3" "${@:4}"
}
only_warns_of_polls() {
  awk '/^warning/ && !/polling loops|depend on timing/ { exit 1 }' err
}
has_expected_lines() { # FOLDER RANKS
  for ((rank = 0; rank < $2; rank++)); do
    grep -Ev '^(cpu |spin |slept |at |site |object |choice$)' "$1/rank-$rank.txt" | diff "expected-$rank.txt" -
  done
}

strict=(-std=c11 -O2 -Wall -Wextra -Werror)
"$mpicc" "${strict[@]}" -shared -fPIC -pthread "$here"/../../src/tools/capture/pmpi/*.c -o strict.so
defined() { nm -D --defined-only strict.so | sed -n "s/.* $1//p"; }
diff <(defined MPI_) <(defined PMPI_)
for program in transfers collectives callbacks polls relay; do
  "$mpicc" "${strict[@]}" -rdynamic "$here/$program.c" -o "$program"
done

record 0 transfers.run 2 ./transfers
has_expected_lines transfers.run 2
expect 0 replay transfers.run --json
only_warns_of_polls
report_has "report['bytes'] == (80 + 12 + 5 + 7 + 9) + (2 * 192 + 4) + 4 * 100000 + 2 * (1 + 2) + 3 * 20 + 2"
# A program may look for a function to choose what to call.
library=$(ldd transfers | awk '/libmpi(ch)?\.so/ { print $3 }')
test -z "$(comm -23 <(defined MPI_ | sort) <(nm -D --defined-only "$library" | sed -n 's/.* MPI_//p' | sort))"
built=$(stat -c '%n %i' cache/gcs/*)

record 0 collectives.run 4 ./collectives
has_expected_lines collectives.run 4
grep -q 'MPI_File_open: 4 times' err
expect 0 replay collectives.run --topology std:wide_area --eager-limit 0
grep -q 'the prediction leaves out MPI_File_close, MPI_File_open, MPI_File_write_at_all$' err
test "$built" = "$(stat -c '%n %i' cache/gcs/*)"

record 0 callbacks.run 2 ./callbacks
has_expected_lines callbacks.run 2
expect 0 replay callbacks.run --eager-limit 0
test "$(grep ^warning err)" = 'warning: the prediction leaves out MPI_Send that failed'

# Calls with nothing to wait for are polling within a polling loop, and the 9us of those after it are work.
record 0 idle.run 2 ./polls idle
printf '%s\n' 'MPI_Irecv 1 0 1 0' spin 'MPI_Test 1' 'cpu 9000' MPI_Finalize >expected
sed -E '1,2d; /^(at|site|object) /d; s/^spin [0-9]+000$/spin/' idle.run/rank-0.txt | diff expected -
expect 0 replay idle.run
grep -q 'of CPU time in polling loops' err
record 0 steps.run 1 ./polls steps
test "$(grep -E '^(cpu|spin)' steps.run/rank-0.txt)" = 'cpu 3000000'
for other in work call target; do
  record 0 "$other.run" 2 ./polls "$other"
  expect 0 replay "$other.run"
  grep -q 'depend on timing, in MPI_Test$' err
done

# 8 turns of 50ms. If waiting counted, it would be several times that.
record 0 relay.run 8 ./relay
test "$(cat out)" = '8 ranks have worked'
expect 0 replay relay.run --json
report_has "0.399 < report['time'] < 0.6"

before=$(cat relay.run/* | cksum)
record 2 relay.run 2 ./relay
grep -q 'already holds something' err
test "$before" = "$(cat relay.run/* | cksum)"

record 7 status.run 2 ./relay 7
expect 0 replay status.run
record 9 abort.run 2 ./relay abort
grep -q 'rank 1 called MPI_Abort' err
record '9|137' kill.run 2 ./relay kill
grep -q 'is incomplete' err
expect 2 replay kill.run

record 1 none.run 2 true
grep -q 'started no MPI rank' err
test ! -e none.run
expect 2 record -o none.run --mpicc "$mpicc" -- ./missing
grep -q 'cannot run ./missing' err

# Two jobs, and a cache that cannot be preloaded from.
XDG_CACHE_HOME="$folder/a b" expect 0 record -o 'two jobs' --mpicc "$mpicc" -- \
  sh -c "${mpirun[*]} -n 2 ./relay && ${mpirun[*]} -n 2 ./relay"
expect 0 replay 'two jobs/2-ranks-1'
expect 0 replay 'two jobs/2-ranks-2'

# With both MPIs at hand, the launcher decides, and the wrong compiler is named as the cause.
if [ "$mpicc" = mpicc ] && command -v mpicc.mpich >/dev/null; then
  mpicc.mpich "$here/relay.c" -o relay.mpich
  expect 0 record -o mpich.run -- mpirun.mpich -n 2 ./relay.mpich
  expect 0 replay mpich.run
  expect '1|9' record -o mixed.run --mpicc mpicc -- mpirun.mpich -n 2 ./relay.mpich
  grep -q 'use different MPI libraries.*--mpicc' err
fi

if [ -n "$mpifort" ]; then
  "$mpifort" "$here/border.f90" -o border
  record 0 border.run 2 ./border
  expect 0 replay border.run --eager-limit 0 --json
  test ! -s err
  report_has "report['bytes'] == 2 * 4 + 400 + 400"
  "$mpifort" "$here/ring.f90" -o ring
  record 0 ring.run 3 ./ring
  test "$(cat out)" = 3
  expect 0 replay ring.run --using allreduce=reduce_bcast --json
  report_has "report['bytes'] == 3 * 8000 + 4 * 4"
fi

if [ -n "$python" ]; then
  record 0 objects.run 4 "$python" "$here/objects.py"
  test "$(cat out)" = 'the squares add up to 506'
  test "$(grep -c '^MPI_Mprobe 0 any any' objects.run/rank-0.txt)" = 15
  expect 0 replay objects.run --topology std:wide_area --using bcast=flat --json
  test "$(grep ^warning err)" = 'warning: the recorded run took decisions that depend on timing, in MPI_ANY_SOURCE'
  report_has "3e6 < report['bytes'] < 3.01e6"
fi
