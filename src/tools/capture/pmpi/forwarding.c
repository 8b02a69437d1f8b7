/* The profiling name of each function that has a wrapper of its own. */
#define _GNU_SOURCE

#include "forwarding.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

any_function *real_function(const char *name, any_function *_Atomic *known) {
    if (!*known) *known = (any_function *)dlsym(RTLD_NEXT, name);
    if (!*known) {
        fprintf(stderr, "gcs record: this MPI has no %s; give --mpicc the compiler of the program's MPI\n", name);
        abort();
    }
    return *known;
}

int call_as_program(const char *name, any_function *_Atomic *known, void *argument) {
    return real_function(name, known)((intptr_t)argument, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

REDIRECT(Abort) REDIRECT(Allgather) REDIRECT(Allgatherv) REDIRECT(Allreduce) REDIRECT(Alltoall) REDIRECT(Alltoallv)
REDIRECT(Alltoallw) REDIRECT(Barrier) REDIRECT(Bcast) REDIRECT(Bsend) REDIRECT(Bsend_init) REDIRECT(Buffer_detach)
REDIRECT(Cancel) REDIRECT(Cart_create) REDIRECT(Cart_sub) REDIRECT(Comm_create) REDIRECT(Comm_create_group)
REDIRECT(Comm_free) REDIRECT(Comm_split) REDIRECT(Comm_split_type) REDIRECT(Dist_graph_create)
REDIRECT(Dist_graph_create_adjacent) REDIRECT(Exscan) REDIRECT(Gather) REDIRECT(Gatherv) REDIRECT(Graph_create)
REDIRECT(Iallgather) REDIRECT(Iallgatherv) REDIRECT(Iallreduce) REDIRECT(Ialltoall) REDIRECT(Ialltoallv)
REDIRECT(Ialltoallw) REDIRECT(Ibarrier) REDIRECT(Ibcast) REDIRECT(Ibsend) REDIRECT(Iexscan) REDIRECT(Igather)
REDIRECT(Igatherv) REDIRECT(Improbe) REDIRECT(Imrecv) REDIRECT(Init) REDIRECT(Init_thread) REDIRECT(Intercomm_merge)
REDIRECT(Iprobe) REDIRECT(Irecv) REDIRECT(Ireduce) REDIRECT(Ireduce_scatter) REDIRECT(Ireduce_scatter_block)
REDIRECT(Irsend) REDIRECT(Iscan) REDIRECT(Iscatter) REDIRECT(Iscatterv) REDIRECT(Isend) REDIRECT(Issend)
REDIRECT(Mprobe) REDIRECT(Mrecv) REDIRECT(Probe) REDIRECT(Recv) REDIRECT(Recv_init) REDIRECT(Reduce)
REDIRECT(Reduce_scatter) REDIRECT(Reduce_scatter_block) REDIRECT(Request_free) REDIRECT(Request_get_status)
REDIRECT(Rsend) REDIRECT(Rsend_init) REDIRECT(Scan) REDIRECT(Scatter) REDIRECT(Scatterv) REDIRECT(Send)
REDIRECT(Send_init) REDIRECT(Sendrecv) REDIRECT(Sendrecv_replace) REDIRECT(Ssend) REDIRECT(Ssend_init) REDIRECT(Start)
REDIRECT(Startall) REDIRECT(Test) REDIRECT(Testall) REDIRECT(Testany) REDIRECT(Testsome) REDIRECT(Wait)
REDIRECT(Waitall) REDIRECT(Waitany) REDIRECT(Waitsome) REDIRECT(Finalize)

REDIRECT_WITH_CALLBACKS(Comm_disconnect) REDIRECT_WITH_CALLBACKS(Comm_dup) REDIRECT_WITH_CALLBACKS(Comm_dup_with_info)
REDIRECT_WITH_CALLBACKS(Comm_idup) REDIRECT_WITH_CALLBACKS(Win_free)

#ifdef HAS_MPI_4_CALLS
REDIRECT_WITH_CALLBACKS(Comm_idup_with_info)
#endif

#if MPI_VERSION >= 4
REDIRECT(Bcast_c) REDIRECT(Ibcast_c) REDIRECT(Reduce_c) REDIRECT(Ireduce_c) REDIRECT(Allreduce_c)
REDIRECT(Iallreduce_c) REDIRECT(Scan_c) REDIRECT(Iscan_c) REDIRECT(Exscan_c) REDIRECT(Iexscan_c)
REDIRECT(Reduce_scatter_c) REDIRECT(Ireduce_scatter_c) REDIRECT(Reduce_scatter_block_c)
REDIRECT(Ireduce_scatter_block_c) REDIRECT(Gather_c) REDIRECT(Igather_c) REDIRECT(Gatherv_c) REDIRECT(Igatherv_c)
REDIRECT(Allgather_c) REDIRECT(Iallgather_c) REDIRECT(Allgatherv_c) REDIRECT(Iallgatherv_c) REDIRECT(Scatter_c)
REDIRECT(Iscatter_c) REDIRECT(Scatterv_c) REDIRECT(Iscatterv_c) REDIRECT(Alltoall_c) REDIRECT(Ialltoall_c)
REDIRECT(Alltoallv_c) REDIRECT(Ialltoallv_c) REDIRECT(Alltoallw_c) REDIRECT(Ialltoallw_c) REDIRECT(Send_c)
REDIRECT(Isend_c) REDIRECT(Send_init_c) REDIRECT(Ssend_c) REDIRECT(Issend_c) REDIRECT(Ssend_init_c) REDIRECT(Bsend_c)
REDIRECT(Ibsend_c) REDIRECT(Bsend_init_c) REDIRECT(Rsend_c) REDIRECT(Irsend_c) REDIRECT(Rsend_init_c) REDIRECT(Recv_c)
REDIRECT(Irecv_c) REDIRECT(Recv_init_c) REDIRECT(Sendrecv_c) REDIRECT(Sendrecv_replace_c) REDIRECT(Mrecv_c)
REDIRECT(Imrecv_c) REDIRECT(Buffer_detach_c)
#endif
