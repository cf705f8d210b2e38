/* rusticl 22.3 on llvmpipe leaves a loop after 65,535 rounds, and reports nothing. */
#include "plain.h"

int main(void) {
    open_device();
    cl_kernel kernel = build_kernel(
        "kernel void k(volatile global int *x) { while (*x < 100000) ++*x; }", "k", "");
    cl_int rounds = 0;
    cl_mem buffer = new_buffer(sizeof rounds, &rounds);
    set_buffer(kernel, 0, buffer);
    launch(kernel, 1, 1);
    read_buffer(buffer, sizeof rounds, &rounds);
    return verdict(rounds, 100000);
}
