#include "launch/local_memory.h"

#include "base/options.h"

typedef struct LocalMemory {
    Object object;
    size_t count;
    const Type *types[2]; /* in single and in double precision; NULL for the parameter's own */
} LocalMemory;

size_t local_memory_bytes(lua_State *L, int index, const Kernel *kernel,
                          const Parameter *parameter) {
    const LocalMemory *memory = lua_touserdata(L, index);
    const Type *given = memory->types[kernel->context->double_precision], *wanted = parameter->type;
    if (given && wanted && (given->scalar != wanted->scalar || given->kind != wanted->kind))
        fail(L, "%sexpected local memory of %s, got %s", parameter->subject, wanted->name,
             given->name);
    const Type *unit = given ? given : wanted;
    return memory->count * (unit ? unit->size : 1);
}

static int describe_local_memory(lua_State *L) {
    const LocalMemory *memory = lua_touserdata(L, 1);
    lua_pushfstring(L, "clua.local_memory: %I %s", (lua_Integer)memory->count,
                    memory->types[0] ? memory->types[0]->name : "elements");
    return 1;
}

const Class local_memory_class = {.name = "clua.local_memory", .describe = describe_local_memory};

static int new_local_memory(lua_State *L) {
    int64_t count = check_integer(L, 1, "the count of local memory");
    if (count < 1 || count > INT32_MAX)
        fail(L, "the count of local memory must be from 1 to 2^31 - 1, got %lld", (long long)count);
    bool typed = !lua_isnoneornil(L, 2);
    LocalMemory *memory = object_push(L, &local_memory_class, sizeof *memory, 0);
    memory->count = (size_t)count;
    for (int precise = 0; typed && precise < 2; precise++)
        memory->types[precise] = type_check(L, 2, precise);
    return 1;
}

/* core.local_bytes(kernel, position, memory) */
static int local_bytes(lua_State *L) {
    const Kernel *kernel = object_check(L, 1, &kernel_class);
    lua_Integer position = luaL_checkinteger(L, 2);
    luaL_argcheck(L, position >= 1 && position <= kernel->parameter_count, 2, "no such parameter");
    object_check(L, 3, &local_memory_class);
    const Parameter *parameter = &kernel->parameters[position - 1];
    lua_pushinteger(L, (lua_Integer)local_memory_bytes(L, 3, kernel, parameter));
    return 1;
}

void local_memory_open(lua_State *L) {
    class_register(L, &local_memory_class);
    lua_pushcfunction(L, new_local_memory);
    lua_setfield(L, -2, "local_memory");
    lua_pushcfunction(L, local_bytes);
    lua_setfield(L, -2, "local_bytes");
}
