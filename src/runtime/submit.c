#include "runtime/submit.h"

#include <stdlib.h>

#include "os/clock.h"
#include "runtime/profile.h"

/* No OpenCL status is positive. */
enum { WOULD_NEVER_END = 1 };

/* A queue's backlog, and what commands add to it. Out of order, a driver may link a marker to each
 * command that is still queued, so the queue is kept shorter there. */
enum { FULL_BACKLOG = 2048, OUT_OF_ORDER_WEIGHT = 8, OUT_OF_ORDER_MARKER_WEIGHT = 64 };

enum { FEW = 16 }; /* events, for which a command needs no memory from the heap */

/* All that a command has to wait for. */
typedef struct Dependencies {
    WaitList list;
    cl_event *added; /* the list's own array, once it differs from the caller's */
    cl_event few[FEW];
    bool has_marker;
} Dependencies;

enum { PLACE_COUNT = 2 };

static size_t count_uses(const Command *command) { return PLACE_COUNT + command->use_count; }

/* Its block may be NULL. */
static Use use_at(const Command *command, size_t position) {
    if (position == 0) return (Use){command->source.block, false};
    if (position == 1) return (Use){command->target.block, true};
    return command->uses[position - PLACE_COUNT];
}

static void flush_unless_on(cl_event event, cl_command_queue own) {
    cl_command_queue queue = NULL;
    if (!event_is_pending(event)) return; /* and its queue may be gone */
    clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    if (queue && queue != own) clFlush(queue);
}

void event_flush(cl_event event) { flush_unless_on(event, NULL); }

/* Makes `receipt` that of a new marker, which follows the list, or else all work on the queue. */
static cl_int mark(Queue *queue, WaitList list, Receipt *receipt) {
    Receipt made = {queue, queue->context->commands, .blockers = queue->blockers};
    cl_int status = command_enqueue(&(Command){COMMAND_MARKER, .queue = queue}, list, &made.event);
    if (status == CL_SUCCESS) receipt_replace(receipt, made);
    return status;
}

static cl_int depend_on(Dependencies *all, const Command *command, const Receipt *earlier) {
    if (!all->added) {
        size_t most = all->list.count + count_uses(command) + 1; /* for the host's queue */
        all->added = most <= FEW ? all->few : malloc(most * sizeof(cl_event));
        if (!all->added) return CL_OUT_OF_HOST_MEMORY;
        for (cl_uint i = 0; i < all->list.count; i++) all->added[i] = all->list.events[i];
        all->list.events = all->added;
    }
    for (cl_uint i = command->wait.count; i < all->list.count; i++)
        if (all->added[i] == earlier->event) return CL_SUCCESS;
    all->added[all->list.count++] = earlier->event;
    blockers_add(&all->list.blockers, earlier->blockers);
    /* A queue may only wait for another's event once that one has been flushed. */
    return earlier->queue == command->queue ? CL_SUCCESS : clFlush(earlier->queue->handle);
}

static cl_int follow_queue(Dependencies *all, const Command *command, Queue *earlier) {
    if (earlier == command->queue && !earlier->out_of_order) return CL_SUCCESS;
    all->has_marker = true;
    if (earlier->marker.number != earlier->context->commands) {
        cl_int status = mark(earlier, (WaitList){0}, &earlier->marker);
        if (status != CL_SUCCESS) return status;
    }
    return depend_on(all, command, &earlier->marker);
}

/* Out of order, a block remembers the event of its last use. Otherwise, and for work that clua has
 * not seen, a marker stands for everything on that queue. */
static cl_int follow_last_use(Dependencies *all, const Command *command, const Block *block) {
    const Receipt *last = &block->last_use;
    Queue *earlier = last->queue;
    if (!earlier || (earlier == command->queue && !earlier->out_of_order)) return CL_SUCCESS;
    bool is_exposed = block_is_exposed(block);
    if (!earlier->handle || !(is_exposed || receipt_is_pending(last))) return CL_SUCCESS;
    if (last->event && !is_exposed) return depend_on(all, command, last);
    return follow_queue(all, command, earlier);
}

static bool follows_everything(const Command *command, const Dependencies *all) {
    bool is_marker = command->kind == COMMAND_MARKER || command->kind == COMMAND_BARRIER;
    return is_marker && (!all->list.count || command->queue->context->traits.markers_wait_for_all);
}

static cl_int find_dependencies(Dependencies *all, const Command *command) {
    Queue *queue = command->queue;
    for (cl_uint i = 0; i < command->wait.count; i++)
        flush_unless_on(command->wait.events[i], queue->handle);
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count_uses(command) && status == CL_SUCCESS; i++) {
        const Block *block = use_at(command, i).block;
        if (!block) continue;
        status = follow_last_use(all, command, block);
        /* The host may have used the block on its own queue since clua's last use. */
        if (status == CL_SUCCESS && block->ownership == SHARED)
            status = follow_queue(all, command, queue->context->queue);
    }
    blockers_add(&all->list.blockers,
                 follows_everything(command, all) ? queue->blockers : queue->blocks_new);
    return status;
}

