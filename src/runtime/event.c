#include "runtime/event.h"

#include "base/options.h"

Event *event_push(lua_State *L, Context *context) {
    Event *event = object_push(L, &event_class, sizeof *event, 0);
    event->context = context_retain(context);
    event->command = context->commands;
    return event;
}

static cl_int execution_status(lua_State *L, cl_event handle) {
    cl_int state;
    check_status(
        L, clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL),
        "query the event");
    return state;
}

static Queue *queue_of(const Event *event) {
    cl_command_queue handle = NULL;
    clGetEventInfo(event->handle, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle, NULL);
    return handle ? queue_find(event->context, handle) : NULL;
}

/* On an out-of-order queue it is not known which commands are held, so none counts as such. */
static Holds holds_of(const Event *event) {
    if (event->gate) return hold_of(event->context, event->handle);
    Holds any = 0;
    for (const Queue *each = event->context->queue; each; each = each->next) any |= each->held_by;
    Queue *queue = any ? queue_of(event) : NULL;
    return queue && !queue->out_of_order ? queue_holds(queue, event->command) : 0;
}

WaitList events_check(lua_State *L, int index, Context *context) {
    index = lua_absindex(L, index);
    bool is_list = lua_istable(L, index);
    WaitList list = {.count = is_list ? (cl_uint)lua_rawlen(L, index) : 1};
    cl_event *handles = push_scratch(L, list.count * sizeof(cl_event));
    for (cl_uint i = 0; i < list.count; i++) {
        if (is_list) lua_rawgeti(L, index, i + 1);
        else lua_pushvalue(L, index);
        const Event *event = object_check(L, -1, &event_class);
        if (event->context != context) fail(L, "event %u belongs to another context", i + 1);
        cl_int state = execution_status(L, event->handle);
        if (state < 0) fail(L, "event %u has failed: %s", i + 1, status_name(state));
        handles[i] = event->handle;
        if (event->gate) gate_note_awaited(event->gate);
        list.held_by |= holds_of(event);
        lua_pop(L, 1);
    }
    /* A queue may only wait for another's event once that one has been flushed. */
    for (const Queue *queue = context->queue; queue && context->queue->next; queue = queue->next)
        if (queue->handle) clFlush(queue->handle);
    list.events = list.count ? handles : NULL;
    return list;
}

WaitList events_option(lua_State *L, int index, Context *context) {
    return option_push(L, index, "wait") ? events_check(L, -1, context) : (WaitList){0};
}

static const Event *check_self(lua_State *L) { return object_check(L, 1, &event_class); }
static cl_event check_event(lua_State *L) { return check_self(L)->handle; }

void event_wait(lua_State *L, const Event *event) {
    if (event->gate ? event_is_pending(event->handle) : holds_of(event) != 0) refuse_held_wait(L);
    cl_int status = clWaitForEvents(1, &event->handle), state = execution_status(L, event->handle);
    check_status(L, state < 0 ? state : status, "complete the command");
    faults_raise(L, event->context);
}

static int wait_for_event(lua_State *L) {
    event_wait(L, check_self(L));
    lua_settop(L, 1);
    return 1;
}

/* core.wait(events) */
static int wait_for_all(lua_State *L) {
    if (!lua_istable(L, 1)) fail_expected(L, 1, "a list of events");
    for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, 1); i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 1, i);
        event_wait(L, object_check(L, -1, &event_class));
    }
    return 0;
}

static int new_user_event(lua_State *L) {
    Context *context = context_check(L, 1);
    Event *event = event_push(L, context);
    cl_int status;
    event->handle = clCreateUserEvent(context->handle, &status);
    check_status(L, status, "create a user event");
    event->gate = gate_watch(L, context->handle, event->handle);
    return 1;
}

static int complete(lua_State *L) {
    cl_int status = set_user_event(check_event(L), CL_COMPLETE);
    if (status == CL_INVALID_EVENT) fail(L, "only an event from cl.user_event can be completed");
    if (status == CL_INVALID_OPERATION) fail(L, "the user event is already set");
    check_status(L, status, "set the user event");
    holds_refresh(check_self(L)->context);
    return 0;
}

