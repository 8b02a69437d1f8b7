/* A steered collective in which a rank waits only for the ranks whose data it needs. MPI's own would pass the data
 * through other ranks, and those may be waiting for the simulator. */

#include <stdlib.h>
#include <string.h>

#include "steering.h"

struct exchange {
    /* The same on all members, and on no other collective. */
    uint64_t identity;
    const struct group *group;
    int error;
    /* What `fold` is to combine, and where: the messages of these ranks of the world. */
    int *parts, part_count;
    struct buffer result;
    MPI_Op op;
    struct exchange *next_fold;
    int take_count;
    MPI_Request takes[];
};

/* The exchanges that have yet to combine their parts. */
static struct exchange *folds;

/* Never 0, which is the tag of the receive that makes MPI progress. */
static int tag_of(const struct exchange *exchange, int slot) {
    static int *highest;
    int found;
    if (!highest) PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &highest, &found);
    return 1 + (int)(mix(mix(exchange->identity, (uint64_t)slot), 0) % (uint64_t)*highest);
}

static void note_result(struct exchange *exchange, int result) {
    if (exchange->error == MPI_SUCCESS) exchange->error = result;
}

struct exchange *open_exchange(struct group *group, int most_takes) {
    if (!is_steered) return NULL;
    struct exchange *exchange = allocate(1, sizeof *exchange + (size_t)most_takes * sizeof *exchange->takes);
    exchange->identity = mix(group->identity, group->collectives++);
    exchange->group = group;
    return exchange;
}

void give(struct exchange *exchange, struct buffer data, int first, int end, int slot) {
    if (!exchange || first >= end) return;
    int result;
    struct copy *copy = copy_of(data, private_world, &result);
    for (int member = first; member < end && result == MPI_SUCCESS; member++) {
        const int rank = exchange->group->members[member];
        result = send_copy(copy, rank, rank, tag_of(exchange, slot), private_world);
    }
    if (copy) drop_copy(copy);
    note_result(exchange, result);
}

void take(struct exchange *exchange, struct buffer room, int member, int slot) {
    if (!exchange) return;
    MPI_Request *request = &exchange->takes[exchange->take_count++];
    note_result(exchange,
                post_receive(room, exchange->group->members[member], tag_of(exchange, slot), private_world, request));
}

void fold(struct exchange *exchange, struct buffer result, MPI_Op op, int first, int end) {
    if (!exchange || first >= end) return;
    exchange->parts = allocate((size_t)(exchange->part_count = end - first), sizeof *exchange->parts);
    memcpy(exchange->parts, exchange->group->members + first, (size_t)exchange->part_count * sizeof *exchange->parts);
    exchange->result = result;
    exchange->op = op;
    exchange->next_fold = folds, folds = exchange;
}

/* MPI does not know that these reductions still need their datatype and operation, so neither may be freed. */
static bool is_folded(MPI_Datatype type, MPI_Op op) {
    const struct exchange *it = folds;
    while (it && it->result.type != type && it->op != op) it = it->next_fold;
    return it != NULL;
}

int MPI_Type_free(MPI_Datatype *type) {
    STEER(type && is_folded(*type, MPI_OP_NULL) ? (*type = MPI_DATATYPE_NULL, MPI_SUCCESS) : DECLINED,
          PMPI_Type_free(type), (void)0);
}

int MPI_Op_free(MPI_Op *op) {
    STEER(op && is_folded(MPI_DATATYPE_NULL, *op) ? (*op = MPI_OP_NULL, MPI_SUCCESS) : DECLINED, PMPI_Op_free(op),
          (void)0);
}

static void receive_part(struct exchange *exchange, int part, struct buffer room) {
    MPI_Request request;
    const int result = post_receive(room, exchange->parts[part], tag_of(exchange, 0), private_world, &request);
    note_result(exchange, result == MPI_SUCCESS ? await_real(&request, MPI_STATUS_IGNORE) : result);
}

/* From the last part to the first, since MPI_Reduce_local puts its input on the left. */
static void combine_parts(struct exchange *exchange) {
    const struct buffer result = exchange->result;
    MPI_Aint unused, extent, start, length;
    PMPI_Type_get_extent(result.type, &unused, &extent);
    PMPI_Type_get_true_extent(result.type, &start, &length);
    char *memory = allocate((size_t)(length + result.count * extent), 1);
    const struct buffer room = {memory - start, result.count, result.type};
    receive_part(exchange, exchange->part_count - 1, result);
    for (int part = exchange->part_count - 2; part >= 0; part--) {
        receive_part(exchange, part, room);
        note_result(exchange, PMPI_Reduce_local(room.data, result.data, (int)result.count, result.type, exchange->op));
    }
    free(memory);
    struct exchange **link = &folds;
    while (*link != exchange) link = &(*link)->next_fold;
    *link = exchange->next_fold;
}

int finish_exchange(struct exchange *exchange) {
    for (int index = 0; index < exchange->take_count && exchange->error == MPI_SUCCESS; index++) {
        note_result(exchange, await_real(&exchange->takes[index], MPI_STATUS_IGNORE));
    }
    if (exchange->parts) combine_parts(exchange);
    const int result = exchange->error;
    free(exchange->parts);
    free(exchange);
    return result;
}

int close_exchange(struct exchange *exchange, MPI_Request *request) {
    if (!exchange) return MPI_SUCCESS;
    if (request) attach_exchange(*request, exchange);
    const int result = request ? MPI_SUCCESS : finish_exchange(exchange);
    limit_copies();
    return result;
}
