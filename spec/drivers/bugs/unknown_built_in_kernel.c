/* Intel's CPU runtime makes a program of a built-in kernel that it does not have, which can crash
 * the process when it is released. */
#include "plain.h"

int main(void) {
    open_device();
    cl_int status;
    clCreateProgramWithBuiltInKernels(context, 1, &device, "none", &status);
    return verdict(status, CL_INVALID_VALUE);
}
