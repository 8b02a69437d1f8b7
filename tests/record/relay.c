/* Each rank in turn works for 50ms of its own CPU time, while the others wait or poll.
 * An argument makes the last rank end badly: `abort`, `kill`, or a status to exit with. */
#define _POSIX_C_SOURCE 200809L

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void work(void) {
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;) continue;
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int is_last = rank == ranks - 1;
    const char *ending = is_last && argc > 1 ? argv[1] : "0";
    for (int found = rank % 2 == 0; !found;) MPI_Iprobe(rank - 1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_BYTE, rank > 0 ? rank - 1 : MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work();
    MPI_Send(NULL, 0, MPI_BYTE, is_last ? MPI_PROC_NULL : rank + 1, 0, MPI_COMM_WORLD);
    if (strcmp(ending, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 9);
    if (strcmp(ending, "kill") == 0) raise(SIGKILL);
    if (is_last) printf("%d ranks have worked\n", ranks);
    MPI_Finalize();
    return atoi(ending);
}
