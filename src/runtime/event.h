#pragma once

#include "runtime/context.h"
#include "runtime/gate.h"
#include "runtime/loan.h"

typedef struct Event {
    Object object;
    Context *context;
    cl_event handle;
    uint64_t command; /* its number in the context */
    Gate *gate;       /* of a user event */
    Loan *result;     /* of a read */
} Event;

extern const Class event_class;

/* Pushes an event with no handle yet: give `&event->handle` to the command. */
Event *event_push(lua_State *L, Context *context);

typedef struct WaitList {
    cl_uint count;
    const cl_event *events; /* NULL if there are none */
    Holds held_by;
} WaitList;

/* Reads an event, or a list of events, into scratch memory that it pushes. */
WaitList events_check(lua_State *L, int index, Context *context);

/* The option `wait` of the table at `index`, if any. May push scratch memory. */
WaitList events_option(lua_State *L, int index, Context *context);

/* Call after queueing a command that waits for the list. */
static inline void queue_note_waiting_command(Queue *queue, const WaitList *list) {
    queue_hold(queue, list->held_by);
    queue_note_command(queue);
}

/* Raises if the command failed, or can never start. */
void event_wait(lua_State *L, const Event *event);

void event_open(lua_State *L);
