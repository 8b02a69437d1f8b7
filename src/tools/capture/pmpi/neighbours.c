/* Neighbourhood collectives. */

#include <stdlib.h>

#include "blocks.h"

/* The ranks that this one receives from and sends to, in the order of its blocks. Some may be MPI_PROC_NULL. */
struct neighbours {
    int source_count, target_count, *sources, *targets;
    bool is_grid;
};

/* `sources` is NULL if the communicator has no topology, and otherwise has to be freed. */
static struct neighbours neighbours_in(MPI_Comm comm, int rank) {
    int kind, in = 0, out, is_weighted;
    PMPI_Topo_test(comm, &kind);
    if (kind == MPI_UNDEFINED) return (struct neighbours){0};
    if (kind == MPI_CART) PMPI_Cartdim_get(comm, &in), in *= 2;
    if (kind == MPI_GRAPH) PMPI_Graph_neighbors_count(comm, rank, &in);
    if (kind != MPI_DIST_GRAPH) {
        int *both = allocate((size_t)in, sizeof *both);
        if (kind == MPI_GRAPH) PMPI_Graph_neighbors(comm, rank, in, both);
        for (int slot = 0; kind == MPI_CART && slot < in; slot += 2) {
            PMPI_Cart_shift(comm, slot / 2, 1, &both[slot], &both[slot + 1]);
        }
        return (struct neighbours){in, in, both, both, kind == MPI_CART};
    }
    PMPI_Dist_graph_neighbors_count(comm, &in, &out, &is_weighted);
    int *sources = allocate(2 * ((size_t)in + (size_t)out) + 1, sizeof *sources), *weights = sources + in + out;
    PMPI_Dist_graph_neighbors(comm, in, sources, weights, out, sources + in, weights + in);
    return (struct neighbours){in, out, sources, sources + in, false};
}

static void put_neighbours(struct neighbours around, struct blocks out, bool has_one_block) {
    int sources = 0;
    for (int slot = 0; slot < around.source_count; slot++) sources += around.sources[slot] != MPI_PROC_NULL;
    put_number(sources);
    for (int slot = 0; slot < around.source_count; slot++) {
        if (around.sources[slot] != MPI_PROC_NULL) put_number(around.sources[slot]);
    }
    for (int slot = 0; slot < around.target_count; slot++) {
        if (around.targets[slot] == MPI_PROC_NULL) continue;
        put_number(around.targets[slot]), put_number(bytes_in(out, has_one_block ? 0 : slot));
    }
}

static int swap(const char *call, MPI_Request *request, struct blocks out, struct blocks in, MPI_Comm comm,
                bool has_one_block) {
    struct group *group = group_for(call, comm);
    const struct neighbours around = group ? neighbours_in(comm, group->rank) : (struct neighbours){0};
    if (!around.sources) return DECLINED;
    put_head(call, request, group);
    put_neighbours(around, out, has_one_block);
    struct exchange *exchange = open_exchange(group, around.source_count);
    /* In a grid both neighbours may be one rank, and what is sent downwards comes from above. */
    for (int slot = 0; exchange && slot < around.target_count; slot++) {
        const int target = around.targets[slot];
        if (target == MPI_PROC_NULL) continue;
        give(exchange, block(out, has_one_block ? 0 : slot), target, target + 1, around.is_grid ? slot ^ 1 : 0);
    }
    for (int slot = 0; exchange && slot < around.source_count; slot++) {
        const int source = around.sources[slot];
        if (source != MPI_PROC_NULL) take(exchange, block(in, slot), source, around.is_grid ? slot : 0);
    }
    free(around.sources);
    return close_exchange(exchange, request);
}

EXCHANGE(Neighbor_allgather, Ineighbor_allgather, (OUT, IN, MPI_Comm comm), (NAMES(out), NAMES(in), comm), swap,
         BLOCKS(out), BLOCKS(in), comm, true)
EXCHANGE(Neighbor_allgatherv, Ineighbor_allgatherv, (OUT, IN_V, MPI_Comm comm), (NAMES(out), NAMES_V(in), comm), swap,
         BLOCKS(out), BLOCKS_V(in), comm, true)
EXCHANGE(Neighbor_alltoall, Ineighbor_alltoall, (OUT, IN, MPI_Comm comm), (NAMES(out), NAMES(in), comm), swap,
         BLOCKS(out), BLOCKS(in), comm, false)
EXCHANGE(Neighbor_alltoallv, Ineighbor_alltoallv, (OUT_V, IN_V, MPI_Comm comm), (NAMES_V(out), NAMES_V(in), comm), swap,
         BLOCKS_V(out), BLOCKS_V(in), comm, false)

#define PLACED(side) \
    ((struct blocks){.data = side, .counts = side##_counts, .types = side##_types, .offsets = side##_offsets})
EXCHANGE(Neighbor_alltoallw, Ineighbor_alltoallw,
         (const void *out, const COUNT out_counts[], const MPI_Aint out_offsets[], const MPI_Datatype out_types[],
          void *in, const COUNT in_counts[], const MPI_Aint in_offsets[], const MPI_Datatype in_types[], MPI_Comm comm),
         (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm), swap, PLACED(out),
         PLACED(in), comm, false)
