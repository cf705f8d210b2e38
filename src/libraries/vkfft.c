#include "libraries/vkfft.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/c_locale.h"

/* VkFFT makes its kernels as large as the device allows. With a CPU's limits they take seconds to
 * compile, and some crash PoCL, so it is shown no more than a GPU has. */
static cl_int modest_device_info(cl_device_id device, cl_device_info what, size_t size, void *value,
                                 size_t *needed) {
    enum { MOST_LOCAL_BYTES = 64 << 10, MOST_ITEMS = 1024 };
    cl_int status = clGetDeviceInfo(device, what, size, value, needed);
    if (status != CL_SUCCESS) return status;
    if (what == CL_DEVICE_LOCAL_MEM_SIZE && *(cl_ulong *)value > MOST_LOCAL_BYTES)
        *(cl_ulong *)value = MOST_LOCAL_BYTES;
    if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE && *(size_t *)value > MOST_ITEMS)
        *(size_t *)value = MOST_ITEMS;
    return status;
}
#define clGetDeviceInfo modest_device_info

static _Thread_local bool needs_fallback; /* for the plan that this thread is making */

/* PoCL 7's usual way of running a group gives wrong results for some of VkFFT's kernels. It falls
 * back on another way ("cbs") for a kernel in which a loop has a barrier and a second exit. So each
 * kernel with barriers starts with such a loop, which never runs. POCL_WORK_GROUP_METHOD would
 * choose that way too, but for every kernel of the process. */
static cl_program create_program(cl_context context, cl_uint count, const char **sources,
                                 const size_t *lengths, cl_int *status) {
    static const char loop[] = "for (volatile int never = 0; never;) {"
                               " barrier(CLK_LOCAL_MEM_FENCE); if (never) break;"
                               " barrier(CLK_LOCAL_MEM_FENCE); }";
    const char *source = sources[0]; /* VkFFT passes one, which has one kernel */
    if (!needs_fallback || !strstr(source, "barrier("))
        return clCreateProgramWithSource(context, count, sources, lengths, status);
    const char *body = strchr(strstr(source, "__kernel"), '{') + 1;
    return clCreateProgramWithSource(context, 3, (const char *[]){source, loop, body},
                                     (size_t[]){(size_t)(body - source), 0, 0}, status);
}
#define clCreateProgramWithSource create_program

/* VkFFT would change the locale of the whole process, and restore it from a freed name. Plans are
 * made under a locale for this thread alone instead. */
#define setlocale(category, name) NULL
/* VkFFT would also print a kernel that fails to build, and a host's output is not ours. */
#define printf(...) ((void)0)
#define VKFFT_BACKEND 3
#include <vkFFT.h>

/* VkFFT keeps pointers to these members, and reads the buffers through them at each launch. */
struct Vkfft {
    VkFFTApplication application;
    Transform transform;
    cl_context context;
    cl_device_id device;
    cl_mem complex_side, other_side;
    uint64_t complex_bytes, other_bytes;
};

static void set_axes(VkFFTConfiguration *settings, const Transform *transform) {
    bool is_strided = transform->inner > 1;
    settings->FFTdim = is_strided ? 2 : 1;
    settings->size[0] = transform->inner;
    settings->size[is_strided] = transform->length;
    settings->omitDimension[0] = is_strided;
    settings->numberBatches = transform->outer;
    if (!transform->is_real) return;
    settings->performR2C = 1;
    settings->disableMergeSequencesR2C = !transform->pairs_rows;
    settings->inverseReturnToInputBuffer = transform->is_inverse;
    for (int axis = 0; axis < 3; axis++) settings->inputBufferStride[axis] = transform->length;
}

static VkFFTConfiguration settings_for(Vkfft *plan) {
    const Transform *transform = &plan->transform;
    uint64_t lines_bytes = transform->outer * transform->inner * (transform->is_double ? 16 : 8);
    plan->complex_bytes = plan->other_bytes = lines_bytes * transform->length;
    if (transform->is_real) {
        plan->complex_bytes = lines_bytes * (transform->length / 2 + 1);
        plan->other_bytes /= 2;
    }
    VkFFTConfiguration settings = {
        .context = &plan->context,
        .device = &plan->device,
        .bufferSize = &plan->complex_bytes,
        .inputBufferSize = &plan->other_bytes,
        .isInputFormatted = !transform->in_place,
        .doublePrecision = transform->is_double,
        .makeForwardPlanOnly = !transform->is_inverse,
        .makeInversePlanOnly = transform->is_inverse,
        .normalize = 1,
        .useLUT = 1, /* or else it takes its sines from native_sin */
    };
    set_axes(&settings, transform);
    return settings;
}

/* VkFFT's own slot for its scratch buffer, or NULL if it needs none. */
static cl_mem *scratch_slot(const Vkfft *plan) {
    const VkFFTConfiguration *settings = &plan->application.configuration;
    return settings->allocateTempBuffer ? settings->tempBuffer : NULL;
}

static int initialise(void *argument) {
    Vkfft *plan = argument;
    return (int)initializeVkFFT(&plan->application, settings_for(plan));
}

int vkfft_create(Vkfft **plan, cl_context context, cl_device_id device, const Transform *transform,
                 bool is_miscompiled) {
    Vkfft *made = malloc(sizeof *made);
    if (!made) return VKFFT_ERROR_MALLOC_FAILED;
    *made = (Vkfft){.transform = *transform, .context = context, .device = device};
    needs_fallback = is_miscompiled;
    int result = call_in_c_locale(initialise, made);
    if (result != VKFFT_SUCCESS) {
        free(made);
        return result;
    }
    /* An idle plan should not hold a copy's worth of memory, so each run lends it that. */
    cl_mem *scratch = scratch_slot(made);
    if (scratch) {
        clReleaseMemObject(*scratch);
        *scratch = NULL;
    }
    *plan = made;
    return 0;
}

int vkfft_run(Vkfft *plan, cl_command_queue queue, cl_mem out, cl_mem in, cl_mem scratch) {
    const Transform *transform = &plan->transform;
    bool to_reals = transform->is_real && transform->is_inverse;
    plan->complex_side = to_reals ? in : out;
    plan->other_side = to_reals ? out : in;
    VkFFTLaunchParams launch = {
        .commandQueue = &queue, .buffer = &plan->complex_side, .inputBuffer = &plan->other_side};
    cl_mem *slot = scratch_slot(plan);
    if (slot) *slot = scratch;
    VkFFTResult result = VkFFTAppend(&plan->application, transform->is_inverse ? 1 : -1, &launch);
    if (slot) *slot = NULL;
    return (int)result;
}

VkfftSizes vkfft_sizes(const Vkfft *plan) {
    const VkFFTApplication *application = &plan->application;
    const VkFFTPlan *passes =
        plan->transform.is_inverse ? application->localFFTPlan_inverse : application->localFFTPlan;
    VkfftSizes sizes = {passes->R2Cdecomposition.bufferLUTSize,
                        scratch_slot(plan) ? application->configuration.tempBufferSize[0] : 0};
    for (uint64_t axis = 0; axis < application->configuration.FFTdim;
         axis++) { /* an omitted one too */
        sizes.tables += 2 * application->bufferBluesteinSize[axis];
        for (uint64_t pass = 0; pass < passes->numAxisUploads[axis]; pass++)
            sizes.tables += passes->axes[axis][pass].bufferLUTSize;
    }
    return sizes;
}

void vkfft_destroy(Vkfft *plan) {
    deleteVkFFT(&plan->application);
    free(plan);
}
