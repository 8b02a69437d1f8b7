/* A recording runs from the end of MPI_Init to the start of MPI_Finalize. */

#include "recorder.h"

/* It follows `enter_call`. */
static int start_recording(int result) {
    begin_entry("MPI_Init", MPI_SUCCESS);
    if (result == MPI_SUCCESS) {
        int rank, ranks;
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
        PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
        number_first_communicators();
        open_journal(rank, ranks);
    }
    leave_call();
    return result;
}

int MPI_Init(int *argc, char ***argv) {
    enter_call(false);
    return start_recording(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    enter_call(false);
    return start_recording(PMPI_Init_thread(argc, argv, required, provided));
}

static void stop_recording(const char *call) {
    enter_call(false);
    if (begin_entry(call, MPI_SUCCESS)) close_journal(call);
    leave_call();
}

/* The file is closed first, since a launcher may end this rank as soon as another has exited. */
int MPI_Finalize(void) {
    stop_recording(__func__);
    RECORD(PMPI_Finalize(), (void)0);
}

int MPI_Abort(MPI_Comm comm, int code) {
    stop_recording(__func__);
    RECORD(PMPI_Abort(comm, code), (void)0);
}
