/* The one wrapper: it reads arguments, calls and pushes results as a function's row says. */
#include "api/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "api/mailbox.h"
#include "os/dynamic.h"
#include "os/fork.h"

/* The upvalue of a function in cl.api. */
typedef struct Entry {
    const Function *function;
    void *address;
    Mailbox *const *mailbox;
    int count, inputs, last_input;
    const void *accepted_driver; /* the dispatch table that was last seen to have it */
} Entry;

/* On the 64-bit ABIs of Linux each argument takes one register or stack slot, and the caller
 * removes them, so one prototype serves all functions. */
void call_driver(Call *call) {
    typedef Word Any(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                     Word);
    const Word *w = call->words;
    call->result = ((Any *)call->address)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                          w[9], w[10], w[11], w[12], w[13]);
}

cl_int call_status(const Call *call) {
    return (cl_int)(call->status_at ? call->values[call->status_at].output : call->result);
}

void call_set_status(Call *call, cl_int status) {
    if (call->status_at) call->values[call->status_at].output = (cl_uint)status;
    else call->result = (Word)status;
}

void call_refuse(lua_State *L, const Call *call, int position, const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fail(L, "%s, %s: %s", call->function->name, call->function->parameters[position].name, reason);
}

static int c_list_length(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_pushinteger(L, (lua_Integer)lua_rawlen(L, 1) + (lua_rawgeti(L, 1, 0) != LUA_TNIL));
    return 1;
}

void push_c_list(lua_State *L) {
    lua_newtable(L);
    if (luaL_newmetatable(L, "clua.list")) {
        lua_pushcfunction(L, c_list_length);
        lua_setfield(L, -2, "__len");
    }
    lua_setmetatable(L, -2);
}

static bool is_list_output(Role role) { return role >= OUT_HANDLES; }

/* `declined` is true where the script passed nil, as C passes NULL. */
static void prepare_output(lua_State *L, Call *call, int position, bool declined) {
    enum { LONGEST_LIST = 1 << 16 };
    const Signature *parameter = &call->function->parameters[position];
    void *target = &call->values[position].output;
    call->values[position].output = 0;
    call->result_mask |= 1U << position;
    if (parameter->role == OUT_STATUS) call->status_at = position;
    if (parameter->role == OUT_EVENT && declined) target = NULL;
    if (is_list_output(parameter->role)) {
        Word count = call->words[parameter->sized_by - 1];
        if (count > LONGEST_LIST)
            call_refuse(L, call, position, "%zu entries are over the limit of %d", (size_t)count,
                        LONGEST_LIST);
        target = count ? call_allocate(L, call, count * sizeof(Word)) : NULL;
    }
    call->words[position] = (Word)target;
}

/* Outputs take no argument, but those at the end of the list may be given as nil. */
static void read_arguments(lua_State *L, Call *call, int inputs, int last_input) {
    const Signature *parameters = call->function->parameters;
    for (int extra = inputs + 1; extra <= call->given; extra++)
        if (!lua_isnil(L, extra) || extra - inputs + last_input >= call->count)
            fail(L,
                 "%s takes %d arguments, got %d; what C returns through pointers comes back as "
                 "extra results",
                 call->function->name, inputs, call->given);
    if (call->given < inputs) {
        luaL_checkstack(L, inputs + LUA_MINSTACK, NULL);
        lua_settop(L, inputs);
    }
    for (int position = 0, index = 0; position < call->count; position++) {
        if (parameters[position].role >= OUT_STATUS) {
            prepare_output(L, call, position, position > last_input && ++index <= call->given);
        } else {
            position = read_inputs(L, call, position, index + 1);
            index = call->index[position];
        }
    }
}

static void check_extents(lua_State *L, const Call *call) {
    for (unsigned mask = call->memory_mask; mask; mask &= mask - 1) {
        int position = __builtin_ctz(mask);
        const Signature *parameter = &call->function->parameters[position];
        size_t needed = parameter->extent     ? parameter->extent(call)
                        : parameter->sized_by ? call->words[parameter->sized_by - 1]
                                              : 0;
        if (needed > call->available[position])
            call_refuse(L, call, position, "the call uses %zu bytes, but the memory has %zu",
                        needed, call->available[position]);
    }
}

static void keep_memory(const Call *call) {
    for (unsigned mask = call->memory_mask; mask; mask &= mask - 1) {
        Pointer *base = call->values[__builtin_ctz(mask)].pointer->base;
        if (base->host) queue_keep_memory(call->queue, base->host, &base->round);
    }
}

