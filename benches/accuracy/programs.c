/* The programs of programs.gcs, in point-to-point MPI calls, for Open MPI and SimGrid. The ranks are a power of two.
 * Those named mpi/... call MPI's own collective instead, on ints, with BYTES as the `size` of gcs.
 *
 *   programs ROUNDS NAME BYTES [NAME BYTES]...
 *
 * It prints a line for each round: the seconds from a common start until the last rank has ended. All ranks have to
 * read the same clock, as they do in namespaces of one machine. */

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The seconds from when rank 0 fixes a round's start until that start. All ranks have to hear of it in time. */
#ifndef LEAD
#define LEAD 0.02
#endif

enum { MOST_RANKS = 64, SEGMENTS = 16, TASKS = 21, STOP = TASKS };

static int rank, ranks;
/* Each has room for a message for each rank. */
static char *outgoing, *incoming;

static void send_to(int peer, int bytes) { MPI_Send(outgoing, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD); }

static void receive(int peer, int bytes) {
  MPI_Recv(incoming, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void start_send(int peer, int bytes, MPI_Request *request) {
  MPI_Isend(outgoing, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, request);
}

static void swap(int target, int source, int bytes) {
  MPI_Request sending;
  start_send(target, bytes, &sending);
  receive(source, bytes);
  MPI_Wait(&sending, MPI_STATUS_IGNORE);
}

/* Receives from the parent, if this is not rank 0, and sends to the ranks from `first` up to `end` at once. */
static void pass_on(int parent, int first, int end, int bytes) {
  MPI_Request sending[MOST_RANKS];
  int count = 0;
  if (rank > 0) receive(parent, bytes);
  for (int child = first; child < end && child < ranks; child++) start_send(child, bytes, &sending[count++]);
  MPI_Waitall(count, sending, MPI_STATUSES_IGNORE);
}

static void bcast_flat(int bytes) { pass_on(0, 1, rank == 0 ? ranks : 0, bytes); }

static void bcast_binary(int bytes) { pass_on((rank - 1) / 2, 2 * rank + 1, 2 * rank + 3, bytes); }

/* A child at distance d gets `fixed + d * each` bytes. */
static void down_binomial_tree(int fixed, int each) {
  int span = rank == 0 ? ranks : rank & -rank;
  if (rank > 0) receive(rank - span, fixed + span * each);
  for (span /= 2; span > 0; span /= 2) send_to(rank + span, fixed + span * each);
}

static void round_the_ring(int steps, int bytes) {
  while (steps-- > 0) swap((rank + 1) % ranks, (rank + ranks - 1) % ranks, bytes);
}

static void bcast_binomial(int bytes) { down_binomial_tree(bytes, 0); }

static void bcast_scatter_allgather(int bytes) {
  down_binomial_tree(0, bytes / ranks);
  round_the_ring(ranks - 1, bytes / ranks);
}

static void bcast_pipeline(int bytes) {
  for (int segment = 0; segment < SEGMENTS; segment++) {
    if (rank > 0) receive(rank - 1, bytes / SEGMENTS);
    if (rank + 1 < ranks) send_to(rank + 1, bytes / SEGMENTS);
  }
}

static void allreduce_recursive_doubling(int bytes) {
  for (int distance = 1; distance < ranks; distance *= 2) swap(rank ^ distance, rank ^ distance, bytes);
}

static void allreduce_ring(int bytes) { round_the_ring(2 * (ranks - 1), bytes / ranks); }

static void allreduce_rabenseifner(int bytes) {
  for (int distance = 1; distance < ranks; distance *= 2) swap(rank ^ distance, rank ^ distance, bytes / 2 / distance);
  for (int distance = ranks / 2; distance > 0; distance /= 2) swap(rank ^ distance, rank ^ distance, bytes / 2 / distance);
}

/* Gives the number of requests. */
static int start_receiving_from_all(int bytes, MPI_Request *requests) {
  int count = 0;
  for (int peer = 0; peer < ranks; peer++) {
    if (peer != rank) MPI_Irecv(incoming + (size_t)peer * bytes, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[count++]);
  }
  return count;
}

static void alltoall_flat(int bytes) {
  MPI_Request requests[2 * MOST_RANKS];
  int count = start_receiving_from_all(bytes / ranks, requests);
  for (int step = 1; step < ranks; step++) start_send((rank + step) % ranks, bytes / ranks, &requests[count++]);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static void alltoall_pairwise(int bytes) {
  for (int step = 1; step < ranks; step++) swap((rank + step) % ranks, (rank + ranks - step) % ranks, bytes / ranks);
}

static void incast(int bytes) {
  MPI_Request requests[MOST_RANKS];
  if (rank > 0) {
    send_to(0, bytes);
  } else {
    MPI_Waitall(start_receiving_from_all(bytes, requests), requests, MPI_STATUSES_IGNORE);
  }
}

/* A message's tag is its task. Workers sleep, since the hosts have no cores of their own. */
static void farm(int bytes) {
  MPI_Request sending[TASKS + MOST_RANKS];
  MPI_Status status;
  if (rank > 0) {
    for (;;) {
      MPI_Recv(incoming, bytes, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      if (status.MPI_TAG == STOP) return;
      usleep(1000 * (10 + 7 * status.MPI_TAG % 20));
      send_to(0, bytes / 16);
    }
  }
  for (int turn = 0; turn < TASKS + ranks - 1; turn++) {
    status.MPI_SOURCE = turn + 1;
    if (turn >= ranks - 1) MPI_Recv(incoming, bytes, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    int task = turn < TASKS ? turn : STOP;
    MPI_Isend(outgoing, task == STOP ? 0 : bytes / 4, MPI_BYTE, status.MPI_SOURCE, task, MPI_COMM_WORLD, &sending[turn]);
  }
  MPI_Waitall(TASKS + ranks - 1, sending, MPI_STATUSES_IGNORE);
}

static void call_barrier(int bytes) { MPI_Barrier(MPI_COMM_WORLD); }

static void call_bcast(int bytes) { MPI_Bcast(outgoing, bytes / 4, MPI_INT, 0, MPI_COMM_WORLD); }

static void call_reduce(int bytes) { MPI_Reduce(outgoing, incoming, bytes / 4, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD); }

static void call_allreduce(int bytes) {
  MPI_Allreduce(outgoing, incoming, bytes / 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void call_gather(int bytes) {
  MPI_Gather(outgoing, bytes / 4, MPI_INT, incoming, bytes / 4, MPI_INT, 0, MPI_COMM_WORLD);
}

static void call_scatter(int bytes) {
  MPI_Scatter(outgoing, bytes / 4, MPI_INT, incoming, bytes / 4, MPI_INT, 0, MPI_COMM_WORLD);
}

static void call_allgather(int bytes) {
  MPI_Allgather(outgoing, bytes / 4, MPI_INT, incoming, bytes / 4, MPI_INT, MPI_COMM_WORLD);
}

static void call_alltoall(int bytes) {
  MPI_Alltoall(outgoing, bytes / 4, MPI_INT, incoming, bytes / 4, MPI_INT, MPI_COMM_WORLD);
}

static void call_reduce_scatter(int bytes) {
  int counts[MOST_RANKS];
  for (int peer = 0; peer < MOST_RANKS; peer++) counts[peer] = bytes / 4;
  MPI_Reduce_scatter(outgoing, incoming, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static const struct {
  const char *name;
  void (*run)(int bytes);
} programs[] = {
    {"bcast/flat", bcast_flat},
    {"bcast/binary", bcast_binary},
    {"bcast/binomial", bcast_binomial},
    {"bcast/scatter_allgather", bcast_scatter_allgather},
    {"bcast/pipeline", bcast_pipeline},
    {"allreduce/recursive_doubling", allreduce_recursive_doubling},
    {"allreduce/ring", allreduce_ring},
    {"allreduce/rabenseifner", allreduce_rabenseifner},
    {"alltoall/flat", alltoall_flat},
    {"alltoall/pairwise", alltoall_pairwise},
    {"incast", incast},
    {"farm", farm},
    {"mpi/barrier", call_barrier},
    {"mpi/bcast", call_bcast},
    {"mpi/reduce", call_reduce},
    {"mpi/allreduce", call_allreduce},
    {"mpi/gather", call_gather},
    {"mpi/scatter", call_scatter},
    {"mpi/allgather", call_allgather},
    {"mpi/alltoall", call_alltoall},
    {"mpi/reduce_scatter", call_reduce_scatter},
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static void time_round(void (*run)(int), int bytes) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = now() + LEAD, longest;
  MPI_Bcast(&start, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  double early = start - now();
  if (early > 0) usleep(early * 1e6);
  run(bytes);
  double took = now() - start;
  MPI_Reduce(&took, &longest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%.9f\n", longest);
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > MOST_RANKS || (ranks & (ranks - 1))) MPI_Abort(MPI_COMM_WORLD, 2);
  for (int word = 2; word + 1 < count; word += 2) {
    int bytes = atoi(words[word + 1]);
    outgoing = calloc(ranks, bytes);
    incoming = calloc(ranks, bytes);
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
      if (strcmp(programs[i].name, words[word]) != 0) continue;
      for (int round = atoi(words[1]); round > 0; round--) time_round(programs[i].run, bytes);
    }
    free(outgoing);
    free(incoming);
  }
  return MPI_Finalize();
}
