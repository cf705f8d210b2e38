/* The standard streams and the exit status of the clua command. A host's process is its own, so
 * this is not in the library. */
#pragma once

#include "base/base.h"

/* From now on the process fails if it loses output, or exits while command_guard_exit is on. */
void command_start(void);

/* core.guard_exit(on): while it is on, this process cannot exit with success. */
int command_guard_exit(lua_State *L);

bool command_has_terminal(void);
