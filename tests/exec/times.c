/* Programs for 4 ranks whose course or time `run.sh` works out for `network.gcs`. Each prints at most an answer. */
#include "cases.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

static char data[10000000];

static void answer(double value) { printf("answer %g\n", value); }

/* The far rank's message is sent first, and a near one's arrives first. */
static void wildcard(void) {
    MPI_Request request;
    MPI_Status status;
    if (rank == 1) rest(0.02);
    if (rank % 2) MPI_Send(data, rank == 3 ? 1000000 : 1, MPI_BYTE, 0, 0, WORLD);
    if (rank != 0) return;
    MPI_Recv(data, sizeof data, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &status), answer(status.MPI_SOURCE);
    MPI_Irecv(data, sizeof data, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &request), MPI_Wait(&request, &status);
}

/* The message has really been sent long before the cancellation, but is still on its way in the simulator. */
static void cancel(void) {
    MPI_Request request;
    MPI_Status status;
    int is_cancelled;
    if (rank == 3) MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
    if (rank != 0) return;
    MPI_Irecv(NULL, 0, MPI_BYTE, 3, 0, WORLD, &request), work(0.02);
    MPI_Cancel(&request), MPI_Wait(&request, &status), MPI_Test_cancelled(&status, &is_cancelled), answer(is_cancelled);
    if (is_cancelled) MPI_Recv(NULL, 0, MPI_BYTE, 3, 0, WORLD, &status);
}

static void send_late(double seconds) {
    if (rank == 3) rest(seconds), MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
}

/* It would take an hour if the loop really turned. */
static void idle_poll(void) {
    send_late(3600);
    for (int found = rank != 0; !found;) MPI_Iprobe(3, 0, WORLD, &found, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Recv(NULL, 0, MPI_BYTE, 3, 0, WORLD, MPI_STATUS_IGNORE);
}

/* The answer is how many sleeps of 10ms it takes. */
static void sleepy_poll(void) {
    MPI_Request request;
    int done, sleeps = 0;
    send_late(0.195);
    if (rank != 0) return;
    MPI_Irecv(NULL, 0, MPI_BYTE, 3, 0, WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done) rest(0.01), sleeps++;
    answer(sleeps);
}

/* A loop that counts its polls ends without a message, and does not wait for the other ranks. */
static void counted_poll(void) {
    int found;
    if (rank == 3) rest(100);
    for (int turn = 0; rank == 0 && turn < 1000000; turn++) MPI_Iprobe(3, 0, WORLD, &found, MPI_STATUS_IGNORE);
    if (rank == 0) answer(MPI_Wtime());
}

/* The answer is the round trip in milliseconds, by the C library's clock. */
static void other_clock(void) {
    struct timeval start, end;
    gettimeofday(&start, NULL);
    if (rank == 0) MPI_Send(NULL, 0, MPI_BYTE, 3, 0, WORLD);
    if (rank % 3 == 0) MPI_Recv(NULL, 0, MPI_BYTE, 3 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 3) MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
    gettimeofday(&end, NULL);
    if (rank == 0) answer((double)(end.tv_sec - start.tv_sec) * 1e3 + (double)(end.tv_usec - start.tv_usec) / 1e3);
}

static void *wake_later(void *is_awake) {
    rest(0.1);
    *(_Atomic int *)is_awake = 1;
    return NULL;
}

/* It waits 100ms in a `poll`, and as long for a thread, which sleeps in real time. */
static void company(void) {
    _Atomic int is_awake = 0;
    pthread_t thread;
    if (rank != 0) return;
    poll(NULL, 0, 100);
    pthread_create(&thread, NULL, wake_later, &is_awake);
    while (!is_awake) rest(0.01);
    pthread_join(thread, NULL), answer(MPI_Wtime());
}

static void hosts(void) {
    char name[MPI_MAX_PROCESSOR_NAME];
    int length, together;
    MPI_Comm host;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host), MPI_Comm_size(host, &together);
    MPI_Get_processor_name(name, &length);
    if (rank == 1) printf("answer %d on %s\n", together, name);
}

/* The cases below set up, and then time a phase. All ranks start it at 1s. */
static void begin_phase(void) {
    rest(1 - MPI_Wtime());
    MPI_Pcontrol(1);
}

/* Ranks 0 and 3 swap 1MB ten times. */
static void neighbours(void) {
    const int other = 3 - rank, count = rank % 3 == 0, weight = 1;
    MPI_Comm pair;
    MPI_Dist_graph_create_adjacent(WORLD, count, &other, &weight, count, &other, &weight, MPI_INFO_NULL, 0, &pair);
    begin_phase();
    for (int step = 0; step < 10; step++) {
        MPI_Neighbor_alltoall(data, 1000000, MPI_BYTE, data + 1000000, 1000000, MPI_BYTE, pair);
    }
    MPI_Pcontrol(0);
}

