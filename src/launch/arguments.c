#include "launch/arguments.h"

#include <stdio.h>

#include "base/modules.h"
#include "base/value.h"
#include "image/image.h"
#include "launch/local_memory.h"
#include "launch/sharing.h"
#include "runtime/faults.h"

/* One argument on its way to the driver. */
typedef struct Binding {
    Kernel *kernel;
    Command *command;
    Parameter *parameter;
    cl_uint position;
    size_t local_bytes; /* of all arguments so far */
} Binding;

/* core.fault_record: the argument through which a compiled Lua kernel reports its faults. */
static const Class fault_record_class = {.name = "clua.fault_record"};

static int describe_null(lua_State *L) {
    lua_pushliteral(L, "cl.null");
    return 1;
}

static int close_null(lua_State *L) {
    (void)L;
    return 0;
}

/* cl.null. Everyone shares the one object, so closing it changes nothing. */
static const Class null_class = {
    .name = "clua.null",
    .methods = (const luaL_Reg[]){{"close", close_null}, {0}},
    .metamethods = (const luaL_Reg[]){{"__close", close_null}, {0}},
    .describe = describe_null,
};

/* An array's struct fits a parameter's if what both know of the layout agrees. */
static bool struct_fits(const Type *given, const Type *wanted) {
    if (given->kind != KIND_STRUCT || wanted->kind != KIND_STRUCT || given->size != wanted->size)
        return false;
    for (const Field *field = given->fields;
         wanted->field_count && field < given->fields + given->field_count; field++) {
        const Field *match = wanted->fields, *end = match + wanted->field_count;
        while (match < end && strcmp(match->name, field->name) != 0) match++;
        if (match == end || match->offset != field->offset || match->count != field->count)
            return false;
        if (match->type != field->type && !struct_fits(field->type, match->type)) return false;
    }
    return true;
}

static void check_element_type(lua_State *L, const Array *array, const Parameter *parameter) {
    const Type *given = array->type, *wanted = parameter->type;
    if (struct_fits(given, wanted)) return;
    /* Whether an enum is signed is the compiler's choice. */
    if (parameter->is_enum && (given == &basic_types[TYPE_INT] || given == &basic_types[TYPE_UINT]))
        return;
    bool bytes_as_bools = given->kind == KIND_BOOL && lane_type(wanted)->size == 1;
    if (given->kind == KIND_STRUCT || wanted->kind == KIND_STRUCT ||
        (given->scalar != wanted->scalar && !bytes_as_bools))
        fail(L, "%sexpected an array of %s, got an array of %s%s", parameter->subject, wanted->name,
             given->name, strcmp(wanted->name, given->name) == 0 ? " with another layout" : "");
    if ((wanted->lanes == 3 && given->lanes != 4) || (given->lanes == 3 && wanted->lanes != 4))
        fail(L, "%san array of %s does not fit %s: a 3-vector is padded to four lanes",
             parameter->subject, given->name, wanted->name);
    if (array_bytes(array) % wanted->size != 0)
        fail(L, "%s%lld values of %s are no whole count of %s", parameter->subject,
             (long long)layout_size(&array->layout), given->name, wanted->name);
}

const Array *argument_memory(lua_State *L, int index, const Kernel *kernel,
                             const Parameter *parameter) {
    const Array *memory = memory_test(L, index);
    if (!memory) {
        if (lua_istable(L, index)) sharing_check_table(L, index, kernel, parameter);
        return NULL;
    }
    bool is_typed = memory->object.kind == &array_class;
    if (!memory->object.open)
        fail(L, "%sthe %s is closed", parameter->subject, is_typed ? "array" : "buffer");
    if (array_context(memory) != kernel->context)
        fail(L, "%sthe %s belongs to another context", parameter->subject,
             is_typed ? "array" : "buffer");
    if (is_typed && parameter->type && memory->type != parameter->type)
        check_element_type(L, memory, parameter);
    if (parameter->is_constant && array_bytes(memory) > kernel->context->traits.max_constant_size)
        fail(L, "%s%zu bytes are over the device's limit of %zu for constant memory",
             parameter->subject, array_bytes(memory),
             (size_t)kernel->context->traits.max_constant_size);
    const Block *block = memory->storage->block;
    if (block && block_is_mapped(block))
        fail(L, "%sthe memory is mapped: close the view from map() first", parameter->subject);
    if (block && block_has_other_holders(block)) sharing_check_aliases(L, index, kernel, parameter);
    return memory;
}

