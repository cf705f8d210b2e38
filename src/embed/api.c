/* The functions of clua.h. Each runs its body under lua_pcall, so no error crosses the host. */
#include "clua.h"

#include "base/modules.h"
#include "embed/shared.h"
#include "graph/members.h"
#include "runtime/faults.h"
#include "runtime/lifecycle.h"

_Static_assert(CLUA_MAX_RANK == MAX_RANK, "clua.h states the largest rank");

/* In the registry. Its user value is the context on the host's queue, if it gave one. */
static const char shared_key;

/* Calls `body` with `request` and the `arguments` on top. */
static int protect(lua_State *L, lua_CFunction body, const void *request, int arguments,
                   int results) {
    lua_pushcfunction(L, body);
    lua_pushlightuserdata(L, (void *)request);
    lua_rotate(L, -arguments - 2, 2);
    return lua_pcall(L, arguments + 1, results, 0);
}

static Shared *find_shared(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &shared_key);
    Shared *shared = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return shared;
}

/* Also pushes the host's context, or nil. */
static Shared *check_shared(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &shared_key) == LUA_TNIL)
        fail(L, "clua_open has not been called on this state");
    lua_getiuservalue(L, -1, 1);
    return lua_touserdata(L, -2);
}

/* Pops the value. */
static void set_in_module(lua_State *L, const char *module, const char *name) {
    module_push(L, module);
    lua_insert(L, -2);
    lua_setfield(L, -2, name);
    lua_pop(L, 1);
}

static void adopt_queue(lua_State *L, const clua_options *options) {
    cl_command_queue queue = options->queue;
    cl_context handle;
    cl_device_id device;
    check_status(L, clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &handle, 0),
                 "use the host's queue");
    check_status(L, clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, 0),
                 "use the host's queue");
    Context *context = context_push_new(L, device, handle, queue);
    if (options->double_precision && !context->traits.has_double)
        fail(L, "the device of the host's queue has no double precision");
    context->double_precision = options->double_precision;
    if (options->memory_limit)
        context->pool.limit = min_size(context->pool.limit, options->memory_limit);
    lua_pushvalue(L, -1);
    module_call(L, "clua.core", "set_default_context", 1, 0);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &shared_key);
    lua_insert(L, -2);
    lua_setiuservalue(L, -2, 1);
}

static void apply_options(lua_State *L, const clua_options *options) {
    if (options->cache_directory) {
        lua_pushstring(L, options->cache_directory);
        set_in_module(L, "clua.program.cache", "folder_override");
    }
    if (options->memory_limit) {
        lua_pushinteger(L, (lua_Integer)min_size(options->memory_limit, LUA_MAXINTEGER));
        set_in_module(L, "clua.context", "memory_cap");
    }
    if (options->queue) {
        adopt_queue(L, options);
    } else if (options->double_precision) {
        lua_newtable(L);
        lua_pushliteral(L, "double");
        lua_setfield(L, -2, "precision");
        module_call(L, "clua.context", "init", 1, 0);
    }
}

static int open_body(lua_State *L) {
    const clua_options *options = lua_touserdata(L, 1);
    luaL_requiref(L, "clua", luaopen_clua, false);
    if (!find_shared(L)) {
        *(Shared *)lua_newuserdatauv(L, sizeof(Shared), 1) = (Shared){0};
        lua_rawsetp(L, LUA_REGISTRYINDEX, &shared_key);
    }
    if (options) apply_options(L, options);
    lua_settop(L, 2);
    return 1;
}

int clua_open(lua_State *L, const clua_options *options) {
    return protect(L, open_body, options, 0, 1);
}

typedef struct PushRequest {
    cl_mem memory;
    const char *type;
    int rank;
    const size_t *shape;
} PushRequest;

static void query_memory(lua_State *L, cl_mem memory, cl_mem_info what, size_t size, void *value) {
    check_status(L, clGetMemObjectInfo(memory, what, size, value, NULL), "use the host's buffer");
}

/* A dead array keeps a buffer alive that the host has released, and the collector cannot see that.
 */
static void collect_dead_wrappers(lua_State *L, Shared *shared, Context *context, size_t size) {
    if (shared->wrapped > 64 * MIB + pool_collection_cost(L, context)) {
        shared->wrapped = 0;
        pool_collect(L, context);
    }
    shared->wrapped += size;
}

static Storage *push_wrapped(lua_State *L, Shared *shared, Context *context, cl_mem memory) {
    cl_mem_object_type kind;
    cl_context owner;
    cl_mem_flags flags;
    size_t size;
    query_memory(L, memory, CL_MEM_TYPE, sizeof kind, &kind);
    query_memory(L, memory, CL_MEM_CONTEXT, sizeof(cl_context), &owner);
    query_memory(L, memory, CL_MEM_FLAGS, sizeof flags, &flags);
    query_memory(L, memory, CL_MEM_SIZE, sizeof size, &size);
    if (kind != CL_MEM_OBJECT_BUFFER) fail(L, "the host's cl_mem is not a buffer");
    if (owner != context->handle)
        fail(L, "the host's buffer is not of the context of the queue that clua_open was given");
    collect_dead_wrappers(L, shared, context, size);
    Storage *storage = array_push_unbacked(L, &array_class, context, &basic_types[TYPE_UCHAR],
                                           &(Layout){.rank = 1, .shape = {(int64_t)size}})
                           ->storage;
    storage->access = flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    storage->block = block_wrap(L, context, memory, size);
    shared_add(L, shared, storage);
    return storage;
}

