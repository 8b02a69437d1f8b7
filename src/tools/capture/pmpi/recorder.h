/* What the wrappers of MPI's functions share. */
#ifndef GCS_RECORDER_H
#define GCS_RECORDER_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#include "journal.h"

#pragma GCC visibility push(hidden)

/* tables.c */

/* Ends the process with a message. */
_Noreturn void fail(const char *what, const char *why);
/* Zeroed. It ends the process if there is no memory. */
void *allocate(size_t count, size_t size);

/* An item of a table starts with its key, such as an MPI handle, as a uintptr_t. An empty table is NULL. */
void *find_item(void *const *table, uintptr_t handle);
/* Finds the item, or adds a zeroed one of that size. */
void *ensure_item(void **table, uintptr_t handle, size_t size);
void remove_item(void **table, uintptr_t handle);
void clear_table(void **table);

/* groups.c */

/* The ranks behind a communicator, a window or a file. That of an inter-communicator lists both sides. */
struct group {
    /* Its number in this rank's lines, and a hash that is the same on all of its ranks. */
    long long number;
    uint64_t identity;
    /* This rank's place among the `size` members, which are ranks of the world. */
    int rank, size, *members;
    /* The members that calls can address, and count from 0: all, or the other side of an inter-communicator. */
    int first_peer, peers;
    /* How many collectives this rank has begun in it, under `gcs exec`. */
    uint64_t collectives;
    /* See `rooted_group`. */
    void *rooted;
    /* Whether a persistent request of `gcs exec` needs the communicator, even if the program frees it. */
    bool is_kept;
};

void number_first_communicators(void);
/* NULL if it has no number. */
struct group *group_of(MPI_Comm comm);
/* The same, but it notes the call as unsupported if there is none. */
struct group *group_for(const char *call, MPI_Comm comm);
/* These write the lines of a new group, and give NULL if it reaches into another job. `parent` may be NULL. */
struct group *declare_communicator(MPI_Comm comm, const struct group *parent);
struct group *declare_members(MPI_Group members);
struct group *declare_copy(const struct group *parent);
/* The group in which a collective runs: for an inter-communicator, the root and the side that it serves, which sets
 * `root` to 0. NULL for a rank that takes no part. */
struct group *rooted_group(struct group *group, int *root);
void name_communicator(MPI_Comm comm, struct group *group);
void forget_communicator(MPI_Comm comm);
void free_group(struct group *group);
/* Begins the line of a call in a group. */
void put_head(const char *call, MPI_Request *request, const struct group *group);
/* Writes the line of a call that all members of the group, if there is one, make. A steered rank then waits for the
 * others. It gives DECLINED. */
int announce(const char *call, struct group *group);

static inline bool is_inter(const struct group *group) { return group->peers < group->size; }

/* point_to_point.c */

enum { UNKNOWN_COMMUNICATOR = -1 };

/* A send or a receive. */
struct transfer {
    long long communicator;
    int first_peer, peer, tag;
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
void put_match(const struct transfer *transfer, const MPI_Status *status);

/* probes.c */

/* `message` is the handle as it was before the call. */
void put_matched_receive(const char *call, MPI_Message message, MPI_Request *request);

/* requests.c. A new `request` may be exchanged for one with a handle of its own. */

long long new_request_number(void);
void put_numbered(const char *name, long long number);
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
