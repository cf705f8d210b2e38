#include "base/modules.h"

#include <string.h>

#include <lualib.h>

static const char loaded_key, environment_key;

static const EmbeddedFile *find_file(const EmbeddedFile *files, const char *name) {
    for (; files->name; files++)
        if (strcmp(files->name, name) == 0) return files;
    return NULL;
}

void module_push(lua_State *L, const char *name) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &loaded_key);
    if (lua_getfield(L, -1, name) == LUA_TNIL) {
        const EmbeddedFile *file = find_file(embedded_modules, name);
        if (!file) fail(L, "clua has no module '%s'", name);
        lua_pop(L, 1);
        const char *chunk_name = lua_pushfstring(L, MODULE_CHUNK_PREFIX "%s", name);
        if (luaL_loadbufferx(L, file->text, strlen(file->text), chunk_name, "t") != LUA_OK)
            lua_error(L);
        lua_remove(L, -2);
        lua_rawgetp(L, LUA_REGISTRYINDEX, &environment_key);
        lua_setupvalue(L, -2, 1);
        lua_call(L, 0, 1);
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, name);
    }
    lua_remove(L, -2);
}

void module_call(lua_State *L, const char *name, const char *function, int arguments, int results) {
    module_push(L, name);
    lua_getfield(L, -1, function);
    lua_remove(L, -2);
    lua_insert(L, -arguments - 1);
    lua_call(L, arguments, results);
}

/* The `require` that our own modules see. */
static int require_module(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    if (strcmp(name, "clua.core") == 0 || find_file(embedded_modules, name)) {
        module_push(L, name);
        return 1;
    }
    if (lua_getglobal(L, "require") == LUA_TNIL)
        fail(L, "clua needs the Lua library '%s' for this, and the host has no require", name);
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    return 1;
}

static int shipped_kernel(lua_State *L) {
    const EmbeddedFile *file = find_file(embedded_kernels, luaL_checkstring(L, 1));
    if (!file) return 0;
    lua_pushstring(L, file->text);
    return 1;
}

/* core.module_text(name) */
static int module_text(lua_State *L) {
    const EmbeddedFile *file = find_file(embedded_modules, luaL_checkstring(L, 1));
    lua_pushstring(L, file ? file->text : NULL);
    return 1;
}

/* Copies the standard library into the table on top, so that it does not matter what a host hides
 * from its scripts, or which globals they assign. */
static void copy_standard_library(lua_State *L) {
    static const luaL_Reg libraries[] = {
        {"coroutine", luaopen_coroutine}, {"debug", luaopen_debug}, {"io", luaopen_io},
        {"math", luaopen_math},           {"os", luaopen_os},       {"string", luaopen_string},
        {"table", luaopen_table},         {"utf8", luaopen_utf8},   {0}};
    int environment = lua_gettop(L), loaded = environment + 1, globals = environment + 2;
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(L, loaded, LUA_GNAME) != LUA_TTABLE)
        fail(L, "clua needs Lua's base library: open it first");
    for (lua_pushnil(L); lua_next(L, globals); lua_pop(L, 1)) {
        if (!lua_iscfunction(L, -1)) continue;
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, environment);
    }
    for (const luaL_Reg *library = libraries; library->name; library++) {
        if (lua_getfield(L, loaded, library->name) == LUA_TNIL) {
            lua_pushcfunction(L, library->func);
            lua_call(L, 0, 1);
        }
        lua_setfield(L, environment, library->name);
        lua_settop(L, globals);
    }
    lua_settop(L, environment);
}

void modules_open(lua_State *L) {
    int core = lua_gettop(L);
    lua_pushcfunction(L, shipped_kernel);
    lua_setfield(L, core, "shipped_kernel");
    lua_pushcfunction(L, module_text);
    lua_setfield(L, core, "module_text");

    lua_newtable(L);
    copy_standard_library(L);
    lua_pushcfunction(L, require_module);
    lua_setfield(L, -2, "require");
    lua_newtable(L);
    lua_pushglobaltable(L);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &environment_key);

    lua_newtable(L);
    lua_pushvalue(L, core);
    lua_setfield(L, -2, "clua.core");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &loaded_key);

    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, require_module);
    lua_setfield(L, -2, "clua.core");
    lua_newtable(L);
    for (const EmbeddedFile *file = embedded_modules; file->name; file++) {
        lua_pushcfunction(L, require_module);
        lua_setfield(L, -3, file->name);
        lua_pushstring(L, file->name);
        lua_rawseti(L, -2, file - embedded_modules + 1);
    }
    lua_setfield(L, core, "module_names");
    lua_settop(L, core);
}
