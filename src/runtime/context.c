#include "runtime/context.h"

#include <stdlib.h>

#include "base/modules.h"
#include "base/options.h"
#include "runtime/gate.h"

typedef struct ContextObject {
    Object object;
    Context *context;
} ContextObject;

static const char default_key, list_key;

/* The head of the list lies in the registry, which outlasts every finalizer. */
static Context **context_list(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &list_key);
    Context **first = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return first;
}

Context *context_first(lua_State *L) { return *context_list(L); }

static void enlist(Context *context, Context **first) {
    context->link = first;
    context->next = *first;
    if (*first) (*first)->link = &context->next;
    *first = context;
}

Context *context_find(lua_State *L, cl_context handle, cl_device_id device) {
    Context *found = NULL;
    for (Context *each = context_first(L); each; each = each->next)
        if (!each->closed && each->handle == handle && (!device || each->device == device))
            found = each;
    return found;
}

cl_int context_finish(Context *context) {
    cl_int first_failure = CL_SUCCESS;
    for (Queue *queue = context->queue; queue; queue = queue->next) {
        cl_int status = queue_holds(queue, UINT64_MAX) ? CL_SUCCESS : queue_finish(queue);
        if (first_failure == CL_SUCCESS) first_failure = status;
    }
    return first_failure;
}

static void shut_down(Context *context) {
    context->closed = true;
    if (context->handle) gates_open_all(context->handle);
    holds_refresh(context);
    /* Behind a user event that the script may yet set, work can neither end nor lose what it uses.
     */
    if (!gates_pending(context->handle)) context_finish(context);
    else if (context->references > 0) return;
    while (context->attachments) {
        Attachment *attachment = context->attachments;
        context->attachments = attachment->next;
        attachment->release(attachment);
        free(attachment);
    }
    pool_trim(context, 0);
}

void context_release(Context *context) {
    if (!context || --context->references > 0) return;
    shut_down(context);
    for (int slot = 0; slot < MOST_HOLDS; slot++)
        if (context->holders[slot]) clReleaseEvent(context->holders[slot]);
    queues_destroy(context);
    if (context->handle) clReleaseContext(context->handle);
    if (context->device) clReleaseDevice(context->device);
    *context->link = context->next;
    if (context->next) context->next->link = context->link;
    free(context);
}

void *context_attachment(lua_State *L, Context *context, const void *key, size_t size,
                         void (*release)(Attachment *)) {
    for (Attachment *found = context->attachments; found; found = found->next)
        if (found->key == key) return found;
    Attachment *made = allocate(L, size);
    *made = (Attachment){key, release, context->attachments};
    return context->attachments = made;
}

Context *context_check(lua_State *L, int index) {
    Context *context = ((ContextObject *)object_check(L, index, &context_class))->context;
    context_require_open(L, context);
    return context;
}

void context_push(lua_State *L, Context *context) {
    if (object_push_known(L, context)) return;
    context_retain(context); /* first, because allocating may finalize its last holder */
    ContextObject *self = object_push(L, &context_class, sizeof *self, 0);
    self->context = context;
    object_remember(L, context);
}

Context *context_push_new(lua_State *L, cl_device_id device, cl_context handle,
                          cl_command_queue queue) {
    State *state = state_get(L);
    if (state->closed) fail(L, "cannot open a context while the Lua state is closing");
    ContextObject *self = object_push(L, &context_class, sizeof *self, 0);
    Context *context = self->context = context_retain(allocate(L, sizeof *context));
    enlist(context, context_list(L));
    context->state = state;
    context->traits = traits_read(L, device);
    check_status(L, clRetainDevice(device), "retain the device");
    context->device = device;
    /* Leave room for the driver, and on a CPU for everything else that the machine runs. */
    context->pool.limit = context->traits.memory_size / 16 * (context->traits.is_cpu ? 12 : 15);

    cl_int status;
    if (handle) status = clRetainContext(handle);
    else handle = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_status(L, status, "open a context");
    context->handle = handle;
    queue_create(L, context, queue, CL_QUEUE_PROFILING_ENABLE);
    object_remember(L, context);
    return context;
}

Context *context_push_default(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &default_key);
    const ContextObject *self = lua_touserdata(L, -1);
    if (!self || !self->object.open) {
        lua_pop(L, 1);
        module_call(L, "clua.context", "open_default", 0, 1);
    }
    return context_check(L, -1);
}

/* core.context(device, double_precision, memory_limit) */
static int new_context(lua_State *L) {
    const Device *device = object_check(L, 1, &device_class);
    bool double_precision = lua_toboolean(L, 2);
    size_t limit = lua_isnoneornil(L, 3) ? SIZE_MAX : (size_t)check_integer(L, 3, "memory_limit");
    Context *context = context_push_new(L, device->handle, NULL, NULL);
    if (double_precision && !context->traits.has_double)
        fail(L, "%s has no double precision", luaL_tolstring(L, 1, NULL));
    context->double_precision = double_precision;
    context->pool.limit = min_size(context->pool.limit, limit);
    return 1;
}

/* core.traits(context or device) */
static int get_traits(lua_State *L) {
    const Device *device = object_test(L, 1, &device_class);
    Traits traits = device ? traits_read(L, device->handle) : context_check(L, 1)->traits;
    traits_push(L, &traits);
    return 1;
}

