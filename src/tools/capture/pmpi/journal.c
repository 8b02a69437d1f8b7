/* Writes a rank's lines: to its file, or to the simulator. */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "steering.h"

bool is_recording, is_steered;

/* Not stdio, whose buffer a forked child would write a second time. */
static char buffer[1 << 16];
static size_t buffered;
static bool is_line_open;
static char path[PATH_MAX];
static int file = -1;

/* The program goes on. Its file lacks the last line, which tells a reader. */
static void give_up(void) {
    fprintf(stderr, "gcs record: cannot write %s: %s\n", path, strerror(errno));
    is_recording = false;
}

static void empty_buffer(void) {
    const size_t length = buffered;
    buffered = 0;
    if (is_steered) send_to_simulator(buffer, length);
    for (size_t written = 0; is_recording && !is_steered && written < length;) {
        const ssize_t count = write(file, buffer + written, length - written);
        if (count >= 0) written += (size_t)count;
        else if (errno != EINTR) give_up();
    }
}

static void put(char separator, const char *text) {
    const size_t length = strlen(text);
    if (buffered + 2 + length > sizeof buffer) empty_buffer();
    if (separator) buffer[buffered++] = separator;
    memcpy(buffer + buffered, text, length);
    buffered += length;
}

void put_word(const char *word) { put(' ', word); }

void put_number(long long number) {
    /* snprintf would take a tenth of a call's time. */
    char digits[24], *first = digits + sizeof digits;
    *--first = '\0';
    for (long long rest = number; rest != 0 || !*first; rest /= 10) *--first = (char)('0' + llabs(rest % 10));
    if (number < 0) *--first = '-';
    put_word(first);
}

void put_ahead(const char *name) {
    put(is_line_open ? '\n' : 0, name);
    is_line_open = true;
}

static void put_time(const char *name, long long *nanoseconds) {
    if (*nanoseconds > 0) {
        put_ahead(name);
        put_number(*nanoseconds);
    }
    *nanoseconds = 0;
}

void put_aside(const char *name) {
    put_site();
    put_time("cpu", &unwritten.work);
    put_time(is_steered ? "sleep" : "slept", &unwritten.sleep);
    put_time("spin", &unwritten.spin);
    put_ahead(name);
    if (memcmp(buffer + buffered - 2, "_c", 2) == 0) buffered -= 2;
}

void put_name(const char *name) {
    if (is_steered) end_polling();
    else note_line();
    put_aside(name);
}

void put_unsupported(const char *call, const char *reason) {
    put_name("unsupported");
    put_word(call);
    if (reason) put_word(reason);
}

/* `put` has left room for this. */
static void end_line(void) {
    if (is_line_open) buffer[buffered++] = '\n';
    is_line_open = false;
}

void flush_journal(void) {
    end_line();
    if (buffered > 0) empty_buffer();
}

void offer_journal(void) {
    end_line();
    const size_t sent = buffered > 0 ? offer_to_simulator(buffer, buffered) : 0;
    memmove(buffer, buffer + sent, buffered -= sent);
}

bool is_journal_flushed(void) { return buffered == 0; }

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

static void stop_in_child(void) {
    if (is_steered) close(simulator);
    is_recording = is_steered = false;
}

void open_journal(int rank, int ranks) {
    static bool has_opened;
    const char *sockets = getenv("GCS_SIMULATOR"), *folder = getenv("GCS_RECORDING");
    if (has_opened || !(sockets || folder)) return;
    has_opened = is_recording = true;
    pthread_atfork(NULL, NULL, stop_in_child);
    if (sockets) join_simulator(sockets, rank, ranks);
    else if ((file = create_file(folder, rank, ranks)) < 0) give_up();
    is_steered = sockets != NULL;
    put_ahead("gcs-recording 2");
    put_ahead("rank");
    put_number(rank);
    put_number(ranks);
    if (is_steered) put_ahead("steered");
    flush_journal();
    /* No rank may fail before gcs knows them all. */
    if (is_steered) meet("MPI_Init", group_of(MPI_COMM_WORLD));
}

void close_journal(const char *last_line) {
    if (last_line) put_name(last_line);
    flush_journal();
    if (is_recording && !is_steered && close(file) != 0) give_up();
    is_recording = false;
}

/* Keeps the calls of a rank that exits without MPI_Finalize. */
__attribute__((destructor)) static void close_at_exit(void) {
    if (is_in_program() && has_called_last()) close_journal(NULL);
}
