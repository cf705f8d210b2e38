/* The record of commands behind cl.bench and --profile. */
#pragma once

#include "runtime/block.h"

/* Adds a command to the profile that is recording. `queued` is on the host's clock. The command
 * ends with the receipt's event, and starts with it too, or else after the marker `opening`. It
 * never raises.
 */
void profile_record(lua_State *L, const char *name, size_t bytes, double queued, Receipt receipt,
                    cl_event opening, const char *kind);

void profile_open(lua_State *L);
