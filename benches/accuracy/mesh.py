#!/usr/bin/env python3
"""Times a packed broadcast and Open MPI's own on an emulated mesh. See docs/packing.md."""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

from cases import HERE, RANKS, Case, build, run
from testbed import Testbed

# The Mbit/s of the link between each two hosts: a row for each host but the first, with its links to those before it.
RATES = [[[4, 6, 10, 16][(3 * host + other * other + other) % 4] for other in range(host)] for host in range(1, RANKS)]
# What is left of a shaper's rate for the payload of full Ethernet frames.
PAYLOAD = 1448 / 1514


def topology() -> str:
    hosts = [f"host h[{host}]" for host in range(RANKS)]
    links = [
        f"link h[{other}] <-> h[{host}] {{ bandwidth: {rate * PAYLOAD}Mbps, latency: 20us }}"
        for host, row in enumerate(RATES, 1)
        for other, rate in enumerate(row)
    ]
    return "\n".join(["topology {", *hosts, *links, "}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gcs", type=Path, help="a gcs that was built with --features mpi")
    parser.add_argument("--size", type=int, default=2_000_000, metavar="BYTES")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    gcs, size, rounds, testbed = arguments.gcs.resolve(), arguments.size, arguments.rounds, Testbed([])
    os.environ["MESH"] = " ".join(":".join(map(str, row)) for row in RATES)
    with tempfile.TemporaryDirectory() as scratch:
        network = Path(scratch, "mesh.gcs")
        network.write_text(topology())
        print("| broadcast | predicted | real, mean | least | greatest |\n|---|--:|--:|--:|--:|")
        for using in ["openmpi", "packed", "packed_adaptive"]:
            command = [gcs, "run", HERE / "mesh.gcs", "--topology", network, "--json", "-p", f"how={using}"]
            command += ["-p", f"bytes={size}B", "-p", f"rounds={rounds}"]
            predicted = json.loads(run(*command))["metrics"]["round"]["mean"]
            if using == "openmpi":
                call = Case("mpi/bcast", size).command(build("mpicc", Path(scratch), testbed.lead()), 1 + rounds)
                # The first round opens the connections, and is left out.
                times = [float(word) for word in testbed.mpirun(*call).split()[1:]]
                real = [statistics.mean(times), min(times), max(times)]
            else:
                metric = json.loads(testbed.mpirun(*command, "--backend", "mpi"))["metrics"]["round"]
                real = [metric["mean"], metric["min"], metric["max"]]
            print(f"| `{using}` | {' | '.join(f'{seconds:.2f}s' for seconds in [predicted, *real])} |", flush=True)


if __name__ == "__main__":
    main()
