/* Which queues stand behind a user event that is still unset. Only the script can set one, so a
 * wait for such a queue would never end, and is an error instead. */
#pragma once

#include "base/base.h"

struct Context;
struct Queue;

/* A set of user events, as bits. Beyond this many at once, waits are not checked. */
typedef uint64_t Holds;
enum { MOST_HOLDS = 64 };

/* The bit of an unset user event, or none. */
Holds hold_of(struct Context *context, cl_event user_event);

/* Call after a command that waits for `holds`, and before queue_note_command. */
void queue_hold(struct Queue *queue, Holds holds);

/* Those that are still unset, and hold the commands of the queue up to number `command`. */
Holds queue_holds(struct Queue *queue, uint64_t command);

_Noreturn void refuse_held_wait(lua_State *L);

/* Forgets the user events that have been set. */
void holds_refresh(struct Context *context);
