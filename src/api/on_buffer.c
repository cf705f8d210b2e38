#include "api/on_buffer.h"

/* Pixels as bytes of the buffer. `size` is 0 if they are not inside the image. */
typedef struct Span {
    cl_mem buffer;
    size_t pixel, offset, size;
} Span;

static bool find_span(cl_mem image, const size_t *origin, const size_t *region, Span *span) {
    cl_mem_object_type type = 0;
    clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (type != CL_MEM_OBJECT_IMAGE1D_BUFFER) return false;
    size_t width = 0;
    *span = (Span){0};
    clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof(cl_mem), &span->buffer, NULL);
    clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof span->pixel, &span->pixel, NULL);
    clGetImageInfo(image, CL_IMAGE_WIDTH, sizeof width, &width, NULL);
    bool is_inside = origin[0] <= width && region[0] <= width - origin[0] && !origin[1] &&
                     !origin[2] && region[1] == 1 && region[2] == 1;
    span->offset = origin[0] * span->pixel;
    span->size = is_inside ? region[0] * span->pixel : 0;
    return true;
}

cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                            const size_t *origin, const size_t *region, size_t offset,
                            cl_uint wait_count, const cl_event *wait, cl_event *event) {
    Span span;
    if (!find_span(image, origin, region, &span))
        return clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, wait_count,
                                          wait, event);
    if (!span.size) return CL_INVALID_VALUE;
    return clEnqueueCopyBuffer(queue, span.buffer, buffer, span.offset, offset, span.size,
                               wait_count, wait, event);
}

/* The driver converts the colour, in an image of one pixel and on a queue that nothing holds up. */
static cl_int encode_colour(cl_command_queue like, cl_mem image, const void *colour, void *pixel) {
    static const size_t origin[3], region[] = {1, 1, 1};
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_image_format format = {0};
    clGetCommandQueueInfo(like, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetCommandQueueInfo(like, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    if (!queue) return status;
    cl_mem one =
        clCreateImage(context, CL_MEM_READ_WRITE, &format,
                      &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D, .image_width = 1}, NULL, &status);
    if (one) status = clEnqueueFillImage(queue, one, colour, origin, region, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status =
            clEnqueueReadImage(queue, one, CL_TRUE, origin, region, 0, 0, pixel, 0, NULL, NULL);
    clFinish(queue);
    if (one) clReleaseMemObject(one);
    clReleaseCommandQueue(queue);
    return status;
}

cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                  const size_t *region, cl_uint wait_count, const cl_event *wait, cl_event *event) {
    Span span;
    if (!find_span(image, origin, region, &span))
        return clEnqueueFillImage(queue, image, colour, origin, region, wait_count, wait, event);
    cl_float4 pixel;
    cl_int status = span.size ? encode_colour(queue, image, colour, &pixel) : CL_INVALID_VALUE;
    if (status != CL_SUCCESS) return status;
    return clEnqueueFillBuffer(queue, span.buffer, &pixel, span.pixel, span.offset, span.size,
                               wait_count, wait, event);
}
