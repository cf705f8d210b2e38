/* Host memory between wide stretches of inaccessible addresses. A CPU device uses it in place, so a
 * stray access far from a buffer still says which buffer it came from. */
#pragma once

#include <stdatomic.h>

#include "base/base.h"

typedef struct GuardPages {
    char *data;
    size_t size, width;  /* of the data, and of the stretch on either side */
    const char *subject; /* names the buffer while it is watched */
    _Atomic(char *) hit; /* the first address reached in a stretch */
    struct GuardPages *next;
} GuardPages;

/* `size` is a multiple of the page size. Returns NULL if there is no room. */
GuardPages *guard_pages_create(size_t size);
void guard_pages_destroy(void *pages);

/* Until guard_pages_unwatch, an access to a stretch of any in the list is recorded and let through.
 * This takes over SIGSEGV, so it is only for a process that clua owns. */
void guard_pages_watch(GuardPages *list);
void guard_pages_unwatch(const GuardPages *list);

/* The subject of watched pages that were hit, or NULL. A signal handler may call it. */
const char *guard_pages_first_hit(void);
