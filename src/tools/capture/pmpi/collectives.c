/* Collectives in which every rank needs all others. MPI carries them out, under `gcs exec` once all have come. */

#include "blocks.h"

/* What a line says of the sizes. Over an inter-communicator, the collective is written as one among both sides. */
enum sizes { NO_SIZE, OWN_SIZE, EVEN_SHARES, SIZE_FOR_EACH_PEER, SHARE_OF_EACH };

static void put_sizes(const char *call, MPI_Request *request, const struct group *group, enum sizes sizes,
                      struct blocks out, bool is_in_place) {
    const int own_side = is_inter(group) ? group->size - group->peers : group->size;
    if (is_inter(group) && (sizes == SHARE_OF_EACH || sizes == EVEN_SHARES)) {
        /* A rank knows only the shares of its own side. */
        long long total = 0;
        for (int member = 0; member < own_side; member++) total += bytes_in(out, member);
        put_head(request ? "MPI_Iallreduce" : "MPI_Allreduce", request, group), put_number(total);
        return;
    }
    const bool lists_each = sizes == SHARE_OF_EACH || (sizes == SIZE_FOR_EACH_PEER && (out.counts || is_inter(group)));
    if (lists_each && !out.counts) call = request ? "MPI_Ialltoallv" : "MPI_Alltoallv";
    put_head(call, request, group);
    if (!lists_each && sizes != NO_SIZE) put_number(bytes_in(out, is_in_place ? group->rank : 0));
    for (int peer = -group->first_peer; lists_each && peer < group->size - group->first_peer; peer++) {
        put_number(peer >= 0 && peer < group->peers ? bytes_in(out, peer) : 0);
    }
}

/* Under MPI_IN_PLACE, a rank brings what it has room for. */
static int put_collective(const char *call, MPI_Request *request, MPI_Comm comm, enum sizes sizes, struct blocks out,
                          struct blocks in) {
    struct group *group = group_for(call, comm);
    if (!group) return DECLINED;
    const bool is_in_place = out.data == MPI_IN_PLACE, blocks = is_steered && !request;
    const bool is_even = sizes != NO_SIZE && !in.counts && !is_inter(group);
    /* See `is_skipped` in rooted.c. */
    if (blocks && is_even && bytes_in(is_in_place ? in : out, 0) == 0) return MPI_SUCCESS;
    put_sizes(call, request, group, sizes, is_in_place ? in : out, is_in_place);
    if (blocks) meet(call, group);
    return blocks && sizes == NO_SIZE ? MPI_SUCCESS : DECLINED;
}

/* Defines the blocking and the non-blocking form. */
#define COLLECTIVE(blocking, immediate, parameters, arguments, ...)                                          \
    int WRAPPER(blocking)(LIST parameters) {                                                                 \
        STEER(put_collective(__func__, NULL, comm, __VA_ARGS__), REAL(blocking)(LIST arguments),             \
              if (!is_steered) put_collective(__func__, NULL, comm, __VA_ARGS__));                           \
    }                                                                                                        \
    int WRAPPER(immediate)(LIST parameters, MPI_Request *request) {                                          \
        RECORD(REAL(immediate)(LIST arguments, request), put_collective(__func__, request, comm, __VA_ARGS__)); \
    }

#ifndef LARGE_COUNTS
COLLECTIVE(Barrier, Ibarrier, (MPI_Comm comm), (comm), NO_SIZE, (struct blocks){0}, (struct blocks){0})
#endif

COLLECTIVE(Allreduce, Iallreduce, (const void *out, IN, MPI_Op op, MPI_Comm comm), (out, NAMES(in), op, comm), OWN_SIZE,
           BLOCKS(in), BLOCKS(in))

COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, (const void *out, IN, MPI_Op op, MPI_Comm comm),
           (out, NAMES(in), op, comm), EVEN_SHARES, BLOCKS(in), BLOCKS(in))

#define SHARES ((struct blocks){.type = type, .counts = counts})
COLLECTIVE(Reduce_scatter, Ireduce_scatter,
           (const void *out, void *in, const COUNT counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, counts, type, op, comm), SHARE_OF_EACH, SHARES, SHARES)

COLLECTIVE(Allgather, Iallgather, (OUT, IN, MPI_Comm comm), (NAMES(out), NAMES(in), comm), OWN_SIZE, BLOCKS(out),
           BLOCKS(in))

COLLECTIVE(Allgatherv, Iallgatherv, (OUT, IN_V, MPI_Comm comm), (NAMES(out), NAMES_V(in), comm), OWN_SIZE,
           BLOCKS(out), BLOCKS_V(in))

COLLECTIVE(Alltoall, Ialltoall, (OUT, IN, MPI_Comm comm), (NAMES(out), NAMES(in), comm), SIZE_FOR_EACH_PEER,
           BLOCKS(out), BLOCKS(in))

COLLECTIVE(Alltoallv, Ialltoallv, (OUT_V, IN_V, MPI_Comm comm), (NAMES_V(out), NAMES_V(in), comm), SIZE_FOR_EACH_PEER,
           BLOCKS_V(out), BLOCKS_V(in))

#define TYPED(side) ((struct blocks){.data = side, .counts = side##_counts, .types = side##_types})
COLLECTIVE(Alltoallw, Ialltoallw,
           (const void *out, const COUNT out_counts[], const PLACE out_places[], const MPI_Datatype out_types[],
            void *in, const COUNT in_counts[], const PLACE in_places[], const MPI_Datatype in_types[], MPI_Comm comm),
           (out, out_counts, out_places, out_types, in, in_counts, in_places, in_types, comm), SIZE_FOR_EACH_PEER,
           TYPED(out), TYPED(in))
