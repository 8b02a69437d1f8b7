/* Rank 0 tests a receive until its message comes. The argument says what it does between its tests: `idle` calls that
 * have nothing to wait for, `work`, a `call`, or a poll with another `target`. With `steps`, it polls in vain. */
#define _GNU_SOURCE

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The recorder reads this in place of its two clocks, so that its figures are exact. Link with -rdynamic. */
static long long nanoseconds;

int clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_MONOTONIC_RAW) return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    return 0;
}

/* It takes 9us. */
static void call_idly(MPI_Request *inactive) {
    MPI_Request null = MPI_REQUEST_NULL;
    MPI_Status status;
    int flag, index;
    nanoseconds += 1000;
    MPI_Test(&null, &flag, &status), nanoseconds += 1000;
    MPI_Testall(1, inactive, &flag, &status), nanoseconds += 1000;
    MPI_Testany(1, inactive, &index, &flag, &status), nanoseconds += 1000;
    MPI_Testsome(1, &null, &flag, &index, &status), nanoseconds += 1000;
    MPI_Request_get_status(*inactive, &flag, &status), nanoseconds += 1000;
    MPI_Wait(&null, &status), nanoseconds += 1000;
    MPI_Waitany(1, &null, &index, &status), nanoseconds += 1000;
    MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_SELF, &flag, &status), nanoseconds += 1000;
}

/* Rank 1 sends once this has made the file that is named after the argument. */
static void poll(const char *between) {
    MPI_Request request, inactive;
    MPI_Recv_init(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &inactive);
    MPI_Irecv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    for (int turn = 0, done = 0, found; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done; turn++) {
        if (strcmp(between, "idle") == 0) call_idly(&inactive);
        if (strcmp(between, "work") == 0) nanoseconds += 1000000;
        if (strcmp(between, "call") == 0) MPI_Barrier(MPI_COMM_SELF);
        if (strcmp(between, "target") == 0) MPI_Iprobe(1, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        FILE *signal = turn == 100 ? fopen(between, "w") : NULL;
        if (signal) fclose(signal);
    }
    call_idly(&inactive);
    MPI_Request_free(&inactive);
}

/* 1000 steps of 3us. */
static void work_in_steps(void) {
    for (int step = 0, found; step < 1000; step++) {
        nanoseconds += 3000;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "steps") == 0) {
        work_in_steps();
    } else if (rank == 0) {
        poll(argv[1]);
    } else {
        while (remove(argv[1]) != 0) continue;
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
