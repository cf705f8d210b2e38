#include "runtime/gate.h"

#include <pthread.h>
#include <stdlib.h>

struct Gate {
    int holders;
    bool awaited;
    cl_context context;
    cl_event event;
    pthread_t thread;
    struct Gate *next, **link;
};

/* Shared by all Lua states, because exit() concerns the process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Gate *gates;

bool event_is_pending(cl_event event) {
    cl_int state = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state > CL_COMPLETE;
}

cl_int set_user_event(cl_event event, cl_int state) {
    cl_command_type type = 0;
    clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    if (type != CL_COMMAND_USER) return CL_INVALID_EVENT;
    return event_is_pending(event) ? clSetUserEventStatus(event, state) : CL_INVALID_OPERATION;
}

static bool blocks_work(const Gate *gate) { return gate->awaited && event_is_pending(gate->event); }

Gate *gate_watch(lua_State *L, cl_context context, cl_event event) {
    Gate *gate = allocate(L, sizeof *gate);
    clRetainEvent(event);
    pthread_mutex_lock(&lock);
    *gate = (Gate){1, false, context, event, pthread_self(), gates, &gates};
    if (gates) gates->link = &gate->next;
    gates = gate;
    pthread_mutex_unlock(&lock);
    return gate;
}

Gate *gate_hold(Gate *gate) {
    if (gate) gate->holders++;
    return gate;
}

/* NVIDIA's driver hangs at exit over a user event that was never set, even an unused one. */
static void open_gate(const Gate *gate) { set_user_event(gate->event, CL_COMPLETE); }

static void forget(Gate *gate) {
    open_gate(gate);
    *gate->link = gate->next;
    if (gate->next) gate->next->link = gate->link;
    clReleaseEvent(gate->event);
    free(gate);
}

void gate_release(Gate *gate) {
    if (!gate || --gate->holders > 0 || blocks_work(gate)) return;
    pthread_mutex_lock(&lock);
    forget(gate);
    pthread_mutex_unlock(&lock);
}

void gate_note_awaited(Gate *gate) { gate->awaited = true; }
bool gate_is_awaited(const Gate *gate) { return gate->awaited; }

bool gates_pending(cl_context context) {
    pthread_mutex_lock(&lock);
    const Gate *gate = gates;
    while (gate && !(gate->context == context && blocks_work(gate))) gate = gate->next;
    pthread_mutex_unlock(&lock);
    return gate;
}

void gates_open_all(cl_context context) {
    pthread_mutex_lock(&lock);
    for (Gate *gate = gates, *next; gate; gate = next) {
        next = gate->next;
        if (!pthread_equal(gate->thread, pthread_self())) continue;
        if (context && (gate->context != context || gate->holders)) continue;
        open_gate(gate);
        if (!gate->holders) forget(gate);
    }
    pthread_mutex_unlock(&lock);
}
