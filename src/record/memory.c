#include "record/memory.h"

#include <stdlib.h>

#include "record/driver.h"
#include "record/events.h"
#include "record/handles.h"

typedef struct Sampler {
    Entry entry;
    cl_uint is_normalized, addressing, filter;
} Sampler;

bool memory_is_live(uintptr_t handle) { return handles_find(ENTRY_MEMORY, handle) != NULL; }

static void CL_CALLBACK forget_memory(cl_mem handle, void *entry) {
    (void)handle;
    handles_lock();
    handles_remove(entry);
    handles_unlock();
    free(entry);
}

static cl_mem track_mem(cl_mem handle) {
    Entry *entry = handle ? malloc(sizeof *entry) : NULL;
    if (!entry) return handle;
    *entry = (Entry){.key = (uintptr_t)handle, .kind = ENTRY_MEMORY};
    handles_lock();
    handles_add(entry);
    handles_unlock();
    if (driver.clSetMemObjectDestructorCallback(handle, forget_memory, entry) != CL_SUCCESS)
        forget_memory(handle, entry);
    return handle;
}

/* A sampler does not say when it is gone, so it is asked everything now. */
static cl_sampler track_sampler(cl_sampler handle) {
    if (!handle) return NULL;
    Sampler known = {.entry = {.key = (uintptr_t)handle, .kind = ENTRY_SAMPLER}};
    size_t size = sizeof(cl_uint);
    driver.clGetSamplerInfo(handle, CL_SAMPLER_NORMALIZED_COORDS, size, &known.is_normalized, NULL);
    driver.clGetSamplerInfo(handle, CL_SAMPLER_ADDRESSING_MODE, size, &known.addressing, NULL);
    driver.clGetSamplerInfo(handle, CL_SAMPLER_FILTER_MODE, size, &known.filter, NULL);
    handles_put(&known.entry, sizeof known);
    return handle;
}

void sampler_describe(Message *message, uintptr_t handle) {
    const Sampler *known = handles_find(ENTRY_SAMPLER, handle);
    if (!known) return;
    message_open(message, "sampler");
    message_number(message, "normalized", known->is_normalized);
    message_number(message, "addressing", known->addressing);
    message_number(message, "filter", known->filter);
    message_close(message);
}

static size_t image_size(cl_mem image, cl_image_info name) {
    size_t size = 0;
    driver.clGetImageInfo(image, name, sizeof size, &size, NULL);
    return size;
}

