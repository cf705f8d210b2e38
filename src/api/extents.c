/* How many bytes of host memory a call touches, where no argument says so. A size too large to
 * count comes out as SIZE_MAX, which no memory has. */
#include "api/call.h"
#include "image/format.h"

static size_t times(size_t a, size_t b) { return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a; }
static size_t plus(size_t a, size_t b) { return __builtin_add_overflow(a, b, &a) ? SIZE_MAX : a; }

/* From the start of the memory to the end of a box, whose x counts bytes. */
static size_t box_end(const size_t origin[3], const size_t size[3], size_t row, size_t slice) {
    if (!size[0] || !size[1] || !size[2]) return 0;
    if (!row) row = size[0];
    if (!slice) slice = times(row, size[1]);
    return plus(
        plus(times(plus(origin[2], size[2] - 1), slice), times(plus(origin[1], size[1] - 1), row)),
        plus(origin[0], size[0]));
}

size_t rectangle_extent(const Call *call) {
    return box_end(call_pointer(call, 4), call_pointer(call, 5), call->words[8], call->words[9]);
}

static size_t pixels_end(cl_mem image, const size_t region[3], size_t row, size_t slice) {
    size_t pixel = 0;
    cl_mem_object_type type = 0;
    clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL);
    if (slice) clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    /* The layers of a 1D array are a slice apart, but some drivers take them for rows. */
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) row = max_size(row, slice);
    return box_end((size_t[3]){0}, (size_t[]){times(region[0], pixel), region[1], region[2]}, row,
                   slice);
}

size_t image_transfer_extent(const Call *call) {
    return pixels_end(call_pointer(call, 1), call_pointer(call, 4), call->words[5], call->words[6]);
}

size_t image_mapping_extent(const Call *call) {
    return pixels_end(call_pointer(call, 1), call_pointer(call, 5), call->values[6].output,
                      call->values[7].output);
}

size_t fill_colour_extent(const Call *call) {
    cl_image_format format = {0};
    clGetImageInfo(call_pointer(call, 1), CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    return (format.image_channel_order == CL_DEPTH ? 1 : 4) * sizeof(cl_float);
}

/* The arguments after the format, of any of the four functions that create an image. */
static cl_image_desc descriptor_after(const Call *call, int format) {
    const Word *w = call->words + format + 1;
    if (call->function->parameters[format + 1].role == IN_DESCRIPTOR)
        return *(const cl_image_desc *)call_pointer(call, format + 1);
    if (call->function->parameters[format + 4].role == IN_SOURCE)
        return (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, w[0], w[1], .image_row_pitch = w[2]};
    return (cl_image_desc){CL_MEM_OBJECT_IMAGE3D,    w[0], w[1], w[2], .image_row_pitch = w[3],
                           .image_slice_pitch = w[4]};
}

/* Drivers may touch the padding after the last row too. */
size_t new_image_extent(const Call *call) {
    int format = call->function->parameters[2].role == IN_FORMAT ? 2 : 3;
    cl_image_desc image = descriptor_after(call, format);
    size_t row = max_size(image.image_row_pitch,
                          times(image.image_width, pixel_size(call_pointer(call, format))));
    size_t plane = times(row, image.image_height), slice = image.image_slice_pitch;
    switch (image.image_type) {
    case CL_MEM_OBJECT_IMAGE2D: return plane;
    case CL_MEM_OBJECT_IMAGE3D: return times(max_size(slice, plane), image.image_depth);
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return times(max_size(slice, plane), image.image_array_size);
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return times(max_size(slice, row), image.image_array_size);
    default: return row;
    }
}
