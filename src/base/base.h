/* What every C file of clua needs: Lua, OpenCL and error raising. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <CL/cl.h>
#include <lauxlib.h>
#include <lua.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline size_t min_size(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t max_size(size_t a, size_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* Both raise a Lua error that points at the nearest line of the user's own code. */
_Noreturn void fail(lua_State *L, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void fail_with_top(lua_State *L);

/* Raises "expected `expected`, got ..." about the value at `index`. */
_Noreturn void fail_expected(lua_State *L, int index, const char *expected);

/* Pushes and returns a short description of any value, for messages. Runs no user code. */
const char *describe_value(lua_State *L, int index);

/* Writes "file:line" of the user's code, or "". */
enum { LOCATION_SIZE = LUA_IDSIZE + 12 };
void find_user_location(lua_State *L, char location[LOCATION_SIZE]);

/* Pushes and returns "file:line: " of the user's code, or "". */
const char *push_user_location(lua_State *L);

const char *status_name(cl_int status);

static inline void check_status(lua_State *L, cl_int status, const char *action) {
    if (status != CL_SUCCESS) fail(L, "cannot %s: %s", action, status_name(status));
}

/* Zeroed C heap memory. Hand it to an owner before the next call that can raise. */
void *allocate(lua_State *L, size_t size);

/* Memory that the Lua stack owns, so that an error cannot leak it. */
static inline void *push_scratch(lua_State *L, size_t size) {
    return lua_newuserdatauv(L, size, 0);
}

/* Sets a field of the table on top of the stack. */
static inline void set_integer_field(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}
