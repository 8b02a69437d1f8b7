/* For `gcs record`: tells a loop that only waits from a rank that turns to other things when a test or probe finds
 * nothing. A loop's time is left out only if it ends with a poll that succeeds. */

#include "journal.h"

/* Less CPU time than this between an empty poll and the next poll is the waiting loop itself, and no work. A rank that
 * has slept in between wakes up to cold caches, and is allowed more. */
enum { LONGEST_SPIN_NS = 10000, LONGEST_WAKING_NS = 50000 };
/* Less work than this between the polls of one loop may be an interrupt. So may pauses that are this short in the
 * mean, if there are so many polls for each. */
enum { LEAST_WORK_NS = 100000, POLLS_AN_INTERRUPT = 100 };

/* The empty polls since the last line, what the latest asked for, and the long and the short pauses after them. */
static struct loop {
    long long polls, long_pauses, work, spin;
    uint64_t target;
} loop;

static bool follows_empty_poll, has_slept, has_moved_on;
/* The CPU time before the current call, if an empty poll came before that. Otherwise it is negative. */
static long long pause = -1;

void note_pause(long long nanoseconds) {
    pause = follows_empty_poll ? nanoseconds : -1;
    follows_empty_poll = false;
}

void note_sleep(void) { has_slept = true; }

static void count_pause(void) {
    if (pause >= (has_slept ? LONGEST_WAKING_NS : LONGEST_SPIN_NS)) {
        loop.long_pauses++;
        loop.work += pause;
    } else if (pause >= 0) {
        loop.spin += pause;
    }
    pause = -1;
    has_slept = false;
}

void note_idle_call(void) {
    follows_empty_poll = pause >= 0;
    count_pause();
}

void note_poll(uint64_t target, bool has_found) {
    if (is_steered) return;
    count_pause();
    has_moved_on |= loop.polls > 0 && target != loop.target;
    if (!has_found) {
        loop.polls++;
        loop.target = target;
        follows_empty_poll = true;
        return;
    }
    has_moved_on |= 2 * loop.long_pauses > loop.polls && loop.work > LEAST_WORK_NS;
    if (loop.long_pauses * POLLS_AN_INTERRUPT < loop.polls && loop.work < loop.long_pauses * LEAST_WORK_NS) {
        loop.spin += loop.work;
    }
    unwritten.work -= loop.spin;
    unwritten.spin += loop.spin;
    loop = (struct loop){0};
    if (has_moved_on) put_name("choice");
    has_moved_on = false;
}

void note_line(void) {
    has_moved_on |= loop.polls > 0;
    loop = (struct loop){0};
    pause = -1;
}
