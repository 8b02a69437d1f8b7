/* Steered sends, receives and probes.
 *
 * Senders have copied their data, so MPI need not hear of a receive until the program waits for it. By then the
 * simulator has filled in its wildcards, or cancelled it. MPI keeps the messages of one source and tag in order, so it
 * pairs them as the simulator has if the receives for that source and tag are posted in their order. */

#include <stdlib.h>

#include "steering.h"

struct receive {
    /* Its neighbours among those that have not been posted, in the program's order. */
    struct receive *previous, *next;
    /* That of its request, or 0. */
    long long number;
    struct buffer room;
    MPI_Comm comm;
    int first_peer;
    /* It has wildcards until the simulator has filled them in. */
    struct envelope from;
    bool had_wildcard, is_abandoned;
    MPI_Request real;
    int error;
};

/* The head of a ring. */
static struct receive unposted = {.previous = &unposted, .next = &unposted};
static long long open_wildcards;

static bool is_wildcard(struct envelope from) { return from.peer == MPI_ANY_SOURCE || from.tag == MPI_ANY_TAG; }

static bool fits(struct envelope pattern, struct envelope message) {
    return (pattern.peer == MPI_ANY_SOURCE || pattern.peer == message.peer) &&
           (pattern.tag == MPI_ANY_TAG || pattern.tag == message.tag);
}

struct group *steered_group(MPI_Comm comm, struct envelope envelope, bool is_receive) {
    struct group *group = group_of(comm);
    if (!group) return NULL;
    const bool has_peer = (envelope.peer >= 0 && envelope.peer < group->peers) ||
                          (is_receive && envelope.peer == MPI_ANY_SOURCE);
    return has_peer && (envelope.tag >= 0 || (is_receive && envelope.tag == MPI_ANY_TAG)) ? group : NULL;
}

/* Whether a wildcard receive before `end` may have taken a message with that envelope, unknown to this rank. */
static bool has_rival(struct envelope from, MPI_Comm comm, const struct receive *end) {
    for (const struct receive *it = unposted.next; open_wildcards > 0 && it != end; it = it->next) {
        if (it->comm == comm && is_wildcard(it->from) && fits(it->from, from)) return true;
    }
    return false;
}

bool is_undecided(const struct receive *receive) {
    return receive->next && (is_wildcard(receive->from) || has_rival(receive->from, receive->comm, receive));
}

bool is_matched(const struct receive *receive) {
    return !receive->next || (receive->had_wildcard && !is_wildcard(receive->from));
}

static void unlink_receive(struct receive *receive) {
    receive->previous->next = receive->next;
    receive->next->previous = receive->previous;
    receive->next = NULL;
}

static void post(struct receive *receive) {
    unlink_receive(receive);
    if (receive->had_wildcard) {
        put_aside("matched");
        put_number(receive->number);
        put_number(receive->first_peer + receive->from.peer);
        put_number(receive->from.tag);
    }
    receive->error = post_receive(receive->room, receive->from.peer, receive->from.tag, receive->comm, &receive->real);
    release(&receive->room);
    if (!receive->is_abandoned) return;
    if (receive->error == MPI_SUCCESS) PMPI_Request_free(&receive->real);
    free(receive);
}

/* Posts the receives before `end` that have that envelope. */
static void post_earlier(struct envelope from, MPI_Comm comm, const struct receive *end) {
    for (struct receive *it = unposted.next, *next; it != end; it = next) {
        next = it->next;
        if (it->comm == comm && it->from.peer == from.peer && it->from.tag == from.tag) post(it);
    }
}

static void post_in_order(struct receive *receive) {
    if (!receive->next) return;
    post_earlier(receive->from, receive->comm, receive);
    post(receive);
}

void note_match(long long number, int member, int tag) {
    struct receive *receive = unposted.next;
    while (receive != &unposted && receive->number != number) receive = receive->next;
    if (receive == &unposted) return;
    receive->from = (struct envelope){member - receive->first_peer, tag};
    open_wildcards--;
}

struct receive *open_receive(const char *call, long long number, struct buffer room, struct envelope from,
                             MPI_Comm comm) {
    const struct transfer transfer = receiving(call, comm, from.peer, from.tag);
    put_numbered(call, number);
    put_transfer(&transfer);
    struct receive *receive = allocate(1, sizeof *receive);
    *receive = (struct receive){unposted.previous, &unposted, number, hold(room), comm, transfer.first_peer, from,
                                .had_wildcard = is_wildcard(from)};
    unposted.previous = unposted.previous->next = receive;
    open_wildcards += receive->had_wildcard;
    return receive;
}

int finish_receive(struct receive *receive, MPI_Status *status) {
    post_in_order(receive);
    const int result = receive->error ? receive->error : await_real(&receive->real, status);
    free(receive);
    return result;
}

void abandon_receive(struct receive *receive, bool is_cancelled) {
    if (is_cancelled) {
        open_wildcards -= is_wildcard(receive->from);
        unlink_receive(receive);
        release(&receive->room);
        free(receive);
    } else if (!receive->next) {
        PMPI_Request_free(&receive->real);
        free(receive);
    } else {
        receive->is_abandoned = true;
        if (!is_undecided(receive)) post_in_order(receive);
    }
}

bool has_open_receives(MPI_Comm comm) {
    const struct receive *it = unposted.next;
    while (it != &unposted && it->comm != comm) it = it->next;
    return it != &unposted;
}

