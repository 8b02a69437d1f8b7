/* collective NAME BYTES: calls that collective once, on ints, with root 0. BYTES is the `size` of gcs.
 *
 * collective awkward BYTES: makes correct calls that rules can break, and exits with 3 if a result is wrong. */

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 16, MOST_INTS = 1 << 18, WRONG = 3 };

static int rank, ranks, counts[MOST_RANKS], out[MOST_INTS], in[MOST_INTS];

static void call(const char *name, int count) {
  MPI_Comm world = MPI_COMM_WORLD;
  if (!strcmp(name, "barrier")) MPI_Barrier(world);
  if (!strcmp(name, "bcast")) MPI_Bcast(out, count, MPI_INT, 0, world);
  if (!strcmp(name, "reduce")) MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, 0, world);
  if (!strcmp(name, "allreduce")) MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, world);
  if (!strcmp(name, "gather")) MPI_Gather(out, count, MPI_INT, in, count, MPI_INT, 0, world);
  if (!strcmp(name, "scatter")) MPI_Scatter(out, count, MPI_INT, in, count, MPI_INT, 0, world);
  if (!strcmp(name, "allgather")) MPI_Allgather(out, count, MPI_INT, in, count, MPI_INT, world);
  if (!strcmp(name, "alltoall")) MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, world);
  if (!strcmp(name, "reduce_scatter")) MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, world);
}

/* The ranks from `first` up to `end`, as one int. */
static int span(int first, int end) { return first * 100 + end; }

/* Joins each span to the one that follows it, and gives -1 for any other pair. */
static void join(void *lefts, void *rights, int *count, MPI_Datatype *type) {
  const int *left = lefts;
  int *right = rights;
  for (int i = 0; i < *count; i++) {
    right[i] = right[i] > 0 && left[i] % 100 == right[i] / 100 ? span(left[i] / 100, right[i] % 100) : -1;
  }
}

static void expect(int count, int value) {
  for (int i = 0; i < count; i++) {
    if (in[i] != value) MPI_Abort(MPI_COMM_WORLD, WRONG);
    in[i] = 0;
  }
}

static void call_awkwardly(int count) {
  MPI_Op op;
  MPI_Op_create(join, 0, &op);
  for (int i = 0; i < count * ranks; i++) out[i] = span(rank, rank + 1);
  MPI_Reduce(out, in, count, MPI_INT, op, 0, MPI_COMM_WORLD);
  expect(rank == 0 ? count : 0, span(0, ranks));
  MPI_Allreduce(out, in, count, MPI_INT, op, MPI_COMM_WORLD);
  expect(count, span(0, ranks));
  MPI_Reduce_scatter(out, in, counts, MPI_INT, op, MPI_COMM_WORLD);
  expect(count, span(0, ranks));

  MPI_Scatter(out, rank == 0 ? count : 0, MPI_INT, in, count, MPI_INT, 0, MPI_COMM_WORLD);
  expect(count, span(0, 1));
  for (int i = 0; i < count; i++) in[i] = out[i] = 1;
  MPI_Gather(rank == 0 ? MPI_IN_PLACE : out, rank == 0 ? 0 : count, MPI_INT, in, count, MPI_INT, 0, MPI_COMM_WORLD);
  expect(rank == 0 ? count * ranks : 0, 1);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int count = argc == 3 ? atoi(argv[2]) / (int)sizeof(int) : -1;
  if (count < 0 || ranks > MOST_RANKS || count * ranks > MOST_INTS) return MPI_Abort(MPI_COMM_WORLD, 2);
  for (int peer = 0; peer < ranks; peer++) counts[peer] = count;
  if (!strcmp(argv[1], "awkward")) call_awkwardly(count);
  call(argv[1], count);
  return MPI_Finalize();
}
