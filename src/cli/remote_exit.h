/* Ends the command without releasing what it has on remote devices. Each release is a request to a
 * server, which frees all that anyway once the connection closes. And each is a risk: if the
 * sending thread of PoCL 7.1 is preempted until after the answer, it writes into the caller's
 * stack, and the process crashes or hangs. */
#pragma once

#include "base/base.h"

/* Call this right before lua_close. The finalizers of the user's own values still run. */
void remote_exit_prepare(lua_State *L);

/* Makes os.exit call it too. */
void remote_exit_install(lua_State *L);
