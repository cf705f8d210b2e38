/* What stands in for C's pointers: typed memory with a known end, counted from 0. */
#pragma once

#include "base/object.h"
#include "base/types.h"
#include "runtime/host_memory.h"

typedef struct Pointer {
    Object object;
    struct Pointer
        *base; /* itself, or the one that owns the memory, which its user value anchors */
    const Type *type;
    char *data;
    size_t size; /* in bytes, from `data` on */
    /* A base has one of these three. */
    HostMemory *host;
    cl_mem mapped;
    cl_context shared_in;
    uint64_t round; /* for queue_keep_memory */
    bool freed;     /* of shared memory: it is no longer ours to free */
} Pointer;

extern const Class pointer_class;

static inline bool pointer_is_live(const Pointer *pointer) {
    return pointer->object.open && pointer->base->object.open;
}

/* These push bytes: new ones of any contents, or the driver's (nil for NULL). */
Pointer *pointer_push_host(lua_State *L, size_t size);
void pointer_push_mapped(lua_State *L, cl_mem memory, void *data, size_t size);
void pointer_push_shared(lua_State *L, cl_context context, void *data, size_t size);

/* Ends the use of the memory, through any pointer, once the driver has taken it back. */
void pointer_revoke(lua_State *L, int index);

/* Adds `memory` and `sizeof` to the table on top of the stack. */
void pointer_add_functions(lua_State *L);
