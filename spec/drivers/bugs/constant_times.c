/* rusticl 22.3 accepts a profiling queue, and then says that every command took 1 ns. */
#include "plain.h"

int main(void) {
    open_device();
    cl_int status;
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    CHECK(status);
    cl_kernel kernel =
        build_kernel("kernel void k(global int *x) { x[get_global_id(0)] = 1; }", "k", "");
    size_t items = 1 << 20;
    set_buffer(kernel, 0, new_buffer(items * sizeof(cl_int), NULL));
    cl_event event;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
    CHECK(clWaitForEvents(1, &event));
    cl_ulong start, end;
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    printf("got %llu ns for a million items, wanted over 100\n", (unsigned long long)(end - start));
    return end - start <= 100;
}
