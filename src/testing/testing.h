/* The parts of the testing area. Each adds its functions to `clua.core`. */
#pragma once

#include "base/base.h"

void byte_order_open(lua_State *L);
void settle_open(lua_State *L);
void unwritten_open(lua_State *L);
void overlay_open(lua_State *L);
void trampoline_open(lua_State *L);
