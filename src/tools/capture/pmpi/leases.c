/* Spares a steered rank the question to the simulator in each turn of a loop that polls, sleeps or reads the clock.
 *
 * An answer is leased: it holds for as long as the simulator says, and at least for a small part of the time that the
 * loop has taken so far. And a loop that does nothing but poll is parked: it takes no further turn until the simulator
 * has news for the rank. */
#define _POSIX_C_SOURCE 200809L

#include <string.h>

#include "steering.h"

/* What a poll that finds nothing costs, about as much as in MPI. */
enum { POLL_NS = 50 };
/* A poll's answer holds for that part of the loop's time, and the clock's, which is extrapolated, for a larger one. */
enum { POLL_LEASE_PART = 128, SHORTEST_POLL_LEASE_NS = 1000, CLOCK_LEASE_PART = 8 };
/* A loop does nothing if that many turns have taken less than this for each poll, and have left the program's registers
 * and the top of its stack unchanged. */
enum { IDLE_TURNS = 8, IDLE_PAUSE_NS = 40, STACK_WORDS = 256 };
/* So does a loop that has polled this often and for this long, with no more work than this for each poll. */
enum { ENDLESS_POLLS = 1000000, ENDLESS_SECONDS = 5, ENDLESS_PAUSE_NS = 1000, ENDLESS_WAKING_NS = 20000 };
/* A parked loop that works this long between two polls has not been idle after all. */
enum { WORKING_PAUSE_NS = 1000000 };

/* What a loop polls for. The counts are those at its latest poll. */
struct target {
    uintptr_t hash;
    uint64_t caller_state;
    long long work, polls, parkings;
    long long turns, idle_turns, leased_until;
};

enum mode { TURNING, PARKING, PARKING_FOR_GOOD };

/* The polls, sleeps and readings of the clock since the rank's last other call. */
static struct loop {
    bool has_begun, has_slept, has_read_clock, has_been_parked;
    enum mode mode;
    void *targets;
    struct target *latest;
    /* The rank's own time and work, and the wall clock, at its start. */
    long long began, first_work, began_on_wall;
    long long polls, parkings, parked_time;
    /* The rank's work and sleep at the latest answer about the time, which is missing before the first. */
    bool knows_time;
    long long known_time, known_work, known_sleep;
} loop;

static long long total_sleep, polling_cost, latest_reading;
/* The simulated time that a nanosecond of work has taken lately. */
static double slowdown = 1;
static const char *caller_frame;

static long long own_work(void) { return total_work + polling_cost; }

static long long own_time(void) { return own_work() + total_sleep; }

static void begin_loop(void) {
    if (!loop.has_begun) loop = (struct loop){.has_begun = true, .began = own_time(), .first_work = total_work};
}

/* The loop goes on although its poll has not succeeded, so a replay has to wait as long as the simulator did. */
static void stop_parking(void) {
    if (loop.parked_time > 0) {
        put_ahead("parked");
        put_number(loop.parked_time);
    }
    loop.mode = TURNING, loop.parked_time = 0, loop.knows_time = false;
}

void end_polling(void) {
    if (!loop.has_begun) return;
    stop_parking();
    clear_table(&loop.targets);
    loop.has_begun = false;
}

__attribute__((noinline)) void note_frame(void) { caller_frame = __builtin_frame_address(0); }

/* The wrapper has saved the registers on the stack, and a thread has more than STACK_WORDS above its first frame. */
static uint64_t hash_caller_state(void) {
    uint64_t words[STACK_WORDS], hash = 0;
    memcpy(words, caller_frame + 2 * sizeof(void *), sizeof words);
    for (int word = 0; word < STACK_WORDS; word++) hash += words[word] * (2 * (uint64_t)word + 1) * 0x9e3779b97f4a7c15u;
    return hash;
}

static bool is_endless(void) {
    if (loop.polls % 4096 != 0 || (loop.has_read_clock && !loop.has_slept)) return false;
    const long long now = nanoseconds_of(CLOCK_MONOTONIC), pause = (total_work - loop.first_work) / loop.polls;
    if (!loop.began_on_wall) loop.began_on_wall = now;
    return loop.polls >= ENDLESS_POLLS && now - loop.began_on_wall > ENDLESS_SECONDS * 1000000000LL &&
           pause < (loop.has_slept ? ENDLESS_WAKING_NS : ENDLESS_PAUSE_NS);
}

