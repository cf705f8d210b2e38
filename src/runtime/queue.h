#pragma once

#include "runtime/block.h"
#include "runtime/context.h"
#include "runtime/exit_guard.h"

/* The first fault since the record was made. A site of 0 means none. See faults.h. */
typedef struct FaultRecord {
    int32_t site;
    int64_t value, length;
} FaultRecord;

/* Each queue has its own record, because sharing one would order the queues' kernels. */
typedef struct Faults {
    Block record;
    bool is_unread;  /* a kernel that can write the record is queued after the last read */
    Receipt reading; /* of the record into `copy` */
    FaultRecord copy;
} Faults;

/* Owned by its context. A closed queue's struct is kept for reuse, so receipts may point at it. */
typedef struct Queue {
    Context *context;
    cl_command_queue handle; /* NULL once closed */
    bool out_of_order;
    bool abandoned;      /* closed while it could not be finished, which is left for later */
    int objects;         /* in Lua: a second is made while the first awaits its finalizer */
    uint64_t finished;   /* its commands up to this number are known to be complete */
    Blockers blockers;   /* of any of its commands */
    Blockers blocks_new; /* of every command from now on */
    Receipt marker;      /* the latest that another command was made to wait for */
    unsigned backlog;    /* weighs the commands since `milestone` */
    Receipt milestone;
    ExitGuard guard;
    Faults faults;
    struct Queue *next;
} Queue;

extern const Class queue_class;

/* Adds a queue to the context: around `handle`, which it retains, or else with `properties`. */
Queue *queue_create(lua_State *L, Context *context, cl_command_queue handle,
                    cl_command_queue_properties properties);
void queues_destroy(Context *context);

/* An in-order queue for clua's own short commands, which none of the user's work holds up. */
Queue *queue_aside(lua_State *L, Context *context);

/* The context's queue around `handle`, or NULL. */
Queue *queue_find(const Context *context, cl_command_queue handle);

Queue *queue_check(lua_State *L, int index);

/* Pushes the queue's object. Closing that closes the queue, unless it is the default one. */
void queue_push(lua_State *L, Queue *queue);

static inline bool queue_is_blocked(Queue *queue) { return blockers_remain(&queue->blockers); }

/* Records what holds up a command that has just been queued. */
static inline void queue_note_blockers(Queue *queue, Blockers blockers, bool is_barrier) {
    blockers_add(&queue->blockers, blockers);
    if (!queue->out_of_order || is_barrier) blockers_add(&queue->blocks_new, blockers);
}

cl_int queue_finish(Queue *queue);

/* Waits for every queue that no unset user event blocks, and returns the first failure. */
cl_int queues_finish(Context *context);

/* Records that the queue's latest command has completed. */
void queue_note_drained(Queue *queue);

/* Records that something on the queue may be using the block, and that it has no event. */
static inline void queue_note_use(Queue *queue, Block *block) {
    receipt_replace(&block->last_use, (Receipt){queue, .number = ++queue->context->commands});
}

static inline bool receipt_is_pending(const Receipt *receipt) {
    return receipt->queue && receipt->number > receipt->queue->finished;
}

void queue_open(lua_State *L);
