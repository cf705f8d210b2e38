/* One Lua argument, checked and turned into what C passes. */
#include <string.h>

#include "api/call.h"
#include "base/options.h"

static const Signature *parameter_at(const Call *call, int position) {
    return &call->function->parameters[position];
}

_Noreturn static void refuse(lua_State *L, const Call *call, int position, int index,
                             const char *expected) {
    const Handle *handle = object_test(L, index, &handle_class);
    const Object *other = handle ? NULL : object_test_any(L, index);
    bool has_handle = other && other->kind != &pointer_class && strncmp(expected, "a cl_", 5) == 0;
    call_refuse(L, call, position, "expected %s, got %s%s%s", expected, handle ? "a " : "",
                handle ? handle_type_names[handle->kind] : describe_value(L, index),
                has_handle ? "; pass its .handle" : "");
}

static inline Word read_integer(lua_State *L, const Call *call, int position, int index,
                                Role role) {
    int whole = 0;
    lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (whole && (lua_Unsigned)value <= INT32_MAX) return (Word)value;
    if (role == IN_UINT && (!whole || value != (cl_uint)value))
        refuse(L, call, position, index, "an integer from 0 to 2^32 - 1");
    if (role == IN_INT && (!whole || value != (cl_int)value))
        refuse(L, call, position, index, "a 32-bit integer");
    if (role == IN_SIZE && (!whole || value < 0))
        refuse(L, call, position, index, "an integer of 0 or more");
    if (!whole) refuse(L, call, position, index, "an integer");
    return (Word)value;
}

static Word read_bool(lua_State *L, const Call *call, int position, int index) {
    return lua_isboolean(L, index) ? (Word)lua_toboolean(L, index)
                                   : read_integer(L, call, position, index, IN_UINT);
}

static inline Handle *read_handle(lua_State *L, Call *call, int position, int index,
                                  HandleKind kind) {
    Handle *handle = object_test(L, index, &handle_class);
    if (!handle || handle->kind != kind) {
        index = lua_absindex(L, index);
        refuse(L, call, position, index, lua_pushfstring(L, "a %s", handle_type_names[kind]));
    }
    if (!handle->object.open)
        call_refuse(L, call, position, "the %s has been released", handle_type_names[kind]);
    if (!call->subject) call->subject = handle->pointer;
    if (kind == QUEUE) call->queue = handle;
    if (call->queue && kind == MEM && handle->crossed) order_crossed_memory(L, call, index);
    if (call->queue && kind == EVENT && handle->user)
        blockers_add(&call->blockers, user_event_await(handle->user));
    return handle;
}

static const char *read_string(lua_State *L, const Call *call, int position, int index) {
    if (lua_type(L, index) != LUA_TSTRING) refuse(L, call, position, index, "a string");
    return lua_tostring(L, index);
}

static Pointer *read_pointer(lua_State *L, const Call *call, int position, int index, Role role) {
    Pointer *pointer = object_test(L, index, &pointer_class);
    bool wants_shared = role == IN_SHARED || role == IN_SHARED_LIST;
    if (!pointer || (wants_shared && !pointer->base->shared_in))
        refuse(L, call, position, index,
               wants_shared        ? "memory from clSVMAlloc"
               : role == IN_TARGET ? "memory from cl.api.memory"
                                   : "memory from cl.api.memory, or a string");
    if (!pointer_is_live(pointer))
        call_refuse(L, call, position, "the memory has been closed, freed or unmapped");
    return pointer;
}

/* A list counts from 0 if it has such an entry. One value stands for C's `&value`. */
void push_list_entry(lua_State *L, int list, size_t i) {
    if (!lua_istable(L, list)) return i == 0 ? lua_pushvalue(L, list) : lua_pushnil(L);
    bool from_zero = lua_rawgeti(L, list, 0) != LUA_TNIL;
    lua_pop(L, 1);
    lua_rawgeti(L, list, (lua_Integer)i + !from_zero);
}

static Word read_entry(lua_State *L, Call *call, int position, Role role) {
    switch (role) {
    case IN_HANDLES:
        return (Word)read_handle(L, call, position, -1, parameter_at(call, position)->kind)
            ->pointer;
    case IN_SIZES: return read_integer(L, call, position, -1, IN_SIZE);
    case IN_STRINGS: return (Word)read_string(L, call, position, -1);
    case IN_SHARED_LIST: return (Word)read_pointer(L, call, position, -1, role)->data;
    default: break;
    }
    const Handle *handle = object_test(L, -1, &handle_class);
    if (handle) return (Word)read_handle(L, call, position, -1, handle->kind)->pointer;
    return read_integer(L, call, position, -1, IN_BITS);
}

