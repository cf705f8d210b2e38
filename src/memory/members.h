/* The Lua-facing functions of this folder, by the file that defines them. */
#pragma once

#include "base/base.h"

/* transfers.c */
int queue_read(lua_State *L);
int queue_write(lua_State *L);
int event_bytes(lua_State *L);

/* regions.c */
int queue_copy(lua_State *L);
int buffer_sub(lua_State *L);

/* svm.c */
int new_svm(lua_State *L);
int svm_address(lua_State *L);
