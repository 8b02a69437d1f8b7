/* Where the program makes its calls. A site is a stack of return addresses, which gcs turns into source lines. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "recorder.h"

enum { MOST_FRAMES = 64, LONG_WORK_NS = 100000 };

struct site {
    uintptr_t hash;
    long long number;
    bool precedes_short_work;
};

/* An executable or a shared library. */
struct object {
    uintptr_t link_map;
    long long number;
};

static void *sites, *objects;
/* The site that the lines have named last, and that of the current call if it has been looked for. */
static struct site *written, *current;

void leave_site(long long pause) {
    if (current) current->precedes_short_work = pause < LONG_WORK_NS;
    current = NULL;
}

bool may_long_work_follow(void) { return !current || !current->precedes_short_work; }

static const struct link_map *object_at(const void *address) {
    Dl_info unused;
    void *map;
    return dladdr1(address, &unused, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

static long long number_of(const struct link_map *map) {
    static long long last_number;
    struct object *object = ensure_item(&objects, (uintptr_t)map, sizeof *object);
    if (object->number) return object->number;
    char path[PATH_MAX];
    /* The executable has no name in the link map. */
    if (!realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", path) || strpbrk(path, "\r\n")) strcpy(path, "?");
    put_ahead("object");
    put_number(object->number = ++last_number);
    put_word(path);
    return object->number;
}

static void declare(struct site *site, void *const frames[], int count) {
    static long long last_number;
    const struct link_map *maps[MOST_FRAMES], *own = object_at(&sites);
    for (int frame = 0; frame < count; frame++) {
        maps[frame] = object_at(frames[frame]);
        if (maps[frame] == own) maps[frame] = NULL;
        if (maps[frame]) number_of(maps[frame]);
    }
    put_ahead("site");
    put_number(site->number = ++last_number);
    for (int frame = 0; frame < count; frame++) {
        if (!maps[frame]) continue;
        put_number(number_of(maps[frame]));
        put_number((long long)((uintptr_t)frames[frame] - maps[frame]->l_addr));
    }
}

void put_site(void) {
    if (current) return;
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    uint64_t hash = 0;
    for (int frame = 0; frame < count; frame++) hash = mix(hash, (uintptr_t)frames[frame]);
    current = ensure_item(&sites, (uintptr_t)hash, sizeof *current);
    if (!current->number) declare(current, frames, count);
    if (current == written) return;
    put_ahead("at");
    put_number((written = current)->number);
}
