/* The lines of sends and receives. */

#include "recorder.h"

long long bytes_of(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    /* With no elements, the type need not be one. */
    if (count > 0) PMPI_Type_size_x(type, &size);
    return count * (long long)size;
}

struct transfer receiving(const char *call, MPI_Comm comm, int from, int tag) {
    const struct group *group = group_for(call, comm);
    return (struct transfer){group ? group->number : UNKNOWN_COMMUNICATOR, group ? group->first_peer : 0, from, tag,
                             -1};
}

struct transfer sending(const char *call, MPI_Comm comm, int to, int tag, MPI_Count count, MPI_Datatype type) {
    struct transfer transfer = receiving(call, comm, to, tag);
    transfer.bytes = bytes_of(count, type);
    return transfer;
}

bool has_wildcard(const struct transfer *transfer) {
    return transfer->peer != MPI_PROC_NULL && (transfer->peer == MPI_ANY_SOURCE || transfer->tag == MPI_ANY_TAG);
}

static void put_envelope(const struct transfer *transfer, int peer, int tag) {
    if (peer == MPI_PROC_NULL) put_word("null");
    else if (peer == MPI_ANY_SOURCE) put_word("any");
    else put_number(transfer->first_peer + peer);
    if (tag == MPI_ANY_TAG) put_word("any");
    else put_number(tag);
}

void put_match(const struct transfer *transfer, const MPI_Status *status) {
    put_envelope(transfer, status->MPI_SOURCE, status->MPI_TAG);
}

void put_transfer(const struct transfer *transfer) {
    put_number(transfer->communicator);
    put_envelope(transfer, transfer->peer, transfer->tag);
    if (transfer->bytes >= 0) put_number(transfer->bytes);
}

void put_blocking(const char *call, struct transfer transfer, const MPI_Status *status) {
    if (transfer.communicator == UNKNOWN_COMMUNICATOR) return;
    put_name(call);
    put_transfer(&transfer);
    if (status && has_wildcard(&transfer)) put_match(&transfer, status);
}

void put_exchange(const char *call, struct transfer sent, int from, int tag, const MPI_Status *status) {
    if (sent.communicator == UNKNOWN_COMMUNICATOR) return;
    put_blocking(call, sent, NULL);
    put_envelope(&sent, from, tag);
    if (status && has_wildcard(&(struct transfer){.peer = from, .tag = tag})) put_match(&sent, status);
}