/* The queue's `marker` is left at the start of the batch, and `event` is its end. */
static cl_int enqueue_batch(const Command *command, WaitList list, cl_event *event) {
    Queue *queue = command->queue;
    cl_int status = CL_SUCCESS;
    if (list.count)
        status = command_enqueue(&(Command){COMMAND_BARRIER, .queue = queue}, list, NULL);
    if (status == CL_SUCCESS && event) status = mark(queue, (WaitList){0}, &queue->marker);
    if (status == CL_SUCCESS) status = command->batch(command);
    if (status != CL_SUCCESS || !event) return status;
    return command_enqueue(&(Command){COMMAND_MARKER, .queue = queue}, (WaitList){0}, event);
}

static cl_int enqueue(Command *command, WaitList list, cl_event *event) {
    if (command->kind == COMMAND_BATCH) return enqueue_batch(command, list, event);
    return command_enqueue(command, list, event);
}

/* Drivers let a queue grow without bound. This waits for the previous milestone, so the device
 * always has work left. A failure here shows again at the next wait. */
static void limit_backlog(Queue *queue) {
    if (queue->milestone.event && !user_events_block(queue->context->handle))
        clWaitForEvents(1, &queue->milestone.event);
    mark(queue, (WaitList){0}, &queue->milestone);
    queue->backlog = 0;
}

static void note_uses(const Command *command, Receipt receipt) {
    if (command->waits) receipt = (Receipt){.queue = receipt.queue};
    if (!receipt.queue->out_of_order) receipt.event = NULL;
    for (size_t i = 0; i < count_uses(command); i++) {
        Block *block = use_at(command, i).block;
        if (!block) continue;
        Receipt own = receipt;
        if (own.event && clRetainEvent(own.event) != CL_SUCCESS) own.event = NULL;
        receipt_replace(&block->last_use, own);
    }
}

static void note_queued(const Command *command, const Dependencies *all, Receipt receipt) {
    Queue *queue = command->queue;
    note_uses(command, receipt);
    queue_note_blockers(queue, receipt.blockers, command->kind == COMMAND_BARRIER);
    if (command->may_fault) {
        queue->faults.is_unread = true;
        queue_note_use(queue, &queue->faults.record);
    }
    if (command->keeps) {
        host_memory_keep_for_event(command->keeps, receipt.event);
        clFlush(queue->handle);
    }
    if (command->waits) return queue_note_drained(queue);
    bool has_marker = all->has_marker || follows_everything(command, all);
    if (!queue->out_of_order) queue->backlog++;
    else queue->backlog += has_marker ? OUT_OF_ORDER_MARKER_WEIGHT : OUT_OF_ORDER_WEIGHT;
    if (queue->backlog >= FULL_BACKLOG) limit_backlog(queue);
}

/* With `wants_event`, the receipt has a reference to the command's event. */
static cl_int dispatch(Command *command, bool wants_event, Receipt *receipt) {
    Queue *queue = command->queue;
    *receipt = (Receipt){queue, .number = ++queue->context->commands};
    Dependencies all;
    all.list = command->wait;
    all.added = NULL;
    all.has_marker = false;
    cl_int status = find_dependencies(&all, command);
    receipt->blockers = all.list.blockers;
    if (status == CL_SUCCESS && command->waits && blockers_remain(&receipt->blockers))
        status = WOULD_NEVER_END;
    if (command->is_optional && !all.list.count) {
        *receipt = (Receipt){.blockers = queue->blocks_new};
    } else if (status == CL_SUCCESS) {
        wants_event |= command->keeps || (queue->out_of_order && !command->waits);
        status = enqueue(command, all.list, wants_event ? &receipt->event : NULL);
        if (status == CL_SUCCESS) note_queued(command, &all, *receipt);
        else receipt->event = NULL;
    }
    if (all.added != all.few) free(all.added);
    return status;
}

cl_int submit_quietly(Command *command) {
    Receipt receipt;
    cl_int status = dispatch(command, false, &receipt);
    receipt_clear(&receipt);
    return status;
}

void submit(lua_State *L, Command *command) {
    Context *context = command->queue->context;
    fork_require_drivers(L);
    for (size_t i = 0; i < count_uses(command) && !command->serves_view; i++) {
        Use use = use_at(command, i);
        if (use.block && use.block->view) use.block->settle_view(L, use.block, use.writes);
    }
    if (command->listed) state_note_launch(context->state, command->name, command->listed);
    bool is_profiled = command->name && context->state->profile;
    double queued = is_profiled ? clock_seconds() : 0;
    Receipt receipt;
    cl_int status = dispatch(command, is_profiled || command->receipt, &receipt);
    if (status == WOULD_NEVER_END) refuse_blocked_wait(L);
    if (status != CL_SUCCESS && !command->action)
        fail(L, "cannot launch kernel '%s': %s", command->name, status_name(status));
    check_status(L, status, command->action);
    if (command->listed) context->counters.launches++;
    if (is_profiled)
        profile_record(L, command->name, command->bytes, queued, receipt,
                       command->kind == COMMAND_BATCH ? command->queue->marker.event : NULL,
                       command->kind == COMMAND_KERNEL || command->use_count ? "kernel"
                                                                             : "transfer");
    if (command->receipt) receipt_replace(command->receipt, receipt);
    else receipt_clear(&receipt);
}

void submit_hand_over(lua_State *L, Queue *queue, Block *block) {
    submit(L, &(Command){COMMAND_BARRIER, queue, .action = "order work between queues",
                         .is_optional = true, .target = place_in(block, 0)});
    queue_note_use(queue, block);
}
