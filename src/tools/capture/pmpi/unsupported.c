/* The calls that communicate and are only named. Their time stays off the clock. */

#include "forwarding.h"

#define NAMED_SYMBOL(name, symbol)       \
    REDIRECT_SYMBOL(name, symbol, false) \
    int wrapper_##name(WORDS(intptr_t)) { return pass_on(symbol, redirect_##name, WORDS()); }
#define NAMED(name) NAMED_SYMBOL(name, "MPI_" #name)

/* MPI may build these on calls of its own. */
static int pass_on(const char *call, any_function *function, WORDS(intptr_t)) {
    enter_call();
    mute();
    const int result = function(WORDS());
    unmute();
    if (begin_entry(call, result)) put_unsupported(call, NULL);
    leave_call();
    return result;
}

/* With its form for large counts. */
#if MPI_VERSION >= 4
#define BOTH(name) NAMED(name) NAMED(name##_c)
#else
#define BOTH(name) NAMED(name)
#endif

/* One-sided communication */
BOTH(Put) BOTH(Get) BOTH(Accumulate) BOTH(Get_accumulate) BOTH(Rput) BOTH(Rget) BOTH(Raccumulate)
BOTH(Rget_accumulate) BOTH(Win_create) BOTH(Win_allocate) BOTH(Win_allocate_shared)
NAMED(Fetch_and_op) NAMED(Compare_and_swap) NAMED(Win_create_dynamic) NAMED(Win_fence)
NAMED(Win_start) NAMED(Win_complete) NAMED(Win_post) NAMED(Win_wait) NAMED(Win_test) NAMED(Win_lock) NAMED(Win_unlock)
NAMED(Win_lock_all) NAMED(Win_unlock_all) NAMED(Win_flush) NAMED(Win_flush_all) NAMED(Win_flush_local)
NAMED(Win_flush_local_all)

int MPI_Win_free(MPI_Win *window) { RECORD(PMPI_Win_free(window), put_unsupported(__func__, NULL)); }

/* MPI-IO */
BOTH(File_read) BOTH(File_read_at) BOTH(File_read_all) BOTH(File_read_at_all) BOTH(File_read_shared)
BOTH(File_read_ordered) BOTH(File_read_all_begin) BOTH(File_read_at_all_begin) BOTH(File_read_ordered_begin)
BOTH(File_iread) BOTH(File_iread_at) BOTH(File_iread_all) BOTH(File_iread_at_all) BOTH(File_iread_shared)
BOTH(File_write) BOTH(File_write_at) BOTH(File_write_all) BOTH(File_write_at_all) BOTH(File_write_shared)
BOTH(File_write_ordered) BOTH(File_write_all_begin) BOTH(File_write_at_all_begin) BOTH(File_write_ordered_begin)
BOTH(File_iwrite) BOTH(File_iwrite_at) BOTH(File_iwrite_all) BOTH(File_iwrite_at_all) BOTH(File_iwrite_shared)
NAMED(File_open) NAMED(File_close) NAMED(File_sync) NAMED(File_set_view) NAMED(File_set_size) NAMED(File_set_info)
NAMED(File_set_atomicity) NAMED(File_preallocate) NAMED(File_seek_shared) NAMED(File_read_all_end)
NAMED(File_read_at_all_end) NAMED(File_read_ordered_end) NAMED(File_write_all_end) NAMED(File_write_at_all_end)
NAMED(File_write_ordered_end)

/* Neighbourhood collectives */
BOTH(Neighbor_allgather) BOTH(Ineighbor_allgather) BOTH(Neighbor_allgatherv) BOTH(Ineighbor_allgatherv)
BOTH(Neighbor_alltoall) BOTH(Ineighbor_alltoall) BOTH(Neighbor_alltoallv) BOTH(Ineighbor_alltoallv)
BOTH(Neighbor_alltoallw) BOTH(Ineighbor_alltoallw)

/* Other jobs and inter-communicators */
NAMED(Comm_spawn) NAMED(Comm_spawn_multiple) NAMED(Comm_accept) NAMED(Comm_connect) NAMED(Comm_join)
NAMED(Intercomm_create)

/* Sessions, partitioned transfers and non-blocking exchanges */
#ifdef HAS_MPI_4_CALLS
NAMED(Intercomm_create_from_groups) NAMED(Comm_create_from_group) NAMED(Psend_init) NAMED(Precv_init) BOTH(Isendrecv)
BOTH(Isendrecv_replace)
#endif

/* Persistent collectives, which Open MPI 4 has as an extension */
#ifdef HAS_MPI_4_CALLS
NAMED(Barrier_init)
#define PERSISTENT(name) BOTH(name##_init)
#elif OMPI_MAJOR_VERSION == 4
#define PERSISTENT(name) NAMED_SYMBOL(name##_init, "MPIX_" #name "_init")
PERSISTENT(Barrier)
#else
#define PERSISTENT(name)
#endif
PERSISTENT(Bcast) PERSISTENT(Reduce) PERSISTENT(Allreduce) PERSISTENT(Scan) PERSISTENT(Exscan)
PERSISTENT(Reduce_scatter) PERSISTENT(Reduce_scatter_block) PERSISTENT(Gather) PERSISTENT(Gatherv)
PERSISTENT(Allgather) PERSISTENT(Allgatherv) PERSISTENT(Scatter) PERSISTENT(Scatterv) PERSISTENT(Alltoall)
PERSISTENT(Alltoallv) PERSISTENT(Alltoallw) PERSISTENT(Neighbor_allgather) PERSISTENT(Neighbor_allgatherv)
PERSISTENT(Neighbor_alltoall) PERSISTENT(Neighbor_alltoallv) PERSISTENT(Neighbor_alltoallw)
