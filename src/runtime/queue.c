#include "runtime/queue.h"

#include <stdlib.h>

#include "base/options.h"
#include "runtime/device.h"

typedef struct QueueObject {
    Object object;
    Queue *queue;
} QueueObject;

static void note_finished(Queue *queue) {
    queue->finished = queue->context->commands;
    queue->backlog = 0;
    receipt_clear(&queue->milestone);
    for (const Queue *other = queue->context->queue; other; other = other->next)
        if (other->backlog || other->milestone.event) return;
    state_note_idle(queue->context->state);
}

void queue_note_drained(Queue *queue) {
    if (!queue->out_of_order) note_finished(queue);
}

cl_int queue_finish(Queue *queue) {
    if (!queue->handle) return CL_SUCCESS;
    cl_int status = clFinish(queue->handle);
    note_finished(queue);
    return status;
}

cl_int queues_finish(Context *context) {
    cl_int first_failure = CL_SUCCESS;
    for (Queue *queue = context->queue; queue; queue = queue->next) {
        cl_int status = queue_is_blocked(queue) ? CL_SUCCESS : queue_finish(queue);
        if (first_failure == CL_SUCCESS) first_failure = status;
    }
    return first_failure;
}

/* PoCL can abort if a queue is released with work left. */
static void shut_down(Queue *queue) {
    if (!queue->handle) return;
    if (!user_events_block(queue->context->handle)) queue_finish(queue);
    receipt_clear(&queue->milestone);
    receipt_clear(&queue->marker);
    exit_guard_remove(&queue->guard);
    clReleaseCommandQueue(queue->handle);
    queue->handle = NULL;
    queue->abandoned = false;
}

static void shut_down_abandoned(Context *context) {
    if (user_events_block(context->handle)) return;
    for (Queue *queue = context->queue; queue; queue = queue->next)
        if (queue->abandoned) shut_down(queue);
}

Queue *queue_find(const Context *context, cl_command_queue handle) {
    Queue *queue = context->queue;
    while (queue && queue->handle != handle) queue = queue->next;
    return queue;
}

static Queue *free_slot(lua_State *L, Context *context) {
    Queue **link = &context->queue;
    while (*link && (*link)->handle) link = &(*link)->next;
    if (!*link) *link = allocate(L, sizeof(Queue));
    (*link)->context = context;
    return *link;
}

Queue *queue_create(lua_State *L, Context *context, cl_command_queue handle,
                    cl_command_queue_properties properties) {
    Queue *queue = free_slot(L, context);
    cl_int status;
    if (handle) {
        status = clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                       NULL);
        if (status == CL_SUCCESS) status = clRetainCommandQueue(handle);
    } else {
        handle = clCreateCommandQueue(context->handle, context->device, properties, &status);
    }
    check_status(L, status, "create a queue");
    queue->handle = handle;
    queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    exit_guard_add(&queue->guard, handle);
    return queue;
}

Queue *queue_aside(lua_State *L, Context *context) {
    if (!context->side_queue) context->side_queue = queue_create(L, context, NULL, 0);
    return context->side_queue;
}

void queues_destroy(Context *context) {
    while (context->queue) {
        Queue *queue = context->queue;
        shut_down(queue);
        context->queue = queue->next;
        free(queue);
    }
}

Queue *queue_check(lua_State *L, int index) {
    Queue *queue = ((QueueObject *)object_check(L, index, &queue_class))->queue;
    context_require_open(L, queue->context);
    if (!queue->handle) fail(L, "the queue is closed");
    return queue;
}

static void adopt(lua_State *L, QueueObject *self, Queue *queue) {
    self->queue = queue;
    queue->objects++;
    queue->abandoned = false;
    context_retain(queue->context);
    object_remember(L, queue);
}

void queue_push(lua_State *L, Queue *queue) {
    if (!object_push_known(L, queue))
        adopt(L, object_push(L, &queue_class, sizeof(QueueObject), 0), queue);
}

/* core.queue(context, options) */
static int new_queue(lua_State *L) {
    Context *context = context_check(L, 1);
    cl_command_queue_properties properties = CL_QUEUE_PROFILING_ENABLE;
    /* The option allows another order, and in order is one. */
    if (option_flag(L, 2, "out_of_order") && context->traits.has_out_of_order)
        properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    QueueObject *self = object_push(L, &queue_class, sizeof *self, 0);
    adopt(L, self, queue_create(L, context, NULL, properties));
    return 1;
}

/* `ctx:queue{}` arrives here as (ctx.queue, ctx, options). */
static int call_as_constructor(lua_State *L) {
    lua_remove(L, 1);
    return new_queue(L);
}

static int flush(lua_State *L) {
    check_status(L, clFlush(queue_check(L, 1)->handle), "flush the queue");
    return 0;
}

static int queue_context(lua_State *L) {
    context_push(L, queue_check(L, 1)->context);
    return 1;
}

static int queue_device(lua_State *L) {
    device_push(L, queue_check(L, 1)->context->device);
    return 1;
}

INFO_GETTER(get_queue_info, clGetCommandQueueInfo)

static int queue_info(lua_State *L) {
    return info_push_key(L, queue_fields, get_queue_info, queue_check(L, 1)->handle);
}

static int describe_queue(lua_State *L) {
    const Queue *queue = ((QueueObject *)lua_touserdata(L, 1))->queue;
    lua_pushfstring(L, "clua.queue: %s%s", queue->out_of_order ? "out of order" : "in order",
                    queue == queue->context->queue ? ", the context's default" : "");
    return 1;
}

static void release_queue(void *object) {
    Queue *queue = ((QueueObject *)object)->queue;
    if (!queue) return;
    queue->abandoned = --queue->objects == 0 && queue != queue->context->queue;
    if (queue->abandoned) shut_down_abandoned(queue->context);
    context_release(queue->context);
}

const Class queue_class = {
    .name = "clua.queue",
    .methods = (const luaL_Reg[]){{"flush", flush}, {0}},
    .fields = (const luaL_Reg[]){{"context", queue_context}, {"device", queue_device}, {0}},
    .metamethods = (const luaL_Reg[]){{"__call", call_as_constructor}, {0}},
    .other_field = queue_info,
    .describe = describe_queue,
    .release = release_queue,
};

void queue_open(lua_State *L) {
    class_register(L, &queue_class);
    lua_pushcfunction(L, new_queue);
    lua_setfield(L, -2, "queue");
}