static Layout requested_shape(lua_State *L, const PushRequest *request, const Type *type,
                              size_t bytes) {
    Layout shape = {0};
    if (!request->shape) layout_add_axis(&shape, (int64_t)(bytes / type->size), 0);
    else if (request->rank < 0 || request->rank > MAX_RANK)
        fail(L, "an array has 0 to %d axes, got %d", MAX_RANK, request->rank);
    for (int axis = 0; request->shape && axis < request->rank; axis++)
        layout_add_axis(&shape, (int64_t)min_size(request->shape[axis], INT64_MAX), 0);
    layout_check_size(L, &shape);
    if ((size_t)layout_size(&shape) > bytes / type->size)
        fail(L, "shape %s of %s does not fit the host's buffer of %zu bytes",
             layout_describe(L, &shape), type->name, bytes);
    layout_make_dense(&shape);
    return shape;
}

static int push_array_body(lua_State *L) {
    const PushRequest *request = lua_touserdata(L, 1);
    Shared *shared = check_shared(L);
    Context *context = lua_isnil(L, -1) ? context_push_default(L) : context_check(L, -1);
    if (!request->memory) fail(L, "the host's buffer is NULL");
    lua_pushstring(L, request->type);
    const Type *type = type_check(L, -1, context->double_precision);
    /* Made first, because the collector could free a storage that has been found. */
    Array *array = object_push(L, &array_class, sizeof *array, 0);
    int result = lua_gettop(L);
    Storage *storage = shared_find(shared, context, request->memory);
    bool is_new = !storage;
    if (is_new) storage = push_wrapped(L, shared, context, request->memory);
    array->storage = storage;
    storage->references++;
    if (is_new) object_drop(L);
    array->type = type;
    array->layout = requested_shape(L, request, type, storage->size);
    lua_settop(L, result);
    return 1;
}

int clua_push_array(lua_State *L, cl_mem memory, const char *type, int rank, const size_t *shape) {
    return protect(L, push_array_body, &(PushRequest){memory, type, rank, shape}, 0, 1);
}

static int to_mem_body(lua_State *L) {
    clua_array *result = lua_touserdata(L, 1);
    const Array *array = memory_check(L, 2);
    Context *context = array_context(array);
    Shared *shared = check_shared(L);
    if (!lua_isnil(L, -1) && context_check(L, -1)->handle != context->handle)
        fail(L, "the array is not of the host's context");
    /* Shared virtual memory ends with its array, whoever holds the buffer on it. */
    if (array->layout.offset != 0 || !layout_is_dense(&array->layout) ||
        storage_read(L, array->storage)->svm)
        array = array_push_copy(L, array);
    shared_add(L, shared, array->storage);
    context->has_outside_work = true; /* the host gets the queue */
    cl_mem memory = array->storage->block->memory;
    check_status(L, clRetainMemObject(memory), "retain the buffer");
    *result = (clua_array){.memory = memory,
                           .queue = context->queue->handle,
                           .type = array->type->name,
                           .bytes = array_bytes(array),
                           .rank = array->layout.rank};
    for (int axis = 0; axis < result->rank; axis++)
        result->shape[axis] = (size_t)array->layout.shape[axis];
    return 0;
}

int clua_to_mem(lua_State *L, int index, clua_array *array) {
    *array = (clua_array){0};
    if (lua_isnone(L, index)) lua_pushnil(L);
    else lua_pushvalue(L, index);
    return protect(L, to_mem_body, array, 1, 0);
}

int clua_reclaim(lua_State *L) {
    Shared *shared = find_shared(L);
    return shared ? shared_reclaim(L, shared) : LUA_OK;
}

/* A host waits through OpenCL and never through clua, so it hears of a fault at a later call. */
static int poll_faults(lua_State *L) {
    for (Context *context = state_get(L)->contexts; context; context = context->next)
        faults_poll(L, context);
    return 0;
}

int clua_pcall(lua_State *L, int arguments, int results, int message_handler) {
    Shared *shared = find_shared(L);
    int first = lua_gettop(L) - arguments;
    if (shared) shared_lend(shared);
    int status = lua_pcall(L, arguments, results, message_handler);
    if (!lua_checkstack(L, 4)) {
        lua_settop(L, first - 1);
        lua_pushliteral(L, "not enough memory"); /* Lua keeps this string, so it needs none */
        status = LUA_ERRMEM;
    }
    int reclaimed = clua_reclaim(L);
    if (shared && status == LUA_OK && reclaimed == LUA_OK)
        reclaimed = protect(L, poll_faults, NULL, 0, 0);
    if (reclaimed == LUA_OK) return status;
    if (status == LUA_OK) lua_copy(L, -1, first);
    lua_settop(L, first);
    return status == LUA_OK ? reclaimed : status;
}
