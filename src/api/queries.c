/* The clGet*Info calls. Given no size and no memory, they return the value itself. */
#include <string.h>

#include "api/call.h"
#include "base/value.h"
#include "runtime/info.h"
#include "runtime/program.h"

static const struct HandleQuery {
    cl_uint query;
    HandleKind kind;
    bool is_list;
} handle_queries[] = {
    {CL_DEVICE_PLATFORM, PLATFORM, false},  {CL_DEVICE_PARENT_DEVICE, DEVICE, false},
    {CL_CONTEXT_DEVICES, DEVICE, true},     {CL_QUEUE_CONTEXT, CONTEXT, false},
    {CL_QUEUE_DEVICE, DEVICE, false},       {CL_QUEUE_DEVICE_DEFAULT, QUEUE, false},
    {CL_MEM_CONTEXT, CONTEXT, false},       {CL_MEM_ASSOCIATED_MEMOBJECT, MEM, false},
    {CL_IMAGE_BUFFER, MEM, false},          {CL_SAMPLER_CONTEXT, CONTEXT, false},
    {CL_PROGRAM_CONTEXT, CONTEXT, false},   {CL_PROGRAM_DEVICES, DEVICE, true},
    {CL_KERNEL_CONTEXT, CONTEXT, false},    {CL_KERNEL_PROGRAM, PROGRAM, false},
    {CL_EVENT_COMMAND_QUEUE, QUEUE, false}, {CL_EVENT_CONTEXT, CONTEXT, false},
};

/* Those that no high-level object has as a field. */
static const InfoField other_fields[] = {
    {"", CL_DEVICE_TYPE, INFO_INTEGER, NULL},      {"", CL_QUEUE_SIZE, INFO_INTEGER, NULL},
    {"", CL_PIPE_PACKET_SIZE, INFO_INTEGER, NULL}, {"", CL_PIPE_MAX_PACKETS, INFO_INTEGER, NULL},
    {"", CL_PIPE_PROPERTIES, INFO_SIZES, NULL},    {0},
};

/* No two queries share a number. An extension's answer stays a string of bytes. */
static InfoKind kind_of(cl_uint query) {
    static const InfoField *const tables[] = {
        device_fields,  platform_fields,  context_fields,  queue_fields,
        event_fields,   memory_fields,    image_fields,    sampler_fields,
        program_fields, profiling_fields, build_fields,    kernel_fields,
        group_fields,   other_fields,     argument_fields, NULL};
    for (size_t i = 0; tables[i]; i++)
        for (const InfoField *field = tables[i]; field->name; field++)
            if (field->query == query) return field->kind;
    return INFO_BYTES;
}

static bool push_handles(lua_State *L, cl_uint query, void *const *handles, size_t size) {
    const struct HandleQuery *row = handle_queries, *end = row + COUNT_OF(handle_queries);
    while (row < end && row->query != query) row++;
    if (row == end) return false;
    if (!row->is_list) return handle_push_borrowed(L, row->kind, handles[0]), true;
    push_c_list(L);
    for (size_t i = 0; i < size / sizeof *handles; i++) {
        handle_push_borrowed(L, row->kind, handles[i]);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
    return true;
}

static void push_versions(lua_State *L, const cl_name_version *items, size_t size) {
    push_c_list(L);
    for (size_t i = 0; i < size / sizeof *items; i++) {
        lua_createtable(L, 0, 2);
        set_integer_field(L, "version", items[i].version);
        lua_pushstring(L, items[i].name);
        lua_setfield(L, -2, "name");
        lua_rawseti(L, -2, (lua_Integer)i);
    }
}

static void push_sizes(lua_State *L, const size_t *items, size_t size) {
    push_c_list(L);
    for (size_t i = 0; i < size / sizeof *items; i++) {
        lua_pushinteger(L, (lua_Integer)items[i]);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
}

/* `data` is followed by zeros. */
static void push_answer(lua_State *L, cl_uint query, const void *data, size_t size) {
    if (push_handles(L, query, data, size)) return;
    if (query == CL_IMAGE_FORMAT) return push_image_format(L, data);
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS || query == CL_PROGRAM_BUILD_STATUS)
        return lua_pushinteger(L, LOAD(cl_int, data));
    switch (kind_of(query)) {
    case INFO_STRING:
    case INFO_WORDS: lua_pushstring(L, data); break;
    case INFO_BYTES: lua_pushlstring(L, data, size); break;
    case INFO_SIZES:
    case INFO_ENUMS: push_sizes(L, data, size); break;
    case INFO_NAMED_VERSIONS: push_versions(L, data, size); break;
    default: lua_pushinteger(L, LOAD(lua_Integer, data));
    }
}

static void *push_zeros(lua_State *L, size_t size) {
    return memset(push_scratch(L, size + sizeof(Word)), 0, size + sizeof(Word));
}

/* This query writes through the addresses that it is given. Pushes a list of strings. */
static cl_int push_binaries(lua_State *L, cl_program program, size_t size) {
    size_t *sizes = push_zeros(L, size), count = size / sizeof *sizes, total = 0;
    char **binaries = push_zeros(L, size);
    cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, size, sizes, NULL);
    for (size_t i = 0; i < count; i++) total += sizes[i];
    char *bytes = push_zeros(L, total);
    for (size_t i = 0; i < count; bytes += sizes[i++]) binaries[i] = bytes;
    if (status == CL_SUCCESS)
        status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, size, binaries, NULL);
    push_c_list(L);
    for (size_t i = 0; i < count; i++) {
        lua_pushlstring(L, binaries[i], sizes[i]);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
    return status;
}

/* Every such function ends with param_name, the size, the value and the size needed. */
static void fetch_answer(lua_State *L, Call *call, cl_uint query, int value) {
    int top = lua_gettop(L);
    call_driver(call);
    size_t size = call->values[value + 1].output;
    if (call_status(call) == CL_SUCCESS && query == CL_PROGRAM_BINARIES) {
        call_set_status(call, push_binaries(L, call_pointer(call, 0), size));
    } else if (call_status(call) == CL_SUCCESS) {
        call->words[value - 1] = size;
        call->words[value] = (Word)push_zeros(L, size);
        if (size) call_driver(call);
        if (call_status(call) == CL_SUCCESS) push_answer(L, query, call_pointer(call, value), size);
    }
    if (call_status(call) != CL_SUCCESS) lua_pushnil(L);
    lua_copy(L, -1, top + 1);
    lua_settop(L, top + 1);
}

void query_body(lua_State *L, Call *call) {
    int value = call->count - 2;
    cl_uint query = (cl_uint)call->words[value - 2];
    if (query == CL_PROGRAM_KERNEL_NAMES && call->values[0].handle->kind == PROGRAM && value == 3)
        call->address = program_get_info;
    if (query == CL_PROGRAM_BINARIES && call->words[value])
        call_refuse(L, call, value, "leave out the size and the memory to get the binaries");
    if (lua_isnil(L, call->index[value - 1]) && !call->words[value])
        fetch_answer(L, call, query, value);
    else call_driver(call);
}
