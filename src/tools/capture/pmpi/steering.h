/* What only `gcs exec` needs. docs/exec.md says how it works.
 *
 * The simulator waits for a rank's next line, while other ranks may wait for the simulator's answers. So no real call
 * may depend on more than its simulated twin does, and a call writes its line before it waits. All functions here are
 * for use between `begin_entry` and `end_entry`. Those that give an int give MPI's code, or DECLINED. */
#ifndef GCS_STEERING_H
#define GCS_STEERING_H

#include "recorder.h"

#pragma GCC visibility push(hidden)

/* simulator.c */

/* A communicator of the whole world for our own messages. */
extern MPI_Comm private_world;
/* The simulated nanoseconds at the latest answer, and for how much longer a failed poll would fail again. */
extern long long answered_at, answer_holds_for;
extern int simulator;

void join_simulator(const char *folder, int rank, int ranks);
/* For when gcs has stopped the run, and says why. */
_Noreturn void end_quietly(void);
/* Returns when the simulation has ended. */
void outlast_simulation(void);
/* Gives how many bytes it has sent without waiting. */
size_t offer_to_simulator(const char *bytes, size_t length);
void send_to_simulator(const char *bytes, size_t length);
/* Begins the line of a question, and waits for the answer to the line that has been written. */
void put_question(const char *what);
struct answer {
    size_t length;
    const int64_t *numbers;
} await_answer(void);
/* A question without further words. */
struct answer ask(const char *what);

/* waiting.c */

void open_board(const char *folder, int rank, int ranks);
/* The time that the first rank to call it has given. */
long long agree_on_start(long long now);
/* They tell the simulator that the rank has entered a call; and that it runs the program's code, where its unwritten
 * work is its CPU time less `origin`. */
void show_calling(bool is_second_thread);
void show_working(long long origin);
/* For a real call that waits for other ranks. */
void prepare_to_block(void);
/* Wakes a rank of the world, if it sleeps. */
void ring(int rank);
/* Counts the messages to a rank of the world that have not left their sender yet. */
void count_incoming(int rank, int change);
/* Counts what needs this rank's MPI to progress without a `ring`, such as a non-blocking collective. */
void count_background_work(int change);
/* Counts the ranks that wait for an answer. */
void count_askers(int change);
/* Returns when all members have come. It sends no message. */
void meet(const char *call, struct group *group);

struct wait {
    /* The events of the simulator's socket that end a sleep, or 0 in a wait for other ranks. */
    short events;
    int turns;
    long long since;
};
/* One turn of a waiting loop, which keeps MPI progressing. Early turns yield the core, and later ones sleep. */
void doze(struct wait *wait);
void end_wait(const struct wait *wait);
int await_real(MPI_Request *request, MPI_Status *status);
void stop_progress(void);

/* copies.c */

struct buffer {
    void *data;
    MPI_Count count;
    MPI_Datatype type;
};

/* The same buffer with a datatype that outlasts the program's, until `release`. */
struct buffer hold(struct buffer buffer);
void release(struct buffer *held);
int post_receive(struct buffer room, int from, int tag, MPI_Comm comm, MPI_Request *request);

/* Packed data, which any number of sends may use until `drop_copy`. NULL if MPI has refused it with `error`. */
struct copy *copy_of(struct buffer buffer, MPI_Comm comm, int *error);
/* It never waits. `to` counts in `comm`, and is `world_rank` in the world. */
int send_copy(struct copy *copy, int to, int world_rank, int tag, MPI_Comm comm);
void drop_copy(struct copy *copy);
/* Frees the copies that have left. */
void sweep_copies(void);
/* If the copies take much memory, this waits for the simulator, and so for the receivers, to catch up. */
void limit_copies(void);

/* receives.c */

/* A source and a tag, as a call gives them. */
struct envelope {
    int peer, tag;
};

/* NULL unless the simulator can play a transfer with that envelope. MPI itself then ignores or refuses it. */
struct group *steered_group(MPI_Comm comm, struct envelope envelope, bool is_receive);
int send_steered(const char *call, struct buffer data, struct envelope to, MPI_Comm comm, MPI_Request *request);
int receive_steered(const char *call, struct buffer room, struct envelope from, MPI_Comm comm, MPI_Status *status);
int exchange_steered(const char *call, struct buffer data, struct envelope to, struct buffer room, struct envelope from,
                     MPI_Comm comm, MPI_Status *status);
