"""The emulated network of network.sh."""

import argparse
from pathlib import Path
from typing import NamedTuple

from cases import HERE, RANKS, run

TIMEOUT_SECONDS = 1200


class Testbed(NamedTuple):
    # By site, the milliseconds of its link to the core. Empty for none.
    delays: list[int]

    def mpirun(self, *command: object) -> str:
        """Each command gets a new network, and so new connections."""
        network = ["env", f"DELAYS={' '.join(map(str, self.delays))}", HERE / "network.sh"]
        return run(*network, "mpirun", "--timeout", TIMEOUT_SECONDS, "-n", RANKS, *command)

    def calibrate(self, gcs: Path, topology: Path) -> None:
        self.mpirun(gcs, "calibrate", "-o", topology)

    def lead(self) -> float:
        """The seconds in which all ranks hear when a round starts: three steps between the farthest sites."""
        return (20 + 3 * sum(sorted(self.delays)[-2:])) / 1000


def add_delays_option(parser: argparse.ArgumentParser) -> None:
    meaning = "the one-way delay of each site's link to the core; 0 10 40 puts the sites 10, 40 and 50ms apart"
    parser.add_argument("--delays", type=int, nargs="+", default=[], metavar="MS", help=meaning)
