/* Launches with four arguments, set each time as a program with changing arguments must. */
#include "baseline.h"

enum { LAUNCHES = 20000 };

typedef struct Job {
    cl_kernel kernel;
    cl_mem x, y;
    size_t items;
} Job;

static void launch_all(const Baseline *self, void *data) {
    const Job *job = data;
    for (int i = 0; i < LAUNCHES; i++) {
        clSetKernelArg(job->kernel, 0, sizeof(int), &(int){(int)job->items});
        clSetKernelArg(job->kernel, 1, sizeof(float), &(float){(float)i});
        clSetKernelArg(job->kernel, 2, sizeof(cl_mem), &job->x);
        clSetKernelArg(job->kernel, 3, sizeof(cl_mem), &job->y);
        check(clEnqueueNDRangeKernel(self->queue, job->kernel, 1, NULL, &job->items, NULL, 0, NULL,
                                     NULL));
    }
}

int main(int argc, char **argv) {
    Baseline self = open_baseline(argc > 1 ? argv[1] : NULL);
    const char *source =
        "kernel void saxpy(int n, float k, global const float *x, global float *y) {"
        "  int i = get_global_id(0); if (i < n) y[i] += k * x[i]; }";
    Job job = {build_kernel(&self, source, "", "saxpy"), make_buffer(&self, 64),
               make_buffer(&self, 64), 64};
    printf("launch %g\n", median_seconds(&self, launch_all, &job) / LAUNCHES);
}
