/* The calls that make and free communicators, and those that tell hosts apart. */

#include "forwarding.h"
#include "steering.h"

static void put_made(const char *call, MPI_Comm comm, MPI_Comm made) {
    if (!is_steered) announce(call, group_for(call, comm));
    if (made != MPI_COMM_NULL) name_communicator(made, declare_communicator(made, group_of(comm)));
}

/* Defines a function that all ranks of `comm` call, and that gives `made`. */
#define MAKER(name, parameters, arguments)                                                                            \
    int MPI_##name parameters {                                                                                       \
        STEER(announce(__func__, group_for(__func__, comm)), PMPI_##name arguments, put_made(__func__, comm, *made)); \
    }

MAKER(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
MAKER(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *made), (comm, info, made))
MAKER(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *made), (comm, group, made))
MAKER(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *made), (comm, color, key, made))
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

/* The answer has a number for the simulated host, and then the bytes of its name. */
static int split_by_host(const char *call, MPI_Comm comm, int type, int key, MPI_Comm *made) {
    const int host = (int)ask("host").numbers[0];
    announce(call, group_for(call, comm));
    const int result = PMPI_Comm_split(comm, type == MPI_UNDEFINED ? MPI_UNDEFINED : host, key, made);
    if (result == MPI_SUCCESS) put_made(call, comm, *made);
    return result;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made) {
    STEER(split_by_host(__func__, comm, type, key, made), PMPI_Comm_split_type(comm, type, key, info, made),
          put_made(__func__, comm, *made));
}

static int name_host(char *name, int *length) {
    const struct answer answer = ask("host");
    for (*length = 0; (size_t)*length + 1 < answer.length && *length + 1 < MPI_MAX_PROCESSOR_NAME; ++*length) {
        name[*length] = (char)answer.numbers[*length + 1];
    }
    name[*length] = '\0';
    return MPI_SUCCESS;
}

int MPI_Get_processor_name(char *name, int *length) {
    STEER(name_host(name, length), PMPI_Get_processor_name(name, length), (void)0);
}

static struct group *announce_members(const char *call, MPI_Group members) {
    struct group *group = declare_members(members);
    announce(call, group);
    return group;
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group members, int tag, MPI_Comm *made) {
    struct group *group = NULL;
    STEER((group = announce_members(__func__, members), DECLINED), PMPI_Comm_create_group(comm, members, tag, made),
          name_communicator(*made, is_steered ? group : announce_members(__func__, members)));
}

/* It is written as what it consists of: each side reports to its leader, the leaders swap their lists, and pass them
 * on. */
static int put_joining(const char *call, MPI_Comm side, int leader, MPI_Comm bridge, int other_leader, int tag) {
    const struct group *group = group_for(call, side);
    if (!group || leader < 0 || leader >= group->size) return DECLINED;
    put_head("MPI_Gather", NULL, group), put_number(leader), put_number(sizeof(int));
    if (group->rank == leader && steered_group(bridge, (struct envelope){other_leader, tag}, false)) {
        put_exchange("MPI_Sendrecv", sending(call, bridge, other_leader, tag, group->size, MPI_INT), other_leader, tag,
                     NULL);
    }
    put_head("MPI_Bcast", NULL, group), put_number(leader), put_number(bytes_of(group->size, MPI_INT));
    if (is_steered) prepare_to_block();
    return DECLINED;
}

int MPI_Intercomm_create(MPI_Comm side, int leader, MPI_Comm bridge, int other_leader, int tag, MPI_Comm *made) {
    STEER(put_joining(__func__, side, leader, bridge, other_leader, tag),
          PMPI_Intercomm_create(side, leader, bridge, other_leader, tag, made),
          if (!is_steered) put_joining(__func__, side, leader, bridge, other_leader, tag);
          name_communicator(*made, declare_communicator(*made, NULL)));
}

static void put_duplicating(const char *call, MPI_Comm comm, MPI_Comm made, MPI_Request *request) {
    const struct group *parent = group_for(call, comm);
    if (!parent) return;
    put_head(call, request, parent);
    name_communicator(made, declare_copy(parent));
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *made, MPI_Request *request) {
    RECORD(PMPI_Comm_idup(comm, made, request), put_duplicating(__func__, comm, *made, request));
}

#ifdef HAS_MPI_4_CALLS
int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request) {
    RECORD(PMPI_Comm_idup_with_info(comm, info, made, request), put_duplicating(__func__, comm, *made, request));
}
#endif

/* Whether steered requests, which MPI does not know of, still need the communicator. */
static bool is_needed(MPI_Comm comm) {
    bool answer = false;
    enter_call();
    if (begin_entry("MPI_Comm_free", MPI_SUCCESS)) {
        answer = group_of(comm) && (group_of(comm)->is_kept || has_open_receives(comm));
        end_entry();
    }
    leave_call();
    return answer;
}

int MPI_Comm_free(MPI_Comm *comm) {
    static any_function *_Atomic known;
    const MPI_Comm handle = comm ? *comm : MPI_COMM_NULL;
    if (comm && is_steered && is_needed(handle)) return *comm = MPI_COMM_NULL, MPI_SUCCESS;
    const int freed = call_as_program("PMPI_Comm_free", &known, comm);
    RECORD(freed, forget_communicator(handle));
}

int MPI_Comm_disconnect(MPI_Comm *comm) {
    const MPI_Comm handle = comm ? *comm : MPI_COMM_NULL;
    STEER(announce("MPI_Barrier", group_of(handle)), PMPI_Comm_disconnect(comm), forget_communicator(handle));
}
