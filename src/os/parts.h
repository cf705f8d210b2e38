/* The parts of `clua.core` that src/os supplies. Each adds to the table on top of the stack. */
#pragma once

#include "base/base.h"

void clock_open(lua_State *L);
void worker_open(lua_State *L);
void files_open(lua_State *L);
void replace_open(lua_State *L);
void lock_open(lua_State *L);
void capture_open(lua_State *L);
void process_open(lua_State *L);
void spawn_open(lua_State *L);
void server_open(lua_State *L);
void watchdog_open(lua_State *L);
