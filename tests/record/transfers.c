/* Point-to-point calls on 2 ranks. */

#include "says.h"

static char data[100000], room[100000];

static void modes(void) {
    static char buffer[1000];
    MPI_Request request;
    if (rank == 0) {
        void *address;
        int size;
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Send(data, 10, MPI_DOUBLE, 1, 1, WORLD), says("MPI_Send 0 1 1 80");
        MPI_Ssend(data, 3, MPI_INT, 1, 2, WORLD), says("MPI_Ssend 0 1 2 12");
        MPI_Bsend(data, 5, MPI_CHAR, 1, 3, WORLD), says("MPI_Bsend 0 1 3 5");
        MPI_Buffer_detach(&address, &size), says("MPI_Buffer_detach");
        MPI_Barrier(WORLD), says("MPI_Barrier 0");
        MPI_Rsend(data, 7, MPI_CHAR, 1, 4, WORLD), says("MPI_Rsend 0 1 4 7");
        MPI_Issend(data, 9, MPI_CHAR, 1, 5, WORLD, &request), says("MPI_Issend 1 0 1 5 9");
        MPI_Wait(&request, MPI_STATUS_IGNORE), says("MPI_Wait 1");
    } else {
        MPI_Recv(room, 100, MPI_DOUBLE, 0, 1, WORLD, MPI_STATUS_IGNORE), says("MPI_Recv 0 0 1");
        MPI_Recv(room, 3, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE), says("MPI_Recv 0 any 2 0 2");
        MPI_Recv(room, 5, MPI_CHAR, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE), says("MPI_Recv 0 0 any 0 3");
        MPI_Irecv(room, 7, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request), says("MPI_Irecv 1 0 any any");
        MPI_Barrier(WORLD), says("MPI_Barrier 0");
        for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        says("matched 1 0 4\nMPI_Test 1");
        MPI_Recv(room, 9, MPI_CHAR, 0, 5, WORLD, MPI_STATUS_IGNORE), says("MPI_Recv 0 0 5");
    }
}

