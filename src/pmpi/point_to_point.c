/* Sends, receives and probes. */

#include "recorder.h"

long long bytes_of(int count, MPI_Datatype type) {
    MPI_Count size = 0;
    /* With no elements, the type need not be one. */
    if (count > 0) PMPI_Type_size_x(type, &size);
    return count * (long long)size;
}

static struct transfer sending(const char *call, MPI_Comm comm, int to, int tag, int count, MPI_Datatype type) {
    return (struct transfer){communicator_number(call, comm), to, tag, bytes_of(count, type)};
}

static struct transfer receiving(const char *call, MPI_Comm comm, int from, int tag) {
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

/* A send has no `status`. */
static void put_blocking(const char *call, struct transfer transfer, const MPI_Status *status) {
    if (transfer.communicator == UNKNOWN_COMMUNICATOR) return;
    put_name(call);
    put_transfer(&transfer);
    if (status && has_wildcard(&transfer)) put_match(status);
}

#define SEND_PARAMETERS const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define SENT sending(__func__, comm, to, tag, count, type)
#define RECEIVED receiving(__func__, comm, from, tag)

/* Defines the three forms of one mode. */
#define SENDS(blocking, immediate)                                                                                  \
    int MPI_##blocking(SEND_PARAMETERS) {                                                                           \
        RECORD(PMPI_##blocking(data, count, type, to, tag, comm), put_blocking(__func__, SENT, NULL));              \
    }                                                                                                               \
    int MPI_##immediate(SEND_PARAMETERS, MPI_Request *request) {                                                    \
        RECORD(PMPI_##immediate(data, count, type, to, tag, comm, request),                                          \
               start_transfer(__func__, request, SENT));                                                            \
    }                                                                                                               \
    int MPI_##blocking##_init(SEND_PARAMETERS, MPI_Request *request) {                                              \
        RECORD(PMPI_##blocking##_init(data, count, type, to, tag, comm, request),                                   \
               keep_persistent("MPI_" #immediate, request, SENT));                                                  \
    }

SENDS(Send, Isend)
SENDS(Ssend, Issend)
SENDS(Bsend, Ibsend)
SENDS(Rsend, Irsend)

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status) {
    KEEP_STATUS(status);
    RECORD(PMPI_Recv(data, count, type, from, tag, comm, status), put_blocking(__func__, RECEIVED, status));
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
    RECORD(PMPI_Irecv(data, count, type, from, tag, comm, request), start_transfer(__func__, request, RECEIVED));
}

int MPI_Recv_init(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
    RECORD(PMPI_Recv_init(data, count, type, from, tag, comm, request),
           keep_persistent("MPI_Irecv", request, RECEIVED));
}

static void put_exchange(const char *call, struct transfer sent, int from, int tag, const MPI_Status *status) {
    if (sent.communicator == UNKNOWN_COMMUNICATOR) return;
    put_blocking(call, sent, NULL);
    put_envelope(from, tag);
    if (has_wildcard(&(struct transfer){.peer = from, .tag = tag})) put_match(status);
}

int MPI_Sendrecv(const void *data, int count, MPI_Datatype type, int to, int tag, void *room, int room_count,
                 MPI_Datatype room_type, int from, int from_tag, MPI_Comm comm, MPI_Status *status) {
    KEEP_STATUS(status);
    RECORD(PMPI_Sendrecv(data, count, type, to, tag, room, room_count, room_type, from, from_tag, comm, status),
           put_exchange(__func__, SENT, from, from_tag, status));
}

int MPI_Sendrecv_replace(void *data, int count, MPI_Datatype type, int to, int tag, int from, int from_tag,
                         MPI_Comm comm, MPI_Status *status) {
    KEEP_STATUS(status);
    RECORD(PMPI_Sendrecv_replace(data, count, type, to, tag, from, from_tag, comm, status),
           put_exchange(__func__, SENT, from, from_tag, status));
}

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status *status) {
    KEEP_STATUS(status);
    RECORD(PMPI_Probe(from, tag, comm, status), put_blocking(__func__, RECEIVED, status));
}

int MPI_Mprobe(int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    KEEP_STATUS(status);
    RECORD(PMPI_Mprobe(from, tag, comm, message, status), put_blocking(__func__, RECEIVED, status));
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
    KEEP_STATUS(status);
    RECORD_POLL(PMPI_Iprobe(from, tag, comm, found, status),
                *found ? put_blocking(__func__, RECEIVED, status) : note_empty_poll());
}

int MPI_Improbe(int from, int tag, MPI_Comm comm, int *found, MPI_Message *message, MPI_Status *status) {
    KEEP_STATUS(status);
    RECORD_POLL(PMPI_Improbe(from, tag, comm, found, message, status),
                *found ? put_blocking(__func__, RECEIVED, status) : note_empty_poll());
}

/* The probe's line stands for the receive. These only keep their time off the clock. */

int MPI_Mrecv(void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
    RECORD(PMPI_Mrecv(data, count, type, message, status), (void)0);
}

int MPI_Imrecv(void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request) {
    RECORD(PMPI_Imrecv(data, count, type, message, request), (void)0);
}

int MPI_Buffer_detach(void *address, int *size) { RECORD(PMPI_Buffer_detach(address, size), put_name(__func__)); }
