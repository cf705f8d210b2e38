/* rusticl 22.3 ends the process when it is given bytes that are no binary. */
#include "plain.h"

int main(void) {
    open_device();
    const unsigned char *bytes = (const unsigned char *)"not a binary";
    size_t size = 12;
    cl_int status;
    clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &status);
    return verdict(status, CL_INVALID_BINARY);
}