static void exchanges(int other) {
    MPI_Datatype column;
    MPI_Status status;
    MPI_Type_vector(4, 2, 10, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Sendrecv(data, 3, column, other, 6, room, 3, column, MPI_ANY_SOURCE, 6, WORLD, &status);
    says("MPI_Sendrecv 0 %d 6 192 any 6 %d 6", other, other);
    check(status.MPI_SOURCE == other);
    MPI_Sendrecv_replace(room, 1, MPI_INT, rank ? MPI_PROC_NULL : 1, 7, rank ? 0 : MPI_PROC_NULL, 7, WORLD, &status);
    says(rank ? "MPI_Sendrecv_replace 0 null 7 4 0 7" : "MPI_Sendrecv_replace 0 1 7 4 null 7");
    MPI_Type_free(&column);
}

static void persistent(int other) {
    MPI_Request both[2];
    MPI_Status statuses[2];
    MPI_Recv_init(room, 100000, MPI_CHAR, other, 8, WORLD, &both[0]);
    MPI_Send_init(data, 100000, MPI_CHAR, other, 8, WORLD, &both[1]);
    for (int first = 2; first < 6; first += 2) {
        MPI_Startall(2, both), says("MPI_Irecv %d 0 %d 8\nMPI_Isend %d 0 %d 8 100000", first, other, first + 1, other);
        MPI_Waitall(2, both, statuses), says("MPI_Waitall %d %d", first, first + 1);
    }
    MPI_Waitall(2, both, statuses);
    MPI_Request_free(&both[0]);
    MPI_Request_free(&both[1]);
}

/* Small sends may all get one handle. */
static void completions(int other) {
    MPI_Request out[3], in[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    int index, indices[2], done;
    MPI_Isend(data, 1, MPI_CHAR, other, 9, WORLD, &out[0]), says("MPI_Isend 6 0 %d 9 1", other);
    MPI_Isend(data, 2, MPI_CHAR, other, 9, WORLD, &out[1]), says("MPI_Isend 7 0 %d 9 2", other);
    MPI_Isend(data, 3, MPI_CHAR, MPI_PROC_NULL, 9, WORLD, &out[2]), says("MPI_Isend 8 0 null 9 3");
    MPI_Irecv(room, 9, MPI_CHAR, MPI_ANY_SOURCE, 9, WORLD, &in[1]), says("MPI_Irecv 9 0 any 9");
    MPI_Waitany(2, in, &index, MPI_STATUS_IGNORE), says("matched 9 %d 9\nMPI_Waitany 9", other);
    MPI_Irecv(room, 9, MPI_CHAR, other, 9, WORLD, &in[1]), says("MPI_Irecv 10 0 %d 9", other);
    for (done = 0; !done;) MPI_Testsome(2, in, &done, indices, statuses);
    says("MPI_Testsome 10");
    MPI_Testany(2, in, &index, &done, MPI_STATUS_IGNORE);
    MPI_Waitsome(2, in, &done, indices, statuses);
    MPI_Request_free(&out[1]), says("MPI_Request_free 7");
    for (done = 0; !done;) MPI_Testall(3, out, &done, statuses);
    says("MPI_Testall 6 8");
    MPI_Irecv(room, 1, MPI_CHAR, other, 99, WORLD, in), says("MPI_Irecv 11 0 %d 99", other);
    MPI_Cancel(in);
    MPI_Wait(in, MPI_STATUS_IGNORE), says("cancelled 11\nMPI_Wait 11");
}

static void probes(void) {
    MPI_Message message;
    if (rank == 0) {
        for (int tag = 10; tag < 13; tag++) {
            MPI_Send(data, 20, MPI_CHAR, 1, tag, WORLD), says("MPI_Send 0 1 %d 20", tag);
        }
        return;
    }
    MPI_Probe(MPI_ANY_SOURCE, 10, WORLD, MPI_STATUS_IGNORE), says("MPI_Probe 0 any 10 0 10");
    MPI_Recv(room, 20, MPI_CHAR, 0, 10, WORLD, MPI_STATUS_IGNORE), says("MPI_Recv 0 0 10");
    for (int found = 0; !found;) MPI_Iprobe(0, 11, WORLD, &found, MPI_STATUS_IGNORE);
    says("MPI_Iprobe 0 0 11");
    MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE), says("MPI_Mprobe 0 0 any 0 11");
    MPI_Mrecv(room, 20, MPI_CHAR, &message, MPI_STATUS_IGNORE), says("MPI_Mrecv 1");
    for (int found = 0; !found;) MPI_Improbe(0, 12, WORLD, &found, &message, MPI_STATUS_IGNORE);
    says("MPI_Improbe 0 0 12");
    MPI_Request request;
    MPI_Imrecv(room, 20, MPI_CHAR, &message, &request), says("MPI_Imrecv 12 2");
    MPI_Wait(&request, MPI_STATUS_IGNORE), says("MPI_Wait 12");
}

/* Requests that are complete at once are waited for through copies of their handles, and in another order. */
static void copied_handles(int other) {
    MPI_Request made, copies[3];
    MPI_Message message;
    MPI_Status status;
    const int first = 12 + rank;
    MPI_Isend(data, 1, MPI_CHAR, other, 13, WORLD, &made), says("MPI_Isend %d 0 %d 13 1", first, other);
    copies[0] = made;
    MPI_Irecv(room, 1, MPI_CHAR, MPI_PROC_NULL, 13, WORLD, &made), says("MPI_Irecv %d 0 null 13", first + 1);
    copies[1] = made;
    MPI_Mprobe(MPI_PROC_NULL, 13, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(room, 1, MPI_CHAR, &message, &made);
    copies[2] = made;
    MPI_Wait(&copies[2], MPI_STATUS_IGNORE);
    MPI_Wait(&copies[1], &status), says("MPI_Wait %d", first + 1);
    int count;
    MPI_Get_count(&status, MPI_CHAR, &count);
    check(count == 0 && copies[1] == MPI_REQUEST_NULL);
#ifdef OPEN_MPI
    check(status.MPI_SOURCE == MPI_PROC_NULL);
#endif
    MPI_Recv(room, 1, MPI_CHAR, other, 13, WORLD, MPI_STATUS_IGNORE), says("MPI_Recv 0 %d 13", other);
    MPI_Wait(&copies[0], MPI_STATUS_IGNORE), says("MPI_Wait %d", first);
}

#if MPI_VERSION >= 4
static void large_counts(int other) {
    const MPI_Count count = 5000000000, none[] = {0, 0};
    MPI_Send_c(data, count, MPI_SHORT, MPI_PROC_NULL, 0, WORLD), says("MPI_Send 0 null 0 10000000000");
    MPI_Sendrecv_replace_c(room, 0, MPI_INT, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE);
    says("MPI_Sendrecv_replace 0 %d 0 0 %d 0", other, other);
    MPI_Reduce_scatter_c(data, room, none, MPI_INT, MPI_SUM, WORLD), says("MPI_Reduce_scatter 0 0 0");
}
#endif

int main(int argc, char **argv) {
    begin(&argc, &argv);
    modes();
    exchanges(1 - rank);
    persistent(1 - rank);
    completions(1 - rank);
    probes();
    copied_handles(1 - rank);
#if MPI_VERSION >= 4
    large_counts(1 - rank);
#endif
    return end();
}
