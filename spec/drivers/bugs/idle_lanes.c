/* rusticl 22.3 on llvmpipe fills a small group up to a whole vector with idle lanes, which read
 * zeros. A loop that only they stay in uses up the kernel's 65,535 rounds, and cuts later loops
 * short. */
#include "plain.h"

static const char source[] = "kernel void k(volatile global int *x) {"
                             "    x += get_local_id(0);"
                             "    while (*x == 0) {}"
                             "    while (*x < 10) ++*x;"
                             "}";

int main(void) {
    open_device();
    cl_kernel kernel = build_kernel(source, "k", "");
    cl_int value = 1;
    cl_mem buffer = new_buffer(sizeof value, &value);
    set_buffer(kernel, 0, buffer);
    launch(kernel, 1, 1);
    read_buffer(buffer, sizeof value, &value);
    return verdict(value, 10);
}
