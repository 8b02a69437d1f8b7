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
from cases import EAGER_LIMIT, HERE, RANKS, RECORDED, SIZES, Case, Times, build, cases_of, run
from testbed import Testbed, add_delays_option

# Algorithms whose real times differ by more than this factor have to be ranked rightly.
CLEAR_LEAD = 1.15
STEPS = ["calibrate", "measure", "report"]


def measure(folder: Path, testbed: Testbed, sizes: list[int], passes: int, count: int | None) -> None:
    binaries = build("mpicc", folder / "real", testbed.lead())
    cases = cases_of(sizes)
    rounds: dict[Case, list[float]] = {case: [] for case in cases}
    for case in cases * passes:
        timed = count or (3 if case.size > 1e6 else 7)
        # The first round opens the connections, and is left out.
        rounds[case] += map(float, testbed.mpirun(*case.command(binaries, 1 + timed)).split()[1:])
    (folder / "real.json").write_text(json.dumps(list(rounds.values())))
    (folder / "setup.json").write_text(json.dumps({"sizes": sizes, "delays": testbed.delays}))


def record(gcs: Path, folder: Path, scratch: Path, cases: list[Case]) -> None:
    """On this machine's own network, with one round and with two."""
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    for case, rounds in itertools.product((case for case in cases if case.program == RECORDED), [1, 2]):
        mpirun = ["mpirun", "--oversubscribe", "-n", RANKS, *case.command(folder / "real", rounds)]
        run(gcs, "record", "-o", scratch / f"{case.size}-{rounds}", "--", *mpirun)


def predict(gcs: Path, model: str, topology: Path, recordings: Path, cases: list[Case], lead: float) -> Times:
    def time(*words: object) -> float:
        options = ["--model", model, "--topology", topology, "--eager-limit", f"{EAGER_LIMIT}B", "--json"]
        result = json.loads(run(gcs, *words, *options))
        return float(result["metrics"]["round"]["max"] if words[0] == "run" else result["time"])

    def one(case: Case) -> float:
        if case.program == RECORDED:
            return time("replay", recordings / f"{case.size}-2") - time("replay", recordings / f"{case.size}-1")
        params = ["-p", f"name={case.program}", "-p", f"bytes={case.size}B", "-p", f"lead={lead}s"]
        return time("run", HERE / "programs.gcs", *params)

    return {case: one(case) for case in cases}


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
    setup = json.loads((folder / "setup.json").read_text())
    cases, lead = cases_of(setup["sizes"]), Testbed(setup["delays"]).lead()
    rounds = dict(zip(cases, json.loads((folder / "real.json").read_text()), strict=True))
    real = {case: statistics.median(times) for case, times in rounds.items()}
    topology = folder / "network.gcs"
    record(gcs, folder, scratch, cases)
    peers = smpi.predictions(gcs, topology, scratch, cases, lead)
    best = min(peers, key=lambda settings: statistics.median(errors(peers[settings], real)))
    columns = {
        **{f"gcs, `{model}`": predict(gcs, model, topology, scratch, cases, lead) for model in ["packet", "flow"]},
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
    parser.add_argument("--only", choices=STEPS, nargs="+", default=STEPS, help="a report takes the others' files")
    add_delays_option(parser)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, metavar="BYTES")
    parser.add_argument("--rounds", type=int, help="the timed rounds of a case in a pass; by default 7, or 3 above 1MB")
    parser.add_argument("--passes", type=int, default=3, help="how often each case runs, each time on a new network")
    arguments = parser.parse_args()
    gcs, folder = arguments.gcs.resolve(), arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    testbed = Testbed(arguments.delays)
    if "calibrate" in arguments.only:
        testbed.calibrate(gcs, folder / "network.gcs")
    if "measure" in arguments.only:
        measure(folder, testbed, arguments.sizes, arguments.passes, arguments.rounds)
    if "report" in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            report(gcs, folder, Path(scratch))


if __name__ == "__main__":
    main()
