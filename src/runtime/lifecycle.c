#include "runtime/lifecycle.h"

#include <stdlib.h>

#include "base/options.h"
#include "runtime/device.h"
#include "runtime/faults.h"
#include "runtime/pool.h"

static void shut_down(Context *context) {
    context->closed = true;
    if (context->handle) user_events_set_abandoned(context->handle);
    /* Work behind a user event that the script may yet set can neither end nor lose what it uses.
     */
    if (!user_events_block(context->handle)) queues_finish(context);
    else if (context->references > 0) return;
    while (context->attachments) {
        Attachment *attachment = context->attachments;
        context->attachments = attachment->next;
        if (attachment->release) attachment->release(attachment);
        free(attachment);
    }
    pool_trim(context, 0);
}

static void destroy(Context *context) {
    shut_down(context);
    for (Queue *queue = context->queue; queue; queue = queue->next) faults_release(&queue->faults);
    queues_destroy(context);
    if (context->handle) clReleaseContext(context->handle);
    if (context->device) clReleaseDevice(context->device);
    *context->link = context->next;
    if (context->next) context->next->link = context->link;
    free(context);
}

Context *context_push_new(lua_State *L, cl_device_id device, cl_context handle,
                          cl_command_queue queue) {
    State *state = state_get(L);
    if (state->closed) fail(L, "cannot open a context while the Lua state is closing");
    fork_require_drivers(L);
    fork_watch();
    ContextObject *self = object_push(L, &context_class, sizeof *self, 0);
    Context *context = self->context = context_retain(allocate(L, sizeof *context));
    context->destroy = destroy;
    context->state = state;
    context->link = &state->contexts;
    context->next = state->contexts;
    if (context->next) context->next->link = &context->next;
    state->contexts = context;
    context->traits = traits_read(L, device);
    check_status(L, clRetainDevice(device), "retain the device");
    context->device = device;
    /* Leave room for the driver, and on a CPU for everything else that the machine runs. */
    context->pool.limit = context->traits.memory_size / 16 * (context->traits.is_cpu ? 12 : 15);

    cl_int status;
    context->has_outside_work = handle;
    if (handle) status = clRetainContext(handle);
    else handle = device_create_context(L, device, &status);
    check_status(L, status, "open a context");
    context->handle = handle;
    queue_create(L, context, queue, CL_QUEUE_PROFILING_ENABLE);
    object_remember(L, context);
    return context;
}

/* core.context(device, double_precision, memory_limit) */
static int new_context(lua_State *L) {
    const Device *device = object_check(L, 1, &device_class);
    bool double_precision = lua_toboolean(L, 2);
    size_t limit = lua_isnoneornil(L, 3) ? SIZE_MAX : (size_t)check_integer(L, 3, "memory_limit");
    Context *context = context_push_new(L, device->handle, NULL, NULL);
    if (double_precision && !context->traits.has_double)
        fail(L, "%s has no double precision", luaL_tolstring(L, 1, NULL));
    context->double_precision = double_precision;
    context->pool.limit = min_size(context->pool.limit, limit);
    return 1;
}

static int finish_queue(lua_State *L) {
    Queue *queue = queue_check(L, 1);
    if (queue_is_blocked(queue)) refuse_blocked_wait(L);
    faults_raise(L, queue->context);
    check_status(L, queue_finish(queue), "finish the queued work");
    return 0;
}

static int finish_context(lua_State *L) {
    Context *context = context_check(L, 1);
    for (Queue *queue = context->queue; queue; queue = queue->next)
        if (queue_is_blocked(queue)) refuse_blocked_wait(L);
    if (context->compute_fallible) context->compute_fallible(L, context);
    faults_raise(L, context);
    check_status(L, queues_finish(context), "finish the queued work");
    return 0;
}

static int trim(lua_State *L) {
    Context *context = context_check(L, 1);
    pool_collect(L, context);
    pool_trim(context, 0);
    return 0;
}

static int raise_faults(lua_State *L) {
    faults_raise(L, lua_touserdata(L, 1));
    return 0;
}

/* Unlike collection, closing also ends the use of everything made from the context. It is the last
 * wait, so it raises a deferred fault, once the context is closed. */
static int close_context(lua_State *L) {
    const ContextObject *self = object_test(L, 1, &context_class);
    if (!self) object_refuse(L, 1, &context_class);
    int outcome = LUA_OK;
    if (self->object.open && lua_gc(L, LUA_GCISRUNNING) >= 0 && !fork_lost_drivers) {
        lua_pushcfunction(L, raise_faults);
        lua_pushlightuserdata(L, self->context);
        outcome = lua_pcall(L, 1, 0, 0);
        shut_down(self->context);
    }
    object_close(L, 1);
    return outcome == LUA_OK ? 0 : lua_error(L);
}

/* `ctx.queue` is the default queue, and `ctx:queue{}` calls that queue to make another. */
static int default_queue(lua_State *L) {
    queue_push(L, context_check(L, 1)->queue);
    return 1;
}

void lifecycle_open(lua_State *L) {
    class_extend(L, &context_class,
                 (Members){.methods = (const luaL_Reg[]){{"finish", finish_context},
                                                         {"trim", trim},
                                                         {"close", close_context},
                                                         {0}},
                           .fields = (const luaL_Reg[]){{"queue", default_queue}, {0}},
                           .metamethods = (const luaL_Reg[]){{"__close", close_context}, {0}}});
    class_extend(L, &queue_class,
                 (Members){.methods = (const luaL_Reg[]){{"finish", finish_queue}, {0}}});
    lua_pushcfunction(L, new_context);
    lua_setfield(L, -2, "context");
}
