/* How a steered rank waits: it sleeps, so that hundreds fit on a few cores, and wakes often enough to keep its MPI
 * progressing. Ranks wake each other through a datagram socket each, their bell, and share a board in memory. */
#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "steering.h"

enum { YIELDING_TURNS = 16 };
/* Sleeps grow with the wait. They stay short while messages are on their way in pieces, for which nobody rings. */
enum { SHORTEST_SLEEP_NS = 50000, BUSY_SLEEP_NS_A_RANK = 10000 };
enum { FIRST_IDLE_SLEEP_NS = 1000000, LONGEST_SLEEP_NS = 50000000 };

enum state { RUNNING, WAITING_FOR_RANKS, WAITING_FOR_SIMULATOR };

/* One rank's part of the board. `board.rs` reads the first four fields. */
struct slot {
    _Alignas(64) _Atomic int64_t state;
    /* How many calls have returned. */
    _Atomic int64_t calls;
    /* See `show_working`. It is 0 during a call, and while the simulator lacks some of the rank's lines. */
    _Atomic int64_t work_origin;
    _Atomic int64_t has_overlapping_calls;
    /* The collective for whose other members the rank waits, or 0. */
    _Atomic uint64_t meeting;
    _Atomic int incoming;
    _Atomic bool is_asleep;
    /* In the first slot: how many ranks wait for an answer. */
    _Atomic int askers;
    /* In the first slot: see `agree_on_start`. */
    _Atomic long long start;
};

_Static_assert(sizeof(struct slot) == 64, "the size that board.rs reads");

static struct slot *board, *own;
static const char *bells;
static int bell, world_size, background_work;
/* A receive that nothing matches. Testing it makes MPI progress. */
static MPI_Request progress;

static struct sockaddr_un bell_of(int rank) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%d", bells, rank);
    return address;
}

void open_board(const char *folder, int rank, int ranks) {
    bells = strdup(folder);
    world_size = ranks;
    const struct sockaddr_un address = bell_of(rank);
    char path[sizeof address.sun_path];
    snprintf(path, sizeof path, "%s/board", folder);
    const size_t size = (size_t)ranks * sizeof *board;
    const int file = open(path, O_RDWR | O_CLOEXEC);
    bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (ftruncate(file, (off_t)size) != 0 || bind(bell, (const struct sockaddr *)&address, sizeof address) != 0 ||
        (board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) == MAP_FAILED) {
        fail("cannot join the other ranks", strerror(errno));
    }
    close(file);
    own = &board[rank];
    PMPI_Irecv(NULL, 0, MPI_BYTE, rank, 0, private_world, &progress);
}

long long agree_on_start(long long now) {
    long long first = 0;
    return atomic_compare_exchange_strong(&board->start, &first, now) ? now : first;
}

void stop_progress(void) {
    PMPI_Cancel(&progress);
    PMPI_Wait(&progress, MPI_STATUS_IGNORE);
}

static void show(_Atomic int64_t *field, int64_t value) { atomic_store_explicit(field, value, memory_order_release); }

void show_calling(bool is_second_thread) {
    show(&own->work_origin, 0);
    if (is_second_thread) show(&own->has_overlapping_calls, true);
}

void show_working(long long origin) {
    show(&own->state, RUNNING);
    show(&own->calls, own->calls + 1);
    show(&own->work_origin, is_journal_flushed() ? origin : 0);
}

void prepare_to_block(void) {
    flush_journal();
    show(&own->state, WAITING_FOR_RANKS);
}

void ring(int rank) {
    atomic_thread_fence(memory_order_seq_cst);
    if (!board[rank].is_asleep || !atomic_exchange(&board[rank].is_asleep, false)) return;
    const struct sockaddr_un address = bell_of(rank);
    sendto(bell, "", 1, 0, (const struct sockaddr *)&address, sizeof address);
}

void count_incoming(int rank, int change) {
    board[rank].incoming += change;
    background_work += change;
}

void count_askers(int change) { board->askers += change; }

void count_background_work(int change) { background_work += change; }

static long long least(long long a, long long b) { return a < b ? a : b; }

/* Gives whether the bell has ended the sleep. */
static bool sleep_for(long long nanoseconds, short events) {
    struct pollfd watched[] = {{.fd = bell, .events = POLLIN}, {.fd = simulator, .events = events}};
    ppoll(watched, 2, &(struct timespec){.tv_nsec = nanoseconds}, NULL);
    if (watched[1].revents & POLLHUP && events != POLLIN) end_quietly();
    for (char chime; watched[0].revents && recv(bell, &chime, 1, 0) > 0;) continue;
    return watched[0].revents != 0;
}

void doze(struct wait *wait) {
    /* The simulator may need this rank's lines to answer the rank that this one waits for. */
    if (!wait->events && board->askers > 0) offer_journal();
    int unused;
    PMPI_Test(&progress, &unused, MPI_STATUS_IGNORE);
    if (++wait->turns < YIELDING_TURNS) {
        sched_yield();
        return;
    }
    const long long now = nanoseconds_of(CLOCK_MONOTONIC);
    if (!own->is_asleep) {
        /* The caller looks once more before the sleep, so that no `ring` is lost. */
        if (!wait->events) offer_journal();
        sweep_copies();
        show(&own->state, wait->events ? WAITING_FOR_SIMULATOR : WAITING_FOR_RANKS);
        own->is_asleep = true;
        wait->since = now;
        return;
    }
    const bool is_busy = background_work > 0 || own->incoming > 0;
    const long long busy_sleep = least((now - wait->since) / 4, BUSY_SLEEP_NS_A_RANK * (long long)world_size);
    const long long wanted = is_busy ? SHORTEST_SLEEP_NS + busy_sleep : FIRST_IDLE_SLEEP_NS + now - wait->since;
    const bool has_lines = !wait->events && !is_journal_flushed();
    if (sleep_for(least(wanted, LONGEST_SLEEP_NS), has_lines ? POLLOUT : wait->events)) wait->turns = 1;
    if (has_lines) offer_journal();
    if (is_busy) sweep_copies();
}

void end_wait(const struct wait *wait) {
    if (!wait->since) return;
    own->is_asleep = false;
    show(&own->state, RUNNING);
}

int await_real(MPI_Request *request, MPI_Status *status) {
    struct wait wait = {0};
    int done, result;
    while ((result = PMPI_Test(request, &done, status)) == MPI_SUCCESS && !done) doze(&wait);
    end_wait(&wait);
    return result;
}

void meet(const char *call, struct group *group) {
    /* Ranks in different calls never meet, and the simulator says why. The form for large counts is the same call. */
    uint64_t meeting = mix(group->identity, group->collectives++);
    for (; *call && strcmp(call, "_c") != 0; call++) meeting = mix(meeting, (uint64_t)*call);
    meeting = mix(meeting, 0) | 1;
    own->meeting = meeting;
    int present = 0;
    while (present < group->size && board[group->members[present]].meeting == meeting) present++;
    /* Whoever sees that all have come lets them go. */
    for (int member = 0; present == group->size && member < group->size; member++) {
        uint64_t expected = meeting;
        const int rank = group->members[member];
        if (atomic_compare_exchange_strong(&board[rank].meeting, &expected, 0)) ring(rank);
    }
    struct wait wait = {0};
    while (own->meeting) doze(&wait);
    end_wait(&wait);
}
