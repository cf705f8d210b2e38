/* rusticl 22.3 loses what is written to an image that lies on a buffer. */
#include "plain.h"

int main(void) {
    open_device();
    cl_int status, written[5] = {7, 7, 7, 7, 7}, got[5] = {0};
    cl_image_format format = {CL_R, CL_SIGNED_INT32};
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 5};
    description.buffer = new_buffer(sizeof written, NULL);
    cl_mem image = clCreateImage(context, 0, &format, &description, NULL, &status);
    CHECK(status);
    size_t origin[3] = {0}, size[3] = {5, 1, 1};
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, size, 0, 0, written, 0, NULL, NULL));
    CHECK(clEnqueueReadImage(queue, image, CL_TRUE, origin, size, 0, 0, got, 0, NULL, NULL));
    return verdict(got[4], written[4]);
}
