/* A launch, from Lua's arguments to the queue. Everything that can run Lua code or build a kernel
 * comes before the first argument is set. */
#include "launch/launch.h"

#include <string.h>

#include "base/modules.h"
#include "graph/table.h"
#include "launch/inspection.h"
#include "runtime/block.h"
#include "runtime/event.h"
#include "runtime/profile.h"

enum { KERNEL_INDEX = 1, RANGE_INDEX = 2, FIRST_ARGUMENT = 3 };

/* A Lua table given for a pointer. Its array takes the table's place among the arguments. */
typedef struct Upload {
    struct Upload *next;
    int table, array; /* stack indices */
    bool copies_back;
    TableForm form;
    char bytes[];
} Upload;

static Upload *find_upload(lua_State *L, Upload *uploads, int index) {
    while (uploads && !lua_rawequal(L, uploads->table, index)) uploads = uploads->next;
    return uploads;
}

static Upload *push_upload(lua_State *L, int index, const Kernel *kernel,
                           const Parameter *parameter) {
    const Type *type = parameter->type;
    if (!type)
        fail(L, "%sthe parameter has no element type to convert a table to: pass an array",
             parameter->subject);
    TableForm form;
    table_read_form(L, index, type, parameter->subject, &form);
    const Array *array = array_push(L, kernel->context, type, &form.shape);
    Upload *upload = push_scratch(L, sizeof *upload + array_bytes(array));
    lua_pushvalue(L, index);
    *upload = (Upload){.table = lua_gettop(L), .array = lua_gettop(L) - 2, .form = form};
    table_store(L, index, &form, parameter->subject, upload->bytes);
    block_write(L, array->storage->block, 0, array_bytes(array), upload->bytes);
    return upload;
}

/* The same table twice is the same memory twice. */
static void replace_table(lua_State *L, int index, const Kernel *kernel, const Parameter *parameter,
                          Upload **uploads) {
    Upload *upload = find_upload(L, *uploads, index);
    if (!upload) {
        upload = push_upload(L, index, kernel, parameter);
        upload->next = *uploads;
        *uploads = upload;
    }
    upload->copies_back |= parameter->writes;
    lua_copy(L, upload->array, index);
}

static void finish_uploads(lua_State *L, const Upload *uploads) {
    for (; uploads; uploads = uploads->next) {
        const Array *array = lua_touserdata(L, uploads->array);
        if (uploads->copies_back)
            table_update(L, uploads->table, &uploads->form, uploads->bytes,
                         array_host(L, array, HOST_READ));
        object_close(L, uploads->array);
    }
}

static bool is_direct(const Array *memory, const Parameter *parameter) {
    return memory->layout.offset == 0 && layout_is_dense(&memory->layout) &&
           !(parameter->writes && memory->read_only);
}

/* Checks and readies each array. Returns false if one cannot be given to the driver as it lies. */
static bool prepare_memory(lua_State *L, const Kernel *kernel, bool *has_tables) {
    bool direct = true;
    for (int i = 0; i < kernel->parameter_count; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        if (parameter->kind != PARAMETER_POINTER) continue;
        const Array *memory = argument_memory(L, FIRST_ARGUMENT + i, kernel, parameter);
        if (!memory) *has_tables |= lua_istable(L, FIRST_ARGUMENT + i);
        else if (!is_direct(memory, parameter)) direct = false;
        else if (parameter->writes) storage_write(L, memory->storage);
        else storage_read(L, memory->storage);
    }
    return direct;
}

static Upload *upload_tables(lua_State *L, const Kernel *kernel) {
    Upload *uploads = NULL;
    for (int i = 0; i < kernel->parameter_count; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        if (parameter->kind != PARAMETER_POINTER || !lua_istable(L, FIRST_ARGUMENT + i)) continue;
        replace_table(L, FIRST_ARGUMENT + i, kernel, parameter, &uploads);
        argument_memory(L, FIRST_ARGUMENT + i, kernel, parameter);
    }
    return uploads;
}

