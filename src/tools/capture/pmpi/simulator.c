/* The socket to the simulator. Lines go there, and answers come back as 64-bit numbers: how many follow, the simulated
 * nanoseconds, for how many more a poll will find nothing, how many wildcard receives have matched since the last
 * answer, the request, source and tag of each, and then what was asked. */
#define _GNU_SOURCE

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "steering.h"

MPI_Comm private_world;
long long answered_at, answer_holds_for;
int simulator;

void end_quietly(void) { _exit(1); }

void join_simulator(const char *folder, int rank, int ranks) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/simulator", folder);
    simulator = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(simulator, (struct sockaddr *)&address, sizeof address) != 0) {
        fail("cannot reach the simulator, which steers one MPI job on its own host", strerror(errno));
    }
    PMPI_Comm_dup(MPI_COMM_WORLD, &private_world);
    open_board(folder, rank, ranks);
    take_over_clocks();
}

size_t offer_to_simulator(const char *bytes, size_t length) {
    const ssize_t count = send(simulator, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) end_quietly();
    return count > 0 ? (size_t)count : 0;
}

void send_to_simulator(const char *bytes, size_t length) {
    struct wait wait = {.events = POLLOUT};
    /* Outside a call, the rank is exiting without MPI_Finalize, and cannot wait. */
    for (size_t sent = 0; (sent += offer_to_simulator(bytes + sent, length - sent)) < length && is_in_call();)
        doze(&wait);
    end_wait(&wait);
}

/* Reads a whole answer, which is followed by nothing until the next question. */
static const int64_t *receive_answer(void) {
    static int64_t *numbers;
    static size_t room;
    struct wait wait = {.events = POLLIN};
    for (size_t bytes = 0; bytes < sizeof *numbers || bytes < (size_t)(1 + numbers[0]) * sizeof *numbers;) {
        if (bytes == room) {
            int64_t *larger = allocate(room = 2 * room + 4096, 1);
            if (bytes > 0) memcpy(larger, numbers, bytes);
            free(numbers);
            numbers = larger;
        }
        const ssize_t count = recv(simulator, (char *)numbers + bytes, room - bytes, MSG_DONTWAIT);
        if (count > 0) bytes += (size_t)count;
        else if (count == 0 || (errno != EAGAIN && errno != EINTR)) end_quietly();
        else doze(&wait);
    }
    end_wait(&wait);
    return numbers;
}

void put_question(const char *what) {
    put_aside("ask");
    put_word(what);
}

struct answer await_answer(void) {
    flush_journal();
    count_askers(1);
    const int64_t *numbers = receive_answer(), *end = numbers + 1 + numbers[0], *next = numbers + 4;
    count_askers(-1);
    answered_at = numbers[1], answer_holds_for = numbers[2];
    for (int64_t match = 0; match < numbers[3]; match++, next += 3) note_match(next[0], (int)next[1], (int)next[2]);
    return (struct answer){(size_t)(end - next), next};
}

struct answer ask(const char *what) {
    put_question(what);
    return await_answer();
}

void outlast_simulation(void) {
    await_answer();
    sweep_copies();
    stop_progress();
    release_clocks();
}
