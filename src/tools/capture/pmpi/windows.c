/* Windows, and the calls that open and close their epochs.
 *
 * Under `gcs exec`, ranks take locks in the simulator's order. An access within a lock is kept until its flush, and is
 * made when it has reached its target in the simulator, so that atomic operations have the simulator's order too. */

#include "windows.h"

#include <limits.h>
#include <stdlib.h>

enum { ALL_TARGETS = INT_MAX };

struct window {
    uintptr_t handle;
    struct group *group;
    int locks;
    struct access *deferred, **deferred_end;
    /* The request that stands for its latest MPI_Win_post. */
    long long exposure;
};

static void *windows;

static struct window *find(MPI_Win handle) { return find_item(&windows, (uintptr_t)handle); }

/* NULL unless the call can be played. */
static struct window *window_for(const char *call, MPI_Win handle, int target) {
    struct window *window = find(handle);
    if (!window) put_unsupported(call, "on a window of several jobs");
    return window && (target == ALL_TARGETS || (target >= 0 && target < window->group->size)) ? window : NULL;
}

void put_window(const char *call, MPI_Comm comm, MPI_Win handle) {
    if (!is_steered) announce(call, group_for(call, comm));
    if (!group_of(comm)) return;
    struct window *window = ensure_item(&windows, (uintptr_t)handle, sizeof *window);
    window->group = declare_copy(group_of(comm));
    window->deferred_end = &window->deferred;
    put_head("window", NULL, window->group);
    if (is_steered) count_background_work(1);
}

void put_access(const char *call, MPI_Request *request, struct access access, MPI_Win handle) {
    const struct window *window = window_for(call, handle, access.target);
    if (!window) {
        keep_unwritten(request);
        return;
    }
    put_head(call, request, window->group);
    put_number(access.target);
    put_number(bytes_of(access.out.count, access.out.type)), put_number(bytes_of(access.in.count, access.in.type));
}

static int perform(const struct access *it, MPI_Win window) {
    const struct buffer out = it->out, in = it->in, there = it->there;
#define THERE it->target, it->place, (int)there.count, there.type
    switch (it->kind) {
    case PUT: return PMPI_Put(out.data, (int)out.count, out.type, THERE, window);
    case GET: return PMPI_Get(in.data, (int)in.count, in.type, THERE, window);
    case ACCUMULATE: return PMPI_Accumulate(out.data, (int)out.count, out.type, THERE, it->op, window);
    case GET_ACCUMULATE:
        return PMPI_Get_accumulate(out.data, (int)out.count, out.count ? out.type : in.type, in.data, (int)in.count,
                                   in.type, THERE, it->op, window);
    case FETCH_AND_OP: return PMPI_Fetch_and_op(out.data, in.data, in.type, it->target, it->place, it->op, window);
    default: return PMPI_Compare_and_swap(out.data, it->compared, in.data, in.type, it->target, it->place, window);
    }
}

static void perform_deferred(struct window *window, int target, MPI_Win handle) {
    struct access **link = &window->deferred;
    while (*link) {
        struct access *access = *link;
        if (target != ALL_TARGETS && access->target != target) {
            link = &access->next;
            continue;
        }
        ring(window->group->members[access->target]);
        perform(access, handle);
        release(&access->out), release(&access->in), release(&access->there);
        *link = access->next;
        free(access);
    }
    window->deferred_end = link;
}

int defer_access(const char *call, bool has_request, struct access access, MPI_Win handle) {
    struct window *window = find(handle);
    if (!window || window->locks == 0 || access.target < 0 || access.target >= window->group->size) return DECLINED;
    if (has_request || access.there.count <= 0 || (access.out.count | access.in.count | access.there.count) > INT_MAX) {
        ask("pace");
        perform_deferred(window, access.target, handle);
        return DECLINED;
    }
    put_access(call, NULL, access, handle);
    access.out = hold(access.out), access.in = hold(access.in), access.there = hold(access.there);
    struct access *kept = *window->deferred_end = allocate(1, sizeof *kept);
    *kept = access;
    window->deferred_end = &kept->next;
    return MPI_SUCCESS;
}

static void put_targeted(const char *call, const struct window *window, int target) {
    put_head(call, NULL, window->group);
    if (target != ALL_TARGETS) put_number(target);
}

static int put_lock(const char *call, int kind, int target, int assertion, MPI_Win handle) {
    struct window *window = window_for(call, handle, target);
    if (!window) return DECLINED;
    put_targeted(call, window, target);
    put_word(assertion & MPI_MODE_NOCHECK ? "unchecked" : kind == MPI_LOCK_EXCLUSIVE ? "exclusive" : "shared");
    window->locks++;
    if (is_steered) ask("pace");
    if (is_steered && target != ALL_TARGETS) ring(window->group->members[target]);
    return DECLINED;
}

/* The body of a wrapper whose line has to come before its `call` if the rank is steered. */
#define ANNOUNCE(line, call) STEER(line, call, if (!is_steered) line)

int MPI_Win_lock(int kind, int target, int assertion, MPI_Win window) {
    ANNOUNCE(put_lock(__func__, kind, target, assertion, window), PMPI_Win_lock(kind, target, assertion, window));
}

int MPI_Win_lock_all(int assertion, MPI_Win window) {
    ANNOUNCE(put_lock(__func__, MPI_LOCK_SHARED, ALL_TARGETS, assertion, window), PMPI_Win_lock_all(assertion, window));
}

