/* Sends and receives. */

#include "steering.h"

#define SEND_PARAMETERS const void *data, COUNT count, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define SENT sending(__func__, comm, to, tag, count, type)
#define RECEIVED receiving(__func__, comm, from, tag)
#define DATA (struct buffer){(void *)data, count, type}
#define TO (struct envelope){to, tag}
#define FROM (struct envelope){from, tag}

/* Defines the three forms of one mode. */
#define SENDS(blocking, immediate)                                                                                  \
    int WRAPPER(blocking)(SEND_PARAMETERS) {                                                                        \
        STEER(send_steered(__func__, DATA, TO, comm, NULL), REAL(blocking)(data, count, type, to, tag, comm),       \
              put_blocking(__func__, SENT, NULL));                                                                  \
    }                                                                                                               \
    int WRAPPER(immediate)(SEND_PARAMETERS, MPI_Request *request) {                                                 \
        STEER(send_steered(__func__, DATA, TO, comm, request),                                                      \
              REAL(immediate)(data, count, type, to, tag, comm, request), start_transfer(__func__, request, SENT)); \
    }                                                                                                               \
    int WRAPPER(blocking##_init)(SEND_PARAMETERS, MPI_Request *request) {                                           \
        RECORD(REAL(blocking##_init)(data, count, type, to, tag, comm, request),                                    \
               is_steered ? keep_steered("MPI_" #immediate, DATA, TO, comm, *request)                               \
                          : keep_persistent("MPI_" #immediate, request, SENT));                                     \
    }

SENDS(Send, Isend)
SENDS(Ssend, Issend)
SENDS(Bsend, Ibsend)
SENDS(Rsend, Irsend)

int WRAPPER(Recv)(void *data, COUNT count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status) {
    KEEP_STATUS(status);
    STEER(receive_steered(__func__, DATA, FROM, comm, status), REAL(Recv)(data, count, type, from, tag, comm, status),
          put_blocking(__func__, RECEIVED, status));
}

int WRAPPER(Irecv)(void *data, COUNT count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
    STEER(start_receive(__func__, DATA, FROM, comm, request), REAL(Irecv)(data, count, type, from, tag, comm, request),
          start_transfer(__func__, request, RECEIVED));
}

int WRAPPER(Recv_init)(void *data, COUNT count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                       MPI_Request *request) {
    RECORD(REAL(Recv_init)(data, count, type, from, tag, comm, request),
           is_steered ? keep_steered("MPI_Irecv", DATA, FROM, comm, *request)
                      : keep_persistent("MPI_Irecv", request, RECEIVED));
}

int WRAPPER(Sendrecv)(const void *data, COUNT count, MPI_Datatype type, int to, int tag, void *room, COUNT room_count,
                      MPI_Datatype room_type, int from, int from_tag, MPI_Comm comm, MPI_Status *status) {
    KEEP_STATUS(status);
    const struct buffer into = {room, room_count, room_type};
    STEER(exchange_steered(__func__, DATA, TO, into, (struct envelope){from, from_tag}, comm, status),
          REAL(Sendrecv)(data, count, type, to, tag, room, room_count, room_type, from, from_tag, comm, status),
          put_exchange(__func__, SENT, from, from_tag, status));
}

int WRAPPER(Sendrecv_replace)(void *data, COUNT count, MPI_Datatype type, int to, int tag, int from, int from_tag,
                              MPI_Comm comm, MPI_Status *status) {
    KEEP_STATUS(status);
    STEER(exchange_steered(__func__, DATA, TO, DATA, (struct envelope){from, from_tag}, comm, status),
          REAL(Sendrecv_replace)(data, count, type, to, tag, from, from_tag, comm, status),
          put_exchange(__func__, SENT, from, from_tag, status));
}

static int receive_matched(void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
    MPI_Request request;
    put_matched_receive("MPI_Mrecv", *message, NULL);
    const int result = REAL(Imrecv)(data, count, type, message, &request);
    return result == MPI_SUCCESS ? await_real(&request, status) : result;
}

int WRAPPER(Mrecv)(void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
    const MPI_Message handle = message ? *message : MPI_MESSAGE_NULL;
    STEER(message ? receive_matched(data, count, type, message, status) : DECLINED,
          REAL(Mrecv)(data, count, type, message, status), put_matched_receive(__func__, handle, NULL));
}

int WRAPPER(Imrecv)(void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Request *request) {
    const MPI_Message handle = message ? *message : MPI_MESSAGE_NULL;
    RECORD(REAL(Imrecv)(data, count, type, message, request), put_matched_receive(__func__, handle, request));
}

int WRAPPER(Buffer_detach)(void *address, COUNT *size) {
    RECORD(REAL(Buffer_detach)(address, size), put_name(__func__));
}
