"""The cases of the validation, and how commands are run for them."""

import subprocess
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
RANKS = 8
# Open MPI's btl_tcp_eager_limit.
EAGER_LIMIT = 65536
RECORDED = "stencil"
PROGRAMS = [
    *(f"bcast/{name}" for name in ["flat", "binary", "binomial", "scatter_allgather", "pipeline"]),
    *(f"allreduce/{name}" for name in ["recursive_doubling", "ring", "rabenseifner"]),
    *(f"alltoall/{name}" for name in ["flat", "pairwise"]),
    "incast",
    "farm",
    RECORDED,
]


class Case(NamedTuple):
    program: str
    size: int

    def command(self, binaries: Path, rounds: int) -> list[object]:
        if self.program == RECORDED:
            return [binaries / "stencil", rounds, self.size]
        return [binaries / "programs", rounds, self.program, self.size]


SIZES = [32_000, 256_000, 2_000_000]
Times = dict[Case, float]


def cases_of(sizes: list[int]) -> list[Case]:
    return [Case(program, size) for program in PROGRAMS for size in sizes]


def run(*command: object) -> str:
    """Gives the standard output. A failure ends the validation."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def build(compiler: str, binaries: Path, lead: float) -> Path:
    binaries.mkdir(parents=True, exist_ok=True)
    for name in ["programs", "stencil"]:
        run(compiler, "-O2", f"-DLEAD={lead}", HERE / f"{name}.c", "-o", binaries / name)
    return binaries
