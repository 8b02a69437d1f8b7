"""Deals 60 tasks of 5ms to a pool. The answer is how many rank 3 gets."""

import time

from mpi4py import MPI
from mpi4py.futures import MPIPoolExecutor


def task(_):
    end = time.process_time() + 0.005
    while time.process_time() < end:
        pass
    return MPI.COMM_WORLD.rank


if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        print("answer", list(pool.map(task, range(60))).count(3))
