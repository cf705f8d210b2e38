#include "record/kernels.h"

#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "record/builds.h"
#include "record/driver.h"
#include "record/handles.h"

typedef struct Argument {
    size_t size;
    void *bytes; /* NULL for local memory, and for a null pointer */
} Argument;

typedef struct Kernel {
    Entry entry;
    size_t build;
    char *name;
    bool uses_svm;
    cl_uint count;
    Argument arguments[];
} Kernel;

static uintptr_t identity_of(const Kernel *kernel) {
    return (uintptr_t)XXH3_64bits_withSeed(kernel->name, strlen(kernel->name), kernel->build);
}

static void free_kernel(Kernel *kernel) {
    if (!kernel) return;
    for (cl_uint i = 0; i < kernel->count; i++) free(kernel->arguments[i].bytes);
    free(kernel->name);
    free(kernel);
}

/* Needs the lock, as the next two do. */
static void forget(cl_kernel handle) {
    Kernel *kernel = handles_find(ENTRY_KERNEL, (uintptr_t)handle);
    if (kernel) handles_remove(&kernel->entry);
    free_kernel(kernel);
}

static Kernel *find_wanted(cl_kernel handle) {
    Kernel *kernel = handles_find(ENTRY_KERNEL, (uintptr_t)handle);
    if (!kernel || !handles_find(ENTRY_RECORDED, identity_of(kernel))) return kernel;
    forget(handle);
    return NULL;
}

static void keep_argument(Kernel *kernel, cl_uint index, size_t size, const void *value) {
    if (index >= kernel->count) return;
    Argument *argument = &kernel->arguments[index];
    free(argument->bytes);
    *argument = (Argument){size, value ? malloc(size) : NULL};
    if (argument->bytes) memcpy(argument->bytes, value, size);
}

static Kernel *read_kernel(cl_kernel handle) {
    cl_uint count = 0;
    size_t size = 0;
    cl_program program = NULL;
    driver.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    driver.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = calloc(size + 1, 1);
    Kernel *kernel = name ? calloc(1, sizeof *kernel + count * sizeof(Argument)) : NULL;
    if (!kernel) {
        free(name);
        return NULL;
    }
    driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    kernel->entry = (Entry){.key = (uintptr_t)handle, .kind = ENTRY_KERNEL};
    kernel->build = build_of(program);
    kernel->name = name;
    kernel->count = count;
    return kernel;
}

/* An earlier kernel may have had the same handle. */
static cl_kernel track(cl_kernel handle) {
    if (!handle) return NULL;
    Kernel *kernel = read_kernel(handle);
    handles_lock();
    forget(handle);
    if (kernel) handles_add(&kernel->entry);
    handles_unlock();
    return handle;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *status) {
    return track(driver.clCreateKernel(program, name, status));
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint most, cl_kernel *kernels,
                                         cl_uint *count) {
    cl_uint made = 0;
    cl_int status = driver.clCreateKernelsInProgram(program, most, kernels, count ? count : &made);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < (count ? *count : made); i++)
        track(kernels[i]);
    return status;
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel source, cl_int *status) {
    cl_kernel handle = track(driver.clCloneKernel(source, status));
    handles_lock();
    const Kernel *original = find_wanted(source);
    Kernel *clone = find_wanted(handle);
    for (cl_uint i = 0; original && clone && i < original->count; i++)
        keep_argument(clone, i, original->arguments[i].size, original->arguments[i].bytes);
    if (original && clone) clone->uses_svm = original->uses_svm;
    handles_unlock();
    return handle;
}

static cl_int CL_API_CALL set_argument(cl_kernel handle, cl_uint index, size_t size,
                                       const void *value) {
    cl_int status = driver.clSetKernelArg(handle, index, size, value);
    if (status != CL_SUCCESS || !handles_may_have((uintptr_t)handle)) return status;
    handles_lock();
    Kernel *kernel = find_wanted(handle);
    if (kernel) keep_argument(kernel, index, size, value);
    handles_unlock();
    return status;
}

static cl_int note_svm(cl_kernel handle, cl_int status) {
    if (status != CL_SUCCESS || !handles_may_have((uintptr_t)handle)) return status;
    handles_lock();
    Kernel *kernel = find_wanted(handle);
    if (kernel) kernel->uses_svm = true;
    handles_unlock();
    return status;
}

static cl_int CL_API_CALL set_svm_argument(cl_kernel handle, cl_uint index, const void *address) {
    return note_svm(handle, driver.clSetKernelArgSVMPointer(handle, index, address));
}

static cl_int CL_API_CALL set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                        const void *value) {
    cl_int status = driver.clSetKernelExecInfo(handle, name, size, value);
    return name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size > 0 ? note_svm(handle, status) : status;
}

/* Bytes that look like a handle may be a number: the recorder goes by the parameter's type. */
static void describe_argument(const Argument *argument, Message *message, Memory *memories,
                              size_t *count) {
    message_number(message, "size", argument->size);
    if (!argument->bytes) return;
    message_bytes(message, "bytes", argument->bytes, argument->size);
    if (argument->size != sizeof(cl_mem)) return;
    cl_mem handle = *(cl_mem *)argument->bytes;
    sampler_describe(message, (uintptr_t)handle);
    if (!memory_is_live((uintptr_t)handle)) return;
    size_t position = 0;
    while (position < *count && memories[position].handle != handle) position++;
    if (position == *count) memories[(*count)++].handle = handle;
    message_number(message, "memory", position + 1);
}

Memory *kernel_describe(cl_kernel handle, Message *message, size_t *memory_count) {
    if (!handles_may_have((uintptr_t)handle)) return NULL;
    handles_lock();
    const Kernel *kernel = find_wanted(handle);
    Memory *memories = kernel ? calloc(kernel->count + 1, sizeof *memories) : NULL;
    if (!memories || !message_start(message, "launch")) {
        handles_unlock();
        free(memories);
        return NULL;
    }
    message_text(message, "name", kernel->name);
    message_number(message, "build", kernel->build);
    if (kernel->uses_svm) message_number(message, "uses_svm", true);
    message_open(message, "arguments");
    *memory_count = 0;
    for (cl_uint i = 0; i < kernel->count; i++) {
        message_open(message, NULL);
        describe_argument(&kernel->arguments[i], message, memories, memory_count);
        message_close(message);
    }
    message_close(message);
    handles_unlock();
    return memories;
}

void kernel_is_recorded(cl_kernel handle) {
    handles_lock();
    const Kernel *kernel = handles_find(ENTRY_KERNEL, (uintptr_t)handle);
    Entry recorded = {.key = kernel ? identity_of(kernel) : 0, .kind = ENTRY_RECORDED};
    handles_unlock();
    handles_put(&recorded, sizeof recorded);
}

void kernels_intercept(cl_icd_dispatch *calls) {
    calls->clCreateKernel = create_kernel;
    calls->clCreateKernelsInProgram = create_kernels;
    calls->clCloneKernel = clone_kernel;
    calls->clSetKernelArg = set_argument;
    calls->clSetKernelArgSVMPointer = set_svm_argument;
    calls->clSetKernelExecInfo = set_exec_info;
}
