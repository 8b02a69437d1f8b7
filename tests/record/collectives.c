/* Collectives and communicators on 4 ranks. Arguments that MPI ignores are null, so that reading one would crash. */

#include "says.h"

#define NO_TYPE MPI_DATATYPE_NULL

static int out[400], in[400];
static const int counts[] = {1, 2, 3, 4}, places[] = {0, 10, 20, 30};

static void regular(void) {
    int total = rank;
    MPI_Bcast(out, 5, MPI_INT, 2, WORLD), says("MPI_Bcast 0 2 20");
    MPI_Reduce(rank == 1 ? MPI_IN_PLACE : out, in, 6, MPI_INT, MPI_SUM, 1, WORLD), says("MPI_Reduce 0 1 24");
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, WORLD), says("MPI_Allreduce 0 4");
    check(total == 6);
    MPI_Scan(out, in, 2, MPI_INT, MPI_SUM, WORLD), says("MPI_Scan 0 8");
    MPI_Exscan(out, in, 3, MPI_INT, MPI_SUM, WORLD), says("MPI_Exscan 0 12");
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD), says("MPI_Reduce_scatter_block 0 8");
    MPI_Allgather(MPI_IN_PLACE, 0, NO_TYPE, in, 7, MPI_INT, WORLD), says("MPI_Allgather 0 28");
    MPI_Alltoall(MPI_IN_PLACE, 0, NO_TYPE, in, 8, MPI_INT, WORLD), says("MPI_Alltoall 0 32");
    if (rank == 3) {
        MPI_Gather(MPI_IN_PLACE, 0, NO_TYPE, in, 9, MPI_INT, 3, WORLD);
        MPI_Scatter(out, 10, MPI_INT, MPI_IN_PLACE, 0, NO_TYPE, 3, WORLD);
    } else {
        MPI_Gather(out, 9, MPI_INT, NULL, 0, NO_TYPE, 3, WORLD);
        MPI_Scatter(NULL, 0, NO_TYPE, in, 10, MPI_INT, 3, WORLD);
    }
    says("MPI_Gather 0 3 36\nMPI_Scatter 0 3 40");
}

static void varying(void) {
    const int own = counts[rank], pairs[] = {rank, rank + 1, rank + 2, rank + 3}, ones[] = {1, 1, 1, 1};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank], types[rank]};
    if (rank == 1) {
        MPI_Gatherv(MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, MPI_INT, 1, WORLD), says("MPI_Gatherv 0 1 8");
        MPI_Scatterv(out, counts, places, MPI_INT, MPI_IN_PLACE, 0, NO_TYPE, 1, WORLD);
        says("MPI_Scatterv 0 1 4 8 12 16");
    } else {
        MPI_Gatherv(out, own, MPI_INT, NULL, NULL, NULL, NO_TYPE, 1, WORLD), says("MPI_Gatherv 0 1 %d", 4 * own);
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, own, MPI_INT, 1, WORLD), says("MPI_Scatterv 0 1 %d", 4 * own);
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, MPI_INT, WORLD), says("MPI_Allgatherv 0 %d", 4 * own);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, pairs, places, MPI_CHAR, WORLD);
    says("MPI_Alltoallv 0 %d %d %d %d", rank, rank + 1, rank + 2, rank + 3);
    MPI_Alltoallw(out, ones, places, types, in, ones, places, own_types, WORLD), says("MPI_Alltoallw 0 1 2 4 8");
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD), says("MPI_Reduce_scatter 0 4 8 12 16");
}

static void non_blocking(void) {
    MPI_Request both[2];
    MPI_Status statuses[2];
    MPI_Iallreduce(out, in, 4, MPI_INT, MPI_MAX, WORLD, &both[0]), says("MPI_Iallreduce 1 0 16");
    MPI_Ibarrier(WORLD, &both[1]), says("MPI_Ibarrier 2 0");
    MPI_Waitall(2, both, statuses), says("MPI_Waitall 1 2");
}

