#!/usr/bin/env bash
# Runs real programs under `gcs exec`. The times follow from network.gcs, and allow for a few milliseconds of CPU time.
# Usage: run.sh PATH_OF_GCS
# For MPICH: MPICC=mpicc.mpich MPIRUN=mpirun.mpich MPIFORT=mpifort.mpich PYTHON= run.sh PATH_OF_GCS
set -Eeuo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/record/setup.sh
source "$here/../record/setup.sh" "$1"

network=(--topology "$here/network.gcs")
launch=(--mpicc "$mpicc" -- "${mpirun[@]}")
run() { # STATUS PROGRAM CASE OPTIONS...
  expect "$1" exec "${network[@]}" "${@:4}" "${launch[@]}" -n 4 "./$2" "$3"
}
# It also holds the run to the replay of its recording.
simulate() { # PROGRAM CASE OPTIONS...
  rm -rf kept
  run 0 "$1" "$2" --json -o kept "${@:3}"
  "$gcs" replay kept --json "${network[@]}" "${@:3}" >replayed 2>/dev/null
  report_has "abs(json.load(open('replayed'))['time'] / report['time'] - 1) < 1e-9"
}
answer_is() { # CONDITION
  python3 -c "answer = $(sed -n 's/^answer //p' err); assert $1, answer"
}
time_is() { # SECONDS
  report_has "$1 <= report['time'] < $1 + 0.005"
}
longest_phase_is() { # SECONDS
  report_has "abs(report['metrics']['phase 1']['max'] - ($1)) < 0.005"
}
has_left_nothing() {
  [ -z "$(pgrep -x times || true)$(find "$TMPDIR" -maxdepth 1 -name 'gcs-*')" ]
}

export TMPDIR=$folder/tmp
mkdir "$TMPDIR"
for program in data times; do
  cp "$here/$program.c" "$here/cases.h" .
  "$mpicc" -std=c11 -O2 -g -pthread -Wall -Wextra -Werror "$program.c" -o "$program"
done

"${mpirun[@]}" -n 4 ./data
for case in order requests rooted neighbours sides windows files; do
  simulate data "$case"
  simulate data "$case" --eager-limit 1kB --model packet
done
simulate data windows --model loggp

for limit in 1GB 1kB; do
  simulate times wildcard --eager-limit "$limit"
  answer_is 'answer == 1'
done
simulate times wildcard -p far_latency=1ms
answer_is 'answer == 3'
simulate times cancel
answer_is 'answer == 1'
simulate times cancel -p far_latency=1ms
answer_is 'answer == 0'
simulate times idle_poll
time_is 3600.05
simulate times sleepy_poll
answer_is 'answer == 25'
simulate times counted_poll
answer_is '0.05 <= answer < 1'
simulate times other_clock
answer_is '100 <= answer < 105'
simulate times company
answer_is '0.11 < answer < 2'
simulate times hosts
grep -qx 'answer 1 on near\[0\]' err
printf 'far:4\n' >one.hosts
simulate times hosts --hostfile one.hosts
grep -qx 'answer 4 on far' err

simulate times neighbours --phase 1
longest_phase_is '10 * (0.05 + 0.01)'
simulate times locked_get --phase 1
longest_phase_is '4 * 0.05 + 0.1'
simulate times sides --phase 1 --using bcast=flat
longest_phase_is '0.05 + 0.01'
# Rank 1 draws every 2ms, and so has drawn the last task before rank 3's second request arrives at 150ms.
simulate times counter
answer_is 'answer == 1'
simulate times tickets
answer_is 'answer == 0'
# A recording has these calls too.
expect 0 record -o recorded "${launch[@]}" -n 4 ./times locked_get
expect 0 replay recorded "${network[@]}" --phase 1 --json
report_has "report['bytes'] > 1e7 and report['metrics']['phase 1']['max'] >= 0.3"

line_of() { grep -n "the $1 \*/" times.c | cut -d: -f1; }
simulate times lines --explain --phase swap_edges
report_has "{(line['place'], line['function']) for line in report['explanation']['path']} == {('times.c:$(line_of swap)', 'swap_edges')}"
report_has "0.1 <= report['explanation']['parts']['latency'] < 0.101"
# The recording needs neither the source nor the program.
mv times.c moved.c
expect 0 replay kept "${network[@]}" --explain --html page.html
mv moved.c times.c
grep -q "times.c:$(line_of swap) in swap_edges .*MPI_Sendrecv_replace" out
grep -q '"function":"swap_edges"' page.html
expect 2 replay kept --phase swap_edge
grep -q 'did you mean .swap_edges.' err

