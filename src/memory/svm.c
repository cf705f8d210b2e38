/* Arrays in shared virtual memory. A buffer made on such memory is that memory, so they are arrays
 * like any other, which also have one address on the host and on the device. */
#include "base/options.h"
#include "memory/command.h"
#include "runtime/block.h"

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

static Block *shared_block(lua_State *L, Context *context, size_t size, cl_svm_mem_flags flags) {
    size_t capacity = max_size(size, 1);
    pool_count(L, context, capacity);
    cl_int status = CL_OUT_OF_RESOURCES;
    void *memory = clSVMAlloc(context->handle, flags, capacity, 0);
    cl_mem buffer = memory
                        ? clCreateBuffer(context->handle, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                         capacity, memory, &status)
                        : NULL;
    if (!buffer) {
        if (memory) clSVMFree(context->handle, memory);
        pool_uncount(context, capacity);
        fail(L, "cannot allocate %zu bytes of shared virtual memory: %s", size,
             status_name(status));
    }
    Block *block = block_wrap(L, context, buffer, size);
    clReleaseMemObject(buffer);
    block->capacity = capacity;
    block->svm = memory;
    return block;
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
    storage->fixed = true;
    storage->block = shared_block(L, context, storage->size, flags);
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
