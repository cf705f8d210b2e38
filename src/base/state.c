#include "base/state.h"

#include <stdio.h>
#include <string.h>

#include "base/object.h"

static const char state_key;

State *state_get(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
    State *state = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return state;
}

void state_list_kernel(State *state, const char *name, uint64_t *listed) {
    *listed = state->epoch;
    size_t used = strlen(state->in_flight);
    snprintf(state->in_flight + used, sizeof state->in_flight - used, "%s%s", used ? ", " : "",
             name);
}

static int close_state(lua_State *L) {
    ((State *)lua_touserdata(L, 1))->closed = true;
    return 0;
}

static int raise_at_user(lua_State *L) {
    luaL_checkstring(L, 1);
    lua_settop(L, 1);
    fail_with_top(L);
}

static int describe(lua_State *L) {
    describe_value(L, 1);
    return 1;
}

/* The class of a clua object without its prefix, and whether it is open; nothing for other values.
 */
static int class_of(lua_State *L) {
    const Object *object = object_test_any(L, 1);
    if (!object) return 0;
    lua_pushstring(L, object->kind->name + strlen("clua."));
    lua_pushboolean(L, object->open);
    return 2;
}

/* Sets the mode if a boolean is given, and returns what it was. */
static int switch_mode(lua_State *L, bool *mode) {
    bool before = *mode;
    if (!lua_isnoneornil(L, 1) && !lua_isboolean(L, 1)) fail_expected(L, 1, "true or false");
    if (lua_isboolean(L, 1)) *mode = lua_toboolean(L, 1);
    lua_pushboolean(L, before);
    return 1;
}

static int eager_mode(lua_State *L) { return switch_mode(L, &state_get(L)->eager); }
static int sanitizer_mode(lua_State *L) { return switch_mode(L, &state_get(L)->sanitizes); }
static int signal_mode(lua_State *L) { return switch_mode(L, &state_get(L)->owns_signals); }

static int checked_mode(lua_State *L) {
    State *state = state_get(L);
    state->was_checked |= state->checked || lua_toboolean(L, 1);
    return switch_mode(L, &state->checked);
}

void state_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"raise", raise_at_user},      {"describe", describe},
        {"class_of", class_of},        {"eager", eager_mode},
        {"checked", checked_mode},     {"sanitizes", sanitizer_mode},
        {"owns_signals", signal_mode}, {0}};
    luaL_setfuncs(L, functions, 0);
    lua_pushliteral(L, CLUA_VERSION);
    lua_setfield(L, -2, "version");

    /* Made before any object, so lua_close finalizes it after all of them. */
    State *state = lua_newuserdatauv(L, sizeof *state, 0);
    *state = (State){.epoch = 1};
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close_state);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
}
