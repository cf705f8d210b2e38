/* The user events that scripts make. Work behind one that is never set would hang every wait, so
 * clua's own waits look here first. */
#pragma once

#include "base/base.h"

typedef struct Gate Gate;

/* Starts to watch a user event, with one holder. */
Gate *gate_watch(lua_State *L, cl_context context, cl_event event);

/* Both accept NULL. An unset event that work waits for is watched even without holders. */
Gate *gate_hold(Gate *gate);
void gate_release(Gate *gate);

void gate_note_awaited(Gate *gate);
bool gate_is_awaited(const Gate *gate);

bool event_is_pending(cl_event event);

/* clSetUserEventStatus with the refusals that OpenCL asks for, which NVIDIA leaves out. */
cl_int set_user_event(cl_event event, cl_int state);

/* Whether any work of the context waits for a user event that is still unset. */
bool gates_pending(cl_context context);

/* Completes those of a context that have no holder left, or with NULL all that this thread made, so
 * that queues can be finished. Failing them would skip the work, but PoCL 3.1 then aborts. */
void gates_open_all(cl_context context);
