/* Opening, finishing and closing contexts, which concerns every other part of the runtime. */
#pragma once

#include "runtime/context.h"

/* Pushes a context around `handle`, or around a new OpenCL context if that is NULL. Likewise for
 * its default queue. It takes references of its own to what it is given. */
Context *context_push_new(lua_State *L, cl_device_id device, cl_context handle,
                          cl_command_queue queue);

void lifecycle_open(lua_State *L);
