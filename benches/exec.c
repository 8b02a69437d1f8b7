/* Programs with a fixed pattern, for the wall time of `gcs exec` beside that of `gcs record`.
 * Usage: exec PATTERN STEPS MICROSECONDS_OF_WORK BYTES */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static volatile double sink = 1;

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *pattern = argv[1];
    const int steps = atoi(argv[2]), turns = atoi(argv[3]) * 200, bytes = atoi(argv[4]);
    const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    char *data = malloc(4 * (size_t)bytes);
    if (!data) return 1;
    memset(data, 1, 4 * (size_t)bytes);
    double sum = 0;
    for (int step = 0; step < steps; step++) {
        MPI_Request requests[4];
        if (strcmp(pattern, "timed") == 0) sum += MPI_Wtime();
        for (int turn = 0; turn < turns; turn++) sink = sink * 1.0000001 + 1e-9;
        if (strcmp(pattern, "bcast") == 0) {
            MPI_Bcast(data, bytes, MPI_BYTE, step % ranks, MPI_COMM_WORLD);
            continue;
        }
        MPI_Irecv(data, bytes, MPI_BYTE, previous, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(data + bytes, bytes, MPI_BYTE, next, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Isend(data + 2 * bytes, bytes, MPI_BYTE, next, 0, MPI_COMM_WORLD, &requests[2]);
        MPI_Isend(data + 3 * bytes, bytes, MPI_BYTE, previous, 1, MPI_COMM_WORLD, &requests[3]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        if (strcmp(pattern, "halo") != 0) MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    free(data);
    return MPI_Finalize();
}
