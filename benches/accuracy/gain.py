#!/usr/bin/env python3
"""Times Open MPI's collectives on an emulated network, with and without the rules of `gcs tune`."""

import argparse
import itertools
import json
import statistics
from pathlib import Path
from typing import NamedTuple

from cases import EAGER_LIMIT, RANKS, Case, Times, build, run
from testbed import Testbed, add_delays_option


class Prediction(NamedTuple):
    default: str
    rule: str | None
    gain: float


def tune(gcs: Path, topology: Path, model: str, sizes: list[int], rules: Path) -> dict[Case, Prediction]:
    options = ["--model", model, "--eager-limit", f"{EAGER_LIMIT}B", "--sizes", ",".join(map(str, sizes))]
    result = json.loads(run(gcs, "tune", "--topology", topology, "-n", RANKS, *options, "--json", "-o", rules))
    return {
        Case(f"mpi/{point['collective']}", point["size"]): Prediction(point["default"], point["rule"], point["gain"])
        for point in result["points"]
    }


def measure(testbed: Testbed, folder: Path, cases: list[Case], passes: int, count: int) -> list[Times]:
    """The median times without the rules, and with them. The two take turns, so that a drift touches both."""
    program = build("mpicc", folder / "real", testbed.lead()) / "programs"
    ruled = ["--mca", "coll_tuned_use_dynamic_rules", 1]
    ruled += ["--mca", "coll_tuned_dynamic_rules_filename", folder / "rules.conf"]
    settings: list[list[object]] = [[], ruled]
    rounds: list[dict[Case, list[float]]] = [{case: [] for case in cases} for _ in settings]
    for options, times in list(zip(settings, rounds, strict=True)) * passes:
        lines = testbed.mpirun(*options, program, 1 + count, *itertools.chain.from_iterable(cases)).split()
        for index, case in enumerate(cases):
            # The first round opens the connections, and is left out.
            times[case] += map(float, lines[index * (1 + count) + 1 : (index + 1) * (1 + count)])
    return [{case: statistics.median(times[case]) for case in cases} for times in rounds]


def report(predictions: dict[Case, Prediction], before: Times, after: Times) -> None:
    gains = {case: before[case] / after[case] for case in predictions}
    print("| cases | number | predicted gain | real gain | least | greatest |\n|---|--:|--:|--:|--:|--:|")
    for title, has_rule in [("with a rule", True), ("left to the default", False)]:
        cases = [case for case, prediction in predictions.items() if (prediction.rule is not None) == has_rule]
        if cases:
            real = [gains[case] for case in cases]
            means = map(statistics.geometric_mean, [[predictions[case].gain for case in cases], real])
            figures = " | ".join(f"{gain:.2f}x" for gain in [*means, min(real), max(real)])
            print(f"| {title} | {len(cases)} | {figures} |")
    print("\nA gain is the default's time over the time with the rules. Those above are geometric means.\n")
    print("| collective | size | default | rule | default, ms | with the rules, ms | predicted gain | real gain |")
    print("|---|--:|---|---|--:|--:|--:|--:|")
    for case, (default, rule, gain) in predictions.items():
        names = f"{case.program.removeprefix('mpi/')} | {case.size}B | {default} | {rule or ''}"
        print(f"| {names} | {1e3 * before[case]:.1f} | {1e3 * after[case]:.1f} | {gain:.2f}x | {gains[case]:.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gcs", type=Path, help="a gcs that was built with --features mpi")
    parser.add_argument("folder", type=Path, help="for the calibrated topology and the rules")
    parser.add_argument("--topology", type=Path, help="an earlier calibration of the same network, to save making one")
    add_delays_option(parser)
    parser.add_argument("--model", default="packet", help="the timing model to tune with")
    parser.add_argument("--sizes", type=int, nargs="+", default=[4096, 32768, 262144], metavar="BYTES")
    parser.add_argument("--rounds", type=int, default=3, help="the timed rounds of a case in a pass")
    parser.add_argument("--passes", type=int, default=2, help="how often all cases run, each time on a new network")
    arguments = parser.parse_args()
    gcs, folder, testbed = arguments.gcs.resolve(), arguments.folder.resolve(), Testbed(arguments.delays)
    folder.mkdir(parents=True, exist_ok=True)
    topology = arguments.topology or folder / "network.gcs"
    if not arguments.topology:
        testbed.calibrate(gcs, topology)
    predictions = tune(gcs, topology, arguments.model, arguments.sizes, folder / "rules.conf")
    report(predictions, *measure(testbed, folder, list(predictions), arguments.passes, arguments.rounds))


if __name__ == "__main__":
    main()