static int enqueue_point(lua_State *L, bool is_barrier) {
    Queue *queue = queue_check(L, 1);
    lua_settop(L, 2);
    WaitList list = events_option(L, 2, queue->context);
    Event *event = event_push(L, queue->context);
    cl_int status = is_barrier ? queue_barrier(queue, list.count, list.events, &event->handle)
                               : clEnqueueMarkerWithWaitList(queue->handle, list.count, list.events,
                                                             &event->handle);
    check_status(L, status, is_barrier ? "queue a barrier" : "queue a marker");
    queue_note_waiting_command(queue, &list);
    return 1;
}

static int marker(lua_State *L) { return enqueue_point(L, false); }
static int barrier(lua_State *L) { return enqueue_point(L, true); }

static cl_ulong timestamp(lua_State *L, cl_profiling_info moment) {
    cl_ulong nanoseconds;
    check_status(
        L, clGetEventProfilingInfo(check_event(L), moment, sizeof nanoseconds, &nanoseconds, NULL),
        "time the event");
    return nanoseconds;
}

static int event_seconds(lua_State *L) {
    wait_for_event(L);
    cl_ulong start = timestamp(L, CL_PROFILING_COMMAND_START),
             end = timestamp(L, CL_PROFILING_COMMAND_END);
    lua_pushnumber(L, end > start ? (double)(end - start) * 1e-9 : 0);
    return 1;
}

static int event_status(lua_State *L) {
    static const char *const names[] = {[CL_COMPLETE] = "complete",
                                        [CL_RUNNING] = "running",
                                        [CL_SUBMITTED] = "submitted",
                                        [CL_QUEUED] = "queued"};
    cl_int state = execution_status(L, check_event(L));
    lua_pushstring(L, state >= 0 && state <= CL_QUEUED ? names[state] : status_name(state));
    return 1;
}

static int event_context(lua_State *L) {
    context_push(L, check_self(L)->context);
    return 1;
}

static int event_queue(lua_State *L) {
    Queue *queue = queue_of(check_self(L));
    if (!queue || queue->abandoned) return 0;
    queue_push(L, queue);
    return 1;
}

INFO_GETTER(get_event_info, clGetEventInfo)

/* Times that the driver has not got, yet or at all, read as nil. */
static cl_int get_time(void *event, cl_uint query, size_t size, void *value, size_t *needed) {
    if (event_is_pending(event)) return CL_INVALID_VALUE;
    cl_int status = clGetEventProfilingInfo(event, query, size, value, needed);
    return status == CL_PROFILING_INFO_NOT_AVAILABLE ? CL_INVALID_VALUE : status;
}

static int event_info(lua_State *L) {
    return info_push_key(L, event_fields, get_event_info, check_event(L)) ||
           info_push_key(L, profiling_fields, get_time, check_event(L));
}

static int describe_event(lua_State *L) {
    event_status(L);
    lua_pushfstring(L, "clua.event: %s", lua_tostring(L, -1));
    return 1;
}

static void release_event(void *object) {
    const Event *event = object;
    gate_release(event->gate);
    loan_release(event->result);
    if (event->handle) clReleaseEvent(event->handle);
    context_release(event->context);
}

const Class event_class = {
    .name = "clua.event",
    .methods = (const luaL_Reg[]){{"wait", wait_for_event}, {"complete", complete}, {0}},
    .fields = (const luaL_Reg[]){{"seconds", event_seconds},
                                 {"status", event_status},
                                 {"context", event_context},
                                 {"queue", event_queue},
                                 {0}},
    .other_field = event_info,
    .describe = describe_event,
    .release = release_event,
};

void event_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"user_event", new_user_event},
                                         {"wait", wait_for_all},
                                         {"marker", marker},
                                         {"barrier", barrier},
                                         {0}};
    class_register(L, &event_class);
    luaL_setfuncs(L, functions, 0);
}