/* A recording has to say what the wildcards that nobody has waited for have matched. */
void close_receives(void) {
    if (open_wildcards > 0) ask("pace");
    for (struct receive *it = unposted.next, *next; it != &unposted; it = next) {
        next = it->next;
        if (!it->had_wildcard || is_wildcard(it->from)) continue;
        it->is_abandoned = true;
        post_in_order(it);
    }
}

static int send_now(const struct group *group, struct buffer data, struct envelope to, MPI_Comm comm) {
    int result;
    struct copy *copy = copy_of(data, comm, &result);
    if (!copy) return result;
    result = send_copy(copy, to.peer, group->members[group->first_peer + to.peer], to.tag, comm);
    drop_copy(copy);
    return result;
}

int send_steered(const char *call, struct buffer data, struct envelope to, MPI_Comm comm, MPI_Request *request) {
    const struct group *group = steered_group(comm, to, false);
    if (!group) return DECLINED;
    const int result = send_now(group, data, to, comm);
    if (result != MPI_SUCCESS) return result;
    const struct transfer transfer = sending(call, comm, to.peer, to.tag, data.count, data.type);
    if (request) *request = MPI_REQUEST_NULL;
    put_call(call, request);
    put_transfer(&transfer);
    limit_copies();
    return MPI_SUCCESS;
}

/* Asks for the first message that fits `from`, and fills in its wildcards. False if there is none. */
static bool ask_for_message(const char *question, struct envelope *from, MPI_Comm comm) {
    const struct transfer probe = receiving(question, comm, from->peer, from->tag);
    put_question(question);
    put_transfer(&probe);
    const struct answer answer = await_answer();
    if (answer.length > 0) *from = (struct envelope){(int)answer.numbers[0] - probe.first_peer, (int)answer.numbers[1]};
    return answer.length > 0;
}

/* The real side of a blocking receive, whose line has been written. */
static int receive_now(struct buffer room, struct envelope from, MPI_Comm comm, MPI_Status *status) {
    if (has_rival(from, comm, &unposted)) ask("pace");
    post_earlier(from, comm, &unposted);
    MPI_Request request;
    const int result = post_receive(room, from.peer, from.tag, comm, &request);
    return result == MPI_SUCCESS ? await_real(&request, status) : result;
}

int receive_steered(const char *call, struct buffer room, struct envelope from, MPI_Comm comm, MPI_Status *status) {
    if (!steered_group(comm, from, true) || room.count < 0) return DECLINED;
    const struct transfer transfer = receiving(call, comm, from.peer, from.tag);
    end_polling();
    if (is_wildcard(from)) ask_for_message("probe", &from, comm);
    const MPI_Status match = {.MPI_SOURCE = from.peer, .MPI_TAG = from.tag};
    put_blocking(call, transfer, &match);
    return receive_now(room, from, comm, status);
}

int exchange_steered(const char *call, struct buffer data, struct envelope to, struct buffer room, struct envelope from,
                     MPI_Comm comm, MPI_Status *status) {
    const struct group *group = steered_group(comm, to, false);
    const bool receives = steered_group(comm, from, true) && room.count >= 0;
    if (!group_of(comm) || (!group && to.peer != MPI_PROC_NULL) || (!receives && from.peer != MPI_PROC_NULL)) {
        return DECLINED;
    }
    int result = MPI_SUCCESS;
    if (receives && is_wildcard(from)) {
        /* The line of the whole call would have to name the match, which may depend on the send. */
        MPI_Request sent = MPI_REQUEST_NULL;
        if (group) result = send_steered("MPI_Isend", data, to, comm, &sent);
        if (result == MPI_SUCCESS) result = receive_steered("MPI_Recv", room, from, comm, status);
        complete_steered("MPI_Wait", ALL, 1, &sent, (struct outcome){0});
        return result;
    }
    if (group && (result = send_now(group, data, to, comm)) != MPI_SUCCESS) return result;
    put_exchange(call, sending(call, comm, to.peer, to.tag, data.count, data.type), from.peer, from.tag, NULL);
    limit_copies();
    return receives ? receive_now(room, from, comm, status) : PMPI_Recv(NULL, 0, MPI_BYTE, from.peer, 0, comm, status);
}

int probe_steered(struct envelope *from, MPI_Comm comm, int *found) {
    const struct group *group = steered_group(comm, *from, true);
    if (!group) return DECLINED;
    if (found) {
        const uint64_t target = mix(mix((uint64_t)group->number, (uint64_t)from->peer), (uint64_t)from->tag);
        *found = false;
        if (is_known_empty(target)) return MPI_SUCCESS;
        *found = ask_for_message("iprobe", from, comm);
        note_answer(*found);
        if (!*found) return MPI_SUCCESS;
    } else if (is_wildcard(*from) || has_rival(*from, comm, &unposted)) {
        end_polling();
        ask_for_message("probe", from, comm);
    } else {
        const struct transfer probe = receiving("MPI_Probe", comm, from->peer, from->tag);
        put_name("expect");
        put_transfer(&probe);
    }
    post_earlier(*from, comm, &unposted);
    struct wait wait = {0};
    for (int is_here;
         PMPI_Iprobe(from->peer, from->tag, comm, &is_here, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_here;) {
        doze(&wait);
    }
    end_wait(&wait);
    return DECLINED;
}
