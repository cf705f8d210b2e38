/* A buffer is deleted only once the commands that use it have finished, so its destructor callback
 * may free the host memory behind it. rusticl 22.3 calls it while a kernel still has the buffer. */
#include "plain.h"

static void CL_CALLBACK count_call(cl_mem buffer, void *calls) {
    (void)buffer;
    ++*(int *)calls;
}

int main(void) {
    open_device();
    const char *source = "kernel void k(global int *x) { *x = 1; }";
    cl_kernel kernel = build_kernel(source, "k", "");
    cl_mem buffer = new_buffer(sizeof(cl_int), NULL);
    static int calls;
    CHECK(clSetMemObjectDestructorCallback(buffer, count_call, &calls));
    cl_int status;
    cl_event start = clCreateUserEvent(context, &status);
    CHECK(status);
    set_buffer(kernel, 0, buffer);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 1, &start, NULL));
    set_buffer(kernel, 0, new_buffer(sizeof(cl_int), NULL));
    CHECK(clReleaseMemObject(buffer));
    int calls_before_start = calls;
    CHECK(clSetUserEventStatus(start, CL_COMPLETE));
    CHECK(clFinish(queue));
    return verdict(calls_before_start, 0);
}
