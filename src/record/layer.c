/* The OpenCL layer behind `clua record`. It runs inside the app, has no Lua, and decides nothing:
 * it describes builds and launches to the recorder, and copies the memory that that asks for. */
#include <string.h>

#include "record/driver.h"
#include "record/handles.h"
#include "record/message.h"

#include <CL/cl_layer.h>

#define EXPORTED __attribute__((visibility("default")))

cl_icd_dispatch driver;

EXPORTED cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *needed) {
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof version)) return CL_INVALID_VALUE;
    if (value) memcpy(value, &version, sizeof version);
    if (needed) *needed = sizeof version;
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                            const cl_icd_dispatch **own) {
    static cl_icd_dispatch calls;
    /* A layer that is listed twice would call itself. */
    if (calls.clEnqueueNDRangeKernel) return CL_INVALID_OPERATION;
    size_t size = min_size(count * sizeof(void *), sizeof driver);
    memcpy(&driver, target, size);
    calls = driver;
    *own_count = (cl_uint)(size / sizeof(void *));
    *own = &calls;

    Message hello;
    if (!message_start(&hello, "hello") || !message_send(&hello)) return CL_SUCCESS;
    handles_start();
    builds_intercept(&calls);
    events_intercept(&calls);
    kernels_intercept(&calls);
    launches_intercept(&calls);
    memory_intercept(&calls);
    return CL_SUCCESS;
}
