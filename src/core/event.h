#pragma once

#include "core/context.h"

typedef struct Event {
    Object object;
    Context *context;
    cl_event handle;
} Event;

extern const Class event_class;

/* Pushes an event with no handle yet: give `&event->handle` to the command. */
Event *event_push(lua_State *L, Context *context);

/* Reads an event, or a list of events, into scratch memory that it pushes. NULL if there are none.
 */
const cl_event *events_check(lua_State *L, int index, const Context *context, cl_uint *count);

void event_open(lua_State *L);
