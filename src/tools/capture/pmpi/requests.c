/* Requests, from their start to the wait or test that completes them. Each start has a new number. */

#include <stdlib.h>
#include <string.h>

#include "steering.h"

struct request {
    uintptr_t handle;
    /* 0 while it is not under way. */
    long long number;
    /* NULL unless it is persistent. */
    const char *started_as;
    struct transfer transfer;
    bool is_cancelled;
    /* MPI may give out the handle again before the thread that has completed this request has written that down. */
    struct request *successor;
};

static void *requests;

static struct request *find(MPI_Request handle) { return find_item(&requests, (uintptr_t)handle); }

static int give_status(void *kept, MPI_Status *status) {
    *status = *(const MPI_Status *)kept;
    return MPI_SUCCESS;
}

static int free_status(void *kept) {
    free(kept);
    return MPI_SUCCESS;
}

static int ignore_cancel(void *kept, int is_complete) {
    (void)kept, (void)is_complete;
    return MPI_SUCCESS;
}

/* MPI gives one handle to all requests that are complete at once, so a wait would not say which it is for. This
 * exchanges such a request for a generalized one with the same status. */
static void give_own_handle(MPI_Request *variable) {
    MPI_Status *kept = allocate(1, sizeof *kept);
    int is_complete = 0;
    PMPI_Test(variable, &is_complete, kept);
    if (!is_complete) {
        free(kept);
        return;
    }
    kept->MPI_ERROR = MPI_SUCCESS;
    PMPI_Grequest_start(give_status, free_status, ignore_cancel, kept, variable);
    PMPI_Grequest_complete(*variable);
}

static struct request *keep(MPI_Request handle) {
    struct request *kept = ensure_item(&requests, (uintptr_t)handle, sizeof *kept);
    while (kept->successor) kept = kept->successor;
    if (kept->number) kept = kept->successor = allocate(1, sizeof *kept);
    *kept = (struct request){.handle = (uintptr_t)handle};
    return kept;
}

static void drop(struct request *request) {
    struct request *successor = request->successor;
    if (successor) *request = *successor;
    else remove_item(&requests, request->handle);
    free(successor);
}

static struct request *add(MPI_Request *variable) {
    if (find(*variable)) give_own_handle(variable);
    return keep(*variable);
}

void keep_unwritten(MPI_Request *request) {
    if (request && !is_steered) add(request);
}

long long new_request_number(void) {
    static long long last_number;
    return ++last_number;
}

void put_numbered(const char *name, long long number) {
    put_name(name);
    put_number(number);
}

void put_call(const char *call, MPI_Request *request) {
    put_name(call);
    if (!request) return;
    const long long number = new_request_number();
    put_number(number);
    if (is_steered) adopt_request(request, number);
    else add(request)->number = number;
}

static void start(const char *call, struct request *request) {
    if (request->transfer.communicator == UNKNOWN_COMMUNICATOR) return;
    request->is_cancelled = false;
    put_numbered(call, request->number = new_request_number());
    put_transfer(&request->transfer);
}

void start_transfer(const char *call, MPI_Request *request, struct transfer transfer) {
    /* It has been declined, so the simulator has no part in it. */
    if (is_steered) return;
    struct request *added = add(request);
    added->transfer = transfer;
    start(call, added);
}

void keep_persistent(const char *call, const MPI_Request *request, struct transfer transfer) {
    struct request *added = keep(*request);
    added->transfer = transfer;
    added->started_as = call;
}

static void start_persistent(int count, const MPI_Request handles[]) {
    for (int index = 0; index < count; index++) {
        struct request *request = find(handles[index]);
        if (request && request->started_as) start(request->started_as, request);
    }
}

int MPI_Start(MPI_Request *request) {
    STEER(start_steered(1, request), PMPI_Start(request), start_persistent(1, request));
}

int MPI_Startall(int count, MPI_Request all[]) {
    STEER(start_steered(count, all), PMPI_Startall(count, all), start_persistent(count, all));
}

/* Writes what only the status tells, and gives the number that the request had. */
static long long settle(struct request *request, const MPI_Status *status) {
    if (!request || !request->number) return 0;
    const long long number = request->number;
    int is_cancelled = 0;
    if (request->is_cancelled) PMPI_Test_cancelled(status, &is_cancelled);
    if (is_cancelled) {
        put_numbered("cancelled", number);
    } else if (has_wildcard(&request->transfer)) {
        put_numbered("matched", number);
        put_match(&request->transfer, status);
    }
    request->number = 0;
    return number;
}

/* The arguments of a wait or test, with the handles as they were before it. */
struct completion {
    size_t length;
    MPI_Request *handles;
    MPI_Status *statuses;
    long long *numbers;
};

static bool is_under_way(MPI_Request handle) {
    const struct request *request = find(handle);
    return request && request->number;
}

/* `indices` says which requests the first `count` statuses are of. NULL means all, in order. */
static void complete(const char *call, bool is_poll, const struct completion *of, int count, const int *indices) {
    if (count == MPI_UNDEFINED || (count == 1 && indices && indices[0] == MPI_UNDEFINED)) {
        note_idle_call();
        return;
    }
    bool has_found = false;
    for (int done = 0; done < count; done++) has_found |= is_under_way(of->handles[indices ? indices[done] : done]);
    if (is_poll && (has_found || (count == 0 && of->length > 0))) {
        uint64_t target = 0;
        for (size_t index = 0; index < of->length; index++) target = mix(target, (uintptr_t)of->handles[index]);
        note_poll(target, has_found);
    } else if (!has_found) {
        note_idle_call();
    }
    int settled = 0;
    for (int done = 0; done < count; done++) {
        struct request *request = find(of->handles[indices ? indices[done] : done]);
        of->numbers[settled] = settle(request, &of->statuses[done]);
        if (of->numbers[settled]) settled++;
        if (request && !request->started_as) drop(request);
    }
    if (settled > 0) put_name(call);
    for (int done = 0; done < settled; done++) put_number(of->numbers[done]);
}

