#include "launch/sanitizer.h"

#include "base/modules.h"
#include "launch/arguments.h"
#include "runtime/submit.h"

/* Calls the function below the arguments on top, and leaves its first result. The user did not ask
 * for the work that it does, so that is neither checked, profiled nor counted. */
static void call_unseen(lua_State *L, Context *context, int arguments) {
    State *state = context->state;
    bool was_checked = state->checked;
    struct Profile *profile = state->profile;
    Counters counters = context->counters;
    state->checked = false;
    state->profile = NULL;
    int status = lua_pcall(L, arguments, 2, 0);
    state->checked = was_checked;
    state->profile = profile;
    context->counters = counters;
    if (status != LUA_OK) lua_error(L);
    context->counters.sanitized += lua_toboolean(L, -1);
    lua_pop(L, 1);
}

static void push_sizes(lua_State *L, const size_t *sizes, cl_uint count) {
    lua_createtable(L, (int)count, 0);
    for (cl_uint i = 0; i < count; i++) {
        lua_pushinteger(L, (lua_Integer)sizes[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

/* The range as it was read, and with the group that clua has chosen, if any. */
static void push_range(lua_State *L, const Command *launch) {
    const Grid *grid = launch->grid;
    push_sizes(L, grid->global, grid->dimensions);
    if (grid->has_group) {
        push_sizes(L, grid->group, grid->dimensions);
        lua_setfield(L, -2, "group");
    }
    if (grid->has_offset) {
        push_sizes(L, grid->offset, grid->dimensions);
        lua_setfield(L, -2, "offset");
    }
    if (!lua_istable(L, RANGE_INDEX)) return;
    lua_getfield(L, RANGE_INDEX, "queue");
    lua_setfield(L, -2, "queue");
    lua_getfield(L, RANGE_INDEX, "svm");
    lua_setfield(L, -2, "svm");
}

static void call_with_launch(lua_State *L, const char *function, Kernel *kernel,
                             const Command *launch) {
    luaL_checkstack(L, kernel->parameter_count + LUA_MINSTACK, NULL);
    module_push(L, "clua.sanitizer");
    lua_getfield(L, -1, function);
    lua_remove(L, -2);
    lua_pushvalue(L, KERNEL_INDEX);
    push_range(L, launch);
    for (int i = 0; i < kernel->parameter_count; i++) lua_pushvalue(L, FIRST_ARGUMENT + i);
    call_unseen(L, kernel->context, 2 + kernel->parameter_count);
}

bool sanitizer_run(lua_State *L, Kernel *kernel, const Command *launch) {
    uint64_t before = kernel->context->counters.sanitized;
    call_with_launch(L, "run", kernel, launch);
    if (!lua_isnil(L, -1)) fail_with_top(L);
    lua_pop(L, 1);
    return kernel->context->counters.sanitized > before;
}

void sanitizer_postpone(lua_State *L, Kernel *kernel, const Command *launch) {
    call_with_launch(L, "postpone", kernel, launch);
}

bool sanitizer_resume(lua_State *L, Context *context) {
    if (!lua_isnil(L, -1)) call_unseen(L, context, 0);
    if (!lua_isnil(L, -1)) return true;
    lua_pop(L, 1);
    return false;
}

/* core.extent(memory): the buffer that it is part of, its offset there and its size in bytes, and
 * whether kernels may only read it. */
static int extent(lua_State *L) {
    const Array *memory = memory_check(L, 1);
    Extent whole = memory_extent(storage_read(L, memory->storage)->memory);
    lua_pushlightuserdata(L, whole.root);
    lua_pushinteger(L, (lua_Integer)whole.offset + (lua_Integer)memory_offset(memory));
    lua_pushinteger(L, (lua_Integer)array_bytes(memory));
    lua_pushboolean(L, memory->storage->access == CL_MEM_READ_ONLY);
    return 4;
}

/* core.clear(queue, buffer): zeroes all of one whose size is a multiple of 128 bytes. */
static int clear(lua_State *L) {
    static const char zeros[128]; /* the widest pattern that OpenCL takes, and PoCL's fastest */
    const Array *buffer = memory_check(L, 2);
    submit(L, &(Command){COMMAND_FILL, queue_check(L, 1), .action = "clear the shadow memory",
                         .source = place_on_host(zeros), .pattern_size = sizeof zeros,
                         .target = place_in(storage_write(L, buffer->storage), 0),
                         .bytes = array_bytes(buffer)});
    return 0;
}

void sanitizer_open(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"extent", extent}, {"clear", clear}, {0}}, 0);
}