static void describe_image(Memory *memory, cl_mem_object_type kind, Message *message) {
    static const cl_image_info sides[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
    cl_image_format format = {0};
    driver.clGetImageInfo(memory->handle, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    int layer_axis = kind == CL_MEM_OBJECT_IMAGE1D_ARRAY   ? 1
                     : kind == CL_MEM_OBJECT_IMAGE2D_ARRAY ? 2
                                                           : -1;
    memory->size = image_size(memory->handle, CL_IMAGE_ELEMENT_SIZE);
    for (int axis = 0; axis < 3; axis++) {
        cl_image_info name = axis == layer_axis ? CL_IMAGE_ARRAY_SIZE : sides[axis];
        memory->region[axis] = max_size(1, image_size(memory->handle, name));
        memory->size *= memory->region[axis];
    }
    message_open(message, "image");
    message_number(message, "kind", kind);
    message_number(message, "order", format.image_channel_order);
    message_number(message, "channel_type", format.image_channel_data_type);
    message_sizes(message, "sides", memory->region, 3);
    message_close(message);
}

static void describe_buffer(Memory *memory, Message *message) {
    cl_mem parent = NULL;
    size_t offset = 0;
    driver.clGetMemObjectInfo(memory->handle, CL_MEM_SIZE, sizeof(size_t), &memory->size, NULL);
    driver.clGetMemObjectInfo(memory->handle, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    driver.clGetMemObjectInfo(memory->handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent,
                              NULL);
    message_number(message, "root", (uintptr_t)(parent ? parent : memory->handle));
    message_number(message, "offset", offset);
}

void memory_describe(Memory *memory, Message *message) {
    cl_mem_object_type kind = 0;
    cl_mem_flags flags = 0;
    driver.clGetMemObjectInfo(memory->handle, CL_MEM_TYPE, sizeof kind, &kind, NULL);
    driver.clGetMemObjectInfo(memory->handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    memory->is_forbidden = flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY);
    if (kind == CL_MEM_OBJECT_BUFFER) describe_buffer(memory, message);
    else describe_image(memory, kind, message);
    message_number(message, "size", memory->size);
}

static const size_t origin[3];

static cl_int read_by_copy(cl_command_queue queue, cl_context context, const Memory *memory,
                           void *target, cl_uint wait_count, const cl_event *waits,
                           cl_event *event) {
    cl_int status;
    cl_event copied;
    cl_mem copy = driver.clCreateBuffer(context, CL_MEM_READ_WRITE, memory->size, NULL, &status);
    if (!copy) return status;
    if (memory->region[0])
        status = driver.clEnqueueCopyImageToBuffer(queue, memory->handle, copy, origin,
                                                   memory->region, 0, wait_count, waits, &copied);
    else
        status = driver.clEnqueueCopyBuffer(queue, memory->handle, copy, 0, 0, memory->size,
                                            wait_count, waits, &copied);
    if (status == CL_SUCCESS) {
        status = driver.clEnqueueReadBuffer(queue, copy, CL_FALSE, 0, memory->size, target, 1,
                                            &copied, event);
        event_let_go(copied);
    }
    driver.clReleaseMemObject(copy);
    return status;
}

cl_int memory_read(cl_command_queue queue, cl_context context, const Memory *memory, void *target,
                   cl_uint wait_count, const cl_event *waits, cl_event *event) {
    if (memory->is_forbidden)
        return read_by_copy(queue, context, memory, target, wait_count, waits, event);
    if (memory->region[0])
        return driver.clEnqueueReadImage(queue, memory->handle, CL_FALSE, origin, memory->region, 0,
                                         0, target, wait_count, waits, event);
    return driver.clEnqueueReadBuffer(queue, memory->handle, CL_FALSE, 0, memory->size, target,
                                      wait_count, waits, event);
}

/* Each call that makes memory or a sampler, with its parameters between the first and the last. */
// clang-format off
#define CREATORS(X)                                                                                \
    X(mem, clCreateBuffer, cl_context, (a, b, c), cl_mem_flags a, size_t b, void *c)               \
    X(mem, clCreateBufferWithProperties, cl_context, (a, b, c, d), const cl_mem_properties *a,     \
      cl_mem_flags b, size_t c, void *d)                                                           \
    X(mem, clCreateSubBuffer, cl_mem, (a, b, c), cl_mem_flags a, cl_buffer_create_type b,          \
      const void *c)                                                                               \
    X(mem, clCreateImage, cl_context, (a, b, c, d), cl_mem_flags a, const cl_image_format *b,      \
      const cl_image_desc *c, void *d)                                                             \
    X(mem, clCreateImageWithProperties, cl_context, (a, b, c, d, e), const cl_mem_properties *a,   \
      cl_mem_flags b, const cl_image_format *c, const cl_image_desc *d, void *e)                   \
    X(mem, clCreateImage2D, cl_context, (a, b, c, d, e, f), cl_mem_flags a,                        \
      const cl_image_format *b, size_t c, size_t d, size_t e, void *f)                             \
    X(mem, clCreateImage3D, cl_context, (a, b, c, d, e, f, g, h), cl_mem_flags a,                  \
      const cl_image_format *b, size_t c, size_t d, size_t e, size_t f, size_t g, void *h)         \
    X(mem, clCreateFromGLBuffer, cl_context, (a, b), cl_mem_flags a, cl_GLuint b)                  \
    X(mem, clCreateFromGLRenderbuffer, cl_context, (a, b), cl_mem_flags a, cl_GLuint b)            \
    X(mem, clCreateFromGLTexture, cl_context, (a, b, c, d), cl_mem_flags a, cl_GLenum b,           \
      cl_GLint c, cl_GLuint d)                                                                     \
    X(sampler, clCreateSampler, cl_context, (a, b, c), cl_bool a, cl_addressing_mode b,            \
      cl_filter_mode c)                                                                            \
    X(sampler, clCreateSamplerWithProperties, cl_context, (a), const cl_sampler_properties *a)
// clang-format on

#define LISTED(...) __VA_ARGS__
#define X(made, call, Owner, arguments, ...)                                                       \
    static cl_##made CL_API_CALL tracked_##call(Owner owner, __VA_ARGS__, cl_int *status) {        \
        return track_##made(driver.call(owner, LISTED arguments, status));                         \
    }
CREATORS(X)
#undef X

void memory_intercept(cl_icd_dispatch *calls) {
#define X(made, call, ...) calls->call = tracked_##call;
    CREATORS(X)
#undef X
}
