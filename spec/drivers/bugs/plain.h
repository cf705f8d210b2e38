/* The OpenCL set-up for a program that shows a driver's bug without clua. Such a program prints
 * what it got and what it wanted, and exits with 0 only if the driver is right.
 *
 *     cc spec/drivers/bugs/NAME.c -lOpenCL && ./a.out */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS 1
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

/* The exit status of a program that never reached its bug. */
enum { SET_UP_FAILED = 99 };

#define CHECK(status) check_at(status, __FILE__, __LINE__)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void check_at(cl_int status, const char *file, int line) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s:%d: OpenCL status %d\n", file, line, status);
    exit(SET_UP_FAILED);
}

/* Sets the three variables above, for the first device of the first platform. */
static inline void open_device(void) {
    cl_platform_id platform;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
}

static inline cl_kernel build_kernel(const char *source, const char *name, const char *options) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (status != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
        fputs(log, stderr);
    }
    CHECK(status);
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    return kernel;
}

/* `contents` may be NULL. */
static inline cl_mem new_buffer(size_t size, const void *contents) {
    cl_int status;
    cl_mem_flags flags = contents ? CL_MEM_COPY_HOST_PTR : 0;
    cl_mem buffer = clCreateBuffer(context, flags, size, (void *)contents, &status);
    CHECK(status);
    return buffer;
}

static inline void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
    CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer));
}

/* With a `group` of 0, the driver chooses. */
static inline void launch(cl_kernel kernel, size_t items, size_t group) {
    const size_t *local = group ? &group : NULL;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, local, 0, NULL, NULL));
}

static inline void read_buffer(cl_mem buffer, size_t size, void *into) {
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, into, 0, NULL, NULL));
}

/* Prints both numbers, and returns the exit status. */
static inline int verdict(long long got, long long wanted) {
    printf("got %lld, wanted %lld\n", got, wanted);
    return got != wanted;
}
