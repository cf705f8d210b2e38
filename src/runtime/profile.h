/* The record of commands behind cl.bench and --profile. Nothing here allocates Lua memory or
 * raises, and all of it does nothing while no one is recording. `kind` is "kernel" or "transfer".
 */
#pragma once

#include "runtime/queue.h"

/* The `event` argument for a command. */
cl_event *profile_event(lua_State *L, const char *kind, const char *name, size_t bytes);

/* For a command that has already given its event to someone else. */
void profile_share(lua_State *L, const char *kind, const char *name, size_t bytes, cl_event event);

/* These two go around work of several commands, such as a library's, on an in-order queue. */
void profile_begin(lua_State *L, const Queue *queue, const char *kind, const char *name,
                   size_t bytes);
void profile_end(lua_State *L, const Queue *queue);

void profile_open(lua_State *L);