/* Fills in the wildcards of `from`, and declines once the real probe will find that message. Without `found` it waits
 * for one. */
int probe_steered(struct envelope *from, MPI_Comm comm, int *found);

/* A non-blocking receive, whose line it writes. MPI hears of it only at `finish_receive`, which frees it. */
struct receive *open_receive(const char *call, long long number, struct buffer room, struct envelope from,
                             MPI_Comm comm);
/* Whether the simulator has to say what it, or a receive before it, has matched. */
bool is_undecided(const struct receive *receive);
bool is_matched(const struct receive *receive);
void note_match(long long number, int member, int tag);
int finish_receive(struct receive *receive, MPI_Status *status);
/* For a receive that nobody will wait for. */
void abandon_receive(struct receive *receive, bool is_cancelled);
bool has_open_receives(MPI_Comm comm);
void close_receives(void);

/* exchanges.c: a collective as messages from the ranks that have data straight to those that need them. */

/* It has room for that many `take`s. NULL unless the rank is steered, and the functions below then do nothing. */
struct exchange *open_exchange(struct group *group, int most_takes);
/* Sends to the members from `first` until `end`. `slot` tells the messages between two members apart. */
void give(struct exchange *exchange, struct buffer data, int first, int end, int slot);
void take(struct exchange *exchange, struct buffer room, int member, int slot);
/* Combines what the members from `first` until `end` give, in that order. */
void fold(struct exchange *exchange, struct buffer result, MPI_Op op, int first, int end);
/* Finishes it, or leaves that to the wait for its `request`. */
int close_exchange(struct exchange *exchange, MPI_Request *request);
int finish_exchange(struct exchange *exchange);

/* operations.c: the program's requests. Their handles stand for what the simulator has under way. */

enum quorum { ALL, ANY, SOME };

/* Replaces the handle, whose real request may be MPI_REQUEST_NULL, by one for the operation with that number. */
void adopt_request(MPI_Request *request, long long number);
void attach_exchange(MPI_Request request, struct exchange *exchange);
int start_receive(const char *call, struct buffer room, struct envelope from, MPI_Comm comm, MPI_Request *request);
void keep_steered(const char *call, struct buffer buffer, struct envelope envelope, MPI_Comm comm, MPI_Request request);
int start_steered(int count, MPI_Request all[]);
/* A wait, or with `done` a test. It sets `completed` to how many requests it has ended, or to MPI_UNDEFINED if none is
 * active, and `indices` to which. With ALL, those two are NULL. `statuses` is NULL if they are ignored. */
struct outcome {
    int *done, *completed, *indices;
    MPI_Status *statuses;
    bool has_one_status;
};
int complete_steered(const char *call, enum quorum quorum, int count, MPI_Request all[], struct outcome outcome);
int get_status_steered(const char *call, MPI_Request request, int *done, MPI_Status *status);
/* Whether the simulator has ended the operation with that number. It is a poll. */
bool has_ended(long long number);
int cancel_steered(MPI_Request request);
int free_steered(const char *call, MPI_Request *request);

/* leases.c */

/* A wrapper of a poll begins with this, so that `is_known_empty` can see the program's registers and stack. */
#define NOTE_CALLER() (__builtin_unwind_init(), note_frame())
void note_frame(void);
/* Whether a poll for `target` has nothing to find. If not, the simulator has to be asked, and `note_answer` follows. */
bool is_known_empty(uint64_t target);
void note_answer(bool has_found);
/* The simulated nanoseconds. */
long long read_clock(void);
/* What the last `read_clock` gave. */
long long last_reading(void);
/* Keeps a rank that waits outside MPI from running far ahead of those that it waits for. */
void keep_pace(void);
void add_sleep(long long nanoseconds);
/* The rank makes a call that is no poll. */
void end_polling(void);

/* clocks.c */

/* The program's wall clocks show simulated time from the first of these on, and run freely again after the second. */
void take_over_clocks(void);
void release_clocks(void);
/* For MPI's own code outside `enter_call`, which sets timers for its other threads. Calls of it nest. */
void show_real_clocks(bool from_now_on);

#pragma GCC visibility pop

#endif
