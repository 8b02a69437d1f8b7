/* Tells a loop that only waits from a rank that turns to other things when a test or probe finds nothing. */

#include "journal.h"

/* Less CPU time than this between an empty poll and the next poll is the waiting loop itself, and no work. */
enum { LONGEST_SPIN_NS = 10000 };
/* Less work than this between the polls of one loop may be an interrupt. */
enum { LEAST_WORK_NS = 100000 };

/* The empty polls since the last line, what the latest asked for, and the pauses after them that count as work. */
static struct loop {
    long long polls, long_pauses, work;
    uint64_t target;
} loop;

static bool follows_empty_poll, has_moved_on;
/* The CPU time before the current call, if an empty poll came before that. Otherwise it is negative. */
static long long pause = -1;

void note_pause(long long nanoseconds) {
    pause = follows_empty_poll ? nanoseconds : -1;
    follows_empty_poll = false;
}

static void count_pause(void) {
    if (pause >= LONGEST_SPIN_NS) {
        loop.long_pauses++;
        loop.work += pause;
    } else if (pause >= 0) {
        count_as_spin(pause);
    }
    pause = -1;
}

void note_idle_call(void) {
    follows_empty_poll = pause >= 0;
    count_pause();
}

void note_poll(uint64_t target, bool has_found) {
    count_pause();
    has_moved_on |= loop.polls > 0 && target != loop.target;
    if (!has_found) {
        loop.polls++;
        loop.target = target;
        follows_empty_poll = true;
        return;
    }
    has_moved_on |= 2 * loop.long_pauses > loop.polls && loop.work > LEAST_WORK_NS;
    loop = (struct loop){0};
    if (has_moved_on) put_name("choice");
    has_moved_on = false;
}

void note_line(void) {
    has_moved_on |= loop.polls > 0;
    loop = (struct loop){0};
    pause = -1;
}
