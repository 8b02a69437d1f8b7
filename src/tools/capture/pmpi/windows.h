/* One-sided communication. */
#ifndef GCS_WINDOWS_H
#define GCS_WINDOWS_H

#include "steering.h"

#pragma GCC visibility push(hidden)

/* One read or write of another rank's window. A buffer that it does not have has no elements. */
struct access {
    enum { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP } kind;
    struct buffer out, in;
    /* Where it goes. That buffer has no `data`. */
    int target;
    MPI_Aint place;
    struct buffer there;
    MPI_Op op;
    const void *compared;
    /* The next of those that wait for a flush. */
    struct access *next;
};

void put_window(const char *call, MPI_Comm comm, MPI_Win handle);
void put_access(const char *call, MPI_Request *request, struct access access, MPI_Win handle);
/* Within a lock, keeps an access without a request for its flush. */
int defer_access(const char *call, bool has_request, struct access access, MPI_Win handle);

#pragma GCC visibility pop

#endif
