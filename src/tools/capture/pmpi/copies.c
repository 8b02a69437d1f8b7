/* A steered send copies its data and returns, since its simulated twin may not wait for the receiver. */

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "steering.h"

enum { MOST_COPIED_BYTES = 32 << 20 };

/* The C library would give the pages of large copies back to the system, and fault them in again for the next. */
enum { LARGE_BYTES = 64 << 10, SPARE_COPIES = 8 };

struct copy {
    int users, bytes, room;
    char data[];
};

/* The sends that MPI has not finished. */
static struct send {
    MPI_Request request;
    struct copy *copy;
    int world_rank;
} *sends;
static size_t send_count, send_room;
static long long copied_bytes;
static struct copy *spares[SPARE_COPIES];

static bool is_predefined(MPI_Datatype type) {
    int unused, combiner;
    PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}

struct buffer hold(struct buffer buffer) {
    if (buffer.count <= 0) buffer.type = MPI_BYTE;
    if (is_predefined(buffer.type)) return buffer;
    /* MPI_Type_dup would run the callbacks of the type's attributes. */
    PMPI_Type_contiguous(1, buffer.type, &buffer.type);
    PMPI_Type_commit(&buffer.type);
    return buffer;
}

void release(struct buffer *held) {
    if (!is_predefined(held->type)) PMPI_Type_free(&held->type);
}

int post_receive(struct buffer room, int from, int tag, MPI_Comm comm, MPI_Request *request) {
    const int count = room.count < INT_MAX ? (int)room.count : INT_MAX;
    return PMPI_Irecv(room.data, count, count ? room.type : MPI_BYTE, from, tag, comm, request);
}

static struct copy *new_copy(int bytes) {
    if (bytes >= LARGE_BYTES) sweep_copies();
    struct copy *copy = NULL;
    for (int spare = 0; bytes >= LARGE_BYTES && !copy && spare < SPARE_COPIES; spare++) {
        if (spares[spare] && spares[spare]->room >= bytes) copy = spares[spare], spares[spare] = NULL;
    }
    const int room = copy ? copy->room : bytes;
    if (!copy && !(copy = malloc(sizeof *copy + (size_t)bytes))) fail("cannot copy a message", "out of memory");
    *copy = (struct copy){.users = 1, .room = room};
    return copy;
}

static int pack(struct buffer buffer, struct copy *copy, int bytes, MPI_Comm comm) {
    const int count = (int)buffer.count;
    if (buffer.data) return PMPI_Pack(buffer.data, count, buffer.type, copy->data, bytes, &copy->bytes, comm);
    /* MPICH refuses to pack from MPI_BOTTOM, so this counts the type's addresses from the copy's. */
    const MPI_Aint back = -(MPI_Aint)copy;
    MPI_Datatype shifted;
    PMPI_Type_create_hindexed_block(1, count, &back, buffer.type, &shifted);
    PMPI_Type_commit(&shifted);
    const int result = PMPI_Pack(copy, 1, shifted, copy->data, bytes, &copy->bytes, comm);
    PMPI_Type_free(&shifted);
    return result;
}

struct copy *copy_of(struct buffer buffer, MPI_Comm comm, int *error) {
    const long long bytes = bytes_of(buffer.count, buffer.type);
    if (bytes > INT_MAX) fail("cannot steer the program", "a message has 2GiB or more; use gcs record");
    struct copy *copy = new_copy((int)bytes);
    const bool is_empty = buffer.count >= 0 && bytes == 0;
    *error = is_empty ? MPI_SUCCESS : pack(buffer, copy, (int)bytes, comm);
    copied_bytes += copy->bytes;
    if (*error == MPI_SUCCESS) return copy;
    drop_copy(copy);
    return NULL;
}

void drop_copy(struct copy *copy) {
    if (--copy->users > 0) return;
    copied_bytes -= copy->bytes;
    /* The smallest of it and the spares goes. */
    const bool is_worth_keeping = copy->room >= LARGE_BYTES && copy->room <= MOST_COPIED_BYTES / 2;
    for (int spare = 0; is_worth_keeping && copy && spare < SPARE_COPIES; spare++) {
        struct copy *other = spares[spare];
        if (!other || other->room < copy->room) spares[spare] = copy, copy = other;
    }
    free(copy);
}

void sweep_copies(void) {
    if (send_count == 0) return;
    MPI_Request *requests = allocate(send_count, sizeof *requests);
    int done, *indices = allocate(send_count, sizeof *indices);
    MPI_Status *statuses = allocate(send_count, sizeof *statuses);
    for (size_t index = 0; index < send_count; index++) requests[index] = sends[index].request;
    PMPI_Testsome((int)send_count, requests, &done, indices, statuses);
    size_t kept = 0;
    for (size_t index = 0; index < send_count; index++) {
        if (requests[index] != MPI_REQUEST_NULL) {
            sends[kept++] = sends[index];
            continue;
        }
        count_incoming(sends[index].world_rank, -1);
        drop_copy(sends[index].copy);
    }
    send_count = kept;
    free(requests), free(indices), free(statuses);
}

static void make_room(void) {
    sweep_copies();
    if (2 * send_count < send_room) return;
    struct send *larger = allocate(send_room = 2 * send_room + 16, sizeof *larger);
    if (send_count > 0) memcpy(larger, sends, send_count * sizeof *sends);
    free(sends);
    sends = larger;
}

int send_copy(struct copy *copy, int to, int world_rank, int tag, MPI_Comm comm) {
    if (send_count == send_room) make_room();
    struct send *send = &sends[send_count];
    *send = (struct send){.copy = copy, .world_rank = world_rank};
    const int result = PMPI_Isend(copy->data, copy->bytes, MPI_PACKED, to, tag, comm, &send->request);
    if (result != MPI_SUCCESS) return result;
    copy->users++, send_count++;
    count_incoming(world_rank, 1);
    ring(world_rank);
    return MPI_SUCCESS;
}

void limit_copies(void) {
    if (copied_bytes > MOST_COPIED_BYTES) sweep_copies();
    if (copied_bytes > MOST_COPIED_BYTES) ask("pace");
}
