/* Checks the data and statuses of the calls that `gcs exec` carries out itself. It needs 4 ranks, and passes without
 * gcs too. Every rank reads the clock between its calls, and so waits for the simulator. */
#include "cases.h"

enum { LARGE = 300000 };

static void tick(void) { CHECK(MPI_Wtime() >= 0); }

static int count_of(const MPI_Status *status) {
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    return count;
}

/* Receives take one sender's messages in the order of their posting, with or without wildcards. */
static void order(void) {
    static int values[6][LARGE];
    MPI_Request requests[4];
    MPI_Status statuses[4];
    if (rank == 3) {
        for (int message = 0; message < 6; message++) {
            values[0][0] = message, tick();
            MPI_Send(values[0], message % 2 ? 1 : LARGE, MPI_INT, 0, 5, WORLD);
        }
    } else if (rank == 0) {
        MPI_Irecv(values[0], LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
        MPI_Irecv(values[1], LARGE, MPI_INT, 3, 5, WORLD, &requests[1]);
        MPI_Irecv(values[2], LARGE, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &requests[2]);
        MPI_Recv(values[3], LARGE, MPI_INT, 3, 5, WORLD, statuses);
        MPI_Irecv(values[4], LARGE, MPI_INT, 3, MPI_ANY_TAG, WORLD, &requests[3]);
        MPI_Probe(3, 5, WORLD, statuses);
        CHECK(count_of(statuses) == 1);
        MPI_Recv(values[5], LARGE, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, statuses);
        MPI_Wait(&requests[1], statuses);
        MPI_Waitall(4, requests, statuses);
        for (int message = 0; message < 6; message++) CHECK(values[message][0] == message);
        CHECK(statuses[0].MPI_SOURCE == 3 && statuses[0].MPI_TAG == 5 && count_of(statuses) == LARGE);
        CHECK(statuses[1].MPI_SOURCE == MPI_ANY_SOURCE && requests[2] == MPI_REQUEST_NULL);
    }
}

static void requests(void) {
    const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    int out[4] = {rank, -1, 10 + rank, -1}, in[4] = {0}, done, count, indices[3];
    MPI_Request all[3];
    MPI_Status statuses[3];
    MPI_Datatype alternate;
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Type_vector(2, 1, 2, MPI_INT, &alternate), MPI_Type_commit(&alternate);
    MPI_Recv_init(in, 1, alternate, MPI_ANY_SOURCE, 1, copy, &all[0]);
    MPI_Ssend_init(out, 1, alternate, next, 1, copy, &all[1]);
    MPI_Type_free(&alternate);
    for (int round = 0; round < 2; round++, out[0]++) {
        MPI_Startall(2, all);
        MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[2]);
        for (done = 0; MPI_Testsome(3, all, &count, indices, statuses), count != MPI_UNDEFINED;) done += count;
        CHECK(done == 3 && in[0] == previous + round && in[1] == 0 && in[2] == 10 + previous);
    }
    MPI_Request_free(&all[0]), MPI_Request_free(&all[1]);

    MPI_Irecv(in, 1, MPI_INT, previous, 2, copy, &all[0]);
    MPI_Cancel(&all[0]), MPI_Wait(&all[0], statuses), MPI_Test_cancelled(statuses, &done);
    CHECK(done);
    MPI_Barrier(WORLD);
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 2, copy, &all[0]);
    MPI_Isend(&rank, 1, MPI_INT, next, 2, copy, &all[1]), MPI_Request_free(&all[1]);
    MPI_Comm_free(&copy);
    for (done = 0; !done;) MPI_Request_get_status(all[0], &done, statuses);
    MPI_Cancel(&all[0]), MPI_Waitany(1, all, indices, statuses), MPI_Test_cancelled(statuses, &done);
    CHECK(!done && in[0] == previous && statuses[0].MPI_SOURCE == previous && indices[0] == 0);

    MPI_Message message;
    MPI_Isend(&rank, 1, MPI_INT, next, 3, WORLD, &all[0]);
    for (done = 0; !done;) MPI_Improbe(MPI_ANY_SOURCE, 3, WORLD, &done, &message, statuses);
    MPI_Sendrecv(&next, 1, MPI_INT, next, 3, &in[1], 1, MPI_INT, previous, MPI_ANY_TAG, WORLD, statuses);
    MPI_Imrecv(in, 1, MPI_INT, &message, &all[1]), MPI_Waitall(2, all, statuses);
    CHECK(in[0] == previous && in[1] == rank);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(out, 1, MPI_INT, ranks, 0, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Sendrecv(out, 2, MPI_INT, next, 0, in, 1, MPI_INT, previous, 0, WORLD, statuses) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

/* Joins decimal digits, which does not commute. */
static void join(void *left, void *right, int *count, MPI_Datatype *type) {
    (void)type;
    for (int index = 0; index < *count; index++) {
        int *result = (int *)right + index, scale = 10;
        while (scale <= *result) scale *= 10;
        *result += ((int *)left)[index] * scale;
    }
}

static void rooted(void) {
    static int large[LARGE];
    const int counts[] = {1, 0, 2, 1}, places[] = {4, 9, 0, 2}, own = rank + 1;
    int all[8] = {0, 1, 2, 3, 4, 5, 6, 7}, two[2] = {-1, -1}, result = own;
    MPI_Request requests[3];
    MPI_Op joining;
    MPI_Datatype digit;
    MPI_Op_create(join, 0, &joining);
    large[LARGE - 1] = rank, tick(), MPI_Bcast(large, LARGE, MPI_INT, 2, WORLD);
    CHECK(large[LARGE - 1] == 2);
    tick(), MPI_Bcast(NULL, 0, MPI_INT, 1, WORLD);
    tick(), MPI_Scatterv(all, counts, places, MPI_INT, two, counts[rank], MPI_INT, 3, WORLD);
    CHECK(two[0] == (rank == 1 ? -1 : places[rank]) && two[1] == (rank == 2 ? 1 : -1));
    tick(), MPI_Scatter(all, 2, MPI_INT, rank == 1 ? MPI_IN_PLACE : two, 2, MPI_INT, 1, WORLD);
    CHECK(rank == 1 || two[1] == 2 * rank + 1);
    tick(), MPI_Gather(rank == 2 ? MPI_IN_PLACE : &own, 1, MPI_INT, all, 1, MPI_INT, 2, WORLD);
    CHECK(rank != 2 || (all[0] == 1 && all[1] == 2 && all[2] == 2 && all[3] == 4));
    tick(), MPI_Reduce(rank == 1 ? MPI_IN_PLACE : &own, &result, 1, MPI_INT, joining, 1, WORLD);
    CHECK(rank != 1 || result == 1234);
    tick(), MPI_Exscan(&own, &result, 1, MPI_INT, joining, WORLD);
    CHECK(rank == 0 || result == ((int[]){0, 1, 12, 123})[rank]);
    two[0] = two[1] = own;
    MPI_Type_contiguous(1, MPI_INT, &digit), MPI_Type_commit(&digit);
    MPI_Iscan(&own, &result, 1, digit, joining, WORLD, &requests[0]), tick();
    MPI_Type_free(&digit), MPI_Op_free(&joining);
    MPI_Igatherv(two, counts[rank], MPI_INT, all, counts, places, MPI_INT, 0, WORLD, &requests[1]), tick();
    MPI_Iallreduce(MPI_IN_PLACE, large, LARGE, MPI_INT, MPI_SUM, WORLD, &requests[2]);
    for (int index = 2; index >= 0; index--) tick(), MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    CHECK(result == ((int[]){1, 12, 123, 1234})[rank] && large[LARGE - 1] == 8);
    CHECK(rank != 0 || (all[4] == 1 && all[0] == 3 && all[1] == 3 && all[2] == 4));

    MPI_Aint address;
    MPI_Get_address(&result, &address);
    MPI_Type_create_hindexed_block(1, 1, &address, MPI_INT, &digit), MPI_Type_commit(&digit);
    MPI_Bcast(MPI_BOTTOM, 1, digit, 2, WORLD), MPI_Type_free(&digit);
    CHECK(result == 123);
}

static void neighbours(void) {
    int out[4], in[4] = {-1, -1, -1, -1};
    MPI_Comm grid, graph;
    MPI_Request request;
    for (int slot = 0; slot < 4; slot++) out[slot] = 10 * rank + slot;
    MPI_Cart_create(WORLD, 2, (int[]){4, 1}, (int[]){1, 0}, 0, &grid);
    tick(), MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
    CHECK(in[0] == 10 * ((rank + 3) % 4) + 1 && in[1] == 10 * ((rank + 1) % 4) && in[2] == -1);
    const int sources[] = {3, 2, 1}, weights[] = {1, 1, 1};
    MPI_Dist_graph_create_adjacent(WORLD, rank ? 0 : 3, sources, weights, rank > 0, (int[]){0}, weights, MPI_INFO_NULL,
                                   0, &graph);
    MPI_Ineighbor_allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, graph, &request), tick();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(rank > 0 || (in[0] == 3 && in[1] == 2 && in[2] == 1));
}

