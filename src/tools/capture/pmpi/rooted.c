/* Collectives in which a rank needs the data of only some others: those with a root, and scans. */

#include "blocks.h"

/* Where the collective runs. `group` is NULL if this rank takes no part, and `result` then says what is left to do. */
struct stage {
    struct group *group;
    int root, result;
    bool is_root;
};

static struct stage stage_of(const char *call, MPI_Request *request, MPI_Comm comm, int root) {
    struct group *group = group_for(call, comm);
    const bool is_special = group && is_inter(group) && (root == MPI_ROOT || root == MPI_PROC_NULL);
    if (!group || (!is_special && (root < 0 || root >= group->peers))) return (struct stage){.result = DECLINED};
    group = rooted_group(group, &root);
    if (!group) keep_unwritten(request);
    return (struct stage){group, root, MPI_SUCCESS, group && group->rank == root};
}

static void put_rooted(const char *call, MPI_Request *request, struct stage stage) {
    put_head(call, request, stage.group);
    put_number(stage.root);
}

/* MPI does not wait in a collective without bytes. A replay finds that out from all ranks' lines, but `gcs exec` has
 * only this rank's. */
static bool is_skipped(long long bytes_of_every_rank) { return is_steered && bytes_of_every_rank == 0; }

static int broadcast(const char *call, MPI_Request *request, struct blocks data, int root, MPI_Comm comm) {
    const struct stage stage = stage_of(call, request, comm, root);
    if (!stage.group || is_skipped(bytes_in(data, 0))) return stage.result;
    put_rooted(call, request, stage), put_number(bytes_in(data, 0));
    struct exchange *exchange = open_exchange(stage.group, 1);
    if (stage.is_root) give(exchange, block(data, 0), 0, stage.root, 0);
    if (stage.is_root) give(exchange, block(data, 0), stage.root + 1, stage.group->size, 0);
    else take(exchange, block(data, 0), stage.root, 0);
    return close_exchange(exchange, request);
}

static int scatter(const char *call, MPI_Request *request, struct blocks out, struct blocks in, int root, MPI_Comm comm,
                   bool is_even) {
    const struct stage stage = stage_of(call, request, comm, root);
    if (!stage.group || (is_even && is_skipped(bytes_in(stage.is_root ? out : in, 0)))) return stage.result;
    const int first = stage.group->first_peer, size = stage.group->size;
    const bool receives = stage.group->rank >= first && in.data != MPI_IN_PLACE;
    put_rooted(call, request, stage);
    if (!stage.is_root || is_even) put_number(bytes_in(stage.is_root ? out : in, 0));
    else for (int member = 0; member < size; member++) put_number(member < first ? 0 : bytes_in(out, member - first));
    struct exchange *exchange = open_exchange(stage.group, 1);
    for (int member = first; exchange && stage.is_root && member < size; member++) {
        if (member != stage.root || receives) give(exchange, block(out, member - first), member, member + 1, 0);
    }
    if (exchange && receives) take(exchange, block(in, 0), stage.root, 0);
    return close_exchange(exchange, request);
}

static int gather(const char *call, MPI_Request *request, struct blocks out, struct blocks in, int root, MPI_Comm comm,
                  bool is_even) {
    const struct stage stage = stage_of(call, request, comm, root);
    if (!stage.group || (is_even && is_skipped(bytes_in(stage.is_root ? in : out, 0)))) return stage.result;
    const int first = stage.group->first_peer, size = stage.group->size;
    const bool sends = stage.group->rank >= first && out.data != MPI_IN_PLACE;
    put_rooted(call, request, stage), put_number(sends ? bytes_in(out, 0) : bytes_in(in, stage.root));
    struct exchange *exchange = open_exchange(stage.group, stage.is_root ? size : 0);
    if (exchange && sends) give(exchange, block(out, 0), stage.root, stage.root + 1, 0);
    for (int member = first; exchange && stage.is_root && member < size; member++) {
        if (member != stage.root || sends) take(exchange, block(in, member - first), member, 0);
    }
    return close_exchange(exchange, request);
}

static int reduce(const char *call, MPI_Request *request, const void *out, struct buffer in, MPI_Op op, int root,
                  MPI_Comm comm) {
    const struct stage stage = stage_of(call, request, comm, root);
    if (!stage.group || is_skipped(bytes_of(in.count, in.type))) return stage.result;
    put_rooted(call, request, stage), put_number(bytes_of(in.count, in.type));
    struct exchange *exchange = open_exchange(stage.group, 0);
    const struct buffer own = {out == MPI_IN_PLACE ? in.data : (void *)out, in.count, in.type};
    if (stage.group->rank >= stage.group->first_peer) give(exchange, own, stage.root, stage.root + 1, 0);
    if (stage.is_root) fold(exchange, in, op, stage.group->first_peer, stage.group->size);
    return close_exchange(exchange, request);
}

static int scan(const char *call, MPI_Request *request, const void *out, struct buffer in, MPI_Op op, MPI_Comm comm,
                bool is_inclusive) {
    struct group *group = group_for(call, comm);
    if (!group || is_inter(group)) return DECLINED;
    if (is_skipped(bytes_of(in.count, in.type))) return MPI_SUCCESS;
    put_head(call, request, group), put_number(bytes_of(in.count, in.type));
    struct exchange *exchange = open_exchange(group, 0);
    const struct buffer own = {out == MPI_IN_PLACE ? in.data : (void *)out, in.count, in.type};
    give(exchange, own, group->rank + !is_inclusive, group->size, 0);
    fold(exchange, in, op, 0, group->rank + is_inclusive);
    return close_exchange(exchange, request);
}

EXCHANGE(Bcast, Ibcast, (IN, int root, MPI_Comm comm), (NAMES(in), root, comm), broadcast, BLOCKS(in), root, comm)

EXCHANGE(Scatter, Iscatter, (OUT, IN, int root, MPI_Comm comm), (NAMES(out), NAMES(in), root, comm), scatter,
         BLOCKS(out), BLOCKS(in), root, comm, true)
EXCHANGE(Scatterv, Iscatterv, (OUT_V, IN, int root, MPI_Comm comm), (NAMES_V(out), NAMES(in), root, comm), scatter,
         BLOCKS_V(out), BLOCKS(in), root, comm, false)

EXCHANGE(Gather, Igather, (OUT, IN, int root, MPI_Comm comm), (NAMES(out), NAMES(in), root, comm), gather, BLOCKS(out),
         BLOCKS(in), root, comm, true)
EXCHANGE(Gatherv, Igatherv, (OUT, IN_V, int root, MPI_Comm comm), (NAMES(out), NAMES_V(in), root, comm), gather,
         BLOCKS(out), BLOCKS_V(in), root, comm, false)

#define RESULT ((struct buffer){NAMES(in)})

EXCHANGE(Reduce, Ireduce, (const void *out, IN, MPI_Op op, int root, MPI_Comm comm), (out, NAMES(in), op, root, comm),
         reduce, out, RESULT, op, root, comm)
EXCHANGE(Scan, Iscan, (const void *out, IN, MPI_Op op, MPI_Comm comm), (out, NAMES(in), op, comm), scan, out, RESULT,
         op, comm, true)
EXCHANGE(Exscan, Iexscan, (const void *out, IN, MPI_Op op, MPI_Comm comm), (out, NAMES(in), op, comm), scan, out,
         RESULT, op, comm, false)
