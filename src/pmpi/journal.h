/* A rank's file and its CPU clock. docs/recording.md has the format. */
#ifndef GCS_JOURNAL_H
#define GCS_JOURNAL_H

#include <stdbool.h>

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
void enter_call(bool is_poll);
bool begin_entry(const char *call, int result);
void leave_call(void);
bool is_in_call(void);

/* The current call is a test or probe that has found nothing. */
void note_empty_poll(void);

#pragma GCC visibility pop

/* The body of a wrapper: makes the `call`, and then runs the statements that record it. */
#define WRAP(is_poll, call, ...)         \
    enter_call(is_poll);                 \
    const int result = call;             \
    if (begin_entry(__func__, result)) { \
        __VA_ARGS__;                     \
    }                                    \
    leave_call();                        \
    return result

#define RECORD(call, ...) WRAP(false, call, __VA_ARGS__)
#define RECORD_POLL(call, ...) WRAP(true, call, __VA_ARGS__)

#endif