static void communicators(void) {
    MPI_Comm half, copy, grid, row, node, later, first;
    MPI_Group group;
    MPI_Request request;
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    says("MPI_Comm_split 0\ncommunicator 2 %d %d\nparent 0", rank % 2 + 2, rank % 2);
    MPI_Comm_dup(half, &copy), says("MPI_Comm_dup 2\ncommunicator 3 %d %d\nparent 2", rank % 2 + 2, rank % 2);
    MPI_Sendrecv_replace(in, 1, MPI_INT, rank / 2, 0, rank / 2, 0, copy, MPI_STATUS_IGNORE);
    says("MPI_Sendrecv_replace 3 %d 0 4 %d 0", rank / 2, rank / 2);
    MPI_Comm_free(&copy);
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
    says("MPI_Cart_create 0\ncommunicator 4 0 1 2 3\nparent 0");
    MPI_Cart_sub(grid, (int[]){0, 1}, &row),
        says("MPI_Cart_sub 4\ncommunicator 5 %d %d\nparent 4", rank & 2, (rank & 2) + 1);
    MPI_Neighbor_allgather(out, 3, MPI_INT, in, 3, MPI_INT, grid);
    says("MPI_Neighbor_allgather 4 2 %d %d %d 12 %d 12", rank ^ 2, rank ^ 1, rank ^ 2, rank ^ 1);
    MPI_Bcast(out, 1, MPI_INT, 1, row), says("MPI_Bcast 5 1 4");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    says("MPI_Comm_split_type 0\ncommunicator 6 0 1 2 3\nparent 0");
    MPI_Comm_idup(node, &later, &request), says("MPI_Comm_idup 3 6\ncommunicator 7 0 1 2 3\nparent 6");
    MPI_Wait(&request, MPI_STATUS_IGNORE), says("MPI_Wait 3");
    MPI_Barrier(later), says("MPI_Barrier 7");
    MPI_Barrier(MPI_COMM_SELF), says("MPI_Barrier 1");
    MPI_Comm_group(WORLD, &group);
    MPI_Group_incl(group, 1, (int[]){0}, &group);
    MPI_Comm_create(WORLD, group, &first),
        says(rank ? "MPI_Comm_create 0" : "MPI_Comm_create 0\ncommunicator 8 0\nparent 0");
}

/* Ranks 0 and 1 are one side, and ranks 2 and 3 the other. Gives the number of the last communicator. */
static int sides(int last) {
    const int first = rank & 2;
    MPI_Comm half, between;
    MPI_Comm_split(WORLD, rank / 2, 0, &half);
    says("MPI_Comm_split 0\ncommunicator %d %d %d\nparent 0", ++last, first, first + 1);
    MPI_Intercomm_create(half, 0, WORLD, 2 - first, 0, &between), says("MPI_Gather %d 0 4", last);
    if (rank == first) says("MPI_Sendrecv 0 %d 0 8 %d 0", 2 - first, 2 - first);
    says("MPI_Bcast %d 0 8\ncommunicator %d 0 1 2 3\nparent", last, last + 1), last++;
    MPI_Sendrecv_replace(in, 1, MPI_INT, rank % 2, 0, MPI_ANY_SOURCE, 0, between, MPI_STATUS_IGNORE);
    says("MPI_Sendrecv_replace %d %d 0 4 any 0 %d 0", last, rank ^ 2, rank ^ 2);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, between),
        says("MPI_Alltoallv %d %s", last, first ? "4 4 0 0" : "0 0 4 4");
    MPI_Bcast(out, 2, MPI_INT, rank == 3 ? MPI_ROOT : rank == 2 ? MPI_PROC_NULL : 1, between);
    if (rank != 2) says("communicator %d 3 0 1\nparent %d\nMPI_Bcast %d 0 8", last + 1, last, last + 1), last++;
    return last;
}

static void one_sided(int number) {
    int *exposed, value;
    MPI_Win window;
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &exposed, &window);
    says("MPI_Win_allocate 0\ncommunicator %d 0 1 2 3\nparent 0\nwindow %d", number, number);
    MPI_Win_fence(0, window), says("MPI_Win_fence %d", number);
    MPI_Put(&rank, 1, MPI_INT, 3 - rank, 0, 1, MPI_INT, window), says("MPI_Put %d %d 4 0", number, 3 - rank);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window), says("MPI_Win_fence %d", number);
    check(*exposed == 3 - rank);
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window), says("MPI_Win_lock %d 1 shared", number);
    MPI_Get(in, 2, MPI_INT, 1, 0, 2, MPI_INT, window), says("MPI_Get %d 1 0 8", number);
    MPI_Fetch_and_op(&rank, &value, MPI_INT, 1, 3, MPI_SUM, window), says("MPI_Fetch_and_op %d 1 4 4", number);
    MPI_Win_unlock(1, window), says("MPI_Win_unlock %d 1", number);
    MPI_Win_free(&window), says("MPI_Win_free %d", number);
}

static void unsupported(void) {
    MPI_File file;
    MPI_File_open(WORLD, "written", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    says("unsupported MPI_File_open\nunsupported MPI_File_write_at_all\nunsupported MPI_File_close");
}

int main(int argc, char **argv) {
    begin(&argc, &argv);
    regular();
    varying();
    non_blocking();
    communicators();
    one_sided(sides(rank ? 7 : 8) + 1);
    unsupported();
    return end();
}