/* Rank 2 is one side, and ranks 3, 1 and 0 are the other. */
static void sides(void) {
    const int is_alone = rank == 2;
    int own, value = rank, all[3] = {7, 8, 9};
    MPI_Comm side, both, merged;
    MPI_Status status;
    MPI_Comm_split(WORLD, is_alone, -rank, &side), MPI_Comm_rank(side, &own);
    tick(), MPI_Intercomm_create(side, 0, WORLD, is_alone ? 3 : 2, 0, &both);
    tick(), MPI_Scatter(all, 1, MPI_INT, &value, 1, MPI_INT, is_alone ? MPI_ROOT : 0, both);
    CHECK(is_alone || value == 7 + own);
    tick(), MPI_Reduce(&rank, &value, 1, MPI_INT, MPI_SUM, is_alone ? MPI_ROOT : 0, both);
    CHECK(!is_alone || value == 4);
    value = rank, tick(), MPI_Bcast(&value, 1, MPI_INT, is_alone ? 1 : own == 1 ? MPI_ROOT : MPI_PROC_NULL, both);
    CHECK(value == (is_alone ? 1 : rank));
    tick(), MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, is_alone ? MPI_ROOT : 0, both);
    CHECK(!is_alone || (all[0] == 3 && all[1] == 1 && all[2] == 0));
    tick(), MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, both);
    CHECK(value == (is_alone ? 4 : 2));
    tick(), MPI_Alltoall((int[]){4, 5, 6}, 1, MPI_INT, all, 1, MPI_INT, both);
    CHECK(all[0] == (is_alone ? 4 : 4 + own));
    if (!is_alone) MPI_Send(&own, 1, MPI_INT, 0, 0, both);
    for (int message = 0; is_alone && message < 3; message++) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, both, &status);
        CHECK(value == status.MPI_SOURCE);
    }
    tick(), MPI_Intercomm_merge(both, !is_alone, &merged);
    value = rank, tick(), MPI_Bcast(&value, 1, MPI_INT, 0, merged);
    CHECK(value == 2);
    MPI_Comm_free(&merged), tick(), MPI_Comm_disconnect(&both);
}