static void bind_arguments(lua_State *L, Kernel *kernel, Queue *queue) {
    Binding binding = {.kernel = kernel, .queue = queue, .local_bytes = kernel->local_bytes};
    for (int i = 0; i < kernel->parameter_count; i++) {
        binding.position = (cl_uint)i;
        binding.parameter = &kernel->parameters[i];
        argument_bind(L, FIRST_ARGUMENT + i, &binding);
    }
    /* PoCL aborts instead of refusing. */
    if (binding.local_bytes > kernel->context->traits.local_memory_size)
        fail(L, "kernel '%s' needs %zu bytes of local memory, and the device has %zu", kernel->name,
             binding.local_bytes, (size_t)kernel->context->traits.local_memory_size);
}

static void enqueue(lua_State *L, Kernel *kernel, const Range *range, cl_event *event) {
    cl_command_queue queue = range->queue->handle;
    state_note_launch(kernel->context->state, kernel->name, &kernel->listed);
    bool shares_event = event && !range->is_empty;
    if (!event && !range->is_empty) event = profile_event(L, "kernel", kernel->name, 0);
    cl_int status =
        range->is_empty
            ? clEnqueueMarkerWithWaitList(queue, range->wait_count, range->wait, event)
            : clEnqueueNDRangeKernel(queue, kernel->handle, range->dimensions,
                                     range->has_offset ? range->offset : NULL, range->global,
                                     range->has_group ? range->group : NULL, range->wait_count,
                                     range->wait, event);
    if (status != CL_SUCCESS)
        fail(L, "cannot launch kernel '%s': %s", kernel->name, status_name(status));
    kernel->context->launches += !range->is_empty;
    if (shares_event) profile_share(L, "kernel", kernel->name, 0, *event);
    queue_hold(range->queue, range->held_by);
    queue_note_command(range->queue);
}

static void enqueue_checked(lua_State *L, Kernel *kernel, Range *range, cl_event *event) {
    Inspection *inspection = inspection_push(L, KERNEL_INDEX, FIRST_ARGUMENT);
    int index = lua_gettop(L);
    bind_arguments(L, kernel, range->queue);
    enqueue(L, kernel, range, inspection_begin(L, inspection, range));
    inspection_end(L, index, range, event);
    lua_settop(L, index - 1);
}

static int launch(lua_State *L, bool wants_event) {
    Kernel *kernel = object_check(L, KERNEL_INDEX, &kernel_class);
    context_require_open(L, kernel->context);
    int top = lua_gettop(L), given = top - RANGE_INDEX;
    if (given != kernel->parameter_count)
        fail(L, "kernel '%s' takes a range and %d argument%s, got %s%d: %s", kernel->name,
             kernel->parameter_count, kernel->parameter_count == 1 ? "" : "s",
             given < 0 ? "" : "a range and ", given < 0 ? 0 : given, kernel->signature);
    Range range;
    range_check(L, RANGE_INDEX, kernel, &range);
    bool has_tables = false;
    if (!prepare_memory(L, kernel, &has_tables)) {
        lua_settop(L, top);
        module_call(L, "clua.launch.views", "launch", top, 1);
        return wants_event;
    }
    const Upload *uploads = has_tables ? upload_tables(L, kernel) : NULL;
    Event *event = wants_event ? event_push(L, kernel->context) : NULL;
    if (kernel->context->state->checked && !range.is_empty) {
        enqueue_checked(L, kernel, &range, event ? &event->handle : NULL);
    } else {
        bind_arguments(L, kernel, range.queue);
        enqueue(L, kernel, &range, event ? &event->handle : NULL);
    }
    finish_uploads(L, uploads);
    return wants_event;
}

int kernel_call(lua_State *L) { return launch(L, false); }

int kernel_enqueue(lua_State *L) { return launch(L, true); }
