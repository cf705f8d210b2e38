/* Oclgrind 21.10 keeps a shadow of each buffer that says which bytes are initialised. Any write by
 * the host replaces the whole shadow with one of that write's size, and a new buffer can inherit
 * the shadow of a released one. So a stand-in gets exactly one write, of all of its bytes, and a
 * kernel then marks the poisoned words. */
#include "launch/simulator.h"

#include "base/value.h"
#include "runtime/poison.h"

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

static void advance(lua_State *L, Chain *chain, cl_int status) {
    check_status(L, chain_advance(chain, status), "copy an argument for Oclgrind");
}

static bool holds_poison(const char *bytes, size_t size) {
    for (size_t offset = 0; offset + sizeof(uint32_t) <= size; offset += sizeof(uint32_t))
        if (LOAD(uint32_t, bytes + offset) == POISON_WORD) return true;
    return false;
}

static void forget_poison(lua_State *L, cl_kernel kernel, const Stage *stage, Chain *chain) {
    size_t words = stage->size / sizeof(uint32_t);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &stage->whole);
    clSetKernelArg(kernel, 1, sizeof(uint32_t), &(uint32_t){POISON_WORD});
    advance(
        L, chain,
        clEnqueueNDRangeKernel(chain->queue, kernel, 1, NULL, &words, &(size_t){1}, AFTER(chain)));
}

/* A mapping that may be read leaves the shadow alone. So the poison survives where the user's
 * kernel writes nothing, and hides nothing from Oclgrind. */
static void restore_poison(lua_State *L, const Stage *stage, Chain *chain, const char *bytes) {
    cl_int status;
    char *mapped =
        clEnqueueMapBuffer(chain->queue, stage->whole, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           stage->size, AFTER(chain), &status);
    advance(L, chain, status);
    memcpy(mapped, bytes, stage->size);
    advance(L, chain, clEnqueueUnmapMemObject(chain->queue, stage->whole, mapped, AFTER(chain)));
}

void simulator_copy_in(lua_State *L, Context *context, const Stage *stage, Chain *chain) {
    check_status(L, stage_copy_in(stage, chain), "copy an argument for Oclgrind");
    /* The marking kernel has to read and write the buffer. */
    if (!stage->size || stage->access & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) return;
    char *bytes = stage->scratch;
    advance(L, chain,
            clEnqueueReadBuffer(chain->queue, stage->whole, CL_TRUE, 0, stage->size, bytes,
                                AFTER(chain)));
    if (!holds_poison(bytes, stage->size)) return;
    forget_poison(L, forget_kernel(L, context), stage, chain);
    restore_poison(L, stage, chain, bytes);
}
