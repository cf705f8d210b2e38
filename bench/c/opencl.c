/* The calls and image transfers of bench/suites/opencl.lua. Further arguments are image sides. */
#include "baseline.h"

enum { CALLS = 20000 };

typedef struct Data {
    cl_kernel kernel;
    cl_mem buffer, image;
    size_t region[3], bytes;
    char *host;
} Data;

static const size_t origin[3];

static void set_buffer(const Baseline *self, void *argument) {
    const Data *data = argument;
    (void)self;
    for (int i = 0; i < CALLS; i++) clSetKernelArg(data->kernel, 0, sizeof(cl_mem), &data->buffer);
}

static void set_value(const Baseline *self, void *argument) {
    const Data *data = argument;
    (void)self;
    for (int i = 0; i < CALLS; i++) clSetKernelArg(data->kernel, 1, sizeof(float), &(float){1});
}

static void query(const Baseline *self, void *argument) {
    const Data *data = argument;
    size_t size;
    (void)self;
    for (int i = 0; i < CALLS; i++)
        clGetMemObjectInfo(data->buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
}

/* The driver refuses these two at once, which leaves the call without the noise of its threads. */
static void launch(const Baseline *self, void *argument) {
    const Data *data = argument;
    for (int i = 0; i < CALLS; i++)
        clEnqueueNDRangeKernel(self->queue, data->kernel, 1, NULL, &(size_t){1}, &(size_t){1 << 20},
                               0, NULL, NULL);
}

static void write_buffer(const Baseline *self, void *argument) {
    const Data *data = argument;
    for (int i = 0; i < CALLS; i++)
        clEnqueueWriteBuffer(self->queue, data->buffer, CL_FALSE, 64, 4, &(float){1}, 0, NULL,
                             NULL);
}

static void upload(const Baseline *self, void *argument) {
    const Data *data = argument;
    check(clEnqueueWriteImage(self->queue, data->image, CL_TRUE, origin, data->region, 0, 0,
                              data->host, 0, NULL, NULL));
}

static void read_into(const Baseline *self, const Data *data, void *host) {
    check(clEnqueueReadImage(self->queue, data->image, CL_TRUE, origin, data->region, 0, 0, host, 0,
                             NULL, NULL));
}

static void download(const Baseline *self, void *argument) {
    read_into(self, argument, ((const Data *)argument)->host);
}

static void download_new(const Baseline *self, void *argument) {
    void *host = malloc(((const Data *)argument)->bytes);
    read_into(self, argument, host);
    free(host);
}

static void from_buffer(const Baseline *self, void *argument) {
    const Data *data = argument;
    check(clEnqueueCopyBufferToImage(self->queue, data->buffer, data->image, 0, origin,
                                     data->region, 0, NULL, NULL));
}

static void to_buffer(const Baseline *self, void *argument) {
    const Data *data = argument;
    check(clEnqueueCopyImageToBuffer(self->queue, data->image, data->buffer, origin, data->region,
                                     0, 0, NULL, NULL));
}

static void time_images(const Baseline *self, size_t side) {
    Data data = {.region = {side, side, 1}, .bytes = side * side * sizeof(cl_float4)};
    cl_int status;
    data.image = clCreateImage(
        self->context, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, CL_FLOAT},
        &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, side, .image_height = side}, NULL, &status);
    check(status);
    data.buffer = make_buffer(self, data.bytes / sizeof(float));
    data.host = memset(malloc(data.bytes), 1, data.bytes);
    printf("upload %zu %g\n", side, median_seconds(self, upload, &data));
    printf("download %zu %g\n", side, median_seconds(self, download, &data));
    printf("download_new %zu %g\n", side, median_seconds(self, download_new, &data));
    printf("from_buffer %zu %g\n", side, median_seconds(self, from_buffer, &data));
    printf("to_buffer %zu %g\n", side, median_seconds(self, to_buffer, &data));
    clReleaseMemObject(data.image);
    clReleaseMemObject(data.buffer);
    free(data.host);
}

int main(int count, char **arguments) {
    Baseline self = open_baseline(arguments[1]);
    Data data = {
        build_kernel(&self, "kernel void k(global float *x, float a) { *x = a; }", "", "k"),
        .buffer = make_buffer(&self, 1)};
    printf("set_buffer %g\n", median_seconds(&self, set_buffer, &data) / CALLS);
    printf("set_value %g\n", median_seconds(&self, set_value, &data) / CALLS);
    printf("query %g\n", median_seconds(&self, query, &data) / CALLS);
    printf("launch %g\n", median_seconds(&self, launch, &data) / CALLS);
    printf("write %g\n", median_seconds(&self, write_buffer, &data) / CALLS);
    for (int i = 2; i < count; i++) time_images(&self, strtoul(arguments[i], NULL, 10));
}
