/* Lets a spec play the host: plain OpenCL on one side, and clua.h on a second Lua state on the
 * other. Handles and states are light userdata. spec/host/support.lua wraps this. */
#include "test_host.h"

#include <signal.h>

#include <lualib.h>

#include "baseline.h"
#include "clua.h"

static int push_handle(lua_State *L, void *handle, cl_int status) {
    if (status != CL_SUCCESS) return luaL_error(L, "the host got OpenCL status %d", status);
    lua_pushlightuserdata(L, handle);
    return 1;
}

/* open(device type, queue properties): a context and a queue. */
static int open_device(lua_State *L) {
    Baseline opened = open_baseline(luaL_checkstring(L, 1));
    clReleaseCommandQueue(opened.queue);
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(opened.context, opened.device,
                                                  (cl_bitfield)lua_tointeger(L, 2), &status);
    lua_pushlightuserdata(L, opened.context);
    return 1 + push_handle(L, queue, status);
}

static int close_device(lua_State *L) {
    check(clFinish(lua_touserdata(L, 2)));
    check(clReleaseCommandQueue(lua_touserdata(L, 2)));
    check(clReleaseContext(lua_touserdata(L, 1)));
    return 0;
}

/* buffer(context, bytes, flags) */
static int new_buffer(lua_State *L) {
    size_t size;
    void *bytes = (void *)luaL_checklstring(L, 2, &size);
    cl_int status;
    cl_mem_flags flags = CL_MEM_COPY_HOST_PTR | (cl_bitfield)lua_tointeger(L, 3);
    cl_mem buffer = clCreateBuffer(lua_touserdata(L, 1), flags, size, bytes, &status);
    return push_handle(L, buffer, status);
}

/* sub_buffer(buffer, offset, size) */
static int new_sub_buffer(lua_State *L) {
    cl_buffer_region region = {(size_t)lua_tointeger(L, 2), (size_t)lua_tointeger(L, 3)};
    cl_int status;
    cl_mem part =
        clCreateSubBuffer(lua_touserdata(L, 1), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    return push_handle(L, part, status);
}

static int release(lua_State *L) {
    return push_handle(L, NULL, clReleaseMemObject(lua_touserdata(L, 1)));
}

/* read(queue, buffer, size) */
static int read_buffer(lua_State *L) {
    size_t size = (size_t)luaL_checkinteger(L, 3);
    char *bytes = push_scratch(L, size);
    push_handle(L, NULL,
                clEnqueueReadBuffer(lua_touserdata(L, 1), lua_touserdata(L, 2), CL_TRUE, 0, size,
                                    bytes, 0, NULL, NULL));
    lua_pushlstring(L, bytes, size);
    return 1;
}

/* fill(queue, buffer, pattern, size): does not wait. */
static int fill_buffer(lua_State *L) {
    size_t length;
    const char *pattern = luaL_checklstring(L, 3, &length);
    return push_handle(L, NULL,
                       clEnqueueFillBuffer(lua_touserdata(L, 1), lua_touserdata(L, 2), pattern,
                                           length, 0, (size_t)lua_tointeger(L, 4), 0, NULL, NULL));
}

/* signals(): the handler of every signal, as bytes. */
static int signals(lua_State *L) {
    void (*handlers[NSIG])(int) = {0};
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        handlers[number] = action.sa_handler;
    }
    lua_pushlstring(L, (const char *)handlers, sizeof handlers);
    return 1;
}

/* In a guest, peek(buffer) is a host's C function that reads the first float of a shared buffer. */
static int peek(lua_State *guest) {
    if (clua_reclaim(guest) != LUA_OK) return lua_error(guest);
    float value;
    check(clEnqueueReadBuffer(lua_touserdata(guest, 1), lua_touserdata(guest, 2), CL_TRUE, 0,
                              sizeof value, &value, 0, NULL, NULL));
    lua_pushnumber(guest, value);
    return 1;
}

/* state(with_libraries) */
static int new_state(lua_State *L) {
    lua_State *guest = lua_newstate(faults_lua_allocate, NULL);
    if (lua_toboolean(L, 1)) luaL_openlibs(guest);
    else luaL_requiref(guest, LUA_GNAME, luaopen_base, true);
    /* Lua itself never recovers if memory runs out while it makes its first large buffer. */
    luaL_Buffer first;
    luaL_buffinitsize(guest, &first, 64 * KIB);
    lua_settop(guest, 0);
    lua_register(guest, "peek", peek);
    return push_handle(L, guest, CL_SUCCESS);
}

static int close_state(lua_State *L) {
    faults_armed = true;
    lua_close(lua_touserdata(L, 1));
    faults_armed = false;
    return 0;
}

