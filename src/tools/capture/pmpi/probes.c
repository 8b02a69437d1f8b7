/* Probes, and the messages that matched probes hold until their receive. */

#include "steering.h"

struct message {
    uintptr_t handle;
    /* Its place among the file's matched probes, from 1. */
    long long number;
};

static void *messages;
static long long matched_probes;

/* A plain probe has no `message`. MPI_PROC_NULL is always found, and gives nothing to write. */
static void put_probe(const char *call, struct transfer probe, const MPI_Message *message, const MPI_Status *status) {
    if (probe.peer == MPI_PROC_NULL) note_idle_call();
    if (probe.peer == MPI_PROC_NULL || probe.communicator == UNKNOWN_COMMUNICATOR) return;
    put_blocking(call, probe, status);
    if (!message) return;
    /* If the handle is taken, another thread has just received its last message. */
    put_matched_receive("MPI_Mrecv", *message, NULL);
    struct message *held = ensure_item(&messages, (uintptr_t)*message, sizeof *held);
    held->number = ++matched_probes;
}

static void put_poll(const char *call, struct transfer probe, bool found, const MPI_Message *message,
                     const MPI_Status *status) {
    if (probe.peer != MPI_PROC_NULL) {
        note_poll(mix(mix((uint64_t)probe.communicator, (uint64_t)probe.peer), (uint64_t)probe.tag), found);
    }
    if (found) put_probe(call, probe, message, status);
}

#define PROBED receiving(__func__, comm, from, tag)

/* The body of a probe, which polls if it has `found`. Its `call` has to use `real`, where `gcs exec` leaves no
 * wildcard. */
#define PROBE(found, call, ...)         \
    KEEP_STATUS(status);                \
    struct envelope real = {from, tag}; \
    NOTE_CALLER();                      \
    STEER(probe_steered(&real, comm, found), call, __VA_ARGS__)

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status *status) {
    PROBE(NULL, PMPI_Probe(real.peer, real.tag, comm, status), put_probe(__func__, PROBED, NULL, status));
}

int MPI_Mprobe(int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    PROBE(NULL, PMPI_Mprobe(real.peer, real.tag, comm, message, status), put_probe(__func__, PROBED, message, status));
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
    PROBE(found, PMPI_Iprobe(real.peer, real.tag, comm, found, status),
          put_poll(__func__, PROBED, *found, NULL, status));
}

int MPI_Improbe(int from, int tag, MPI_Comm comm, int *found, MPI_Message *message, MPI_Status *status) {
    PROBE(found, PMPI_Improbe(real.peer, real.tag, comm, found, message, status),
          put_poll(__func__, PROBED, *found, message, status));
}

void put_matched_receive(const char *call, MPI_Message message, MPI_Request *request) {
    const struct message *held = find_item(&messages, (uintptr_t)message);
    if (!held) {
        keep_unwritten(request);
        return;
    }
    put_call(call, request);
    put_number(held->number);
    remove_item(&messages, (uintptr_t)message);
}