/* Makes the accesses that a flush or unlock ends, when they have reached their targets in the simulator. A local flush
 * waits only for those that fetch. Without any, the rank may be polling its own window. */
static int land(int target, bool is_local, MPI_Win handle) {
    struct window *window = find(handle);
    if (!window || (target != ALL_TARGETS && (target < 0 || target >= window->group->size))) return DECLINED;
    if (!window->deferred) return keep_pace(), DECLINED;
    put_question(is_local ? "fetching" : "landing");
    put_number(window->group->number);
    if (target != ALL_TARGETS) put_number(target);
    await_answer();
    perform_deferred(window, target, handle);
    return DECLINED;
}

static void put_flush(const char *call, int target, int unlocks, MPI_Win handle) {
    struct window *window = window_for(call, handle, target);
    if (window) put_targeted(call, window, target), window->locks -= unlocks;
}

/* The line follows the real call, so that no rank gets a lock before it is really free. */
#define FLUSH(name, is_local, unlocks)                                                                  \
    int MPI_Win_##name(int target, MPI_Win window) {                                                    \
        STEER(land(target, is_local, window), PMPI_Win_##name(target, window),                          \
              put_flush(__func__, target, unlocks, window));                                            \
    }                                                                                                   \
    int MPI_Win_##name##_all(MPI_Win window) {                                                          \
        STEER(land(ALL_TARGETS, is_local, window), PMPI_Win_##name##_all(window),                       \
              put_flush(__func__, ALL_TARGETS, unlocks, window));                                       \
    }

FLUSH(unlock, false, 1)
FLUSH(flush, false, 0)
FLUSH(flush_local, true, 0)

/* A rank that polls its own window calls this in each turn. */
int MPI_Win_sync(MPI_Win window) { STEER((keep_pace(), DECLINED), PMPI_Win_sync(window), (void)0); }

static int put_meeting(const char *call, MPI_Win handle) {
    const struct window *window = window_for(call, handle, ALL_TARGETS);
    return announce(call, window ? window->group : NULL);
}

int MPI_Win_fence(int assertion, MPI_Win window) {
    ANNOUNCE(put_meeting(__func__, window), PMPI_Win_fence(assertion, window));
}

static void forget(const char *call, MPI_Win handle) {
    if (!is_steered) put_meeting(call, handle);
    if (!find(handle)) return;
    if (is_steered) count_background_work(-1);
    free_group(find(handle)->group);
    remove_item(&windows, (uintptr_t)handle);
}

int MPI_Win_free(MPI_Win *window) {
    const MPI_Win handle = window ? *window : MPI_WIN_NULL;
    STEER(put_meeting(__func__, handle), PMPI_Win_free(window), forget(__func__, handle));
}

static void put_partners(MPI_Group partners, MPI_Win handle) {
    MPI_Group members;
    int count, member;
    PMPI_Group_size(partners, &count);
    PMPI_Win_get_group(handle, &members);
    for (int partner = 0; partner < count; partner++) {
        PMPI_Group_translate_ranks(partners, 1, &partner, members, &member);
        put_number(member);
    }
    PMPI_Group_free(&members);
}

static void put_exposure(const char *call, MPI_Group origins, MPI_Win handle) {
    struct window *window = window_for(call, handle, ALL_TARGETS);
    if (!window) return;
    put_numbered(call, window->exposure = new_request_number());
    put_number(window->group->number);
    put_partners(origins, handle);
}

int MPI_Win_post(MPI_Group origins, int assertion, MPI_Win window) {
    RECORD(PMPI_Win_post(origins, assertion, window), put_exposure(__func__, origins, window));
}

static int put_start(const char *call, MPI_Group targets, MPI_Win handle) {
    const struct window *window = window_for(call, handle, ALL_TARGETS);
    if (window) put_head(call, NULL, window->group), put_partners(targets, handle);
    if (is_steered) prepare_to_block();
    return DECLINED;
}

int MPI_Win_start(MPI_Group targets, int assertion, MPI_Win window) {
    ANNOUNCE(put_start(__func__, targets, window), PMPI_Win_start(targets, assertion, window));
}

int MPI_Win_complete(MPI_Win window) {
    ANNOUNCE(put_start(__func__, MPI_GROUP_EMPTY, window), PMPI_Win_complete(window));
}

static int end_exposure(const char *call, MPI_Win handle) {
    const struct window *window = window_for(call, handle, ALL_TARGETS);
    if (window) put_numbered(call, window->exposure);
    if (is_steered) prepare_to_block();
    return DECLINED;
}

int MPI_Win_wait(MPI_Win window) { ANNOUNCE(end_exposure(__func__, window), PMPI_Win_wait(window)); }

static int test_exposure(const char *call, MPI_Win handle, int *done) {
    if (!find(handle)) return DECLINED;
    if (!(*done = has_ended(find(handle)->exposure))) return MPI_SUCCESS;
    end_exposure(call, handle);
    return PMPI_Win_wait(handle);
}

int MPI_Win_test(MPI_Win window, int *done) {
    NOTE_CALLER();
    STEER(test_exposure(__func__, window, done), PMPI_Win_test(window, done),
          note_poll((uintptr_t)window, *done); if (*done) end_exposure(__func__, window));
}