run 3 times deadlock
grep -q "times.c:$(line_of cycle):" err
grep -q 'ranks 0-3 wait for a message from ranks 0-3, in .deadlock.' err
has_left_nothing
run 3 times endless_poll
run 1 times mismatch
grep -q allreduce err
run 1 times unknown_wait
grep -q 'rank 0 is stuck in its MPI' err
run 1 times aborts
grep -q 'rank 2 has called MPI_Abort' err
has_left_nothing
run 1 times crashes
grep -q 'ended before MPI_Finalize' err
has_left_nothing
# A shell's background jobs ignore SIGINT, so Python sends it.
python3 - "$gcs" exec "${launch[@]}" -n 4 ./times never_ends 2>err <<'END'
import signal, subprocess, sys
gcs = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
gcs.stdout.readline()
gcs.send_signal(signal.SIGINT)
assert gcs.wait(30) == 130
END
grep -q 'error: interrupted' err
has_left_nothing
expect 2 exec -p nothing=1 "${launch[@]}" -n 1 touch started
test ! -e started
expect 2 exec "${launch[@]}" -n 1 true
grep -q 'started no MPI rank' err
run 2 times lines -n 3
has_left_nothing

# Each start of the launcher leaves a line with the case, which reaches the shell as an argument and never as its code.
# shellcheck disable=SC2016
counting=(--mpicc "$mpicc" -- sh -c 'echo "$0" >>launches; exec "$@"' '{case}' "${mpirun[@]}" -n '{n}' ./times '{case}')
expect 0 sweep -n 4 "${network[@]}" -p 'case=lines,wildcard,"x; touch injected"' -p far_latency=1ms,50ms,100ms --json "${counting[@]}"
test "$(sort launches | uniq -c | awk '{ print $1, $2 }' | xargs)" = '1 lines 3 wildcard 3 x;'
test ! -e injected
report_has "[round(point['time']['mean'], 1) for point in report['points'][:3]] == [0.1, 0.2, 0.3]"
report_has "[point['status'] for point in report['points'][3:]] == ['ok'] * 3 + ['failed'] * 3"
expect 2 sweep -n 2,4 "${launch[@]}" -n 4 ./times lines
grep -q 'has no .{n}.' err
"$mpicc" -O2 "$here/../record/relay.c" -o relay
expect 0 sweep -n 1..4*2 -p status=0,0,0 --zip n,status --json "${launch[@]}" -n '{n}' ./relay '{status}'
report_has "report['scaling'] == 'weak' and [round(point['time']['mean'] / 0.05) for point in report['points']] == [1, 2, 4]"
for ranks in 1 3; do
  expect 0 record -o "scaling/$ranks" "${launch[@]}" -n "$ranks" ./relay
done
expect 0 sweep scaling --json
report_has "[(point['ranks'], round(point['time']['mean'] / 0.05)) for point in report['points']] == [(1, 1), (3, 3)]"

# The study: a host at a quarter of its speed holds a static schedule up by about four times, and a dynamic one hardly.
"$mpicc" -std=c11 -O2 -Wall -Wextra -Werror "$here/../../programs/mpi/mandelbrot.c" -o mandelbrot
expect 0 sweep --topology "$here/../../programs/mpi/uneven.gcs" -p schedule=static,dynamic -p load=0,0.75 --json \
  "${launch[@]}" -n 8 ./mandelbrot '{schedule}' 128 512
times="[point['time']['mean'] for point in report['points']]"
report_has "(t := $times) and t[1] > 2.5 * t[0] and t[3] < 2 * t[2]"

if [ -n "$mpifort" ]; then
  "$mpifort" -g "$here/waiting.f90" -o waiting
  simulate waiting - --explain --phase await_news
  answer_is '10.05 <= answer < 10.06'
  report_has "report['explanation']['path'][-1]['function'] == 'await_news'"
fi

if [ -n "$python" ]; then
  expect 0 exec "${network[@]}" --json "${launch[@]}" -n 4 "$python" -m mpi4py.futures "$here/pool.py"
  answer_is '1 <= answer <= 5'
  expect 1 exec "${launch[@]}" -n 1 "$python" "$here/pool.py"
  grep -q 'MPI_Comm_spawn, which gcs cannot steer' err
fi
