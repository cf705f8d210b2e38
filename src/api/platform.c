/* Whether a driver has a function. The loader jumps through the driver's table without looking, and
 * that table may have gaps, or end at the driver's version of OpenCL. */
#include <string.h>

#include <CL/cl_icd.h>

#include "api/call.h"

static const char *dispatch_table(const void *object) { return *(const char *const *)object; }

static cl_platform_id platform_of(const void *subject) {
    enum { MOST_PLATFORMS = 64 };
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (dispatch_table(platforms[i]) == dispatch_table(subject)) return platforms[i];
    return NULL;
}

static size_t table_size(cl_platform_id platform) {
    static const struct {
        const char *version;
        size_t first_missing;
    } ends[] = {
        {"OpenCL 1.0", offsetof(cl_icd_dispatch, clSetEventCallback)},
        {"OpenCL 1.1", offsetof(cl_icd_dispatch, clCreateSubDevices)},
        {"OpenCL 1.2", offsetof(cl_icd_dispatch, clCreateCommandQueueWithProperties)},
        {"OpenCL 2.0", offsetof(cl_icd_dispatch, clCloneKernel)},
        {"OpenCL 2.1", offsetof(cl_icd_dispatch, clSetProgramReleaseCallback)},
        {"OpenCL 2.2", offsetof(cl_icd_dispatch, clCreateBufferWithProperties)},
    };
    char version[1024] = "";
    if (platform)
        clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (strncmp(version, ends[i].version, strlen(ends[i].version)) == 0)
            return ends[i].first_missing;
    return sizeof(cl_icd_dispatch);
}

bool platform_has(const void *subject, size_t slot) {
    return slot < table_size(platform_of(subject)) &&
           *(void *const *)(dispatch_table(subject) + slot);
}

void require_function(lua_State *L, const Function *function, const void *subject) {
    if (platform_has(subject, function->slot)) return;
    char name[256] = "";
    cl_platform_id platform = platform_of(subject);
    if (platform) clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    fail(L, "%s is not available on the platform %s", function->name, name);
}
