/* The table of an array's members, and those that need no file of their own. */
#include "graph/members.h"

#include "base/modules.h"
#include "base/options.h"
#include "graph/map.h"
#include "os/pages.h"

int memory_bytes(lua_State *L) {
    const Array *array = memory_check(L, 1);
    push_bytes(L, array_host_dense(L, array), array_bytes(array));
    return 1;
}

int memory_map(lua_State *L) {
    static const char *const modes[] = {"read_write", "read_only", NULL};
    const Array *array = memory_check(L, 1);
    bool writes = option_choice(L, 2, "access", modes) == 0 && !array->read_only;
    Array *view = array_push_view(L, array);
    if (!writes && !view->read_only) view->read_only = "a read-only mapping";
    Block *block = writes ? storage_write(L, view->storage) : storage_read(L, view->storage);
    host_view_begin_scope(L, block, writes ? HOST_UPDATE : HOST_READ);
    view->holds_map = true;
    return 1;
}

int memory_context(lua_State *L) {
    context_push(L, array_context(memory_check(L, 1)));
    return 1;
}

int memory_queue(lua_State *L) {
    const Array *array = memory_check(L, 1);
    const Block *block = array->storage->block;
    if (!block || !block->last_use.queue || !object_push_known(L, block->last_use.queue))
        queue_push(L, array_context(array)->queue);
    return 1;
}

static int evaluate(lua_State *L) {
    storage_read(L, array_check(L, 1)->storage);
    lua_settop(L, 1);
    return 1;
}

static int shape(lua_State *L) {
    layout_push_shape(L, &array_check(L, 1)->layout);
    return 1;
}

static int element_type(lua_State *L) {
    type_push(L, array_check(L, 1)->type);
    return 1;
}

static int size(lua_State *L) {
    lua_pushinteger(L, layout_size(&array_check(L, 1)->layout));
    return 1;
}

static int address(lua_State *L) {
    const Array *view = array_check(L, 1);
    if (!view->holds_map) return 0;
    lua_pushlightuserdata(L, array_host(L, view, HOST_READ));
    return 1;
}

/* core.source(array): the OpenCL C that would compute it, or nothing if it needs no computing. */
static int source(lua_State *L) {
    const Array *array = array_check(L, 1);
    if (!array->storage->pending) return 0;
    map_push_source(L, array_context(array), array->storage->pending);
    return 1;
}

static const Members members = {
    .methods = (const luaL_Reg[]){{"item", array_item},
                                  {"totable", array_totable},
                                  {"bytes", memory_bytes},
                                  {"map", memory_map},
                                  {"eval", evaluate},
                                  {"reshape", array_reshape},
                                  {"transpose", array_transpose},
                                  {"broadcast", array_broadcast},
                                  {"view", memory_view},
                                  {"assign", array_assign},
                                  {"copy", array_copy},
                                  {0}},
    .fields = (const luaL_Reg[]){{"shape", shape},
                                 {"type", element_type},
                                 {"size", size},
                                 {"context", memory_context},
                                 {"queue", memory_queue},
                                 {"address", address},
                                 {0}},
    .metamethods = (const luaL_Reg[]){{"__index", array_index},
                                      {"__newindex", array_new_index},
                                      {"__len", array_length},
                                      {0}},
};

void members_open(lua_State *L) {
    class_register(L, &array_class);
    class_extend(L, &array_class, members);
    lua_pushcfunction(L, source);
    lua_setfield(L, -2, "source");
}
