/* The clocks and sleeps of the threads that call MPI. Under `gcs exec` they follow simulated time, since programs time
 * themselves with the C library as well as with MPI_Wtime. Under `gcs record`, a sleep's CPU time is no work. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "steering.h"

#define SECOND 1000000000LL

/* The C library's function of the same name as the one that this stands in. Conditions have two versions on x86. */
#define NEXT(name)                                                                   \
    static __typeof__(name) *_Atomic next;                                           \
    if (!next) next = (__typeof__(name) *)dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.2");   \
    if (!next) next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

static const clockid_t wall_clocks[] = {CLOCK_MONOTONIC,     CLOCK_REALTIME,        CLOCK_MONOTONIC_COARSE,
                                        CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE, CLOCK_BOOTTIME};
enum { WALL_CLOCKS = sizeof wall_clocks / sizeof *wall_clocks };

/* What each wall clock showed at the simulated time 0, which is the same on all ranks. */
static long long origins[WALL_CLOCKS];
static bool are_taken_over;
static _Thread_local int real_clock_users;
/* When the simulation ended: the simulated time, and the real one. */
static long long ended_at, ended_on_wall;

static long long count_of(const struct timespec *time) { return time->tv_sec * SECOND + time->tv_nsec; }

static struct timespec time_of(long long nanoseconds) {
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static int read_real(clockid_t clock, struct timespec *time) {
    NEXT(clock_gettime);
    return next(clock, time);
}

static long long real_time(clockid_t clock) {
    struct timespec time;
    read_real(clock, &time);
    return count_of(&time);
}

void take_over_clocks(void) {
    const long long start = agree_on_start(real_time(CLOCK_MONOTONIC));
    for (int index = 0; index < WALL_CLOCKS; index++) {
        origins[index] = real_time(wall_clocks[index]) - (real_time(CLOCK_MONOTONIC) - start);
    }
    are_taken_over = true;
}

void release_clocks(void) {
    ended_at = answered_at > last_reading() ? answered_at : last_reading();
    ended_on_wall = real_time(CLOCK_MONOTONIC);
}

void show_real_clocks(bool from_now_on) { real_clock_users += from_now_on ? 1 : -1; }

static bool is_programs(void) { return is_in_program() && real_clock_users == 0; }

static bool sees_simulated_time(void) { return are_taken_over && is_programs() && (is_steered || ended_on_wall); }

static long long simulated_time(bool may_ask) {
    if (ended_on_wall) return ended_at + real_time(CLOCK_MONOTONIC) - ended_on_wall;
    if (!may_ask || is_any_thread_in_mpi()) return last_reading();
    enter_clock();
    if (begin_entry("MPI_Wtime", MPI_SUCCESS)) read_clock(), end_entry();
    leave_call();
    return last_reading();
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    for (int index = 0; are_taken_over && index < WALL_CLOCKS; index++) {
        if (clock != wall_clocks[index] || !sees_simulated_time()) continue;
        *time = time_of(origins[index] + simulated_time(true));
        return 0;
    }
    return read_real(clock, time);
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    NEXT(gettimeofday);
    if (zone || !sees_simulated_time()) {
        const int result = next(time, zone);
        if (!sees_simulated_time()) return result;
    }
    const struct timespec now = time_of(nanoseconds_of(CLOCK_REALTIME));
    *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}

time_t time(time_t *copy) {
    NEXT(time);
    if (!sees_simulated_time()) return next(copy);
    const time_t now = nanoseconds_of(CLOCK_REALTIME) / SECOND;
    return copy ? *copy = now : now;
}

int timespec_get(struct timespec *time, int base) {
    NEXT(timespec_get);
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : next(time, base);
}

double PMPI_Wtime(void) {
    NEXT(PMPI_Wtime);
    /* A callback that MPI runs cannot ask. */
    return are_taken_over ? (double)simulated_time(is_steered && !is_in_call()) / SECOND : next();
}

double MPI_Wtime(void) { return PMPI_Wtime(); }

/* A thread's CPU time, and that of the other threads. */
struct usage {
    long long own, others;
};

static struct usage usage(void) {
    const long long own = real_time(CLOCK_THREAD_CPUTIME_ID);
    return (struct usage){own, is_steered ? real_time(CLOCK_PROCESS_CPUTIME_ID) - own : 0};
}

static void count_sleep(long long nanoseconds) {
    enter_clock();
    if (begin_entry("sleep", MPI_SUCCESS)) add_sleep(nanoseconds), end_entry();
    leave_call();
}

/* The thread has really slept. What other threads have worked meanwhile is on the rank's clock already. */
static void note_real_sleep(long long nanoseconds, struct usage before) {
    const int error = errno;
    const struct usage after = usage();
    if (is_recording && has_called_last()) {
        discount_sleep(after.own - before.own, is_steered ? 0 : nanoseconds);
        const long long idle = nanoseconds - (after.others - before.others);
        if (is_steered && idle > 0) count_sleep(idle);
    }
    errno = error;
}

static _Atomic bool has_own_threads;

int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes, void *(*run)(void *),
                   void *restrict argument) {
    NEXT(pthread_create);
    if (!is_in_call()) has_own_threads = true;
    return next(thread, attributes, run, argument);
}

