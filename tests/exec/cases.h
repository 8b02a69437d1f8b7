/* What the test programs share. Each has a table of cases, and runs the one that its argument names, or else all. */
#define _POSIX_C_SOURCE 200809L

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(holds) \
    ((holds) ? (void)0 : (void)(fprintf(stderr, "rank %d fails line %d\n", rank, __LINE__), MPI_Abort(WORLD, 1)))

static int rank, ranks;

static inline void work(double seconds) {
    for (const clock_t start = clock(); clock() - start < seconds * CLOCKS_PER_SEC;) continue;
}

static inline void rest(double seconds) {
    nanosleep(&(struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)}, NULL);
}

struct test_case {
    const char *name;
    void (*run)(void);
};

#define CASE(name) {#name, name}

#define RUN(...)                                                                     \
    int main(int argc, char **argv) {                                                \
        const struct test_case cases[] = {__VA_ARGS__};                              \
        int ran = 0;                                                                 \
        MPI_Init(&argc, &argv);                                                      \
        MPI_Comm_rank(WORLD, &rank);                                                 \
        MPI_Comm_size(WORLD, &ranks);                                                \
        for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {      \
            if (argc > 1 && strcmp(argv[1], cases[index].name) != 0) continue;       \
            if (ran++ > 0) MPI_Barrier(WORLD);                                       \
            cases[index].run();                                                      \
        }                                                                            \
        CHECK(ran > 0);                                                              \
        MPI_Finalize();                                                              \
        return 0;                                                                    \
    }
