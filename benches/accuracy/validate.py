#!/usr/bin/env python3
"""Sets real times on an emulated network beside the predictions of gcs and SimGrid. See docs/accuracy.md."""

import argparse
import itertools
import json
import os
import statistics
import tempfile
from pathlib import Path

import smpi
from cases import CASES, EAGER_LIMIT, HERE, RANKS, RECORDED, Case, Times, build, run

# Algorithms whose real times differ by more than this factor have to be ranked rightly.
CLEAR_LEAD = 1.15


def on_network(*command: object) -> str:
    """Each command gets a new network, and so new connections."""
    return run(HERE / "network.sh", "mpirun", "--timeout", 120, "-n", RANKS, *command)


def measure(gcs: Path, folder: Path, passes: int) -> None:
    on_network(gcs, "calibrate", "-o", folder / "network.gcs")
    binaries = build("mpicc", folder / "real")
    rounds: dict[Case, list[float]] = {case: [] for case in CASES}
    for case in CASES * passes:
        # The first round opens the connections, and is left out.
        rounds[case] += map(float, on_network(*case.command(binaries, 4 if case.size > 1e6 else 8)).split()[1:])
    (folder / "real.json").write_text(json.dumps(list(rounds.values())))


def record(gcs: Path, folder: Path, scratch: Path) -> None:
    """On this machine's own network, with one round and with two."""
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    for case, rounds in itertools.product((case for case in CASES if case.program == RECORDED), [1, 2]):
        mpirun = ["mpirun", "--oversubscribe", "-n", RANKS, *case.command(folder / "real", rounds)]
        run(gcs, "record", "-o", scratch / f"{case.size}-{rounds}", "--", *mpirun)


def predict(gcs: Path, model: str, topology: Path, recordings: Path) -> Times:
    def time(*words: object) -> float:
        options = ["--model", model, "--topology", topology, "--eager-limit", f"{EAGER_LIMIT}B", "--json"]
        result = json.loads(run(gcs, *words, *options))
        return float(result["metrics"]["round"]["max"] if words[0] == "run" else result["time"])

    def one(case: Case) -> float:
        if case.program == RECORDED:
            return time("replay", recordings / f"{case.size}-2") - time("replay", recordings / f"{case.size}-1")
        return time("run", HERE / "programs.gcs", "-p", f"name={case.program}", "-p", f"bytes={case.size}B")

    return {case: one(case) for case in CASES}


def errors(predicted: Times, real: Times) -> list[float]:
    return [abs(predicted[case] / real[case] - 1) for case in real]


def summary(predicted: Times, real: Times) -> str:
    misses = errors(predicted, real)
    rivals = [
        (a, b)
        for a, b in itertools.permutations(real, 2)
        if a.size == b.size and a.program.split("/")[0] == b.program.split("/")[0] and real[a] * CLEAR_LEAD < real[b]
    ]
    ranked = sum(predicted[a] < predicted[b] for a, b in rivals)
    within = sum(miss <= 0.15 for miss in misses)
    figures = f"{statistics.median(misses):.1%} | {max(misses):.0%}"
    return f"{figures} | {within} of {len(misses)} | {ranked} of {len(rivals)}"


def report(gcs: Path, folder: Path, scratch: Path) -> None:
    rounds = dict(zip(CASES, json.loads((folder / "real.json").read_text()), strict=True))
    real = {case: statistics.median(times) for case, times in rounds.items()}
    topology = folder / "network.gcs"
    record(gcs, folder, scratch)
    peers = smpi.predictions(gcs, topology, scratch)
    best = min(peers, key=lambda settings: statistics.median(errors(peers[settings], real)))
    columns = {
        **{f"gcs, `{model}`": predict(gcs, model, topology, scratch) for model in ["packet", "flow"]},
        "SimGrid, best settings": peers[best],
    }
    print("| | median error | worst | within 15% | pairs ranked rightly |\n|---|--:|--:|--:|--:|")
    for name, times in {**columns, "SimGrid, defaults": peers["defaults"]}.items():
        print(f"| {name} | {summary(times, real)} |")
    print(f"\nSimGrid's best settings of {len(peers)}: {best}\n")
    print(f"| program | size | real, ms | range | {' | '.join(columns)} |\n|---|{'--:|' * (3 + len(columns))}")
    for case, time in real.items():
        cells = [f"{1e3 * times[case]:.1f} ({times[case] / time - 1:+.0%})" for times in columns.values()]
        spread = f"{(max(rounds[case]) - min(rounds[case])) / time:.0%}"
        print(f"| {case.program} | {case.size // 1000}kB | {1e3 * time:.1f} | {spread} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gcs", type=Path, help="a gcs that was built with --features mpi")
    parser.add_argument("folder", type=Path, help="for the calibrated topology and the real times")
    parser.add_argument("--only", choices=["measure", "report"], help="a report takes the folder's measurements")
    parser.add_argument("--passes", type=int, default=3, help="how often each case runs, each time on a new network")
    arguments = parser.parse_args()
    gcs, folder = arguments.gcs.resolve(), arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if arguments.only != "report":
        measure(gcs, folder, arguments.passes)
    if arguments.only != "measure":
        with tempfile.TemporaryDirectory() as scratch:
            report(gcs, folder, Path(scratch))


if __name__ == "__main__":
    main()
