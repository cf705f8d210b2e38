/* The app that `clua record` runs. This process stands in for it: it passes signals on, and ends
 * as the app did. */
#pragma once

#include "base/base.h"

/* Adds to the table on top of the stack. */
void app_open(lua_State *L);
