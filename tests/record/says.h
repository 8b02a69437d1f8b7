/* Lets a test program write what its recording has to hold, beside each call, into expected-RANK.txt. */

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD

static int rank, ranks;
static FILE *expected;

static void says(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(expected, format, arguments);
    va_end(arguments);
    fputc('\n', expected);
}

static void check(int holds) {
    if (!holds) MPI_Abort(WORLD, 1);
}

static void begin(int *argc, char ***argv) {
    char name[32];
    MPI_Init(argc, argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    snprintf(name, sizeof name, "expected-%d.txt", rank);
    expected = fopen(name, "w");
    check(expected != NULL);
    says("gcs-recording 2\nrank %d %d", rank, ranks);
}

static int end(void) {
    const int result = MPI_Finalize();
    says("MPI_Finalize");
    fclose(expected);
    return result;
}
