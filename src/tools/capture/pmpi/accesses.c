/* The calls that make windows, and those that read and write them. */

#include "blocks.h"
#include "windows.h"

#define WINDOW(name, parameters, arguments)                                                                            \
    int WRAPPER(name) parameters {                                                                                     \
        STEER(announce(__func__, group_for(__func__, comm)), REAL(name) arguments, put_window(__func__, comm, *made)); \
    }

WINDOW(Win_create, (void *base, MPI_Aint size, PLACE unit, MPI_Info info, MPI_Comm comm, MPI_Win *made),
       (base, size, unit, info, comm, made))
WINDOW(Win_allocate, (MPI_Aint size, PLACE unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *made),
       (size, unit, info, comm, base, made))
WINDOW(Win_allocate_shared, (MPI_Aint size, PLACE unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *made),
       (size, unit, info, comm, base, made))

#define THERE int target, MPI_Aint place, COUNT count, MPI_Datatype type
#define THERE_NAMES target, place, count, type
#define BUFFER(side) .side = {(void *)side, side##_count, side##_type}
#define ACCESS(...) ((struct access){.target = target, .place = place, .there = {NULL, count, type}, __VA_ARGS__})

/* Defines the plain form and that with a request. */
#define ACCESSES(plain, with_request, parameters, arguments, access)                                             \
    int WRAPPER(plain)(LIST parameters, MPI_Win window) {                                                        \
        STEER(defer_access(__func__, false, access, window), REAL(plain)(LIST arguments, window),                \
              put_access(__func__, NULL, access, window));                                                       \
    }                                                                                                            \
    int WRAPPER(with_request)(LIST parameters, MPI_Win window, MPI_Request *request) {                           \
        STEER(defer_access(__func__, true, access, window), REAL(with_request)(LIST arguments, window, request), \
              put_access(__func__, request, access, window));                                                    \
    }

ACCESSES(Put, Rput, (OUT, THERE), (NAMES(out), THERE_NAMES), ACCESS(.kind = PUT, BUFFER(out)))
ACCESSES(Get, Rget, (IN, THERE), (NAMES(in), THERE_NAMES), ACCESS(.kind = GET, BUFFER(in)))
ACCESSES(Accumulate, Raccumulate, (OUT, THERE, MPI_Op op), (NAMES(out), THERE_NAMES, op),
         ACCESS(.kind = ACCUMULATE, BUFFER(out), .op = op))
ACCESSES(Get_accumulate, Rget_accumulate, (OUT, IN, THERE, MPI_Op op), (NAMES(out), NAMES(in), THERE_NAMES, op),
         ACCESS(.kind = GET_ACCUMULATE, .out = {(void *)out, op == MPI_NO_OP ? 0 : out_count, out_type}, BUFFER(in),
                .op = op))

#ifndef LARGE_COUNTS
WINDOW(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *made), (info, comm, made))

int MPI_Fetch_and_op(const void *out, void *in, MPI_Datatype type, int target, MPI_Aint place, MPI_Op op,
                     MPI_Win window) {
    const int count = 1;
    const struct access access =
        ACCESS(.kind = FETCH_AND_OP, .out = {(void *)out, 1, type}, .in = {in, 1, type}, .op = op);
    STEER(defer_access(__func__, false, access, window), PMPI_Fetch_and_op(out, in, type, target, place, op, window),
          put_access(__func__, NULL, access, window));
}

int MPI_Compare_and_swap(const void *out, const void *compared, void *in, MPI_Datatype type, int target, MPI_Aint place,
                         MPI_Win window) {
    const int count = 1;
    const struct access access =
        ACCESS(.kind = COMPARE_AND_SWAP, .out = {(void *)out, 2, type}, .in = {in, 1, type}, .compared = compared);
    STEER(defer_access(__func__, false, access, window),
          PMPI_Compare_and_swap(out, compared, in, type, target, place, window),
          put_access(__func__, NULL, access, window));
}
#endif
