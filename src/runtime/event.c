#include "runtime/event.h"

#include "base/options.h"
#include "runtime/faults.h"
#include "runtime/info.h"
#include "runtime/submit.h"

Event *event_push(lua_State *L, Context *context) {
    Event *event = object_push(L, &event_class, sizeof *event, 0);
    event->context = context_retain(context);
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
    clGetEventInfo(event->receipt.event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle,
                   NULL);
    return handle ? queue_find(event->context, handle) : NULL;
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
        cl_int state = execution_status(L, event->receipt.event);
        if (state < 0) fail(L, "event %u has failed: %s", i + 1, status_name(state));
        handles[i] = event->receipt.event;
        blockers_add(&list.blockers,
                     event->user ? user_event_await(event->user) : event->receipt.blockers);
        lua_pop(L, 1);
    }
    list.events = handles;
    return list;
}

WaitList events_option(lua_State *L, int index, Context *context) {
    return option_push(L, index, "wait") ? events_check(L, -1, context) : (WaitList){0};
}

static Event *check_self(lua_State *L) {
    Event *event = object_check(L, 1, &event_class);
    fork_require_drivers(L);
    return event;
}

static cl_event check_event(lua_State *L) { return check_self(L)->receipt.event; }

void event_wait(lua_State *L, Event *event) {
    fork_require_drivers(L);
    if (event->user ? event_is_pending(event->receipt.event)
                    : blockers_remain(&event->receipt.blockers))
        refuse_blocked_wait(L);
    cl_int status = clWaitForEvents(1, &event->receipt.event),
           state = execution_status(L, event->receipt.event);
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
    event->receipt.event = clCreateUserEvent(context->handle, &status);
    check_status(L, status, "create a user event");
    event->user = user_event_track(L, context->handle, event->receipt.event);
    return 1;
}

static int complete(lua_State *L) {
    cl_int status = user_event_set(check_event(L), CL_COMPLETE);
    if (status == CL_INVALID_EVENT) fail(L, "only an event from cl.user_event can be completed");
    if (status == CL_INVALID_OPERATION) fail(L, "the user event is already set");
    check_status(L, status, "set the user event");
    return 0;
}

static int submit_point(lua_State *L, CommandKind kind, const char *action) {
    Queue *queue = queue_check(L, 1);
    lua_settop(L, 2);
    WaitList wait = events_option(L, 2, queue->context);
    Receipt *receipt = &event_push(L, queue->context)->receipt;
    submit(L, &(Command){kind, queue, wait, action, .receipt = receipt});
    return 1;
}

static int marker(lua_State *L) { return submit_point(L, COMMAND_MARKER, "queue a marker"); }
static int barrier(lua_State *L) { return submit_point(L, COMMAND_BARRIER, "queue a barrier"); }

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
    event_flush(check_event(L));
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
    event_flush(check_event(L));
    return info_push_key(L, event_fields, get_event_info, check_event(L)) ||
           info_push_key(L, profiling_fields, get_time, check_event(L));
}

static int describe_event(lua_State *L) {
    event_status(L);
    lua_pushfstring(L, "clua.event: %s", lua_tostring(L, -1));
    return 1;
}

static void release_event(void *object) {
    Event *event = object;
    user_event_release(event->user);
    host_memory_release(event->result);
    receipt_clear(&event->receipt);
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
