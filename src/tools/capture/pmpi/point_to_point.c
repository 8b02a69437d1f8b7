/* The lines of sends and receives. */

#include "recorder.h"

long long bytes_of(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    /* With no elements, the type need not be one. */
    if (count > 0) PMPI_Type_size_x(type, &size);
    return count * (long long)size;
}

struct transfer sending(const char *call, MPI_Comm comm, int to, int tag, MPI_Count count, MPI_Datatype type) {
    return (struct transfer){communicator_number(call, comm), to, tag, bytes_of(count, type)};
}

struct transfer receiving(const char *call, MPI_Comm comm, int from, int tag) {
    return (struct transfer){communicator_number(call, comm), from, tag, -1};
}

bool has_wildcard(const struct transfer *transfer) {
    return transfer->peer != MPI_PROC_NULL && (transfer->peer == MPI_ANY_SOURCE || transfer->tag == MPI_ANY_TAG);
}

static void put_envelope(int peer, int tag) {
    if (peer == MPI_PROC_NULL) put_word("null");
    else if (peer == MPI_ANY_SOURCE) put_word("any");
    else put_number(peer);
    if (tag == MPI_ANY_TAG) put_word("any");
    else put_number(tag);
}

void put_match(const MPI_Status *status) { put_envelope(status->MPI_SOURCE, status->MPI_TAG); }

void put_transfer(const struct transfer *transfer) {
    put_number(transfer->communicator);
    put_envelope(transfer->peer, transfer->tag);
    if (transfer->bytes >= 0) put_number(transfer->bytes);
}

void put_blocking(const char *call, struct transfer transfer, const MPI_Status *status) {
    if (transfer.communicator == UNKNOWN_COMMUNICATOR) return;
    put_name(call);
    put_transfer(&transfer);
    if (status && has_wildcard(&transfer)) put_match(status);
}

void put_exchange(const char *call, struct transfer sent, int from, int tag, const MPI_Status *status) {
    if (sent.communicator == UNKNOWN_COMMUNICATOR) return;
    put_blocking(call, sent, NULL);
    put_envelope(from, tag);
    if (has_wildcard(&(struct transfer){.peer = from, .tag = tag})) put_match(status);
}
