/* Host memory between wide stretches of inaccessible addresses. A CPU device uses it in place, so a
 * stray access far from a buffer still says which buffer it came from. */
#pragma once

#include <stdatomic.h>

#include "base/base.h"

typedef struct Fence {
    char *data;
    size_t size, width;  /* of the data, and of the stretch on either side */
    const char *subject; /* names the buffer while it is watched */
    _Atomic(char *) hit; /* the first address reached in a stretch */
    struct Fence *next;
} Fence;

/* A buffer of `size` bytes, a multiple of the page size. `*fence` lives as long as the buffer. */
cl_mem fence_buffer(cl_context context, size_t size, Fence **fence, cl_int *status);

/* Until fence_unwatch, an access to a stretch of these fences is recorded and let through. This
 * takes over SIGSEGV, so it is only for a process that clua owns. */
void fence_watch(Fence *list);
void fence_unwatch(const Fence *list);

/* The subject of a watched fence that was hit, or NULL. A signal handler may call it. */
const char *fence_first_hit(void);
