/* A recording runs from the end of MPI_Init until MPI_Finalize has run the program's callbacks. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "forwarding.h"
#include "steering.h"

/* Every MPI has this function, and the recorder does not define it. */
static void *mpi_used_by(const char *object) {
    void *handle = object[0] ? dlopen(object, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle) return NULL;
    void *function = dlsym(handle, "PMPI_Comm_rank");
    dlclose(handle);
    return function;
}

/* A recorder of another MPI brings its own library along, and its handles would crash the program's. */
static void refuse_two_libraries(void) {
    void *first = NULL;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        void *function = mpi_used_by(object->l_name);
        if (!first) first = function;
        Dl_info one, other;
        if (!function || function == first || !dladdr(first, &one) || !dladdr(function, &other)) continue;
        fprintf(stderr,
                "gcs: the program and the recorder use different MPI libraries, %s and %s; "
                "give --mpicc the compiler of the program's MPI\n",
                one.dli_fname, other.dli_fname);
        exit(1);
    }
}

static void stop_recording(const char *call, bool ends_well) {
    enter_call();
    if (begin_entry(call, MPI_SUCCESS)) {
        if (is_steered && ends_well) close_receives();
        close_journal(call);
        if (is_steered && ends_well) outlast_simulation();
        is_steered = false;
        end_entry();
    }
    leave_call();
}

static int stop_at_finalize(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    stop_recording("MPI_Finalize", true);
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, and in MPICH then those of the world, the oldest last.
 * So this one follows the program's. It closes the file before a launcher may end this rank for another's exit. */
static void watch_finalize(void) {
#ifdef MPICH
    const MPI_Comm last = MPI_COMM_WORLD;
#else
    const MPI_Comm last = MPI_COMM_SELF;
#endif
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop_at_finalize, &key, NULL);
    PMPI_Comm_set_attr(last, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

/* It follows `enter_call`. */
static int start_recording(int result) {
    if (result == MPI_SUCCESS && !is_recording) {
        int rank, ranks;
        mute();
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
        PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
        number_first_communicators();
        watch_finalize();
        /* The first backtrace loads the unwinder. */
        backtrace(&(void *){NULL}, 1);
        open_journal(rank, ranks);
        unmute();
        if (is_recording) calibrate_clock();
    }
    leave_call();
    return result;
}

int MPI_Init(int *argc, char ***argv) {
    refuse_two_libraries();
    enter_call();
    return start_recording(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    refuse_two_libraries();
    enter_call();
    return start_recording(PMPI_Init_thread(argc, argv, required, provided));
}

int MPI_Finalize(void) {
    static any_function *_Atomic known;
    const int result = call_as_program("PMPI_Finalize", &known, NULL);
    /* A callback that fails keeps MPI from running `stop_at_finalize`. */
    stop_recording(__func__, true);
    return result;
}

int MPI_Abort(MPI_Comm comm, int code) {
    stop_recording(__func__, false);
    RECORD(PMPI_Abort(comm, code), (void)0);
}

int MPI_Pcontrol(const int level, ...) { RECORD(PMPI_Pcontrol(level), put_numbered(__func__, level)); }