/* Returns true, or false and the message. Either way the guest must hold `expected` values. */
static int conclude(lua_State *L, lua_State *guest, int status, int expected) {
    faults_armed = false;
    if (lua_gettop(guest) != (status == LUA_OK ? expected : 1))
        return luaL_error(L, "the call left %d values", lua_gettop(guest));
    lua_pushboolean(L, status == LUA_OK);
    if (status == LUA_OK) return 1;
    lua_pushstring(L, lua_tostring(guest, -1));
    lua_settop(guest, 0);
    return 2;
}

static int conclude_with_global(lua_State *L, lua_State *guest, int status, const char *name) {
    int results = conclude(L, guest, status, 1);
    if (status == LUA_OK) lua_setglobal(guest, name);
    return results;
}

/* clua_open(state, queue, memory_limit, cache_directory, double_precision) sets the global `cl`. */
static int call_open(lua_State *L) {
    lua_State *guest = lua_touserdata(L, 1);
    clua_options options = {lua_touserdata(L, 2), (size_t)lua_tointeger(L, 3), lua_tostring(L, 4),
                            lua_toboolean(L, 5)};
    faults_armed = true;
    return conclude_with_global(L, guest, clua_open(guest, &options), "cl");
}

/* clua_push_array(state, name, buffer, type, lengths...) sets the global. */
static int call_push_array(lua_State *L) {
    lua_State *guest = lua_touserdata(L, 1);
    size_t shape[2 * CLUA_MAX_RANK];
    int rank = (int)min64(lua_gettop(L) - 4, COUNT_OF(shape));
    for (int i = 0; i < rank; i++) shape[i] = (size_t)lua_tointeger(L, 5 + i);
    faults_armed = true;
    int status =
        clua_push_array(guest, lua_touserdata(L, 3), lua_tostring(L, 4), rank, rank ? shape : NULL);
    return conclude_with_global(L, guest, status, lua_tostring(L, 2));
}

/* clua_to_mem(state, name): true, the buffer, the queue, the type, the bytes and the lengths. */
static int call_to_mem(lua_State *L) {
    lua_State *guest = lua_touserdata(L, 1);
    clua_array array;
    lua_getglobal(guest, luaL_checkstring(L, 2));
    faults_armed = true;
    int status = clua_to_mem(guest, -1, &array);
    lua_remove(guest, 1);
    if (conclude(L, guest, status, 0) == 2) return 2;
    lua_pushlightuserdata(L, array.memory);
    lua_pushlightuserdata(L, array.queue);
    lua_pushstring(L, array.type);
    lua_pushinteger(L, (lua_Integer)array.bytes);
    for (int i = 0; i < array.rank; i++) lua_pushinteger(L, (lua_Integer)array.shape[i]);
    return 5 + array.rank;
}

static void copy_value(lua_State *from, int index, lua_State *to) {
    if (lua_isinteger(from, index)) lua_pushinteger(to, lua_tointeger(from, index));
    else if (lua_type(from, index) == LUA_TNUMBER) lua_pushnumber(to, lua_tonumber(from, index));
    else if (lua_isboolean(from, index)) lua_pushboolean(to, lua_toboolean(from, index));
    else if (lua_islightuserdata(from, index))
        lua_pushlightuserdata(to, lua_touserdata(from, index));
    else lua_pushstring(to, lua_tostring(from, index));
}

/* run(state, "clua_pcall" or "lua_pcall", code, arguments...): true and the results. */
static int run(lua_State *L) {
    lua_State *guest = lua_touserdata(L, 1);
    bool lends = luaL_checkoption(L, 2, NULL, (const char *[]){"lua_pcall", "clua_pcall", 0});
    int arguments = lua_gettop(L) - 3, status = luaL_loadstring(guest, luaL_checkstring(L, 3));
    if (status != LUA_OK) return conclude(L, guest, status, 0);
    for (int i = 0; i < arguments; i++) copy_value(L, 4 + i, guest);
    faults_armed = true;
    status = lends ? clua_pcall(guest, arguments, LUA_MULTRET, 0)
                   : lua_pcall(guest, arguments, LUA_MULTRET, 0);
    int results = lua_gettop(guest);
    if (conclude(L, guest, status, results) == 2) return 2;
    for (int i = 1; i <= results; i++) copy_value(guest, i, L);
    lua_settop(guest, 0);
    return 1 + results;
}

CLUA_API int luaopen_test_host(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"open", open_device},
        {"close", close_device},
        {"buffer", new_buffer},
        {"sub_buffer", new_sub_buffer},
        {"release", release},
        {"read", read_buffer},
        {"fill", fill_buffer},
        {"signals", signals},
        {"state", new_state},
        {"close_state", close_state},
        {"clua_open", call_open},
        {"clua_push_array", call_push_array},
        {"clua_to_mem", call_to_mem},
        {"run", run},
        {"plan", faults_plan},
        {"outcome", faults_outcome},
        {"held", faults_held},
        {"threads", threads_run},
        {0},
    };
    luaL_newlib(L, functions);
    return 1;
}
