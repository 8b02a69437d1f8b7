/* The calls that communicate and are only named. Their time stays off the clock. */

#include "forwarding.h"
#include "steering.h"

/* What a call waits for, besides a device. */
enum reach { NOBODY, SOME_RANKS, RANKS_OF_FILE };

#define NAMED_SYMBOL(name, symbol, reach) \
    REDIRECT_SYMBOL(name, symbol, false)  \
    int wrapper_##name(WORDS(intptr_t)) { return pass_on(symbol, reach, redirect_##name, WORDS()); }
#define NAMED(name, reach) NAMED_SYMBOL(name, "MPI_" #name, reach)

/* With its form for large counts. */
#if MPI_VERSION >= 4
#define BOTH(name, reach) NAMED(name, reach) NAMED(name##_c, reach)
#else
#define BOTH(name, reach) NAMED(name, reach)
#endif

/* Under `gcs exec`, the ranks that have opened a file meet in a simulated barrier before each collective call on it. */
struct file {
    uintptr_t handle;
    struct group *group;
};

static void *files;

static int meet_at_file(uintptr_t handle) {
    const struct file *file = find_item(&files, handle);
    return announce("MPI_Barrier", file ? file->group : NULL);
}

/* The simulator stops the run at the calls that it cannot follow, so it has to hear of them first. */
static int prepare(const char *call, enum reach reach, intptr_t first_argument) {
    put_unsupported(call, NULL);
    if (reach == SOME_RANKS) prepare_to_block();
    return reach == RANKS_OF_FILE ? meet_at_file((uintptr_t)first_argument) : DECLINED;
}

/* MPI may build these calls on others, which are muted. */
#define MUTED(call) (mute(), result = (call), unmute(), result)

static int pass_on(const char *call, enum reach reach, any_function *function, WORDS(intptr_t)) {
    STEER_AS(call, prepare(call, reach, a), MUTED(function(WORDS())), if (!is_steered) put_unsupported(call, NULL));
}

static void note_opening(const char *call, MPI_Comm comm, MPI_File handle) {
    put_unsupported(call, NULL);
    if (!is_steered || !group_of(comm)) return;
    struct file *file = ensure_item(&files, (uintptr_t)handle, sizeof *file);
    free_group(file->group);
    file->group = declare_copy(group_of(comm));
}

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file) {
    STEER(announce("MPI_Barrier", group_of(comm)), MUTED(PMPI_File_open(comm, name, mode, info, file)),
          note_opening(__func__, comm, *file));
}

int MPI_File_close(MPI_File *file) {
    STEER(meet_at_file(file ? (uintptr_t)*file : 0), MUTED(PMPI_File_close(file)), put_unsupported(__func__, NULL));
}

/* MPI-IO */
#define ALONE(name) BOTH(File_##name, NOBODY)
#define TOGETHER(name) BOTH(File_##name, RANKS_OF_FILE)
#define TRANSFERS(verb)                                                                                          \
    ALONE(verb) ALONE(verb##_at) ALONE(verb##_shared) ALONE(i##verb) ALONE(i##verb##_at) ALONE(i##verb##_shared) \
    TOGETHER(verb##_all) TOGETHER(verb##_at_all) TOGETHER(verb##_ordered) TOGETHER(i##verb##_all)                \
    TOGETHER(i##verb##_at_all) TOGETHER(verb##_all_begin) TOGETHER(verb##_at_all_begin)                          \
    TOGETHER(verb##_ordered_begin) NAMED(File_##verb##_all_end, RANKS_OF_FILE)                                   \
    NAMED(File_##verb##_at_all_end, RANKS_OF_FILE) NAMED(File_##verb##_ordered_end, RANKS_OF_FILE)
TRANSFERS(read) TRANSFERS(write)
NAMED(File_sync, RANKS_OF_FILE) NAMED(File_set_view, RANKS_OF_FILE) NAMED(File_set_size, RANKS_OF_FILE)
NAMED(File_set_info, RANKS_OF_FILE) NAMED(File_set_atomicity, RANKS_OF_FILE) NAMED(File_preallocate, RANKS_OF_FILE)
NAMED(File_seek_shared, RANKS_OF_FILE)

/* Other jobs */
NAMED(Comm_spawn, SOME_RANKS) NAMED(Comm_spawn_multiple, SOME_RANKS) NAMED(Comm_accept, SOME_RANKS)
NAMED(Comm_connect, SOME_RANKS) NAMED(Comm_join, SOME_RANKS)

/* Sessions, partitioned transfers and non-blocking exchanges */
#ifdef HAS_MPI_4_CALLS
NAMED(Intercomm_create_from_groups, SOME_RANKS) NAMED(Comm_create_from_group, SOME_RANKS) NAMED(Psend_init, SOME_RANKS)
NAMED(Precv_init, SOME_RANKS) BOTH(Isendrecv, SOME_RANKS) BOTH(Isendrecv_replace, SOME_RANKS)
#endif

/* Persistent collectives, which Open MPI 4 has as an extension */
#ifdef HAS_MPI_4_CALLS
NAMED(Barrier_init, SOME_RANKS)
#define PERSISTENT(name) BOTH(name##_init, SOME_RANKS)
#elif OMPI_MAJOR_VERSION == 4
#define PERSISTENT(name) NAMED_SYMBOL(name##_init, "MPIX_" #name "_init", SOME_RANKS)
PERSISTENT(Barrier)
#else
#define PERSISTENT(name)
#endif
PERSISTENT(Bcast) PERSISTENT(Reduce) PERSISTENT(Allreduce) PERSISTENT(Scan) PERSISTENT(Exscan)
PERSISTENT(Reduce_scatter) PERSISTENT(Reduce_scatter_block) PERSISTENT(Gather) PERSISTENT(Gatherv)
PERSISTENT(Allgather) PERSISTENT(Allgatherv) PERSISTENT(Scatter) PERSISTENT(Scatterv) PERSISTENT(Alltoall)
PERSISTENT(Alltoallv) PERSISTENT(Alltoallw) PERSISTENT(Neighbor_allgather) PERSISTENT(Neighbor_allgatherv)
PERSISTENT(Neighbor_alltoall) PERSISTENT(Neighbor_alltoallv) PERSISTENT(Neighbor_alltoallw)
