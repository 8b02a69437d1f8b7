/* What the wrappers of MPI's functions share. */
#ifndef GCS_RECORDER_H
#define GCS_RECORDER_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#include "journal.h"

#pragma GCC visibility push(hidden)

/* tables.c */

/* Zeroed. It ends the process if there is no memory. */
void *allocate(size_t count, size_t size);

/* An item of a table starts with its MPI handle, as a uintptr_t. An empty table is NULL. */
void *find_item(void *const *table, uintptr_t handle);
/* Finds the item, or adds a zeroed one of that size. */
void *ensure_item(void **table, uintptr_t handle, size_t size);
void remove_item(void **table, uintptr_t handle);

/* communicators.c */

enum { UNKNOWN_COMMUNICATOR = -1 };

void number_first_communicators(void);
/* Its number in this rank's file. If it has none, this notes the call as unsupported. */
long long communicator_number(const char *call, MPI_Comm comm);

/* point_to_point.c */

/* A send or a receive. */
struct transfer {
    long long communicator;
    int peer, tag;
    /* Negative for a receive. */
    long long bytes;
};

long long bytes_of(MPI_Count count, MPI_Datatype type);
struct transfer sending(const char *call, MPI_Comm comm, int to, int tag, MPI_Count count, MPI_Datatype type);
struct transfer receiving(const char *call, MPI_Comm comm, int from, int tag);
/* A send has no `status`. */
void put_blocking(const char *call, struct transfer transfer, const MPI_Status *status);
bool has_wildcard(const struct transfer *transfer);
void put_transfer(const struct transfer *transfer);
void put_exchange(const char *call, struct transfer sent, int from, int tag, const MPI_Status *status);
void put_match(const MPI_Status *status);

/* probes.c */

/* `message` is the handle as it was before the call. */
void put_matched_receive(const char *call, MPI_Message message, MPI_Request *request);

/* requests.c. A new `request` may be exchanged for one with a handle of its own. */

/* Begins the line of a call. If it has a `request`, that gets a number, which follows the name. */
void put_call(const char *call, MPI_Request *request);
/* For the `request`, if any, of a call that has no line. */
void keep_unwritten(MPI_Request *request);
void start_transfer(const char *call, MPI_Request *request, struct transfer transfer);
/* Each MPI_Start of it is written as that `call`. */
void keep_persistent(const char *call, const MPI_Request *request, struct transfer transfer);

#pragma GCC visibility pop

/* A file with functions that take counts is compiled once more for their large forms: see large_counts.c. */
#ifdef LARGE_COUNTS
#define COUNT MPI_Count
#define PLACE MPI_Aint
#define WRAPPER(name) MPI_##name##_c
#define REAL(name) PMPI_##name##_c
#else
#define COUNT int
#define PLACE int
#define WRAPPER(name) MPI_##name
#define REAL(name) PMPI_##name
#endif

/* Makes `status` one that can be read, even if the caller ignores it. */
#define KEEP_STATUS(status) \
    MPI_Status own_status;  \
    if (status == MPI_STATUS_IGNORE) status = &own_status

#endif