/* Where a list starts, and how long it is. */
static size_t measure_list(lua_State *L, int list, lua_Integer *first) {
    if (!lua_istable(L, list)) return !lua_isnil(L, list);
    *first = lua_rawgeti(L, list, 0) == LUA_TNIL;
    lua_pop(L, 1);
    return lua_rawlen(L, list) + !*first;
}

/* With SIZE_MAX for `count`, reads all there is. Zeros follow, to end a list of properties. */
static Word *read_list(lua_State *L, Call *call, int position, Role role, size_t count) {
    int list = call->index[position];
    lua_Integer first = -1;
    size_t length = measure_list(L, list, &first);
    if (count == SIZE_MAX) count = length;
    if (length < count)
        call_refuse(L, call, position, "expected a list of %zu, got %zu", count, length);
    call->available[position] = count * sizeof(Word);
    Word *entries = call_allocate(L, call, (count + (role == IN_PROPERTIES) * 2) * sizeof(Word));
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        if (first < 0) lua_pushvalue(L, list);
        else lua_rawgeti(L, list, first + (lua_Integer)i);
        entries[i] = read_entry(L, call, position, role);
    }
    return entries;
}

/* The common case of a launch or a transfer, in half the calls to Lua. NULL for any other. */
static Word *read_few_sizes(lua_State *L, Call *call, int list, size_t count) {
    if (count > 3 || !lua_istable(L, list)) return NULL;
    Word *sizes = call_allocate(L, call, 3 * sizeof(Word));
    int first = lua_rawgeti(L, list, 0) == LUA_TNIL, whole = 1, pushed = 1;
    for (; whole && pushed <= (int)count; pushed++) {
        whole = lua_rawgeti(L, list, first + pushed - 1) == LUA_TNUMBER;
        lua_Integer size = whole ? lua_tointegerx(L, -1, &whole) : 0;
        whole &= size >= 0;
        sizes[pushed - 1] = (Word)size;
    }
    lua_pop(L, pushed);
    return whole ? sizes : NULL;
}

static Word read_counted_list(lua_State *L, Call *call, const Signature *parameter, int position) {
    size_t count = parameter->sized_by ? call->words[parameter->sized_by - 1] : 3;
    if (!count) return 0;
    const Word *few =
        parameter->role == IN_SIZES ? read_few_sizes(L, call, call->index[position], count) : NULL;
    return (Word)(few ? few : read_list(L, call, position, parameter->role, count));
}

/* The loader follows the platform's address, so a number must not pose as one. */
static Word read_properties(lua_State *L, Call *call, int position) {
    int list = call->index[position];
    if (!lua_istable(L, list)) refuse(L, call, position, list, "a list of properties");
    const Word *entries = read_list(L, call, position, IN_PROPERTIES, SIZE_MAX);
    for (size_t i = 0; call->function->kind == CONTEXT && entries[i]; i += 2, lua_pop(L, 1)) {
        push_list_entry(L, list, i + 1);
        if (entries[i] == CL_CONTEXT_PLATFORM) read_handle(L, call, position, -1, PLATFORM);
    }
    return (Word)entries;
}

/* A struct is a table with C's member names; those left out are 0. */
static void read_members(lua_State *L, Call *call, int position, const char *const *names,
                         size_t integers, Word *values) {
    int table = call->index[position];
    if (!lua_istable(L, table)) refuse(L, call, position, table, "a table of the struct's members");
    options_check(L, table, names);
    for (size_t i = 0; names[i]; i++) {
        if (!option_push(L, table, names[i])) continue;
        values[i] = i < integers ? read_integer(L, call, position, -1, IN_SIZE)
                                 : (Word)read_handle(L, call, position, -1, MEM)->pointer;
        lua_pop(L, 1);
    }
}

static const char *const format_members[] = {"image_channel_order", "image_channel_data_type",
                                             NULL};

void push_image_format(lua_State *L, const cl_image_format *format) {
    lua_createtable(L, 0, 2);
    set_integer_field(L, format_members[0], format->image_channel_order);
    set_integer_field(L, format_members[1], format->image_channel_data_type);
}

static Word read_format(lua_State *L, Call *call, int position) {
    Word values[2] = {0};
    read_members(L, call, position, format_members, 2, values);
    cl_image_format *format = call_allocate(L, call, sizeof *format);
    *format = (cl_image_format){(cl_uint)values[0], (cl_uint)values[1]};
    return (Word)format;
}