/* A parking loop takes no time. It polls once for each of its targets, and is parked when it comes round again. */
static void take_parking_turn(struct target *target) {
    unwritten.work = unwritten.sleep = 0;
    if (target->parkings == loop.parkings) {
        const long long before = answered_at;
        const bool has_news = ask(loop.mode == PARKING ? "park" : "park_for_good").length > 0;
        loop.parked_time += answered_at - before;
        loop.parkings++;
        if (!has_news) stop_parking();
    }
    target->parkings = loop.parkings;
}

bool is_known_empty(uint64_t hash) {
    begin_loop();
    struct target *target = loop.latest = ensure_item(&loop.targets, (uintptr_t)hash, sizeof *target);
    const uint64_t state = hash_caller_state();
    const bool has_changed = target->turns++ > 0 && state != target->caller_state;
    const bool was_short = total_work - target->work < IDLE_PAUSE_NS * (++loop.polls - target->polls);
    target->idle_turns = has_changed ? 0 : target->idle_turns + was_short;
    target->caller_state = state, target->work = total_work, target->polls = loop.polls;

    if (loop.mode == PARKING && (has_changed || last_pause > WORKING_PAUSE_NS)) stop_parking();
    if (loop.mode != TURNING) return take_parking_turn(target), false;
    const bool is_idle = target->idle_turns >= IDLE_TURNS && 2 * target->idle_turns > target->turns;
    if (is_idle && !loop.has_slept && !loop.has_read_clock && !loop.has_been_parked) loop.mode = PARKING;
    else if (is_endless()) loop.mode = PARKING_FOR_GOOD;
    if (loop.mode != TURNING) {
        loop.has_been_parked = true;
        target->parkings = ++loop.parkings;
        return false;
    }
    unwritten.work += POLL_NS, polling_cost += POLL_NS;
    return own_time() < target->leased_until;
}

/* An answer has just come. */
static void learn_time(void) {
    const long long work = own_work() - loop.known_work, sleep = total_sleep - loop.known_sleep;
    if (loop.knows_time && work > SHORTEST_POLL_LEASE_NS && loop.mode == TURNING) {
        slowdown = (double)(answered_at - loop.known_time - sleep) / (double)work;
    }
    loop.knows_time = true, loop.known_time = answered_at, loop.known_work = own_work(), loop.known_sleep = total_sleep;
}

static long long greatest(long long a, long long b) { return a > b ? a : b; }

void note_answer(bool has_found) {
    if (has_found) {
        loop.parked_time = 0;
        end_polling();
        return;
    }
    /* Until the pace of this loop's work is known, the rank cannot tell when the simulator's time is up. */
    const long long granted = loop.knows_time ? answer_holds_for : 0;
    learn_time();
    const long long least = greatest((own_time() - loop.began) / POLL_LEASE_PART, SHORTEST_POLL_LEASE_NS);
    loop.latest->leased_until =
        own_time() + greatest(least, slowdown > 1 ? (long long)((double)granted / slowdown) : granted);
}

/* The simulated time, from the answer to that question or from an earlier one. */
static long long estimate_time(const char *question) {
    begin_loop();
    if (loop.mode == PARKING) stop_parking();
    if (loop.mode == PARKING_FOR_GOOD) return answered_at;
    const long long work = own_work() - loop.known_work, sleep = total_sleep - loop.known_sleep;
    if (loop.knows_time && work + sleep < (own_time() - loop.began) / CLOCK_LEASE_PART) {
        return loop.known_time + (long long)(slowdown * (double)work) + sleep;
    }
    ask(question);
    learn_time();
    return answered_at;
}

long long read_clock(void) {
    unwritten.work += POLL_NS, polling_cost += POLL_NS;
    const long long now = estimate_time("time");
    loop.has_read_clock = true;
    return latest_reading = greatest(now, latest_reading);
}

long long last_reading(void) { return latest_reading; }

void keep_pace(void) {
    unwritten.work += POLL_NS, polling_cost += POLL_NS;
    estimate_time("pace");
}

void add_sleep(long long nanoseconds) {
    begin_loop();
    unwritten.sleep += nanoseconds, total_sleep += nanoseconds;
    loop.has_slept = true;
    estimate_time("pace");
}
