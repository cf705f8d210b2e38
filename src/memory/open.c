#include "memory/command.h"
#include "runtime/info.h"

INFO_GETTER(get_info, clGetMemObjectInfo)

static int memory_info(lua_State *L) {
    return info_push_key(L, memory_fields, get_info,
                         storage_read(L, memory_check(L, 1)->storage)->memory);
}

static void add_members(lua_State *L, const char *group, const char *class_name,
                        const luaL_Reg *members) {
    lua_getfield(L, -1, group);
    lua_getfield(L, -1, class_name);
    luaL_setfuncs(L, members, 0);
    lua_pop(L, 2);
}

void open_memory(lua_State *L) {
    add_members(L, "methods", "queue",
                (const luaL_Reg[]){
                    {"read", queue_read}, {"write", queue_write}, {"copy", queue_copy}, {0}});
    add_members(L, "methods", "event", (const luaL_Reg[]){{"bytes", event_bytes}, {0}});
    add_members(L, "methods", "buffer", (const luaL_Reg[]){{"sub", buffer_sub}, {0}});
    add_members(L, "fields", "array", (const luaL_Reg[]){{"svm_address", svm_address}, {0}});
    for (const InfoField *field = memory_fields; field->name; field++) {
        info_push_name(L, field->name);
        lua_insert(L, -2);
        add_members(L, "fields", "buffer",
                    (const luaL_Reg[]){{lua_tostring(L, -2), memory_info}, {0}});
        lua_remove(L, -2);
    }
    lua_pushcfunction(L, new_svm);
    lua_setfield(L, -2, "svm");
}
