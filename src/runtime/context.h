#pragma once

#include "base/state.h"
#include "runtime/device.h"
#include "runtime/pool.h"
#include "runtime/queue.h"
#include "runtime/traits.h"

/* Something that a higher layer keeps per context, such as compiled kernels. */
typedef struct Attachment {
    const void *key;
    void (*release)(struct Attachment *self); /* runs once the queues are idle */
    struct Attachment *next;
} Attachment;

/* Counted by everything made from it, so that objects may be finalized in any order. */
typedef struct Context {
    int references;
    bool closed;
    bool double_precision;
    State *state;
    cl_context handle;
    cl_device_id device;
    Traits traits;
    Queue *queue; /* the default one, first in the list of all */
    Pool pool;
    Attachment *attachments;
    cl_event holders[MOST_HOLDS]; /* the user event behind each bit of Holds */
    uint64_t commands;            /* that do not block, on all queues */
    struct Context *next, **link; /* among the contexts of the lua_State */
    uint64_t launches, builds, cache_hits;
    /* Set once there are expressions that can fault. It computes those that nothing has read. */
    void (*compute_fallible)(lua_State *L, struct Context *context);
} Context;

extern const Class context_class;

static inline Context *context_retain(Context *context) {
    context->references++;
    return context;
}
void context_release(Context *context);

static inline void context_require_open(lua_State *L, const Context *context) {
    if (context->closed) fail(L, "the context is closed");
}

Context *context_check(lua_State *L, int index);
void context_push(lua_State *L, Context *context);

/* Pushes and returns the default context, opening it on first use. */
Context *context_push_default(lua_State *L);

/* Pushes a context around `handle`, or around a new OpenCL context if that is NULL. Likewise for
 * its default queue. It takes references of its own to what it is given. */
Context *context_push_new(lua_State *L, cl_device_id device, cl_context handle,
                          cl_command_queue queue);

/* The contexts of this lua_State, closed ones too, are a list from here on. */
Context *context_first(lua_State *L);

/* An open context of this lua_State around `handle`, or NULL. `device` may be NULL for any. */
Context *context_find(lua_State *L, cl_context handle, cl_device_id device);

/* The attachment under `key`; on first use, `size` zeroed bytes that start with an Attachment. */
void *context_attachment(lua_State *L, Context *context, const void *key, size_t size,
                         void (*release)(Attachment *));

/* Waits for every queue that no unset user event holds, and returns the first failure. */
cl_int context_finish(Context *context);

void context_open(lua_State *L);
