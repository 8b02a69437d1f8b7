#define _POSIX_C_SOURCE 200809L

#include "journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Not stdio, whose buffer a forked child would write a second time. */
static char buffer[1 << 16];
static size_t buffered;
static char path[PATH_MAX];
static int file = -1;
static pid_t owner;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* How many calls this thread is in, and how many of them are running callbacks. */
static _Thread_local int depth, hosting_depth;
static _Thread_local int muted;
static int threads_in_calls;
static bool has_overlapped;

/* In nanoseconds. The last two have not been written yet. */
static long long clock_cost, resumed_at, worked, spun;

static long long cpu_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* What reading the clock adds to each interval: the least mean of some batches. */
static long long measure_clock_cost(void) {
    enum { BATCHES = 8, READINGS = 32 };
    long long least = LLONG_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        const long long start = cpu_time();
        for (int reading = 1; reading < READINGS; reading++) cpu_time();
        const long long mean = (cpu_time() - start) / READINGS;
        if (mean < least) least = mean;
    }
    return least;
}

/* The program goes on. Its file lacks the last line, which tells a reader. */
static void give_up(void) {
    fprintf(stderr, "gcs record: cannot write %s: %s\n", path, strerror(errno));
    if (file >= 0) close(file);
    file = -1;
}

static void flush(void) {
    for (size_t written = 0; file >= 0 && written < buffered && getpid() == owner;) {
        const ssize_t count = write(file, buffer + written, buffered - written);
        if (count >= 0) written += (size_t)count;
        else if (errno != EINTR) give_up();
    }
    buffered = 0;
}

static void put(char separator, const char *text) {
    const size_t length = strlen(text);
    if (buffered + 1 + length > sizeof buffer) flush();
    if (separator) buffer[buffered++] = separator;
    memcpy(buffer + buffered, text, length);
    buffered += length;
}

void put_word(const char *word) { put(' ', word); }

void put_number(long long number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", number);
    put_word(digits);
}

static void put_time(const char *name, long long *nanoseconds) {
    if (*nanoseconds == 0) return;
    put('\n', name);
    put_number(*nanoseconds);
    *nanoseconds = 0;
}

void put_name(const char *name) {
    note_line();
    put_time("cpu", &worked);
    put_time("spin", &spun);
    put('\n', name);
    if (memcmp(buffer + buffered - 2, "_c", 2) == 0) buffered -= 2;
}

void put_unsupported(const char *call, const char *reason) {
    put_name("unsupported");
    put_word(call);
    if (reason) put_word(reason);
}

/* A command may start several jobs. Each takes the first folder for its size that lacks this rank, so the ranks agree
 * on it without a message. */
static int create_file(const char *folder, int rank, int ranks) {
    for (int job = 1;; job++) {
        const int length = snprintf(path, sizeof path, "%s/%d-ranks-%d", folder, ranks, job);
        if ((size_t)length + sizeof "/rank-2147483647.txt" > sizeof path) {
            errno = ENAMETOOLONG;
            return -1;
        }
        if (mkdir(path, 0777) != 0 && errno != EEXIST) return -1;
        snprintf(path + length, sizeof path - (size_t)length, "/rank-%d.txt", rank);
        const int created = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (created >= 0 || errno != EEXIST) return created;
    }
}

void open_journal(int rank, int ranks) {
    const char *folder = getenv("GCS_RECORDING");
    if (!folder || owner) return;
    owner = getpid();
    file = create_file(folder, rank, ranks);
    if (file < 0) give_up();
    put(0, "gcs-recording 2");
    put_name("rank");
    put_number(rank);
    put_number(ranks);
    flush();
    clock_cost = measure_clock_cost();
}

void close_journal(const char *last_line) {
    if (last_line) put_name(last_line);
    put('\n', "");
    flush();
    if (file >= 0 && close(file) != 0) {
        file = -1;
        give_up();
    }
    file = -1;
}

/* Keeps the calls of a rank that exits without MPI_Finalize. */
__attribute__((destructor)) static void close_at_exit(void) {
    if (file >= 0 && pthread_mutex_trylock(&lock) == 0) {
        close_journal(NULL);
        pthread_mutex_unlock(&lock);
    }
}

void enter_call(void) {
    if (muted) muted++;
    if (depth++ > 0) return;
    pthread_mutex_lock(&lock);
    long long pause = 0;
    if (threads_in_calls++ == 0) {
        if (file >= 0) pause = cpu_time() - resumed_at - clock_cost;
    } else if (!has_overlapped) {
        has_overlapped = true;
        put_unsupported("MPI_THREAD_MULTIPLE", "with calls that overlap");
    }
    if (pause < 0) pause = 0;
    worked += pause;
    note_pause(pause);
    pthread_mutex_unlock(&lock);
}

bool begin_entry(const char *call, int result) {
    if (muted) return false;
    mute();
    pthread_mutex_lock(&lock);
    /* The standard has MPI_SUCCESS be 0. */
    if (result != 0) put_unsupported(call, "that failed");
    return file >= 0 && result == 0;
}

void leave_call(void) {
    depth--;
    if (--muted > 0) return;
    if (depth == 0 && --threads_in_calls == 0) resumed_at = cpu_time();
    pthread_mutex_unlock(&lock);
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

void count_as_spin(long long nanoseconds) {
    worked -= nanoseconds;
    spun += nanoseconds;
}
