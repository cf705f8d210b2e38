/* Checking one argument against its parameter, and handing it to the driver. */
#include "base/value.h"
#include "launch/launch.h"
#include "launch/sharing.h"
#include "runtime/block.h"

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
    const Array *memory = object_test(L, index, &array_class);
    bool is_typed = memory;
    if (!memory) memory = object_test(L, index, &buffer_class);
    if (!memory) {
        if (lua_istable(L, index)) sharing_check_table(L, index, kernel, parameter);
        return NULL;
    }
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
    if (block && block->mirror && block->mirror->scopes)
        fail(L, "%sthe memory is mapped: close the view from map() first", parameter->subject);
    if (may_have_aliases(memory->storage)) sharing_check_aliases(L, index, kernel, parameter);
    return memory;
}

void argument_refuse(lua_State *L, int index, const Parameter *parameter) {
    static const char *const expected[] = {"a value", "an array, a buffer or a table",
                                           "cl.local_memory(count)", "an image", "a sampler"};
    fail(L, "%sexpected %s, got %s", parameter->subject, expected[parameter->kind],
         describe_value(L, index));
}

void binding_set(lua_State *L, Binding *binding, size_t size, const void *value) {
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
             "%sthe fields of %s are not known: name them with program:struct, or pass its bytes "
             "as a string",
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

void argument_bind(lua_State *L, int index, Binding *binding) {
    const Parameter *parameter = binding->parameter;
    if (parameter->kind == PARAMETER_VALUE) {
        bind_value(L, index, binding);
        return;
    }
    const Array *memory = object_test(L, index, &array_class);
    if (!memory) memory = object_test(L, index, &buffer_class);
    if (memory && parameter->kind == PARAMETER_POINTER) {
        Block *block = memory->storage->block;
        block_use(L, block, binding->queue, parameter->writes);
        set_if_changed(L, binding, (uint64_t[]){block->serial, 0}, sizeof(cl_mem), &block->memory);
        return;
    }
    const Object *object = object_test_any(L, index);
    if (!object || !object->kind->bind) argument_refuse(L, index, parameter);
    if (!object->open) fail(L, "%sthe %s is closed", parameter->subject, object->kind->name);
    object->kind->bind(L, index, binding);
}
