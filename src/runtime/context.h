/* A context, as all that is made from it sees it. lifecycle.c opens and closes one. */
#pragma once

#include "base/object.h"
#include "base/state.h"
#include "os/fork.h"
#include "runtime/traits.h"

/* Something that a higher layer keeps per context, such as compiled kernels. */
typedef struct Attachment {
    const void *key;
    void (*release)(struct Attachment *self); /* if set, runs once the queues are idle */
    struct Attachment *next;
} Attachment;

enum { BINS_PER_DOUBLING = 8, BIN_COUNT = 64 * BINS_PER_DOUBLING };

/* The context's device memory, in bytes. pool.c keeps it. */
typedef struct Pool {
    size_t limit, in_use, idle;
    size_t handed_out; /* since the last step of the collector */
    size_t known_live; /* what the last full collection left in use, or less */
    size_t dropped; /* given back to the driver, maybe with work in flight, since the last wait */
    uint64_t serials;
    struct Block *oldest, *newest;
    struct Block *bins[BIN_COUNT];
} Pool;

typedef struct Counters {
    uint64_t launches, sanitized, builds, cache_hits;
} Counters;

/* Counted by everything made from it, so that objects may be finalized in any order. */
typedef struct Context {
    int references;
    bool closed;
    bool double_precision;
    bool has_outside_work; /* other code can reach its queues, and block them unseen */
    State *state;
    cl_context handle;
    cl_device_id device;
    Traits traits;
    struct Queue *queue;      /* the default one, first in the list of all */
    struct Queue *side_queue; /* see queue_aside */
    uint64_t commands;        /* so far, on all queues */
    Pool pool;
    Attachment *attachments;
    struct Context *next, **link; /* among the contexts of the lua_State */
    Counters counters;
    void (*destroy)(struct Context *context);
    /* Set once there are expressions that can fault. It computes those that nothing has read. */
    void (*compute_fallible)(lua_State *L, struct Context *context);
} Context;

typedef struct ContextObject {
    Object object;
    Context *context;
} ContextObject;

extern const Class context_class;

static inline Context *context_retain(Context *context) {
    context->references++;
    return context;
}

static inline void context_release(Context *context) {
    if (context && --context->references == 0) context->destroy(context);
}

static inline void context_require_open(lua_State *L, const Context *context) {
    if (context->closed) fail(L, "the context is closed");
    fork_require_drivers(L);
}

Context *context_check(lua_State *L, int index);
void context_push(lua_State *L, Context *context);

/* Pushes and returns the default context, opening it on first use. */
Context *context_push_default(lua_State *L);

/* An open context of this lua_State around `handle`, or NULL. `device` may be NULL for any. */
Context *context_find(lua_State *L, cl_context handle, cl_device_id device);

/* The attachment under `key`; on first use, `size` zeroed bytes that start with an Attachment. */
void *context_attachment(lua_State *L, Context *context, const void *key, size_t size,
                         void (*release)(Attachment *));

void context_open(lua_State *L);
