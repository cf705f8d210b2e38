/* The only way for a command to reach a queue, but for the raw API. */
#pragma once

#include "runtime/command.h"

/* Queues the command after its wait list and after the last use of each of its blocks, on whichever
 * queue that was. It sees to the host's views, flushes, profiles, deferred faults and the length of
 * the queue, and refuses a wait that could never end. It allocates no Lua memory unless it raises.
 */
void submit(lua_State *L, Command *command);

/* The same for a finalizer. It never raises, and ignores the host's views and profiles. */
cl_int submit_quietly(Command *command);

/* Makes whatever anyone puts on the queue from now on follow clua's work on the block. */
void submit_hand_over(lua_State *L, Queue *queue, Block *block);

/* Has the driver start on the event's command, which it need not do until then. */
void event_flush(cl_event event);
