/* rusticl 22.3 gives the wrong order of a 64-bit constant and an int that was widened to meet it.
 * Selecting by a mask of longs that was converted from ints is such a comparison too. */
#include "plain.h"

int main(void) {
    open_device();
    cl_kernel kernel =
        build_kernel("kernel void k(global int *x) { x[0] = (long)x[0] > 5L; }", "k", "");
    cl_int value = 2;
    cl_mem buffer = new_buffer(sizeof value, &value);
    set_buffer(kernel, 0, buffer);
    launch(kernel, 1, 1);
    read_buffer(buffer, sizeof value, &value);
    return verdict(value, 0);
}
