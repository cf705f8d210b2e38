/* Mesa 22.3's exit handlers join its threads, and so crash in a child of fork, which has none. */
#include "plain.h"

#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    open_device();
    cl_kernel kernel = build_kernel("kernel void k(global int *x) { *x = 1; }", "k", "");
    set_buffer(kernel, 0, new_buffer(sizeof(cl_int), NULL));
    launch(kernel, 1, 1);
    CHECK(clFinish(queue));
    if (fork() == 0) exit(0);
    int status = -1;
    wait(&status);
    return verdict(status, 0);
}
