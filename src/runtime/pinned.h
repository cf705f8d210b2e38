/* Host memory that the device reaches directly. The bus runs at full speed only from there, and
 * NVIDIA's driver blocks on any other. On a CPU, reusing it saves the page faults of fresh memory.
 */
#pragma once

#include "runtime/host_memory.h"
#include "runtime/queue.h"

typedef struct Pinned {
    Queue *queue; /* that mapped it */
    cl_mem memory;
    char *data;
} Pinned;

cl_int pinned_create(Queue *aside, size_t size, Pinned *pinned);
void pinned_destroy(Pinned *pinned);

/* The host's side of a transfer that does not wait: `size` bytes with any contents, which last no
 * longer than the context is open. They are pinned where that pays. */
HostMemory *pinned_acquire(lua_State *L, Context *context, size_t size);