/* Whether the rank may be waiting for a thread or a child process, which run in real time. */
static bool has_company(void) {
    const int error = errno;
    siginfo_t child;
    const bool has_child = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
    errno = error;
    return has_own_threads || has_child;
}

static bool skips_sleep(long long nanoseconds) {
    enter_clock();
    const bool skips = !has_company();
    if (skips && begin_entry("sleep", MPI_SUCCESS)) add_sleep(nanoseconds), end_entry();
    leave_call();
    return skips;
}

/* The body of a function that sleeps for so long in its `call`. A steered rank without company need not. */
#define SLEEP(nanoseconds, call)                                                      \
    if (!is_recording || !is_programs()) return call;                                 \
    if (is_steered && skips_sleep(nanoseconds)) return 0;                             \
    const long long duration = nanoseconds;                                           \
    const struct usage before = usage();                                              \
    const int result = (int)call;                                                     \
    if (result == 0) note_real_sleep(duration, before);                               \
    return result

unsigned sleep(unsigned seconds) {
    NEXT(sleep);
    SLEEP(seconds * SECOND, next(seconds));
}

int usleep(useconds_t microseconds) {
    NEXT(usleep);
    SLEEP(microseconds * 1000LL, next(microseconds));
}

int nanosleep(const struct timespec *time, struct timespec *rest) {
    NEXT(nanosleep);
    SLEEP(count_of(time), next(time, rest));
}

/* The body of a function that waits for something outside MPI. A wait that times out counts as a sleep. */
#define WAIT(call, has_timed_out)                                                   \
    if (!is_steered || !is_programs()) return call;                                 \
    const long long start = real_time(CLOCK_MONOTONIC);                             \
    const struct usage earlier = usage();                                           \
    const int waited = call;                                                        \
    if (has_timed_out) note_real_sleep(real_time(CLOCK_MONOTONIC) - start, earlier); \
    return waited

int poll(struct pollfd *files, nfds_t count, int milliseconds) {
    NEXT(poll);
    WAIT(next(files, count, milliseconds), waited == 0 && milliseconds > 0);
}

int epoll_wait(int watcher, struct epoll_event *events, int count, int milliseconds) {
    NEXT(epoll_wait);
    WAIT(next(watcher, events, count, milliseconds), waited == 0 && milliseconds > 0);
}

/* Without files, it is how Python before 3.11 sleeps. */
int select(int count, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict failing,
           struct timeval *restrict time) {
    NEXT(select);
    if (count > 0 || !time) {
        WAIT(next(count, reading, writing, failing, time), waited == 0);
    }
    SLEEP(time->tv_sec * SECOND + time->tv_usec * 1000LL, next(count, reading, writing, failing, time));
}

/* The real deadline for one that the program has worked out from its own clock. */
static struct timespec real_deadline(const struct timespec *deadline) {
    if (!sees_simulated_time()) return *deadline;
    const long long real = count_of(deadline) + real_time(CLOCK_MONOTONIC) - origins[0] - simulated_time(false);
    return time_of(real > 0 ? real : 0);
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *rest) {
    NEXT(clock_nanosleep);
    if (!(flags & TIMER_ABSTIME)) {
        SLEEP(count_of(time), next(clock, flags, time, rest));
    }
    const struct timespec deadline = real_deadline(time);
    const long long left = is_programs() ? count_of(&deadline) - real_time(clock) : 0;
    SLEEP(left > 0 ? left : 0, next(clock, flags, &deadline, rest));
}

/* The body of a function that waits for another thread until a `deadline`. Its `call` has to use `real`. */
#define WAIT_UNTIL(deadline, call, has_timed_out)         \
    const struct timespec real = real_deadline(deadline); \
    WAIT(call, has_timed_out)

int pthread_cond_timedwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex,
                           const struct timespec *restrict deadline) {
    NEXT(pthread_cond_timedwait);
    WAIT_UNTIL(deadline, next(condition, mutex, &real), waited == ETIMEDOUT);
}

int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict deadline) {
    NEXT(sem_timedwait);
    WAIT_UNTIL(deadline, next(semaphore, &real), waited != 0 && errno == ETIMEDOUT);
}

#if __GLIBC_PREREQ(2, 30)
int pthread_cond_clockwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex, clockid_t clock,
                           const struct timespec *restrict deadline) {
    NEXT(pthread_cond_clockwait);
    WAIT_UNTIL(deadline, next(condition, mutex, clock, &real), waited == ETIMEDOUT);
}

int sem_clockwait(sem_t *restrict semaphore, clockid_t clock, const struct timespec *restrict deadline) {
    NEXT(sem_clockwait);
    WAIT_UNTIL(deadline, next(semaphore, clock, &real), waited != 0 && errno == ETIMEDOUT);
}
#endif
