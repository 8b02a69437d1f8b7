/* Steered requests. The simulator says which of them a wait or test ends, and only then is the real side finished.
 *
 * A handle that is not in the table is foreign: MPI itself has it under way, as for MPI_PROC_NULL or a file. */

#include <stdlib.h>
#include <string.h>

#include "steering.h"

struct operation {
    uintptr_t handle;
    /* 0 unless the simulator has it under way. */
    long long number;
    /* Whether it has been started, and no wait or test has ended it yet. */
    bool is_active;
    /* Its real side is at most one of these. A send has none. */
    struct receive *receive;
    struct exchange *exchange;
    MPI_Request real;
    MPI_Status status;
    /* NULL unless it is persistent. The fields after it are what it starts. */
    const char *started_as;
    struct buffer buffer;
    struct envelope envelope;
    MPI_Comm comm;
};

static void *operations;

static struct operation *find(MPI_Request handle) { return find_item(&operations, (uintptr_t)handle); }

static MPI_Status empty_status(void) {
    static MPI_Status status;
    static bool is_known;
    if (!is_known) PMPI_Wait(&(MPI_Request){MPI_REQUEST_NULL}, &status);
    is_known = true;
    return status;
}

static int query_nothing(void *state, MPI_Status *status) {
    (void)state;
    *status = empty_status();
    return MPI_SUCCESS;
}

static int free_nothing(void *state) { return (void)state, MPI_SUCCESS; }

static int cancel_nothing(void *state, int is_complete) { return (void)state, (void)is_complete, MPI_SUCCESS; }

static void activate(struct operation *operation, long long number) {
    operation->number = number;
    operation->is_active = true;
    operation->real = MPI_REQUEST_NULL;
    operation->status = empty_status();
}

void adopt_request(MPI_Request *request, long long number) {
    const MPI_Request real = *request;
    /* A generalized request gives a handle that Fortran's bindings can convert. */
    PMPI_Grequest_start(query_nothing, free_nothing, cancel_nothing, NULL, request);
    struct operation *operation = ensure_item(&operations, (uintptr_t)*request, sizeof *operation);
    activate(operation, number);
    operation->real = real;
    count_background_work(real != MPI_REQUEST_NULL);
}

static void discard(MPI_Request *request) {
    struct operation *operation = find(*request);
    if (operation->started_as) release(&operation->buffer);
    else PMPI_Grequest_complete(*request);
    remove_item(&operations, operation->handle);
    PMPI_Request_free(request);
}

void attach_exchange(MPI_Request request, struct exchange *exchange) { find(request)->exchange = exchange; }

int start_receive(const char *call, struct buffer room, struct envelope from, MPI_Comm comm, MPI_Request *request) {
    if (!steered_group(comm, from, true) || room.count < 0) return DECLINED;
    const long long number = new_request_number();
    *request = MPI_REQUEST_NULL;
    adopt_request(request, number);
    find(*request)->receive = open_receive(call, number, room, from, comm);
    return MPI_SUCCESS;
}

void keep_steered(const char *call, struct buffer buffer, struct envelope envelope, MPI_Comm comm,
                  MPI_Request request) {
    struct group *group = steered_group(comm, envelope, true);
    if (!group) return;
    group->is_kept = true;
    struct operation *operation = ensure_item(&operations, (uintptr_t)request, sizeof *operation);
    operation->started_as = call;
    operation->buffer = hold(buffer);
    operation->envelope = envelope;
    operation->comm = comm;
}

static int start(struct operation *it) {
    MPI_Request started = MPI_REQUEST_NULL;
    const bool is_receive = strcmp(it->started_as, "MPI_Irecv") == 0;
    const int result =
        (is_receive ? start_receive : send_steered)(it->started_as, it->buffer, it->envelope, it->comm, &started);
    if (result != MPI_SUCCESS) return result == DECLINED ? MPI_ERR_REQUEST : result;
    activate(it, find(started)->number);
    it->receive = find(started)->receive;
    discard(&started);
    return MPI_SUCCESS;
}

int start_steered(int count, MPI_Request all[]) {
    int result = MPI_SUCCESS;
    for (int index = 0; index < count && result == MPI_SUCCESS; index++) {
        struct operation *operation = find(all[index]);
        result = operation && operation->started_as ? start(operation) : PMPI_Start(&all[index]);
    }
    return result;
}

