/* Calls that callbacks make inside other calls, on 2 ranks. */

#include "says.h"

static void broadcast(int bytes) {
    static char data[100];
    MPI_Bcast(data, bytes, MPI_CHAR, 0, WORLD), says("MPI_Bcast 0 0 %d", bytes);
}

static int on_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *is_copied) {
    (void)comm, (void)key, (void)state;
    broadcast(1);
    *(void **)copy = value;
    *is_copied = 1;
    return MPI_SUCCESS;
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    broadcast(2);
    return MPI_SUCCESS;
}

static void on_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    broadcast(3);
}

static int on_query(void *state, MPI_Status *status) {
    (void)state;
    MPI_Status_set_elements(status, MPI_CHAR, 0);
    return MPI_Status_set_cancelled(status, 0);
}

static int on_free(void *state) {
    (void)state;
    broadcast(4);
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int is_complete) {
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    MPI_Comm first, second;
    MPI_Errhandler handler;
    MPI_Request request;
    int key;
    begin(&argc, &argv);
    MPI_Comm_create_keyval(on_copy, on_delete, &key, NULL);
    MPI_Comm_dup(WORLD, &first), says("MPI_Comm_dup 0\ncommunicator 2 0 1\nparent 0");
    MPI_Comm_set_attr(first, key, NULL);
    MPI_Comm_dup(first, &second), says("MPI_Comm_dup 2\ncommunicator 3 0 1\nparent 2");
    MPI_Comm_free(&second);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(first, handler);
    MPI_Send(NULL, 0, MPI_CHAR, ranks, 0, first), says("unsupported MPI_Send that failed");
    MPI_Comm_disconnect(&first);
    MPI_Grequest_start(on_query, on_free, on_cancel, NULL, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    return end();
}
