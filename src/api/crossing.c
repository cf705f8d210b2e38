/* Between the two levels: `object.handle` and cl.wrap. Each side holds references of its own. */
#include <CL/cl_icd.h>

#include "api/call.h"
#include "base/modules.h"
#include "image/image.h"
#include "launch/kernel.h"
#include "runtime/device.h"
#include "runtime/event.h"
#include "runtime/lifecycle.h"
#include "runtime/program.h"
#include "runtime/submit.h"

/* The high-level object that each handle was taken from, or last wrapped as. */
static void push_origins(lua_State *L) {
    static const char key;
    push_weak_table(L, &key, "kv");
}

static void set_origin(lua_State *L, int handle, int origin) {
    handle = lua_absindex(L, handle), origin = lua_absindex(L, origin);
    ((Handle *)lua_touserdata(L, handle))->crossed = true;
    push_origins(L);
    lua_pushvalue(L, handle);
    lua_pushvalue(L, origin);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

/* Pushes the origin, or nil. Returns it if it is open. */
static const Object *push_origin(lua_State *L, int handle) {
    handle = lua_absindex(L, handle);
    push_origins(L);
    lua_pushvalue(L, handle);
    lua_rawget(L, -2);
    lua_remove(L, -2);
    const Object *origin = lua_touserdata(L, -1);
    return origin && origin->open ? origin : NULL;
}

static Block *block_of(const Object *origin) {
    return origin->kind == &image_class ? ((const Image *)origin)->block
                                        : ((const Array *)origin)->storage->block;
}

/* For when the host cannot wait for the block's last use, which may be behind a user event. */
static void hold_unknown_queue(lua_State *L, cl_command_queue unknown, const Block *block) {
    Receipt reached = {0};
    submit(L, &(Command){COMMAND_MARKER, block->last_use.queue,
                         .action = "order work between queues", .receipt = &reached});
    event_flush(reached.event);
    cl_int status = clEnqueueBarrierWithWaitList(unknown, 1, &reached.event, NULL);
    receipt_clear(&reached);
    check_status(L, status, "order work between queues");
}

/* clua cannot follow a queue that it does not know, so that one starts after clua's work. */
void order_crossed_memory(lua_State *L, const Call *call, int index) {
    const Object *origin = push_origin(L, index);
    Block *block = origin ? block_of(origin) : NULL;
    if (block && !block->context->closed) {
        Queue *known = queue_find(block->context, call->queue->pointer);
        bool is_pending = receipt_is_pending(&block->last_use);
        if (known) submit_hand_over(L, known, block);
        else if (is_pending && user_events_block(block->context->handle))
            hold_unknown_queue(L, call->queue->pointer, block);
        else if (is_pending) queue_finish(block->last_use.queue);
    }
    lua_pop(L, 1);
}

void note_crossed_blockers(lua_State *L, const Call *call) {
    bool is_barrier =
        call->function->slot == offsetof(cl_icd_dispatch, clEnqueueWaitForEvents) ||
        call->function->slot == offsetof(cl_icd_dispatch, clEnqueueBarrierWithWaitList);
    for (Context *context = state_get(L)->contexts; context; context = context->next) {
        Queue *known = queue_find(context, call->queue->pointer);
        if (known) queue_note_blockers(known, call->blockers, is_barrier);
    }
}

static void push_sub_buffer(lua_State *L, const Array *memory, const Block *block) {
    cl_buffer_region region = {memory_offset(memory), array_bytes(memory)};
    const Traits *traits = &block->context->traits;
    if (region.origin % traits->alignment != 0)
        fail(L,
             "a view has a handle only if it starts on a multiple of %zu bytes, and this one "
             "starts at %zu: use a :copy()",
             traits->alignment, region.origin);
    if (traits->sub_buffers_crash)
        fail(L, "PoCL-Remote cannot make a handle for a view: use a :copy()");
    Extent extent = memory_extent(block->memory); /* OpenCL cannot cut a sub-buffer from another */
    region.origin += extent.offset;
    cl_int status;
    cl_mem part = clCreateSubBuffer(extent.root, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check_status(L, status, "make a sub-buffer");
    handle_push_borrowed(L, MEM, part);
    clReleaseMemObject(part);
}

static void push_memory_handle(lua_State *L) {
    const Array *memory = memory_check(L, 1);
    if (!layout_is_dense(&memory->layout))
        fail(L, "a view with gaps or another order has no handle: use a :copy()");
    Block *block = storage_expose(L, memory->storage, EXPOSED);
    if (memory_offset(memory) && array_bytes(memory)) push_sub_buffer(L, memory, block);
    else handle_push_borrowed(L, MEM, block->memory);
}

static cl_kernel twin_of(lua_State *L, Kernel *kernel) {
    if (kernel->twin) return kernel->twin;
    cl_program program = NULL;
    char name[1024] = "";
    clGetKernelInfo(kernel->handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    cl_int status;
    kernel->twin = clCreateKernel(program, name, &status);
    check_status(L, status, "create the kernel");
    return kernel->twin;
}

static void push_handle_of(lua_State *L, Object *object) {
    const Class *kind = object->kind;
    if (kind == &device_class) {
        handle_push_borrowed(L, DEVICE, ((Device *)object)->handle);
    } else if (kind == &context_class) {
        handle_push_borrowed(L, CONTEXT, context_check(L, 1)->handle);
    } else if (kind == &queue_class) {
        const Queue *queue = queue_check(L, 1);
        queue->context->has_outside_work = true;
        handle_push_borrowed(L, QUEUE, queue->handle);
    } else if (kind == &event_class) {
        const Event *event = (Event *)object;
        handle_push_borrowed(L, EVENT, event->receipt.event)->user = user_event_retain(event->user);
    } else if (kind == &program_class) {
        handle_push_borrowed(L, PROGRAM, ((Program *)object)->handle);
    } else if (kind == &kernel_class) {
        handle_push_borrowed(L, KERNEL, twin_of(L, (Kernel *)object));
    } else if (kind == &sampler_class) {
        handle_push_borrowed(L, SAMPLER, ((Sampler *)object)->handle);
    } else if (kind == &image_class) {
        block_move(image_check(L, 1)->block, EXPOSED);
        handle_push_borrowed(L, MEM, block_of(object)->memory);
    } else {
        push_memory_handle(L);
    }
}

/* Keeps the first argument alive as long as the handle on top. Only clua's objects know the source
 * and the signatures of a program from the cache, and cl.wrap needs them. */
static void keep_with_handle(lua_State *L) {
    static const char key;
    push_weak_table(L, &key, "k");
    lua_pushvalue(L, -2);
    lua_pushvalue(L, 1);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

/* The getter `handle` of every class that has one. */
static int get_handle(lua_State *L) {
    Object *object = object_test_any(L, 1);
    if (!object || !object->open) fail_expected(L, 1, "an open clua object");
    push_handle_of(L, object);
    if (object->kind == &program_class || object->kind == &kernel_class) keep_with_handle(L);
    if (((const Handle *)lua_touserdata(L, -1))->kind != MEM) return 1;
    bool has_origin = push_origin(L, -1);
    lua_pop(L, 1);
    if (!has_origin) set_origin(L, -1, 1);
    return 1;
}

static void *query_handle(lua_State *L, cl_int status, void *const *answer) {
    check_status(L, status, "query the handle");
    return *answer;
}

#define QUERY_HANDLE(function, subject, query)                                                     \
    query_handle(L, function(subject, query, sizeof answer, &answer, NULL), &answer)

/* Pushes the context that clua has around `handle`, or a new one. `queue` may be NULL. */
static Context *push_context_around(lua_State *L, cl_context handle, cl_command_queue queue) {
    void *answer;
    cl_device_id device =
        queue ? QUERY_HANDLE(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) : NULL;
    cl_command_queue_properties properties = 0;
    if (queue)
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue = NULL; /* unfit as the default */
    Context *context = context_find(L, handle, device);
    if (!context)
        return context_push_new(L, device ? device : devices_of_context(L, handle, NULL)[0], handle,
                                queue);
    context->has_outside_work = true;
    context_push(L, context);
    return context;
}

static void wrap_queue(lua_State *L, cl_command_queue handle) {
    void *answer;
    Context *context = push_context_around(
        L, QUERY_HANDLE(clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT), handle);
    Queue *queue = queue_find(context, handle);
    queue_push(L, queue ? queue : queue_create(L, context, handle, 0));
}

static void wrap_buffer(lua_State *L, Context *context, cl_mem handle) {
    size_t size = 0;
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, NULL);
    clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    Storage *storage = array_push_unbacked(L, &buffer_class, context, &basic_types[TYPE_UCHAR],
                                           &(Layout){.rank = 1, .shape = {(int64_t)size}})
                           ->storage;
    storage->access = flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    storage->block = block_wrap(L, context, handle, size);
    storage_expose(L, storage, EXPOSED);
}

/* Memory that clua already has stays one memory, so that its uses are kept in order. */
static bool wrap_as_origin(lua_State *L) {
    const Object *origin = push_origin(L, 1);
    if (!origin || block_of(origin)->context->closed) return false;
    if (origin->kind == &image_class) return true;
    const Array *memory = (const Array *)origin;
    bool is_part = memory_offset(memory) && array_bytes(memory);
    int64_t size = (int64_t)(is_part ? array_bytes(memory) : memory->storage->size);
    Array *buffer = memory_push_view(L, &buffer_class, memory);
    buffer->read_only = NULL;
    buffer->type = &basic_types[TYPE_UCHAR];
    buffer->layout = (Layout){1, is_part ? (int64_t)memory_offset(memory) : 0, {size}, {1}};
    return true;
}

static void wrap_memory(lua_State *L, cl_mem handle) {
    if (wrap_as_origin(L)) return;
    void *answer;
    Context *context =
        push_context_around(L, QUERY_HANDLE(clGetMemObjectInfo, handle, CL_MEM_CONTEXT), NULL);
    cl_mem_object_type type = 0;
    clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (type == CL_MEM_OBJECT_BUFFER) wrap_buffer(L, context, handle);
    else image_wrap(L, context, handle);
    set_origin(L, 1, -1);
}

static void wrap_event(lua_State *L, const Handle *handle) {
    void *answer;
    Event *event = event_push(
        L, push_context_around(L, QUERY_HANDLE(clGetEventInfo, handle->pointer, CL_EVENT_CONTEXT),
                               NULL));
    check_status(L, clRetainEvent(handle->pointer), "retain the event");
    event->receipt.event = handle->pointer; /* what blocks its command is not known */
    event->user = user_event_retain(handle->user);
}

static void wrap_program(lua_State *L, cl_program handle) {
    void *answer;
    Program *program = program_push(
        L,
        push_context_around(L, QUERY_HANDLE(clGetProgramInfo, handle, CL_PROGRAM_CONTEXT), NULL));
    check_status(L, clRetainProgram(handle), "retain the program");
    program->handle = handle;
    module_call(L, "clua.program.binary", "adopt", 2, 1);
}

static void wrap_kernel(lua_State *L, cl_kernel handle) {
    void *answer;
    char name[1024] = "";
    clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    wrap_program(L, QUERY_HANDLE(clGetKernelInfo, handle, CL_KERNEL_PROGRAM));
    lua_pushstring(L, name);
    module_call(L, "clua.program.binary", "kernel_called", 2, 1);
}

static int wrap(lua_State *L) {
    const Handle *handle = object_test(L, 1, &handle_class);
    if (!handle) fail_expected(L, 1, "a handle from cl.api");
    if (!handle->object.open) fail(L, "the %s has been released", handle_type_names[handle->kind]);
    void *pointer = handle->pointer, *answer;
    switch (handle->kind) {
    case PLATFORM: fail(L, "a platform has no object of its own: wrap one of its devices");
    case DEVICE: device_push(L, pointer); break;
    case CONTEXT: push_context_around(L, pointer, NULL); break;
    case QUEUE: wrap_queue(L, pointer); break;
    case MEM: wrap_memory(L, pointer); break;
    case PROGRAM: wrap_program(L, pointer); break;
    case KERNEL: wrap_kernel(L, pointer); break;
    case EVENT: wrap_event(L, handle); break;
    case SAMPLER:
        sampler_wrap(L,
                     push_context_around(
                         L, QUERY_HANDLE(clGetSamplerInfo, pointer, CL_SAMPLER_CONTEXT), NULL),
                     pointer);
    }
    return 1;
}

void crossing_open(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"handle_of", get_handle}, {"wrap", wrap}, {0}}, 0);
}
