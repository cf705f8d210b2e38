/* The floor of memory-bound work: hand-written kernels that only move the bytes of N floats from
 * one, two or four inputs, with and without an output. The second argument is N. */
#include "baseline.h"

static const char *const source =
    "kernel void stream(global V *out, global const V *a, global const V *b, global const V *c,\n"
    "                   global const V *d) {\n"
    "    V total = 0;\n"
    "    size_t first = get_group_id(0) * get_local_size(0) * RUN + get_local_id(0);\n"
    "    for (int step = 0; step < RUN; step++) {\n"
    "        size_t i = first + step * get_local_size(0);\n"
    "        V value = INPUTS == 1 ? a[i] : INPUTS == 2 ? a[i] + b[i]\n"
    "                : INPUTS == 3 ? a[i] + b[i] + c[i] : a[i] + b[i] + c[i] + d[i];\n"
    "        if (WRITES == 1) out[i] = value;\n"
    "#if WRITES == 2\n"
    "        __builtin_nontemporal_store(value, out + i);\n"
    "#endif\n"
    "        total += value;\n"
    "    }\n"
    "    if (!WRITES && any(total == -1)) out[0] = total;\n"
    "}\n";

typedef struct Job {
    cl_kernel kernel;
    size_t global, group;
} Job;

static void launch(const Baseline *self, void *data) {
    const Job *job = data;
    check(clEnqueueNDRangeKernel(self->queue, job->kernel, 1, NULL, &job->global, &job->group, 0,
                                 NULL, NULL));
}

static double time_variant(const Baseline *self, const cl_mem *buffers, size_t count, int inputs,
                           int writes) {
    int width = self->is_cpu ? 16 : 4, run = self->is_cpu ? 1024 : writes ? 1 : 16;
    char options[100];
    snprintf(options, sizeof options, "-DV=float%d -DRUN=%d -DINPUTS=%d -DWRITES=%d", width, run,
             inputs, writes);
    Job job = {build_kernel(self, source, options, "stream"), count / (size_t)(width * run),
               self->is_cpu ? 1 : 256};
    for (cl_uint i = 0; i < 5; i++)
        check(clSetKernelArg(job.kernel, i, sizeof(cl_mem), &buffers[i]));
    return median_seconds(self, launch, &job);
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    Baseline self = open_baseline(argv[1]);
    size_t count = strtoull(argv[2], NULL, 10);
    cl_mem buffers[5];
    for (int i = 0; i < 5; i++) buffers[i] = make_buffer(&self, count);
    for (int inputs = 1; inputs <= 4; inputs++) {
        double plain = time_variant(&self, buffers, count, inputs, 1);
        double streamed = self.is_cpu ? time_variant(&self, buffers, count, inputs, 2) : plain;
        printf("%d in, 1 out %g\n", inputs, streamed < plain ? streamed : plain);
        if (inputs <= 2)
            printf("%d in %g\n", inputs, time_variant(&self, buffers, count, inputs, 0));
    }
}
