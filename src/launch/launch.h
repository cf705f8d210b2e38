#pragma once

#include "base/base.h"

/* Makes kernels callable. */
void launch_open(lua_State *L);
