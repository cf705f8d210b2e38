/* Arrays in shared virtual memory. A buffer made on such memory is that memory, so they are arrays
 * like any other, which also have one address on the host and on the device. */
#include "base/options.h"
#include "graph/array.h"
#include "memory/members.h"
#include "runtime/contents.h"

static void require_capability(lua_State *L, const Context *context, cl_bitfield wanted,
                               const char *name) {
    cl_device_svm_capabilities offered = 0;
    clGetDeviceInfo(context->device, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, NULL);
    if (!(offered & wanted)) fail(L, "the device has no %s: see its svm_capabilities", name);
}

static cl_svm_mem_flags check_flags(lua_State *L, int options, const Context *context) {
    bool atomics = option_flag(L, options, "atomics"),
         fine = option_flag(L, options, "fine") || atomics;
    if (atomics && option_push(L, options, "fine") && !lua_toboolean(L, -1))
        fail(L, "atomics need fine-grained memory, so they cannot go with fine = false");
    require_capability(L, context, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "shared virtual memory");
    if (fine)
        require_capability(L, context, CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
                           "fine-grained shared memory");
    if (atomics) require_capability(L, context, CL_DEVICE_SVM_ATOMICS, "atomics in shared memory");
    return CL_MEM_READ_WRITE | (fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0) |
           (atomics ? CL_MEM_SVM_ATOMICS : 0);
}

static void allocate_shared(lua_State *L, Block *block, cl_svm_mem_flags flags) {
    cl_context context = block->context->handle;
    cl_int status = CL_OUT_OF_RESOURCES;
    block->svm = clSVMAlloc(context, flags, block->capacity, 0);
    if (block->svm)
        block->memory = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                       block->capacity, block->svm, &status);
    if (!block->memory)
        fail(L, "cannot allocate %zu bytes of shared virtual memory: %s", block->size,
             status_name(status));
    block_move(block, FIXED);
}

/* ctx:svm(shape [, type [, options]]) */
int new_svm(lua_State *L) {
    Context *context = context_check(L, 1);
    lua_settop(L, 4);
    Layout shape;
    layout_check_shape(L, 2, &shape, -1);
    lua_pushliteral(L, "real");
    const Type *type = type_check(L, lua_isnil(L, 3) ? -1 : 3, context->double_precision);
    cl_svm_mem_flags flags = check_flags(L, 4, context);
    Storage *storage = array_push_unbacked(L, &array_class, context, type, &shape)->storage;
    storage->block = block_reserve(L, context, max_size(storage->size, 1));
    allocate_shared(L, storage->block, flags);
    block_fill(L, storage->block, 0, storage->size, "", 1);
    return 1;
}

int svm_address(lua_State *L) {
    const Array *array = memory_check(L, 1);
    const Block *block = array->storage->block;
    if (!block || !block->svm) return 0;
    lua_pushinteger(L, (intptr_t)((char *)block->svm + memory_offset(array)));
    return 1;
}
