/* Checked reading of arguments and option tables. */
#pragma once

#include "base/base.h"

/* A number with a whole value. `what` names it in the error. */
int64_t check_integer(lua_State *L, int index, const char *what);
double check_number(lua_State *L, int index, const char *what);
const char *check_string(lua_State *L, int index, const char *what, size_t *length);

/* Pushes the strings of the list at `index`, and then NULL, as scratch memory. */
const char **push_strings(lua_State *L, int index, int *count);

/* Accepts nothing, or a table whose keys are all in the null-terminated list `known`. */
void options_check(lua_State *L, int index, const char *const *known);

_Noreturn void options_refuse_key(lua_State *L, int key, const char *const *known);

/* Pushes the option and returns true if it is given. */
bool option_push(lua_State *L, int index, const char *key);

bool option_flag(lua_State *L, int index, const char *key);

/* The position of the option's value in the null-terminated `choices`, or 0 if it is not given. */
int option_choice(lua_State *L, int index, const char *key, const char *const *choices);

/* Whether the key and the value on top belong to a list of that length, such as table.pack makes.
 */
bool list_has_entry(lua_State *L, lua_Unsigned length);

/* Pushes the first key that no list would have, and its value. It looks at the keys that `next`
 * gives after the position `after`, or with 0 at all. */
bool list_find_stray_key(lua_State *L, int table, lua_Integer after);

/* Raises if the value is a table with such a key. `what` names it in the error. */
void list_check(lua_State *L, int index, const char *what);
