/* Intel's CPU runtime cannot build a program once a build of it has failed. */
#include "plain.h"

int main(void) {
    open_device();
    const char *source = "kernel void k(global int *x) { *x = N; }";
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS) return SET_UP_FAILED;
    return verdict(clBuildProgram(program, 0, NULL, "-DN=1", NULL, NULL), CL_SUCCESS);
}
