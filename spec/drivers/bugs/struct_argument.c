/* rusticl 22.3 crashes when a loop of unknown length reads an array in a struct argument. */
#include "plain.h"

static const char source[] = "typedef struct { int scale; int offsets[2]; } Settings;"
                             "kernel void k(Settings settings, global int *sum) {"
                             "    for (int i = 0; i <= get_global_size(0); i++)"
                             "        *sum += settings.scale * settings.offsets[i];"
                             "}";

int main(void) {
    open_device();
    cl_kernel kernel = build_kernel(source, "k", "");
    cl_int settings[] = {10, 1, 2}, sum = 0;
    cl_mem buffer = new_buffer(sizeof sum, &sum);
    CHECK(clSetKernelArg(kernel, 0, sizeof settings, settings));
    set_buffer(kernel, 1, buffer);
    launch(kernel, 1, 1);
    read_buffer(buffer, sizeof sum, &sum);
    return verdict(sum, 30);
}
