#pragma once

#include "base/object.h"

/* core.watch_server(address, port, name): from now on, the loss of that server ends the process
 * with an error. Returns whether the driver has a connection to it. */
int watch_server(lua_State *L);

/* core.deadline(seconds, message): ends the process with the message, unless closed in time. */
int start_deadline(lua_State *L);
extern const Class deadline_class;
