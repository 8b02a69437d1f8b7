/* Tables by MPI handle, which is a pointer in Open MPI and an int in MPICH. */
#define _XOPEN_SOURCE 700

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "recorder.h"

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        fputs("gcs record: out of memory\n", stderr);
        abort();
    }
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
    if (!tsearch(item, table, compare)) abort();
    return item;
}

void remove_item(void **table, uintptr_t handle) {
    void *item = find_item(table, handle);
    tdelete(&handle, table, compare);
    free(item);
}
