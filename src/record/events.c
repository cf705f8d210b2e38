#include "record/events.h"

#include <stdlib.h>

#include "record/driver.h"
#include "record/handles.h"

typedef struct StandIn {
    Entry entry;
    cl_event launch;
    int references; /* the app's */
} StandIn;

typedef struct Held {
    struct Held *next;
    cl_event event;
} Held;

/* Both are under the lock of the handles. */
static Held *held;
static size_t unset_user_events;

void event_let_go(cl_event event) {
    handles_lock();
    Held *kept = unset_user_events > 0 ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = (Held){held, event};
        held = kept;
    }
    handles_unlock();
    if (!kept) driver.clReleaseEvent(event);
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *status) {
    cl_event event = driver.clCreateUserEvent(context, status);
    handles_lock();
    if (event) unset_user_events++;
    handles_unlock();
    return event;
}

static cl_int CL_API_CALL set_user_event(cl_event event, cl_int outcome) {
    cl_int status = driver.clSetUserEventStatus(event, outcome);
    handles_lock();
    bool is_last = status == CL_SUCCESS && --unset_user_events == 0;
    Held *rest = is_last ? held : NULL;
    if (is_last) held = NULL;
    handles_unlock();
    while (rest) {
        Held *first = rest;
        rest = first->next;
        driver.clReleaseEvent(first->event);
        free(first);
    }
    return status;
}

void event_stand_in(cl_event given, cl_event launch) {
    handles_put(&(StandIn){{.key = (uintptr_t)given, .kind = ENTRY_EVENT}, launch, 1}.entry,
                sizeof(StandIn));
}

static cl_event launch_behind(cl_event event) {
    if (!handles_may_have((uintptr_t)event)) return event;
    handles_lock();
    const StandIn *known = handles_find(ENTRY_EVENT, (uintptr_t)event);
    cl_event launch = known ? known->launch : event;
    handles_unlock();
    return launch;
}

static void count_reference(cl_event event, int change) {
    if (!handles_may_have((uintptr_t)event)) return;
    handles_lock();
    StandIn *known = handles_find(ENTRY_EVENT, (uintptr_t)event);
    if (known) known->references += change;
    bool is_last = known && known->references == 0;
    if (is_last) handles_remove(&known->entry);
    handles_unlock();
    if (!is_last) return;
    driver.clReleaseEvent(known->launch);
    free(known);
}

static cl_int CL_API_CALL retain_event(cl_event event) {
    count_reference(event, 1);
    return driver.clRetainEvent(event);
}

static cl_int CL_API_CALL release_event(cl_event event) {
    count_reference(event, -1);
    return driver.clReleaseEvent(event);
}

static cl_int CL_API_CALL get_info(cl_event event, cl_event_info name, size_t size, void *value,
                                   size_t *needed) {
    cl_event asked = name == CL_EVENT_COMMAND_TYPE ? launch_behind(event) : event;
    return driver.clGetEventInfo(asked, name, size, value, needed);
}

static cl_int CL_API_CALL get_times(cl_event event, cl_profiling_info name, size_t size,
                                    void *value, size_t *needed) {
    return driver.clGetEventProfilingInfo(launch_behind(event), name, size, value, needed);
}

void events_intercept(cl_icd_dispatch *calls) {
    calls->clCreateUserEvent = create_user_event;
    calls->clSetUserEventStatus = set_user_event;
    calls->clRetainEvent = retain_event;
    calls->clReleaseEvent = release_event;
    calls->clGetEventInfo = get_info;
    calls->clGetEventProfilingInfo = get_times;
}
