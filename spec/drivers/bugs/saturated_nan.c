/* A saturating conversion should turn NaN into 0. rusticl 22.3 gives the least integer. */
#include <math.h>

#include "plain.h"

int main(void) {
    open_device();
    cl_kernel kernel = build_kernel(
        "kernel void k(global float *x, global int *y) { *y = convert_int_sat(*x); }", "k", "");
    cl_int converted;
    cl_mem output = new_buffer(sizeof converted, NULL);
    set_buffer(kernel, 0, new_buffer(sizeof(cl_float), &(cl_float){NAN}));
    set_buffer(kernel, 1, output);
    launch(kernel, 1, 1);
    read_buffer(output, sizeof converted, &converted);
    return verdict(converted, 0);
}
