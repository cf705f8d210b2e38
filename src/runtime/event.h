#pragma once

#include "runtime/command.h"

typedef struct Event {
    Object object;
    Context *context;
    Receipt receipt;
    UserEvent *user;    /* of a user event */
    HostMemory *result; /* of a read */
} Event;

extern const Class event_class;

/* Pushes an event with no handle yet: give `&event->receipt` to the command. */
Event *event_push(lua_State *L, Context *context);

/* Reads an event, or a list of events, into scratch memory that it pushes. */
WaitList events_check(lua_State *L, int index, Context *context);

/* The option `wait` of the table at `index`, if any. May push scratch memory. */
WaitList events_option(lua_State *L, int index, Context *context);

/* Raises if the command failed, or can never start. */
void event_wait(lua_State *L, Event *event);

void event_open(lua_State *L);
