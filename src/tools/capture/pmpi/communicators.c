/* However a communicator is made, it is written as the list of its members. That takes no message. */

#include <stdlib.h>

#include "forwarding.h"

struct communicator {
    uintptr_t handle;
    long long number;
};

static void *communicators;
static long long next_number;

static long long add(MPI_Comm comm) {
    struct communicator *added = ensure_item(&communicators, (uintptr_t)comm, sizeof *added);
    return added->number = next_number++;
}

void number_first_communicators(void) {
    if (next_number > 0) return;
    add(MPI_COMM_WORLD);
    add(MPI_COMM_SELF);
}

static bool is_inter(MPI_Comm comm) {
    int answer;
    PMPI_Comm_test_inter(comm, &answer);
    return answer;
}

long long communicator_number(const char *call, MPI_Comm comm) {
    const struct communicator *known = find_item(&communicators, (uintptr_t)comm);
    if (known) return known->number;
    put_unsupported(call, is_inter(comm) ? "on an inter-communicator" : "on an unknown communicator");
    return UNKNOWN_COMMUNICATOR;
}

/* `made` has the members of `model`. It stays unknown if one of them belongs to another job. */
static void declare(MPI_Comm made, MPI_Comm model) {
    if (made == MPI_COMM_NULL || is_inter(model)) return;
    MPI_Group group, world;
    int size;
    PMPI_Comm_size(model, &size);
    PMPI_Comm_group(model, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    int *ranks = allocate(2 * (size_t)size, sizeof *ranks), *members = ranks + size;
    for (int rank = 0; rank < size; rank++) ranks[rank] = rank;
    PMPI_Group_translate_ranks(group, size, ranks, world, members);
    bool is_in_world = true;
    for (int rank = 0; rank < size; rank++) is_in_world = is_in_world && members[rank] != MPI_UNDEFINED;
    if (is_in_world) {
        put_name("communicator");
        put_number(add(made));
        for (int rank = 0; rank < size; rank++) put_number(members[rank]);
    }
    free(ranks);
    PMPI_Group_free(&group);
    PMPI_Group_free(&world);
}

static void put_making(const char *call, MPI_Comm callers, MPI_Request *request) {
    if (callers == MPI_COMM_NULL) return;
    const long long number = communicator_number(call, callers);
    if (number == UNKNOWN_COMMUNICATOR) return;
    put_call(call, request);
    put_number(number);
}

/* Defines a function that all ranks of `comm` call, and that gives `made`. */
#define MAKER(name, parameters, arguments)                                                      \
    int MPI_##name parameters {                                                                 \
        RECORD(PMPI_##name arguments, declare(*made, *made); put_making(__func__, comm, NULL)); \
    }

MAKER(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
MAKER(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *made), (comm, info, made))
MAKER(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *made), (comm, group, made))
MAKER(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *made), (comm, color, key, made))
MAKER(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made), (comm, type, key, info, made))
MAKER(Cart_create, (MPI_Comm comm, int count, const int sizes[], const int periods[], int reorder, MPI_Comm *made),
      (comm, count, sizes, periods, reorder, made))
MAKER(Cart_sub, (MPI_Comm comm, const int kept[], MPI_Comm *made), (comm, kept, made))
MAKER(Graph_create, (MPI_Comm comm, int count, const int index[], const int edges[], int reorder, MPI_Comm *made),
      (comm, count, index, edges, reorder, made))
MAKER(Dist_graph_create,
      (MPI_Comm comm, int count, const int sources[], const int degrees[], const int targets[], const int weights[],
       MPI_Info info, int reorder, MPI_Comm *made),
      (comm, count, sources, degrees, targets, weights, info, reorder, made))
MAKER(Dist_graph_create_adjacent,
      (MPI_Comm comm, int in, const int sources[], const int in_weights[], int out, const int targets[],
       const int out_weights[], MPI_Info info, int reorder, MPI_Comm *made),
      (comm, in, sources, in_weights, out, targets, out_weights, info, reorder, made))
MAKER(Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm *made), (comm, high, made))

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made) {
    RECORD(PMPI_Comm_create_group(comm, group, tag, made), declare(*made, *made); put_making(__func__, *made, NULL));
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *made, MPI_Request *request) {
    RECORD(PMPI_Comm_idup(comm, made, request), declare(*made, comm); put_making(__func__, comm, request));
}

#ifdef HAS_MPI_4_CALLS
int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request) {
    RECORD(PMPI_Comm_idup_with_info(comm, info, made, request), declare(*made, comm);
           put_making(__func__, comm, request));
}
#endif

int MPI_Comm_free(MPI_Comm *comm) {
    static any_function *_Atomic known;
    const uintptr_t handle = comm ? (uintptr_t)*comm : 0;
    const int freed = call_as_program("PMPI_Comm_free", &known, comm);
    RECORD(freed, remove_item(&communicators, handle));
}

int MPI_Comm_disconnect(MPI_Comm *comm) {
    const uintptr_t handle = comm ? (uintptr_t)*comm : 0;
    RECORD(PMPI_Comm_disconnect(comm), remove_item(&communicators, handle));
}