/* Does the real side of an operation that the simulator has ended, and leaves its status. */
static void finish(struct operation *it) {
    int result = MPI_SUCCESS;
    if (it->receive) result = finish_receive(it->receive, &it->status);
    if (it->exchange) result = finish_exchange(it->exchange);
    if (it->real != MPI_REQUEST_NULL) {
        result = await_real(&it->real, &it->status);
        count_background_work(-1);
    }
    it->receive = NULL, it->exchange = NULL, it->real = MPI_REQUEST_NULL;
    if (result != MPI_SUCCESS || it->number) it->status.MPI_ERROR = result;
    it->number = 0;
}

/* The requests of one wait or test. */
struct call {
    int count;
    MPI_Request *handles;
    /* NULL for a request that is null, foreign or inactive. */
    struct operation **active;
    /* How many are active, how many of those the simulator has under way, and how many are foreign. */
    int started, simulated, foreign;
};

static struct call look_up(int count, MPI_Request handles[]) {
    struct call call = {count, handles, allocate((size_t)count, sizeof *call.active), 0, 0, 0};
    for (int index = 0; index < count; index++) {
        struct operation *operation = find(handles[index]);
        call.active[index] = operation && operation->is_active ? operation : NULL;
        call.started += call.active[index] != NULL;
        call.simulated += operation && operation->number;
        call.foreign += !operation && handles[index] != MPI_REQUEST_NULL;
    }
    return call;
}

static bool is_foreign(const struct call *call, int index) {
    return call->foreign > 0 && call->handles[index] != MPI_REQUEST_NULL && !find(call->handles[index]);
}

static long long number_at(const struct call *call, int index) {
    return call->active[index] ? call->active[index]->number : 0;
}

/* Gives the numbers of the requests that the call may end now, in its order. */
static struct answer ask_about(const struct call *call, enum quorum quorum, bool waits) {
    uint64_t target = quorum;
    for (int index = 0; index < call->count; index++) target = mix(target, (uint64_t)number_at(call, index));
    if (waits) end_polling();
    else if (is_known_empty(target)) return (struct answer){0};
    put_question(waits ? "wait" : "test");
    put_word((const char *[]){[ALL] = "all", [ANY] = "any", [SOME] = "some"}[quorum]);
    for (int index = 0; index < call->count; index++) {
        if (number_at(call, index)) put_number(number_at(call, index));
    }
    const struct answer answer = await_answer();
    if (!waits) note_answer(answer.length > 0);
    return answer;
}

bool has_ended(long long number) {
    struct operation operation = {.number = number}, *active = &operation;
    return ask_about(&(struct call){.count = 1, .active = &active}, ALL, false).length > 0;
}

/* Whether the call may end all of its requests. */
static bool may_end_all(const struct call *call, bool waits) {
    bool is_decided = waits;
    for (int index = 0, done; index < call->count; index++) {
        const struct operation *operation = call->active[index];
        if (operation && operation->receive && is_undecided(operation->receive)) is_decided = false;
        if (waits || !is_foreign(call, index)) continue;
        PMPI_Request_get_status(call->handles[index], &done, MPI_STATUS_IGNORE);
        if (!done) return keep_pace(), false;
    }
    return is_decided || call->simulated == 0 || ask_about(call, ALL, waits).length > 0;
}

/* Ends one foreign request, if MPI can, and gives its index. MPI_UNDEFINED means that none is active, and -1 that none
 * is complete. */
static int end_foreign(const struct call *call, MPI_Status *status) {
    int found = MPI_UNDEFINED;
    for (int index = 0, done, which; index < call->count && found < 0; index++) {
        if (!is_foreign(call, index)) continue;
        PMPI_Testany(1, &call->handles[index], &which, &done, status);
        if (!done || which != MPI_UNDEFINED) found = done ? index : -1;
    }
    return found;
}

/* Lists the requests that a call for any or some of them may end, and gives how many. A foreign one has been ended. */
static int choose(const struct call *call, enum quorum quorum, bool waits, int chosen[], MPI_Status *foreign_status) {
    for (int index = 0; index < call->count; index++) {
        if (call->active[index] && !number_at(call, index)) return chosen[0] = index, 1;
    }
    struct wait wait = {0};
    for (;; doze(&wait)) {
        const int foreign = end_foreign(call, foreign_status);
        int count = foreign >= 0 ? 1 : foreign == MPI_UNDEFINED && call->simulated == 0 ? MPI_UNDEFINED : 0;
        if (count == 1) chosen[0] = foreign;
        if (count == 0 && call->simulated == 0) keep_pace();
        if (count == 0 && call->simulated > 0) {
            const struct answer done = ask_about(call, quorum, waits && foreign == MPI_UNDEFINED);
            for (int index = 0; (size_t)count < done.length; index++) {
                if (number_at(call, index) == done.numbers[count]) chosen[count++] = index;
            }
        }
        if (count != 0 || !waits) return end_wait(&wait), count;
    }
}

