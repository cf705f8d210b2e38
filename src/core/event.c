#include "core/event.h"

Event *event_push(lua_State *L, Context *context) {
    Event *event = object_push(L, &event_class, sizeof *event, 0);
    event->context = context_retain(context);
    return event;
}

const cl_event *events_check(lua_State *L, int index, const Context *context, cl_uint *count) {
    index = lua_absindex(L, index);
    bool is_list = lua_istable(L, index);
    *count = is_list ? (cl_uint)lua_rawlen(L, index) : 1;
    cl_event *handles = push_scratch(L, *count * sizeof(cl_event));
    for (cl_uint i = 0; i < *count; i++) {
        if (is_list) lua_rawgeti(L, index, i + 1);
        else lua_pushvalue(L, index);
        const Event *event = object_check(L, -1, &event_class);
        if (event->context != context) fail(L, "event %u belongs to another context", i + 1);
        handles[i] = event->handle;
        lua_pop(L, 1);
    }
    /* A queue may only wait for another's event once that one has been flushed. */
    for (const Queue *queue = context->queue; queue && context->queue->next; queue = queue->next)
        if (queue->handle) clFlush(queue->handle);
    return *count ? handles : NULL;
}

static cl_event check_event(lua_State *L) {
    return ((const Event *)object_check(L, 1, &event_class))->handle;
}

static cl_int execution_status(lua_State *L, cl_event handle) {
    cl_int state;
    check_status(
        L, clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL),
        "query the event");
    return state;
}

static int wait_for_event(lua_State *L) {
    cl_event handle = check_event(L);
    cl_int status = clWaitForEvents(1, &handle);
    if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        status = execution_status(L, handle);
    check_status(L, status, "complete the command");
    lua_settop(L, 1);
    return 1;
}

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

static int describe_event(lua_State *L) {
    event_status(L);
    lua_pushfstring(L, "clua.event: %s", lua_tostring(L, -1));
    return 1;
}

static void release_event(void *object) {
    const Event *event = object;
    if (event->handle) clReleaseEvent(event->handle);
    context_release(event->context);
}

const Class event_class = {
    .name = "clua.event",
    .methods = (const luaL_Reg[]){{"wait", wait_for_event}, {0}},
    .fields = (const luaL_Reg[]){{"seconds", event_seconds}, {"status", event_status}, {0}},
    .describe = describe_event,
    .release = release_event,
};

void event_open(lua_State *L) { class_register(L, &event_class); }
