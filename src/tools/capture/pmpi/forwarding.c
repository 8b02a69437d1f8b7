/* The profiling name of each function that has a wrapper of its own. */
#define _GNU_SOURCE

#include "forwarding.h"

#include <dlfcn.h>

#include "steering.h"

any_function *real_function(const char *name, any_function *_Atomic *known) {
    if (!*known) *known = (any_function *)dlsym(RTLD_NEXT, name);
    if (!*known) fail(name, "this MPI lacks it; give --mpicc the compiler of the program's MPI");
    return *known;
}

int call_as_program(const char *name, any_function *_Atomic *known, void *argument) {
    show_real_clocks(true);
    const int result = real_function(name, known)((intptr_t)argument, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    show_real_clocks(false);
    return result;
}

REDIRECT(Abort) REDIRECT(Accumulate) REDIRECT(Allgather) REDIRECT(Allgatherv) REDIRECT(Allreduce) REDIRECT(Alltoall)
REDIRECT(Alltoallv) REDIRECT(Alltoallw) REDIRECT(Barrier) REDIRECT(Bcast) REDIRECT(Bsend) REDIRECT(Bsend_init)
REDIRECT(Buffer_detach) REDIRECT(Cancel) REDIRECT(Cart_create) REDIRECT(Cart_sub) REDIRECT(Comm_create)
REDIRECT(Comm_create_group) REDIRECT(Comm_free) REDIRECT(Comm_split) REDIRECT(Comm_split_type)
REDIRECT(Compare_and_swap) REDIRECT(Dist_graph_create) REDIRECT(Dist_graph_create_adjacent) REDIRECT(Exscan)
REDIRECT(Fetch_and_op) REDIRECT(File_close) REDIRECT(File_open) REDIRECT(Finalize) REDIRECT(Gather) REDIRECT(Gatherv)
REDIRECT(Get) REDIRECT(Get_accumulate) REDIRECT(Get_processor_name) REDIRECT(Graph_create) REDIRECT(Iallgather)
REDIRECT(Iallgatherv) REDIRECT(Iallreduce) REDIRECT(Ialltoall) REDIRECT(Ialltoallv) REDIRECT(Ialltoallw)
REDIRECT(Ibarrier) REDIRECT(Ibcast) REDIRECT(Ibsend) REDIRECT(Iexscan) REDIRECT(Igather) REDIRECT(Igatherv)
REDIRECT(Improbe) REDIRECT(Imrecv) REDIRECT(Ineighbor_allgather) REDIRECT(Ineighbor_allgatherv)
REDIRECT(Ineighbor_alltoall) REDIRECT(Ineighbor_alltoallv) REDIRECT(Ineighbor_alltoallw) REDIRECT(Init)
REDIRECT(Init_thread) REDIRECT(Intercomm_create) REDIRECT(Intercomm_merge) REDIRECT(Iprobe) REDIRECT(Irecv)
REDIRECT(Ireduce) REDIRECT(Ireduce_scatter) REDIRECT(Ireduce_scatter_block) REDIRECT(Irsend) REDIRECT(Iscan)
REDIRECT(Iscatter) REDIRECT(Iscatterv) REDIRECT(Isend) REDIRECT(Issend) REDIRECT(Mprobe) REDIRECT(Mrecv)
REDIRECT(Neighbor_allgather) REDIRECT(Neighbor_allgatherv) REDIRECT(Neighbor_alltoall) REDIRECT(Neighbor_alltoallv)
REDIRECT(Neighbor_alltoallw) REDIRECT(Pcontrol) REDIRECT(Probe) REDIRECT(Put) REDIRECT(Raccumulate) REDIRECT(Recv)
REDIRECT(Recv_init) REDIRECT(Reduce) REDIRECT(Reduce_scatter) REDIRECT(Reduce_scatter_block) REDIRECT(Request_free)
REDIRECT(Request_get_status) REDIRECT(Rget) REDIRECT(Rget_accumulate) REDIRECT(Rput) REDIRECT(Rsend)
REDIRECT(Rsend_init) REDIRECT(Scan) REDIRECT(Scatter) REDIRECT(Scatterv) REDIRECT(Send) REDIRECT(Send_init)
REDIRECT(Sendrecv) REDIRECT(Sendrecv_replace) REDIRECT(Ssend) REDIRECT(Ssend_init) REDIRECT(Start) REDIRECT(Startall)
REDIRECT(Test) REDIRECT(Testall) REDIRECT(Testany) REDIRECT(Testsome) REDIRECT(Wait) REDIRECT(Waitall) REDIRECT(Waitany)
REDIRECT(Waitsome) REDIRECT(Win_allocate) REDIRECT(Win_allocate_shared) REDIRECT(Win_complete) REDIRECT(Win_create)
REDIRECT(Win_create_dynamic) REDIRECT(Win_fence) REDIRECT(Win_flush) REDIRECT(Win_flush_all) REDIRECT(Win_flush_local)
REDIRECT(Win_flush_local_all) REDIRECT(Win_lock) REDIRECT(Win_lock_all) REDIRECT(Win_post) REDIRECT(Win_start)
REDIRECT(Win_sync) REDIRECT(Win_test) REDIRECT(Win_unlock) REDIRECT(Win_unlock_all) REDIRECT(Win_wait)
REDIRECT(Op_free)

REDIRECT_WITH_CALLBACKS(Comm_disconnect) REDIRECT_WITH_CALLBACKS(Comm_dup) REDIRECT_WITH_CALLBACKS(Comm_dup_with_info)
REDIRECT_WITH_CALLBACKS(Comm_idup) REDIRECT_WITH_CALLBACKS(Type_free) REDIRECT_WITH_CALLBACKS(Win_free)

#ifdef HAS_MPI_4_CALLS
REDIRECT_WITH_CALLBACKS(Comm_idup_with_info)
#endif

#if MPI_VERSION >= 4
REDIRECT(Accumulate_c) REDIRECT(Allgather_c) REDIRECT(Allgatherv_c) REDIRECT(Allreduce_c) REDIRECT(Alltoall_c)
REDIRECT(Alltoallv_c) REDIRECT(Alltoallw_c) REDIRECT(Bcast_c) REDIRECT(Bsend_c) REDIRECT(Bsend_init_c)
REDIRECT(Buffer_detach_c) REDIRECT(Exscan_c) REDIRECT(Gather_c) REDIRECT(Gatherv_c) REDIRECT(Get_accumulate_c)
REDIRECT(Get_c) REDIRECT(Iallgather_c) REDIRECT(Iallgatherv_c) REDIRECT(Iallreduce_c) REDIRECT(Ialltoall_c)
REDIRECT(Ialltoallv_c) REDIRECT(Ialltoallw_c) REDIRECT(Ibcast_c) REDIRECT(Ibsend_c) REDIRECT(Iexscan_c)
REDIRECT(Igather_c) REDIRECT(Igatherv_c) REDIRECT(Imrecv_c) REDIRECT(Ineighbor_allgather_c)
REDIRECT(Ineighbor_allgatherv_c) REDIRECT(Ineighbor_alltoall_c) REDIRECT(Ineighbor_alltoallv_c)
REDIRECT(Ineighbor_alltoallw_c) REDIRECT(Irecv_c) REDIRECT(Ireduce_c) REDIRECT(Ireduce_scatter_block_c)
REDIRECT(Ireduce_scatter_c) REDIRECT(Irsend_c) REDIRECT(Iscan_c) REDIRECT(Iscatter_c) REDIRECT(Iscatterv_c)
REDIRECT(Isend_c) REDIRECT(Issend_c) REDIRECT(Mrecv_c) REDIRECT(Neighbor_allgather_c) REDIRECT(Neighbor_allgatherv_c)
REDIRECT(Neighbor_alltoall_c) REDIRECT(Neighbor_alltoallv_c) REDIRECT(Neighbor_alltoallw_c) REDIRECT(Put_c)
REDIRECT(Raccumulate_c) REDIRECT(Recv_c) REDIRECT(Recv_init_c) REDIRECT(Reduce_c) REDIRECT(Reduce_scatter_block_c)
REDIRECT(Reduce_scatter_c) REDIRECT(Rget_accumulate_c) REDIRECT(Rget_c) REDIRECT(Rput_c) REDIRECT(Rsend_c)
REDIRECT(Rsend_init_c) REDIRECT(Scan_c) REDIRECT(Scatter_c) REDIRECT(Scatterv_c) REDIRECT(Send_c) REDIRECT(Send_init_c)
REDIRECT(Sendrecv_c) REDIRECT(Sendrecv_replace_c) REDIRECT(Ssend_c) REDIRECT(Ssend_init_c) REDIRECT(Win_allocate_c)
REDIRECT(Win_allocate_shared_c) REDIRECT(Win_create_c)
#endif