static Word read_descriptor(lua_State *L, Call *call, int position) {
    static const char *const members[] = {
        "image_type",       "image_width",     "image_height",      "image_depth",
        "image_array_size", "image_row_pitch", "image_slice_pitch", "num_mip_levels",
        "num_samples",      "buffer",          "mem_object",        NULL};
    Word v[COUNT_OF(members)] = {0};
    read_members(L, call, position, members, 9, v);
    cl_image_desc *descriptor = call_allocate(L, call, sizeof *descriptor);
    *descriptor = (cl_image_desc){(cl_uint)v[0], v[1], v[2],          v[3],          v[4],
                                  v[5],          v[6], (cl_uint)v[7], (cl_uint)v[8], {NULL}};
    memcpy(&descriptor->buffer, v[9] ? &v[9] : &v[10], sizeof(Word));
    return (Word)descriptor;
}

static Word read_region(lua_State *L, Call *call, int position) {
    Word *region = call_allocate(L, call, sizeof(cl_buffer_region));
    read_members(L, call, position, (const char *const[]){"origin", "size", NULL}, 2, region);
    return (Word)region;
}

/* A command that does not block gets a copy of a string, which Lua could collect under it. */
static Word read_memory(lua_State *L, Call *call, int position, Role role) {
    int index = call->index[position];
    call->memory_mask |= 1U << position;
    if ((role == IN_SOURCE || role == IN_VALUE) && lua_type(L, index) == LUA_TSTRING) {
        const char *bytes = lua_tolstring(L, index, &call->available[position]);
        if (call->blocks) return (Word)bytes;
        memcpy(pointer_push_host(L, call->available[position])->data, bytes,
               call->available[position]);
        lua_replace(L, index);
    }
    Pointer *pointer = call->values[position].pointer =
        read_pointer(L, call, position, index, role);
    call->available[position] = pointer->size;
    return (Word)pointer->data;
}

static Word read_value(lua_State *L, Call *call, int position) {
    int index = call->index[position];
    Handle *handle = object_test(L, index, &handle_class);
    if (!handle && !lua_istable(L, index)) return read_memory(L, call, position, IN_VALUE);
    call->memory_mask |= 1U << position;
    if (!handle) return (Word)read_list(L, call, position, IN_SHARED_LIST, SIZE_MAX);
    bool passable = handle->kind == SAMPLER || handle->kind == QUEUE;
    read_handle(L, call, position, index, passable ? handle->kind : MEM);
    call->available[position] = sizeof handle->pointer;
    return (Word)&handle->pointer;
}

static inline Word read_word(lua_State *L, Call *call, const Signature *parameter, int position,
                             int index) {
    if (parameter->optional && lua_isnil(L, index)) return 0;
    switch (parameter->role) {
    case IN_UINT:
    case IN_INT:
    case IN_SIZE:
    case IN_BITS: return read_integer(L, call, position, index, parameter->role);
    case IN_BOOL: return read_bool(L, call, position, index);
    case IN_BLOCKING: return call->blocks = read_bool(L, call, position, index);
    case IN_HANDLE:
        call->values[position].handle = read_handle(L, call, position, index, parameter->kind);
        return (Word)call->values[position].handle->pointer;
    case IN_STRING: return (Word)read_string(L, call, position, index);
    case IN_PROPERTIES: return read_properties(L, call, position);
    case IN_FORMAT: return read_format(L, call, position);
    case IN_DESCRIPTOR: return read_descriptor(L, call, position);
    case IN_REGION: return read_region(L, call, position);
    case IN_SOURCE:
    case IN_TARGET:
    case IN_SHARED: return read_memory(L, call, position, parameter->role);
    case IN_VALUE: return read_value(L, call, position);
    case IN_CALLBACK:
        if (!lua_isfunction(L, index)) refuse(L, call, position, index, "a function");
        return 0;
    case IN_ANY: return 0;
    default: return read_counted_list(L, call, parameter, position);
    }
}

int read_inputs(lua_State *L, Call *call, int position, int index) {
    for (const Signature *parameter = parameter_at(call, position);
         parameter->name && parameter->role < OUT_STATUS; parameter++, position++) {
        call->index[position] = index;
        call->values[position].handle = NULL;
        call->words[position] = read_word(L, call, parameter, position, index++);
    }
    return position - 1;
}