/* Writes the line for the `count` chosen requests. Without `chosen`, they are the first ones. */
static void put_ending(const char *name, const struct call *call, int count, const int chosen[]) {
    bool has_line = false;
    for (int place = 0; place < count; place++) {
        const long long number = number_at(call, chosen ? chosen[place] : place);
        if (number && !has_line) put_name(name);
        if (number) put_number(number), has_line = true;
    }
}

/* Ends one request of a wait or test, and gives its error. */
static int end(const struct call *call, int index, MPI_Status *status) {
    struct operation *operation = call->active[index];
    if (!operation) {
        *status = empty_status();
        return status->MPI_ERROR = is_foreign(call, index) ? await_real(&call->handles[index], status) : MPI_SUCCESS;
    }
    finish(operation);
    *status = operation->status;
    operation->is_active = false;
    if (!operation->started_as) discard(&call->handles[index]);
    return status->MPI_ERROR;
}

int complete_steered(const char *name, enum quorum quorum, int count, MPI_Request all[], struct outcome outcome) {
    if (count < 0 || (count > 0 && !all)) return DECLINED;
    const struct call call = look_up(count, all);
    if (outcome.done && call.foreign > 0 && call.started == 0) {
        /* Only MPI's own test makes some of its requests progress, such as those of MPICH's files. */
        free(call.active);
        return keep_pace(), DECLINED;
    }
    MPI_Status ignored = {0}, *first_status = outcome.statuses ? outcome.statuses : &ignored;
    int completed;
    if (quorum == ALL) {
        completed = may_end_all(&call, !outcome.done) ? count : -1;
        if (outcome.done) *outcome.done = completed >= 0;
    } else {
        completed = choose(&call, quorum, !outcome.done, outcome.indices, first_status);
        if (outcome.done) *outcome.done = completed != 0;
        if (outcome.completed) *outcome.completed = completed;
        if (quorum == ANY && completed != 1) *outcome.indices = MPI_UNDEFINED;
        if (quorum == ANY && completed == MPI_UNDEFINED) *first_status = empty_status();
    }
    put_ending(name, &call, completed, outcome.indices);
    int result = MPI_SUCCESS;
    for (int place = 0; place < completed; place++) {
        const int index = quorum == ALL ? place : outcome.indices[place];
        if (quorum != ALL && !call.active[index]) continue;
        const int error = end(&call, index, outcome.statuses ? &outcome.statuses[place] : &ignored);
        if (error != MPI_SUCCESS) result = outcome.has_one_status ? error : MPI_ERR_IN_STATUS;
    }
    free(call.active);
    return result;
}

int get_status_steered(const char *call, MPI_Request request, int *done, MPI_Status *status) {
    struct operation *operation = find(request);
    if (!operation || !operation->is_active) return DECLINED;
    if (!(*done = !operation->number || has_ended(operation->number))) return MPI_SUCCESS;
    if (operation->number) put_numbered(call, operation->number);
    finish(operation);
    *status = operation->status;
    return status->MPI_ERROR;
}

/* Only a receive can be cancelled, and only until the simulator has matched it. */
int cancel_steered(MPI_Request request) {
    struct operation *operation = find(request);
    if (!operation) return DECLINED;
    if (!operation->receive || is_matched(operation->receive)) return MPI_SUCCESS;
    end_polling();
    put_question("cancel");
    put_number(operation->number);
    if (await_answer().length == 0) return MPI_SUCCESS;
    put_numbered("cancelled", operation->number);
    abandon_receive(operation->receive, true);
    operation->receive = NULL;
    return PMPI_Status_set_cancelled(&operation->status, true);
}

int free_steered(const char *call, MPI_Request *request) {
    struct operation *operation = request ? find(*request) : NULL;
    if (!operation) return DECLINED;
    if (operation->number) put_numbered(call, operation->number);
    if (operation->receive) abandon_receive(operation->receive, false);
    discard(request);
    return MPI_SUCCESS;
}
