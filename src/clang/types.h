/* libclang's types as Lua tables. clua.instrument.syntax describes their fields. */
#pragma once

#include "clang/library.h"

/* The table at `known` keeps each type, so that equal ones are one table. */
void clang_push_type(lua_State *L, const Clang *clang, ClangType type, int known);
