#!/usr/bin/env python3
"""Sets `gcs exec` beside real runs of programs/mpi/mandelbrot.c on the emulated sites. See docs/accuracy.md."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from cases import EAGER_LIMIT, HERE, RANKS, run
from testbed import Testbed, add_delays_option

SIDE, ITERATIONS = 2048, 100
LOCAL_MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", RANKS]


def median_round(printed: str) -> float:
    """Of the times that the program has printed. The first round opens the connections, and is left out."""
    return statistics.median([float(line.split()[0]) for line in printed.splitlines() if "checksum" in line][1:])


def replayed_round(gcs: Path, options: list[object], command: list[object], folder: Path) -> float:
    """The time of a recording of two rounds, less that of one."""
    times = []
    for rounds in [1, 2]:
        recording = tempfile.mkdtemp(dir=folder)
        run(gcs, "record", "-o", recording, "--", *LOCAL_MPIRUN, *command, rounds)
        times.append(float(json.loads(run(gcs, "replay", recording, *options, "--json"))["time"]))
    return times[1] - times[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gcs", type=Path, help="a gcs that was built with --features mpi")
    add_delays_option(parser)
    parser.add_argument("--strips", type=int, nargs="+", default=[64, 256])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    gcs, rounds, testbed = arguments.gcs.resolve(), 1 + arguments.rounds, Testbed(arguments.delays)
    with tempfile.TemporaryDirectory() as scratch:
        program, topology = Path(scratch, "mandelbrot"), Path(scratch, "network.gcs")
        run("mpicc", "-O2", HERE / "../../programs/mpi/mandelbrot.c", "-o", program)
        testbed.calibrate(gcs, topology)
        print("| schedule | strips | real | `exec`, `packet` | `exec`, `flow` | `replay`, `packet` |")
        print("|---|--:|--:|--:|--:|--:|")
        for schedule, strips in [(it, strips) for it in ["static", "dynamic"] for strips in arguments.strips]:
            command: list[object] = [program, schedule, strips, SIDE, ITERATIONS]
            real = median_round(testbed.mpirun(*command, rounds))
            options: list[object] = ["--topology", topology, "--eager-limit", f"{EAGER_LIMIT}B", "--model"]
            predicted = [
                median_round(run(gcs, "exec", *options, model, "--", *LOCAL_MPIRUN, *command, rounds))
                for model in ["packet", "flow"]
            ]
            predicted.append(replayed_round(gcs, [*options, "packet"], command, Path(scratch)))
            cells = " | ".join(f"{time:.2f}s ({time / real - 1:+.0%})" for time in predicted)
            print(f"| {schedule} | {strips} | {real:.2f}s | {cells} |", flush=True)


if __name__ == "__main__":
    main()
