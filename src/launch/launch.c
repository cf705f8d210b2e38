/* A launch, from Lua's arguments to the queue. Everything that can run Lua code or build a kernel
 * comes before the first argument is set. */
#include "launch/launch.h"

#include <string.h>

#include "base/modules.h"
#include "graph/table.h"
#include "launch/arguments.h"
#include "launch/checked.h"
#include "launch/range.h"
#include "runtime/contents.h"
#include "runtime/event.h"
#include "runtime/submit.h"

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
    int values = index;
    if (argument_has_names(L, index, parameter)) {
        argument_push_numbers(L, index, kernel, parameter);
        values = lua_gettop(L);
    }
    TableForm form;
    table_read_form(L, values, type, parameter->subject, &form);
    const Array *array = array_push(L, kernel->context, type, &form.shape);
    Upload *upload = push_scratch(L, sizeof *upload + array_bytes(array));
    lua_pushvalue(L, index);
    *upload = (Upload){.table = lua_gettop(L), .array = lua_gettop(L) - 2, .form = form};
    table_store(L, values, &form, parameter->subject, upload->bytes);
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
    bool is_too_large = parameter->is_constant && /* the driver would see all of the storage */
                        memory->storage->size > array_context(memory)->traits.max_constant_size;
    return memory->layout.offset == 0 && layout_is_dense(&memory->layout) && !is_too_large &&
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

static void replace_enumerators(lua_State *L, const Kernel *kernel) {
    for (int i = 0, index = FIRST_ARGUMENT; i < kernel->parameter_count; i++, index++) {
        const Parameter *parameter = &kernel->parameters[i];
        if (parameter->kind != PARAMETER_VALUE || !parameter->is_enum) continue;
        if (!argument_has_names(L, index, parameter)) continue;
        argument_push_numbers(L, index, kernel, parameter);
        lua_replace(L, index);
    }
}

static void queue_kernel(lua_State *L, Kernel *kernel, const Range *range, bool wants_event) {
    Use few[32];
    size_t most = range->svm_count + (size_t)kernel->parameter_count;
    Command command = {COMMAND_MARKER,
                       range->queue,
                       range->wait,
                       .uses = most <= COUNT_OF(few) ? few : push_scratch(L, most * sizeof(Use)),
                       .use_count = range->svm_count,
                       .kernel = kernel->handle,
                       .grid = &range->grid};
    for (size_t i = 0; i < range->svm_count; i++) command.uses[i] = range->svm[i];
    if (wants_event) command.receipt = &event_push(L, kernel->context)->receipt;
    if (range->is_empty) {
        command.action = "queue an empty launch";
    } else {
        command.kind = COMMAND_KERNEL;
        command.name = kernel->name;
        command.listed = &kernel->listed;
    }
    arguments_bind(L, kernel, &command);
    if (kernel->context->state->checked && !range->is_empty) checked_launch(L, kernel, &command);
    else submit(L, &command);
}

static int launch(lua_State *L, bool wants_event) {
    Kernel *kernel = object_check(L, KERNEL_INDEX, &kernel_class);
    context_require_open(L, kernel->context);
    int top = lua_gettop(L), given = top - RANGE_INDEX;
    if (given != kernel->parameter_count)
        fail(L, "kernel '%s' takes a range and %d argument%s, got %s%d: %s", kernel->name,
             kernel->parameter_count, kernel->parameter_count == 1 ? "" : "s",
             given < 0 ? "" : "a range and ", given < 0 ? 0 : given, kernel->signature);
    replace_enumerators(L, kernel);
    Range range;
    range_check(L, RANGE_INDEX, kernel, &range);
    bool has_tables = false;
    if (!prepare_memory(L, kernel, &has_tables)) {
        lua_settop(L, top);
        module_call(L, "clua.launch.views", "launch", top, 1);
        return wants_event;
    }
    const Upload *uploads = has_tables ? upload_tables(L, kernel) : NULL;
    queue_kernel(L, kernel, &range, wants_event);
    finish_uploads(L, uploads);
    return wants_event;
}

static int kernel_call(lua_State *L) { return launch(L, false); }
static int kernel_enqueue(lua_State *L) { return launch(L, true); }

void launch_open(lua_State *L) {
    class_extend(L, &kernel_class,
                 (Members){.methods = (const luaL_Reg[]){{"enqueue", kernel_enqueue}, {0}},
                           .metamethods = (const luaL_Reg[]){{"__call", kernel_call}, {0}}});
}
