/* Tables by MPI handle, which is a pointer in Open MPI and an int in MPICH. */
#define _GNU_SOURCE

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "recorder.h"

void fail(const char *what, const char *why) {
    fprintf(stderr, "gcs: %s: %s\n", what, why);
    _exit(1);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fail("cannot follow the program", "out of memory");
    return memory;
}

static int compare(const void *first, const void *second) {
    const uintptr_t a = *(const uintptr_t *)first, b = *(const uintptr_t *)second;
    return (a > b) - (a < b);
}

void *find_item(void *const *table, uintptr_t handle) {
    void *const *node = tfind(&handle, table, compare);
    return node ? *node : NULL;
}

void *ensure_item(void **table, uintptr_t handle, size_t size) {
    uintptr_t *item = find_item(table, handle);
    if (item) return item;
    item = allocate(1, size);
    *item = handle;
    if (!tsearch(item, table, compare)) fail("cannot follow the program", "out of memory");
    return item;
}

void remove_item(void **table, uintptr_t handle) {
    void *item = find_item(table, handle);
    tdelete(&handle, table, compare);
    free(item);
}

void clear_table(void **table) {
    tdestroy(*table, free);
    *table = NULL;
}
