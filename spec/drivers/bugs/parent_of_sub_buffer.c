/* For a sub-buffer of a buffer on shared virtual memory, Intel's CPU runtime names another parent
 * than that buffer. */
#include "plain.h"

int main(void) {
    open_device();
    cl_int status;
    void *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 0);
    cl_mem whole = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, memory, &status), parent;
    CHECK(status);
    cl_buffer_region region = {0, 8};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    CHECK(status);
    CHECK(clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL));
    return verdict(parent == whole, 1);
}
