/* rusticl 22.3 loses a member of a private struct of two bytes, when a function's result is
 * assigned to it after that member was changed. */
#include "plain.h"

static const char source[] = "typedef struct { uchar value; bool exists; } Maybe;"
                             "Maybe just(uchar value) { Maybe m = {value, true}; return m; }"
                             "Maybe nothing(void) { Maybe m = {0, false}; return m; }"
                             "kernel void k(global uchar *x) {"
                             "    Maybe m = nothing();"
                             "    m.exists &= *x > 7;"
                             "    m = just(*x);"
                             "    *x = m.exists ? m.value : 1;"
                             "}";

int main(void) {
    open_device();
    cl_kernel kernel = build_kernel(source, "k", "");
    cl_uchar value = 200;
    cl_mem buffer = new_buffer(sizeof value, &value);
    set_buffer(kernel, 0, buffer);
    launch(kernel, 1, 1);
    read_buffer(buffer, sizeof value, &value);
    return verdict(value, 200);
}