bool argument_has_names(lua_State *L, int index, const Parameter *parameter) {
    if (!parameter->is_enum) return false;
    if (parameter->kind == PARAMETER_VALUE) return lua_type(L, index) == LUA_TSTRING;
    bool has_name = false;
    lua_Integer length = lua_istable(L, index) ? (lua_Integer)lua_rawlen(L, index) : 0;
    for (lua_Integer i = 1; i <= length && !has_name; i++, lua_pop(L, 1))
        has_name = lua_rawgeti(L, index, i) == LUA_TSTRING;
    return has_name;
}

void argument_push_numbers(lua_State *L, int index, const Kernel *kernel,
                           const Parameter *parameter) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushvalue(L, KERNEL_INDEX);
    lua_pushinteger(L, parameter - kernel->parameters + 1);
    lua_pushvalue(L, index);
    module_call(L, "clua.launch.enums", "to_numbers", 3, 1);
}

static void binding_set(lua_State *L, Binding *binding, size_t size, const void *value) {
    binding->parameter->is_bound = false;
    cl_int status = clSetKernelArg(binding->kernel->handle, binding->position, size, value);
    if (status != CL_SUCCESS)
        fail(L, "%sthe driver refused it: %s", binding->parameter->subject, status_name(status));
}

static void set_if_changed(lua_State *L, Binding *binding, const uint64_t identity[2], size_t size,
                           const void *value) {
    Parameter *parameter = binding->parameter;
    if (parameter->is_bound && memcmp(parameter->bound, identity, sizeof parameter->bound) == 0)
        return;
    binding_set(L, binding, size, value);
    memcpy(parameter->bound, identity, sizeof parameter->bound);
    parameter->is_bound = true;
}

static void bind_value(lua_State *L, int index, Binding *binding) {
    const Parameter *parameter = binding->parameter;
    const Type *type = parameter->type;
    if (type->kind == KIND_STRUCT && lua_type(L, index) == LUA_TSTRING) {
        if (lua_rawlen(L, index) != type->size)
            fail(L, "%sexpected %zu bytes, got %zu", parameter->subject, type->size,
                 (size_t)lua_rawlen(L, index));
        binding_set(L, binding, type->size, lua_tostring(L, index));
        return;
    }
    if (type->kind == KIND_STRUCT && !type->field_count)
        fail(L,
             "%sthe fields of %s are not known: install clang, name them with program:struct, or "
             "pass its bytes as a string",
             parameter->subject, type->name);
    uint64_t small[2] = {0};
    void *bytes = type->size <= sizeof small ? small : push_scratch(L, type->size);
    const char *problem = value_store(L, index, type, bytes);
    if (problem) fail(L, "%s%s", parameter->subject, problem);
    if (bytes == small) {
        set_if_changed(L, binding, small, type->size, small);
    } else {
        binding_set(L, binding, type->size, bytes);
        lua_pop(L, 1);
    }
}

static void add_use(Binding *binding, Block *block) {
    Command *command = binding->command;
    command->uses[command->use_count++] = (Use){block, binding->parameter->writes};
}

/* The open object of this class that the argument has to be. */
static void *check_object(lua_State *L, int index, const Parameter *parameter, const Class *kind) {
    static const char *const expected[] = {"a value", "an array, a buffer or a table",
                                           "cl.local_memory(count)", "an image", "a sampler"};
    Object *object = object_test(L, index, kind);
    if (!object)
        fail(L, "%sexpected %s, got %s", parameter->subject, expected[parameter->kind],
             describe_value(L, index));
    if (!object->open) fail(L, "%sthe %s is closed", parameter->subject, kind->name);
    return object;
}

