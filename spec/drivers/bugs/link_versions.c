/* rusticl 22.3 gives an object with signed arithmetic a later version of SPIR-V than one without,
 * and then refuses to link the two. */
#include "plain.h"

static cl_program compile(const char *source) {
    cl_int status;
    cl_program object = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clCompileProgram(object, 1, &device, "", 0, NULL, NULL, NULL, NULL));
    return object;
}

int main(void) {
    open_device();
    cl_program objects[] = {
        compile("int other(void); kernel void k(global int *x) { x[0] = 1 + other(); }"),
        compile("int other(void) { return 2; }"),
    };
    cl_int status;
    clLinkProgram(context, 1, &device, "", 2, objects, NULL, NULL, &status);
    return verdict(status, CL_SUCCESS);
}
