"""A task farm over pickled objects, which mpi4py receives through matched probes."""

from mpi4py import MPI

world = MPI.COMM_WORLD
tasks = world.bcast(list(range(12)) if world.rank == 0 else None)
if world.rank == 0:
    total, status = 0, MPI.Status()
    for task in tasks + [None] * (world.size - 1):
        total += world.recv(source=MPI.ANY_SOURCE, status=status)
        world.send(task, dest=status.source)
    print("the squares add up to", total)
else:
    world.ssend(0, dest=0)
    while (task := world.irecv(source=0).wait()) is not None:
        world.send(task * task, dest=0)

half = world.Split(world.rank % 2)
assert half.allreduce(1) == half.size
assert world.alltoall([world.rank] * world.size) == world.allgather(world.rank)
world.Bcast(bytearray(1_000_000))
