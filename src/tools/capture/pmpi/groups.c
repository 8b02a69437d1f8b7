/* However a communicator is made, it is written as the list of its members. That takes no message. */

#include <stdlib.h>
#include <string.h>

#include "steering.h"

/* An entry of a table of groups. */
struct named {
    uintptr_t handle;
    struct group *group;
};

/* How many groups this rank has made with one parent and list of members. */
struct lineage {
    uintptr_t hash;
    uint64_t copies;
};

static void *communicators, *lineages;
static long long next_number;
static int world_rank;

/* It keeps `members`. */
static struct group *make_group(int *members, int size, const struct group *parent) {
    struct group *group = allocate(1, sizeof *group);
    *group = (struct group){.number = next_number++, .size = size, .members = members, .peers = size};
    uint64_t hash = parent ? parent->identity : 0;
    for (int member = 0; member < size; member++) {
        hash = mix(hash, (uint64_t)members[member]);
        if (members[member] == world_rank) group->rank = member;
    }
    struct lineage *lineage = ensure_item(&lineages, (uintptr_t)hash, sizeof *lineage);
    group->identity = mix(hash, ++lineage->copies);
    return group;
}

static struct group *declare(int *members, int size, const struct group *parent) {
    for (int member = 0; member < size; member++) {
        if (members[member] == MPI_UNDEFINED) return free(members), NULL;
    }
    struct group *group = make_group(members, size, parent);
    put_numbered("communicator", group->number);
    for (int member = 0; member < size; member++) put_number(members[member]);
    put_name("parent");
    if (parent) put_number(parent->number);
    return group;
}

/* Writes the ranks of the world that are in `group` to `members`, and gives how many. */
static int list_members(MPI_Group group, int members[]) {
    MPI_Group world;
    int size;
    PMPI_Group_size(group, &size);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    int *ranks = allocate((size_t)size, sizeof *ranks);
    for (int rank = 0; rank < size; rank++) ranks[rank] = rank;
    PMPI_Group_translate_ranks(group, size, ranks, world, members);
    free(ranks);
    PMPI_Group_free(&world);
    return size;
}

static int *room_for(MPI_Group group, int more) {
    int size;
    PMPI_Group_size(group, &size);
    return allocate((size_t)size + (size_t)more, sizeof(int));
}

void number_first_communicators(void) {
    if (next_number > 0) return;
    PMPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    const MPI_Comm first[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    for (int index = 0; index < 2; index++) {
        MPI_Group own;
        PMPI_Comm_group(first[index], &own);
        int *members = room_for(own, 0);
        name_communicator(first[index], make_group(members, list_members(own, members), NULL));
        PMPI_Group_free(&own);
    }
}

struct group *declare_members(MPI_Group group) {
    int rank;
    if (PMPI_Group_rank(group, &rank) != MPI_SUCCESS || rank == MPI_UNDEFINED) return NULL;
    int *members = room_for(group, 0);
    return declare(members, list_members(group, members), NULL);
}

/* Both sides of an inter-communicator list first the one whose first rank is the lower in the world. */
struct group *declare_communicator(MPI_Comm comm, const struct group *parent) {
    int has_two_sides, remote_size = 0;
    MPI_Group local, remote = MPI_GROUP_EMPTY;
    PMPI_Comm_group(comm, &local);
    PMPI_Comm_test_inter(comm, &has_two_sides);
    if (has_two_sides) PMPI_Comm_remote_group(comm, &remote), PMPI_Group_size(remote, &remote_size);
    int *members = room_for(local, remote_size);
    const int local_size = list_members(local, members);
    if (has_two_sides) list_members(remote, members + local_size);
    const bool is_remote_first = has_two_sides && members[local_size] < members[0];
    if (is_remote_first) list_members(local, members + list_members(remote, members));
    PMPI_Group_free(&local);
    if (has_two_sides) PMPI_Group_free(&remote);
    struct group *group = declare(members, local_size + remote_size, parent);
    if (group && has_two_sides) group->first_peer = is_remote_first ? 0 : local_size, group->peers = remote_size;
    return group;
}

struct group *declare_copy(const struct group *parent) {
    int *members = allocate((size_t)parent->size, sizeof *members);
    struct group *copy =
        declare(memcpy(members, parent->members, (size_t)parent->size * sizeof *members), parent->size, parent);
    copy->first_peer = parent->first_peer, copy->peers = parent->peers;
    return copy;
}

struct group *rooted_group(struct group *group, int *root) {
    if (!is_inter(group)) return group;
    if (*root == MPI_PROC_NULL) return NULL;
    const bool is_root = *root == MPI_ROOT;
    const int leader = is_root ? group->rank : group->first_peer + *root;
    *root = 0;
    struct named *known = ensure_item(&group->rooted, (uintptr_t)leader, sizeof *known);
    if (known->group) return known->group;
    const int served = is_root ? group->peers : group->size - group->peers;
    const int first = is_root ? group->first_peer : group->first_peer == 0 ? group->peers : 0;
    int *members = allocate(1 + (size_t)served, sizeof *members);
    members[0] = group->members[leader];
    memcpy(members + 1, group->members + first, (size_t)served * sizeof *members);
    known->group = declare(members, 1 + served, group);
    known->group->first_peer = 1, known->group->peers = served;
    return known->group;
}

struct group *group_of(MPI_Comm comm) {
    const struct named *known = find_item(&communicators, (uintptr_t)comm);
    return known ? known->group : NULL;
}

struct group *group_for(const char *call, MPI_Comm comm) {
    struct group *group = group_of(comm);
    if (!group) put_unsupported(call, "on a communicator of several jobs");
    return group;
}

void name_communicator(MPI_Comm comm, struct group *group) {
    if (group) ((struct named *)ensure_item(&communicators, (uintptr_t)comm, sizeof(struct named)))->group = group;
}

void free_group(struct group *group) {
    for (int leader = 0; group && group->rooted && leader < group->size; leader++) {
        const struct named *known = find_item(&group->rooted, (uintptr_t)leader);
        if (known) free_group(known->group);
    }
    if (group) clear_table(&group->rooted), free(group->members);
    free(group);
}

void forget_communicator(MPI_Comm comm) {
    free_group(group_of(comm));
    remove_item(&communicators, (uintptr_t)comm);
}

void put_head(const char *call, MPI_Request *request, const struct group *group) {
    put_call(call, request);
    put_number(group->number);
}

int announce(const char *call, struct group *group) {
    if (group) put_head(call, NULL, group);
    if (group && is_steered) meet(call, group);
    return DECLINED;
}
