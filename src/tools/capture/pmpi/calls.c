/* Tells the program's code from MPI's, and measures the CPU time between calls. */
#define _GNU_SOURCE

#include <limits.h>
#include <pthread.h>

#include "steering.h"

/* A reading of the CPU clock is a system call, and takes as long as many a pause. Over a stretch that is too short to
 * hide another process's turn, the wall clock stands in for it. */
enum { SHORT_STRETCH_NS = 4000 };
#define WALL_CLOCK CLOCK_MONOTONIC_RAW

struct unwritten unwritten;
long long total_work, last_pause;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* How many calls this thread is in, and how many of them are running callbacks. */
static _Thread_local int depth, hosting_depth;
static _Thread_local int muted;
/* The threads that have called MPI are numbered from 1. */
static _Thread_local int caller;
static _Atomic int callers, last_caller;
/* A call is one of MPI, or one of a clock. */
static _Thread_local bool is_in_mpi;
static _Atomic int threads_in_calls, threads_in_mpi;
static bool has_overlapped;

/* The two clocks at the end of the last call, and what reading each of them adds to a pause. */
static struct { long long cpu, wall; } resumed, cost;

long long nanoseconds_of(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* The least mean of some batches. */
static long long measure_cpu_clock(void) {
    enum { BATCHES = 8, READINGS = 32 };
    long long least = LLONG_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        const long long start = nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID);
        for (int reading = 1; reading < READINGS; reading++) nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID);
        const long long mean = (nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID) - start) / READINGS;
        if (mean < least) least = mean;
    }
    return least;
}

void calibrate_clock(void) {
    enum { BATCHES = 8, PAUSES = 32 };
    cost.cpu = measure_cpu_clock();
    long long least = LLONG_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        total_work = 0;
        for (int pause = 0; pause < PAUSES; pause++) leave_call(), enter_call();
        if (total_work / PAUSES < least) least = total_work / PAUSES;
    }
    cost.wall = least;
    unwritten.work = total_work = 0;
}

static void count_pause(long long wall) {
    const long long stretch = wall - resumed.wall;
    const long long pause = stretch < SHORT_STRETCH_NS
                                ? stretch - cost.wall
                                : nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID) - resumed.cpu - cost.cpu - cost.wall;
    last_pause = pause > 0 ? pause : 0;
    unwritten.work += last_pause;
    total_work += last_pause;
    note_pause(last_pause);
    leave_site(last_pause);
}

void discount_sleep(long long cpu_time, long long duration) {
    pthread_mutex_lock(&lock);
    resumed.cpu += cpu_time + cost.cpu;
    unwritten.sleep += duration;
    note_sleep();
    pthread_mutex_unlock(&lock);
}

static void enter(bool is_mpi) {
    if (depth++ > 0) return;
    const bool overlaps = is_mpi && threads_in_mpi++ > 0;
    if (is_steered) show_calling(overlaps);
    const long long wall = nanoseconds_of(WALL_CLOCK);
    const bool is_alone = threads_in_calls++ == 0;
    pthread_mutex_lock(&lock);
    if ((is_in_mpi = is_mpi)) last_caller = caller ? caller : (caller = ++callers);
    if (is_alone && is_recording) count_pause(wall);
    if (overlaps && is_recording && !is_steered && !has_overlapped) {
        has_overlapped = true;
        put_unsupported("MPI_THREAD_MULTIPLE", "with calls that overlap");
    }
    pthread_mutex_unlock(&lock);
}

void enter_call(void) { enter(true); }

void enter_clock(void) { enter(false); }

void leave_call(void) {
    if (depth == 1) {
        pthread_mutex_lock(&lock);
        /* Otherwise the simulator, and any rank that waits for it, would learn of this call only after that work. */
        if (is_steered && !is_journal_flushed() && may_long_work_follow()) offer_journal();
        if (is_in_mpi) threads_in_mpi--;
        if (--threads_in_calls == 0 && is_recording) {
            const long long wall = nanoseconds_of(WALL_CLOCK), stretch = wall - resumed.wall;
            const bool is_short = stretch < SHORT_STRETCH_NS;
            resumed.cpu = is_short ? resumed.cpu + stretch : nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID);
            resumed.wall = is_short ? wall : nanoseconds_of(WALL_CLOCK);
            if (is_steered) show_working(resumed.cpu - unwritten.work);
        }
        pthread_mutex_unlock(&lock);
    }
    depth--;
}

bool begin_entry(const char *call, int result) {
    if (muted) return false;
    mute();
    pthread_mutex_lock(&lock);
    /* The standard has MPI_SUCCESS be 0. */
    if (is_recording && result != 0) put_unsupported(call, "that failed");
    if (is_recording && result == 0) return true;
    end_entry();
    return false;
}

void end_entry(void) {
    pthread_mutex_unlock(&lock);
    unmute();
}

void mute(void) { muted++; }

void unmute(void) { muted--; }

bool is_in_call(void) { return depth > hosting_depth; }

int begin_callbacks(void) {
    const int outer = hosting_depth;
    hosting_depth = depth;
    return outer;
}

void end_callbacks(int outer) { hosting_depth = outer; }

bool is_in_program(void) { return caller && depth == 0; }

bool is_any_thread_in_mpi(void) { return threads_in_mpi > 0; }

bool has_called_last(void) { return last_caller == caller && threads_in_mpi == 0; }