static void windows(void) {
    const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks, one = 1;
    int *cells, value, done = 0;
    MPI_Win window;
    MPI_Group world, origin, target;
    MPI_Request request;
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells, &window);
    memset(cells, 0, 4 * sizeof(int));
    tick(), MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    tick(), MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(cells[0] == previous);

    MPI_Comm_group(WORLD, &world), MPI_Group_incl(world, 1, &previous, &origin),
        MPI_Group_incl(world, 1, &next, &target);
    MPI_Win_post(origin, 0, window), tick(), MPI_Win_start(target, 0, window);
    MPI_Accumulate(&next, 1, MPI_INT, next, 1, 1, MPI_INT, MPI_SUM, window);
    tick(), MPI_Win_complete(window), tick();
    while (rank % 2 && !done) MPI_Win_test(window, &done);
    if (!done) MPI_Win_wait(window);
    CHECK(cells[1] == rank);

    MPI_Barrier(WORLD);
    for (int round = 0; round < 5; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window), tick();
        MPI_Get(&value, 1, MPI_INT, 0, 2, 1, MPI_INT, window), MPI_Win_flush(0, window), tick();
        value++, MPI_Put(&value, 1, MPI_INT, 0, 2, 1, MPI_INT, window), MPI_Win_unlock(0, window);
    }
    MPI_Barrier(WORLD), MPI_Win_lock_all(0, window);
    MPI_Fetch_and_op(&one, &value, MPI_INT, 1, 3, MPI_SUM, window), MPI_Win_flush_local_all(window);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(value == 0 + 1 + 2 + 3);
    MPI_Rget(&value, 1, MPI_INT, 0, 2, 1, MPI_INT, window, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value == 5 * ranks);
    MPI_Win_unlock_all(window), tick(), MPI_Win_free(&window);
}

static void files(void) {
    int value;
    MPI_File file;
    MPI_Request request;
    tick(), MPI_File_open(WORLD, "written", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                          &file);
    tick(), MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    tick(), MPI_File_sync(file), MPI_Barrier(WORLD);
    MPI_File_iread_at(file, 4 * (3 - rank), &value, 1, MPI_INT, &request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    tick(), MPI_File_close(&file);
    CHECK(value == 3 - rank);
}

RUN(CASE(order), CASE(requests), CASE(rooted), CASE(neighbours), CASE(sides), CASE(windows), CASE(files))
