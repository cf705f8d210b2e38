/* Oclgrind 21.10 keeps a shadow of each buffer that says which bytes are initialised. Any write by
 * the host replaces the whole shadow with one of that write's size, and a new buffer can inherit
 * the shadow of a released one. So a guarded copy gets exactly one write, of all of its bytes, and
 * a kernel then marks the poisoned words. */
#include "launch/simulator.h"

#include "base/value.h"
#include "runtime/poison.h"
#include "runtime/submit.h"

/* A store of an uninitialised value would be reported as a fault, and this kind of copy is not. */
static const char *forget_source =
    "kernel void forget(global uint *words, uint poison) {\n"
    "    local uint blank;\n"
    "    global uint *word = words + get_global_id(0);\n"
    "    if (*word != poison) return;\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    event_t copied = async_work_group_copy(word, &blank, 1, 0);\n"
    "    wait_group_events(1, &copied);\n"
    "}\n";

typedef struct Forgetter {
    Attachment attachment;
    cl_kernel kernel;
} Forgetter;

static void release_forgetter(Attachment *attachment) {
    const Forgetter *self = (Forgetter *)attachment;
    if (self->kernel) clReleaseKernel(self->kernel);
}

static cl_kernel forget_kernel(lua_State *L, Context *context) {
    static const char key;
    Forgetter *self = context_attachment(L, context, &key, sizeof *self, release_forgetter);
    if (self->kernel) return self->kernel;
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(context->handle, 1, &forget_source, NULL, &status);
    if (program) status = clBuildProgram(program, 1, &context->device, "", NULL, NULL);
    if (status == CL_SUCCESS) self->kernel = clCreateKernel(program, "forget", &status);
    if (program) clReleaseProgram(program);
    check_status(L, status, "build the kernel that marks unwritten memory");
    return self->kernel;
}

#define ACTION "copy an argument for Oclgrind"

static bool holds_poison(const char *bytes, size_t size) {
    for (size_t offset = 0; offset + sizeof(uint32_t) <= size; offset += sizeof(uint32_t))
        if (LOAD(uint32_t, bytes + offset) == POISON_WORD) return true;
    return false;
}

static void forget_poison(lua_State *L, const GuardedCopy *copy, Queue *queue) {
    cl_kernel kernel = forget_kernel(L, queue->context);
    Grid grid = {1, .has_group = true, .global = {copy->size / sizeof(uint32_t)}, .group = {1}};
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &copy->whole->memory);
    clSetKernelArg(kernel, 1, sizeof(uint32_t), &(uint32_t){POISON_WORD});
    submit(L, &(Command){COMMAND_KERNEL, queue, .action = ACTION,
                         .target = place_in(copy->whole, 0), .kernel = kernel, .grid = &grid});
}

/* A mapping that may be read leaves the shadow alone. So the poison survives where the user's
 * kernel writes nothing, and hides nothing from Oclgrind. */
static void restore_poison(lua_State *L, const GuardedCopy *copy, Queue *queue, const char *bytes) {
    Command map = {COMMAND_MAP,
                   queue,
                   .action = ACTION,
                   .waits = true,
                   .target = place_in(copy->whole, 0),
                   .bytes = copy->size,
                   .map_flags = CL_MAP_READ | CL_MAP_WRITE};
    submit(L, &map);
    memcpy(map.target.host, bytes, copy->size);
    submit(L, &(Command){COMMAND_UNMAP, queue, .action = ACTION, .target = map.target});
}

void simulator_mark_unwritten(lua_State *L, const GuardedCopy *copy, Queue *queue) {
    /* The marking kernel has to read and write the buffer. */
    if (!copy->size || copy->access & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) return;
    char *bytes = push_scratch(L, copy->size);
    submit(L, &(Command){COMMAND_COPY, queue, .action = ACTION, .waits = true,
                         .source = place_in(copy->whole, 0), .target = place_on_host(bytes),
                         .bytes = copy->size});
    if (holds_poison(bytes, copy->size)) {
        forget_poison(L, copy, queue);
        restore_poison(L, copy, queue, bytes);
    }
    lua_pop(L, 1);
}
