/* A rank's file and its CPU clock. docs/recording.md has the format. */
#ifndef GCS_JOURNAL_H
#define GCS_JOURNAL_H

#include <stdbool.h>
#include <stdint.h>

/* The program sees only the MPI functions, so none of its names can clash with ours. */
#pragma GCC visibility push(hidden)

void open_journal(int rank, int ranks);
void close_journal(const char *last_line);

/* A line is its name, then words and numbers. The next name ends it. A name loses any `_c` at its end. */
void put_name(const char *name);
void put_word(const char *word);
void put_number(long long number);
void put_unsupported(const char *call, const char *reason);

/* Each wrapper calls these three in turn, with the real call after the first. It may write and use the tables only
 * if the second gives true, and until the third. */
void enter_call(void);
bool begin_entry(const char *call, int result);
void leave_call(void);

/* Calls between these two are MPI's own, and are not recorded. Any other call within a call is a callback's. */
void mute(void);
void unmute(void);

/* Whether a call of a profiling name comes from a wrapper or MPI, and not from Fortran's bindings. */
bool is_in_call(void);
/* Between these two, `is_in_call` overlooks the current call. The second takes what the first gave. */
int begin_callbacks(void);
void end_callbacks(int outer);

/* Takes that much off the work that has not been written yet. */
void count_as_spin(long long nanoseconds);

/* polls.c */

/* A call begins after that much CPU time. */
void note_pause(long long nanoseconds);
/* The current call is a test or probe, and `target` stands for what it asks for. This comes before its lines. */
void note_poll(uint64_t target, bool has_found);
/* The current call has nothing to wait for, as with a null request. It neither starts nor ends a polling loop. */
void note_idle_call(void);
void note_line(void);

/* Adds a word to a `target`. */
static inline uint64_t mix(uint64_t target, uint64_t word) { return (target + 1) * 0x9e3779b97f4a7c15u + word; }

#pragma GCC visibility pop

/* The body of a wrapper: makes the `call`, and then runs the statements that record it. */
#define RECORD(call, ...)                \
    enter_call();                        \
    const int result = call;             \
    if (begin_entry(__func__, result)) { \
        __VA_ARGS__;                     \
    }                                    \
    leave_call();                        \
    return result

#endif
