/* Checked reading of arguments and option tables. */
#pragma once

#include "core/base.h"

/* A number with a whole value. `what` names it in the error. */
int64_t check_integer(lua_State *L, int index, const char *what);
double check_number(lua_State *L, int index, const char *what);
const char *check_string(lua_State *L, int index, const char *what, size_t *length);

/* Accepts nothing, or a table whose keys are all in the null-terminated list `known`. */
void options_check(lua_State *L, int index, const char *const *known);

_Noreturn void options_refuse_key(lua_State *L, int key, const char *const *known);

/* Pushes the option and returns true if it is given. */
bool option_push(lua_State *L, int index, const char *key);

bool option_flag(lua_State *L, int index, const char *key);

/* The position of the option's value in the null-terminated `choices`, or 0 if it is not given. */
int option_choice(lua_State *L, int index, const char *key, const char *const *choices);
