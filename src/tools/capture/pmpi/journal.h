/* A rank's lines, and the clock of its work between calls. docs/recording.md has the format. */
#ifndef GCS_JOURNAL_H
#define GCS_JOURNAL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/* The program sees only the functions that we stand in for, so none of its names can clash with ours. */
#pragma GCC visibility push(hidden)

/* journal.c */

/* Whether the rank's lines are being written; and whether they go to the simulator of `gcs exec`, and not to a file. */
extern bool is_recording, is_steered;

void open_journal(int rank, int ranks);
void close_journal(const char *last_line);
/* Hands on all lines so far. Nothing can be added to the last of them afterwards. */
void flush_journal(void);
/* The same for as many bytes as the simulator's socket has room for. It never waits. */
void offer_journal(void);
bool is_journal_flushed(void);

/* A line is its name, then words and numbers. The next name ends it. A name loses any `_c` at its end. */
void put_name(const char *name);
/* Begins a line that does not end a polling loop. */
void put_aside(const char *name);
/* Begins a line ahead of the time and the site that have not been written yet. */
void put_ahead(const char *name);
void put_word(const char *word);
void put_number(long long number);
void put_unsupported(const char *call, const char *reason);

/* calls.c. All times are in nanoseconds. */

/* The time between calls that has not been written yet. `spin` is CPU time that does not count as work. */
extern struct unwritten {
    long long work, sleep, spin;
} unwritten;
/* All of the rank's work so far, and that just before the current call. */
extern long long total_work, last_pause;

long long nanoseconds_of(clockid_t clock);
/* Starts the clock of work. It is for MPI_Init. */
void calibrate_clock(void);
/* The program has slept outside a call. The CPU time of going to sleep and waking up is no work. */
void discount_sleep(long long cpu_time, long long duration);

/* The clock of work stands still from one of the first two until the third. `enter_clock` is for a call that reads the
 * time or sleeps, which another thread may do beside a call of MPI. */
void enter_call(void);
void enter_clock(void);
void leave_call(void);
/* Within a call, a wrapper may write and use the tables if `begin_entry` gives true, and until `end_entry`. It gives
 * false for a call of MPI's own, and for one whose `result` is an error, which it notes. */
bool begin_entry(const char *call, int result);
void end_entry(void);

/* Calls between these two are MPI's own, and are not recorded. Any other call within a call is a callback's. */
void mute(void);
void unmute(void);

/* Whether a call of a profiling name comes from a wrapper or MPI, and not from Fortran's bindings. */
bool is_in_call(void);
/* Between these two, `is_in_call` overlooks the current call. The second takes what the first gave. */
int begin_callbacks(void);
void end_callbacks(int outer);

/* Whether this thread has called MPI, and now runs the program's own code. */
bool is_in_program(void);
bool is_any_thread_in_mpi(void);
/* Whether this thread has made the latest call, and that has returned. */
bool has_called_last(void);

/* sites.c */

/* A new call begins, after that much work. */
void leave_site(long long pause);
/* Writes where the program has made the current call, unless the lines already say so. */
void put_site(void);
/* Whether long work has followed the current call's site the last time, or nothing is known of that. */
bool may_long_work_follow(void);

/* polls.c */

/* A call begins after that much CPU time. */
void note_pause(long long nanoseconds);
void note_sleep(void);
/* The current call is a test or probe, and `target` stands for what it asks for. This comes before its lines. */
void note_poll(uint64_t target, bool has_found);
/* The current call has nothing to wait for, as with a null request. It neither starts nor ends a polling loop. */
void note_idle_call(void);
void note_line(void);

/* Adds a word to a hash. */
static inline uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash + 1) * 0x9e3779b97f4a7c15u + word;
    return hash ^ hash >> 29;
}

#pragma GCC visibility pop

/* The result of a steered call that leaves the rest to MPI. MPI's own codes are never negative. */
enum { DECLINED = -1 };

/* The body of a wrapper. Under `gcs exec` it first evaluates `steered`, and returns that unless it is DECLINED. Then it
 * makes the `call`, and runs the statements that record it. */
#define STEER(...) STEER_AS(__func__, __VA_ARGS__)
#define STEER_AS(name, steered, call, ...)    \
    enter_call();                             \
    int result = DECLINED;                    \
    if (is_steered && begin_entry(name, 0)) { \
        result = (steered);                   \
        end_entry();                          \
    }                                         \
    if (result == DECLINED) {                 \
        const int returned = (call);          \
        if (begin_entry(name, returned)) {    \
            __VA_ARGS__;                      \
            end_entry();                      \
        }                                     \
        result = returned;                    \
    }                                         \
    leave_call();                             \
    return result

/* The body of a wrapper whose `call` never waits for another rank. */
#define RECORD(call, ...) STEER(DECLINED, call, __VA_ARGS__)

#endif
