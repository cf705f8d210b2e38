#pragma once

#include "base/object.h"
#include "runtime/exit_guard.h"
#include "runtime/faults.h"
#include "runtime/hold.h"

struct Context;

/* Owned by its context. A closed queue's struct is kept for reuse, so blocks may point at it. */
typedef struct Queue {
    struct Context *context;
    cl_command_queue handle; /* NULL once closed */
    bool out_of_order;
    uint64_t clock;    /* counts uses of memory */
    uint64_t finished; /* uses up to this tick are known to be complete */
    unsigned backlog;  /* commands since `milestone` was queued */
    cl_event milestone;
    bool abandoned;     /* closed while it could not be finished, which is left for later */
    uint64_t *commands; /* the context's count */
    Holds held_by;
    uint64_t held_since[MOST_HOLDS];
    ExitGuard guard;
    Faults faults;
    struct Queue *next;
} Queue;

extern const Class queue_class;

/* Adds a queue to the context: around `handle`, which it retains, or else with `properties`. */
Queue *queue_create(lua_State *L, struct Context *context, cl_command_queue handle,
                    cl_command_queue_properties properties);
void queues_destroy(struct Context *context);

/* The context's queue around `handle`, or NULL. */
Queue *queue_find(const struct Context *context, cl_command_queue handle);

Queue *queue_check(lua_State *L, int index);

/* Pushes the queue's object. For any but the default queue, closing that object closes the queue.
 */
void queue_push(lua_State *L, Queue *queue);

cl_int queue_finish(Queue *queue);

/* Call before blocking on the queue. */
static inline void queue_require_unheld(lua_State *L, Queue *queue) {
    if (queue->held_by && queue_holds(queue, UINT64_MAX)) refuse_held_wait(L);
}

/* The same before waiting on `queue` for memory that `last_user` had at that tick of its clock. */
static inline void queue_require_reachable(lua_State *L, Queue *queue, Queue *last_user,
                                           uint64_t last_use) {
    if (last_user && last_use > last_user->finished) queue_require_unheld(L, last_user);
    queue_require_unheld(L, queue);
}

/* Frees shared virtual memory once the work on `last_user`, which may be NULL, is done. */
void queue_free_svm(struct Context *context, Queue *last_user, void *memory);

/* Records that a blocking command has just completed. */
void queue_note_drained(Queue *queue);

cl_int queue_barrier(const Queue *queue, cl_uint count, const cl_event *wait, cl_event *event);

/* Makes what is queued on `queue` from now on wait for what is now on `earlier`. */
void queue_follow(lua_State *L, Queue *queue, Queue *earlier);

void queue_throttle(Queue *queue);

/* Call after each command that does not block: drivers let a queue grow without bound. */
static inline void queue_note_command(Queue *queue) {
    enum { MILESTONE_INTERVAL = 2048 };
    ++*queue->commands;
    if (++queue->backlog >= MILESTONE_INTERVAL) queue_throttle(queue);
}

void queue_open(lua_State *L);