static struct completion prepare(int count, const MPI_Request *variables, MPI_Status *statuses, bool ignores_them) {
    const size_t length = count > 0 && variables ? (size_t)count : 0;
    /* One block, with the most strictly aligned part first. It has a status even for no request. */
    long long *numbers = allocate(length + 1, sizeof *numbers + sizeof(MPI_Status) + sizeof(MPI_Request));
    MPI_Request *handles = (MPI_Request *)(numbers + length);
    if (length > 0) memcpy(handles, variables, length * sizeof *handles);
    return (struct completion){length, handles, ignores_them ? (MPI_Status *)(handles + length) : statuses, numbers};
}

static void free_completion(const struct completion *of) {
    if (of->numbers) free(of->numbers);
}

/* The body of a wait or test over `count` requests at `all`. Its `call` has to use `of.statuses`. After `which` come
 * the fields of its `outcome` under `gcs exec`. */
#define COMPLETE(is_poll, quorum, count, ignored, call, ended, which, ...)                                     \
    __attribute__((cleanup(free_completion))) struct completion of = {0};                                      \
    if (is_poll) NOTE_CALLER();                                                                                \
    STEER(complete_steered(__func__, quorum, count, all,                                                       \
                           (struct outcome){.statuses = status == ignored ? NULL : status, __VA_ARGS__}),      \
          (of = prepare(count, all, status, status == ignored), call), complete(__func__, is_poll, &of, ended, which))

int MPI_Wait(MPI_Request *all, MPI_Status *status) {
    COMPLETE(false, ALL, 1, MPI_STATUS_IGNORE, PMPI_Wait(all, of.statuses), 1, NULL, .has_one_status = true);
}

int MPI_Test(MPI_Request *all, int *done, MPI_Status *status) {
    COMPLETE(true, ALL, 1, MPI_STATUS_IGNORE, PMPI_Test(all, done, of.statuses), *done ? 1 : 0, NULL, .done = done,
             .has_one_status = true);
}

int MPI_Waitall(int count, MPI_Request all[], MPI_Status *status) {
    COMPLETE(false, ALL, count, MPI_STATUSES_IGNORE, PMPI_Waitall(count, all, of.statuses), count, NULL, .done = NULL);
}

int MPI_Testall(int count, MPI_Request all[], int *done, MPI_Status *status) {
    COMPLETE(true, ALL, count, MPI_STATUSES_IGNORE, PMPI_Testall(count, all, done, of.statuses), *done ? count : 0,
             NULL, .done = done);
}

int MPI_Waitany(int count, MPI_Request all[], int *index, MPI_Status *status) {
    COMPLETE(false, ANY, count, MPI_STATUS_IGNORE, PMPI_Waitany(count, all, index, of.statuses), 1, index,
             .indices = index, .has_one_status = true);
}

int MPI_Testany(int count, MPI_Request all[], int *index, int *done, MPI_Status *status) {
    COMPLETE(true, ANY, count, MPI_STATUS_IGNORE, PMPI_Testany(count, all, index, done, of.statuses), *done ? 1 : 0,
             index, .done = done, .indices = index, .has_one_status = true);
}

int MPI_Waitsome(int count, MPI_Request all[], int *done, int indices[], MPI_Status *status) {
    COMPLETE(false, SOME, count, MPI_STATUSES_IGNORE, PMPI_Waitsome(count, all, done, indices, of.statuses), *done,
             indices, .completed = done, .indices = indices);
}

int MPI_Testsome(int count, MPI_Request all[], int *done, int indices[], MPI_Status *status) {
    COMPLETE(true, SOME, count, MPI_STATUSES_IGNORE, PMPI_Testsome(count, all, done, indices, of.statuses), *done,
             indices, .done = &(int){0}, .completed = done, .indices = indices);
}

static void put_seen(const char *call, MPI_Request handle, bool is_complete, const MPI_Status *status) {
    if (is_complete && !is_under_way(handle)) {
        note_idle_call();
        return;
    }
    note_poll(mix(0, (uintptr_t)handle), is_complete);
    if (is_complete) put_numbered(call, settle(find(handle), status));
}

int MPI_Request_get_status(MPI_Request request, int *done, MPI_Status *status) {
    KEEP_STATUS(status);
    NOTE_CALLER();
    STEER(get_status_steered(__func__, request, done, status), PMPI_Request_get_status(request, done, status),
          put_seen(__func__, request, *done, status));
}

static void note_cancel(const MPI_Request *variable) {
    struct request *request = find(*variable);
    if (request) request->is_cancelled = true;
}

int MPI_Cancel(MPI_Request *request) {
    STEER(request ? cancel_steered(*request) : DECLINED, PMPI_Cancel(request), note_cancel(request));
}

/* No status will say whether a cancellation has worked. That of a receive is taken to, and that of a send is not. */
static void put_freed(const char *call, MPI_Request handle) {
    struct request *request = find(handle);
    if (!request) return;
    if (request->number) {
        if (request->is_cancelled && request->transfer.bytes < 0) put_numbered("cancelled", request->number);
        put_numbered(call, request->number);
    }
    drop(request);
}

int MPI_Request_free(MPI_Request *request) {
    const MPI_Request handle = request ? *request : MPI_REQUEST_NULL;
    STEER(free_steered(__func__, request), PMPI_Request_free(request), put_freed(__func__, handle));
}