/* core.override_traits(context, changes) */
static int override_traits(lua_State *L) {
    traits_override(L, 2, &context_check(L, 1)->traits);
    return 0;
}

static int set_default(lua_State *L) {
    context_check(L, 1);
    lua_settop(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &default_key);
    return 0;
}

static int get_default(lua_State *L) {
    context_push_default(L);
    return 1;
}

static int call_on_default(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    context_push_default(L);
    lua_rotate(L, 1, 2);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* core.on_default(method): turns `ctx:f(...)` into `cl.f(...)`. */
static int on_default(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, call_on_default, 1);
    return 1;
}

static int finish(lua_State *L) {
    Context *context = context_check(L, 1);
    for (Queue *queue = context->queue; queue; queue = queue->next) queue_require_unheld(L, queue);
    if (context->compute_fallible) context->compute_fallible(L, context);
    faults_raise(L, context);
    check_status(L, context_finish(context), "finish the queued work");
    return 0;
}

static int trim(lua_State *L) {
    Context *context = context_check(L, 1);
    pool_collect(L, context);
    pool_trim(context, 0);
    return 0;
}

static int stats(lua_State *L) {
    const Context *context = context_check(L, 1);
    const struct {
        const char *name;
        uint64_t value;
    } counters[] = {
        {"launches", context->launches},      {"builds", context->builds},
        {"cache_hits", context->cache_hits},  {"bytes_in_use", context->pool.in_use},
        {"bytes_pooled", context->pool.idle},
    };
    lua_createtable(L, 0, COUNT_OF(counters));
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        lua_pushinteger(L, (lua_Integer)counters[i].value);
        lua_setfield(L, -2, counters[i].name);
    }
    return 1;
}

static int raise_faults(lua_State *L) {
    faults_raise(L, lua_touserdata(L, 1));
    return 0;
}

/* Unlike collection, closing also ends the use of everything made from the context. It is the last
 * wait, so it raises a deferred fault, once the context is closed. */
static int close_context(lua_State *L) {
    const ContextObject *self = object_test(L, 1, &context_class);
    if (!self) object_refuse(L, 1, &context_class);
    int outcome = LUA_OK;
    if (self->object.open && lua_gc(L, LUA_GCISRUNNING) >= 0) {
        lua_pushcfunction(L, raise_faults);
        lua_pushlightuserdata(L, self->context);
        outcome = lua_pcall(L, 1, 0, 0);
        shut_down(self->context);
    }
    object_close(L, 1);
    return outcome == LUA_OK ? 0 : lua_error(L);
}

static int context_device(lua_State *L) {
    device_push(L, context_check(L, 1)->device);
    return 1;
}

/* `ctx.queue` is the default queue, and `ctx:queue{}` calls that queue to make another. */
static int context_queue(lua_State *L) {
    queue_push(L, context_check(L, 1)->queue);
    return 1;
}

static int context_precision(lua_State *L) {
    lua_pushstring(L, context_check(L, 1)->double_precision ? "double" : "single");
    return 1;
}

static int context_memory_limit(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)context_check(L, 1)->pool.limit);
    return 1;
}

INFO_GETTER(get_context_info, clGetContextInfo)

static int context_info(lua_State *L) {
    return info_push_key(L, context_fields, get_context_info, context_check(L, 1)->handle);
}

static int context_devices(lua_State *L) {
    cl_context handle = context_check(L, 1)->handle;
    size_t size;
    check_status(L, clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size), "list devices");
    cl_device_id *devices = push_scratch(L, size);
    check_status(L, clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, devices, NULL),
                 "list devices");
    lua_newtable(L);
    for (size_t i = 0; i < size / sizeof(cl_device_id); i++) {
        device_push(L, devices[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int describe_context(lua_State *L) {
    context_precision(L);
    const char *precision = lua_tostring(L, -1);
    context_device(L);
    lua_pushfstring(L, "clua.context: %s precision on %s", precision, luaL_tolstring(L, -1, NULL));
    return 1;
}

static void release_context(void *object) { context_release(((ContextObject *)object)->context); }

const Class context_class = {
    .name = "clua.context",
    .methods =
        (const luaL_Reg[]){
            {"finish", finish}, {"stats", stats}, {"trim", trim}, {"close", close_context}, {0}},
    .fields = (const luaL_Reg[]){{"device", context_device},
                                 {"devices", context_devices},
                                 {"queue", context_queue},
                                 {"precision", context_precision},
                                 {"memory_limit", context_memory_limit},
                                 {0}},
    .metamethods = (const luaL_Reg[]){{"__close", close_context}, {0}},
    .other_field = context_info,
    .describe = describe_context,
    .release = release_context,
};

void context_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"context", new_context},
                                         {"default_context", get_default},
                                         {"set_default_context", set_default},
                                         {"on_default", on_default},
                                         {"traits", get_traits},
                                         {"override_traits", override_traits},
                                         {0}};
    *(Context **)push_scratch(L, sizeof(Context *)) = NULL;
    lua_rawsetp(L, LUA_REGISTRYINDEX, &list_key);
    class_register(L, &context_class);
    luaL_setfuncs(L, functions, 0);
}