static void push_entry(lua_State *L, const Call *call, const Signature *parameter, const void *list,
                       size_t i) {
    if (parameter->role == OUT_STATUSES) {
        lua_pushinteger(L, ((const cl_int *)list)[i]);
    } else if (parameter->role == OUT_FORMATS) {
        push_image_format(L, (const cl_image_format *)list + i);
    } else {
        bool created = call->function->kind == parameter->kind && parameter->kind != PLATFORM;
        (created ? handle_push_created : handle_push_borrowed)(L, parameter->kind,
                                                               ((void *const *)list)[i]);
    }
}

static void push_list(lua_State *L, const Call *call, int position) {
    const Signature *parameter = &call->function->parameters[position];
    size_t count = call->words[parameter->sized_by - 1];
    if (parameter[1].role == OUT_UINT) {
        if (call_status(call) != CL_SUCCESS) count = 0;
        count = min_size(count, call->values[position + 1].output);
    }
    if (!call->words[position]) return lua_pushnil(L);
    push_c_list(L);
    for (size_t i = 0; i < count; i++) {
        push_entry(L, call, parameter, call_pointer(call, position), i);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
}

static void push_output(lua_State *L, const Call *call, int position) {
    cl_ulong value = call->values[position].output;
    switch (call->function->parameters[position].role) {
    case OUT_STATUS: lua_pushinteger(L, (cl_int)value); break;
    case OUT_UINT:
    case OUT_ULONG: lua_pushinteger(L, (lua_Integer)value); break;
    case OUT_EVENT:
        handle_push_created(L, EVENT,
                            call_status(call) == CL_SUCCESS ? call->values[position].handle : NULL);
        break;
    default: push_list(L, call, position);
    }
}

/* A body may push results of its own, which come after C's return value. */
static void push_results(lua_State *L, const Call *call, int below) {
    const Function *function = call->function;
    void *pointer = call_result(call);
    bool pushed = function->body == query_body && lua_gettop(L) > below;
    if (function->returns == STATUS) lua_pushinteger(L, (cl_int)call->result);
    if (function->returns == NEW_HANDLE) handle_push_created(L, function->kind, pointer);
    if (function->returns == ADDRESS) pointer ? lua_pushlightuserdata(L, pointer) : lua_pushnil(L);
    if (pushed && function->returns == STATUS) lua_insert(L, below + 1);
    for (unsigned mask = call->result_mask; mask; mask &= mask - 1)
        push_output(L, call, __builtin_ctz(mask));
}

static void check_available(lua_State *L, Entry *entry, const void *subject) {
    if (!entry->address) fail(L, "%s is missing from the OpenCL loader", entry->function->name);
    if (!subject || *(const void *const *)subject == entry->accepted_driver) return;
    require_function(L, entry->function, subject);
    entry->accepted_driver = *(const void *const *)subject;
}

static int invoke(lua_State *L) {
    Entry *entry = lua_touserdata(L, lua_upvalueindex(1));
    Call call; /* clearing all of it would take as long as the rest of a call */
    memset(call.words, 0, sizeof call.words);
    call.status_at = 0;
    call.memory_mask = call.result_mask = 0;
    call.subject = call.queue = NULL;
    call.result = 0;
    call.blockers = (Blockers){0};
    call.function = entry->function;
    call.address = entry->address;
    call.mailbox = *entry->mailbox;
    if (!call.mailbox)
        fail(L, "cannot call %s while the Lua state is closing", call.function->name);
    fork_require_drivers(L);
    fork_watch();
    call.count = entry->count;
    call.given = lua_gettop(L);
    call.blocks = true;
    call.arena_used = 0;
    read_arguments(L, &call, entry->inputs, entry->last_input);
    check_extents(L, &call);
    check_available(L, entry, call.subject);
    int below = lua_gettop(L);
    if (call.function->body) call.function->body(L, &call);
    else call_driver(&call);
    if (!call.blocks) keep_memory(&call);
    if (call.blockers.slots && call_status(&call) == CL_SUCCESS) note_crossed_blockers(L, &call);
    push_results(L, &call, below);
    if (mailbox_has_mail(call.mailbox)) mailbox_deliver(L, call.mailbox);
    return lua_gettop(L) - below;
}

void push_api_function(lua_State *L, const Function *function, Mailbox *const *mailbox) {
    Entry *entry = push_scratch(L, sizeof *entry);
    *entry = (Entry){function, dynamic_find(NULL, function->name), mailbox, .last_input = -1};
    for (; function->parameters[entry->count].name; entry->count++) {
        if (function->parameters[entry->count].role >= OUT_STATUS) continue;
        entry->last_input = entry->count;
        entry->inputs++;
    }
    lua_pushcclosure(L, invoke, 1);
}
