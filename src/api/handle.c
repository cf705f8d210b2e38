#include "api/handle.h"

#include <stdlib.h>
#include <string.h>

const char *const handle_type_names[] = {"cl_platform_id",   "cl_device_id", "cl_context",
                                         "cl_command_queue", "cl_mem",       "cl_program",
                                         "cl_kernel",        "cl_event",     "cl_sampler"};

static cl_int change_count(HandleKind kind, void *pointer, bool up) {
    switch (kind) {
    case DEVICE: return (up ? clRetainDevice : clReleaseDevice)(pointer);
    case CONTEXT: return (up ? clRetainContext : clReleaseContext)(pointer);
    case QUEUE: return (up ? clRetainCommandQueue : clReleaseCommandQueue)(pointer);
    case MEM: return (up ? clRetainMemObject : clReleaseMemObject)(pointer);
    case PROGRAM: return (up ? clRetainProgram : clReleaseProgram)(pointer);
    case KERNEL: return (up ? clRetainKernel : clReleaseKernel)(pointer);
    case EVENT: return (up ? clRetainEvent : clReleaseEvent)(pointer);
    case SAMPLER: return (up ? clRetainSampler : clReleaseSampler)(pointer);
    default: return CL_SUCCESS;
    }
}

void queue_release_memory(Handle *queue) {
    static atomic_uint_fast64_t rounds;
    QueueState *state = queue->queue;
    if (state->round && !state->kept_count) return;
    while (state->kept_count) host_memory_release(state->kept[--state->kept_count]);
    state->kept_bytes = 0;
    state->round = atomic_fetch_add(&rounds, 1) + 1;
}

/* One marker serves many commands, which therefore need no events of their own. */
static void pass_memory_to_marker(Handle *queue) {
    QueueState *state = queue->queue;
    cl_event marker = NULL;
    if (!state->kept_count) return;
    clEnqueueMarkerWithWaitList(queue->pointer, 0, NULL, &marker);
    for (size_t i = 0; i < state->kept_count; i++) {
        if (marker) host_memory_keep_for_event(state->kept[i], marker);
        else host_memory_retain(state->kept[i]);
    }
    if (marker) clReleaseEvent(marker);
    clFlush(queue->pointer);
    queue_release_memory(queue);
}

void queue_keep_memory(Handle *queue, HostMemory *host, uint64_t *round) {
    QueueState *state = queue->queue;
    if (*round == state->round) return;
    if (state->kept_count == MOST_KEPT || state->kept_bytes > 64 * MIB)
        pass_memory_to_marker(queue);
    state->kept[state->kept_count++] = host_memory_retain(host);
    state->kept_bytes += host->size;
    *round = state->round;
}

bool queue_drain(cl_command_queue queue) {
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    return !user_events_block(context) && clFinish(queue) == CL_SUCCESS;
}

/* PoCL can abort if a queue is released with work left. */
static void end_queue(Handle *queue) {
    if (queue->queue->guard.queue) {
        if (queue_drain(queue->pointer)) queue_release_memory(queue);
        exit_guard_remove(&queue->queue->guard);
    }
    pass_memory_to_marker(queue);
    free(queue->queue);
}

static void release_handle(void *object) {
    Handle *handle = object;
    if (handle->kind == QUEUE && handle->queue) end_queue(handle);
    if (handle->kind == KERNEL) free(handle->kernel);
    if (handle->kind == EVENT) user_event_release(handle->user);
    for (int held = handle->owned + handle->borrowed; held > 0; held--)
        change_count(handle->kind, handle->pointer, false);
}

void push_known_handles(lua_State *L) {
    static const char key;
    push_weak_table(L, &key, "v");
}

static Handle *push_blank(lua_State *L, HandleKind kind, void *pointer) {
    Handle *handle = object_push(L, &handle_class, sizeof *handle, kind != EVENT);
    handle->kind = kind;
    handle->pointer = pointer;
    return handle;
}

static Expected expected_argument(cl_kernel kernel, cl_uint position) {
    cl_kernel_arg_address_qualifier space;
    char type[sizeof "sampler_t"] = "";
    if (clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                           NULL) != CL_SUCCESS)
        return EXPECT_ANY;
    clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    if (strncmp(type, "sampler_t", sizeof type) == 0) return EXPECT_SAMPLER;
    return space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT
               ? EXPECT_MEM
               : EXPECT_ANY;
}

static void start_kernel(lua_State *L, Handle *handle) {
    cl_uint count = 0;
    clGetKernelInfo(handle->pointer, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    handle->kernel = allocate(L, sizeof(KernelState) + count * sizeof *handle->kernel->arguments);
    handle->kernel->count = count;
    for (cl_uint i = 0; i < count; i++)
        handle->kernel->arguments[i].expected = expected_argument(handle->pointer, i);
    lua_createtable(L, (int)count, 0);
    lua_setiuservalue(L, -2, 1);
}

/* No query answers with an event, so those need not be found again. */
static Handle *start(lua_State *L, Handle *handle) {
    if (handle->kind == EVENT) return handle;
    if (handle->kind == KERNEL) start_kernel(L, handle);
    if (handle->kind == QUEUE) {
        handle->queue = allocate(L, sizeof(QueueState));
        queue_release_memory(handle);
        if (handle->owned) exit_guard_add(&handle->queue->guard, handle->pointer);
    }
    push_known_handles(L);
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, handle->pointer);
    lua_pop(L, 1);
    return handle;
}

Handle *handle_push_created(lua_State *L, HandleKind kind, void *pointer) {
    if (!pointer) return lua_pushnil(L), NULL;
    Handle *handle = push_blank(L, kind, pointer);
    handle->owned = 1;
    return start(L, handle);
}

Handle *handle_push_borrowed(lua_State *L, HandleKind kind, void *pointer) {
    if (!pointer) return lua_pushnil(L), NULL;
    push_known_handles(L);
    lua_rawgetp(L, -1, pointer);
    lua_remove(L, -2);
    Handle *handle = lua_touserdata(L, -1);
    if (handle && handle->object.open) return handle;
    lua_pop(L, 1);
    handle = push_blank(L, kind, pointer);
    check_status(L, change_count(kind, pointer, true), "retain the handle");
    handle->borrowed = true;
    return start(L, handle);
}

void handle_push_ghost(lua_State *L, const Handle *handle) {
    push_blank(L, handle->kind, handle->pointer)->object.open = false;
}

static int handle_type(lua_State *L) {
    lua_pushstring(L, handle_type_names[((const Handle *)lua_touserdata(L, 1))->kind]);
    return 1;
}

static int handle_address(lua_State *L) {
    lua_pushlightuserdata(L, ((const Handle *)lua_touserdata(L, 1))->pointer);
    return 1;
}

static int same_handle(lua_State *L) {
    const Handle *a = object_test(L, 1, &handle_class), *b = object_test(L, 2, &handle_class);
    lua_pushboolean(L, a && b && a->pointer == b->pointer && a->kind == b->kind);
    return 1;
}

static int describe_handle(lua_State *L) {
    const Handle *handle = object_test(L, 1, &handle_class);
    if (!handle) object_refuse(L, 1, &handle_class);
    lua_pushfstring(L, "%s: %p%s", handle_type_names[handle->kind], handle->pointer,
                    handle->object.open ? "" : " (released)");
    return 1;
}

const Class handle_class = {
    .name = "clua.handle",
    .fields = (const luaL_Reg[]){{"type", handle_type}, {"address", handle_address}, {0}},
    .metamethods = (const luaL_Reg[]){{"__eq", same_handle}, {"__tostring", describe_handle}, {0}},
    .release = release_handle,
};
