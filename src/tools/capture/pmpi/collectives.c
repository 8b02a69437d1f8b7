/* Collectives. Their sizes come only from the arguments that MPI gives a meaning on this rank. */

#include "recorder.h"

enum { NO_ROOT = -1 };

static int rank_in(MPI_Comm comm) {
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

/* False if the communicator is unknown, where the other arguments may mean something else. */
static bool put_head(const char *call, MPI_Request *request, MPI_Comm comm, int root) {
    const long long number = communicator_number(call, comm);
    if (number == UNKNOWN_COMMUNICATOR) return false;
    put_call(call, request);
    put_number(number);
    if (root != NO_ROOT) put_number(root);
    return true;
}

static void put_size(COUNT count, MPI_Datatype type) { put_number(bytes_of(count, type)); }

/* One for each rank. Without `types`, all have that `type`. */
static void put_sizes(MPI_Comm comm, const COUNT counts[], MPI_Datatype type, const MPI_Datatype types[]) {
    int ranks;
    PMPI_Comm_size(comm, &ranks);
    for (int rank = 0; rank < ranks; rank++) put_size(counts[rank], types ? types[rank] : type);
}

#define LIST(...) __VA_ARGS__

/* Defines the blocking and the non-blocking form. `sizes` is the statement that writes them. */
#define COLLECTIVE(blocking, immediate, parameters, arguments, root, sizes)                                   \
    int WRAPPER(blocking)(LIST parameters) {                                                                  \
        RECORD(REAL(blocking)(LIST arguments), if (put_head(__func__, NULL, comm, root)) sizes);              \
    }                                                                                                         \
    int WRAPPER(immediate)(LIST parameters, MPI_Request *request) {                                           \
        RECORD(REAL(immediate)(LIST arguments, request), if (put_head(__func__, request, comm, root)) sizes); \
    }

#define REDUCTION(blocking, immediate)                                                                \
    COLLECTIVE(blocking, immediate,                                                                   \
               (const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
               (out, in, count, type, op, comm), NO_ROOT, put_size(count, type))

#define OUT const void *out, COUNT out_count, MPI_Datatype out_type
#define OUT_V const void *out, const COUNT out_counts[], const PLACE out_places[], MPI_Datatype out_type
#define IN void *in, COUNT in_count, MPI_Datatype in_type
#define IN_V void *in, const COUNT in_counts[], const PLACE in_places[], MPI_Datatype in_type

/* What this rank brings: under MPI_IN_PLACE, as many elements as it has room for. */
#define OWN_SIZE(room) (out == MPI_IN_PLACE ? put_size(room, in_type) : put_size(out_count, out_type))

#ifndef LARGE_COUNTS
COLLECTIVE(Barrier, Ibarrier, (MPI_Comm comm), (comm), NO_ROOT, (void)0)
#endif

COLLECTIVE(Bcast, Ibcast, (void *data, COUNT count, MPI_Datatype type, int root, MPI_Comm comm),
           (data, count, type, root, comm), root, put_size(count, type))

COLLECTIVE(Reduce, Ireduce,
           (const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm),
           (out, in, count, type, op, root, comm), root, put_size(count, type))

REDUCTION(Allreduce, Iallreduce)
REDUCTION(Scan, Iscan)
REDUCTION(Exscan, Iexscan)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block)

COLLECTIVE(Reduce_scatter, Ireduce_scatter,
           (const void *out, void *in, const COUNT counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, counts, type, op, comm), NO_ROOT, put_sizes(comm, counts, type, NULL))

COLLECTIVE(Gather, Igather, (OUT, IN, int root, MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, root, comm), root, OWN_SIZE(in_count))

COLLECTIVE(Gatherv, Igatherv, (OUT, IN_V, int root, MPI_Comm comm),
           (out, out_count, out_type, in, in_counts, in_places, in_type, root, comm), root, OWN_SIZE(in_counts[root]))

COLLECTIVE(Allgather, Iallgather, (OUT, IN, MPI_Comm comm), (out, out_count, out_type, in, in_count, in_type, comm),
           NO_ROOT, OWN_SIZE(in_count))

COLLECTIVE(Allgatherv, Iallgatherv, (OUT, IN_V, MPI_Comm comm),
           (out, out_count, out_type, in, in_counts, in_places, in_type, comm), NO_ROOT,
           OWN_SIZE(in_counts[rank_in(comm)]))

COLLECTIVE(Scatter, Iscatter, (OUT, IN, int root, MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, root, comm), root,
           rank_in(comm) == root ? put_size(out_count, out_type) : put_size(in_count, in_type))

COLLECTIVE(Scatterv, Iscatterv, (OUT_V, IN, int root, MPI_Comm comm),
           (out, out_counts, out_places, out_type, in, in_count, in_type, root, comm), root,
           rank_in(comm) == root ? put_sizes(comm, out_counts, out_type, NULL) : put_size(in_count, in_type))

COLLECTIVE(Alltoall, Ialltoall, (OUT, IN, MPI_Comm comm), (out, out_count, out_type, in, in_count, in_type, comm),
           NO_ROOT, OWN_SIZE(in_count))

COLLECTIVE(Alltoallv, Ialltoallv, (OUT_V, IN_V, MPI_Comm comm),
           (out, out_counts, out_places, out_type, in, in_counts, in_places, in_type, comm), NO_ROOT,
           out == MPI_IN_PLACE ? put_sizes(comm, in_counts, in_type, NULL)
                               : put_sizes(comm, out_counts, out_type, NULL))

COLLECTIVE(Alltoallw, Ialltoallw,
           (const void *out, const COUNT out_counts[], const PLACE out_places[], const MPI_Datatype out_types[],
            void *in, const COUNT in_counts[], const PLACE in_places[], const MPI_Datatype in_types[], MPI_Comm comm),
           (out, out_counts, out_places, out_types, in, in_counts, in_places, in_types, comm), NO_ROOT,
           out == MPI_IN_PLACE ? put_sizes(comm, in_counts, MPI_BYTE, in_types)
                               : put_sizes(comm, out_counts, MPI_BYTE, out_types))
