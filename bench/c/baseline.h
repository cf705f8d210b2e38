/* What every plain C baseline needs. Each takes the device's type, "cpu" or "gpu", as its first
 * argument, and prints a line "NAME SECONDS" for each workload. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <CL/cl.h>

typedef struct Baseline {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    int is_cpu;
} Baseline;

static inline void check(cl_int status) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL status %d\n", status);
    exit(1);
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline Baseline open_baseline(const char *type) {
    Baseline self = {.is_cpu = type && strcmp(type, "cpu") == 0};
    cl_platform_id platforms[16];
    cl_uint count;
    check(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && !self.device; i++)
        clGetDeviceIDs(platforms[i], self.is_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, 1,
                       &self.device, NULL);
    cl_int status;
    self.context = clCreateContext(NULL, 1, &self.device, NULL, NULL, &status);
    check(status);
    self.queue = clCreateCommandQueue(self.context, self.device, 0, &status);
    check(status);
    return self;
}

static inline cl_kernel build_kernel(const Baseline *self, const char *source, const char *options,
                                     const char *name) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(self->context, 1, &source, NULL, &status);
    check(status);
    check(clBuildProgram(program, 1, &self->device, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status);
    clReleaseProgram(program);
    return kernel;
}

/* A buffer of ones. */
static inline cl_mem make_buffer(const Baseline *self, size_t floats) {
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(self->context, CL_MEM_READ_WRITE, floats * sizeof(float), NULL, &status);
    check(status);
    check(clEnqueueFillBuffer(self->queue, buffer, &(float){1}, sizeof(float), 0,
                              floats * sizeof(float), 0, NULL, NULL));
    return buffer;
}

static inline int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median time of `work` and the wait for it, after two runs to warm up. */
static inline double median_seconds(const Baseline *self, void (*work)(const Baseline *, void *),
                                    void *data) {
    enum { WARM_UP = 2, RUNS = 15 };
    double times[WARM_UP + RUNS];
    for (int run = 0; run < WARM_UP + RUNS; run++) {
        double start = now();
        work(self, data);
        check(clFinish(self->queue));
        times[run] = now() - start;
    }
    qsort(times + WARM_UP, RUNS, sizeof *times, by_value);
    return times[WARM_UP + RUNS / 2];
}
