/* A recording runs from the end of MPI_Init to the start of MPI_Finalize. */

#include "recorder.h"

static int start_recording(int result) {
    if (result == MPI_SUCCESS) {
        int rank, ranks;
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
        PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
        number_first_communicators();
        open_journal(rank, ranks);
    }
    return result;
}

static void stop_recording(const char *call) {
    enter_call(false);
    if (begin_entry(call, MPI_SUCCESS)) close_journal(call);
    leave_call();
}

int MPI_Init(int *argc, char ***argv) { return start_recording(PMPI_Init(argc, argv)); }

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    return start_recording(PMPI_Init_thread(argc, argv, required, provided));
}

/* The file is closed first, since a launcher may end this rank as soon as another has exited. */
int MPI_Finalize(void) {
    stop_recording(__func__);
    return PMPI_Finalize();
}

int MPI_Abort(MPI_Comm comm, int code) {
    stop_recording(__func__);
    return PMPI_Abort(comm, code);
}
