#include "runtime/context.h"

#include "base/modules.h"
#include "runtime/device.h"

static const char default_key;

Context *context_find(lua_State *L, cl_context handle, cl_device_id device) {
    Context *found = NULL;
    for (Context *each = state_get(L)->contexts; each; each = each->next)
        if (!each->closed && each->handle == handle && (!device || each->device == device))
            found = each;
    return found;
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

Context *context_push_default(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &default_key);
    const ContextObject *self = lua_touserdata(L, -1);
    if (!self || !self->object.open) {
        lua_pop(L, 1);
        module_call(L, "clua.context", "open_default", 0, 1);
    }
    return context_check(L, -1);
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

static int stats(lua_State *L) {
    const Context *context = context_check(L, 1);
    const struct {
        const char *name;
        uint64_t value;
    } counters[] = {
        {"launches", context->counters.launches}, {"sanitized", context->counters.sanitized},
        {"builds", context->counters.builds},     {"cache_hits", context->counters.cache_hits},
        {"bytes_in_use", context->pool.in_use},   {"bytes_pooled", context->pool.idle},
    };
    lua_createtable(L, 0, COUNT_OF(counters));
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        lua_pushinteger(L, (lua_Integer)counters[i].value);
        lua_setfield(L, -2, counters[i].name);
    }
    return 1;
}

static int context_device(lua_State *L) {
    device_push(L, context_check(L, 1)->device);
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
    size_t count;
    const cl_device_id *devices = devices_of_context(L, context_check(L, 1)->handle, &count);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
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
    .methods = (const luaL_Reg[]){{"stats", stats}, {0}},
    .fields = (const luaL_Reg[]){{"device", context_device},
                                 {"devices", context_devices},
                                 {"precision", context_precision},
                                 {"memory_limit", context_memory_limit},
                                 {0}},
    .other_field = context_info,
    .describe = describe_context,
    .release = release_context,
};

void context_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"default_context", get_default},     {"set_default_context", set_default},
        {"on_default", on_default},           {"traits", get_traits},
        {"override_traits", override_traits}, {0}};
    class_register(L, &context_class);
    luaL_setfuncs(L, functions, 0);
}