static MPI_Win open_window(void) {
    char *cells;
    MPI_Win window;
    MPI_Win_allocate(sizeof data, 1, MPI_INFO_NULL, WORLD, &cells, &window);
    memset(cells, 0, 8);
    MPI_Barrier(WORLD);
    begin_phase();
    return window;
}

/* Rank 3 locks rank 0, and gets 10MB. Rank 0 is asleep meanwhile. */
static void locked_get(void) {
    MPI_Win window = open_window();
    if (rank == 3) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Get(data, sizeof data, MPI_BYTE, 0, 0, sizeof data, MPI_BYTE, window);
        MPI_Win_unlock(0, window);
    }
    MPI_Pcontrol(0);
    MPI_Win_free(&window);
}

/* Ranks 1 and 3 draw 60 tasks from a counter on rank 0. The answer is how many rank 3 gets. */
static void counter(void) {
    const int one = 1;
    int task = 0, tasks = -1;
    MPI_Win window = open_window();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    for (; rank % 2 && task < 60; tasks++)
        MPI_Fetch_and_op(&one, &task, MPI_INT, 0, 0, MPI_SUM, window), MPI_Win_flush(0, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    if (rank == 3) answer(tasks);
}

/* Rank 3 draws first, but rank 1's request arrives first. The answer is rank 1's ticket. */
static void tickets(void) {
    const int one = 1;
    int ticket;
    MPI_Win window = open_window();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    if (rank == 1) rest(0.01);
    if (rank % 2) MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, 0, MPI_SUM, window), MPI_Win_flush_local(0, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    if (rank == 1) answer(ticket);
}

/* Rank 0 broadcasts 1MB to the other side of an inter-communicator. */
static void sides(void) {
    MPI_Comm side, both;
    MPI_Comm_split(WORLD, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0, 0, &both);
    begin_phase();
    MPI_Bcast(data, 1000000, MPI_BYTE, rank == 0 ? MPI_ROOT : 0, both);
    MPI_Pcontrol(0);
}

static __attribute__((noinline)) void swap_edges(void) {
    if (rank % 3 == 0)
        MPI_Sendrecv_replace(data, 1, MPI_BYTE, 3 - rank, 0, 3 - rank, 0, WORLD, MPI_STATUS_IGNORE); /* the swap */
    data[1]++;
}

static void lines(void) {
    swap_edges(), swap_edges();
    if (rank == 0) MPI_Send(data, sizeof data, MPI_BYTE, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(data, sizeof data, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void deadlock(void) {
    MPI_Recv(NULL, 0, MPI_BYTE, (rank + 1) % ranks, 0, WORLD, MPI_STATUS_IGNORE); /* the cycle */
    data[1]++;
}

static void mismatch(void) {
    if (rank == 0) MPI_Barrier(WORLD);
    else MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
}

static void endless_poll(void) {
    for (int found = rank != 0; !found;) MPI_Iprobe(3, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static int query_nothing(void *state, MPI_Status *status) { return (void)state, (void)status, MPI_SUCCESS; }
static int free_nothing(void *state) { return (void)state, MPI_SUCCESS; }
static int cancel_nothing(void *state, int is_complete) { return (void)state, (void)is_complete, MPI_SUCCESS; }

/* Rank 0 waits for a request of which the simulator knows nothing. */
static void unknown_wait(void) {
    MPI_Request request;
    if (rank == 0) MPI_Grequest_start(query_nothing, free_nothing, cancel_nothing, NULL, &request);
    if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void aborts(void) {
    if (rank == 2) MPI_Abort(WORLD, 9);
    MPI_Barrier(WORLD);
}

static void crashes(void) {
    if (rank == 2) raise(SIGSEGV);
    MPI_Barrier(WORLD);
}

static void never_ends(void) {
    if (rank == 0) answer(0), fflush(stdout);
    for (;;) work(0.01), MPI_Barrier(WORLD);
}

RUN(CASE(wildcard), CASE(cancel), CASE(idle_poll), CASE(sleepy_poll), CASE(counted_poll), CASE(other_clock),
    CASE(hosts), CASE(neighbours), CASE(locked_get), CASE(counter), CASE(sides), CASE(lines), CASE(deadlock),
    CASE(endless_poll), CASE(aborts), CASE(crashes), CASE(never_ends), CASE(company), CASE(mismatch), CASE(tickets),
    CASE(unknown_wait))