static void bind_pointer(lua_State *L, int index, Binding *binding) {
    const Array *memory = memory_test(L, index);
    if (memory) {
        Block *block = memory->storage->block;
        add_use(binding, block);
        set_if_changed(L, binding, (uint64_t[]){block->serial, 0}, sizeof(cl_mem), &block->memory);
        return;
    }
    if (object_test(L, index, &null_class)) {
        binding_set(L, binding, sizeof(cl_mem), &(cl_mem){NULL});
        return;
    }
    check_object(L, index, binding->parameter, &fault_record_class);
    binding->command->may_fault = true;
    binding_set(L, binding, sizeof(cl_mem), faults_argument(L, binding->command->queue));
}

static void bind_local_memory(lua_State *L, int index, Binding *binding) {
    check_object(L, index, binding->parameter, &local_memory_class);
    size_t bytes = local_memory_bytes(L, index, binding->kernel, binding->parameter);
    binding->local_bytes += bytes;
    binding_set(L, binding, bytes, NULL);
}

static void bind_image(lua_State *L, int index, Binding *binding) {
    const Parameter *parameter = binding->parameter;
    const Image *image = check_object(L, index, parameter, &image_class);
    if (image->block->context != binding->kernel->context)
        fail(L, "%sthe image belongs to another context", parameter->subject);
    char name[32];
    snprintf(name, sizeof name, "image%s%s_t", image->kind->name,
             image->order->value == CL_DEPTH ? "_depth" : "");
    const char *declared = strstr(parameter->image_type, "image");
    bool is_spelled_out =
        declared && declared[5] >= '1' && declared[5] <= '3' && declared[6] == 'd';
    if (is_spelled_out && strcmp(declared, name) != 0)
        fail(L, "%sexpected an %s, got an %s", parameter->subject, declared, name);
    if ((parameter->writes && image->access == CL_MEM_READ_ONLY) ||
        (parameter->reads_image && image->access == CL_MEM_WRITE_ONLY))
        fail(L, "%sthe image is %s", parameter->subject, access_name(image->access));
    add_use(binding, image->block);
    binding_set(L, binding, sizeof(cl_mem), &image->block->memory);
}

static void bind_sampler(lua_State *L, int index, Binding *binding) {
    const Sampler *sampler = check_object(L, index, binding->parameter, &sampler_class);
    if (sampler->context != binding->kernel->context)
        fail(L, "%sthe sampler belongs to another context", binding->parameter->subject);
    sampler_keep(L, sampler);
    binding_set(L, binding, sizeof(cl_sampler), &sampler->handle);
}

void arguments_bind(lua_State *L, Kernel *kernel, Command *command) {
    Binding binding = {kernel, command, .local_bytes = kernel->local_bytes};
    for (int i = 0, index = FIRST_ARGUMENT; i < kernel->parameter_count; i++, index++) {
        binding.position = (cl_uint)i;
        binding.parameter = &kernel->parameters[i];
        switch (binding.parameter->kind) {
        case PARAMETER_VALUE: bind_value(L, index, &binding); break;
        case PARAMETER_POINTER: bind_pointer(L, index, &binding); break;
        case PARAMETER_LOCAL: bind_local_memory(L, index, &binding); break;
        case PARAMETER_IMAGE: bind_image(L, index, &binding); break;
        case PARAMETER_SAMPLER: bind_sampler(L, index, &binding); break;
        }
    }
    /* PoCL aborts instead of refusing. */
    if (binding.local_bytes > kernel->context->traits.local_memory_size)
        fail(L, "kernel '%s' needs %zu bytes of local memory, and the device has %zu", kernel->name,
             binding.local_bytes, kernel->context->traits.local_memory_size);
}

void arguments_open(lua_State *L) {
    class_register(L, &fault_record_class);
    object_push(L, &fault_record_class, sizeof(Object), 0);
    lua_setfield(L, -2, "fault_record");
    class_register(L, &null_class);
    object_push(L, &null_class, sizeof(Object), 0);
    lua_setfield(L, -2, "null");
}
